// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The send queue.  A packet leaves inside the post, but its slot is free only
 * when its completion has been polled.
 */
#include "device.h"

#define QKEY_USE_OWN		0x80000000
#define GRH_VERSION		6
#define GRH_NEXT_HEADER		0x1b
#define GRH_PAYLOAD_EXTRA	24	/* BTH, DETH and ICRC */

/* The packet that is being sent.  Guarded by vfab_lock. */
static struct vfab_pkt sending;
static struct ib_grh sending_grh;

static __always_inline void complete_send(struct vfab_qp *qp, u64 wr_id, u16 slots, u8 status)
{
	struct vfab_cq *cq = to_vcq(qp->ibqp.send_cq);
	struct vfab_cqe *cqe = vfab_cq_next(cq);

	if (!cqe)
		return;
	cqe->wr_id = wr_id;
	cqe->qp = qp;
	cqe->send_slots = slots;
	cqe->status = status;
	vfab_cq_commit(cq);
}

/* Completes the held sends that are due.  A QP in error flushes them all. */
void vfab_release_sends(struct vfab_qp *qp)
{
	bool flush = qp->state == IB_QPS_ERR;
	ktime_t now = ktime_get();

	lockdep_assert_held(&vfab_lock);

	if (!flush && vfab_option(qp->dev, VFAB_OPT_HOLD_SENDS))
		return;
	for (; qp->held_tail != qp->held_head; qp->held_tail++) {
		const struct vfab_held *held = &qp->held[qp->held_tail & qp->held_mask];

		if (!flush && held->due > now && vfab_option(qp->dev, VFAB_OPT_SEND_DELAY_US)) {
			hrtimer_start(&qp->held_timer, held->due, HRTIMER_MODE_ABS);
			return;
		}
		complete_send(qp, held->wr_id, held->slots,
			      flush ? IB_WC_WR_FLUSH_ERR : held->status);
	}
}

enum hrtimer_restart vfab_held_timer(struct hrtimer *timer)
{
	unsigned long flags;

	spin_lock_irqsave(&vfab_lock, flags);
	vfab_release_sends(container_of(timer, struct vfab_qp, held_timer));
	spin_unlock_irqrestore(&vfab_lock, flags);
	return HRTIMER_NORESTART;
}

static noinline void hold_send(struct vfab_qp *qp, u64 wr_id, u16 slots, u8 status)
{
	qp->held[qp->held_head++ & qp->held_mask] = (struct vfab_held) {
		.wr_id = wr_id,
		.due = ktime_add_us(ktime_get(), vfab_option(qp->dev, VFAB_OPT_SEND_DELAY_US)),
		.slots = slots,
		.status = status,
	};
	vfab_release_sends(qp);
}

static void finish(struct vfab_qp *qp, const struct ib_send_wr *wr, u8 status)
{
	const u32 *options = qp->dev->spec.options;
	u16 slots = qp->unsignalled + 1;

	if (!(wr->send_flags & IB_SEND_SIGNALED) && !qp->signal_all && !status) {
		if (!options[VFAB_OPT_STRICT_SQ])
			qp->unsignalled = slots;
		return;
	}
	qp->unsignalled = 0;
	if (unlikely(options[VFAB_OPT_SEND_DELAY_US] | options[VFAB_OPT_HOLD_SENDS]))
		hold_send(qp, wr->wr_id, slots, status);
	else
		complete_send(qp, wr->wr_id, slots, status);
}

static u8 find_payload(struct vfab_qp *qp, const struct ib_send_wr *wr, struct vfab_pkt *pkt)
{
	const struct ib_sge *sge = wr->sg_list;
	u64 len = sge[0].length;

	if (unlikely(sge[0].lkey != VFAB_LKEY))
		return IB_WC_LOC_PROT_ERR;
	pkt->data = vfab_dma_memory(qp->dev, sge[0].addr);
	pkt->tail_len = 0;

	if (wr->num_sge > 1) {
		if (unlikely(sge[1].lkey != VFAB_LKEY))
			return IB_WC_LOC_PROT_ERR;
		if (sge[1].addr != sge[0].addr + len) {
			pkt->tail = vfab_dma_memory(qp->dev, sge[1].addr);
			pkt->tail_len = sge[1].length;
		}
		len += sge[1].length;
	}
	pkt->len = len;
	return len > VFAB_MTU ? IB_WC_LOC_LEN_ERR : IB_WC_SUCCESS;
}

static noinline struct ib_grh *build_grh(const struct vfab_ah *ah, u32 len)
{
	const struct ib_global_route *route = rdma_ah_read_grh(&ah->attr);
	struct ib_grh *grh = &sending_grh;

	grh->version_tclass_flow = cpu_to_be32(GRH_VERSION << 28 | route->traffic_class << 20 |
					       (route->flow_label & IB_GRH_FLOWLABEL_MASK));
	grh->paylen = cpu_to_be16(ALIGN(len, 4) + GRH_PAYLOAD_EXTRA);
	grh->next_hdr = GRH_NEXT_HEADER;
	grh->hop_limit = route->hop_limit;
	grh->sgid = ah->sgid;
	grh->dgid = route->dgid;
	return grh;
}

