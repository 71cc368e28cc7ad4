// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sleeping, which runs the jobs, and the rules of where it is allowed. */
#include <linux/delay.h>

#include "host.h"

bool sleep_interrupted;

/* User Mode Linux calls its interrupts signals. */
int signals_enabled = 1;

int um_set_signals(int enable)
{
	swap(signals_enabled, enable);
	return enable;
}

void block_signals(void)
{
	signals_enabled = 0;
}

void unblock_signals(void)
{
	signals_enabled = 1;
}

void __local_bh_enable_ip(unsigned long ip, unsigned int count)
{
	preempt_count_sub(count);
}

void __might_sleep(const char *file, int line)
{
	if (preempt_count() || irqs_disabled())
		panic("%s:%d: may sleep, in atomic context", file, line);
}

void __might_resched(const char *file, int line, unsigned int offsets)
{
	__might_sleep(file, line);
}

void __might_fault(const char *file, int line)
{
	__might_sleep(file, line);
}

int __cond_resched(void)
{
	return 0;
}

void usleep_range_state(unsigned long min, unsigned long max, unsigned int state)
{
	jobs_run(JOB_TASK, max * NSEC_PER_USEC);
}

/* Only a wake-up ends this, so one that is missing shows. */
void schedule(void)
{
	while (!task_is_running(current)) {
		if (jobs_run_next())
			continue;
		if (current->__state != TASK_INTERRUPTIBLE)
			panic("a task sleeps, and nothing is left to wake it");
		sleep_interrupted = true;
		return;
	}
}

void __init_waitqueue_head(struct wait_queue_head *queue, const char *name,
			   struct lock_class_key *key)
{
	INIT_LIST_HEAD(&queue->head);
}

void init_wait_entry(struct wait_queue_entry *wait, int flags)
{
	wait->private = current;
	INIT_LIST_HEAD(&wait->entry);
}

long prepare_to_wait_event(struct wait_queue_head *queue, struct wait_queue_entry *wait, int state)
{
	if (sleep_interrupted && state == TASK_INTERRUPTIBLE) {
		finish_wait(queue, wait);
		return -ERESTARTSYS;
	}
	list_move(&wait->entry, &queue->head);
	current->__state = state;
	return 0;
}

void finish_wait(struct wait_queue_head *queue, struct wait_queue_entry *wait)
{
	current->__state = TASK_RUNNING;
	list_del_init(&wait->entry);
}

int __wake_up(struct wait_queue_head *queue, unsigned int mode, int nr, void *key)
{
	struct wait_queue_entry *wait;

	list_for_each_entry(wait, &queue->head, entry) {
		struct task_struct *task = wait->private;

		if (task->__state & mode)
			task->__state = TASK_RUNNING;
	}
	return 0;
}

void complete(struct completion *completion)
{
	completion->done++;
}

void wait_for_completion(struct completion *completion)
{
	might_sleep();
	while (!completion->done)
		if (!jobs_run_next())
			panic("a task waits for a completion that cannot come");
	completion->done--;
}

unsigned long wait_for_completion_timeout(struct completion *completion, unsigned long timeout)
{
	wait_for_completion(completion);
	return 1;
}

void __mutex_init(struct mutex *mutex, const char *name, struct lock_class_key *key)
{
	atomic_long_set(&mutex->owner, 0);
}

/* The holder would be further down the stack, and so could never go on. */
void mutex_lock(struct mutex *mutex)
{
	might_sleep();
	CHECK(atomic_long_inc_return(&mutex->owner) == 1);
}

void mutex_unlock(struct mutex *mutex)
{
	CHECK(atomic_long_dec_and_test(&mutex->owner));
}

void down_write(struct rw_semaphore *sem)
{
	might_sleep();
	CHECK(atomic_long_inc_return(&sem->count) == 1);
}

void up_write(struct rw_semaphore *sem)
{
	CHECK(atomic_long_dec_and_test(&sem->count));
}
