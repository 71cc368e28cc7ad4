// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A received MAD's way from its lane to an agent. */
#include "mad_core.h"
#include "mad_rmpp.h"

#include <trace/events/ib_mad.h>

/* The addresses in the GRH, or in the IP header that RoCE v2 puts in its place. */
noinline int mad_recv_gids(const struct mad_recv *msg, union ib_gid *sgid, union ib_gid *dgid)
{
	const union rdma_network_hdr *hdr = (const void *)&msg->grh;
	enum rdma_network_type type = RDMA_NETWORK_IB;
	const struct mad_port *port = msg->qp->port;

	if (rdma_protocol_roce(port->device, port->num)) {
		if (msg->wc.wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE)
			type = msg->wc.network_hdr_type;
		else if (ib_get_rdma_header_version(hdr) == 4)
			type = RDMA_NETWORK_IPV4;
	}
	return ib_get_gids_from_rdma_hdr(hdr, type, sgid, dgid);
}

/* Give @msg away. A kernel client also learns which of its sends, if any, it belongs to. */
void mad_recv_hand_over(struct mad_agent *agent, struct mad_send *send, struct mad_recv *msg)
{
	trace_ib_mad_recv_done_agent(msg);
	atomic64_inc(&agent->received);

	if (agent->channel) {
		msg->user_id = agent->user_id;
		mad_channel_push(agent->channel, &msg->entry);
	} else {
		mad_recv_publish(msg);
		agent->pub.recv_handler(&agent->pub, send ? &send->buf : NULL, &msg->recv_wc);
	}
}

static bool mad_takes_unmatched(const struct mad_agent *agent, struct mad_recv *msg)
{
	if (msg->stage == MAD_RECV_LOCAL)
		return READ_ONCE(agent->wants_local_answers);

	/* For a client that does RMPP itself, only the first segment of an answer matches. */
	return !agent->kernel_rmpp && mad_rmpp_active(msg->mad);
}

/**
 * mad_recv_deliver() - Deliver a whole message, matching it if it is a response
 * @agent: The agent, referenced by the caller.
 * @msg: The message.
 *
 * A response that cannot be delivered leaves its request waiting, so that the
 * request still gets an outcome.
 *
 * Return: %MAD_NOT_DROPPED, or a reason and @msg is still the caller's.
 */
enum mad_drop mad_recv_deliver(struct mad_agent *agent, struct mad_recv *msg)
{
	struct mad_send *request = NULL;
	struct mad_qp *qp = agent->qp;
	enum mad_drop reason;
	unsigned long flags;

	if (agent->channel) {
		reason = mad_channel_admit(agent->channel, msg);
		if (unlikely(reason))
			return reason;
	}

	if (mad_is_response(mad_hdr(msg->mad))) {
		spin_lock_irqsave(&qp->lock, flags);
		request = mad_match(agent, msg);
		if (request)
			mad_send_answer(qp, request);
		mad_qp_unlock(qp, flags);

		if (!request && !mad_takes_unmatched(agent, msg))
			return MAD_DROP_UNMATCHED;
		if (agent->channel)
			request = NULL;
	}

	mad_recv_hand_over(agent, request, msg);
	if (request)
		mad_send_answered(request);
	return MAD_NOT_DROPPED;
}

/* Apply the directed route. Returns true if the MAD is for this port. */
static bool mad_recv_arrived(struct mad_recv *msg)
{
	const struct mad_port *port = msg->qp->port;
	u8 exit_port;

	if (mad_hdr(msg->mad)->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return true;

	switch (mad_dr_recv(port, msg->mad, port->is_switch ? msg->wc.port_num : port->num,
			    &exit_port)) {
	case MAD_DR_LOCAL:
		return true;
	case MAD_DR_WIRE:
		mad_forward(msg, exit_port);
		return false;
	default:
		mad_drop(msg, MAD_DROP_DIRECTED_ROUTE);
		return false;
	}
}

/* A request that has come by the QP's lane is charged to nobody. A file gets a copy that is. */
static noinline enum mad_drop mad_recv_deliver_copy(struct mad_agent *agent, struct mad_recv *msg)
{
	struct mad_lane *lane = &agent->channel->lane;
	struct mad_recv *copy = mad_recv_clone(lane, msg);
	enum mad_drop reason;

	if (!copy)
		return MAD_DROP_NO_MEMORY;

	reason = mad_recv_deliver(agent, copy);
	if (reason)
		mad_recv_recycle(lane, copy);
	return reason;
}

/* Returns true if @msg has been given away. */
static bool mad_recv_to_agent(struct mad_lane *lane, struct mad_agent *agent, struct mad_recv *msg)
{
	bool copied = agent->channel && !lane->channel;
	enum mad_drop reason;

	/* Another agent has taken over since it arrived. That is not this task's business. */
	if (unlikely(lane->channel && lane->channel != agent->channel)) {
		mad_lane_stage(&msg->qp->lane, &msg->entry);
		return true;
	}

	if (ib_mad_enforce_security(&agent->security, msg->wc.pkey_index))
		reason = MAD_DROP_SECURITY;
	else if (agent->kernel_rmpp && mad_rmpp_active(msg->mad))
		return mad_rmpp_recv(agent, msg);
	else if (unlikely(copied))
		reason = mad_recv_deliver_copy(agent, msg);
	else
		reason = mad_recv_deliver(agent, msg);

	if (reason)
		mad_drop(msg, reason);
	return !reason && !copied;
}

void mad_recv_dispatch(struct mad_lane *lane, struct mad_recv *msg)
{
	struct mad_agent *agent;
	bool taken = false;

	if (unlikely(msg->stage >= MAD_RECV_LOCAL)) {
		mad_lane_drop_agent(lane);
		mad_local_dispatch(lane, msg);
		return;
	}

	if (msg->stage == MAD_RECV_NEW && (!mad_recv_arrived(msg) || mad_offer_to_driver(lane, msg))) {
		mad_recv_recycle(lane, msg);
		return;
	}

	agent = mad_route_confirm(lane, msg);
	if (agent)
		taken = mad_recv_to_agent(lane, agent, msg);
	else
		mad_refuse(msg);
	if (!taken)
		mad_recv_recycle(lane, msg);
}
