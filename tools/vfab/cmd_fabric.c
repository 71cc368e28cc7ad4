// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Commands on whole fabrics. */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "vfab.h"

#define DEFAULT_HOSTS		4
#define DEFAULT_RADIX		4
#define READ_BYTES		65536

struct locals {
	struct vfab_dev_spec devs[VFAB_MAX_DEVS];
	uint32_t count;
};

static void read_file(struct topo *topo, const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "r") : stdin;
	size_t len = 0, room = 0;
	struct topo_error error;
	char *text = NULL;

	if (!file)
		err(1, "%s", path);
	if (file == stdin)
		path = "standard input";
	do {
		text = grow(text, &room, len + READ_BYTES + 1, 1);
		len += fread(text + len, 1, READ_BYTES, file);
		if (ferror(file))
			err(1, "%s", path);
		if (len > MAX_FILE_BYTES)
			errx(1, "%s: too large: a topology file has at most %d MiB", path,
			     MAX_FILE_BYTES >> 20);
	} while (!feof(file));
	fclose(file);
	text[len] = '\0';

	if (!topo_parse(topo, text, len, &error)) {
		if (error.line)
			errx(1, "%s:%u: %s", path, error.line, error.text);
		errx(1, "%s: %s", path, error.text);
	}
	free(text);
}

static void add_local(struct topo *topo, struct locals *locals, uint32_t node)
{
	if (topo->nodes[node].dev != VFAB_NONE)
		return;
	if (locals->count == VFAB_MAX_DEVS)
		errx(1, "at most %d nodes can be local", VFAB_MAX_DEVS);
	topo->nodes[node].dev = locals->count;
	locals->devs[locals->count] = (struct vfab_dev_spec){ .node = node, .dev = locals->count };
	locals->count++;
}

/* The reduction engine inside a switch shows as a CA, but is no host. */
static bool is_host(const struct topo *topo, uint32_t node)
{
	char text[VFAB_DESC_LEN + 1];

	return topo->specs[node].type == VFAB_NODE_CA &&
	       !strstr(topo_description(topo, node, text), "Aggregation Node");
}

static void add_hosts(struct topo *topo, struct locals *locals, uint32_t limit)
{
	if (topo->origin != VFAB_NONE && is_host(topo, topo->origin))
		add_local(topo, locals, topo->origin);
	for (uint32_t node = 0; node < topo->num_nodes && locals->count < limit; node++)
		if (is_host(topo, node))
			add_local(topo, locals, node);
}

static void pick_local(struct topo *topo, struct locals *locals, const char *name)
{
	if (!strcmp(name, "all"))
		add_hosts(topo, locals, UINT32_MAX);
	else if (strcmp(name, "none"))
		add_local(topo, locals, topo_find(topo, name));
}

static void submit(const struct topo *topo, const struct locals *locals, uint32_t flags)
{
	struct vfab_load request = {
		.nodes = (uintptr_t)topo->specs,
		.ports = (uintptr_t)topo->ports,
		.devs = (uintptr_t)locals->devs,
		.num_nodes = topo->num_nodes,
		.num_ports = topo->num_ports,
		.num_devs = locals->count,
		.flags = flags,
	};

	if (!control(VFAB_IOC_LOAD, &request))
		return;
	if (errno == E2BIG)
		errx(1, "too many switches for --active; load without it and run a subnet manager");
	err(1, "cannot load the fabric");
}

