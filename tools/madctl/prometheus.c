// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The text exposition format, in which all the samples of a metric come together. */
#include "madctl.h"

#define PREFIX	"ib_mad_"

/* Leaves the braces open for one more label. */
static void start_sample(json_object *qp, const char *name, const char *suffix)
{
	printf(PREFIX "%s%s{device=\"", name, suffix);
	for (const char *c = get_text(qp, "device"); *c; c++) {
		if (strchr("\\\"\n", *c))
			putchar('\\');
		putchar(*c == '\n' ? 'n' : *c);
	}
	printf("\",port=\"%" PRIu64 "\",qp=\"%" PRIu64 "\"", get_number(qp, "port"),
	       get_number(qp, "qp"));
}

static void print_metrics(json_object *qps, const char *section, const char *suffix,
			  const char *type)
{
	json_object *qp = json_object_array_get_idx(qps, 0);

	json_object_object_foreach(get(qp, section), name, unused) {
		(void)unused;
		printf("# HELP " PREFIX "%s%s The %s '%s' of madctl(8).\n", name, suffix, type, name);
		printf("# TYPE " PREFIX "%s%s %s\n", name, suffix, type);
		for_each_item(qp, qps) {
			start_sample(qp, name, suffix);
			printf("} %" PRIu64 "\n", get_number(get(qp, section), name));
		}
	}
}

static void print_drops(json_object *qp)
{
	json_object_object_foreach(get(qp, "drops"), reason, count) {
		start_sample(qp, "dropped", "_total");
		printf(",reason=\"%s\"} %s\n", reason, json_object_get_string(count));
	}
}

static void print_histogram(json_object *qp)
{
	json_object *times = get(qp, "response_times"), *bucket;
	uint64_t total = 0;

	for_each_item(bucket, get(times, "buckets")) {
		total += get_number(bucket, "count");
		start_sample(qp, "response_seconds", "_bucket");
		if (get(bucket, "below_us"))
			printf(",le=\"%.9g\"", get_number(bucket, "below_us") / 1e6);
		else
			printf(",le=\"+Inf\"");
		printf("} %" PRIu64 "\n", total);
	}
	start_sample(qp, "response_seconds", "_sum");
	printf("} %.9f\n", (double)get_number(times, "sum_ns") / NS_PER_SECOND);
	start_sample(qp, "response_seconds", "_count");
	printf("} %" PRIu64 "\n", total);
}

void print_prometheus(json_object *qps)
{
	json_object *qp;

	if (!json_object_array_length(qps))
		return;
	print_metrics(qps, "counters", "_total", "counter");
	print_metrics(qps, "gauges", "", "gauge");

	puts("# HELP " PREFIX "dropped_total MADs discarded, by reason.");
	puts("# TYPE " PREFIX "dropped_total counter");
	for_each_item(qp, qps)
		print_drops(qp);

	puts("# HELP " PREFIX "response_seconds Time from a request to its response.");
	puts("# TYPE " PREFIX "response_seconds histogram");
	for_each_item(qp, qps)
		print_histogram(qp);
}
