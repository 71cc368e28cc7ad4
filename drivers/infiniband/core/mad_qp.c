// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A port's QP0 or QP1: its verbs objects, its completion events and its repair. */
#include <linux/delay.h>

#include "mad_core.h"

/* Polls of the receive CQ before the tasklet lets others run. */
#define MAD_POLL_ROUNDS		8

/* How long the hardware gets to give its sends back before the QP is reset under it. */
#define MAD_DRAIN_MS		1000

/* The least time between rebuilds, and the time after one that failed. */
#define MAD_REBUILD_INTERVAL	(HZ / 10)
#define MAD_REBUILD_RETRY	HZ

/* Poll once. Either CQ may report either kind: qedr has all of QP1's on the receive CQ. */
int mad_qp_poll(struct mad_qp *qp, struct ib_cq *cq)
{
	int i, n;

	lockdep_assert_held(&qp->lock);

	n = ib_poll_cq(cq, MAD_POLL_BATCH, qp->wcs);
	for (i = 0; i < n; i++) {
		if (qp->wcs[i].wr_id & MAD_WR_RECV)
			mad_rq_complete(qp, &qp->wcs[i]);
		else
			mad_sq_complete(qp, &qp->wcs[i]);
	}
	return n;
}

static void mad_qp_take_events(struct mad_qp *qp)
{
	if (READ_ONCE(qp->send_event)) {
		WRITE_ONCE(qp->send_event, false);
		qp->sq.armed = false;
		mad_sq_service(qp);
	}
	if (unlikely(READ_ONCE(qp->fatal_event))) {
		WRITE_ONCE(qp->fatal_event, false);
		mad_qp_fail(qp, MAD_QP_BROKEN);
	}
}

/* Returns true if there may be more. Otherwise the receive CQ is armed. */
static bool mad_qp_poll_round(struct mad_qp *qp)
{
	unsigned long flags;
	bool more;

	spin_lock_irqsave(&qp->lock, flags);
	if (unlikely(qp->state == MAD_QP_CLOSED)) {
		spin_unlock_irqrestore(&qp->lock, flags);
		return false;
	}

	mad_qp_take_events(qp);
	more = mad_qp_poll(qp, qp->rq.cq) == MAD_POLL_BATCH;
	mad_rq_refill(qp);
	if (!more)
		more = ib_req_notify_cq(qp->rq.cq, MAD_CQ_ARM) > 0;
	mad_qp_unlock(qp, flags);
	return more;
}

static void mad_qp_tasklet(struct tasklet_struct *tasklet)
{
	struct mad_qp *qp = from_tasklet(qp, tasklet, tasklet);
	int rounds = MAD_POLL_ROUNDS;

	while (mad_qp_poll_round(qp)) {
		if (!--rounds) {
			tasklet_schedule(tasklet);
			return;
		}
	}
}

static void mad_qp_irq_work(struct irq_work *work)
{
	tasklet_schedule(&container_of(work, struct mad_qp, irq_work)->tasklet);
}

/* Have the tasklet run soon. From a task it would otherwise wait for ksoftirqd. */
void mad_qp_kick(struct mad_qp *qp)
{
	if (in_task())
		irq_work_queue(&qp->irq_work);
	else
		tasklet_schedule(&qp->tasklet);
}

static void mad_recv_cq_event(struct ib_cq *cq, void *context)
{
	mad_qp_kick(context);
}

static void mad_send_cq_event(struct ib_cq *cq, void *context)
{
	struct mad_qp *qp = context;

	WRITE_ONCE(qp->send_event, true);
	mad_qp_kick(qp);
}

static void mad_qp_event(struct ib_event *event, void *context)
{
	struct mad_qp *qp = context;

	if (event->event == IB_EVENT_QP_FATAL) {
		WRITE_ONCE(qp->fatal_event, true);
		mad_qp_kick(qp);
	}
}

static void mad_qp_lazy_timer(struct timer_list *timer)
{
	struct mad_qp *qp = container_of(timer, struct mad_qp, lazy_timer);
	unsigned long flags;

	spin_lock_irqsave(&qp->lock, flags);
	if (qp->state != MAD_QP_CLOSED) {
		mad_sq_service(qp);
		qp->sq.epoch++;
		mad_rq_refill(qp);
		if (mad_sq_in_flight(&qp->sq))
			mad_qp_check_later(qp);
	}
	spin_unlock_irqrestore(&qp->lock, flags);
}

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

