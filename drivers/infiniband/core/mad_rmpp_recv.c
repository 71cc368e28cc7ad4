// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The receiving side of RMPP: reassembly, acknowledgement, and the bounds on the
 * memory that peers can tie up.
 *
 * Besides the ACKs at the ends of windows, one is sent for each gap, so that a
 * sender that understands it need not wait for its timer.
 */
#include <linux/sched/mm.h>

#include "mad_rmpp.h"

/* A cgroup at its limit loses the transfer, not a process. */
#define MAD_RMPP_GFP	(GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* The transfers of one exchange differ only in the last two fields. */
struct mad_transfer_key {
	u64 tid;
	u64 peer;
	u16 class_and_version;
	u8 method;
	u32 src_qp;
};

/**
 * struct mad_transfer - An incoming transfer. Segments count from 1.
 * @key: What tells it from the agent's others.
 * @node: In the table's tree.
 * @link: On the table's list for its state.
 * @expires: When it is discarded, in jiffies.
 * @renewed: The jiffy of its last progress.
 * @message: Segment 1 with the gap-free run after it, or NULL once it is finished.
 * @early: Segments beyond the first gap, in order.
 * @run: The last segment of the gap-free run.
 * @acked: The last segment acknowledged.
 * @window: The last segment that the sender may send.
 * @gap_told: The value of @run for which a gap has been reported.
 * @reply_window: The window that the sender has opened for a response.
 * @bytes: The memory that it is charged for.
 */
struct mad_transfer {
	struct mad_transfer_key key;
	struct rb_node node;
	struct list_head link;
	unsigned long expires;
	unsigned long renewed;
	struct mad_recv *message;
	struct list_head early;
	u32 run;
	u32 acked;
	u32 window;
	u32 gap_told;
	u32 reply_window;
	size_t bytes;
};

static struct mad_agent *table_to_agent(struct mad_rmpp_table *table)
{
	return container_of(table, struct mad_agent, rmpp);
}

static u32 mad_segment_number(struct mad_recv *msg)
{
	return be32_to_cpu(mad_rmpp_hdr(msg->mad)->seg_num);
}

static bool mad_segment_is_last(struct mad_recv *msg)
{
	return mad_rmpp_hdr(msg->mad)->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_LAST;
}

static u32 mad_window_size(void)
{
	return mad_recv_queue_size / 8;
}

static struct mad_transfer_key mad_transfer_key(const struct ib_mad_hdr *hdr, u64 peer, u32 src_qp)
{
	return (struct mad_transfer_key) {
		.tid = (__force u64)hdr->tid,
		.peer = peer,
		.class_and_version = hdr->mgmt_class << 8 | hdr->class_version,
		.method = hdr->method,
		.src_qp = src_qp,
	};
}

static struct mad_transfer *node_to_transfer(const struct rb_node *node)
{
	return rb_entry(node, struct mad_transfer, node);
}

static __always_inline int mad_exchange_cmp(const void *wanted, const struct rb_node *node)
{
	const struct mad_transfer_key *a = wanted, *b = &node_to_transfer(node)->key;

	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	if (a->peer != b->peer)
		return a->peer < b->peer ? -1 : 1;
	return a->class_and_version - b->class_and_version;
}

static __always_inline int mad_transfer_cmp(const void *wanted, const struct rb_node *node)
{
	const struct mad_transfer_key *a = wanted, *b = &node_to_transfer(node)->key;

	return mad_exchange_cmp(a, node) ?: a->method - b->method ?:
	       (a->src_qp > b->src_qp) - (a->src_qp < b->src_qp);
}

static __always_inline bool mad_transfer_less(struct rb_node *a, const struct rb_node *b)
{
	return mad_transfer_cmp(&node_to_transfer(a)->key, b) < 0;
}

static struct mad_transfer *mad_transfer_find(struct mad_rmpp_table *table, struct mad_recv *msg)
{
	struct mad_transfer_key key = mad_transfer_key(mad_hdr(msg->mad), mad_peer_of_sender(msg),
						       msg->wc.src_qp);
	struct rb_node *node = rb_find(&key, &table->tree, mad_transfer_cmp);

	lockdep_assert_held(&table->mutex);

	return node ? node_to_transfer(node) : NULL;
}

