// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The send queue: the backlog, the hardware's buffers and their completions.
 *
 * Few sends need an interrupt when they have left. The CQ is armed only while the
 * backlog waits for a buffer or some send is urgent. Otherwise completions are
 * collected in batches by later posts, or by the QP's lazy timer.
 */
#include "mad_capture.h"
#include "mad_core.h"
#include "mad_rmpp.h"

#include <trace/events/ib_mad.h>

/* Segments that one RMPP transfer posts before other sends get a turn. */
#define MAD_SQ_BURST		64

/* A timeout shorter than this must not be noticed late by the lazy timer's period. */
#define MAD_SHORT_TIMEOUT_MS	(10 * MAD_LAZY_MS)

void mad_sq_free(struct mad_qp *qp)
{
	mad_ring_free(&qp->sq.ring, qp->port->device);
	kvfree(qp->sq.wrs);
	kvfree(qp->sq.free);
}

int mad_sq_alloc(struct mad_qp *qp)
{
	struct mad_sq *sq = &qp->sq;
	int ret;

	INIT_LIST_HEAD(&sq->backlog);
	INIT_LIST_HEAD(&sq->flushed);
	sq->sge.lkey = qp->port->pd->local_dma_lkey;
	sq->wr.wr.sg_list = &sq->sge;
	sq->wr.wr.num_sge = 1;
	sq->wr.wr.opcode = IB_WR_SEND;
	sq->wr.wr.send_flags = IB_SEND_SIGNALED;
	sq->wr.remote_qkey = IB_QP_SET_QKEY;

	sq->wrs = kvcalloc(mad_send_queue_size, sizeof(*sq->wrs), GFP_KERNEL);
	sq->free = kvcalloc(mad_send_queue_size, sizeof(*sq->free), GFP_KERNEL);
	if (!sq->wrs || !sq->free)
		return -ENOMEM;

	ret = mad_ring_alloc(&sq->ring, qp->port->device, mad_send_queue_size,
			     qp->port->mad_size, DMA_TO_DEVICE);
	for (; sq->nr_free < sq->ring.count; sq->nr_free++)
		sq->free[sq->nr_free] = sq->nr_free;
	return ret;
}

/* Note that somebody waits for @send to leave the backlog and the hardware. */
void mad_sq_hurry(struct mad_qp *qp, struct mad_send *send)
{
	lockdep_assert_held(&qp->lock);

	if (!send->urgent) {
		send->urgent = true;
		qp->sq.nr_urgent++;
	}
}

void mad_sq_enqueue(struct mad_qp *qp, struct mad_send *send)
{
	lockdep_assert_held(&qp->lock);

	if (!send->queued) {
		send->queued = true;
		list_add_tail(&send->entry.link, &qp->sq.backlog);
	}
}

void mad_sq_dequeue(struct mad_send *send)
{
	if (send->queued) {
		send->queued = false;
		list_del(&send->entry.link);
	}
}

/* Hand the next packet of @send to the driver. There is a free buffer. */
static int mad_sq_post(struct mad_qp *qp, struct mad_send *send)
{
	struct ib_device *device = qp->port->device;
	bool again = send->transmitted;
	struct mad_sq *sq = &qp->sq;
	const struct mad_slot *slot;
	struct mad_wr *wr;
	unsigned int i;
	int ret;

	if (unlikely(qp->state != MAD_QP_RUNNING))
		return -EIO;

	i = sq->free[sq->nr_free - 1];
	slot = &sq->ring.slots[i];
	wr = &sq->wrs[i];

	ib_dma_sync_single_for_cpu(device, slot->dma, send->wire_len, DMA_TO_DEVICE);
	if (send->rmpp)
		again = mad_rmpp_fill(send, slot->cpu);
	else
		mad_copy(slot->cpu, send->mad, send->wire_len);
	ib_dma_sync_single_for_device(device, slot->dma, send->wire_len, DMA_TO_DEVICE);

	sq->sge.addr = slot->dma;
	sq->sge.length = send->wire_len;
	sq->wr.wr.wr_id = (u64)(++wr->serial) << MAD_WR_SERIAL_SHIFT | i;
	sq->wr.ah = mad_send_ib_ah(send);
	sq->wr.remote_qpn = send->remote_qpn;
	sq->wr.pkey_index = send->pkey_index;
	sq->wr.port_num = send->exit_port;

	ret = ib_post_send(qp->ibqp, &sq->wr.wr, NULL);
	if (unlikely(ret))
		return ret;

	trace_ib_mad_ib_send_mad(send);
	mad_capture_send(send, slot->cpu, again ? IB_MAD_EVENT_RESEND : IB_MAD_EVENT_SEND,
			 MAD_NOT_DROPPED);
	sq->nr_free--;
	wr->send = send;
	wr->epoch = sq->epoch;
	send->wrs++;
	send->transmitted = true;
	qp->stats.sent++;
	return 0;
}