static int mad_qp_create_verbs(struct mad_qp *qp)
{
	struct ib_device *device = qp->port->device;
	struct ib_cq_init_attr cq_attr = { .cqe = mad_send_queue_size };
	struct ib_qp_init_attr attr = {
		.event_handler = mad_qp_event,
		.qp_context = qp,
		.cap.max_send_wr = mad_send_queue_size,
		.cap.max_recv_wr = mad_recv_queue_size,
		.cap.max_send_sge = 1,
		.cap.max_recv_sge = 1,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = qp->qpn ? IB_QPT_GSI : IB_QPT_SMI,
		.port_num = qp->port->num,
	};
	struct ib_qp *ibqp;

	attr.send_cq = ib_create_cq(device, mad_send_cq_event, NULL, qp, &cq_attr);
	if (IS_ERR(attr.send_cq))
		return PTR_ERR(attr.send_cq);
	qp->sq.cq = attr.send_cq;

	cq_attr.cqe = mad_recv_queue_size;
	attr.recv_cq = ib_create_cq(device, mad_recv_cq_event, NULL, qp, &cq_attr);
	if (IS_ERR(attr.recv_cq))
		return PTR_ERR(attr.recv_cq);
	qp->rq.cq = attr.recv_cq;

	ibqp = ib_create_qp(qp->port->pd, &attr);
	if (IS_ERR(ibqp))
		return PTR_ERR(ibqp);
	qp->ibqp = ibqp;
	return 0;
}

/* Bring a running QP to where nothing arrives and the layer's own sends are gone. */
static void mad_qp_close(struct mad_qp *qp)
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

/* Also undoes a mad_qp_create() that got only part of the way. */
void mad_qp_destroy(struct mad_qp *qp)
{
	if (qp->replier) {
		mad_qp_close(qp);
		ib_unregister_mad_agent(&qp->replier->pub);
	}
	WARN_ON(!RB_EMPTY_ROOT(&qp->index) || !hash_empty(qp->claims));

	timer_delete_sync(&qp->lazy_timer);
	mad_timers_stop(qp);
	if (qp->ibqp)
		ib_destroy_qp(qp->ibqp);
	if (qp->rq.cq)
		ib_destroy_cq(qp->rq.cq);
	if (qp->sq.cq)
		ib_destroy_cq(qp->sq.cq);
	irq_work_sync(&qp->irq_work);
	tasklet_kill(&qp->tasklet);

	mad_rq_free(qp);
	mad_sq_free(qp);
	mad_lane_destroy(&qp->lane);
	kfree(qp);
}

struct mad_qp *mad_qp_create(struct mad_port *port, u8 qpn)
{
	/* hfi1 and qib may post a trap on QP0 from inside a send on QP1. */
	static struct lock_class_key lock_keys[2];
	struct mad_qp *qp;
	int ret;

	qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	if (!qp)
		return ERR_PTR(-ENOMEM);

	spin_lock_init(&qp->lock);
	lockdep_set_class(&qp->lock, &lock_keys[qpn]);
	qp->state = MAD_QP_CLOSED;
	qp->qpn = qpn;
	qp->port = port;
	qp->rebuilt_at = jiffies - 2 * MAD_REBUILD_INTERVAL;
	init_irq_work(&qp->irq_work, mad_qp_irq_work);
	tasklet_setup(&qp->tasklet, mad_qp_tasklet);
	timer_setup(&qp->lazy_timer, mad_qp_lazy_timer, 0);
	INIT_DELAYED_WORK(&qp->repair, mad_qp_repair);
	mad_timers_init(qp);
	mad_lane_init(&qp->lane, NULL);

	ret = mad_lane_attach(&qp->lane, port, NULL) ?:
	      mad_lane_start_thread(&qp->lane, qpn) ?:
	      mad_sq_alloc(qp) ?:
	      mad_rq_alloc(qp) ?:
	      mad_qp_create_verbs(qp) ?:
	      mad_qp_bring_up(qp) ?:
	      mad_replier_create(qp) ?:
	      mad_qp_resume(qp, MAD_QP_CLOSED);
	if (ret) {
		mad_qp_destroy(qp);
		return ERR_PTR(ret);
	}
	return qp;
}
