// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The sending side of RMPP. A transfer posts its whole window and waits for an ACK.
 *
 * Losses are repaired without waiting out the protocol's timeout. An ACK that
 * stops short of what was sent and opens no window marks a gap, and the segment
 * after it is sent again. When a peer that has answered before falls silent, what
 * is unacknowledged is sent again at doubling intervals. Neither uses up one of
 * the client's retries or shortens the time that the peer is given.
 */
#include "mad_rmpp.h"

/* A payload larger than this is not freed with interrupts off. */
#define MAD_RMPP_FREE_INLINE	(16 * MAD_CHUNK_BYTES)

enum mad_rmpp_send_state {
	MAD_RMPP_SENDING,
	MAD_RMPP_ACKED,		/* the last segment has been acknowledged */
	MAD_RMPP_ABORTING,	/* out of retries; the ABORT has yet to be posted */
	MAD_RMPP_ABORTED,
};

/**
 * struct mad_rmpp_send - An outgoing transfer. Segments count from 1.
 * @payload: The data, padded with zeroes to whole segments.
 * @cursor: The chunk that was last looked at.
 * @state: How far it has come.
 * @acked: The last segment acknowledged.
 * @window: The last segment that the peer allows.
 * @next: The next segment to post.
 * @highest: The highest segment posted so far.
 * @gap: A segment to post again ahead of @next, or 0.
 * @last_gap: The last such segment, which is not sent again for a repeated ACK.
 * @probe_ms: The silence after which to resend early, or 0 before the first ACK.
 * @waited_ms: How much of the present wait for an ACK such resends have used.
 * @free_work: Frees a large transfer.
 */
struct mad_rmpp_send {
	struct mad_payload payload;
	struct mad_chunk *cursor;
	enum mad_rmpp_send_state state;
	u32 acked;
	u32 window;
	u32 next;
	u32 highest;
	u32 gap;
	u32 last_gap;
	u32 probe_ms;
	u32 waited_ms;
	struct work_struct free_work;
};

static u32 mad_rmpp_padded_len(const struct ib_mad_send_buf *buf)
{
	return (u32)buf->seg_count * buf->seg_size;
}

/* The most memory that mad_rmpp_send_create() will take. */
u32 mad_rmpp_send_bytes(const struct mad_send *send)
{
	u32 capacity = mad_chunk_capacity(send->buf.seg_size);
	u32 len = mad_rmpp_padded_len(&send->buf);

	return sizeof(struct mad_rmpp_send) + len / capacity * MAD_CHUNK_BYTES +
	       kmalloc_size_roundup(sizeof(struct mad_chunk) + len % capacity);
}

static void mad_rmpp_send_free(struct work_struct *work)
{
	struct mad_rmpp_send *tx = container_of(work, struct mad_rmpp_send, free_work);

	mad_payload_free(&tx->payload);
	kfree(tx);
}

noinline void mad_rmpp_send_destroy(struct mad_rmpp_send *tx)
{
	if (tx->payload.bytes > MAD_RMPP_FREE_INLINE)
		queue_work(mad_wq, &tx->free_work);
	else
		mad_rmpp_send_free(&tx->free_work);
}

/* Give a shaped send its zeroed segments. After a failure, freeing the send cleans up. */
noinline int mad_rmpp_send_create(struct mad_send *send, gfp_t gfp)
{
	u32 capacity = mad_chunk_capacity(send->buf.seg_size);
	u32 room = mad_rmpp_padded_len(&send->buf);
	struct ib_rmpp_hdr *hdr = mad_rmpp_hdr(send->mad);
	struct mad_rmpp_send *tx;
	struct mad_chunk *chunk;

	tx = kzalloc(sizeof(*tx), gfp);
	if (!tx)
		return -ENOMEM;
	mad_payload_init(&tx->payload);
	INIT_WORK(&tx->free_work, mad_rmpp_send_free);
	send->rmpp = tx;

	while (room) {
		chunk = mad_payload_grow(&tx->payload, min(room, capacity), gfp | __GFP_ZERO);
		if (!chunk)
			return -ENOMEM;
		chunk->len = min_t(u32, chunk->size, send->buf.data_len - tx->payload.len);
		tx->payload.len += chunk->len;
		room -= chunk->size;
	}
	tx->cursor = list_first_entry(&tx->payload.chunks, struct mad_chunk, link);

	hdr->rmpp_version = IB_MGMT_RMPP_VERSION;
	hdr->rmpp_type = IB_MGMT_RMPP_TYPE_DATA;
	ib_set_rmpp_flags(hdr, IB_MGMT_RMPP_FLAG_ACTIVE);
	return 0;
}

static void *mad_rmpp_segment(struct mad_send *send, u32 segment)
{
	return mad_payload_seek(&send->rmpp->cursor, (segment - 1) * send->buf.seg_size);
}

void *ib_get_rmpp_segment(struct ib_mad_send_buf *send_buf, int seg_num)
{
	if (WARN_ON_ONCE(seg_num < 1 || seg_num > send_buf->seg_count))
		return NULL;
	return mad_rmpp_segment(to_mad_send(send_buf), seg_num);
}
EXPORT_SYMBOL(ib_get_rmpp_segment);

