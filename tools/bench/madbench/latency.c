// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How long an SMP takes while QP1 of the same two ports is kept busy. */
#include <inttypes.h>
#include <sched.h>

#include "bench.h"

#define FLOOD_WINDOW		256
#define HANDLER_SLEEP_MS	20
#define MEAN_GAP_NS		(1 * NS_PER_MS)

static void keep_asking(const struct traffic *traffic, unsigned int window)
{
	struct client client;

	client_open(&client, traffic);
	client_exchange(&client, window, window);
	helper_ready();
	client_exchange(&client, UINT32_MAX, window);
}

static void flood(void *unused)
{
	keep_asking(&pma_traffic, FLOOD_WINDOW);
}

static void feed_sleeping_handler(void *unused)
{
	kernel_attach(HANDLER_SLEEP_MS);
	keep_asking(&gmp_traffic, 1);
}

static int compare_times(const void *a, const void *b)
{
	const uint64_t *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static pid_t start_disturbance(const char *name)
{
	if (!name)
		return 0;
	if (!strcmp(name, "flood"))
		return helper_start(flood, NULL);
	if (!strcmp(name, "sleeper"))
		return helper_start(feed_sleeping_handler, NULL);
	errx(2, "latency: '%s' is neither flood nor sleeper", name);
}

void run_latency(const struct traffic *traffic)
{
	const struct sched_param priority = { .sched_priority = 1 };
	uint64_t *times = zalloc(opt.count * sizeof(*times));
	pid_t disturbance = start_disturbance(opt.args[0]);
	struct client client;

	/* Waiting for the CPU behind the flooding process is not the layer's doing. */
	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "sched_setscheduler");
	client_open(&client, traffic);
	client_exchange(&client, 1, 1);

	for (unsigned int i = 0; i < opt.count; i++) {
		sleep_ns(random() % (2 * MEAN_GAP_NS));
		times[i] = now_ns();
		client_exchange(&client, 1, 1);
		times[i] = now_ns() - times[i];
	}

	if (disturbance)
		helper_stop(disturbance);
	qsort(times, opt.count, sizeof(*times), compare_times);
	printf("median_ns=%" PRIu64 " p99_ns=%" PRIu64 "\n", times[opt.count / 2],
	       times[opt.count * 99ULL / 100]);
	free(times);
}
