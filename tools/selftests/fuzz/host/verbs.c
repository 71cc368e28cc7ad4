// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The mock device as the RDMA core presents it: its port, its addresses and its SMA. */
#include <rdma/ib_cache.h>

#include "fuzz.h"

#define MAX_CLIENTS	4

struct ib_device *hca;
const struct ib_gid_attr port_gid = { .gid.raw[15] = 1 };
u32 port_num;
bool port_is_opa;

static struct ib_client *clients[MAX_CLIENTS];
static void *client_data[MAX_CLIENTS];
static unsigned int nr_clients;
static u8 quirks;

int ib_register_client(struct ib_client *client)
{
	CHECK(nr_clients < MAX_CLIENTS);
	client->client_id = nr_clients;
	clients[nr_clients++] = client;
	return 0;
}

void ib_unregister_client(struct ib_client *client)
{
	CHECK(clients[--nr_clients] == client);
}

/* hca_add() has reserved the entry. */
void ib_set_client_data(struct ib_device *device, struct ib_client *client, void *data)
{
	client_data[client->client_id] = data;
	CHECK(!xa_is_err(xa_store(&device->client_data, client->client_id, data, GFP_KERNEL)));
}

/* The attribute says what the driver does. Like real ones, it fills only a part of its answer. */
static int process_mad(struct ib_device *device, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_len, u16 *out_pkey_index)
{
	int result = PICK(be16_to_cpu(in->mad_hdr.attr_id), IB_MAD_RESULT_SUCCESS,
			  IB_MAD_RESULT_SUCCESS, IB_MAD_RESULT_SUCCESS, IB_MAD_RESULT_SUCCESS,
			  IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY,
			  IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED, IB_MAD_RESULT_FAILURE,
			  -EINVAL);

	might_sleep();
	mad_check("at the driver", in, *out_len);
	if (result == (IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY)) {
		memcpy(out, in, FREE_BYTES);
		out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
		if (port_is_opa)
			*out_len = PICK(be32_to_cpu(in->mad_hdr.attr_mod), 2048, 256, 24, 1000);
	}
	return result;
}

void hca_add(const struct setup *setup)
{
	enum port_kind kind = PICK(setup->port_kind, PORT_CA, PORT_OPA, PORT_SWITCH, PORT_ROCE,
				   PORT_CA, PORT_CA, PORT_SWITCH, PORT_OPA_SWITCH);
	static struct ib_port_data ports[2];
	static struct ib_device device;

	hca = &device;
	quirks = setup->quirks;
	port_is_opa = kind == PORT_OPA || kind == PORT_OPA_SWITCH;
	hca->is_switch = kind == PORT_SWITCH || kind == PORT_OPA_SWITCH;
	hca->phys_port_cnt = hca->is_switch ? SWITCH_PORTS : 1;
	hca->attrs.max_ah = quirks & NO_AH_QUOTA ? 0 : 16;
	hca->ops.process_mad = quirks & NO_PROCESS_MAD ? NULL : process_mad;
	hca->port_data = ports;
	port_num = rdma_start_port(hca);
	ports[port_num].immutable = (struct ib_port_immutable) {
		.core_cap_flags = port_is_opa ? RDMA_CORE_PORT_INTEL_OPA :
				  kind == PORT_ROCE ? RDMA_CORE_PORT_IBA_ROCE : RDMA_CORE_PORT_IBA_IB,
		.max_mad_size = port_is_opa ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE,
	};
	queues_init(quirks & ONE_CQ);
	CHECK(!xa_reserve(&hca->client_data, MAX_CLIENTS, GFP_KERNEL));

	faults_set(setup->fail_nth, !!setup->fail_nth);
	for (unsigned int i = 0; i < nr_clients; i++)
		if (clients[i]->add)
			clients[i]->add(hca);
}

void hca_remove(void)
{
	client_unregister();
	for (unsigned int i = nr_clients; i--; client_data[i] = NULL)
		if (client_data[i])
			clients[i]->remove(hca, client_data[i]);
	xa_destroy(&hca->client_data);
}