/* The data of a segmented send. The chunks' lengths leave out the padding. */
struct mad_payload *ib_mad_send_payload(struct mad_send *send)
{
	return &send->rmpp->payload;
}
EXPORT_SYMBOL_GPL(ib_mad_send_payload);

noinline void mad_rmpp_start(struct mad_send *send)
{
	struct mad_rmpp_send *tx = send->rmpp;

	tx->window = mad_rmpp_reply_window(send);
	tx->next = 1;
}

bool mad_rmpp_has_more(const struct mad_send *send)
{
	const struct mad_rmpp_send *tx = send->rmpp;

	return tx->state == MAD_RMPP_SENDING &&
	       (tx->gap || tx->next <= min_t(u32, tx->window, send->buf.seg_count));
}

bool mad_rmpp_awaits_ack(const struct mad_send *send)
{
	return send->rmpp->state == MAD_RMPP_SENDING;
}

/* Write the next packet. Returns true if it has been sent before. */
bool mad_rmpp_fill(struct mad_send *send, void *packet)
{
	const struct ib_mad_send_buf *buf = &send->buf;
	u32 padding = mad_rmpp_padded_len(buf) - buf->data_len;
	u8 flags = IB_MGMT_RMPP_FLAG_ACTIVE;
	struct mad_rmpp_send *tx = send->rmpp;
	u32 segment, length = 0;
	bool again;

	if (unlikely(tx->state == MAD_RMPP_ABORTING)) {
		mad_rmpp_control(packet, send->mad, send->wire_len, IB_MGMT_RMPP_TYPE_ABORT,
				 IB_MGMT_RMPP_STATUS_TMR);
		tx->state = MAD_RMPP_ABORTED;
		return false;
	}

	segment = tx->gap ?: tx->next++;
	tx->gap = 0;
	again = segment <= tx->highest;
	tx->highest = max(tx->highest, segment);

	/* The class's own header counts as payload in every segment. */
	if (segment == 1) {
		flags |= IB_MGMT_RMPP_FLAG_FIRST;
		length = (u32)buf->seg_count * buf->seg_rmpp_size - padding;
	}
	if (segment == buf->seg_count) {
		flags |= IB_MGMT_RMPP_FLAG_LAST;
		length = buf->seg_rmpp_size - padding;
	}

	/* No class has a longer header. The data overwrites what is too much. */
	if (likely(buf->hdr_len <= IB_MGMT_DEVICE_HDR))
		memcpy(packet, send->mad, IB_MGMT_DEVICE_HDR);
	else
		memcpy(packet, send->mad, buf->hdr_len);
	mad_rmpp_copy(packet + buf->hdr_len, mad_rmpp_segment(send, segment), buf->seg_size);
	*mad_rmpp_hdr(packet) = (struct ib_rmpp_hdr) {
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = IB_MGMT_RMPP_TYPE_DATA,
		.rmpp_rtime_flags = flags,
		.seg_num = cpu_to_be32(segment),
		.paylen_newwin = cpu_to_be32(length),
	};
	return again;
}

/* What is left of the time that the peer has for its ACK. */
static u32 mad_rmpp_patience_ms(const struct mad_send *send)
{
	u32 limit = min_not_zero((u32)send->buf.timeout_ms, (u32)MAD_RMPP_ACK_WAIT_MS);

	return limit - min(send->rmpp->waited_ms, limit);
}

u32 mad_rmpp_ack_wait_ms(const struct mad_send *send)
{
	return min_not_zero(send->rmpp->probe_ms, mad_rmpp_patience_ms(send));
}

/* Go back to the first unacknowledged segment. Returns true if there is one to post. */
bool mad_rmpp_rewind(struct mad_send *send)
{
	struct mad_rmpp_send *tx = send->rmpp;

	/* A peer that has closed its window is asked again with the last segment that it took. */
	tx->next = tx->acked + 1;
	tx->gap = tx->next > tx->window ? tx->acked : 0;
	return mad_rmpp_has_more(send);
}

/* A wait has run out. Rewind, and return true unless going on costs a retry. */
bool mad_rmpp_resend_early(struct mad_send *send)
{
	struct mad_rmpp_send *tx = send->rmpp;

	if (!mad_rmpp_rewind(send))
		return false;

	if (!tx->probe_ms || tx->probe_ms >= mad_rmpp_patience_ms(send)) {
		tx->probe_ms = 0;
		tx->waited_ms = 0;
		return false;
	}
	tx->waited_ms += tx->probe_ms;
	tx->probe_ms *= 2;
	return true;
}

/* The send has timed out. Returns true if it has to tell the peer so. */
bool mad_rmpp_give_up(struct mad_send *send)
{
	if (!mad_rmpp_awaits_ack(send))
		return false;
	send->rmpp->state = MAD_RMPP_ABORTING;
	return true;
}