/* Add @delta to what a peer holds on the port. Only an increase can fail. */
static bool mad_peer_charge(struct mad_port *port, u64 peer, long delta)
{
	unsigned long index = peer <= U32_MAX ? peer : hash_64(peer, 24), bytes;
	void *old = xa_load(&port->peer_bytes, index), *seen;

	for (;; old = seen) {
		bytes = (old ? xa_to_value(old) : 0) + delta;
		if (delta > 0 && mad_exceeds(bytes, &mad_peer_reassembly_mib))
			return false;

		seen = xa_cmpxchg(&port->peer_bytes, index, old, bytes ? xa_mk_value(bytes) : NULL,
				  GFP_KERNEL);
		if (seen == old || xa_is_err(seen))
			return seen == old;
	}
}

static noinline bool mad_transfer_charge(struct mad_agent *agent, struct mad_transfer *rx,
					 long delta)
{
	struct mad_port *port = agent->qp->port;
	long total = atomic_long_add_return(delta, &port->reassembly_bytes);

	if ((delta > 0 && mad_exceeds(total, &mad_port_reassembly_mib)) ||
	    !mad_peer_charge(port, rx->key.peer, delta)) {
		atomic_long_sub(delta, &port->reassembly_bytes);
		return false;
	}
	rx->bytes += delta;
	return true;
}

/* Move @rx to the end of @list. The work is never due later than a linger time. */
static void mad_transfer_renew(struct mad_rmpp_table *table, struct mad_transfer *rx,
			       struct list_head *list, unsigned int ms)
{
	rx->renewed = jiffies;
	rx->expires = rx->renewed + msecs_to_jiffies(ms);
	if (!list_is_last(&rx->link, list))
		list_move_tail(&rx->link, list);
	if (!delayed_work_pending(&table->expire))
		queue_delayed_work(mad_wq, &table->expire, msecs_to_jiffies(MAD_RMPP_LINGER_MS));
}

static noinline struct mad_transfer *mad_transfer_create(struct mad_agent *agent,
							 struct mad_recv *first)
{
	struct mad_transfer *rx = kzalloc(sizeof(*rx), MAD_RMPP_GFP);

	if (!rx)
		return NULL;

	rx->key = mad_transfer_key(mad_hdr(first->mad), mad_peer_of_sender(first),
				   first->wc.src_qp);
	rx->window = 1;
	rx->reply_window = 1;
	INIT_LIST_HEAD(&rx->link);
	INIT_LIST_HEAD(&rx->early);
	if (!mad_transfer_charge(agent, rx, sizeof(*rx) + first->entry.bytes)) {
		kfree(rx);
		return NULL;
	}

	spin_lock_irq(&agent->qp->lock);
	rb_add(&rx->node, &agent->rmpp.tree, mad_transfer_less);
	spin_unlock_irq(&agent->qp->lock);
	return rx;
}

/* Free the segments that @rx still has, and charge it for no more than @bytes. */
static void mad_transfer_empty(struct mad_agent *agent, struct mad_transfer *rx, size_t bytes)
{
	struct mad_recv *segment, *next;

	list_for_each_entry_safe(segment, next, &rx->early, entry.link)
		mad_recv_recycle(mad_agent_lane(agent), segment);
	INIT_LIST_HEAD(&rx->early);
	if (rx->message)
		mad_recv_recycle(mad_agent_lane(agent), rx->message);
	rx->message = NULL;
	mad_transfer_charge(agent, rx, bytes - rx->bytes);
}

/* @reason is counted if a partial message is lost. */
static void mad_transfer_destroy(struct mad_agent *agent, struct mad_transfer *rx,
				 enum mad_drop reason)
{
	lockdep_assert_held(&agent->rmpp.mutex);

	spin_lock_irq(&agent->qp->lock);
	rb_erase(&rx->node, &agent->rmpp.tree);
	spin_unlock_irq(&agent->qp->lock);

	if (rx->message)
		mad_drop(rx->message, reason);
	list_del(&rx->link);
	mad_transfer_empty(agent, rx, 0);
	kfree(rx);
}

static noinline void mad_transfer_refuse(struct mad_agent *agent, struct mad_transfer *rx,
					 enum mad_drop reason)
{
	mad_rmpp_abort(rx->message, IB_MGMT_RMPP_STATUS_UNSPEC);
	mad_transfer_destroy(agent, rx, reason);
}

static void mad_transfer_ack(struct mad_transfer *rx, struct mad_recv *about)
{
	rx->acked = rx->run;
	mad_rmpp_ack(about, rx->run, rx->window);
}

