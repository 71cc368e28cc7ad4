// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* madctl top: the difference between two listings, as rates. */
#include <time.h>
#include <unistd.h>

#include "madctl.h"

#define SHOWN		10	/* lines of each table; --json has them all */
#define CLEAR_SCREEN	"\033[H\033[J"

static const char *const rate_names[] = { "sent", "received", "retries", "timeouts" };

/* Agents and QPs, each under a key that stays the same between samples. */
struct sample {
	json_object *agents, *qps;
	double seconds;
};

static json_object *by_key(json_object *list)
{
	json_object *table = json_object_new_object(), *item;
	char key[128];

	for_each_item(item, list) {
		snprintf(key, sizeof(key), "%s/%s/%s/%" PRIu64, get_text(item, "device"),
			 get_text(item, "port"), get_text(item, "qp"), get_number(item, "hi_tid"));
		json_object_object_add(table, key, json_object_get(item));
	}
	json_object_put(list);
	return table;
}

static void take_sample(struct sample *sample)
{
	struct timespec now;

	sample->qps = by_key(list_ports());
	sample->agents = by_key(list_agents());
	clock_gettime(CLOCK_MONOTONIC, &now);
	sample->seconds = now.tv_sec + (double)now.tv_nsec / NS_PER_SECOND;
}

static double get_rate(json_object *row, const char *name)
{
	return json_object_get_double(get(get(row, "per_second"), name));
}

/* Adds to @row's rate. A count that fell belongs to a device that was added anew. */
static void add_rate(json_object *row, const char *name, uint64_t now, uint64_t before,
		     double seconds)
{
	double rate = get_rate(row, name) + (now >= before ? now - before : now) / seconds;

	if (!get(row, "per_second"))
		json_object_object_add(row, "per_second", json_object_new_object());
	json_object_object_add(get(row, "per_second"), name, json_object_new_double(rate));
}

static void add_rates(json_object *row, json_object *now, json_object *before, double seconds)
{
	for (size_t i = 0; i < ARRAY_SIZE(rate_names); i++)
		add_rate(row, rate_names[i], get_number(get(now, "counters"), rate_names[i]),
			 get_number(get(before, "counters"), rate_names[i]), seconds);
}

static uint64_t total_drops(json_object *qp)
{
	uint64_t total = 0;

	if (qp) {
		json_object_object_foreach(get(qp, "drops"), reason, count) {
			(void)reason;
			total += json_object_get_uint64(count);
		}
	}
	return total;
}

static json_object *add_row(json_object *report, const char *table, json_object *item)
{
	json_object *row = json_object_new_object();

	if (item) {
		copy_place(row, item);
		put_number(row, "qp", get_number(item, "qp"));
	}
	json_object_array_add(get(report, table), row);
	return row;
}

static json_object *class_row(json_object *report, const char *name)
{
	json_object *row;

	for_each_item(row, get(report, "classes"))
		if (!strcmp(get_text(row, "class_name"), name))
			return row;
	row = add_row(report, "classes", NULL);
	put_text(row, "class_name", name);
	return row;
}

static void report_agent(json_object *report, json_object *now, json_object *before, double seconds)
{
	const char *name = get_text(now, "class_name") ?: "none";
	json_object *row = add_row(report, "agents", now);

	put_number(row, "hi_tid", get_number(now, "hi_tid"));
	put_text(row, "class_name", name);
	json_object_object_add(row, "owner", json_object_get(get(now, "owner")));
	add_rates(row, now, before, seconds);
	add_rates(class_row(report, name), now, before, seconds);
}

static void report_qp(json_object *report, json_object *now, json_object *before, double seconds)
{
	json_object *row = add_row(report, "ports", now), *peer;

	add_rates(row, now, before, seconds);
	add_rate(row, "dropped", total_drops(now), total_drops(before), seconds);
	for_each_item(peer, get(now, "timeout_peers")) {
		row = add_row(report, "timeout_peers", now);
		json_object_object_foreach(peer, key, value)
			json_object_object_add(row, key, json_object_get(value));
	}
}

static double weight(json_object *row)
{
	return get_number(row, "timeouts") + get_rate(row, "sent") + get_rate(row, "received");
}

static int busiest_first(const void *left, const void *right)
{
	double a = weight(*(json_object *const *)left), b = weight(*(json_object *const *)right);

	return (a < b) - (a > b);
}

static json_object *make_report(const struct sample *now, const struct sample *before)
{
	static const char *const tables[] = { "ports", "classes", "agents", "timeout_peers" };
	json_object *report = json_object_new_object();
	double seconds = now->seconds - before->seconds;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		json_object_object_add(report, tables[i], json_object_new_array());
	json_object_object_foreach(now->qps, qp_key, qp)
		report_qp(report, qp, get(before->qps, qp_key), seconds);
	json_object_object_foreach(now->agents, agent_key, agent)
		report_agent(report, agent, get(before->agents, agent_key), seconds);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		json_object_array_sort(get(report, tables[i]), busiest_first);
	return report;
}

static void print_row(json_object *row)
{
	if (get(row, "per_second"))
		for (size_t i = 0; i < ARRAY_SIZE(rate_names); i++)
			printf("%11.1f", get_rate(row, rate_names[i]));
	else
		printf("%11" PRIu64, get_number(row, "timeouts"));
	printf("  ");
	if (get(row, "device")) {
		print_port(row);
		printf(" qp%" PRIu64 " ", get_number(row, "qp"));
	}
	if (get(row, "class_name"))
		printf("class %s", get_text(row, "class_name"));
	else if (get(row, "per_second"))
		printf("(%.1f dropped)", get_rate(row, "dropped"));
	else
		print_peer(row);
	if (get(row, "owner")) {
		printf(": ");
		print_owner(get(row, "owner"));
	}
	putchar('\n');
}

static void print_table(json_object *rows, const char *heading)
{
	printf("%s\n", heading);
	for (size_t i = 0; i < SHOWN && i < json_object_array_length(rows); i++)
		if (weight(json_object_array_get_idx(rows, i)) > 0)
			print_row(json_object_array_get_idx(rows, i));
	putchar('\n');
}

#define RATE_HEADINGS	"     SENT/s RECEIVED/s  RETRIES/s TIMEOUTS/s  "

static void print_report(json_object *report)
{
	if (isatty(STDOUT_FILENO))
		printf(CLEAR_SCREEN);
	print_table(get(report, "ports"), RATE_HEADINGS "PORT");
	print_table(get(report, "classes"), RATE_HEADINGS "CLASS");
	print_table(get(report, "agents"), RATE_HEADINGS "AGENT");
	print_table(get(report, "timeout_peers"), "   TIMEOUTS  PEER");
}

void cmd_top(char **args)
{
	const struct timespec pause = {
		.tv_sec = opt.interval,
		.tv_nsec = (opt.interval - (time_t)opt.interval) * NS_PER_SECOND,
	};
	struct sample before, now;

	take_sample(&now);
	for (long shown = 0; shown != opt.count && !fflush(stdout); shown++) {
		json_object *report;

		before = now;
		nanosleep(&pause, NULL);
		take_sample(&now);
		report = make_report(&now, &before);
		if (opt.json)
			print_json(report, false);
		else
			print_report(report);
		json_object_put(report);
		json_object_put(before.agents);
		json_object_put(before.qps);
	}
}
