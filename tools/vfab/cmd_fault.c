// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Commands that plant faults in the running fabric. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "vfab.h"

#define PPM_PER_PERCENT	(VFAB_PPM / 100.0)

enum link_setting { DOWN, LOSS, DUPLICATE, REORDER, DELAY, SEED, LINK_SETTINGS };

static const char *const link_names[LINK_SETTINGS + 1] = {
	"down", "loss", "duplicate", "reorder", "delay_us", "seed",
};

static const char *const counter_names[VFAB_CNT_COUNT + 1] = {
	[VFAB_CNT_SYMBOL_ERRORS]		= "symbol_errors",
	[VFAB_CNT_LINK_RECOVERIES]		= "link_recoveries",
	[VFAB_CNT_LINK_DOWNED]			= "link_downed",
	[VFAB_CNT_RCV_ERRORS]			= "rcv_errors",
	[VFAB_CNT_RCV_REMOTE_ERRORS]		= "rcv_remote_errors",
	[VFAB_CNT_RCV_RELAY_ERRORS]		= "rcv_relay_errors",
	[VFAB_CNT_XMIT_DISCARDS]		= "xmit_discards",
	[VFAB_CNT_XMIT_CONSTRAINT_ERRORS]	= "xmit_constraint_errors",
	[VFAB_CNT_RCV_CONSTRAINT_ERRORS]	= "rcv_constraint_errors",
	[VFAB_CNT_LINK_INTEGRITY_ERRORS]	= "link_integrity_errors",
	[VFAB_CNT_BUFFER_OVERRUNS]		= "buffer_overruns",
	[VFAB_CNT_VL15_DROPPED]			= "vl15_dropped",
};

/* Descriptions hold colons, so the port is after the last one. */
static uint32_t find_port(const struct topo *topo, char *name, uint32_t *port)
{
	char *colon = strrchr(name, ':');
	uint32_t node;

	if (!colon)
		errx(EXIT_USAGE, "expected NODE:PORT, not \"%s\"", name);
	*colon = '\0';
	node = topo_find(topo, name);
	*colon = ':';
	*port = parse_number("the port", colon + 1, !topo_is_switch(topo, node),
			     topo->specs[node].num_ports);
	return node;
}

static uint32_t parse_percent(const char *what, const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || (*end && strcmp(end, "%")) || !(percent >= 0 && percent <= 100) ||
	    (percent && percent * PPM_PER_PERCENT < 0.5))
		errx(EXIT_USAGE, "%s must be 0 or a percentage from 0.0001 to 100, not \"%s\"",
		     what, text);
	return percent * PPM_PER_PERCENT + 0.5;
}

static void parse_link_setting(char *word, int64_t *values)
{
	enum link_setting setting;
	const char *text;

	if (!strcmp(word, "up") || !strcmp(word, "down")) {
		values[DOWN] = *word == 'd';
		return;
	}
	text = split_setting(word);
	setting = LOSS + parse_word("setting", word, &link_names[LOSS]);
	if (setting == DELAY)
		values[setting] = parse_number(word, text, 0, VFAB_MAX_DELAY_US);
	else if (setting == SEED)
		values[setting] = parse_number(word, text, 0, UINT32_MAX);
	else
		values[setting] = parse_percent(word, text);
}

static void get_link(struct vfab_link *link)
{
	if (control(VFAB_IOC_GET_LINK, link))
		err(1, "cannot read the link");
}

/* A negative value leaves that setting as it is. */
static void change_link(uint32_t node, uint32_t port, const int64_t *values)
{
	struct vfab_link link = { .node = node, .port = port };
	uint32_t *fields[LINK_SETTINGS] = {
		&link.down, &link.loss_ppm, &link.duplicate_ppm, &link.reorder_ppm,
		&link.delay_us, &link.seed,
	};

	get_link(&link);
	for (int i = 0; i < LINK_SETTINGS; i++)
		if (values[i] >= 0)
			*fields[i] = values[i];
	if (control(VFAB_IOC_SET_LINK, &link))
		err(1, "cannot change the link");
}

static void change_all_links(const struct topo *topo, const int64_t *values)
{
	for (uint32_t node = 0; node < topo->num_nodes; node++)
		for (unsigned int i = 1; i <= topo->specs[node].num_ports; i++)
			if (is_cabled(topo_port(topo, node, i)) &&
			    topo_port(topo, node, i)->peer_node >= node)
				change_link(node, i, values);
}

static void print_link(uint32_t node, uint32_t port)
{
	struct vfab_link link = { .node = node, .port = port };

	get_link(&link);
	printf("%s loss=%g duplicate=%g reorder=%g delay_us=%u seed=%u\n",
	       link.down ? "down" : "up", link.loss_ppm / PPM_PER_PERCENT,
	       link.duplicate_ppm / PPM_PER_PERCENT, link.reorder_ppm / PPM_PER_PERCENT,
	       link.delay_us, link.seed);
}

void cmd_link(int argc, char **argv)
{
	int64_t values[LINK_SETTINGS] = { [0 ... LINK_SETTINGS - 1] = -1 };
	struct topo topo = TOPO_INIT;
	uint32_t node, port;

	for (int i = 2; i < argc; i++)
		parse_link_setting(argv[i], values);
	read_running(&topo);

	if (!strcmp(argv[1], "all") && argc > 2) {
		change_all_links(&topo, values);
	} else {
		node = find_port(&topo, argv[1], &port);
		if (!is_cabled(topo_port(&topo, node, port)))
			errx(1, "%s has no cable", argv[1]);
		if (argc > 2)
			change_link(node, port, values);
		else
			print_link(node, port);
	}
	topo_free(&topo);
}

void cmd_node(int argc, char **argv)
{
	struct topo topo = TOPO_INIT;
	struct vfab_set_node request;

	read_running(&topo);
	request.node = topo_find(&topo, argv[1]);
	if (argc > 2) {
		request.state = parse_word("state", argv[2], node_states);
		if (control(VFAB_IOC_SET_NODE, &request))
			err(1, "cannot change %s", argv[1]);
	} else {
		puts(node_states[topo.nodes[request.node].state]);
	}
	topo_free(&topo);
}

void cmd_counter(int argc, char **argv)
{
	struct vfab_set_counter request;
	struct topo topo = TOPO_INIT;

	read_running(&topo);
	request.node = find_port(&topo, argv[1], &request.port);
	for (int i = 2; i < argc; i++) {
		const char *value = split_setting(argv[i]);

		request.counter = parse_word("counter", argv[i], counter_names);
		request.value = parse_number(argv[i], value, 0, UINT16_MAX);
		if (control(VFAB_IOC_SET_COUNTER, &request))
			err(1, "cannot set %s to %s", argv[i], value);
	}
	topo_free(&topo);
}
