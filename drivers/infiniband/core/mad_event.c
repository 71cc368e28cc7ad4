// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP's events and completions, from the interrupt to the queue that each belongs to. */
#include "mad_core.h"

/* Polls of the receive CQ before the tasklet lets others run. */
#define MAD_POLL_ROUNDS		8

/* Poll once. Either CQ may report either kind: qedr has all of QP1's on the receive CQ. */
noinline __flatten int mad_qp_poll(struct mad_qp *qp, struct ib_cq *cq)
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
	mad_intake_flush(&qp->rq.intake);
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
static void mad_qp_kick(struct mad_qp *qp)
{
	if (in_task())
		irq_work_queue(&qp->irq_work);
	else
		tasklet_schedule(&qp->tasklet);
}

/* Have the tasklet see to the send queue. */
void mad_qp_kick_sends(struct mad_qp *qp)
{
	WRITE_ONCE(qp->send_event, true);
	mad_qp_kick(qp);
}

void mad_recv_cq_event(struct ib_cq *cq, void *context)
{
	mad_qp_kick(context);
}

void mad_send_cq_event(struct ib_cq *cq, void *context)
{
	mad_qp_kick_sends(context);
}

void mad_qp_event(struct ib_event *event, void *context)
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

void mad_events_init(struct mad_qp *qp)
{
	init_irq_work(&qp->irq_work, mad_qp_irq_work);
	tasklet_setup(&qp->tasklet, mad_qp_tasklet);
	timer_setup(&qp->lazy_timer, mad_qp_lazy_timer, 0);
}