/* The data bytes in a segment. Only the last one says, and its length includes the class header. */
static u32 mad_segment_data_len(struct mad_recv *msg, u32 size, u32 hdr_len)
{
	u32 length = be32_to_cpu(mad_rmpp_hdr(msg->mad)->paylen_newwin);
	u32 class_hdr_len = hdr_len - IB_MGMT_RMPP_HDR;

	if (!mad_segment_is_last(msg))
		return size - hdr_len;
	return clamp(length, class_hdr_len, size - IB_MGMT_RMPP_HDR) - class_hdr_len;
}

static bool mad_transfer_copy(struct mad_agent *agent, struct mad_transfer *rx, const void *data,
			      u32 len, u32 seg_size)
{
	struct mad_payload *rest = &rx->message->rest;
	struct mad_chunk *chunk = list_last_entry(&rest->chunks, struct mad_chunk, link);
	struct mem_cgroup *old;

	if (list_empty(&rest->chunks) || chunk->len + len > chunk->size) {
		if (!mad_transfer_charge(agent, rx, MAD_CHUNK_BYTES))
			return false;

		old = set_active_memcg(agent->channel->recvs.memcg);
		chunk = mad_payload_grow(rest, mad_chunk_capacity(seg_size),
					 MAD_RMPP_GFP | __GFP_ACCOUNT);
		set_active_memcg(old);
		if (!chunk)
			return false;
		rx->message->entry.bytes += MAD_CHUNK_BYTES;
	}

	mad_rmpp_copy(chunk->data + chunk->len, data, len);
	chunk->len += len;
	rest->len += len;
	return true;
}

/*
 * Extend the run by @msg, which is consumed. A file needs only its data; a kernel
 * client gets the whole MAD.
 */
static bool mad_transfer_append(struct mad_agent *agent, struct mad_transfer *rx,
				struct mad_recv *msg)
{
	struct mad_recv *message = rx->message ?: msg;
	u32 hdr_len = mad_class_hdr_len(mad_hdr(message->mad)->mgmt_class);
	u32 len = mad_segment_data_len(msg, message->size, hdr_len);
	bool fits;

	rx->run++;
	if (msg == message) {
		rx->message = msg;
		msg->len = hdr_len + len;
		return true;
	}

	/* Lengths are ints in the API, whatever the bounds have been raised to. */
	message->len += len;
	fits = message->len < SZ_1G;
	if (agent->channel) {
		fits = fits && mad_transfer_copy(agent, rx, msg->mad + hdr_len, len,
						 message->size - hdr_len);
		mad_recv_recycle(&agent->channel->lane, msg);
		return fits;
	}
	list_add_tail(&msg->entry.link, &message->segments);
	return fits && mad_transfer_charge(agent, rx, msg->entry.bytes);
}

/* The next early segment, if the run has reached it. */
static struct mad_recv *mad_transfer_take_early(struct mad_agent *agent, struct mad_transfer *rx)
{
	struct mad_recv *msg = list_first_entry_or_null(&rx->early, struct mad_recv, entry.link);

	if (!msg || mad_segment_number(msg) != rx->run + 1)
		return NULL;
	list_del(&msg->entry.link);
	mad_transfer_charge(agent, rx, -(long)msg->entry.bytes);
	return msg;
}

static void mad_transfer_tell_gap(struct mad_transfer *rx)
{
	if (!list_empty(&rx->early) && rx->gap_told != rx->run) {
		rx->gap_told = rx->run;
		mad_transfer_ack(rx, rx->message);
	}
}

static noinline enum mad_drop mad_transfer_keep_early(struct mad_agent *agent,
						      struct mad_transfer *rx, struct mad_recv *msg)
{
	struct mad_recv *before;

	list_for_each_entry_reverse(before, &rx->early, entry.link) {
		if (mad_segment_number(before) == mad_segment_number(msg))
			return MAD_DROP_RMPP_DUPLICATE;
		if (mad_segment_number(before) < mad_segment_number(msg))
			break;
	}
	if (!mad_transfer_charge(agent, rx, msg->entry.bytes))
		return MAD_DROP_RMPP_FULL;

	list_add(&msg->entry.link, &before->entry.link);
	mad_transfer_tell_gap(rx);
	return MAD_NOT_DROPPED;
}

/* Returns the whole message. The sender is not told of success for one that a file cannot take. */
static struct mad_recv *mad_transfer_finish(struct mad_agent *agent, struct mad_transfer *rx)
{
	struct mad_recv *message = rx->message;
	enum mad_drop reason;

