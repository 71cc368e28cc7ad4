// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Benchmark clients of the kernel MAD API, driven through /dev/mad_bench.
 *
 * The requester keeps one address handle, as sa_query does. The responder
 * answers from its receive handler with a new handle each time, as ib_srpt does.
 */
#include <linux/delay.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <rdma/ib_mad.h>

#include "mad_bench.h"

#define REQUEST_TIMEOUT_MS	5000
#define PARKED_TIMEOUT_MS	(24 * 3600 * 1000)
#define PARK_BURST		64

struct bench_device {
	struct list_head list;
	struct ib_device *device;
};

struct bench {
	struct ib_mad_agent *requester;
	struct ib_mad_agent *responder;
	struct ib_ah *ah;
	unsigned int handler_sleep_ms;
	u32 next_seq;
	atomic_t outstanding;	/* parked requests are not counted */
	wait_queue_head_t completed;
	bool failed;
};

/* The lock is held through every ioctl, and guards all that follows. */
static DEFINE_MUTEX(bench_lock);
static LIST_HEAD(devices);
static struct bench bench;
static struct file *owner;

static struct ib_client bench_client;
static const u8 bench_oui[] = MAD_BENCH_OUI;

/* A request's first context word is the status that it should end with. */
static void request_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct ib_mad_send_buf *buf = wc->send_buf;
	bool parked = buf->context[1];

	if (wc->status != (unsigned long)buf->context[0])
		WRITE_ONCE(bench.failed, true);
	ib_free_send_mad(buf);
	if (!parked) {
		atomic_dec(&bench.outstanding);
		wake_up(&bench.completed);
	}
}

static void answer_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			    struct ib_mad_recv_wc *wc)
{
	const struct ib_vendor_mad *answer = (void *)wc->recv_buf.mad;
	const struct ib_vendor_mad *request = buf->mad;

	if (answer->mad_hdr.status || memcmp(answer->data, request->data, sizeof(u32)))
		WRITE_ONCE(bench.failed, true);
	ib_free_recv_mad(wc);
}

static struct ib_mad_send_buf *create_mad(struct ib_mad_agent *agent, u16 pkey_index)
{
	return ib_create_send_mad(agent, 1, pkey_index, 0, IB_MGMT_VENDOR_HDR,
				  IB_MGMT_VENDOR_DATA, GFP_KERNEL, IB_MGMT_BASE_VERSION);
}

static void answer_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	rdma_destroy_ah(wc->send_buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(wc->send_buf);
}

/* An answer that cannot be sent shows as a timeout at the requester. */
static void request_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *unused,
			     struct ib_mad_recv_wc *wc)
{
	struct ib_mad_send_buf *buf;
	struct ib_mad *answer;
	struct ib_ah *ah;

	if (bench.handler_sleep_ms)
		msleep(bench.handler_sleep_ms);

	ah = ib_create_ah_from_wc(agent->qp->pd, wc->wc, wc->recv_buf.grh, agent->port_num);
	if (IS_ERR(ah))
		goto out;
	buf = create_mad(agent, wc->wc->pkey_index);
	if (IS_ERR(buf))
		goto out_ah;
	buf->ah = ah;
	answer = buf->mad;
	*answer = *wc->recv_buf.mad;
	answer->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	if (!ib_post_send_mad(buf, NULL))
		goto out;

	ib_free_send_mad(buf);
out_ah:
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
out:
	ib_free_recv_mad(wc);
}

/* Only a Get is answered: a Send waits until it is cancelled. */
static int post_request(enum mad_bench_op op)
{
	struct ib_mad_send_buf *buf = create_mad(bench.requester, 0);
	bool answered = op == MAD_BENCH_EXCHANGE;
	u32 seq = bench.next_seq++;
	struct ib_vendor_mad *mad;
	int ret;

	if (IS_ERR(buf))
		return PTR_ERR(buf);
	buf->ah = bench.ah;
	buf->timeout_ms = answered ? REQUEST_TIMEOUT_MS : PARKED_TIMEOUT_MS;
	buf->context[0] = (void *)(unsigned long)(answered ? IB_WC_SUCCESS : IB_WC_WR_FLUSH_ERR);
	buf->context[1] = op == MAD_BENCH_PARK ? buf : NULL;

	mad = buf->mad;
	mad->mad_hdr.base_version = IB_MGMT_BASE_VERSION;
	mad->mad_hdr.mgmt_class = MAD_BENCH_CLASS;
	mad->mad_hdr.class_version = 1;
	mad->mad_hdr.method = answered ? IB_MGMT_METHOD_GET : IB_MGMT_METHOD_SEND;
	mad->mad_hdr.tid = cpu_to_be64((u64)bench.requester->hi_tid << 32 | seq);
	mad->mad_hdr.attr_id = cpu_to_be16(MAD_BENCH_ATTR);
	memcpy(mad->oui, bench_oui, sizeof(mad->oui));
	memcpy(mad->data, &seq, sizeof(seq));

	ret = ib_post_send_mad(buf, NULL);
	if (ret) {
		ib_free_send_mad(buf);
		return ret;
	}
	if (op != MAD_BENCH_PARK)
		atomic_inc(&bench.outstanding);
	return op == MAD_BENCH_CANCEL ? ib_modify_mad(buf, 0) : 0;
}

static int wait_outstanding_below(int limit)
{
	return wait_event_killable(bench.completed, atomic_read(&bench.outstanding) < limit);
}