void cmd_load(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "active", no_argument, NULL, 'a' },
		{ "lmc", required_argument, NULL, 'm' },
		{ "local", required_argument, NULL, 'l' },
		{ "option", required_argument, NULL, 'o' },
		{}
	};
	uint32_t options[VFAB_OPT_COUNT] = {}, flags = 0, value, option, num_names = 0, i;
	const char *names[VFAB_MAX_DEVS];
	struct topo topo = TOPO_INIT;
	static struct locals locals;
	int lmc = -1, c;

	while ((c = getopt_long(argc, argv, "al:o:", long_options, NULL)) != -1) {
		if (c == 'a') {
			flags |= VFAB_LOAD_ACTIVE;
		} else if (c == 'm') {
			lmc = parse_number("--lmc", optarg, 0, 7);
		} else if (c == 'l' && num_names < VFAB_MAX_DEVS) {
			names[num_names++] = optarg;
		} else if (c == 'o') {
			option = parse_option(optarg, &value);
			options[option] = value;
		} else {
			usage_error();
		}
	}
	if (argc - optind > 1)
		usage_error();
	if (lmc >= 0 && !flags)
		errx(EXIT_USAGE, "--lmc needs --active; otherwise the subnet manager sets the LMC");

	if (optind < argc)
		read_file(&topo, argv[optind]);
	else
		topo_fat_tree(&topo, DEFAULT_HOSTS, DEFAULT_RADIX);
	if (flags && !topo_assign_lids(&topo, lmc))
		errx(1, "the fabric needs more than the %d unicast LIDs", VFAB_MAX_LID);

	if (!num_names)
		add_hosts(&topo, &locals, optind < argc ? 2 : DEFAULT_HOSTS);
	for (i = 0; i < num_names; i++)
		pick_local(&topo, &locals, names[i]);
	for (i = 0; i < locals.count; i++)
		memcpy(locals.devs[i].options, options, sizeof(options));

	submit(&topo, &locals, flags);
	topo_free(&topo);
}

void cmd_unload(int argc, char **argv)
{
	struct vfab_load request = {};

	if (control(VFAB_IOC_LOAD, &request))
		err(1, "cannot unload the fabric");
}

/* The smallest common switch with which three levels are enough. */
static unsigned int radix_for(unsigned int hosts)
{
	return hosts <= 36 * 18 * 18 ? 36 : 64;
}

void cmd_gen(int argc, char **argv)
{
	static const char *const shapes[] = { "pair", "fattree", NULL };
	static const struct option long_options[] = {
		{ "hosts", required_argument, NULL, 'h' },
		{ "ports", required_argument, NULL, 'p' },
		{ "radix", required_argument, NULL, 'r' },
		{}
	};
	bool tree = parse_word("shape", argv[1], shapes);
	unsigned int hosts = 0, radix = 0, ports = 1;
	struct topo topo = TOPO_INIT;
	int c;

	optind = 2;
	while ((c = getopt_long(argc, argv, "", long_options, NULL)) != -1) {
		if (c == 'h' && tree)
			hosts = parse_number("--hosts", optarg, 1, VFAB_MAX_NODES);
		else if (c == 'r' && tree)
			radix = parse_number("--radix", optarg, 4, VFAB_MAX_NODE_PORTS);
		else if (c == 'p' && !tree)
			ports = parse_number("--ports", optarg, 1, VFAB_MAX_NODE_PORTS);
		else
			usage_error();
	}
	if (optind < argc)
		usage_error();

	if (!tree)
		topo_pair(&topo, ports);
	else if (hosts)
		topo_fat_tree(&topo, hosts, radix ?: radix_for(hosts));
	else
		topo_fat_tree(&topo, DEFAULT_HOSTS, radix ?: DEFAULT_RADIX);
	topo_print(&topo, stdout);
	topo_free(&topo);
}

static void show(const char *path, void (*print)(const struct topo *, FILE *))
{
	struct topo topo = TOPO_INIT;

	if (path)
		read_file(&topo, path);
	else
		read_running(&topo);
	if (!topo.num_nodes)
		errx(1, "no fabric is loaded");
	print(&topo, stdout);
	topo_free(&topo);
}

void cmd_dump(int argc, char **argv)
{
	show(argv[1], topo_print);
}

void cmd_dot(int argc, char **argv)
{
	show(argv[1], topo_print_dot);
}
