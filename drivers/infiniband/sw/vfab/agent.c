// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The firmware of a node that has no host: it forwards directed-route SMPs by
 * the rules of IBA 14.2.2, and hands MADs to its SMA and PMA.  Every function
 * that returns a port returns the one by which the packet goes on, or NULL.
 */
#include "cable.h"

/* The fields of a directed-route SMP that Omni-Path moved. */
struct route {
	const u8 *initial;
	u8 *back;
	u16 slid;
	u16 dlid;
};

static void read_route(struct route *route, struct ib_smp *smp)
{
	struct opa_smp *opa = (struct opa_smp *)smp;

	if (unlikely(vfab_is_opa_smp(smp))) {
		route->initial = opa->route.dr.initial_path;
		route->back = opa->route.dr.return_path;
		route->slid = be32_to_cpu(opa->route.dr.dr_slid);
		route->dlid = be32_to_cpu(opa->route.dr.dr_dlid);
	} else {
		route->initial = smp->initial_path;
		route->back = smp->return_path;
		route->slid = be16_to_cpu(smp->dr_slid);
		route->dlid = be16_to_cpu(smp->dr_dlid);
	}
}

static struct vfab_port *by_port(struct vfab_pkt *pkt, struct vfab_port *in, u8 exit)
{
	struct vfab_node *node = in->node;

	if (!exit || exit > node->spec.num_ports)
		return NULL;
	pkt->slid = VFAB_LID_PERMISSIVE;
	pkt->dlid = VFAB_LID_PERMISSIVE;
	return &node->ports[exit];
}

static struct vfab_port *by_lid(struct vfab_pkt *pkt, struct vfab_port *in, u16 dlid)
{
	struct vfab_port *end = vfab_end_port(in);

	/* A reply comes from the very LID that was asked. */
	pkt->slid = vfab_owns_lid(end, pkt->dlid) ? pkt->dlid : end->lid;
	pkt->dlid = dlid;
	return vfab_wire_exit(pkt, end);
}

static noinline bool answer_smp(struct vfab_pkt *pkt, struct vfab_port *in)
{
	struct vfab_smp req = {
		.smp = pkt->data, .in = in, .len = pkt->len, .slid = pkt->slid,
	};
	enum vfab_verdict verdict;

	if (in->node->state != VFAB_NODE_UP)
		return false;
	verdict = vfab_sma(&req);
	if (verdict == VFAB_PASS && vfab_is_get_or_set(pkt->data))
		verdict = vfab_respond(pkt->data, VFAB_BAD_ATTRIBUTE);
	pkt->len = req.len;
	pkt->hops = 0;
	return verdict == VFAB_REPLY;
}

static __always_inline struct vfab_port *route_back(struct vfab_pkt *pkt, struct vfab_port *in,
						    const struct route *route)
{
	struct ib_smp *smp = pkt->data;

	if (!smp->hop_ptr)
		return NULL;
	if (--smp->hop_ptr)
		return by_port(pkt, in, route->back[smp->hop_ptr]);
	if (route->slid == VFAB_LID_PERMISSIVE)
		return NULL;
	return by_lid(pkt, in, route->slid);
}

static struct vfab_port *step(struct vfab_pkt *pkt, struct vfab_port *in,
			      const struct route *route)
{
	struct ib_smp *smp = pkt->data;
	bool is_switch = in->node->sw;

	if (ib_get_smp_direction(smp))
		return is_switch ? route_back(pkt, in, route) : NULL;

	if (smp->hop_ptr <= smp->hop_cnt) {
		if (smp->hop_ptr)
			route->back[smp->hop_ptr] = in->num;
		if (++smp->hop_ptr <= smp->hop_cnt)
			return is_switch ? by_port(pkt, in, route->initial[smp->hop_ptr]) : NULL;
		if (route->dlid != VFAB_LID_PERMISSIVE)
			return is_switch ? by_lid(pkt, in, route->dlid) : NULL;
	}

	if (!answer_smp(pkt, in))
		return NULL;
	if (route->dlid != VFAB_LID_PERMISSIVE)
		return by_lid(pkt, in, pkt->slid);
	return route_back(pkt, in, route);
}

/* Follows the route for as long as it leads from firmware to firmware. */
static struct vfab_port *route_directed(struct vfab_pkt *pkt, struct vfab_port *in)
{
	struct ib_smp *smp = pkt->data;
	struct vfab_port *out;
	struct route route;

	if (smp->hop_cnt >= IB_SMP_MAX_PATH_HOPS || smp->hop_ptr > smp->hop_cnt + 1)
		return NULL;
	read_route(&route, smp);
	do {
		out = step(pkt, in, &route);
		if (!out || pkt->dlid != VFAB_LID_PERMISSIVE || !out->peer || out->peer->node->dev)
			return out;
		in = vfab_cross(pkt, out);
	} while (in);
	return NULL;
}

static struct vfab_port *receive_smp(struct vfab_pkt *pkt, struct vfab_port *in)
{
	struct ib_smp *smp = pkt->data;

	if (unlikely(pkt->len < VFAB_MAD_SIZE) &&
	    (pkt->len < sizeof(struct ib_mad_hdr) || !vfab_is_opa_smp(smp) ||
	     pkt->len < opa_get_smp_header_size(pkt->data)))
		return NULL;
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return route_directed(pkt, in);
	if (smp->mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED || !answer_smp(pkt, in))
		return NULL;
	return by_lid(pkt, in, pkt->slid);
}

static noinline struct vfab_port *receive_gmp(struct vfab_pkt *pkt, struct vfab_port *in)
{
	struct vfab_port *end = vfab_end_port(in);
	struct ib_mad_hdr *mad = pkt->data;
	int pkey_index = vfab_match_pkey(end, pkt->pkey);

	if (pkey_index < 0) {
		vfab_count_violation(&end->info, VFAB_BAD_PKEY);
		return NULL;
	}
	if (pkt->qkey != IB_QP1_QKEY) {
		vfab_count_violation(&end->info, VFAB_BAD_QKEY);
		return NULL;
	}
	if (in->node->state != VFAB_NODE_UP || pkt->len < VFAB_MAD_SIZE ||
	    vfab_is_smp(mad) || !vfab_is_get_or_set(mad))
		return NULL;

	if (mad->mgmt_class == IB_MGMT_CLASS_PERF_MGMT)
		vfab_pma(mad, in);
	else
		vfab_respond(mad, VFAB_BAD_ATTRIBUTE);

	if (pkt->grh)
		swap(pkt->grh->sgid, pkt->grh->dgid);
	swap(pkt->src_qp, pkt->dest_qp);
	pkt->pkey = vfab_pkey(end, pkey_index);
	pkt->hops = 0;
	return by_lid(pkt, in, pkt->slid);
}

struct vfab_port *vfab_agent_receive(struct vfab_pkt *pkt, struct vfab_port *in)
{
	/* Guarded by vfab_lock. */
	static u8 buffer[VFAB_MTU] __aligned(8);

	if (pkt->data != buffer)
		vfab_move_payload(pkt, buffer);
	return pkt->dest_qp ? receive_gmp(pkt, in) : receive_smp(pkt, in);
}
