// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The verbs that move no data: queries, protection domains and address handles. */
#include <linux/module.h>

#include "device.h"

struct vfab_pd {
	struct ib_pd ibpd;
};

static struct vfab_port *port_of(struct ib_device *ibdev, u32 port)
{
	return &to_vdev(ibdev)->node->ports[port];
}

static int vfab_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	const struct vfab_node_spec *spec = &to_vdev(ibdev)->node->spec;

	attr->sys_image_guid = cpu_to_be64(spec->system_guid);
	attr->vendor_id = spec->vendor_id;
	attr->vendor_part_id = spec->device_id;
	attr->device_cap_flags = IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_PORT_ACTIVE_EVENT |
				 IB_DEVICE_CURR_QP_STATE_MOD;
	attr->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
	attr->max_qp = 2 * spec->num_ports;
	attr->max_qp_wr = VFAB_MAX_WR;
	attr->max_send_sge = VFAB_MAX_SEND_SGE;
	attr->max_recv_sge = 1;
	attr->max_cq = INT_MAX;
	attr->max_cqe = VFAB_MAX_CQE;
	attr->max_pd = INT_MAX;
	attr->max_ah = INT_MAX;
	attr->max_pkeys = VFAB_PKEYS;
	return 0;
}

static int vfab_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *props)
{
	struct vfab_node *node = to_vdev(ibdev)->node;
	unsigned int port;

	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;

	spin_lock_irq(&vfab_lock);
	memcpy(ibdev->node_desc, props->node_desc, VFAB_DESC_LEN);
	memcpy(node->spec.description, props->node_desc, VFAB_DESC_LEN);
	rdma_for_each_port(ibdev, port)
		vfab_trap_local_change(&node->ports[port], true);
	spin_unlock_irq(&vfab_lock);
	return 0;
}

static int vfab_query_port(struct ib_device *ibdev, u32 port_num, struct ib_port_attr *attr)
{
	struct vfab_port *port = port_of(ibdev, port_num);
	struct vfab_port_info info;
	unsigned long flags;

	spin_lock_irqsave(&vfab_lock, flags);
	info = port->info;
	spin_unlock_irqrestore(&vfab_lock, flags);

	attr->state = info.speeds_state & VFAB_LOW4;
	attr->phys_state = info.phys_default >> 4;
	attr->max_mtu = info.initreply_mtucap & VFAB_LOW4;
	attr->active_mtu = info.mtu_smsl >> 4;
	attr->max_msg_sz = VFAB_MTU;
	attr->gid_tbl_len = VFAB_GUIDS;
	attr->pkey_tbl_len = VFAB_PKEYS;
	attr->port_cap_flags = be32_to_cpu(info.cap_mask);
	attr->port_cap_flags2 = be16_to_cpu(info.cap_mask2);
	attr->bad_pkey_cntr = be16_to_cpu(info.violations[VFAB_BAD_PKEY]);
	attr->qkey_viol_cntr = be16_to_cpu(info.violations[VFAB_BAD_QKEY]);
	attr->lid = be16_to_cpu(info.lid);
	attr->lmc = info.protect_lmc & VFAB_PI_LMC;
	attr->sm_lid = be16_to_cpu(info.sm_lid);
	attr->sm_sl = info.mtu_smsl & VFAB_LOW4;
	attr->subnet_timeout = info.rereg_timeout & VFAB_PI_TIMEOUT;
	attr->max_vl_num = info.vlcap_inittype >> 4;
	attr->active_width = info.width_active;
	/* enum ib_port_speed has a bit for each of ours, in the same order. */
	attr->active_speed = BIT(port->speed);
	return 0;
}

static int vfab_modify_port(struct ib_device *ibdev, u32 port_num, int mask,
			    struct ib_port_modify *props)
{
	struct vfab_port *port = port_of(ibdev, port_num);

	if (mask)
		return -EOPNOTSUPP;
	if (vfab_call_fails(to_vdev(ibdev), VFAB_CALL_MODIFY_PORT))
		return -EIO;

	spin_lock_irq(&vfab_lock);
	vfab_set_cap_mask(port, (be32_to_cpu(port->info.cap_mask) | props->set_port_cap_mask) &
				~props->clr_port_cap_mask);
	spin_unlock_irq(&vfab_lock);
	return 0;
}

