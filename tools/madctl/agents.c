// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* madctl agents */
#include "madctl.h"

static void print_counts(json_object *counts)
{
	json_object_object_foreach(counts, name, value)
		printf(" %s %s", name, json_object_get_string(value));
}

static void print_agent(json_object *agent)
{
	print_port(agent);
	printf(" qp%" PRIu64 " hi-tid %" PRIu64 ": ", get_number(agent, "qp"),
	       get_number(agent, "hi_tid"));
	print_owner(get(agent, "owner"));
	printf(": ");
	print_registration(agent);
	if (strcmp(get_text(agent, "rmpp"), "none"))
		printf(", %s RMPP", get_text(agent, "rmpp"));
	printf("\n   ");
	print_counts(get(agent, "counters"));
	print_counts(get(agent, "gauges"));
	putchar('\n');
}

static json_object *list_issm_holders(void)
{
	json_object *ports = list_ports(), *holders = json_object_new_array(), *port;

	for_each_item(port, ports) {
		json_object *holder;

		if (!get(port, "issm"))
			continue;
		holder = json_object_new_object();
		copy_place(holder, port);
		json_object_object_add(holder, "owner", json_object_get(get(port, "issm")));
		json_object_array_add(holders, holder);
	}
	json_object_put(ports);
	return holders;
}

void cmd_agents(char **args)
{
	json_object *all = json_object_new_object(), *item;

	json_object_object_add(all, "agents", list_agents());
	json_object_object_add(all, "issm", list_issm_holders());
	if (opt.json) {
		print_json(all, true);
	} else {
		for_each_item(item, get(all, "agents"))
			print_agent(item);
		for_each_item(item, get(all, "issm")) {
			print_port(item);
			printf(" issm: ");
			print_owner(get(item, "owner"));
			putchar('\n');
		}
	}
	json_object_put(all);
}
