// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The SMA and PMA of a local device, as its driver offers them to the MAD layer. */
#include <linux/delay.h>

#include "device.h"

#define RESULT_REPLY	(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY)
#define RESULT_CONSUMED	(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED)
#define RESULT_OPEN	INT_MAX
#define MIN_SLEEP_US	20U	/* fsleep() spins for the shortest waits */

/* Like hfi1, an Omni-Path port answers as a limited member if it can. */
static void set_opa_pkey_index(const struct vfab_port *port, u16 *pkey_index)
{
	u16 i;

	spin_lock_irq(&vfab_lock);
	for (i = 0; i < VFAB_PKEYS; i++)
		if (vfab_pkey(port, i) == IB_DEFAULT_PKEY_PARTIAL)
			*pkey_index = i;
	spin_unlock_irq(&vfab_lock);
}

/* Returns the result of process_mad, or RESULT_OPEN to go on. */
static noinline int apply_options(struct vfab_dev *dev, u32 port_num,
				  const struct ib_mad_hdr *hdr, u16 *pkey_index)
{
	struct vfab_port *port = &dev->node->ports[port_num];

	if (vfab_call_fails(dev, VFAB_CALL_PROCESS_MAD))
		return IB_MAD_RESULT_FAILURE;
	if (vfab_option(dev, VFAB_OPT_KIND) == VFAB_KIND_OPA)
		set_opa_pkey_index(port, pkey_index);

	switch (vfab_option(dev, VFAB_OPT_PROCESS_MAD)) {
	case VFAB_MAD_SLEEP:
		fsleep(max(vfab_option(dev, VFAB_OPT_SLEEP_US), MIN_SLEEP_US));
		return RESULT_OPEN;
	case VFAB_MAD_POST:
		/* The trap may come back here, and must not cause another. */
		if (vfab_is_get_or_set(hdr))
			vfab_post_trap(dev, port);
		return RESULT_OPEN;
	case VFAB_MAD_ERROR:
		return -EINVAL;
	case VFAB_MAD_FAILURE:
		return IB_MAD_RESULT_FAILURE;
	case VFAB_MAD_CONSUME:
		return RESULT_CONSUMED;
	case VFAB_MAD_PASS:
		return IB_MAD_RESULT_SUCCESS;
	default:
		return RESULT_OPEN;
	}
}

static bool for_agents(const struct ib_mad_hdr *hdr)
{
	if (vfab_is_smp(hdr))
		return vfab_is_get_or_set(hdr) || hdr->method == IB_MGMT_METHOD_TRAP_REPRESS;
	return hdr->mgmt_class == IB_MGMT_CLASS_PERF_MGMT && vfab_is_get_or_set(hdr);
}

static noinline int ask_agent(struct vfab_dev *dev, int mad_flags, u32 port_num,
			      const struct ib_wc *wc, struct ib_mad *mad, size_t *size)
{
	struct vfab_node *node = dev->node;
	struct vfab_smp req = {
		.smp = (struct ib_smp *)mad,
		.in = &node->ports[port_num],
		.len = VFAB_MAD_SIZE,
		.slid = wc ? wc->slid : 0,
		.trusted = mad_flags & IB_MAD_IGNORE_MKEY,
	};
	enum vfab_verdict verdict;
	unsigned long flags;

	if (node->sw && wc && wc->port_num <= node->spec.num_ports)
		req.in = &node->ports[wc->port_num];
	spin_lock_irqsave(&vfab_lock, flags);
	verdict = vfab_is_smp(&mad->mad_hdr) ? vfab_sma(&req) : vfab_pma(&mad->mad_hdr, req.in);
	spin_unlock_irqrestore(&vfab_lock, flags);

	if (verdict != VFAB_REPLY)
		return verdict == VFAB_PASS ? IB_MAD_RESULT_SUCCESS : RESULT_CONSUMED;
	if (vfab_option(dev, VFAB_OPT_KIND) == VFAB_KIND_OPA)
		*size = req.len;
	return RESULT_REPLY;
}

static int vfab_process_mad(struct ib_device *ibdev, int mad_flags, u32 port_num,
			    const struct ib_wc *wc, const struct ib_grh *grh,
			    const struct ib_mad *in, struct ib_mad *out,
			    size_t *out_size, u16 *out_pkey_index)
{
	struct vfab_dev *dev = to_vdev(ibdev);
	int result;

	might_sleep();
	vfab_count(dev, VFAB_STAT_PROCESS_MAD);
	if (unlikely(vfab_option(dev, VFAB_OPT_PROCESS_MAD) | vfab_option(dev, VFAB_OPT_KIND) |
		     vfab_option(dev, VFAB_OPT_FAIL_CALL))) {
		result = apply_options(dev, port_num, &in->mad_hdr, out_pkey_index);
		if (result != RESULT_OPEN)
			return result;
	}
	if (!for_agents(&in->mad_hdr))
		return IB_MAD_RESULT_SUCCESS;
	*out = *in;
	return ask_agent(dev, mad_flags, port_num, wc, out, out_size);
}

const struct ib_device_ops vfab_process_mad_ops = {
	.process_mad = vfab_process_mad,
};