int ib_query_port(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	*attr = (struct ib_port_attr) { .lid = 1 };
	return 0;
}

int ib_modify_port(struct ib_device *device, u32 port, int mask, struct ib_port_modify *change)
{
	return fault_strikes() ? -EIO : 0;
}

int ib_get_cached_lmc(struct ib_device *device, u32 port, u8 *lmc)
{
	*lmc = quirks & HAS_LMC ? 2 : 0;
	return 0;
}

struct ib_pd *__ib_alloc_pd(struct ib_device *device, unsigned int flags, const char *caller)
{
	return kzalloc(sizeof(struct ib_pd), GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
}

int ib_dealloc_pd_user(struct ib_pd *pd, struct ib_udata *udata)
{
	CHECK(!atomic_read(&pd->usecnt));
	kfree(pd);
	return 0;
}

struct mock_ah {
	struct ib_ah ah;
	struct rdma_ah_attr attr;
};

struct ib_ah *rdma_create_ah(struct ib_pd *pd, struct rdma_ah_attr *attr, u32 flags)
{
	bool global = rdma_ah_get_ah_flags(attr) & IB_AH_GRH;
	struct mock_ah *ah;

	if (global ? attr->grh.sgid_index : attr->type == RDMA_AH_ATTR_TYPE_ROCE)
		return ERR_PTR(-EINVAL);
	ah = kmalloc(sizeof(*ah), flags & RDMA_CREATE_AH_SLEEPABLE ? GFP_KERNEL : GFP_ATOMIC);
	if (!ah)
		return ERR_PTR(-ENOMEM);

	ah->ah = (struct ib_ah) { hca, pd, .sgid_attr = global ? &port_gid : NULL, attr->type };
	ah->attr = *attr;
	atomic_inc(&pd->usecnt);
	return &ah->ah;
}

struct ib_ah *rdma_create_user_ah(struct ib_pd *pd, struct rdma_ah_attr *attr,
				  struct ib_udata *udata)
{
	return rdma_create_ah(pd, attr, RDMA_CREATE_AH_SLEEPABLE);
}

int rdma_query_ah(struct ib_ah *ah, struct rdma_ah_attr *attr)
{
	if (quirks & NO_QUERY_AH)
		return -EOPNOTSUPP;
	*attr = container_of(ah, struct mock_ah, ah)->attr;
	return 0;
}

int rdma_destroy_ah_user(struct ib_ah *ah, u32 flags, struct ib_udata *udata)
{
	might_sleep_if(flags & RDMA_DESTROY_AH_SLEEPABLE);
	atomic_dec(&ah->pd->usecnt);
	kfree(ah);
	return 0;
}

int ib_get_rdma_header_version(const union rdma_network_hdr *hdr)
{
	return be32_to_cpu(hdr->ibgrh.version_tclass_flow) >> 28;
}

int ib_get_gids_from_rdma_hdr(const union rdma_network_hdr *hdr, enum rdma_network_type type,
			      union ib_gid *sgid, union ib_gid *dgid)
{
	*sgid = hdr->ibgrh.sgid;
	*dgid = hdr->ibgrh.dgid;
	return fault_strikes() ? -EINVAL : 0;
}

int ib_init_ah_attr_from_wc(struct ib_device *device, u32 port, const struct ib_wc *wc,
			    const struct ib_grh *grh, struct rdma_ah_attr *attr)
{
	might_sleep();
	*attr = (struct rdma_ah_attr) { .type = rdma_ah_find_type(device, port), .port_num = port };
	rdma_ah_set_dlid(attr, wc->slid);
	rdma_ah_set_path_bits(attr, wc->dlid_path_bits);
	if (wc->wc_flags & IB_WC_GRH)
		rdma_ah_set_grh(attr, (union ib_gid *)&grh->sgid, 0, 0, grh->hop_limit, 0);
	return fault_strikes() ? -ENOENT : 0;
}
