// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What RMPP's two directions share: checking what arrives, and the control MADs. */
#include "mad_rmpp.h"

/* Write a control MAD of @size bytes with the headers of the MAD @about. */
noinline void mad_rmpp_control(void *mad, const void *about, unsigned int size, u8 type, u8 status)
{
	const struct ib_mad_hdr *hdr = about;

	mad_clear(mad, size);
	memcpy(mad, about, mad_class_hdr_len(hdr->mgmt_class));
	*mad_rmpp_hdr(mad) = (struct ib_rmpp_hdr) {
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = type,
		.rmpp_rtime_flags = mad_rmpp_hdr(mad)->rmpp_rtime_flags & 0xf8,
		.rmpp_status = status,
	};
	ib_set_rmpp_flags(mad_rmpp_hdr(mad), IB_MGMT_RMPP_FLAG_ACTIVE);
}

static noinline void mad_rmpp_reply(struct mad_recv *msg, u8 type, u8 status, u32 segment,
				    u32 window)
{
	struct mad_send *reply = mad_reply_create(msg, IB_MGMT_MAD_SIZE);

	if (!reply)
		return;

	mad_rmpp_control(reply->mad, msg->mad, IB_MGMT_MAD_SIZE, type, status);
	mad_hdr(reply->mad)->method ^= IB_MGMT_METHOD_RESP;
	mad_rmpp_hdr(reply->mad)->seg_num = cpu_to_be32(segment);
	mad_rmpp_hdr(reply->mad)->paylen_newwin = cpu_to_be32(window);
	mad_reply_post(msg, reply);
}

void mad_rmpp_ack(struct mad_recv *msg, u32 segment, u32 window)
{
	mad_rmpp_reply(msg, IB_MGMT_RMPP_TYPE_ACK, 0, segment, window);
}

void mad_rmpp_abort(struct mad_recv *msg, u8 status)
{
	mad_rmpp_reply(msg, IB_MGMT_RMPP_TYPE_ABORT, status, 0, 0);
}

/* The status to abort with for a header that is wrong in itself, or 0. */
static u8 mad_rmpp_check(const struct ib_rmpp_hdr *hdr)
{
	bool first = hdr->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_FIRST;
	u32 segment = be32_to_cpu(hdr->seg_num);
	u8 status = hdr->rmpp_status;

	if (hdr->rmpp_version != IB_MGMT_RMPP_VERSION)
		return IB_MGMT_RMPP_STATUS_UNV;

	switch (hdr->rmpp_type) {
	case IB_MGMT_RMPP_TYPE_DATA:
		if (status)
			return IB_MGMT_RMPP_STATUS_BAD_STATUS;
		return first == (segment == 1) ? 0 : IB_MGMT_RMPP_STATUS_BAD_SEG;
	case IB_MGMT_RMPP_TYPE_ACK:
		if (status)
			return IB_MGMT_RMPP_STATUS_BAD_STATUS;
		return be32_to_cpu(hdr->paylen_newwin) >= segment ? 0 : IB_MGMT_RMPP_STATUS_W2S;
	case IB_MGMT_RMPP_TYPE_STOP:
		return status == IB_MGMT_RMPP_STATUS_RESX ? 0 : IB_MGMT_RMPP_STATUS_BAD_STATUS;
	case IB_MGMT_RMPP_TYPE_ABORT:
		if (status < IB_MGMT_RMPP_STATUS_ABORT_MIN || status > IB_MGMT_RMPP_STATUS_ABORT_MAX)
			return IB_MGMT_RMPP_STATUS_BAD_STATUS;
		return 0;
	default:
		return IB_MGMT_RMPP_STATUS_BADT;
	}
}

static bool mad_rmpp_is_expected(struct mad_agent *agent, struct mad_recv *msg)
{
	bool expected;

	if (!mad_is_response(mad_hdr(msg->mad)))
		return true;

	spin_lock_irq(&agent->qp->lock);
	expected = mad_match(agent, msg);
	spin_unlock_irq(&agent->qp->lock);
	return expected;
}

static noinline enum mad_drop mad_rmpp_reject(struct mad_agent *agent, struct mad_recv *msg,
					      u8 status)
{
	bool is_data = mad_rmpp_hdr(msg->mad)->rmpp_type == IB_MGMT_RMPP_TYPE_DATA;

	if (is_data && !mad_rmpp_is_expected(agent, msg))
		return MAD_DROP_UNMATCHED;

	if (!is_data || status == IB_MGMT_RMPP_STATUS_UNV)
		mad_rmpp_send_abort(agent, msg, status);
	mad_rmpp_abort(msg, status);
	return MAD_DROP_RMPP_INVALID;
}

/* Take an active RMPP MAD for a kernel-RMPP agent. Returns true if @msg has been kept. */
noinline __flatten bool mad_rmpp_recv(struct mad_agent *agent, struct mad_recv *msg)
{
	const struct ib_rmpp_hdr *hdr = mad_rmpp_hdr(msg->mad);
	enum mad_drop reason = MAD_NOT_DROPPED;
	u8 fault = mad_rmpp_check(hdr);

	if (unlikely(fault))
		reason = mad_rmpp_reject(agent, msg, fault);
	else if (hdr->rmpp_type == IB_MGMT_RMPP_TYPE_DATA)
		return mad_rmpp_recv_data(agent, msg);
	else if (hdr->rmpp_type == IB_MGMT_RMPP_TYPE_ACK)
		reason = mad_rmpp_send_acked(agent, msg);
	else if (!mad_rmpp_send_abort(agent, msg, hdr->rmpp_status) &&
		 !mad_rmpp_recv_abort(agent, msg))
		reason = MAD_DROP_RMPP_UNKNOWN;

	if (reason)
		mad_drop(msg, reason);
	return false;
}
