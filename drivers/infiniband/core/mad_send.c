// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The life of a send, from its post to its one completion. The states are listed
 * at &enum mad_send_state.
 *
 * Two things happen to a send independently: its outcome gets decided (by a
 * response, a timeout, a cancel or an error), and the backlog and the hardware
 * let go of it. Whichever comes last completes it.
 */
#include "mad_core.h"
#include "mad_rmpp.h"

#include <trace/events/ib_mad.h>

/* Sends cancelled in one hold of the lock. */
#define MAD_CANCEL_BATCH	64

static bool mad_send_is_idle(const struct mad_send *send)
{
	return !send->wrs && !send->queued;
}

/* Make a send findable by responses, cancels and unregistering. */
static void mad_send_enter(struct mad_qp *qp, struct mad_send *send, enum mad_send_state state)
{
	struct mad_agent *agent = mad_send_agent(send);

	send->state = state;
	hlist_add_head(&send->agent_link, &agent->sends);
	WRITE_ONCE(agent->nr_sends, agent->nr_sends + 1);
	agent->sent++;
	if (agent->kind != MAD_AGENT_REPLIER)
		mad_index_add(qp, send);
}

/* Undo that, and stop any further transmission but a first one. */
static void mad_send_leave(struct mad_qp *qp, struct mad_send *send, enum mad_send_state state)
{
	struct mad_agent *agent = mad_send_agent(send);

	lockdep_assert_held(&qp->lock);

	__hlist_del(&send->agent_link);
	WRITE_ONCE(agent->nr_sends, agent->nr_sends - 1);
	if (agent->kind != MAD_AGENT_REPLIER)
		mad_index_del(qp, send);
	mad_timer_cancel(qp, send);

	if (send->transmitted || send->rmpp)
		mad_sq_dequeue(send);
	if (send->limited || send->state == MAD_SEND_HELD)
		mad_flow_leave(agent, send);
	send->state = state;
}

/* Give a send back to its kernel client, whose handler frees it. */
void mad_send_complete(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);
	struct ib_mad_send_wc wc = {
		.send_buf = &send->buf,
		.status = send->status,
		.vendor_err = send->vendor_err,
	};

	if (agent->kind == MAD_AGENT_REPLIER) {
		mad_send_free(send);
		return;
	}

	trace_ib_mad_send_done_agent(send);
	if (send->ah) {
		mad_ah_put(agent->qp->port, send->ah);
		send->ah = NULL;
	}
	send->buf.retries = send->retries_made;
	send->state = MAD_SEND_IDLE;

	refcount_inc(&agent->refs);
	agent->pub.send_handler(&agent->pub, &wc);
	mad_agent_put(agent);
}

void mad_send_expired_work(struct work_struct *work)
{
	struct mad_agent *agent = container_of(work, struct mad_agent, expired_work);
	struct mad_send *send, *next;
	LIST_HEAD(expired);

	spin_lock_irq(&agent->qp->lock);
	list_splice_init(&agent->expired, &expired);
	spin_unlock_irq(&agent->qp->lock);

	list_for_each_entry_safe(send, next, &expired, entry.link) {
		mad_send_complete(send);
		cond_resched();
	}
}

static void mad_send_calm(struct mad_qp *qp, struct mad_send *send)
{
	if (send->urgent) {
		send->urgent = false;
		qp->sq.nr_urgent--;
	}
}

/*
 * Complete a settled send if nothing holds it any more. A handler that is told of
 * a failure may wait for other sends to leave the hardware, and a canceller for
 * its completion while a receive handler is blocked. So only what the hardware
 * has just let go of, and is no failure, takes the QP's lane.
 */
static void mad_send_finish(struct mad_qp *qp, struct mad_send *send, bool from_hardware)
{
	struct mad_agent *agent = mad_send_agent(send);
	bool failed = send->status != IB_WC_SUCCESS;

	if (!mad_send_is_idle(send)) {
		if (failed || agent->kind == MAD_AGENT_KERNEL || !agent->live)
			mad_sq_hurry(qp, send);
		return;
	}

	mad_send_calm(qp, send);
	if (agent->kind == MAD_AGENT_CHANNEL) {
		trace_ib_mad_send_done_agent(send);
		mad_channel_send_done(send);
	} else if (agent->kind == MAD_AGENT_REPLIER) {
		mad_send_free(send);
	} else if (from_hardware && (!failed || send->status == IB_WC_WR_FLUSH_ERR)) {
		mad_lane_stage(&qp->lane, &send->entry);
	} else {
		list_add_tail(&send->entry.link, &agent->expired);
		queue_work(mad_timeout_wq, &agent->expired_work);
	}
}

/* Decide the outcome of a HELD or OPEN send. It may be freed on return. */
void mad_send_settle(struct mad_qp *qp, struct mad_send *send, enum ib_wc_status status)
{
	mad_send_leave(qp, send, MAD_SEND_SETTLED);
	send->status = status;
	mad_send_finish(qp, send, false);
}

