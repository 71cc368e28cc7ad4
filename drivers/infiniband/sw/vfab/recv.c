// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The receive queue.  A packet that finds it empty is dropped. */
#include "device.h"

static struct vfab_recv *next_recv(struct vfab_qp *qp)
{
	lockdep_assert_held(&vfab_lock);

	/* Pairs with vfab_post_recv(): the entry is filled. */
	if (qp->rq_tail == smp_load_acquire(&qp->rq_head))
		return NULL;
	return &qp->rq[qp->rq_tail & qp->rq_mask];
}

/* Takes @recv off the queue.  The caller finishes the entry, if there is one. */
static __always_inline struct vfab_cqe *consume(struct vfab_qp *qp, const struct vfab_recv *recv,
						u8 status)
{
	struct vfab_cqe *cqe = vfab_cq_next(to_vcq(qp->ibqp.recv_cq));

	if (cqe) {
		cqe->wr_id = recv->wr_id;
		cqe->qp = qp;
		cqe->send_slots = 0;
		cqe->status = status;
	}
	/* Pairs with vfab_post_recv(): it may use the slot again. */
	smp_store_release(&qp->rq_tail, qp->rq_tail + 1);
	return cqe;
}

void vfab_flush_recvs(struct vfab_qp *qp)
{
	struct vfab_recv *recv;

	while ((recv = next_recv(qp)))
		if (consume(qp, recv, IB_WC_WR_FLUSH_ERR))
			vfab_cq_commit(to_vcq(qp->ibqp.recv_cq));
}

static __always_inline u8 scatter(struct vfab_qp *qp, const struct vfab_recv *recv,
				  const struct vfab_pkt *pkt)
{
	struct ib_grh *grh;

	if (unlikely(recv->lkey != VFAB_LKEY))
		return IB_WC_LOC_PROT_ERR;
	if (unlikely(sizeof(*grh) + pkt->len > recv->length))
		return IB_WC_LOC_LEN_ERR;

	grh = vfab_dma_memory(qp->dev, recv->addr);
	if (pkt->grh)
		*grh = *pkt->grh;
	vfab_copy_payload(grh + 1, pkt);
	return IB_WC_SUCCESS;
}

/* Puts a packet that came in by @port into a receive buffer. */
static __always_inline int deliver(struct vfab_qp *qp, const struct vfab_pkt *pkt, u8 port,
				   u16 pkey_index)
{
	struct vfab_recv *recv;
	struct vfab_cqe *cqe;

	if (unlikely(qp->state < IB_QPS_RTR || qp->state == IB_QPS_ERR)) {
		vfab_count(qp->dev, VFAB_STAT_RX_REFUSED);
		return -ENETDOWN;
	}
	recv = next_recv(qp);
	if (unlikely(!recv)) {
		vfab_count(qp->dev, VFAB_STAT_RX_NO_BUFFER);
		if (!pkt->dest_qp)
			vfab_count_error(qp->port, VFAB_CNT_VL15_DROPPED);
		return -ENOBUFS;
	}

	vfab_count(qp->dev, VFAB_STAT_RX_PACKETS);
	cqe = consume(qp, recv, scatter(qp, recv, pkt));
	if (unlikely(!cqe))
		return -ENOBUFS;
	cqe->byte_len = sizeof(struct ib_grh) + pkt->len;
	cqe->src_qp = pkt->src_qp;
	cqe->slid = pkt->slid;
	cqe->pkey_index = pkey_index;
	cqe->sl = pkt->sl;
	cqe->path_bits = pkt->path_bits;
	cqe->port = port;
	cqe->grh = pkt->grh;
	vfab_cq_commit(to_vcq(qp->ibqp.recv_cq));
	return 0;
}

int vfab_qp_inject(struct vfab_qp *qp, const struct vfab_pkt *pkt, u8 port, u16 pkey_index)
{
	return deliver(qp, pkt, port, pkey_index);
}

/* A packet from the wire.  QP0 takes any key. */
void vfab_qp_receive(struct vfab_qp *qp, struct vfab_pkt *pkt, struct vfab_port *in)
{
	struct vfab_port *port = qp->port;
	int pkey_index = vfab_match_pkey(port, pkt->pkey);

	if (pkt->dest_qp && unlikely(pkey_index < 0 || pkt->qkey != qp->qkey)) {
		vfab_count_violation(&port->info, pkey_index < 0 ? VFAB_BAD_PKEY : VFAB_BAD_QKEY);
		vfab_count(qp->dev, VFAB_STAT_RX_REFUSED);
		return;
	}
	pkt->path_bits = pkt->dlid == VFAB_LID_PERMISSIVE ? 0 : pkt->dlid & port->lmc_mask;
	deliver(qp, pkt, in->num, max(pkey_index, 0));
}

static int queue_recvs(struct vfab_qp *qp, const struct ib_recv_wr **wrp)
{
	/* Pairs with consume(). */
	u32 end = smp_load_acquire(&qp->rq_tail) + qp->cap.max_recv_wr;
	const struct ib_recv_wr *wr;
	u32 head = qp->rq_head;

	for (wr = *wrp; wr && head != end && wr->num_sge == 1; wr = wr->next) {
		struct vfab_recv *recv = &qp->rq[head++ & qp->rq_mask];

		recv->wr_id = wr->wr_id;
		recv->addr = wr->sg_list->addr;
		recv->length = wr->sg_list->length;
		recv->lkey = wr->sg_list->lkey;
	}
	/* Pairs with next_recv(). */
	smp_store_release(&qp->rq_head, head);
	*wrp = wr;
	if (!wr)
		return 0;
	return head == end ? -ENOMEM : -EINVAL;
}

int vfab_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr)
{
	struct vfab_qp *qp = to_vqp(ibqp);
	unsigned long flags;
	int ret;

	if (unlikely(READ_ONCE(qp->state) == IB_QPS_RESET)) {
		ret = -EINVAL;
	} else if (vfab_call_fails(qp->dev, VFAB_CALL_POST_RECV)) {
		ret = -EIO;
	} else {
		spin_lock_irqsave(&qp->rq_lock, flags);
		ret = queue_recvs(qp, &wr);
		spin_unlock_irqrestore(&qp->rq_lock, flags);
	}
	if (ret)
		*bad_wr = wr;

	/* Either this sees the error state or entering it sees the receives. */
	smp_mb();
	if (unlikely(READ_ONCE(qp->state) == IB_QPS_ERR)) {
		spin_lock_irqsave(&vfab_lock, flags);
		if (qp->state == IB_QPS_ERR)
			vfab_flush_recvs(qp);
		spin_unlock_irqrestore(&vfab_lock, flags);
	}
	return ret;
}