static void mad_rmpp_finish(struct mad_qp *qp, struct mad_send *send)
{
	send->rmpp->state = MAD_RMPP_ACKED;
	mad_sq_dequeue(send);
	if (!send->buf.timeout_ms) {
		mad_send_settle(qp, send, IB_WC_SUCCESS);
		return;
	}

	/* The peer has the request, so from here on there is nothing to retry. */
	send->retries_left = 0;
	mad_send_advance(qp, send);
}

/* Act on a valid ACK. The send may be freed on return. */
static void mad_rmpp_take_ack(struct mad_qp *qp, struct mad_send *send, u32 segment, u32 window)
{
	struct mad_rmpp_send *tx = send->rmpp;
	bool progress = segment > tx->acked;
	ktime_t now = ktime_get();

	if (progress) {
		tx->acked = segment;
		tx->next = max(tx->next, segment + 1);
		tx->gap = 0;
		tx->waited_ms = 0;
		tx->probe_ms = clamp_t(s64, 4 * ktime_ms_delta(now, send->sent_at),
				       MAD_RMPP_PROBE_MS, MAD_RMPP_ACK_WAIT_MS);
		send->retries_left = send->buf.retries;
		send->sent_at = now;
		mad_timer_cancel(qp, send);
		if (segment == send->buf.seg_count) {
			mad_rmpp_finish(qp, send);
			return;
		}
	}

	if (window == tx->window && segment + 1 < tx->next && tx->last_gap != segment + 1) {
		tx->gap = segment + 1;
		tx->last_gap = tx->gap;
	}
	tx->window = window;

	if (mad_rmpp_has_more(send)) {
		mad_timer_cancel(qp, send);
		mad_sq_enqueue(qp, send);
	} else {
		mad_sq_dequeue(send);
		if (progress)
			mad_send_advance(qp, send);
	}
}

static void mad_rmpp_fail(struct mad_qp *qp, struct mad_send *send, u8 status)
{
	if (mad_rmpp_awaits_ack(send)) {
		send->vendor_err = status;
		mad_send_settle(qp, send, IB_WC_REM_ABORT_ERR);
	}
}

static struct mad_send *mad_rmpp_match(struct mad_agent *agent, struct mad_recv *msg)
{
	struct mad_send *send = mad_match(agent, msg);

	return send && send->rmpp ? send : NULL;
}

/* Whether the ACK @msg ends a transfer, and the peer expects nothing more. */
noinline bool mad_rmpp_ack_is_last_word(struct mad_agent *agent, struct mad_recv *msg)
{
	struct mad_send *send = mad_rmpp_match(agent, msg);

	return send && !send->buf.timeout_ms &&
	       be32_to_cpu(mad_rmpp_hdr(msg->mad)->seg_num) == send->buf.seg_count;
}

/* An ACK has arrived. */
noinline enum mad_drop mad_rmpp_send_acked(struct mad_agent *agent, struct mad_recv *msg)
{
	const struct ib_rmpp_hdr *hdr = mad_rmpp_hdr(msg->mad);
	u32 window = be32_to_cpu(hdr->paylen_newwin);
	u32 segment = be32_to_cpu(hdr->seg_num);
	enum mad_drop reason = MAD_NOT_DROPPED;
	struct mad_qp *qp = agent->qp;
	bool turn_around = false;
	struct mad_send *send;
	unsigned long flags;

	spin_lock_irqsave(&qp->lock, flags);
	send = mad_rmpp_match(agent, msg);
	if (!send) {
		reason = MAD_DROP_RMPP_UNKNOWN;
	} else if (segment > min_t(u32, send->buf.seg_count, send->rmpp->window)) {
		reason = MAD_DROP_RMPP_INVALID;
		mad_rmpp_fail(qp, send, IB_MGMT_RMPP_STATUS_S2B);
	} else if (window < send->rmpp->window || segment < send->rmpp->acked) {
		reason = MAD_DROP_RMPP_DUPLICATE;
	} else {
		turn_around = segment == send->buf.seg_count && send->buf.timeout_ms;
		if (mad_rmpp_awaits_ack(send))
			mad_rmpp_take_ack(qp, send, segment, window);
	}
	mad_qp_unlock(qp, flags);

	/* In a double-sided transfer, an ACK of segment 0 opens the window for the response. */
	if (turn_around)
		mad_rmpp_ack(msg, 0, 1);
	else if (reason == MAD_DROP_RMPP_INVALID)
		mad_rmpp_abort(msg, IB_MGMT_RMPP_STATUS_S2B);
	else if (!send && !segment && mad_rmpp_note_reply_window(agent, msg, window))
		return MAD_NOT_DROPPED;
	return reason;
}

/* End the unfinished transfer that @msg is about. Returns false if there is none. */
noinline bool mad_rmpp_send_abort(struct mad_agent *agent, struct mad_recv *msg, u8 status)
{
	struct mad_qp *qp = agent->qp;
	struct mad_send *send;
	unsigned long flags;
	bool found;

	spin_lock_irqsave(&qp->lock, flags);
	send = mad_rmpp_match(agent, msg);
	found = send && mad_rmpp_awaits_ack(send);
	if (found)
		mad_rmpp_fail(qp, send, status);
	mad_qp_unlock(qp, flags);
	return found;
}