	reason = agent->channel ? mad_channel_admit(agent->channel, message) : MAD_NOT_DROPPED;
	if (reason) {
		mad_transfer_refuse(agent, rx, reason);
		return NULL;
	}

	mad_transfer_ack(rx, message);
	rx->message = NULL;
	mad_transfer_empty(agent, rx, sizeof(*rx));
	mad_transfer_renew(&agent->rmpp, rx, &agent->rmpp.finished, MAD_RMPP_LINGER_MS);
	return message;
}

/* Consume the segment that the run was waiting for. Returns the message if that completes it. */
static noinline struct mad_recv *mad_transfer_advance(struct mad_agent *agent,
						      struct mad_transfer *rx, struct mad_recv *msg)
{
	do {
		bool last = mad_segment_is_last(msg);

		if (!mad_transfer_append(agent, rx, msg)) {
			mad_transfer_refuse(agent, rx, MAD_DROP_RMPP_FULL);
			return NULL;
		}
		if (last)
			return mad_transfer_finish(agent, rx);
	} while ((msg = mad_transfer_take_early(agent, rx)));

	mad_transfer_renew(&agent->rmpp, rx, &agent->rmpp.receiving, MAD_RMPP_STALL_MS);
	if (rx->run == rx->window) {
		rx->window += mad_window_size();
		mad_transfer_ack(rx, rx->message);
	} else {
		mad_transfer_tell_gap(rx);
	}
	return NULL;
}

/* Whether a request waits for this segment of a response. If so, @progress extends its wait. */
static noinline bool mad_rmpp_request_waits(struct mad_agent *agent, struct mad_recv *msg,
					    bool progress)
{
	struct mad_qp *qp = agent->qp;
	struct mad_send *request;

	spin_lock_irq(&qp->lock);
	request = mad_match(agent, msg);
	if (request && progress)
		request->answer_under_way = true;
	spin_unlock_irq(&qp->lock);
	return request;
}

/*
 * Most segments are the next in line, call for no ACK, and follow so closely on
 * the last that the request and the time limits need not be looked at again.
 */
static bool mad_transfer_just_continues(const struct mad_transfer *rx, struct mad_recv *msg)
{
	u32 segment = mad_segment_number(msg);

	return rx->message && segment == rx->run + 1 && segment < rx->window &&
	       !mad_segment_is_last(msg) && list_empty(&rx->early) &&
	       !time_after(jiffies, rx->renewed);
}

/* Returns why @msg is not wanted, or consumes it and may set @whole. */
static enum mad_drop mad_rmpp_accept(struct mad_agent *agent, struct mad_recv *msg,
				     struct mad_recv **whole)
{
	struct mad_transfer *rx = mad_transfer_find(&agent->rmpp, msg);
	u32 segment = mad_segment_number(msg);
	u32 run = rx ? rx->run : 0;

	if (likely(rx && mad_transfer_just_continues(rx, msg))) {
		if (!mad_transfer_append(agent, rx, msg))
			mad_transfer_refuse(agent, rx, MAD_DROP_RMPP_FULL);
		return MAD_NOT_DROPPED;
	}

	if (rx && segment > rx->window)
		return MAD_DROP_RMPP_WINDOW;
	if (rx && (!rx->message || segment <= rx->acked)) {
		mad_transfer_ack(rx, msg);
		return MAD_DROP_RMPP_DUPLICATE;
	}
	if (mad_is_response(mad_hdr(msg->mad)) &&
	    !mad_rmpp_request_waits(agent, msg, segment == run + 1))
		return MAD_DROP_UNMATCHED;

	if (!rx) {
		if (segment != 1)
			return MAD_DROP_RMPP_UNKNOWN;
		rx = mad_transfer_create(agent, msg);
		if (!rx) {
			mad_rmpp_abort(msg, IB_MGMT_RMPP_STATUS_UNSPEC);
			return MAD_DROP_RMPP_FULL;
		}
	}

	if (segment <= run)
		return MAD_DROP_RMPP_DUPLICATE;
	if (segment > run + 1)
		return mad_transfer_keep_early(agent, rx, msg);
	*whole = mad_transfer_advance(agent, rx, msg);
	return MAD_NOT_DROPPED;
}

