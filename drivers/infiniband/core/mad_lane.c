// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Lanes: queues of received MADs and completions, worked through in order by one
 * task at a time. "Contexts" in mad_core.h says who runs which.
 */
#include "mad_core.h"

/* Batches that a worker runs before it lets other work have a turn. */
#define MAD_LANE_WORK_RUNS	8

/* A channel's user who is this far behind gets help at once. */
#define MAD_LANE_BEHIND		1024

/* A QP's thread that is busy for longer than this is serving a flood. */
#define MAD_LANE_FLOOD_MS	4

static void mad_lane_wake(struct mad_lane *lane)
{
	/* Without a key, so that nobody takes the wake-up itself for readiness. */
	if (lane->channel && wq_has_sleeper(&lane->channel->wait))
		wake_up(&lane->channel->wait);
}

static noinline void mad_lane_make_urgent(struct mad_lane *lane)
{
	lockdep_assert_held(&lane->lock);

	if (!lane->urgent && !lane->runner) {
		if (lane->thread)
			kthread_queue_work(lane->thread, &lane->thread_work);
		else
			queue_work(mad_wq, &lane->work);
	}
	lane->urgent = true;
}

/*
 * Whether the lane may be left for the channel's user to run. A waiting peer is
 * trusted only to a user who is on the wait queue, and has been prompt so far.
 */
static bool mad_lane_may_wait(const struct mad_lane *lane, bool peer_waits)
{
	struct mad_channel *channel = lane->channel;

	if (!channel || !channel->user_runs_lane || lane->nr_staged > MAD_LANE_BEHIND)
		return false;
	return !peer_waits || (wq_has_sleeper(&channel->wait) && !READ_ONCE(channel->user_is_late));
}

/* Move the entries of @intake to its lane. */
void mad_intake_flush(struct mad_intake *intake)
{
	struct mad_lane *lane = intake->lane;
	unsigned long flags;
	bool first;

	if (!intake->count)
		return;

	spin_lock_irqsave(&lane->lock, flags);
	first = !lane->nr_staged;
	list_splice_tail_init(&intake->entries, &lane->staged);
	WRITE_ONCE(lane->nr_staged, lane->nr_staged + intake->count);

	if (mad_lane_may_wait(lane, intake->peer_waits)) {
		mad_lazy_timer_set(&lane->channel->backstop, first);
		if (first && !lane->runner)
			mad_lane_wake(lane);
	} else {
		mad_lane_make_urgent(lane);
	}
	spin_unlock_irqrestore(&lane->lock, flags);

	intake->count = 0;
	intake->peer_waits = false;
}

/* Add one entry to a QP's lane. */
noinline void mad_lane_stage(struct mad_lane *lane, struct mad_entry *entry)
{
	unsigned long flags;

	spin_lock_irqsave(&lane->lock, flags);
	list_add_tail(&entry->link, &lane->staged);
	WRITE_ONCE(lane->nr_staged, lane->nr_staged + 1);
	mad_lane_make_urgent(lane);
	spin_unlock_irqrestore(&lane->lock, flags);
}

/* Have what is staged dealt with soon, whoever calls or does not. False if nothing is. */
bool mad_lane_hurry(struct mad_lane *lane)
{
	unsigned long flags;
	bool staged;

	spin_lock_irqsave(&lane->lock, flags);
	staged = lane->nr_staged;
	if (staged)
		mad_lane_make_urgent(lane);
	spin_unlock_irqrestore(&lane->lock, flags);
	return staged;
}

static bool mad_lane_claim(struct mad_lane *lane, struct list_head *batch)
{
	struct list_head *last = &lane->staged;
	unsigned int i, n;

	spin_lock_irq(&lane->lock);
	n = lane->runner ? 0 : min_t(unsigned int, lane->nr_staged, MAD_LANE_BATCH);
	if (n) {
		for (i = 0; i < n; i++)
			last = last->next;
		list_cut_position(batch, &lane->staged, last);
		WRITE_ONCE(lane->nr_staged, lane->nr_staged - n);
		WRITE_ONCE(lane->runner, current);
	}
	spin_unlock_irq(&lane->lock);
	return n;
}

/* Returns true if more is staged. A worker sees to that itself. */
static bool mad_lane_release(struct mad_lane *lane, bool is_worker)
{
	bool more;

	spin_lock_irq(&lane->lock);
	WRITE_ONCE(lane->runner, NULL);
	more = lane->nr_staged;
	if (!more)
		lane->urgent = false;
	else if (lane->urgent && !is_worker)
		queue_work(mad_wq, &lane->work);

	if (lane->wake_owed || (more && !is_worker))
		mad_lane_wake(lane);
	lane->wake_owed = false;
	spin_unlock_irq(&lane->lock);
	return more;
}