static bool mad_sq_has_more(const struct mad_send *send)
{
	return send->rmpp && mad_rmpp_has_more(send);
}

/* The bookkeeping after a send has had its turn. */
static void mad_sq_posted(struct mad_qp *qp, struct mad_send *send)
{
	int timeout_ms = send->buf.timeout_ms;

	if (timeout_ms || send->rmpp) {
		send->sent_at = ktime_get();
		send->graced = false;
		if (timeout_ms > 0 && timeout_ms < MAD_SHORT_TIMEOUT_MS)
			mad_sq_hurry(qp, send);
		if (mad_sq_has_more(send))
			mad_sq_enqueue(qp, send);
	} else if (mad_send_agent(send)->kind == MAD_AGENT_KERNEL) {
		mad_sq_hurry(qp, send);
	}
	mad_qp_check_later(qp);
}

/* Whether a post may be tried now. On a QP that is down, it is and fails. */
static bool mad_sq_has_room(const struct mad_qp *qp)
{
	if (unlikely(qp->state != MAD_QP_RUNNING))
		return qp->state >= MAD_QP_DOWN;
	return qp->sq.nr_free && !qp->sq.draining;
}

/* The driver has refused a packet of a send that had been accepted. */
static noinline void mad_sq_refused(struct mad_qp *qp, struct mad_send *send, bool mid_burst)
{
	if (!send->transmitted)
		mad_send_fail(qp, send, IB_WC_LOC_QP_OP_ERR, 0);
	else if (!send->rmpp)
		mad_send_fail(qp, send, IB_WC_RESP_TIMEOUT_ERR, 0);
	else if (mid_burst)
		mad_send_fail(qp, send, IB_WC_GENERAL_ERR, 0);
	else
		send->sent_at = ktime_get();	/* as good as lost: left to the timer */
	mad_send_advance(qp, send);
}

static noinline __flatten void mad_sq_take_turn(struct mad_qp *qp, struct mad_send *send)
{
	int posted = 0;

	mad_sq_dequeue(send);
	do {
		if (unlikely(mad_sq_post(qp, send))) {
			mad_sq_refused(qp, send, posted);
			return;
		}
	} while (mad_sq_has_more(send) && qp->sq.nr_free && ++posted < MAD_SQ_BURST);

	mad_sq_posted(qp, send);
}

/* Put a new send on the backlog. */
static noinline int mad_sq_defer(struct mad_qp *qp, struct mad_send *send)
{
	if (mad_send_ah_is_fleeting(send)) {
		struct mad_ah *ah = mad_ah_clone(qp->port, send->buf.ah);

		if (IS_ERR(ah))
			return PTR_ERR(ah);
		send->ah = ah;
	}
	mad_sq_enqueue(qp, send);
	return 0;
}

/* Post a new send, or queue it behind the others. On an error nothing has happened. */
int mad_sq_submit(struct mad_qp *qp, struct mad_send *send)
{
	struct mad_sq *sq = &qp->sq;
	unsigned long now = jiffies;
	int ret;

	lockdep_assert_held(&qp->lock);

	if (mad_sq_in_flight(sq) >= MAD_POLL_BATCH || sq->tidied_at != now) {
		sq->tidied_at = now;
		mad_sq_reap(qp);
		mad_lazy_timer_set(&qp->lazy_timer, !mad_sq_in_flight(sq) && !qp->rq.idle);
	}

	if (unlikely(!list_empty(&sq->backlog) || !mad_sq_has_room(qp)))
		return mad_sq_defer(qp, send);

	ret = mad_sq_post(qp, send);
	if (likely(!ret))
		mad_sq_posted(qp, send);
	return ret;
}

