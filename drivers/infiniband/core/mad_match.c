// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finding an outstanding send: for a response, for a cancel, or to refuse a
 * duplicate. One index serves all three: a fixed hash table whose buckets are
 * trees. It needs no allocation, which posts with interrupts off could not wait
 * for, and no choice of TIDs makes it slow.
 */
#include "mad_core.h"

static u64 mad_peer_of_lid(u32 lid)
{
	return MAD_PEER_UNKNOWN + 1ULL + lid;
}

static u64 mad_peer_of_gid(const union ib_gid *gid)
{
	return BIT_ULL(63) | (be64_to_cpu(gid->global.interface_id) +
			      be64_to_cpu(gid->global.subnet_prefix) * GOLDEN_RATIO_64);
}

u64 mad_peer_of_attr(const struct rdma_ah_attr *attr)
{
	if (rdma_ah_get_ah_flags(attr) & IB_AH_GRH)
		return mad_peer_of_gid(&rdma_ah_read_grh(attr)->dgid);
	return mad_peer_of_lid(rdma_ah_get_dlid(attr));
}

u64 mad_peer_of_sender(const struct mad_recv *msg)
{
	union ib_gid sgid, dgid;

	if (!(msg->wc.wc_flags & IB_WC_GRH))
		return mad_peer_of_lid(msg->wc.slid);
	return mad_recv_gids(msg, &sgid, &dgid) ? MAD_PEER_UNKNOWN : mad_peer_of_gid(&sgid);
}

void mad_index_set_key(struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_hdr(send->mad);
	struct mad_address addr;

	send->key.tid = (__force u64)hdr->tid;
	send->key.mgmt_class = hdr->mgmt_class;

	/* Of a kernel client's responses, only those in RMPP are ever looked up by peer. */
	if (!mad_is_response(hdr))
		send->key.peer = MAD_PEER_NONE;
	else if ((send->ah || send->rmpp) && !mad_send_address(send, &addr))
		send->key.peer = addr.peer;
	else
		send->key.peer = MAD_PEER_UNKNOWN;
}

static __always_inline struct mad_send *mad_index_entry(const struct rb_node *node)
{
	return rb_entry(node, struct mad_send, index_node);
}

static __always_inline int mad_key_cmp(const void *wanted, const struct rb_node *node)
{
	const struct mad_key *a = wanted, *b = &mad_index_entry(node)->key;

	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	if (a->peer != b->peer)
		return a->peer < b->peer ? -1 : 1;
	return a->mgmt_class - b->mgmt_class;
}

static __always_inline int mad_send_cmp(const void *wanted, const struct rb_node *node)
{
	const struct mad_send *a = wanted, *b = mad_index_entry(node);

	return mad_key_cmp(&a->key, node) ?: (a > b) - (a < b);
}

static __always_inline bool mad_send_less(struct rb_node *a, const struct rb_node *b)
{
	return mad_send_cmp(mad_index_entry(a), b) < 0;
}

static __always_inline struct rb_root *mad_index_tree(struct mad_qp *qp, const struct mad_key *key)
{
	return &qp->index[hash_64(key->tid, MAD_INDEX_BITS)];
}

void mad_index_add(struct mad_qp *qp, struct mad_send *send)
{
	lockdep_assert_held(&qp->lock);

	rb_add(&send->index_node, mad_index_tree(qp, &send->key), mad_send_less);
}

void mad_index_del(struct mad_qp *qp, struct mad_send *send)
{
	lockdep_assert_held(&qp->lock);

	rb_erase(&send->index_node, mad_index_tree(qp, &send->key));
}

/* @send may point at anything readable: only a send in the index compares equal. */
bool mad_index_holds(struct mad_qp *qp, const struct mad_send *send)
{
	lockdep_assert_held(&qp->lock);

	return rb_find(send, mad_index_tree(qp, &send->key), mad_send_cmp);
}

static bool mad_index_find_twin(struct mad_qp *qp, const struct mad_send *send)
{
	struct rb_node *node;

	rb_for_each(node, &send->key, mad_index_tree(qp, &send->key), mad_key_cmp)
		if (mad_send_agent(mad_index_entry(node))->channel == mad_send_agent(send)->channel)
			return true;
	return false;
}

/* Whether the same file has a send with the same key outstanding. */
bool mad_index_has_twin(struct mad_qp *qp, const struct mad_send *send)
{
	lockdep_assert_held(&qp->lock);

	if (likely(!mad_index_find_twin(qp, send)))
		return false;

	/* It may only be waiting for its completion to be collected. */
	mad_sq_reap(qp);
	return mad_index_find_twin(qp, send);
}

static bool mad_path_bits_agree(const struct mad_send *send, const struct mad_recv *msg)
{
	struct mad_port *port = msg->qp->port;
	u8 received = msg->wc.dlid_path_bits;
	struct mad_address addr;
	u8 lmc;

	if (send->ah && send->ah->addr.path_bits == received)
		return true;
	if (ib_get_cached_lmc(port->device, port->num, &lmc) || !lmc)
		return true;

	/* What the driver cannot tell is not held against the response. */
	if (mad_send_address(send, &addr))
		return true;
	if (!((addr.path_bits ^ received) & (BIT(lmc) - 1)))
		return true;
	return !send->ah && !addr.path_bits && !mad_ah_reports_path_bits(port, received);
}

/*
 * A response must have been sent to the address that the request came from. Its
 * source is not checked, since an SA may redirect and LIDs may be permissive.
 */
static bool mad_addresses_agree(const struct mad_send *send, const struct mad_recv *msg)
{
	const struct ib_gid_attr *local = mad_send_ib_ah(send)->sgid_attr;
	union ib_gid sgid, dgid;

	if (!local != !(msg->wc.wc_flags & IB_WC_GRH))
		return false;
	if (send->key.peer != MAD_PEER_NONE)
		return true;
	if (!local)
		return mad_path_bits_agree(send, msg);
	return !mad_recv_gids(msg, &sgid, &dgid) && !memcmp(&dgid, &local->gid, sizeof(dgid));
}

static struct mad_send *mad_match_key(struct mad_agent *agent, const struct mad_key *key,
				      const struct mad_recv *msg)
{
	struct mad_send *send;
	struct rb_node *node;

	rb_for_each(node, key, mad_index_tree(agent->qp, key), mad_key_cmp) {
		send = mad_index_entry(node);
		if (mad_send_agent(send) != agent || !(send->buf.timeout_ms || send->rmpp))
			continue;
		if (key->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE ||
		    mad_addresses_agree(send, msg))
			return send;
	}
	return NULL;
}

/*
 * The request that a response answers; or, for an RMPP control MAD with a
 * request's method, the response transfer that it is about.
 */
struct mad_send *mad_match(struct mad_agent *agent, struct mad_recv *msg)
{
	const struct ib_mad_hdr *hdr = mad_hdr(msg->mad);
	struct mad_key key = {
		.tid = (__force u64)hdr->tid,
		.peer = MAD_PEER_NONE,
		.mgmt_class = hdr->mgmt_class,
	};
	struct mad_send *send;

	lockdep_assert_held(&agent->qp->lock);

	if (mad_is_response(hdr))
		return mad_match_key(agent, &key, msg);

	key.peer = mad_peer_of_sender(msg);
	send = mad_match_key(agent, &key, msg);
	key.peer = MAD_PEER_UNKNOWN;
	return send ?: mad_match_key(agent, &key, msg);
}