static int vfab_get_port_immutable(struct ib_device *ibdev, u32 port_num,
				   struct ib_port_immutable *immutable)
{
	static const u32 caps[] = {
		[VFAB_KIND_IB] = RDMA_CORE_PORT_IBA_IB,
		[VFAB_KIND_OPA] = RDMA_CORE_PORT_INTEL_OPA,
		[VFAB_KIND_QP0_ONLY] = RDMA_CORE_CAP_PROT_IB | RDMA_CORE_CAP_IB_MAD |
				       RDMA_CORE_CAP_IB_SMI,
		[VFAB_KIND_QP1_ONLY] = RDMA_CORE_PORT_IBA_IB & ~RDMA_CORE_CAP_IB_SMI,
	};
	u32 kind = vfab_option(to_vdev(ibdev), VFAB_OPT_KIND);

	immutable->core_cap_flags = caps[kind];
	immutable->max_mad_size = kind == VFAB_KIND_OPA ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE;
	immutable->pkey_tbl_len = VFAB_PKEYS;
	immutable->gid_tbl_len = VFAB_GUIDS;
	return 0;
}

static int vfab_query_pkey(struct ib_device *ibdev, u32 port_num, u16 index, u16 *pkey)
{
	unsigned long flags;

	if (index >= VFAB_PKEYS)
		return -EINVAL;
	spin_lock_irqsave(&vfab_lock, flags);
	*pkey = vfab_pkey(port_of(ibdev, port_num), index);
	spin_unlock_irqrestore(&vfab_lock, flags);
	return 0;
}

static int vfab_query_gid(struct ib_device *ibdev, u32 port_num, int index, union ib_gid *gid)
{
	struct vfab_port *port = port_of(ibdev, port_num);
	unsigned long flags;

	if (index < 0 || index >= VFAB_GUIDS)
		return -EINVAL;
	spin_lock_irqsave(&vfab_lock, flags);
	gid->global.subnet_prefix = port->info.gid_prefix;
	if (index)
		gid->global.interface_id = port->guids ? ((__be64 *)port->guids)[index] : 0;
	else
		gid->global.interface_id = port->guid;
	spin_unlock_irqrestore(&vfab_lock, flags);
	return 0;
}

static int vfab_alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return vfab_call_fails(to_vdev(pd->device), VFAB_CALL_ALLOC_PD) ? -ENOMEM : 0;
}

static int vfab_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static int vfab_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	struct vfab_dev *dev = to_vdev(ibah->device);
	struct vfab_ah *ah = to_vah(ibah);

	if (vfab_call_fails(dev, VFAB_CALL_CREATE_AH))
		return -ENOMEM;

	ah->attr = *init->ah_attr;
	if (ah->attr.ah_flags & IB_AH_GRH)
		ah->sgid = ah->attr.grh.sgid_attr->gid;
	/* The reference is the core's; a query must not hand it out. */
	ah->attr.grh.sgid_attr = NULL;
	vfab_count(dev, VFAB_STAT_AH_CREATED);
	vfab_count(dev, VFAB_STAT_AH_ALIVE);
	return 0;
}

static int vfab_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	if (vfab_call_fails(to_vdev(ibah->device), VFAB_CALL_QUERY_AH))
		return -EIO;
	*attr = to_vah(ibah)->attr;
	return 0;
}

static int vfab_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	atomic64_dec(&to_vdev(ibah->device)->stats[VFAB_STAT_AH_ALIVE]);
	return 0;
}

/* The core insists on these three, but the local DMA key is all there is. */
static struct ib_mr *vfab_get_dma_mr(struct ib_pd *pd, int access)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static struct ib_mr *vfab_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				      int access, COMPAT_REG_USER_MR_TAIL)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int vfab_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	return -EOPNOTSUPP;
}

const struct ib_device_ops vfab_dev_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_UNKNOWN,

	.alloc_pd = vfab_alloc_pd,
	.create_ah = vfab_create_ah,
	.dealloc_pd = vfab_dealloc_pd,
	.dereg_mr = vfab_dereg_mr,
	.destroy_ah = vfab_destroy_ah,
	.get_dma_mr = vfab_get_dma_mr,
	.get_port_immutable = vfab_get_port_immutable,
	.modify_device = vfab_modify_device,
	.modify_port = vfab_modify_port,
	.query_device = vfab_query_device,
	.query_gid = vfab_query_gid,
	.query_pkey = vfab_query_pkey,
	.query_port = vfab_query_port,
	.reg_user_mr = vfab_reg_user_mr,

	INIT_RDMA_OBJ_SIZE(ib_ah, vfab_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_pd, vfab_pd, ibpd),
};

const struct ib_device_ops vfab_query_ah_ops = {
	.query_ah = vfab_query_ah,
};