/* A packet of @send did not leave. mad_send_advance() follows. */
noinline void mad_send_fail(struct mad_qp *qp, struct mad_send *send, enum ib_wc_status status,
			    u32 vendor_err)
{
	if (send->state != MAD_SEND_OPEN)
		return;

	mad_drop_send(send, MAD_DROP_SEND_ERROR);
	mad_send_leave(qp, send, MAD_SEND_SETTLED);
	send->status = status;
	send->vendor_err = vendor_err;
}

/* Take the next step after a transmission has ended. The send may be freed on return. */
void mad_send_advance(struct mad_qp *qp, struct mad_send *send)
{
	int timeout_ms = send->buf.timeout_ms;

	lockdep_assert_held(&qp->lock);

	if (send->state == MAD_SEND_SETTLED) {
		mad_send_finish(qp, send, true);
		return;
	}
	if (!mad_send_is_idle(send))
		return;

	mad_send_calm(qp, send);
	if (send->state != MAD_SEND_OPEN)
		return;

	if (send->rmpp && mad_rmpp_awaits_ack(send)) {
		mad_timer_start(qp, send, ktime_add_ms(send->sent_at, mad_rmpp_ack_wait_ms(send)));
	} else if (timeout_ms > 0) {
		mad_timer_start(qp, send, ktime_add_ms(send->sent_at, timeout_ms));
	} else if (!timeout_ms) {
		mad_send_leave(qp, send, MAD_SEND_SETTLED);
		mad_send_finish(qp, send, true);
	}
}

/* The timer of a waiting send has run out. */
void mad_send_expire(struct mad_qp *qp, struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	if (send->answer_under_way) {
		send->answer_under_way = false;
		send->sent_at = ktime_get();
		mad_send_advance(qp, send);
		return;
	}

	if (send->rmpp && mad_rmpp_resend_early(send)) {
		mad_sq_enqueue(qp, send);
		return;
	}

	if (send->retries_left) {
		send->retries_left--;
		send->retries_made++;
		agent->retries++;
		qp->stats.retries++;
		trace_ib_mad_retry(send);

		/* Nothing is lost on the way to a local agent, but it gets as long. */
		if (send->local) {
			send->sent_at = ktime_get();
			mad_send_advance(qp, send);
		} else {
			mad_sq_enqueue(qp, send);
		}
		return;
	}

	mad_send_leave(qp, send, MAD_SEND_SETTLED);
	send->status = IB_WC_RESP_TIMEOUT_ERR;
	agent->timeouts++;
	mad_count_timeout(qp, send);
	trace_ib_mad_timeout(send);
	if (send->rmpp && mad_rmpp_give_up(send))
		mad_sq_enqueue(qp, send);
	mad_send_finish(qp, send, false);
}

/*
 * A response has matched @send. A channel's send may be freed on return. For a
 * kernel client's, mad_send_answered() follows the receive handler.
 */
void mad_send_answer(struct mad_qp *qp, struct mad_send *send)
{
	if (send->transmitted)
		mad_count_answer(qp, send);

	if (mad_send_agent(send)->channel)
		mad_send_settle(qp, send, IB_WC_SUCCESS);
	else
		mad_send_leave(qp, send, MAD_SEND_ANSWERED);
}

void mad_send_answered(struct mad_send *send)
{
	struct mad_qp *qp = mad_send_agent(send)->qp;
	unsigned long flags;
	bool idle;

	spin_lock_irqsave(&qp->lock, flags);
	if (send->wrs)
		mad_sq_reap(qp);
	send->state = MAD_SEND_SETTLED;
	idle = mad_send_is_idle(send);
	if (!idle)
		mad_sq_hurry(qp, send);
	else
		mad_send_calm(qp, send);
	mad_qp_unlock(qp, flags);

	if (idle)
		mad_send_complete(send);
}

static int mad_send_start(struct mad_qp *qp, struct mad_send *send, bool unique)
{
	struct mad_agent *agent = mad_send_agent(send);
	int ret;

	lockdep_assert_held(&qp->lock);

	if (unlikely(!agent->live))
		return -EIO;
	if (unique && mad_index_has_twin(qp, send))
		return -EINVAL;

	if (send->local) {
		send->sent_at = ktime_get();
		mad_send_enter(qp, send, MAD_SEND_OPEN);
		mad_send_advance(qp, send);
		return 0;
	}
	if (send->buf.timeout_ms && mad_flow_hold(agent, send)) {
		mad_send_enter(qp, send, MAD_SEND_HELD);
		return 0;
	}

	if (send->rmpp)
		mad_rmpp_start(send);
	ret = mad_sq_submit(qp, send);
	if (likely(!ret)) {
		mad_send_enter(qp, send, MAD_SEND_OPEN);
		return 0;
	}

	if (send->limited)
		mad_flow_leave(agent, send);
	mad_drop_send(send, MAD_DROP_SEND_ERROR);
	return ret;
}

