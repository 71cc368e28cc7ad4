// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The receive queue: from a completion to a screened copy on the right lane. */
#include "mad_capture.h"
#include "mad_core.h"
#include "mad_rmpp.h"

#include <trace/events/ib_mad.h>

void mad_rq_free(struct mad_qp *qp)
{
	mad_ring_free(&qp->rq.ring, qp->port->device);
	kvfree(qp->rq.wrs);
}

/* Start over with no buffer posted. Completions of earlier posts are ignored from now on. */
void mad_rq_reset(struct mad_qp *qp)
{
	struct mad_rq *rq = &qp->rq;
	unsigned int i = rq->ring.count;

	rq->serial++;
	rq->idle = NULL;
	while (i--) {
		struct mad_recv_wr *recv = &rq->wrs[i];

		recv->sge = (struct ib_sge) {
			.addr = rq->ring.slots[i].dma,
			.length = rq->ring.size,
			.lkey = qp->port->pd->local_dma_lkey,
		};
		recv->wr = (struct ib_recv_wr) {
			.next = rq->idle,
			.wr_id = (u64)rq->serial << MAD_WR_SERIAL_SHIFT | MAD_WR_RECV | i,
			.sg_list = &recv->sge,
			.num_sge = 1,
		};
		rq->idle = &recv->wr;
	}
}

int mad_rq_alloc(struct mad_qp *qp)
{
	struct mad_rq *rq = &qp->rq;
	int ret;

	INIT_LIST_HEAD(&rq->intake.entries);
	rq->wrs = kvcalloc(mad_recv_queue_size, sizeof(*rq->wrs), GFP_KERNEL);
	if (!rq->wrs)
		return -ENOMEM;

	ret = mad_ring_alloc(&rq->ring, qp->port->device, mad_recv_queue_size,
			     MAD_GRH_LEN + qp->port->mad_size, DMA_FROM_DEVICE);
	if (!ret)
		mad_rq_reset(qp);
	return ret;
}

/* Post the idle buffers. Those that the driver refuses are tried again later. */
int mad_rq_refill(struct mad_qp *qp)
{
	struct mad_rq *rq = &qp->rq;
	const struct ib_recv_wr *bad = rq->idle;
	int ret;

	lockdep_assert_held(&qp->lock);

	if (!rq->idle || qp->state > MAD_QP_SEND_ERROR)
		return 0;

	ret = ib_post_recv(qp->ibqp, rq->idle, &bad);
	rq->idle = NULL;
	if (unlikely(ret)) {
		rq->idle = &rq->wrs[bad->wr_id & MAD_WR_SLOT].wr;
		mad_qp_check_later(qp);
	}
	return ret;
}

/* Why a MAD with this header may not enter by this QP. */
enum mad_drop mad_screen(const struct mad_qp *qp, const struct ib_mad_hdr *hdr)
{
	if (hdr->base_version != IB_MGMT_BASE_VERSION &&
	    !(hdr->base_version == OPA_MGMT_BASE_VERSION && qp->port->is_opa))
		return MAD_DROP_BASE_VERSION;
	if (mad_class_is_smp(hdr->mgmt_class) != (qp->qpn == 0))
		return MAD_DROP_WRONG_QP;
	if (hdr->mgmt_class == IB_MGMT_CLASS_CM && hdr->method != IB_MGMT_METHOD_SEND &&
	    hdr->attr_id != IB_MGMT_CLASSPORTINFO_ATTR_ID)
		return MAD_DROP_CM_METHOD;
	return MAD_NOT_DROPPED;
}

/*
 * A MAD goes on the lane of the file that will get it if the driver passes it up.
 * Not so the requests that drivers commonly answer: a subnet manager claims
 * them too, and the port must answer while that program is stopped.
 */
static struct mad_lane *mad_choose_lane(struct mad_qp *qp, struct mad_agent *agent,
					const struct ib_mad_hdr *hdr)
{
	if (!agent || !agent->channel)
		return &qp->lane;
	if ((qp->qpn == 0 || hdr->mgmt_class == IB_MGMT_CLASS_PERF_MGMT) && !mad_is_response(hdr))
		return &qp->lane;
	return &agent->channel->lane;
}

