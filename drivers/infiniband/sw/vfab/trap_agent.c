// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The send-only MAD agents through which some drivers send their traps. */
#include <linux/slab.h>

#include "device.h"

static void trap_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	ib_free_send_mad(wc->send_buf);
	vfab_count(agent->context, VFAB_STAT_TRAPS_COMPLETED);
}

static void unregister_agents(struct vfab_dev *dev, struct ib_mad_agent **agents)
{
	unsigned int port;

	if (!agents)
		return;
	rdma_for_each_port(&dev->ibdev, port)
		if (!IS_ERR_OR_NULL(agents[port]))
			ib_unregister_mad_agent(agents[port]);
	kfree(agents);
}

static struct ib_mad_agent **swap_agents(struct vfab_dev *dev, struct ib_mad_agent **agents)
{
	mutex_lock(&dev->trap_mutex);
	swap(dev->trap_agents, agents);
	mutex_unlock(&dev->trap_mutex);
	return agents;
}

/* The caller keeps opening and closing apart. */
int vfab_trap_agents_open(struct vfab_dev *dev)
{
	struct ib_mad_agent **agents;
	unsigned int port;
	int ret;

	if (dev->trap_agents)
		return 0;
	agents = kcalloc(dev->ibdev.phys_port_cnt + 1, sizeof(*agents), GFP_KERNEL);
	if (!agents)
		return -ENOMEM;

	rdma_for_each_port(&dev->ibdev, port) {
		agents[port] = ib_register_mad_agent(&dev->ibdev, port, IB_QPT_SMI, NULL, 0,
						     trap_done, NULL, dev, 0);
		ret = PTR_ERR_OR_ZERO(agents[port]);
		if (ret) {
			unregister_agents(dev, agents);
			return ret;
		}
	}
	swap_agents(dev, agents);
	return 0;
}

void vfab_trap_agents_close(struct vfab_dev *dev)
{
	unregister_agents(dev, swap_agents(dev, NULL));
}

/* Like mlx4 and mthca, this does not keep the AH until the send completes. */
static int post_trap(struct ib_mad_agent *agent, struct vfab_port *port)
{
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(agent->device, port->num) };
	struct ib_mad_send_buf *buf;
	struct ib_ah *ah;
	int ret;

	buf = ib_create_send_mad(agent, 0, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA,
				 GFP_ATOMIC, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return PTR_ERR(buf);

	spin_lock_irq(&vfab_lock);
	vfab_trap_build(buf->mad, port, VFAB_TRAP_LOCAL_CHANGE);
	rdma_ah_set_dlid(&attr, be16_to_cpu(port->info.sm_lid));
	spin_unlock_irq(&vfab_lock);
	rdma_ah_set_port_num(&attr, port->num);

	ah = rdma_create_ah(agent->qp->pd, &attr, 0);
	ret = PTR_ERR_OR_ZERO(ah);
	if (!ret) {
		buf->ah = ah;
		local_irq_disable();
		ret = ib_post_send_mad(buf, NULL);
		local_irq_enable();
		rdma_destroy_ah(ah, 0);
	}
	if (ret)
		ib_free_send_mad(buf);
	else
		vfab_count(agent->context, VFAB_STAT_TRAPS_POSTED);
	return ret;
}

int vfab_post_trap(struct vfab_dev *dev, struct vfab_port *port)
{
	int ret = -ENODEV;

	mutex_lock(&dev->trap_mutex);
	if (dev->trap_agents)
		ret = post_trap(dev->trap_agents[port->num], port);
	mutex_unlock(&dev->trap_mutex);
	return ret;
}
