// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/kcov.h>
#include <sys/mman.h>

#include "kcov.h"
#include "madtest.h"

#define KCOV_PATH	"/sys/kernel/debug/kcov"
#define TRACE_WORDS	(256 * 1024)
#define COUNTER_BITS	14

static uint8_t counters[1 << COUNTER_BITS] ATTRIBUTE(__used__)
	ATTRIBUTE(__section__("__libfuzzer_extra_counters"));

/* Word 0 counts the addresses that follow it. */
static atomic_ulong *own_trace, *remote_trace;
static struct port *_Atomic port;

static int trace_open(atomic_ulong **trace)
{
	int fd = MUST(open(KCOV_PATH, O_RDWR));

	MUST(ioctl(fd, KCOV_INIT_TRACE, TRACE_WORDS));
	*trace = mmap(NULL, TRACE_WORDS * sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	CHECK(*trace != MAP_FAILED);
	return fd;
}

/* A thread can have one trace, and a port takes its handle from the thread that adds it. */
static long own_remote_trace(void *rig)
{
	struct kcov_remote_arg arg = {
		.trace_mode = KCOV_TRACE_PC,
		.area_size = TRACE_WORDS,
		.common_handle = kcov_remote_handle(KCOV_SUBSYSTEM_COMMON, getpid()),
	};

	MUST(ioctl(trace_open(&remote_trace), KCOV_REMOTE_ENABLE, &arg));
	port = port_setup(rig);
	for (;;)
		pause();
	return 0;
}

struct port *kcov_setup(const struct rig *rig)
{
	if (!file_exists(KCOV_PATH))
		skip("the kernel has no kcov");
	task_start(own_remote_trace, (void *)rig);
	WAIT_UNTIL(port);
	MUST(ioctl(trace_open(&own_trace), KCOV_ENABLE, KCOV_TRACE_PC));
	return port;
}

static void count_edges(atomic_ulong *trace)
{
	unsigned long count = trace[0], previous = 0;

	for (unsigned long i = 1; i <= count; i++) {
		uint32_t edge = trace[i] ^ previous >> 1;

		counters[edge * 2654435761U >> (32 - COUNTER_BITS)] = 1;
		previous = trace[i];
	}
	trace[0] = 0;
}

void kcov_collect(void)
{
	count_edges(own_trace);
	count_edges(remote_trace);
}
