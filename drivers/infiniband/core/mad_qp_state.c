// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starting a QP, repairing it after an error, and closing it. See &enum mad_qp_state. */
#include <linux/delay.h>

#include "mad_core.h"

/* How long the hardware gets to give its sends back before the QP is reset under it. */
#define MAD_DRAIN_MS		1000

/* The least time between rebuilds, and the time after one that failed. */
#define MAD_REBUILD_INTERVAL	(HZ / 10)
#define MAD_REBUILD_RETRY	HZ

/* Note that the QP has fallen into @state, and have it repaired. */
void mad_qp_fail(struct mad_qp *qp, enum mad_qp_state state)
{
	bool recent = time_in_range(jiffies, qp->rebuilt_at, qp->rebuilt_at + MAD_REBUILD_INTERVAL);

	lockdep_assert_held(&qp->lock);

	if (state <= qp->state)
		return;
	qp->state = state;
	qp->sq.draining = true;
	queue_delayed_work(mad_wq, &qp->repair, recent ? MAD_REBUILD_INTERVAL : 0);
}

static int mad_qp_move(struct mad_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return ib_modify_qp(qp->ibqp, &attr, IB_QP_STATE);
}

/* From RESET to RTS. */
static int mad_qp_bring_up(struct mad_qp *qp)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.qkey = qp->qpn ? IB_QP1_QKEY : 0,
	};
	int ret;

	if (ib_find_pkey(qp->port->device, qp->port->num, IB_DEFAULT_PKEY_FULL, &attr.pkey_index))
		attr.pkey_index = 0;

	ret = ib_modify_qp(qp->ibqp, &attr, IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_QKEY);
	if (ret)
		return ret;
	ret = mad_qp_move(qp, IB_QPS_RTR);
	if (ret)
		return ret;
	attr.qp_state = IB_QPS_RTS;
	return ib_modify_qp(qp->ibqp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
}

/* Go on after a start or a repair, unless the QP has meanwhile left the state @from. */
static int mad_qp_resume(struct mad_qp *qp, enum mad_qp_state from)
{
	int ret = -EAGAIN;

	spin_lock_irq(&qp->lock);
	if (qp->state == from) {
		qp->state = MAD_QP_RUNNING;
		ret = ib_req_notify_cq(qp->rq.cq, IB_CQ_NEXT_COMP);
		ret = mad_rq_refill(qp) ?: ret;
		mad_sq_service(qp);
	}
	spin_unlock_irq(&qp->lock);
	return ret;
}

static void mad_qp_wait_for_sends(struct mad_qp *qp)
{
	unsigned long end = jiffies + msecs_to_jiffies(MAD_DRAIN_MS);
	bool busy;

	for (;;) {
		spin_lock_irq(&qp->lock);
		mad_sq_service(qp);
		busy = mad_sq_in_flight(&qp->sq);
		spin_unlock_irq(&qp->lock);

		if (!busy || time_after(jiffies, end))
			return;
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
	}
}

static int mad_qp_rebuild(struct mad_qp *qp)
{
	int ret;

	/* The error state flushes what is left. A QP that is there already may refuse. */
	mad_qp_move(qp, IB_QPS_ERR);
	mad_qp_wait_for_sends(qp);

	ret = mad_qp_move(qp, IB_QPS_RESET);
	if (ret)
		return ret;

	spin_lock_irq(&qp->lock);
	while (mad_qp_poll(qp, qp->rq.cq) == MAD_POLL_BATCH)
		;
	mad_rq_reset(qp);
	mad_sq_reclaim(qp);
	qp->stats.rebuilds++;
	qp->rebuilt_at = jiffies;
	spin_unlock_irq(&qp->lock);

	return mad_qp_bring_up(qp);
}

static int mad_qp_restart_sends(struct mad_qp *qp)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_RTS,
		.cur_qp_state = IB_QPS_SQE,
	};

	return ib_modify_qp(qp->ibqp, &attr, IB_QP_STATE | IB_QP_CUR_STATE);
}

static void mad_qp_repair(struct work_struct *work)
{
	struct mad_qp *qp = container_of(work, struct mad_qp, repair.work);
	enum mad_qp_state state = READ_ONCE(qp->state);
	int ret;

	if (state == MAD_QP_RUNNING || state == MAD_QP_CLOSED)
		return;

	ret = state == MAD_QP_SEND_ERROR ? mad_qp_restart_sends(qp) : mad_qp_rebuild(qp);
	if (state != MAD_QP_SEND_ERROR)
		dev_notice_ratelimited(&qp->port->device->dev, "port %u: QP%u failed and %s\n",
				       qp->port->num, qp->qpn,
				       ret ? "cannot be rebuilt yet" : "has been rebuilt");
	if (!ret) {
		mad_qp_resume(qp, state);
		return;
	}

	spin_lock_irq(&qp->lock);
	if (state == MAD_QP_SEND_ERROR) {
		mad_qp_fail(qp, MAD_QP_BROKEN);
	} else if (qp->state != MAD_QP_CLOSED) {
		/* A QP that has been in the error state this long sends nothing more. */
		qp->state = MAD_QP_DOWN;
		mad_sq_reclaim(qp);
		queue_delayed_work(mad_wq, &qp->repair, MAD_REBUILD_RETRY);
	}
	spin_unlock_irq(&qp->lock);
}

/* Take a new QP, which is CLOSED, to RUNNING. */
int mad_qp_start(struct mad_qp *qp)
{
	qp->rebuilt_at = jiffies - 2 * MAD_REBUILD_INTERVAL;
	INIT_DELAYED_WORK(&qp->repair, mad_qp_repair);
	return mad_qp_bring_up(qp) ?: mad_replier_create(qp) ?: mad_qp_resume(qp, MAD_QP_CLOSED);
}

/* Bring a running QP to where nothing arrives and the layer's own sends are gone. */
void mad_qp_close(struct mad_qp *qp)
{
	mad_qp_wait_for_sends(qp);

	spin_lock_irq(&qp->lock);
	qp->state = MAD_QP_CLOSED;
	spin_unlock_irq(&qp->lock);

	cancel_delayed_work_sync(&qp->repair);
	mad_lane_quiesce(&qp->lane);

	if (mad_sq_in_flight(&qp->sq))
		mad_qp_move(qp, IB_QPS_RESET);
	spin_lock_irq(&qp->lock);
	mad_sq_reclaim(qp);
	spin_unlock_irq(&qp->lock);
}
