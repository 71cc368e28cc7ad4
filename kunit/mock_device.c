// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The mock device: its ports, address handles and process_mad. */
#include "mock.h"

static int mock_query_device(struct ib_device *device, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	attr->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
	attr->max_qp_wr = SZ_16K;
	attr->max_cqe = SZ_64K;
	attr->max_send_sge = 2;
	attr->max_recv_sge = 1;
	return 0;
}

static const u16 mock_pkeys[] = { 0x8001, 0xffff, 0x7fff };

static int mock_query_port(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	attr->state = IB_PORT_ACTIVE;
	attr->lid = MOCK_LID;
	attr->lmc = to_mock(device)->config.lmc;
	attr->subnet_prefix = MOCK_GID_PREFIX;
	attr->gid_tbl_len = MOCK_GIDS;
	attr->pkey_tbl_len = ARRAY_SIZE(mock_pkeys);
	return 0;
}

static int mock_get_port_immutable(struct ib_device *device, u32 port,
				   struct ib_port_immutable *immutable)
{
	const struct mock_config *config = &to_mock(device)->config;
	bool opa = config->kind == MOCK_OPA;

	immutable->gid_tbl_len = MOCK_GIDS;
	immutable->pkey_tbl_len = ARRAY_SIZE(mock_pkeys);
	immutable->core_cap_flags = opa ? RDMA_CORE_PORT_INTEL_OPA : RDMA_CORE_PORT_IBA_IB;
	/* Without the SA capability, sa_query stays off the device. */
	immutable->core_cap_flags &= ~(config->without_caps | RDMA_CORE_CAP_IB_SA);
	if (immutable->core_cap_flags & RDMA_CORE_CAP_IB_MAD)
		immutable->max_mad_size = opa ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE;
	return 0;
}

static int mock_query_pkey(struct ib_device *device, u32 port, u16 index, u16 *pkey)
{
	*pkey = mock_pkeys[index];
	return 0;
}

static int mock_query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid)
{
	gid->global.subnet_prefix = cpu_to_be64(MOCK_GID_PREFIX);
	gid->global.interface_id = cpu_to_be64(MOCK_GUID + index);
	return 0;
}

static int mock_alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	atomic_inc(&to_mock(pd->device)->objects);
	return 0;
}

static int mock_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	atomic_dec(&to_mock(pd->device)->objects);
	return 0;
}

static int mock_create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	struct mock_ah *own = container_of(ah, struct mock_ah, ib);

	own->attr = *init->ah_attr;
	own->attr.grh.sgid_attr = NULL;
	atomic_inc(&to_mock(ah->device)->objects);
	return 0;
}

static int mock_query_ah(struct ib_ah *ah, struct rdma_ah_attr *attr)
{
	*attr = container_of(ah, struct mock_ah, ib)->attr;
	return 0;
}

static int mock_destroy_ah(struct ib_ah *ah, u32 flags)
{
	atomic_dec(&to_mock(ah->device)->objects);
	return 0;
}

static int mock_process_mad(struct ib_device *device, int flags, u32 port,
			    const struct ib_wc *wc, const struct ib_grh *grh,
			    const struct ib_mad *in, struct ib_mad *out,
			    size_t *out_size, u16 *out_pkey_index)
{
	const struct mock_mad_call call = {
		flags, port, wc, grh, in, out, out_size, out_pkey_index
	};
	struct mock_device *mock = to_mock(device);

	might_sleep();
	return mock->process_mad ? mock->process_mad(mock->context, &call) :
				   IB_MAD_RESULT_SUCCESS;
}

/* The core offers a device to its clients only if it has the memory verbs. */
static struct ib_mr *mock_get_dma_mr(struct ib_pd *pd, int access)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static struct ib_mr *mock_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				      int access, COMPAT_REG_USER_MR_TAIL)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int mock_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	return -EOPNOTSUPP;
}

static const struct ib_device_ops mock_ops = {
	.owner = THIS_MODULE,
	.query_device = mock_query_device,
	.query_port = mock_query_port,
	.get_port_immutable = mock_get_port_immutable,
	.query_pkey = mock_query_pkey,
	.query_gid = mock_query_gid,
	.alloc_pd = mock_alloc_pd,
	.dealloc_pd = mock_dealloc_pd,
	.create_ah = mock_create_ah,
	.destroy_ah = mock_destroy_ah,
	.get_dma_mr = mock_get_dma_mr,
	.reg_user_mr = mock_reg_user_mr,
	.dereg_mr = mock_dereg_mr,
	.size_ib_pd = sizeof(struct ib_pd),
	INIT_RDMA_OBJ_SIZE(ib_ah, mock_ah, ib),
};

/*
 * sa_query looks at port 1 of a switch, for which the core allocates no data.
 * So have the port data allocated while the device still has numbered ports,
 * and set up the entry for port 0 as the core would have.
 */
static int mock_become_switch(struct ib_device *device)
{
	int ret = ib_device_set_netdev(device, NULL, 1);
	struct ib_port_data *port0 = device->port_data;

	if (ret)
		return ret;
	port0->ib_dev = device;
	spin_lock_init(&port0->pkey_list_lock);
	INIT_LIST_HEAD(&port0->pkey_list);
	spin_lock_init(&port0->netdev_lock);
	device->is_switch = 1;
	device->node_type = RDMA_NODE_IB_SWITCH;
	return 0;
}

struct mock_device *mock_add(const struct mock_config *config)
{
	struct mock_device *mock = ib_alloc_device(mock_device, ib);
	int ret = 0;

	if (!mock)
		return ERR_PTR(-ENOMEM);
	mock->config = *config;
	spin_lock_init(&mock->lock);
	init_waitqueue_head(&mock->changed);
	INIT_LIST_HEAD(&mock->sent);

	mock->ib.node_type = RDMA_NODE_IB_CA;
	mock->ib.phys_port_cnt = config->two_ports ? MOCK_CA_PORTS : 1;
	mock->ib.num_comp_vectors = 1;
	ib_set_device_ops(&mock->ib, &mock_ops);
	ib_set_device_ops(&mock->ib, &mock_queue_ops);
	if (!config->no_process_mad)
		mock->ib.ops.process_mad = mock_process_mad;
	if (!config->no_query_ah)
		mock->ib.ops.query_ah = mock_query_ah;
	if (config->kind == MOCK_SWITCH) {
		mock->ib.phys_port_cnt = MOCK_SWITCH_PORTS;
		ret = mock_become_switch(&mock->ib);
	}

	ret = ret ?: ib_register_device(&mock->ib, "madmock%d", NULL);
	if (ret) {
		ib_dealloc_device(&mock->ib);
		return ERR_PTR(ret);
	}
	return mock;
}

/* Return: NULL, or what the MAD layer did wrong in the life of the device. */
const char *mock_remove(struct mock_device *mock)
{
	const char *violation;
	struct mock_send *send;

	ib_unregister_device(&mock->ib);
	violation = mock->violation;
	if (!violation && atomic_read(&mock->objects))
		violation = "a PD, CQ, QP or address handle outlived the device";
	while ((send = mock_take_sent(mock)))
		kfree(send);
	ib_dealloc_device(&mock->ib);
	return violation;
}
