/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * As much of a kernel as the MAD layer needs to run in an ordinary process.
 *
 * There is one thread and a clock that moves only when told to. Timers, tasklets
 * and work items are jobs on one list. They run between the fuzzer's operations,
 * and inside any call that sleeps.
 */
#ifndef FUZZ_HOST_H
#define FUZZ_HOST_H

#include <linux/cdev.h>

/* What memory holds before it is written. The compiler fills the stack with it too. */
#define POISON	0xaa

#define CHECK(cond)	((cond) ? (void)0 : panic("%s:%d: %s is false", __FILE__, __LINE__, #cond))

/* From the C library and the sanitizer, whose headers cannot be mixed with the kernel's */
void *malloc(size_t size);
void free(void *object);
void __noreturn abort(void);
int atoi(const char *text);
int atexit(void (*function)(void));
__printf(2, 3) int dprintf(int fd, const char *fmt, ...);
__printf(2, 0) int vdprintf(int fd, const char *fmt, va_list args);
int __lsan_do_recoverable_leak_check(void);
void __asan_poison_memory_region(const void *start, size_t len);
void __asan_unpoison_memory_region(const void *start, size_t len);

/* jobs.c */
enum job_context { JOB_HARDIRQ, JOB_SOFTIRQ, JOB_TASK };

/* Does nothing, and returns false, if the job for @key is pending already. */
bool job_add(void *key, void (*run)(void *key), enum job_context context, u64 delay_ns);
/* Runs the jobs, up to those of context @last, that fall due in the next @ns. */
void jobs_run(enum job_context last, u64 ns);
void jobs_run_all(void);
/* Runs the next job, whenever it is due. Returns false if there is none. */
bool jobs_run_next(void);
void jobs_reset(void);

/* sleep.c: a sleep that nothing was left to end, and that a signal ended instead */
extern bool sleep_interrupted;

/* memory.c */
extern long live_objects;
/* The only memory that user copies may touch */
void user_memory_set(const void *start, size_t len);
void rcu_run_callbacks(void);
/* Has @count allocations, user copies and driver calls fail, starting with the @nth from now. */
void faults_set(unsigned int nth, unsigned int count);
bool fault_strikes(void);

/* module.c */
enum node_kind { NODE_UMAD, NODE_ISSM };

struct open_file {
	struct file file;
	struct inode inode;
	struct device *dev;
};

bool node_open(enum node_kind node, struct open_file *open);
void node_close(struct open_file *open);
void parameter_set(const char *name, const char *value);

#endif
