// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The port's own agents. The driver's process_mad is the SMA on QP0 and the PMA
 * on QP1; a send-only agent on each QP carries its answers, the error reply to
 * unclaimed requests, forwarded SMPs and RMPP's acknowledgements.
 */
#include "mad_core.h"

int mad_replier_create(struct mad_qp *qp)
{
	const struct mad_agent_spec spec = {
		.device = qp->port->device,
		.port_num = qp->port->num,
		.qp_type = qp->qpn ? IB_QPT_GSI : IB_QPT_SMI,
	};
	struct mad_agent *agent;
	int ret;

	agent = mad_agent_create(qp, &spec, MAD_AGENT_REPLIER);
	if (IS_ERR(agent))
		return PTR_ERR(agent);

	ret = mad_agent_activate(agent, &spec);
	if (!ret)
		qp->replier = agent;
	return ret;
}

/* Address the blank @reply, which is NULL if there was no memory, to the sender of @msg. */
static struct mad_send *mad_reply_init(struct mad_send *reply, struct mad_recv *msg,
				       unsigned int len)
{
	struct mad_agent *replier = msg->qp->replier;
	struct mad_ah *ah;

	if (unlikely(!reply))
		goto err;

	/* Peers must not be able to pile replies up behind a slow link. */
	if (unlikely(READ_ONCE(replier->nr_sends) >= READ_ONCE(mad_max_backlog)))
		goto err_recycle;

	ah = mad_ah_for_reply(msg);
	if (IS_ERR(ah))
		goto err_recycle;

	refcount_inc(&replier->refs);
	mad_send_init(reply, replier);
	reply->ah = ah;
	reply->wire_len = len;
	reply->remote_qpn = msg->wc.src_qp;
	reply->pkey_index = msg->wc.pkey_index;
	if (msg->qp->port->is_switch)
		reply->exit_port = msg->wc.port_num;
	return reply;

err_recycle:
	mad_send_recycle(&msg->qp->lane, reply);
err:
	mad_drop(msg, MAD_DROP_REPLY_FAILED);
	return NULL;
}

/**
 * mad_reply_create() - Make a send that goes back to where a MAD came from
 * @msg: That MAD.
 * @len: Bytes on the wire. The caller fills all of them.
 *
 * Context: May sleep.
 * Return: The send, or NULL with the failure counted.
 */
struct mad_send *mad_reply_create(struct mad_recv *msg, unsigned int len)
{
	return mad_reply_init(mad_send_blank(&msg->qp->lane, GFP_KERNEL), msg, len);
}

void mad_reply_post(struct mad_recv *msg, struct mad_send *reply)
{
	if (mad_send_post(reply, false)) {
		mad_send_free(reply);
		mad_drop(msg, MAD_DROP_REPLY_FAILED);
	}
}

/* Only an Omni-Path MAD is cut to @len. */
static unsigned int mad_reply_len(const struct mad_port *port, void *mad, size_t len)
{
	if (mad_size(port, mad_hdr(mad)->base_version) == IB_MGMT_MAD_SIZE)
		return IB_MGMT_MAD_SIZE;
	return clamp_t(size_t, len, IB_MGMT_MAD_HDR, OPA_MGMT_MAD_SIZE);
}

/* Make a reply that starts as a copy of @msg. */
static struct mad_send *mad_reply_echo(struct mad_recv *msg, size_t len)
{
	const struct mad_port *port = msg->qp->port;
	struct mad_send *reply = mad_reply_create(msg, mad_reply_len(port, msg->mad, len));

	if (reply) {
		mad_copy(reply->mad, msg->mad, port->mad_size);
		reply->pkey_index = msg->reply_pkey_index;
	}
	return reply;
}

