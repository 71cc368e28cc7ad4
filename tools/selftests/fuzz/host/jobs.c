// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The clock, and the kernel's ways of running something later. */
#include <linux/irq_work.h>
#include <linux/kthread.h>

#include "host.h"

#define MAX_PENDING	1024
#define MAX_DEPTH	16
#define MAX_RUNS	1000000	/* in one input */

static struct job {
	void *key;
	void (*run)(void *key);
	enum job_context context;
	u64 due;
} pending[MAX_PENDING];

static unsigned int nr_pending, nr_runs;
static u64 now;
typeof(jiffies) jiffies;

/* A job that sleeps has others run on top of it. Each level is a task. */
static struct task_struct tasks[MAX_DEPTH];
static void *running[MAX_DEPTH];
static unsigned int depth;
struct thread_info host_thread;

static void clock_advance(u64 time)
{
	now = max(now, time);
	jiffies = INITIAL_JIFFIES + now / TICK_NSEC;
}

ktime_t ktime_get(void)
{
	return now;
}

unsigned long __msecs_to_jiffies(const unsigned int ms)
{
	return (int)ms < 0 ? MAX_JIFFY_OFFSET : _msecs_to_jiffies(ms);
}

void jobs_reset(void)
{
	static struct signal_struct signal;
	static struct nsproxy namespaces;

	CHECK(!nr_pending);
	nr_runs = 0;
	now = 0;
	clock_advance(NSEC_PER_SEC);
	tasks[0].signal = &signal;
	tasks[0].nsproxy = &namespaces;
	tasks[0].group_leader = tasks;
	tasks[0].stack = &host_thread;
	host_thread.task = tasks;
}

static struct job *job_find(void *key)
{
	for (struct job *job = pending; job < pending + nr_pending; job++)
		if (job->key == key)
			return job;
	return NULL;
}

static bool job_cancel(void *key)
{
	struct job *job = job_find(key);

	if (job)
		memmove(job, job + 1, (pending + --nr_pending - job) * sizeof(*job));
	return job;
}

bool job_add(void *key, void (*run)(void *key), enum job_context context, u64 delay_ns)
{
	if (job_find(key))
		return false;
	CHECK(nr_pending < MAX_PENDING);
	pending[nr_pending++] = (struct job) { key, run, context, now + delay_ns };
	return true;
}

static bool job_is_running(void *key)
{
	for (unsigned int i = 1; i <= depth; i++)
		if (running[i] == key)
			return true;
	return false;
}

static void job_run(struct job job)
{
	static const int counts[] = {
		[JOB_HARDIRQ] = HARDIRQ_OFFSET, [JOB_SOFTIRQ] = SOFTIRQ_OFFSET, [JOB_TASK] = 0,
	};

	CHECK(++nr_runs < MAX_RUNS);
	CHECK(++depth < MAX_DEPTH);
	job_cancel(job.key);
	clock_advance(job.due);
	running[depth] = job.key;
	host_thread.task = &tasks[depth];
	preempt_count_set(counts[job.context]);
	if (job.context == JOB_HARDIRQ)
		local_irq_disable();

	job.run(job.key);

	CHECK(preempt_count() == counts[job.context]);
	CHECK(irqs_disabled() == (job.context == JOB_HARDIRQ));
	local_irq_enable();
	preempt_count_set(0);
	host_thread.task = &tasks[--depth];
}

static bool jobs_run_one(enum job_context last, u64 limit)
{
	struct job *first = NULL;

	might_sleep();
	rcu_run_callbacks();
	for (struct job *job = pending; job < pending + nr_pending; job++)
		if (job->context <= last && job->due <= limit &&
		    (!first || job->due < first->due) && !job_is_running(job->key))
			first = job;
	if (first)
		job_run(*first);
	return first;
}

void jobs_run(enum job_context last, u64 ns)
{
	u64 end = now + ns;

	while (jobs_run_one(last, end))
		;
	clock_advance(end);
}

bool jobs_run_next(void)
{
	return jobs_run_one(JOB_TASK, U64_MAX);
}

void jobs_run_all(void)
{
	while (jobs_run_next())
		;
}

static bool job_flush(void *key)
{
	struct job *job = job_find(key);

	might_sleep();
	CHECK(!job_is_running(key));
	if (job) {
		job->due = now;
		job_run(*job);
	}
	return job;
}

/* Timers */

void init_timer_key(struct timer_list *timer, void (*function)(struct timer_list *),
		    unsigned int flags, const char *name, struct lock_class_key *key)
{
	*timer = (struct timer_list) { .function = function };
}

static void timer_run(void *key)
{
	struct timer_list *timer = key;

	timer->entry.pprev = NULL;
	timer->function(timer);
}

static u64 ns_until(unsigned long jiffy)
{
	return time_after(jiffy, jiffies) ? (jiffy - jiffies) * TICK_NSEC - now % TICK_NSEC : 0;
}