static noinline __flatten bool mad_lane_run_batch(struct mad_lane *lane, bool is_worker)
{
	struct mad_entry *entry, *next;
	struct list_head batch;

	if (!mad_lane_claim(lane, &batch))
		return false;

	list_for_each_entry_safe(entry, next, &batch, link) {
		if (entry->type == MAD_ENTRY_RECV) {
			mad_recv_dispatch(lane, entry_to_recv(entry));
		} else {
			/* The handler may wait for somebody who is unregistering that agent. */
			mad_lane_drop_agent(lane);
			mad_send_complete(entry_to_send(entry));
		}
	}
	mad_lane_drop_agent(lane);
	return mad_lane_release(lane, is_worker);
}

/* Run one batch, unless another task is at it. Returns true if there is more. */
bool mad_lane_run(struct mad_lane *lane)
{
	return mad_lane_run_batch(lane, false);
}

static void mad_lane_work(struct work_struct *work)
{
	struct mad_lane *lane = container_of(work, struct mad_lane, work);
	int runs = MAD_LANE_WORK_RUNS;

	kcov_remote_start_common(lane->port->kcov_handle);
	while (mad_lane_run_batch(lane, true)) {
		cond_resched();
		if (!--runs) {
			queue_work(mad_wq, work);
			break;
		}
	}
	kcov_remote_stop();
}

/* Like an interrupt's thread, a QP's goes ahead of programs, and QP0's ahead of QP1's. */
static void mad_lane_raise_thread(struct mad_lane *lane)
{
	if (container_of(lane, struct mad_qp, lane)->qpn)
		sched_set_fifo_low(lane->thread->task);
	else
		sched_set_fifo(lane->thread->task);
}

/* A flood must not starve the programs, so while one lasts the thread is their equal. */
static void mad_lane_thread_work(struct kthread_work *work)
{
	struct mad_lane *lane = container_of(work, struct mad_lane, thread_work);
	unsigned long start = jiffies;
	bool lowered = false;

	kcov_remote_start_common(lane->port->kcov_handle);
	while (mad_lane_run_batch(lane, true)) {
		if (!lowered && time_after(jiffies, start + msecs_to_jiffies(MAD_LANE_FLOOD_MS))) {
			sched_set_normal(current, 0);
			lowered = true;
		}
		cond_resched();
	}
	if (lowered)
		mad_lane_raise_thread(lane);
	kcov_remote_stop();
}

/*
 * Give a QP's lane a thread of its own. Waking it costs less than queueing work,
 * and it is there when memory is short.
 */
int mad_lane_start_thread(struct mad_lane *lane, u8 qpn)
{
	struct kthread_worker *thread;

	thread = kthread_run_worker(0, "ib_mad/%u:%u:%u", lane->port->device->index,
				    lane->port->num, qpn);
	if (IS_ERR(thread))
		return PTR_ERR(thread);

	kthread_init_work(&lane->thread_work, mad_lane_thread_work);
	lane->thread = thread;
	mad_lane_raise_thread(lane);
	return 0;
}

void mad_lane_init(struct mad_lane *lane, struct mad_channel *channel)
{
	spin_lock_init(&lane->lock);
	INIT_LIST_HEAD(&lane->staged);
	if (channel)
		INIT_WORK(&lane->work, mad_lane_work);
	lane->channel = channel;
}

/* Make the lane ready for the MADs of @port, to be charged to @memcg if there is one. */
int mad_lane_attach(struct mad_lane *lane, struct mad_port *port, struct mem_cgroup *memcg)
{
	mad_pools_init(lane, port, memcg);
	lane->output = mad_send_blank(lane, GFP_KERNEL);
	if (!lane->output)
		return -ENOMEM;

	lane->port = port;
	return 0;
}

static bool mad_lane_is_quiet(struct mad_lane *lane)
{
	bool quiet;

	spin_lock_irq(&lane->lock);
	quiet = !lane->nr_staged && !lane->runner;
	if (lane->nr_staged)
		mad_lane_make_urgent(lane);
	lane->wake_owed |= !quiet;
	spin_unlock_irq(&lane->lock);
	return quiet;
}

/* Wait until the lane is empty and at rest. Nothing new arrives for it. */
void mad_lane_quiesce(struct mad_lane *lane)
{
	if (lane->thread) {
		kthread_flush_worker(lane->thread);
		return;
	}

	wait_event(lane->channel->wait, mad_lane_is_quiet(lane));
	while (flush_work(&lane->work))
		;
}

void mad_lane_destroy(struct mad_lane *lane)
{
	if (lane->thread)
		kthread_destroy_worker(lane->thread);
	if (lane->output)
		mad_send_recycle(lane, lane->output);
	mad_pools_drain(lane);
}
