// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Directed-route SMPs whose route ends at the sending port. They never reach the
 * QP: the driver sees them inside the post, and may answer, consume or pass them
 * up to a local agent.
 */
#include "mad_capture.h"
#include "mad_core.h"

#define MAD_LOCAL_REPLY		(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY)
#define MAD_LOCAL_CONSUMED	(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED)

/* Show @send to the driver, and make @msg what is to be delivered. */
static int mad_local_process(struct mad_send *send, struct mad_recv *msg)
{
	struct mad_agent *agent = mad_send_agent(send);
	struct mad_qp *qp = agent->qp;
	struct mad_port *port = qp->port;
	struct ib_wc *wc = &msg->wc;
	size_t len = port->mad_size;
	u16 pkey_index = 0;

	*wc = (struct ib_wc) {
		.opcode = IB_WC_RECV,
		.qp = qp->ibqp,
		.slid = mad_dr_slid(port, send->mad),
		.pkey_index = send->pkey_index,
		.port_num = port->num,
		.byte_len = MAD_GRH_LEN + send->wire_len,
	};
	mad_clear(msg->mad, port->mad_size);
	mad_capture_send(send, send->mad, IB_MAD_EVENT_LOCAL, MAD_NOT_DROPPED);

	switch (port->device->ops.process_mad(port->device, 0, port->num, wc, NULL,
					      (struct ib_mad *)send->mad, (struct ib_mad *)msg->mad,
					      &len, &pkey_index)) {
	case MAD_LOCAL_REPLY:
		atomic64_inc(&qp->stats.driver_replies);
		msg->stage = agent->receives && mad_is_response(mad_hdr(msg->mad)) ?
			     MAD_RECV_LOCAL_ANSWER : MAD_RECV_LOCAL_CONSUMED;
		break;
	case MAD_LOCAL_CONSUMED:
		atomic64_inc(&qp->stats.driver_consumed);
		msg->stage = MAD_RECV_LOCAL_CONSUMED;
		break;
	case IB_MAD_RESULT_SUCCESS:
		mad_copy(msg->mad, send->mad, port->mad_size);
		msg->stage = MAD_RECV_LOCAL;
		break;
	default:
		mad_drop_send(send, MAD_DROP_SEND_ERROR);
		return -EINVAL;
	}

	atomic64_inc(&qp->stats.local);
	mad_recv_set_len(msg, clamp_t(size_t, len, IB_MGMT_MAD_HDR, port->mad_size));
	wc->slid = be16_to_cpu(IB_LID_PERMISSIVE);
	wc->byte_len = MAD_GRH_LEN + msg->len;
	if (port->is_opa)
		wc->pkey_index = pkey_index;
	if (msg->stage == MAD_RECV_LOCAL_ANSWER)
		mad_capture_recv(qp, wc, msg->mad, msg->len, IB_MAD_EVENT_LOCAL, MAD_NOT_DROPPED);
	return 0;
}

/* A file has no handler to keep out of the post, so the driver's answer is readable at once. */
static int mad_local_finish_for_channel(struct mad_send *send, struct mad_recv *msg)
{
	struct mad_agent *agent = mad_send_agent(send);
	struct mad_lane *lane = &agent->qp->lane;
	enum mad_drop reason = MAD_NOT_DROPPED;
	bool waits = send->buf.timeout_ms;
	int ret = 0;

	if (msg->stage == MAD_RECV_LOCAL_ANSWER) {
		reason = mad_channel_admit(agent->channel, msg);
		if (likely(!reason)) {
			atomic64_inc(&agent->sent_locally);
			mad_recv_hand_over(agent, NULL, msg);
			ib_mad_channel_discard(send);
			return 0;
		}
	} else if (msg->stage == MAD_RECV_LOCAL && mad_lane_full(lane, 0)) {
		reason = MAD_DROP_BACKLOG_FULL;
	}

	/* Keeps the agent, and with it the QP, once the send is no longer ours. */
	refcount_inc(&agent->refs);
	if (!waits && !mad_is_response(mad_hdr(send->mad)))
		WRITE_ONCE(agent->wants_local_answers, true);
	if (waits)
		ret = mad_send_wait_locally(send);
	else
		ib_mad_channel_discard(send);

	if (reason)
		mad_drop(msg, reason);
	if (!ret && !reason && msg->stage == MAD_RECV_LOCAL)
		mad_lane_stage(lane, &msg->entry);
	else
		mad_recv_recycle(&agent->channel->lane, msg);
	mad_agent_put(agent);
	return ret;
}

static bool mad_local_has_twin(struct mad_agent *agent, struct mad_send *send)
{
	unsigned long flags;
	bool twin;

	if (!READ_ONCE(agent->nr_sends))
		return false;

	spin_lock_irqsave(&agent->qp->lock, flags);
	twin = mad_index_has_twin(agent->qp, send);
	mad_qp_unlock(agent->qp, flags);
	return twin;
}

noinline int mad_local_post(struct mad_send *send, bool unique)
{
	struct mad_agent *agent = mad_send_agent(send);
	struct mad_lane *lane = mad_agent_lane(agent);
	struct mad_recv *msg;
	int ret;

	if (unique && mad_local_has_twin(agent, send))
		return -EINVAL;

	msg = mad_recv_alloc(lane, agent->qp, GFP_KERNEL);
	if (!msg)
		return -ENOMEM;

	ret = mad_local_process(send, msg);
	if (ret) {
		mad_recv_recycle(lane, msg);
		return ret;
	}

	msg->local_send = NULL;
	if (agent->channel)
		return mad_local_finish_for_channel(send, msg);

	atomic64_inc(&agent->sent_locally);
	send->state = MAD_SEND_LOCAL;
	msg->local_send = send;
	mad_lane_stage(lane, &msg->entry);
	return 0;
}

/* The buffer that a handler is shown. Clients read its context, so never one of the layer's. */
static struct mad_send *mad_local_origin(const struct mad_recv *msg)
{
	struct mad_send *send = msg->local_send;

	return send && mad_send_agent(send)->kind == MAD_AGENT_KERNEL ? send : NULL;
}

/* Returns true if @msg has been given away. */
static bool mad_local_route(struct mad_recv *msg)
{
	struct mad_agent *agent = mad_route_get(msg->qp, msg->mad);
	enum mad_drop reason = MAD_NOT_DROPPED;

	if (!agent) {
		mad_drop(msg, mad_unrouted_reason(mad_hdr(msg->mad)) ?: MAD_DROP_UNCLAIMED);
		return false;
	}

	/* A kernel client's local request has completed, so there is nothing to match. */
	if (agent->channel)
		reason = mad_recv_deliver(agent, msg);
	else
		mad_recv_hand_over(agent, mad_local_origin(msg), msg);
	mad_agent_put(agent);

	if (reason)
		mad_drop(msg, reason);
	return !reason;
}

/* On the QP's lane: deliver, and then complete a kernel client's send. */
noinline void mad_local_dispatch(struct mad_lane *lane, struct mad_recv *msg)
{
	struct mad_send *send = msg->local_send;

	if (msg->stage == MAD_RECV_LOCAL_ANSWER)
		mad_recv_hand_over(mad_send_agent(send), send, msg);
	else if (msg->stage == MAD_RECV_LOCAL_CONSUMED || !mad_local_route(msg))
		mad_recv_recycle(lane, msg);

	if (send)
		mad_send_complete(send);
}
