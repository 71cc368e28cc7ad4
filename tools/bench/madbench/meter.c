// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Whole-system cost. When QEMU counts instructions its clock advances one
 * nanosecond for each, so the time that the CPU was not idle is the number of
 * instructions run, whoever ran them.
 */
#include <inttypes.h>
#include <time.h>

#include "../../lab/profile/mark.h"
#include "bench.h"

/* Long enough for RCU callbacks and other deferred work to run. */
#define SETTLE_NS	(50 * NS_PER_MS)

static int64_t busy_at_start, sampling_cost;
static uint64_t started_ns;

uint64_t now_ns(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000 * NS_PER_MS + ts.tv_nsec;
}

void sleep_ns(uint64_t ns)
{
	struct timespec ts = {
		.tv_sec = ns / (1000 * NS_PER_MS),
		.tv_nsec = ns % (1000 * NS_PER_MS),
	};

	nanosleep(&ts, NULL);
}

static FILE *open_file(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	if (!file)
		err(1, "%s", path);
	return file;
}

/* Adds up the first number after each line's @label in a /proc file. */
static int64_t sum_field(const char *path, const char *const labels[2])
{
	FILE *file = open_file(path, "r");
	char line[256];
	int64_t sum = 0;

	while (fgets(line, sizeof(line), file)) {
		const char *text = line + strspn(line, " ");

		for (int i = 0; i < 2; i++)
			if (!strncmp(text, labels[i], strlen(labels[i])))
				sum += strtoll(strpbrk(text, "0123456789"), NULL, 10);
	}
	fclose(file);
	return sum;
}

/* /proc/stat has the same figures, but only in hundredths of a second. */
static int64_t settled_busy_ns(void)
{
	static const char *const idle[] = { ".idle_sleeptime", ".iowait_sleeptime" };
	int64_t now;

	sleep_ns(SETTLE_NS);
	now = now_ns();
	return now - sum_field("/proc/timer_list", idle);
}

void meter_start(void)
{
	busy_at_start = settled_busy_ns();
	sampling_cost = INT64_MAX;
	for (int i = 0; i < 3; i++) {
		int64_t busy = settled_busy_ns();

		if (busy - busy_at_start < sampling_cost)
			sampling_cost = busy - busy_at_start;
		busy_at_start = busy;
	}
	profile_start();
	started_ns = now_ns();
}

/* Elapsed time counts from @since_ns, or from meter_start() if that is 0. */
void meter_report(unsigned int operations, uint64_t since_ns)
{
	double elapsed = now_ns() - (since_ns ?: started_ns);
	double busy;

	profile_stop();
	busy = settled_busy_ns() - busy_at_start - sampling_cost;
	if (sysconf(_SC_NPROCESSORS_ONLN) == 1)
		printf("busy_ns=%.0f ", busy / operations);
	printf("elapsed_ns=%.0f per_second=%.0f\n", elapsed / operations,
	       operations * 1e9 / elapsed);
}

/* Bytes in free pages, those cached for each CPU included. */
int64_t free_memory(void)
{
	static const char *const free_pages[] = { "pages free", "count:" };
	FILE *refresh;

	sleep_ns(20 * SETTLE_NS);
	refresh = open_file("/proc/sys/vm/stat_refresh", "w");
	fputs("1\n", refresh);
	fclose(refresh);
	return sum_field("/proc/zoneinfo", free_pages) * getpagesize();
}