static int bench_run(const struct mad_bench_run *run)
{
	int ret = 0;
	u32 i;

	if (run->op > MAD_BENCH_CANCEL || !run->window || run->window > INT_MAX)
		return -EINVAL;

	for (i = 1; i <= run->count && !ret; i++) {
		ret = wait_outstanding_below(run->window) ?: post_request(run->op);
		/* A round trip shows that the burst before it has left the queue. */
		if (!ret && run->op == MAD_BENCH_PARK && i % PARK_BURST == 0)
			ret = post_request(MAD_BENCH_EXCHANGE);
	}
	ret = ret ?: wait_outstanding_below(1);
	return ret ?: READ_ONCE(bench.failed) ? -EIO : 0;
}

static struct ib_mad_agent *register_agent(const struct mad_bench_port *port, bool responder)
{
	struct ib_mad_reg_req req = {
		.mgmt_class = MAD_BENCH_CLASS,
		.mgmt_class_version = 1,
		.oui = MAD_BENCH_OUI,
		.method_mask = { responder ? BIT(IB_MGMT_METHOD_GET) : 0 },
	};
	struct bench_device *dev;

	list_for_each_entry(dev, &devices, list) {
		if (strncmp(dev_name(&dev->device->dev), port->device, sizeof(port->device)) ||
		    !rdma_is_port_valid(dev->device, port->port))
			continue;
		return ib_register_mad_agent(dev->device, port->port, IB_QPT_GSI, &req, 0,
					     responder ? answer_done : request_done,
					     responder ? request_received : answer_received,
					     NULL, 0);
	}
	return ERR_PTR(-ENODEV);
}

static void bench_detach(void)
{
	lockdep_assert_held(&bench_lock);

	if (!IS_ERR_OR_NULL(bench.requester))
		ib_unregister_mad_agent(bench.requester);
	if (!IS_ERR_OR_NULL(bench.responder))
		ib_unregister_mad_agent(bench.responder);
	if (!IS_ERR_OR_NULL(bench.ah))
		rdma_destroy_ah(bench.ah, RDMA_DESTROY_AH_SLEEPABLE);
	memset(&bench, 0, sizeof(bench));
	owner = NULL;
}

static int bench_attach(const struct mad_bench_attach *attach)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB };

	init_waitqueue_head(&bench.completed);
	bench.handler_sleep_ms = attach->handler_sleep_ms;
	bench.responder = register_agent(&attach->server, true);
	if (IS_ERR(bench.responder))
		return PTR_ERR(bench.responder);
	bench.requester = register_agent(&attach->client, false);
	if (IS_ERR(bench.requester))
		return PTR_ERR(bench.requester);

	rdma_ah_set_dlid(&attr, attach->server_lid);
	rdma_ah_set_port_num(&attr, attach->client.port);
	bench.ah = rdma_create_ah(bench.requester->qp->pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
	return PTR_ERR_OR_ZERO(bench.ah);
}

static long bench_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	union {
		struct mad_bench_attach attach;
		struct mad_bench_run run;
	} u;
	int ret;

	if (cmd != MAD_BENCH_ATTACH && cmd != MAD_BENCH_RUN)
		return -ENOTTY;
	if (copy_from_user(&u, (void __user *)arg, _IOC_SIZE(cmd)))
		return -EFAULT;

	mutex_lock(&bench_lock);
	if (cmd == MAD_BENCH_RUN) {
		ret = owner == file ? bench_run(&u.run) : -ENODEV;
	} else if (owner) {
		ret = -EBUSY;
	} else {
		owner = file;
		ret = bench_attach(&u.attach);
		if (ret)
			bench_detach();
	}
	mutex_unlock(&bench_lock);
	return ret;
}

static int bench_release(struct inode *inode, struct file *file)
{
	mutex_lock(&bench_lock);
	if (owner == file)
		bench_detach();
	mutex_unlock(&bench_lock);
	return 0;
}

static const struct file_operations bench_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = bench_ioctl,
	.release = bench_release,
};

static struct miscdevice bench_misc = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "mad_bench",
	.fops = &bench_fops,
};

static int bench_add_device(struct ib_device *device)
{
	struct bench_device *dev = kzalloc(sizeof(*dev), GFP_KERNEL);

	if (!dev)
		return -ENOMEM;
	dev->device = device;
	ib_set_client_data(device, &bench_client, dev);
	mutex_lock(&bench_lock);
	list_add(&dev->list, &devices);
	mutex_unlock(&bench_lock);
	return 0;
}

static void bench_remove_device(struct ib_device *device, void *data)
{
	struct bench_device *dev = data;

	mutex_lock(&bench_lock);
	if (owner && (bench.requester->device == device || bench.responder->device == device))
		bench_detach();
	list_del(&dev->list);
	mutex_unlock(&bench_lock);
	kfree(dev);
}

static struct ib_client bench_client = {
	.name = "mad_bench",
	.add = bench_add_device,
	.remove = bench_remove_device,
};

static int __init bench_init(void)
{
	int ret = ib_register_client(&bench_client);

	if (ret)
		return ret;
	ret = misc_register(&bench_misc);
	if (ret)
		ib_unregister_client(&bench_client);
	return ret;
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	misc_deregister(&bench_misc);
	ib_unregister_client(&bench_client);
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Benchmark clients of the InfiniBand MAD API");
MODULE_LICENSE("Dual BSD/GPL");