/* A send that was flushed through no fault of its own goes out again, once. */
static noinline bool mad_sq_repost(struct mad_qp *qp, struct mad_send *send)
{
	if (!qp->sq.draining || send->state != MAD_SEND_OPEN || mad_send_ah_is_fleeting(send))
		return false;
	if (send->reposted && !send->queued)
		return false;
	if (send->rmpp && !mad_rmpp_rewind(send))
		return true;

	send->reposted = true;
	if (!send->queued) {
		send->queued = true;
		list_add_tail(&send->entry.link, &qp->sq.flushed);
	}
	return true;
}

static void mad_sq_release(struct mad_qp *qp, unsigned int i, enum ib_wc_status status,
			   u32 vendor_err)
{
	struct mad_sq *sq = &qp->sq;
	struct mad_wr *wr = &sq->wrs[i];
	struct mad_send *send = wr->send;

	wr->send = NULL;
	sq->free[sq->nr_free++] = i;
	send->wrs--;
	trace_ib_mad_send_done_handler(send);

	if (likely(status == IB_WC_SUCCESS)) {
		send->reposted = false;
		/*
		 * A wait counts from the post, unless the lazy timer has found the
		 * packet still in the hardware since.
		 */
		if (unlikely(wr->epoch != sq->epoch))
			send->sent_at = ktime_get();
	} else if (status != IB_WC_WR_FLUSH_ERR) {
		mad_qp_fail(qp, MAD_QP_SEND_ERROR);
		mad_send_fail(qp, send, status, vendor_err);
	} else if (!mad_sq_repost(qp, send)) {
		mad_send_fail(qp, send, status, vendor_err);
	}
	mad_send_advance(qp, send);
}

void mad_sq_complete(struct mad_qp *qp, const struct ib_wc *wc)
{
	unsigned int i = wc->wr_id & MAD_WR_SLOT;
	const struct mad_wr *wr = &qp->sq.wrs[i];

	lockdep_assert_held(&qp->lock);

	/* It may be for a buffer that mad_sq_reclaim() has taken back. */
	if (likely(wr->send && wr->serial == wc->wr_id >> MAD_WR_SERIAL_SHIFT))
		mad_sq_release(qp, i, wc->status, wc->vendor_err);
}

/* Collect the completions that are there. Any send may complete and be freed. */
void mad_sq_reap(struct mad_qp *qp)
{
	while (mad_sq_in_flight(&qp->sq) && mad_qp_poll(qp, qp->sq.cq) == MAD_POLL_BATCH)
		;
}

/* Collect completions, post from the backlog, and ask for an event if one is needed. */
noinline void mad_sq_service(struct mad_qp *qp)
{
	struct mad_sq *sq = &qp->sq;
	unsigned int turns = sq->ring.count;

	lockdep_assert_held(&qp->lock);

	mad_sq_reap(qp);

	if (unlikely(sq->draining) && !mad_sq_in_flight(sq)) {
		sq->draining = false;
		list_splice_init(&sq->flushed, &sq->backlog);
	}
	while (!list_empty(&sq->backlog) && mad_sq_has_room(qp)) {
		/* Sends that fail take no buffer, so nothing else would end a long backlog's run. */
		if (unlikely(!turns--) && qp->state != MAD_QP_CLOSED) {
			mad_qp_kick_sends(qp);
			return;
		}
		mad_sq_take_turn(qp, list_first_entry(&sq->backlog, struct mad_send, entry.link));
	}

	if (sq->armed || !mad_sq_in_flight(sq))
		return;
	if (!sq->nr_urgent && !sq->draining && list_empty(&sq->backlog))
		return;

	sq->armed = true;
	if (ib_req_notify_cq(sq->cq, MAD_CQ_ARM))
		mad_qp_kick_sends(qp);
}

/* Take back, as flushed, the buffers that a stopped QP will never complete. */
void mad_sq_reclaim(struct mad_qp *qp)
{
	unsigned int i;

	lockdep_assert_held(&qp->lock);

	mad_sq_reap(qp);
	for (i = 0; i < qp->sq.ring.count; i++)
		if (qp->sq.wrs[i].send)
			mad_sq_release(qp, i, IB_WC_WR_FLUSH_ERR, 0);
	qp->sq.armed = false;
	mad_sq_service(qp);
}