/* Copy the @len bytes at @mad, and the GRH ahead of them, to a lane. */
static enum mad_drop mad_rq_stage(struct mad_qp *qp, const struct ib_wc *wc, void *mad,
				  unsigned int len)
{
	struct mad_intake *intake = &qp->rq.intake;
	unsigned int size = qp->port->mad_size;
	struct mad_agent *agent;
	struct mad_lane *lane;
	struct mad_recv *msg;
	enum mad_drop reason;

	if (unlikely(len < IB_MGMT_MAD_HDR))
		return MAD_DROP_TOO_SHORT;
	reason = mad_screen(qp, mad);
	if (unlikely(reason))
		return reason;

	/* Past @len the buffer holds an earlier MAD, which must not lend an OUI. */
	agent = likely(len >= IB_MGMT_VENDOR_HDR) ? mad_route(qp, mad) : NULL;
	lane = mad_choose_lane(qp, agent, mad);
	if (lane != intake->lane) {
		mad_intake_flush(intake);
		intake->lane = lane;
	}
	if (unlikely(mad_lane_full(lane, intake->count)))
		return MAD_DROP_BACKLOG_FULL;

	msg = mad_recv_alloc(lane, qp, GFP_ATOMIC | __GFP_NOWARN);
	if (unlikely(!msg))
		return MAD_DROP_NO_MEMORY;

	msg->wc = *wc;
	memcpy(&msg->grh, mad - MAD_GRH_LEN, MAD_GRH_LEN);
	mad_copy(msg->mad, mad, len);
	if (unlikely(len < size)) {
		memset(msg->mad + len, 0, size - len);
		agent = mad_route(qp, msg->mad);
	}
	mad_recv_set_len(msg, len);
	msg->stage = MAD_RECV_NEW;
	msg->reply_pkey_index = wc->pkey_index;
	msg->agent = agent;
	msg->route_gen = qp->route_gen;
	trace_ib_mad_recv_done_handler(msg);

	list_add_tail(&msg->entry.link, &intake->entries);
	intake->count++;

	/* A peer in an RMPP transfer waits for the layer, even if nobody reads. */
	if (agent && agent->kernel_rmpp && mad_rmpp_active(msg->mad) &&
	    !(mad_rmpp_hdr(msg->mad)->rmpp_type == IB_MGMT_RMPP_TYPE_ACK &&
	      mad_rmpp_ack_is_last_word(agent, msg)))
		intake->peer_waits = true;
	return MAD_NOT_DROPPED;
}

static void mad_rq_receive(struct mad_qp *qp, const struct ib_wc *wc, const struct mad_slot *slot)
{
	struct ib_device *device = qp->port->device;
	unsigned int size = qp->rq.ring.size;
	unsigned int len = clamp_t(u32, wc->byte_len, MAD_GRH_LEN, size) - MAD_GRH_LEN;
	void *mad = slot->cpu + MAD_GRH_LEN;
	enum mad_drop reason;

	ib_dma_sync_single_for_cpu(device, slot->dma, size, DMA_FROM_DEVICE);

	qp->stats.received++;
	mad_capture_recv(qp, wc, mad, len, IB_MAD_EVENT_RECV, MAD_NOT_DROPPED);
	reason = mad_rq_stage(qp, wc, mad, len);
	if (unlikely(reason))
		mad_drop_packet(qp, wc, mad, len, reason);

	ib_dma_sync_single_for_device(device, slot->dma, size, DMA_FROM_DEVICE);
}

void mad_rq_complete(struct mad_qp *qp, const struct ib_wc *wc)
{
	static const struct ib_wc unknown;
	unsigned int i = wc->wr_id & MAD_WR_SLOT;
	struct mad_rq *rq = &qp->rq;

	lockdep_assert_held(&qp->lock);

	if (unlikely(wc->wr_id >> MAD_WR_SERIAL_SHIFT != rq->serial))
		return;

	if (likely(wc->status == IB_WC_SUCCESS))
		mad_rq_receive(qp, wc, &rq->ring.slots[i]);
	else if (wc->status == IB_WC_WR_FLUSH_ERR)
		mad_qp_fail(qp, MAD_QP_BROKEN);
	else
		mad_drop_packet(qp, &unknown, rq->ring.slots[i].cpu, 0, MAD_DROP_RECV_ERROR);

	rq->wrs[i].wr.next = rq->idle;
	rq->idle = &rq->wrs[i].wr;
}