static int mad_send_begin(struct mad_send *send, bool unique)
{
	struct mad_qp *qp = mad_send_agent(send)->qp;
	unsigned long flags;
	int ret;

	spin_lock_irqsave(&qp->lock, flags);
	ret = mad_send_start(qp, send, unique);
	mad_qp_unlock(qp, flags);
	return ret;
}

/* Let a local request wait for its answer, or time out, as if it had been transmitted. */
int mad_send_wait_locally(struct mad_send *send)
{
	send->local = true;
	return mad_send_begin(send, false);
}

/**
 * mad_send_post() - Start a send of any kind of agent
 * @send: The send. After success it may already have been freed.
 * @unique: Refuse it if the same file has one with the same key outstanding.
 *
 * Context: Any. An SMP for the port itself sleeps.
 * Return: 0, or a negative errno with @send still the caller's.
 */
noinline __flatten int mad_send_post(struct mad_send *send, bool unique)
{
	struct mad_agent *agent = mad_send_agent(send);
	struct mad_port *port = agent->qp->port;
	u8 class = mad_hdr(send->mad)->mgmt_class;
	enum mad_dr_verdict way = MAD_DR_WIRE;
	int ret;

	ret = ib_mad_enforce_security(&agent->security, send->pkey_index);
	if (unlikely(ret))
		return ret;
	if (agent->pub.rmpp_version && !mad_class_is_rmpp(class))
		return -EINVAL;

	send->retries_left = send->buf.retries;
	mad_index_set_key(send);

	if (class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		way = mad_dr_send(port, send->mad, &send->exit_port);
	if (unlikely(way == MAD_DR_INVALID)) {
		mad_drop_send(send, MAD_DROP_DIRECTED_ROUTE);
		return -EINVAL;
	}
	if (way == MAD_DR_LOCAL && port->device->ops.process_mad)
		return mad_local_post(send, unique);
	return mad_send_begin(send, unique);
}

static int mad_client_post(struct mad_send *send)
{
	const struct ib_mad_agent *agent = send->buf.mad_agent;

	if (!agent->send_handler)
		return -EINVAL;
	if (COMPAT_SOLICITED_NEEDS_RECV_HANDLER && send->buf.timeout_ms && !agent->recv_handler)
		return -EINVAL;

	/* The buffer may have been through the layer before. */
	memset(&send->progress, 0, sizeof(send->progress));
	return mad_send_post(send, false);
}

int ib_post_send_mad(struct ib_mad_send_buf *send_buf, struct ib_mad_send_buf **bad_send_buf)
{
	while (send_buf) {
		struct ib_mad_send_buf *next = send_buf->next;
		int ret = mad_client_post(to_mad_send(send_buf));

		if (unlikely(ret)) {
			if (bad_send_buf)
				*bad_send_buf = send_buf;
			return ret;
		}
		send_buf = next;
	}
	return 0;
}
EXPORT_SYMBOL(ib_post_send_mad);

static int mad_send_modify(struct mad_qp *qp, struct mad_send *send, u32 timeout_ms)
{
	/* A completion that is already there decides what state the send is in. */
	mad_sq_reap(qp);
	if (!mad_index_holds(qp, send))
		return -EINVAL;

	if (!timeout_ms) {
		mad_send_settle(qp, send, IB_WC_WR_FLUSH_ERR);
		return 0;
	}

	send->buf.timeout_ms = timeout_ms;
	send->sent_at = ktime_get();
	mad_timer_cancel(qp, send);
	if (send->wrs)
		mad_sq_hurry(qp, send);
	mad_send_advance(qp, send);
	return 0;
}

/*
 * The SA client may pass a buffer that has just been freed. Nothing is written
 * through the pointer, and nothing but the agent is believed, until the index
 * has shown that it is a live send.
 */
int ib_modify_mad(struct ib_mad_send_buf *send_buf, u32 timeout_ms)
{
	struct ib_mad_agent *agent = send_buf ? READ_ONCE(send_buf->mad_agent) : NULL;
	unsigned long flags;
	struct mad_qp *qp;
	int ret;

	if (!agent)
		return -EINVAL;

	qp = to_mad_agent(agent)->qp;
	spin_lock_irqsave(&qp->lock, flags);
	ret = mad_send_modify(qp, to_mad_send(send_buf), timeout_ms);
	mad_qp_unlock(qp, flags);
	return ret;
}
EXPORT_SYMBOL(ib_modify_mad);

/* Flush the sends of an agent that can post no more. */
void mad_send_cancel_all(struct mad_agent *agent)
{
	struct mad_qp *qp = agent->qp;
	unsigned long flags;
	int n;

	for (;;) {
		spin_lock_irqsave(&qp->lock, flags);
		mad_sq_reap(qp);
		for (n = 0; n < MAD_CANCEL_BATCH && agent->nr_sends; n++)
			mad_send_settle(qp, hlist_entry(agent->sends.first, struct mad_send,
							agent_link), IB_WC_WR_FLUSH_ERR);
		mad_qp_unlock(qp, flags);
		if (n < MAD_CANCEL_BATCH)
			return;
		cond_resched();
	}
}