static void address(struct vfab_qp *qp, const struct ib_ud_wr *wr, struct vfab_pkt *pkt)
{
	const struct vfab_ah *ah = to_vah(wr->ah);
	const struct vfab_port *port = qp->port;

	pkt->dlid = ah->attr.ib.dlid;
	pkt->slid = port->lid | (ah->attr.ib.src_path_bits & port->lmc_mask);
	if (pkt->dlid == VFAB_LID_PERMISSIVE)
		pkt->slid = VFAB_LID_PERMISSIVE;
	pkt->sl = ah->attr.sl & VFAB_LOW4;
	pkt->grh = ah->attr.ah_flags & IB_AH_GRH ? build_grh(ah, pkt->len) : NULL;
	pkt->src_qp = qp->ibqp.qp_num;
	pkt->dest_qp = wr->remote_qpn & IB_QPN_MASK;
	pkt->qkey = wr->remote_qkey & QKEY_USE_OWN ? qp->qkey : wr->remote_qkey;
	pkt->pkey = wr->pkey_index < VFAB_PKEYS ? vfab_pkey(port, wr->pkey_index) : 0;
	pkt->delay_us = 0;
	pkt->hops = 0;
	pkt->duplicate = false;
}

/* What the hardware drops while it reports success. */
static bool swallowed(const struct vfab_qp *qp, const struct vfab_pkt *pkt)
{
	const struct ib_mad_hdr *hdr = pkt->data;

	if (pkt->src_qp && !(pkt->pkey & ~VFAB_PKEY_FULL))
		return true;
	return unlikely(vfab_option(qp->dev, VFAB_OPT_RESERVED_TID)) &&
	       pkt->len - pkt->tail_len >= sizeof(*hdr) &&
	       !ib_response_mad(hdr) && be64_to_cpu(hdr->tid) >> 56;
}

/* Returns the status of the completion. */
static u8 transmit(struct vfab_qp *qp, const struct ib_ud_wr *wr)
{
	u32 *fail_sends = &qp->dev->spec.options[VFAB_OPT_FAIL_SENDS];
	struct vfab_port *port = qp->port;
	struct vfab_pkt *pkt = &sending;
	u8 status;

	if (unlikely(qp->state != IB_QPS_RTS))
		return IB_WC_WR_FLUSH_ERR;
	status = find_payload(qp, &wr->wr, pkt);
	if (unlikely(*fail_sends)) {
		WRITE_ONCE(*fail_sends, *fail_sends - 1);
		status = IB_WC_LOC_QP_OP_ERR;
	}
	if (unlikely(status)) {
		WRITE_ONCE(qp->state, IB_QPS_SQE);
		return status;
	}

	address(qp, wr, pkt);
	if (swallowed(qp, pkt))
		return IB_WC_SUCCESS;
	vfab_count(qp->dev, VFAB_STAT_TX_PACKETS);
	if (unlikely(port->tap)) {
		vfab_tap_packet(qp, pkt, wr);
		if (port->divert)
			return IB_WC_SUCCESS;
	}
	/* SMPs travel on a lane of their own, which only joins QP0 to QP0. */
	if (!pkt->src_qp == !pkt->dest_qp)
		vfab_wire_send(pkt, port, wr->port_num);
	return IB_WC_SUCCESS;
}

static int post_one(struct vfab_qp *qp, const struct ib_send_wr *wr)
{
	if (unlikely(qp->state < IB_QPS_RTS || wr->opcode != IB_WR_SEND ||
		     wr->num_sge - 1U >= qp->cap.max_send_sge || !ud_wr(wr)->ah))
		return -EINVAL;
	if (unlikely(qp->sq_posted - READ_ONCE(qp->sq_freed) >= qp->cap.max_send_wr)) {
		vfab_count(qp->dev, VFAB_STAT_SQ_OVERRUNS);
		return -ENOMEM;
	}
	WRITE_ONCE(qp->sq_posted, qp->sq_posted + 1);
	finish(qp, wr, transmit(qp, ud_wr(wr)));
	return 0;
}

int vfab_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr)
{
	struct vfab_qp *qp = to_vqp(ibqp);
	const struct ib_send_wr *first, *next;
	unsigned long flags;
	int ret = 0;

	if (vfab_call_fails(qp->dev, VFAB_CALL_POST_SEND)) {
		*bad_wr = wr;
		return -EIO;
	}

	spin_lock_irqsave(&vfab_lock, flags);
	for (first = wr; wr; wr = next) {
		/* Once it has completed, another CPU may free the request. */
		next = wr->next;
		if (wr != first && ibqp->qp_num && vfab_option(qp->dev, VFAB_OPT_NO_CHAINS))
			ret = -EINVAL;
		else
			ret = post_one(qp, wr);
		if (ret)
			break;
	}
	spin_unlock_irqrestore(&vfab_lock, flags);

	if (ret)
		*bad_wr = wr;
	return ret;
}
