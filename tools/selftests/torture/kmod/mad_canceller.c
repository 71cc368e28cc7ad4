// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The torture's kernel client. Only the kernel API can cancel a single request or
 * change its timeout, and this does both at about the time that the answer comes.
 * It warns of a request that does not get exactly one outcome.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/random.h>
#include <rdma/ib_mad.h>

#define BATCH		8
#define VENDOR_CLASS	0x09
#define PATIENCE	(100 * HZ)

static char *device_name = "";
module_param(device_name, charp, 0444);
MODULE_PARM_DESC(device_name, "The device on whose port 1 to send");

static ushort lid;
module_param(lid, ushort, 0444);
MODULE_PARM_DESC(lid, "A port that refuses the requests, and so answers them");

enum count { SOLICITED, ANSWERED, TIMED_OUT, CANCELLED, NR_COUNTS };

static ulong counts[NR_COUNTS];
module_param_array(counts, ulong, NULL, 0444);
MODULE_PARM_DESC(counts, "Requests: posted, answered, timed out or failed, cancelled");

static bool paused;
module_param(paused, bool, 0644);
MODULE_PARM_DESC(paused, "Start no further batch");

struct request {
	struct ib_mad_send_buf *buf;
	struct completion done;
	enum ib_wc_status status;
	atomic_t responses;
	atomic_t outcomes;
};

static void send_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct request *request = wc->send_buf->context[0];

	WARN_ON(atomic_inc_return(&request->outcomes) != 1);
	request->status = wc->status;
	complete(&request->done);
}

static void recv_done(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
		      struct ib_mad_recv_wc *wc)
{
	struct request *request = buf->context[0];

	WARN_ON(atomic_read(&request->outcomes));
	atomic_inc(&request->responses);
	ib_free_recv_mad(wc);
}

static bool post(struct ib_mad_agent *agent, struct ib_ah *ah, struct request *request)
{
	struct ib_mad_send_buf *buf;

	buf = ib_create_send_mad(agent, 1, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA, GFP_KERNEL,
				 IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return false;

	*request = (struct request) { .buf = buf };
	init_completion(&request->done);
	*(struct ib_mad_hdr *)buf->mad = (struct ib_mad_hdr) {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = VENDOR_CLASS,
		.class_version = 1,
		.method = IB_MGMT_METHOD_SET,
		.tid = cpu_to_be64((u64)agent->hi_tid << 32 | (u32)counts[SOLICITED]),
	};
	buf->ah = ah;
	buf->context[0] = request;
	buf->timeout_ms = 1 + get_random_u32_below(50);
	buf->retries = get_random_u32_below(2);
	if (ib_post_send_mad(buf, NULL)) {
		ib_free_send_mad(buf);
		return false;
	}
	counts[SOLICITED]++;
	return true;
}

static void collect(struct request *request)
{
	bool answered;

	if (WARN_ON(!wait_for_completion_timeout(&request->done, PATIENCE)))
		wait_for_completion(&request->done);

	answered = request->status == IB_WC_SUCCESS;
	WARN_ON(atomic_read(&request->responses) > 1);
	WARN_ON(answered && !atomic_read(&request->responses));
	counts[answered ? ANSWERED : request->status == IB_WC_WR_FLUSH_ERR ? CANCELLED : TIMED_OUT]++;
	ib_free_send_mad(request->buf);
}

static void run_batch(struct ib_mad_agent *agent)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = lid };
	struct ib_ah *ah = rdma_create_ah(agent->qp->pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
	struct request requests[BATCH];
	int i, n = 0;

	if (IS_ERR(ah))
		return;

	for (i = 0; i < BATCH; i++)
		n += post(agent, ah, &requests[n]);
	for (i = n - 1; i >= 0; i--) {
		ib_modify_mad(requests[i].buf, get_random_u32_below(2));
		fsleep(get_random_u32_below(1000));
	}
	for (i = 0; i < n; i++)
		collect(&requests[i]);
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

static int run(void *device)
{
	struct ib_mad_agent *agent = NULL;

	while (!kthread_should_stop()) {
		if (IS_ERR_OR_NULL(agent))
			agent = ib_register_mad_agent(device, 1, IB_QPT_GSI, NULL, 0, send_done,
						      recv_done, NULL, 0);
		else if (!READ_ONCE(paused))
			run_batch(agent);
		msleep(20);
	}
	if (!IS_ERR_OR_NULL(agent))
		ib_unregister_mad_agent(agent);
	return 0;
}

static struct ib_client client;

static int add_device(struct ib_device *device)
{
	struct task_struct *task;

	if (strcmp(dev_name(&device->dev), device_name))
		return -EOPNOTSUPP;

	task = kthread_run(run, device, KBUILD_MODNAME);
	if (IS_ERR(task))
		return PTR_ERR(task);
	ib_set_client_data(device, &client, task);
	return 0;
}

static void remove_device(struct ib_device *device, void *task)
{
	kthread_stop(task);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

static int __init canceller_init(void)
{
	return ib_register_client(&client);
}
module_init(canceller_init);

static void __exit canceller_exit(void)
{
	ib_unregister_client(&client);
}
module_exit(canceller_exit);

MODULE_DESCRIPTION("Races cancellations with responses and timeouts");
MODULE_LICENSE("Dual BSD/GPL");