/* A valid DATA segment has arrived. Returns true if it has been consumed. */
bool mad_rmpp_recv_data(struct mad_agent *agent, struct mad_recv *msg)
{
	struct mad_recv *whole = NULL;
	enum mad_drop reason;

	mutex_lock(&agent->rmpp.mutex);
	reason = mad_rmpp_accept(agent, msg, &whole);
	mutex_unlock(&agent->rmpp.mutex);
	if (reason) {
		mad_drop(msg, reason);
		return false;
	}

	reason = whole ? mad_recv_deliver(agent, whole) : MAD_NOT_DROPPED;
	if (reason) {
		mad_drop(whole, reason);
		mad_recv_recycle(mad_agent_lane(agent), whole);
	}
	return true;
}

/* The sender has given up. Returns false if no such transfer is under way. */
noinline bool mad_rmpp_recv_abort(struct mad_agent *agent, struct mad_recv *msg)
{
	struct mad_transfer *rx;
	bool found;

	mutex_lock(&agent->rmpp.mutex);
	rx = mad_transfer_find(&agent->rmpp, msg);
	found = rx && rx->message;
	if (found)
		mad_transfer_destroy(agent, rx, MAD_DROP_RMPP_ABORTED);
	mutex_unlock(&agent->rmpp.mutex);
	return found;
}

/* The sender of a finished request opens a window for the response. */
bool mad_rmpp_note_reply_window(struct mad_agent *agent, struct mad_recv *msg, u32 window)
{
	struct mad_transfer *rx;
	bool found;

	mutex_lock(&agent->rmpp.mutex);
	rx = mad_transfer_find(&agent->rmpp, msg);
	found = rx && !rx->message;
	if (found)
		WRITE_ONCE(rx->reply_window, max(window, 1U));
	mutex_unlock(&agent->rmpp.mutex);
	return found;
}

/* The window that a transfer starts with. */
u32 mad_rmpp_reply_window(struct mad_send *send)
{
	struct mad_transfer_key key = mad_transfer_key(mad_hdr(send->mad), send->key.peer, 0);
	struct mad_agent *agent = mad_send_agent(send);
	struct rb_node *node;

	lockdep_assert_held(&agent->qp->lock);

	/* Requests sort first, by their method. */
	node = rb_find_first(&key, &agent->rmpp.tree, mad_exchange_cmp);
	if (!node || node_to_transfer(node)->key.method & IB_MGMT_METHOD_RESP)
		return 1;
	return READ_ONCE(node_to_transfer(node)->reply_window);
}

/* Discard what is due on @list. Returns the jiffies until more is, but at most @limit. */
static unsigned long mad_rmpp_expire_list(struct mad_rmpp_table *table, struct list_head *list,
					  unsigned long limit)
{
	struct mad_transfer *rx, *next;
	unsigned long now = jiffies;

	list_for_each_entry_safe(rx, next, list, link) {
		if (time_before_eq(now, rx->expires))
			return min(limit, rx->expires - now + 1);
		if (rx->message)
			mad_rmpp_abort(rx->message, IB_MGMT_RMPP_STATUS_T2L);
		mad_transfer_destroy(table_to_agent(table), rx, MAD_DROP_RMPP_EXPIRED);
		cond_resched();
	}
	return limit;
}

static void mad_rmpp_expire(struct work_struct *work)
{
	struct mad_rmpp_table *table = container_of(work, struct mad_rmpp_table, expire.work);
	unsigned long delay = msecs_to_jiffies(MAD_RMPP_LINGER_MS);

	mutex_lock(&table->mutex);
	delay = mad_rmpp_expire_list(table, &table->receiving, delay);
	delay = mad_rmpp_expire_list(table, &table->finished, delay);
	if (!RB_EMPTY_ROOT(&table->tree))
		mod_delayed_work(mad_wq, &table->expire, max(delay, HZ / 10UL));
	mutex_unlock(&table->mutex);
}

void mad_rmpp_table_init(struct mad_rmpp_table *table)
{
	mutex_init(&table->mutex);
	INIT_LIST_HEAD(&table->receiving);
	INIT_LIST_HEAD(&table->finished);
	INIT_DELAYED_WORK(&table->expire, mad_rmpp_expire);
}

/* Nothing is delivered to the agent any more. */
void mad_rmpp_table_destroy(struct mad_rmpp_table *table)
{
	struct rb_node *node;

	cancel_delayed_work_sync(&table->expire);

	mutex_lock(&table->mutex);
	while ((node = rb_first(&table->tree))) {
		mad_transfer_destroy(table_to_agent(table), node_to_transfer(node),
				     MAD_DROP_RMPP_ABORTED);
		cond_resched();
	}
	mutex_unlock(&table->mutex);
	mutex_destroy(&table->mutex);
}
