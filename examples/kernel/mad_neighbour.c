// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A kernel client of the MAD layer. For each InfiniBand port it asks who is at
 * the other end of the cable, and logs the answer.
 *
 *	make -C /lib/modules/$(uname -r)/build M=$PWD
 *	insmod mad_neighbour.ko; dmesg | tail
 */
#include <linux/module.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>

#define TIMEOUT_MS	1000
#define RETRIES		2

/* Both handlers may sleep. This one runs only if there is an answer, and first. */
static void answer_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
			    struct ib_mad_recv_wc *wc)
{
	const struct ib_smp *smp = (struct ib_smp *)wc->recv_buf.mad;

	if (smp->status == IB_SMP_DIRECTION)
		dev_info(&agent->device->dev, "port %u is cabled to \"%*pEhp\"\n", agent->port_num,
			 (int)strnlen(smp->data, sizeof(smp->data)), smp->data);
	ib_free_recv_mad(wc);
}

/* Every successful post ends here exactly once: answered, timed out or flushed. */
static void request_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	if (wc->status != IB_WC_SUCCESS)
		dev_info(&agent->device->dev, "port %u has no neighbour: %s\n", agent->port_num,
			 ib_wc_status_msg(wc->status));
	rdma_destroy_ah(wc->send_buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(wc->send_buf);
}

static void fill_request(struct ib_smp *smp, const struct ib_mad_agent *agent)
{
	smp->base_version = IB_MGMT_BASE_VERSION;
	smp->mgmt_class = IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	smp->class_version = 1;
	smp->method = IB_MGMT_METHOD_GET;
	smp->attr_id = IB_SMP_ATTR_NODE_DESC;
	/* The answer finds the agent by the TID's high half, which is the caller's to set. */
	smp->tid = cpu_to_be64((u64)agent->hi_tid << 32 | 1);
	smp->dr_slid = IB_LID_PERMISSIVE;
	smp->dr_dlid = IB_LID_PERMISSIVE;
	smp->hop_cnt = 1;
	smp->initial_path[1] = agent->port_num;
}

static int ask_neighbour(struct ib_mad_agent *agent)
{
	struct rdma_ah_attr address = { .type = rdma_ah_find_type(agent->device, agent->port_num) };
	struct ib_mad_send_buf *buf;
	int ret;

	buf = ib_create_send_mad(agent, 0, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA, GFP_KERNEL,
				 IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	fill_request(buf->mad, agent);
	buf->timeout_ms = TIMEOUT_MS;
	buf->retries = RETRIES;

	rdma_ah_set_port_num(&address, agent->port_num);
	rdma_ah_set_dlid(&address, be16_to_cpu(IB_LID_PERMISSIVE));
	buf->ah = rdma_create_ah(agent->qp->pd, &address, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(buf->ah)) {
		ret = PTR_ERR(buf->ah);
		goto err_free;
	}

	/* After a successful post the buffer is the layer's, and may be gone already. */
	ret = ib_post_send_mad(buf, NULL);
	if (!ret)
		return 0;

	rdma_destroy_ah(buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
err_free:
	ib_free_send_mad(buf);
	return ret;
}

static struct ib_client neighbour_client;

static int neighbour_add(struct ib_device *device)
{
	struct ib_mad_agent **agents;
	u32 port;

	if (rdma_cap_ib_switch(device))
		return -EOPNOTSUPP;
	agents = kcalloc(rdma_end_port(device) + 1, sizeof(*agents), GFP_KERNEL);
	if (!agents)
		return -ENOMEM;

	rdma_for_each_port(device, port) {
		int ret;

		if (!rdma_cap_ib_smi(device, port))
			continue;
		/* Without a registration request, it gets only answers to what it sends. */
		agents[port] = ib_register_mad_agent(device, port, IB_QPT_SMI, NULL, 0,
						     request_done, answer_received, NULL, 0);
		ret = PTR_ERR_OR_ZERO(agents[port]) ?: ask_neighbour(agents[port]);
		if (ret)
			dev_warn(&device->dev, "port %u cannot ask: error %d\n", port, ret);
	}
	ib_set_client_data(device, &neighbour_client, agents);
	return 0;
}

/* Unregistering completes what is outstanding, and waits for the handlers. */
static void neighbour_remove(struct ib_device *device, void *data)
{
	struct ib_mad_agent **agents = data;
	u32 port;

	rdma_for_each_port(device, port)
		if (!IS_ERR_OR_NULL(agents[port]))
			ib_unregister_mad_agent(agents[port]);
	kfree(agents);
}

static struct ib_client neighbour_client = {
	.name = "mad_neighbour",
	.add = neighbour_add,
	.remove = neighbour_remove,
};

static int __init neighbour_init(void)
{
	return ib_register_client(&neighbour_client);
}
module_init(neighbour_init);

static void __exit neighbour_exit(void)
{
	ib_unregister_client(&neighbour_client);
}
module_exit(neighbour_exit);

MODULE_DESCRIPTION("Example client of the InfiniBand MAD layer");
MODULE_LICENSE("Dual BSD/GPL");
