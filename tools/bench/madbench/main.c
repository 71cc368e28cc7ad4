// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* madbench: runs one workload between two local ports and prints what it cost. */
#include <getopt.h>
#include <limits.h>

#include "bench.h"

#define MAX_WINDOW	4096
#define MAX_THREADS	16

struct options opt = {
	.count = 1000,
	.window = 1,
	.threads = 1,
	.size = 4096,
	.lids = 1,
};

static const struct workload {
	const char *name;
	void (*run)(const struct traffic *traffic);
	const struct traffic *traffic;
	const char *help;
} workloads[] = {
	{ "smp", run_exchange, &smp_traffic, "directed-route NodeInfo from the next port" },
	{ "local", run_exchange, &local_traffic, "NodeInfo from the client's own port" },
	{ "lids", run_exchange, &lid_traffic, "NodeInfo from --lids LIDs in turn" },
	{ "gmp", run_exchange, &gmp_traffic, "a vendor Get, answered by another process" },
	{ "pma", run_exchange, &pma_traffic, "PortCounters, answered by the driver" },
	{ "path", run_exchange, &path_traffic, "a PathRecord from the running SM" },
	{ "rmpp", run_rmpp, &gmp_traffic, "a table of --size bytes" },
	{ "timeouts", run_timeouts, &gmp_traffic, "requests that all expire at once" },
	{ "register", run_register, NULL, "register and unregister an agent" },
	{ "open", run_open, NULL, "open and close the device" },
	{ "waiting", run_waiting_memory, &gmp_traffic, "kernel memory per waiting request" },
	{ "unread", run_unread_memory, &gmp_traffic, "kernel memory per unread MAD" },
	{ "kernel", run_kernel_exchange, NULL, "a vendor Get between two kernel agents" },
	{ "cancel", run_kernel_cancel, NULL, "post and cancel through the kernel API" },
	{ "latency", run_latency, &smp_traffic, "[flood|sleeper]: an SMP while QP1 is busy" },
	{ "command", run_command, NULL, "-- PROGRAM...: a program that does --count things" },
};

static void usage(FILE *out)
{
	fputs("Usage: madbench [OPTION...] WORKLOAD\n\nWorkloads:\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++)
		fprintf(out, "  %-9s %s\n", workloads[i].name, workloads[i].help);
	fputs("\nOptions:\n"
	      "  -C, --client CA    the device that asks (the first)\n"
	      "  -S, --server CA    the device that answers (the second)\n"
	      "  -n, --count N      operations to measure (1000)\n"
	      "  -w, --window N     requests outstanding in each thread (1)\n"
	      "  -t, --threads N    threads, each with a file of its own (1)\n"
	      "  -1, --shared-file  one file for all the threads\n"
	      "  -b, --backlog N    requests left waiting on the same agent (0)\n"
	      "  -m, --mixed        give the backlog different timeouts\n"
	      "  -s, --size BYTES   length of a table (4096)\n"
	      "  -l, --lids N       number of destinations (1)\n"
	      "\nFigures are per operation. Under 'tools/lab/run --icount', busy_ns is the\n"
	      "number of instructions that the whole system ran.\n", out);
}

static unsigned int argument(unsigned long min, unsigned long max)
{
	char *end;
	unsigned long value = strtoul(optarg, &end, 10);

	if (end == optarg || *end || value < min || value > max)
		errx(2, "'%s' is not a number from %lu to %lu", optarg, min, max);
	return value;
}

/* Port 1 of the device called @name, or else of the @nth in name order. */
static void find_port(umad_port_t *port, const char *name, int nth)
{
	struct umad_device_node *list = umad_get_ca_device_list(), *node;

	umad_sort_ca_device_list(&list, 0);
	for (node = list; node && nth; node = node->next)
		nth--;
	if (!name && !node)
		errx(1, "two InfiniBand devices are needed");
	name = name ?: node->ca_name;
	if (umad_get_port(name, 1, port))
		errx(1, "%s: no such device", name);
	umad_free_ca_device_list(list);
}

int main(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "client", required_argument, NULL, 'C' },
		{ "server", required_argument, NULL, 'S' },
		{ "count", required_argument, NULL, 'n' },
		{ "window", required_argument, NULL, 'w' },
		{ "threads", required_argument, NULL, 't' },
		{ "shared-file", no_argument, NULL, '1' },
		{ "backlog", required_argument, NULL, 'b' },
		{ "mixed", no_argument, NULL, 'm' },
		{ "size", required_argument, NULL, 's' },
		{ "lids", required_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *client = NULL, *server = NULL;
	int c;

	while ((c = getopt_long(argc, argv, "C:S:n:w:t:1b:ms:l:h", long_options, NULL)) != -1) {
		switch (c) {
		case 'C':
			client = optarg;
			break;
		case 'S':
			server = optarg;
			break;
		case 'n':
			opt.count = argument(1, INT_MAX);
			break;
		case 'w':
			opt.window = argument(1, MAX_WINDOW);
			break;
		case 't':
			opt.threads = argument(1, MAX_THREADS);
			break;
		case '1':
			opt.shared_file = true;
			break;
		case 'b':
			opt.backlog = argument(0, INT_MAX);
			break;
		case 'm':
			opt.mixed = true;
			break;
		case 's':
			opt.size = argument(1, 1 << 30);
			break;
		case 'l':
			opt.lids = argument(1, UINT16_MAX);
			break;
		case 'h':
			usage(stdout);
			return 0;
		default:
			return 2;
		}
	}

	for (size_t i = 0; optind < argc && i < ARRAY_SIZE(workloads); i++) {
		if (strcmp(argv[optind], workloads[i].name))
			continue;
		opt.args = argv + optind + 1;
		if (workloads[i].run != run_command) {
			find_port(&opt.client, client, 0);
			find_port(&opt.server, server, 1);
		}
		workloads[i].run(workloads[i].traffic);
		return 0;
	}
	usage(stderr);
	return 2;
}
