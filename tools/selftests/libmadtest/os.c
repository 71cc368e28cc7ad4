// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "os.h"

#define SCRATCH_SIZE	4096
#define SCRATCH_COUNT	8

uint64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

long ms_since(uint64_t start_us)
{
	return (now_us() - start_us) / 1000;
}

void sleep_ms(unsigned int ms)
{
	struct timespec left = { ms / 1000, ms % 1000 * 1000000L };

	while (nanosleep(&left, &left))
		;
}

int patience_ms(void)
{
	static atomic_int ms;

	if (!ms)
		ms = env_number("MADTEST_PATIENCE_MS", 30000);
	return ms;
}

void still_patient(const char *where, const char *cond, uint64_t start_us)
{
	if (ms_since(start_us) > PATIENCE_MS)
		fail_at(where, "%s never came true", cond);
}

void wait_until_idle(void)
{
	for (uint64_t start = now_us(); !strstr(file_read("/proc/loadavg"), " 1/"); usleep(100))
		still_patient(__HERE, "an idle system", start);
}

int poll_one(int fd, int events, int timeout_ms)
{
	struct pollfd pfd = { .fd = fd, .events = events };

	MUST(TEMP_FAILURE_RETRY(poll(&pfd, 1, timeout_ms)));
	return pfd.revents;
}

static char *scratch(void)
{
	static __thread char buffers[SCRATCH_COUNT][SCRATCH_SIZE];
	static __thread unsigned int turn;

	return buffers[turn++ % SCRATCH_COUNT];
}

const char *format(const char *fmt, ...)
{
	char *text = scratch();
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, SCRATCH_SIZE, fmt, args);
	va_end(args);
	return text;
}

static int file_open(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		FAIL("%s: %m", path);
	return fd;
}

const char *file_read(const char *path)
{
	int fd = file_open(path, O_RDONLY);
	char *text = scratch();

	text[MUST(read(fd, text, SCRATCH_SIZE - 1))] = '\0';
	close(fd);
	return text;
}

long file_read_number(const char *path)
{
	return strtol(file_read(path), NULL, 0);
}

long file_read_field(const char *path, const char *key)
{
	const char *field = strstr(file_read(path), key);

	if (!field)
		FAIL("%s has no %s", path, key);
	return strtol(field + strlen(key), NULL, 10);
}

void file_write(const char *path, const char *text)
{
	int fd = file_open(path, O_WRONLY);

	if (write(fd, text, strlen(text)) < 0)
		FAIL("writing %s to %s: %m", text, path);
	close(fd);
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

void shell(const char *fmt, ...)
{
	char *command = scratch();
	va_list args;

	va_start(args, fmt);
	vsnprintf(command, SCRATCH_SIZE, fmt, args);
	va_end(args);
	if (system(command))
		FAIL("%s failed", command);
}

unsigned long env_number(const char *name, unsigned long otherwise)
{
	const char *text = getenv(name);
	unsigned long value;
	char *end;

	if (!text || !*text)
		return otherwise;
	value = strtoul(text, &end, 0);
	if (*end)
		FAIL("%s=%s is not a number", name, text);
	return value;
}

/* Shared with the runner, which puts the values back even after a crash */
static struct {
	unsigned int count;
	struct {
		char path[128];
		char value[64];
	} old[16];
} *settings;

void settings_init(void)
{
	settings = shared_alloc(sizeof(*settings));
}

void setting_change(const char *path, const char *value)
{
	typeof(&settings->old[0]) old = &settings->old[settings->count];

	CHECK(settings->count < ARRAY_SIZE(settings->old));
	snprintf(old->path, sizeof(old->path), "%s", path);
	snprintf(old->value, sizeof(old->value), "%.63s", file_read(path));
	settings->count++;
	file_write(path, value);
}

void parameter_change(const char *name, unsigned int value)
{
	setting_change(format("/sys/module/ib_core/parameters/mad_%s", name), format("%u", value));
}

void settings_restore(void)
{
	while (settings->count) {
		settings->count--;
		file_write(settings->old[settings->count].path,
			   settings->old[settings->count].value);
	}
}

void *zalloc(size_t size)
{
	void *mem = calloc(1, size);

	CHECK(mem);
	return mem;
}

void *shared_alloc(size_t size)
{
	void *mem = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(mem != MAP_FAILED);
	return mem;
}

void *alloc_before_hole(size_t size)
{
	size_t page = getpagesize(), room = (size + page - 1) / page * page;
	void *mem = shared_alloc(room + page);

	MUST(mprotect(mem + room, page, PROT_NONE));
	return mem + room - size;
}

static void *task_main(void *arg)
{
	struct task *task = arg;

	task->tid = gettid();
	task->result = task->fn(task->arg);
	task->done = true;
	return NULL;
}

struct task *task_start(long (*fn)(void *arg), void *arg)
{
	struct task *task = zalloc(sizeof(*task));

	task->fn = fn;
	task->arg = arg;
	CHECK_EQ(pthread_create(&task->thread, NULL, task_main, task), 0);
	return task;
}

void pid_wait_blocked(pid_t pid, long nr)
{
	WAIT_UNTIL(file_read_number(format("/proc/%d/syscall", pid)) == nr &&
		   strstr(file_read(format("/proc/%d/stat", pid)), ") S "));
}

void task_wait_blocked(struct task *task, long nr)
{
	WAIT_UNTIL(task->tid);
	pid_wait_blocked(task->tid, nr);
}

static atomic_bool interrupted;

static void on_interrupt(int sig)
{
	interrupted = true;
}

void task_interrupt(struct task *task, int sa_flags)
{
	struct sigaction action = { .sa_handler = on_interrupt, .sa_flags = sa_flags };

	interrupted = false;
	MUST(sigaction(SIGUSR1, &action, NULL));
	CHECK_EQ(pthread_kill(task->thread, SIGUSR1), 0);
	WAIT_UNTIL(interrupted);
}

long task_finish(struct task *task)
{
	long result;

	CHECK_EQ(pthread_join(task->thread, NULL), 0);
	result = task->result;
	free(task);
	return result;
}

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(sched_setaffinity(0, sizeof(set), &set));
}

void become_realtime(void)
{
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 10 }));
}

/* SplitMix64 */
uint64_t rng_next(struct rng *rng)
{
	uint64_t z = rng->state += 0x9e3779b97f4a7c15ULL;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return z ^ z >> 31;
}

uint32_t rng_below(struct rng *rng, uint32_t limit)
{
	return (rng_next(rng) >> 32) * limit >> 32;
}

void fill_pattern(void *buf, size_t len, uint32_t seed)
{
	struct rng rng = { seed };

	for (size_t at = 0; at < len; at += sizeof(uint64_t)) {
		uint64_t word = rng_next(&rng) | 0x0101010101010101ULL;

		if (len - at >= sizeof(word))
			memcpy(buf + at, &word, sizeof(word));
		else
			memcpy(buf + at, &word, len - at);
	}
}
