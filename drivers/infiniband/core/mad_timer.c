// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The deadlines of a QP's sends. They share one timer, which is moved only to an
 * earlier time: while requests are answered it fires once in a timeout period,
 * finds nothing due and is set to the earliest deadline of the moment.
 *
 * Deadlines are sorted only when the timer fires, which most sends never see.
 */
#include "mad_core.h"

/*
 * How late the timer may be, so that it serves many sends at once. libibmad
 * retries only if the report comes within a millisecond of its deadline.
 */
#define MAD_TIMER_SLACK_NS	(250 * NSEC_PER_USEC)

/* Sends sorted or expired in one hold of the lock. */
#define MAD_EXPIRE_BATCH	64

static void mad_timers_arm(struct mad_timers *timers, ktime_t due)
{
	timers->due = due;
	hrtimer_start_range_ns(&timers->hrtimer, due, MAD_TIMER_SLACK_NS, HRTIMER_MODE_ABS);
}

void mad_timer_start(struct mad_qp *qp, struct mad_send *send, ktime_t deadline)
{
	struct mad_timers *timers = &qp->timers;

	lockdep_assert_held(&qp->lock);

	mad_timer_cancel(qp, send);
	send->timer.expires = deadline;
	send->timer_state = MAD_TIMER_UNSORTED;
	hlist_add_head(&send->timer_link, &timers->unsorted);
	if (ktime_before(deadline, timers->due))
		mad_timers_arm(timers, deadline);
}

/* The response may have come in time and be waiting for the file's owner to call. */
static bool mad_timer_grace(struct mad_qp *qp, struct mad_send *send, ktime_t now)
{
	struct mad_channel *channel = mad_send_agent(send)->channel;

	if (!channel || send->graced)
		return false;
	if (!READ_ONCE(channel->lane.nr_staged) && !READ_ONCE(channel->lane.runner))
		return false;

	send->graced = true;
	mad_lane_hurry(&channel->lane);
	mad_timer_start(qp, send, ktime_add_ms(now, MAD_LAZY_MS));
	return true;
}

static bool mad_timers_sort_one(struct mad_timers *timers)
{
	struct mad_send *send = hlist_entry_safe(timers->unsorted.first, struct mad_send,
						 timer_link);

	if (!send)
		return false;

	__hlist_del(&send->timer_link);
	timerqueue_init(&send->timer);
	timerqueue_add(&timers->queue, &send->timer);
	send->timer_state = MAD_TIMER_SORTED;
	return true;
}

/* Returns true if more may be due. Otherwise the timer is set for the next. */
static bool mad_timers_expire(struct mad_qp *qp)
{
	struct mad_timers *timers = &qp->timers;
	struct timerqueue_node *next;
	ktime_t now = ktime_get();
	struct mad_send *send;
	int n;

	for (n = 0; n < MAD_EXPIRE_BATCH; n++) {
		if (mad_timers_sort_one(timers))
			continue;

		next = timerqueue_getnext(&timers->queue);
		if (!next) {
			timers->due = KTIME_MAX;
			return false;
		}
		if (ktime_after(next->expires, now)) {
			mad_timers_arm(timers, next->expires);
			return false;
		}

		send = container_of(next, struct mad_send, timer);
		mad_timer_cancel(qp, send);
		if (!mad_timer_grace(qp, send, now))
			mad_send_expire(qp, send);
	}
	return true;
}

static void mad_timers_work(struct work_struct *work)
{
	struct mad_qp *qp = container_of(work, struct mad_qp, timers.work);
	unsigned long flags;
	bool more;

	do {
		spin_lock_irqsave(&qp->lock, flags);
		more = mad_timers_expire(qp);
		mad_qp_unlock(qp, flags);
		cond_resched();
	} while (more);
}

static enum hrtimer_restart mad_timers_fire(struct hrtimer *hrtimer)
{
	queue_work(mad_timeout_wq, &container_of(hrtimer, struct mad_timers, hrtimer)->work);
	return HRTIMER_NORESTART;
}

void mad_timers_init(struct mad_qp *qp)
{
	struct mad_timers *timers = &qp->timers;

	timerqueue_init_head(&timers->queue);
	compat_hrtimer_setup(&timers->hrtimer, mad_timers_fire, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	INIT_WORK(&timers->work, mad_timers_work);
	timers->due = KTIME_MAX;
}

/* No send is left, so the work will not set the timer again. */
void mad_timers_stop(struct mad_qp *qp)
{
	hrtimer_cancel(&qp->timers.hrtimer);
	cancel_work_sync(&qp->timers.work);
}
