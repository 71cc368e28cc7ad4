// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Made-up fabrics.  Hosts come first, so that host K is node K. */
#include <err.h>

#include "topology.h"

#define FIRST_GUID	0x0200000000100000ULL

/* Adds nodes named @name0, @name1 and so on.  Returns the first. */
static uint32_t add_nodes(struct topo *topo, const char *name, unsigned int count,
			  enum vfab_node_type type, unsigned int ports)
{
	uint32_t first = topo->num_nodes;

	for (unsigned int i = 0; i < count; i++) {
		struct vfab_node_spec spec = {
			.guid = FIRST_GUID + topo->num_nodes * GUID_STEP,
			.type = type,
			.num_ports = ports,
		};

		snprintf(spec.description, sizeof(spec.description), "%s%u", name, i);
		if (topo_add_node(topo, &spec) == VFAB_NONE)
			errx(1, "too large: a fabric has at most %d nodes and %d ports",
			     VFAB_MAX_NODES, VFAB_MAX_PORTS);
	}
	return first;
}

static void finish(struct topo *topo)
{
	for (uint32_t i = 0; i < topo->num_ports; i++) {
		topo->ports[i].lanes = 4;
		topo->ports[i].speed = VFAB_SPEED_EDR;
	}
	topo->origin = 0;
	topo_fill_defaults(topo);
}

void topo_pair(struct topo *topo, unsigned int ports)
{
	add_nodes(topo, "host", 2, VFAB_NODE_CA, ports);
	for (unsigned int port = 1; port <= ports; port++)
		topo_connect(topo, 0, port, 1, port);
	finish(topo);
}

static unsigned int div_round_up(unsigned int a, unsigned int b)
{
	return (a + b - 1) / b;
}

/* The fewest top switches, but two, that share the uplinks of @count evenly. */
static unsigned int tops_needed(unsigned int count, unsigned int half)
{
	unsigned int tops = 2;

	while (half % tops || count * (half / tops) > 2 * half)
		tops++;
	return tops;
}

/* Spreads the upper ports of @node, the @index-th below them, over @count switches. */
static void connect_up(struct topo *topo, uint32_t node, unsigned int index,
		       uint32_t first, unsigned int count)
{
	unsigned int half = topo->specs[node].num_ports / 2, each = half / count;

	for (unsigned int i = 0; i < half; i++)
		topo_connect(topo, node, half + 1 + i, first + i / each, index * each + i % each + 1);
}

/* Pods of @half leaves and @half spines; a pod's Nth spine joins the Nth group of cores. */
static void add_pods(struct topo *topo, uint32_t leaf, unsigned int leaves, unsigned int half)
{
	unsigned int pods = div_round_up(leaves, half), group = tops_needed(pods, half), i;
	uint32_t spine = add_nodes(topo, "spine", pods * half, VFAB_NODE_SWITCH, 2 * half);
	uint32_t core = add_nodes(topo, "core", half * group, VFAB_NODE_SWITCH, 2 * half);

	for (i = 0; i < leaves; i++)
		connect_up(topo, leaf + i, i % half, spine + i / half * half, half);
	for (i = 0; i < pods * half; i++)
		connect_up(topo, spine + i, i / half, core + i % half * group, group);
}

/* With full bisection, and of two levels if that is enough, else of three. */
void topo_fat_tree(struct topo *topo, unsigned int hosts, unsigned int radix)
{
	unsigned int half = radix / 2, leaves = div_round_up(hosts, half), i;
	uint32_t leaf;

	if (radix % 2)
		errx(1, "the radix must be even");
	if (hosts > radix * half * half)
		errx(1, "three levels of radix %u hold %u hosts; give a larger --radix",
		     radix, radix * half * half);

	add_nodes(topo, "host", hosts, VFAB_NODE_CA, 1);
	leaf = add_nodes(topo, "leaf", leaves, VFAB_NODE_SWITCH, radix);
	for (i = 0; i < hosts; i++)
		topo_connect(topo, i, 1, leaf + i / half, i % half + 1);

	if (leaves <= radix) {
		unsigned int spines = tops_needed(leaves, half);
		uint32_t spine = add_nodes(topo, "spine", spines, VFAB_NODE_SWITCH, radix);

		for (i = 0; i < leaves; i++)
			connect_up(topo, leaf + i, i, spine, spines);
	} else {
		add_pods(topo, leaf, leaves, half);
	}
	finish(topo);
}
