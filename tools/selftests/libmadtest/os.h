/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What cases need from the operating system: time, files, tasks and chance. */
#ifndef MADTEST_OS_H
#define MADTEST_OS_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "check.h"

/*
 * How long to wait for something that must happen: MADTEST_PATIENCE_MS, or 30 s.
 * Only a failure uses it up.
 */
#define PATIENCE_MS	patience_ms()
int patience_ms(void);
/* How long to watch for something that must not happen */
#define QUIET_MS	20

uint64_t now_us(void);
long ms_since(uint64_t start_us);
void sleep_ms(unsigned int ms);

void still_patient(const char *where, const char *cond, uint64_t start_us);
#define WAIT_UNTIL(cond)							\
	for (uint64_t __start = now_us(); !(cond); sleep_ms(2))			\
		still_patient(__HERE, #cond, __start)

/* Returns once the caller is the only task that wants a CPU. */
void wait_until_idle(void);

/* The events that poll() reports within @timeout_ms */
int poll_one(int fd, int events, int timeout_ms);

/* These two return one of a few buffers that each thread uses in turn. */
__printf(1, 2) const char *format(const char *fmt, ...);
const char *file_read(const char *path);

long file_read_number(const char *path);
/* The number after @key in a file of "key value" lines */
long file_read_field(const char *path, const char *key);
void file_write(const char *path, const char *text);
bool file_exists(const char *path);
__printf(1, 2) void shell(const char *fmt, ...);
unsigned long env_number(const char *name, unsigned long otherwise);

/* Writes a file of sysfs or procfs. The old value returns when the case ends. */
void setting_change(const char *path, const char *value);
/* The same for a parameter of the MAD layer, named without its prefix */
void parameter_change(const char *name, unsigned int value);
void settings_init(void);
void settings_restore(void);

void *zalloc(size_t size);
/* Zeroed memory that stays shared across fork() */
void *shared_alloc(size_t size);
/* @size bytes that end where an inaccessible page starts */
void *alloc_before_hole(size_t size);

/* A function running in a thread of its own */
struct task {
	pthread_t thread;
	atomic_int tid;
	atomic_bool done;
	long (*fn)(void *arg);
	void *arg;
	long result;
};

struct task *task_start(long (*fn)(void *arg), void *arg);
/* Returns once the task sleeps in system call number @nr. */
void task_wait_blocked(struct task *task, long nr);
void pid_wait_blocked(pid_t pid, long nr);
/* Sends a signal whose handler does nothing, and waits until it has run. */
void task_interrupt(struct task *task, int sa_flags);
long task_finish(struct task *task);

void pin_to_cpu(int cpu);
void become_realtime(void);

/* The same numbers from the same seed on every machine */
struct rng {
	uint64_t state;
};

uint64_t rng_next(struct rng *rng);
uint32_t rng_below(struct rng *rng, uint32_t limit);

/* Bytes that depend on @seed and their position, and are never zero */
void fill_pattern(void *buf, size_t len, uint32_t seed);

#endif
