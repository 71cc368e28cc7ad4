// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The workloads that the mad_bench module runs through the kernel API. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "bench.h"

int kernel_attach(unsigned int handler_sleep_ms)
{
	struct mad_bench_attach attach = {
		.client.port = opt.client.portnum,
		.server.port = opt.server.portnum,
		.server_lid = opt.server.base_lid,
		.handler_sleep_ms = handler_sleep_ms,
	};
	int fd = open("/dev/mad_bench", O_RDWR);

	if (fd < 0)
		err(1, "/dev/mad_bench (is the mad_bench module loaded?)");
	memcpy(attach.client.device, opt.client.ca_name, sizeof(opt.client.ca_name));
	memcpy(attach.server.device, opt.server.ca_name, sizeof(opt.server.ca_name));
	if (ioctl(fd, MAD_BENCH_ATTACH, &attach))
		err(1, "cannot register the kernel agents");
	return fd;
}

static void kernel_run(int fd, enum mad_bench_op op, unsigned int count)
{
	struct mad_bench_run run = { .op = op, .count = count, .window = opt.window };

	if (ioctl(fd, MAD_BENCH_RUN, &run))
		err(1, "kernel workload");
}

static void measure(enum mad_bench_op op)
{
	int fd = kernel_attach(0);

	kernel_run(fd, MAD_BENCH_PARK, opt.backlog);
	kernel_run(fd, op, opt.count / 8 + opt.window);
	meter_start();
	kernel_run(fd, op, opt.count);
	meter_report(opt.count, 0);
	close(fd);
}

void run_kernel_exchange(const struct traffic *traffic)
{
	measure(MAD_BENCH_EXCHANGE);
}

void run_kernel_cancel(const struct traffic *traffic)
{
	measure(MAD_BENCH_CANCEL);
}