/* Send what the driver has written to the lane's output, and give the lane another. */
static noinline __flatten
void mad_reply_with_output(struct mad_lane *lane, struct mad_recv *msg, size_t len)
{
	struct mad_send *reply = mad_send_blank(lane, GFP_KERNEL);

	len = mad_reply_len(lane->port, lane->output->mad, len);
	if (likely(reply))
		swap(reply, lane->output);

	reply = mad_reply_init(reply, msg, len);
	if (likely(reply)) {
		reply->pkey_index = msg->reply_pkey_index;
		mad_reply_post(msg, reply);
	}
}

/* On a switch, pass a directed-route SMP on. */
noinline void mad_forward(struct mad_recv *msg, u8 exit_port)
{
	struct mad_send *send = mad_reply_echo(msg, msg->len);

	if (send) {
		send->exit_port = exit_port;
		mad_reply_post(msg, send);
	}
}

/**
 * mad_offer_to_driver() - Let process_mad see a MAD from the wire
 * @lane: The lane that the caller runs.
 * @msg: The MAD. Its stage says what the driver made of it.
 *
 * Return: True if the driver has dealt with it.
 */
bool mad_offer_to_driver(struct mad_lane *lane, struct mad_recv *msg)
{
	struct mad_qp *qp = msg->qp;
	struct mad_port *port = qp->port;
	struct ib_device *device = port->device;
	void *output = lane->output->mad;
	size_t len = port->mad_size;
	u16 pkey_index = 0;
	int result;

	msg->stage = MAD_RECV_PASSED_UP;
	if (!device->ops.process_mad)
		return false;

	/* Several drivers fill only a part of their answer. */
	mad_clear(output, port->mad_size);
	result = device->ops.process_mad(device, 0, port->num, &msg->wc, &msg->grh,
					 (struct ib_mad *)msg->mad, output, &len, &pkey_index);
	if (port->is_opa)
		msg->reply_pkey_index = pkey_index;

	/* Only the bits count: mlx4 returns -EINVAL for what it does not handle. */
	if (!(result & IB_MAD_RESULT_SUCCESS)) {
		msg->stage = MAD_RECV_IGNORED;
		return false;
	}
	if (result & IB_MAD_RESULT_CONSUMED) {
		atomic64_inc(&qp->stats.driver_consumed);
		return true;
	}
	if (!(result & IB_MAD_RESULT_REPLY))
		return false;

	atomic64_inc(&qp->stats.driver_replies);
	mad_reply_with_output(lane, msg, len);
	return true;
}

/* Why a MAD that no agent takes is dropped. A Get or Set is not: it gets the error reply. */
enum mad_drop mad_unrouted_reason(const struct ib_mad_hdr *hdr)
{
	if (hdr->method == IB_MGMT_METHOD_GET || hdr->method == IB_MGMT_METHOD_SET)
		return MAD_NOT_DROPPED;
	return mad_is_response(hdr) ? MAD_DROP_UNKNOWN_TID : MAD_DROP_UNCLAIMED;
}

/* Dispose of a MAD from the wire that no agent takes. */
noinline void mad_refuse(struct mad_recv *msg)
{
	const struct ib_mad_hdr *request = mad_hdr(msg->mad);
	enum mad_drop reason = mad_unrouted_reason(request);
	size_t opa_len = IB_MGMT_MAD_HDR;
	struct ib_mad_hdr *hdr;
	struct mad_send *reply;

	if (!reason && msg->stage == MAD_RECV_IGNORED)
		reason = MAD_DROP_UNCLAIMED;
	if (reason) {
		mad_drop(msg, reason);
		return;
	}

	if (mad_class_is_smp(request->mgmt_class))
		opa_len = opa_get_smp_header_size((struct opa_smp *)msg->mad);
	reply = mad_reply_echo(msg, opa_len);
	if (!reply)
		return;

	hdr = mad_hdr(reply->mad);
	hdr->method = IB_MGMT_METHOD_GET_RESP;
	hdr->status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	if (hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		hdr->status |= IB_SMP_DIRECTION;

	atomic64_inc(&msg->qp->stats.error_replies);
	mad_reply_post(msg, reply);
}