int timer_delete_sync(struct timer_list *timer)
{
	timer->entry.pprev = NULL;
	return job_cancel(timer);
}

int mod_timer(struct timer_list *timer, unsigned long expires)
{
	bool was_pending = job_cancel(timer);

	timer->expires = expires;
	timer->entry.pprev = &timer->entry.next;
	job_add(timer, timer_run, JOB_SOFTIRQ, ns_until(expires));
	return was_pending;
}

void hrtimer_init(struct hrtimer *timer, clockid_t clock, enum hrtimer_mode mode)
{
}

static void hrtimer_run(void *key)
{
	struct hrtimer *timer = key;

	CHECK(timer->function(timer) == HRTIMER_NORESTART);
}

int hrtimer_cancel(struct hrtimer *timer)
{
	return job_cancel(timer);
}

void hrtimer_start_range_ns(struct hrtimer *timer, ktime_t time, u64 slack,
			    const enum hrtimer_mode mode)
{
	job_cancel(timer);
	job_add(timer, hrtimer_run, JOB_HARDIRQ,
		mode & HRTIMER_MODE_REL ? time : max_t(s64, time - now, 0));
}

/* Tasklets and interrupt work */

void tasklet_setup(struct tasklet_struct *tasklet, void (*callback)(struct tasklet_struct *))
{
	*tasklet = (struct tasklet_struct) { .callback = callback };
}

static void tasklet_run(void *key)
{
	struct tasklet_struct *tasklet = key;

	tasklet->state = 0;
	tasklet->callback(tasklet);
}

void __tasklet_schedule(struct tasklet_struct *tasklet)
{
	job_add(tasklet, tasklet_run, JOB_SOFTIRQ, 0);
}

void tasklet_kill(struct tasklet_struct *tasklet)
{
	while (job_flush(tasklet))
		;
}

static void irq_work_call(void *work)
{
	((struct irq_work *)work)->func(work);
}

bool irq_work_queue(struct irq_work *work)
{
	return job_add(work, irq_work_call, JOB_HARDIRQ, 0);
}

void irq_work_sync(struct irq_work *work)
{
	job_flush(work);
}

/* Workqueues */

struct workqueue_struct *alloc_workqueue(const char *fmt, unsigned int flags, int max_active, ...)
{
	return (void *)pending;
}

void destroy_workqueue(struct workqueue_struct *wq)
{
	jobs_run(JOB_TASK, 0);
}

static void work_run(void *key)
{
	struct work_struct *work = key;

	__clear_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(work));
	work->func(work);
}

static bool work_add(struct work_struct *work, u64 delay_ns)
{
	__set_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(work));
	return job_add(work, work_run, JOB_TASK, delay_ns);
}

bool queue_work_on(int cpu, struct workqueue_struct *wq, struct work_struct *work)
{
	return work_add(work, 0);
}

bool queue_delayed_work_on(int cpu, struct workqueue_struct *wq, struct delayed_work *work,
			   unsigned long delay)
{
	return work_add(&work->work, ns_until(jiffies + delay));
}

bool mod_delayed_work_on(int cpu, struct workqueue_struct *wq, struct delayed_work *work,
			 unsigned long delay)
{
	bool was_pending = job_cancel(&work->work);

	queue_delayed_work_on(cpu, wq, work, delay);
	return was_pending;
}

bool cancel_work_sync(struct work_struct *work)
{
	might_sleep();
	CHECK(!job_is_running(work));
	__clear_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(work));
	return job_cancel(work);
}

bool cancel_delayed_work_sync(struct delayed_work *work)
{
	return cancel_work_sync(&work->work);
}

bool flush_work(struct work_struct *work)
{
	return job_flush(work);
}

bool flush_delayed_work(struct delayed_work *work)
{
	return job_flush(&work->work);
}

/* Kernel threads */

struct kthread_worker *kthread_create_worker(unsigned int flags, const char name[], ...)
{
	struct kthread_worker *worker = kzalloc(sizeof(*worker), GFP_KERNEL);

	if (!worker)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&worker->work_list);
	return worker;
}

static void worker_run(void *key)
{
	struct kthread_worker *worker = key;
	struct kthread_work *work;

	while ((work = list_first_entry_or_null(&worker->work_list, struct kthread_work, node))) {
		list_del_init(&work->node);
		work->func(work);
	}
}

bool kthread_queue_work(struct kthread_worker *worker, struct kthread_work *work)
{
	if (!list_empty(&work->node))
		return false;
	list_add_tail(&work->node, &worker->work_list);
	job_add(worker, worker_run, JOB_TASK, 0);
	return true;
}

void kthread_flush_worker(struct kthread_worker *worker)
{
	job_flush(worker);
}

void kthread_destroy_worker(struct kthread_worker *worker)
{
	job_flush(worker);
	job_cancel(worker);
	kfree(worker);
}
