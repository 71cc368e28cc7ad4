// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* madctl stats: a block for each port, with a column for each of its QPs. */
#include "madctl.h"

#define LABEL		"  %-28s"
#define CELL		" %14" PRIu64

struct port {
	int count;
	struct json_object *qps[2];
};

static void print_section(const struct port *port, const char *section, const char *prefix)
{
	json_object_object_foreach(get(port->qps[0], section), name, unused) {
		char label[64];

		(void)unused;
		snprintf(label, sizeof(label), "%s%s", prefix, name);
		printf(LABEL, label);
		for (int i = 0; i < port->count; i++)
			printf(CELL, get_number(get(port->qps[i], section), name));
		putchar('\n');
	}
}

static json_object *bucket_of(json_object *qp, size_t n)
{
	return json_object_array_get_idx(get(get(qp, "response_times"), "buckets"), n);
}

static void print_bucket(const struct port *port, size_t n)
{
	bool last = n == IB_MAD_LATENCY_BUCKETS - 1;
	double us = get_number(bucket_of(port->qps[0], n - last), "below_us");
	char label[64];

	if (!get_number(bucket_of(port->qps[0], n), "count") &&
	    !get_number(bucket_of(port->qps[port->count - 1], n), "count"))
		return;
	snprintf(label, sizeof(label), "answered %s %.3g %s", last ? "after" : "within",
		 us < 1e3 ? us : us < 1e6 ? us / 1e3 : us / 1e6,
		 us < 1e3 ? "us" : us < 1e6 ? "ms" : "s");
	printf(LABEL, label);
	for (int i = 0; i < port->count; i++)
		printf(CELL, get_number(bucket_of(port->qps[i], n), "count"));
	putchar('\n');
}

static void print_block(const struct port *port)
{
	json_object *peer;

	print_port(port->qps[0]);
	printf("\n" LABEL, "");
	for (int i = 0; i < port->count; i++)
		printf(" %14s", get_number(port->qps[i], "qp") ? "QP1" : "QP0");
	putchar('\n');
	print_section(port, "counters", "");
	print_section(port, "gauges", "");
	print_section(port, "drops", "dropped: ");
	for (size_t n = 0; n < IB_MAD_LATENCY_BUCKETS; n++)
		print_bucket(port, n);

	for (int i = 0; i < port->count; i++) {
		for_each_item(peer, get(port->qps[i], "timeout_peers")) {
			printf("  timeouts on QP%" PRIu64 " to ", get_number(port->qps[i], "qp"));
			print_peer(peer);
			printf(": %" PRIu64 "\n", get_number(peer, "timeouts"));
		}
	}
}

static void print_blocks(json_object *qps)
{
	struct port port;

	for (size_t i = 0; i < json_object_array_length(qps); i += port.count) {
		port.qps[0] = json_object_array_get_idx(qps, i);
		port.qps[1] = json_object_array_get_idx(qps, i + 1);
		port.count = same_port(port.qps[0], port.qps[1]) ? 2 : 1;
		if (i)
			putchar('\n');
		print_block(&port);
	}
}

void cmd_stats(char **args)
{
	json_object *qps = list_ports();

	if (opt.json)
		print_json(qps, true);
	else if (opt.prometheus)
		print_prometheus(qps);
	else
		print_blocks(qps);
	json_object_put(qps);
}
