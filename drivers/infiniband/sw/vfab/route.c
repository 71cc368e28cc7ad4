// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shortest-path forwarding tables, for a fabric that starts without an SM. */
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "fabric.h"

/* Every switch searches the whole fabric, and holds a byte for every LID. */
#define MAX_SEARCH_STEPS	SZ_1G
#define MAX_TABLE_BYTES		SZ_256M

struct search {
	struct vfab_fabric *fabric;
	struct vfab_port **exits;	/* per switch reached, its way back */
	struct vfab_port **targets;	/* the end ports at the root */
	u32 *visited;			/* per node, the last root's index + 1 */
};

static int set_route(struct vfab_switch *sw, const struct vfab_port *target, u8 exit)
{
	u16 last = target->lid | target->lmc_mask;
	u8 *chunk;

	/* A port's LIDs are aligned, so they lie in one chunk. */
	chunk = vfab_table(&sw->lft[target->lid / VFAB_LFT_CHUNK], VFAB_LFT_CHUNK,
			   VFAB_NO_ROUTE, GFP_KERNEL);
	if (!chunk)
		return -ENOMEM;
	memset(chunk + target->lid % VFAB_LFT_CHUNK, exit, target->lmc_mask + 1);
	if (last > be16_to_cpu(sw->info.linear_top))
		sw->info.linear_top = cpu_to_be16(last);
	return 0;
}

/* A breadth-first search from @root.  Returns the number of exits. */
static u32 find_exits(struct search *s, struct vfab_node *root)
{
	struct vfab_node *nodes = s->fabric->nodes;
	u32 mark = root - nodes + 1, count = 1, i;
	struct vfab_port *port;

	s->exits[0] = root->ports;
	s->visited[root - nodes] = mark;
	for (i = 0; i < count; i++) {
		struct vfab_node *node = s->exits[i]->node;

		vfab_for_each_port(port, node) {
			struct vfab_port *peer = port->peer;

			if (!peer || !peer->node->sw ||
			    s->visited[peer->link.node] == mark)
				continue;
			s->visited[peer->link.node] = mark;
			s->exits[count++] = peer;
		}
	}
	return count;
}

/* Routes every switch to @root and to the CAs and routers that hang off it. */
static int route_to(struct search *s, struct vfab_node *root)
{
	u32 exits = find_exits(s, root), targets = 0, i, j;
	struct vfab_port *port;

	vfab_for_each_port(port, root) {
		struct vfab_port *target = port->num ? port->peer : port;

		if (!target || !target->lid)
			continue;
		if (set_route(root->sw, target, port->num))
			return -ENOMEM;
		s->targets[targets++] = target;
	}
	for (i = 1; i < exits; i++)
		for (j = 0; j < targets; j++)
			if (set_route(s->exits[i]->node->sw, s->targets[j],
				      s->exits[i]->num))
				return -ENOMEM;
	return 0;
}

static bool too_big(const struct vfab_fabric *fabric)
{
	u64 switches = 0, top = 0;
	u32 i;

	for (i = 0; i < fabric->num_nodes; i++)
		switches += !!fabric->nodes[i].sw;
	for (i = 0; i < fabric->num_ports; i++)
		top = max_t(u64, top, fabric->ports[i].lid);
	return switches * fabric->num_ports > MAX_SEARCH_STEPS ||
	       switches * top > MAX_TABLE_BYTES;
}

int vfab_route_fabric(struct vfab_fabric *fabric)
{
	struct search s = { .fabric = fabric };
	int ret = 0;
	u32 i;

	if (too_big(fabric))
		return -E2BIG;

	s.exits = kvcalloc(fabric->num_nodes, sizeof(*s.exits), GFP_KERNEL);
	s.visited = kvcalloc(fabric->num_nodes, sizeof(*s.visited), GFP_KERNEL);
	s.targets = kcalloc(VFAB_MAX_NODE_PORTS + 1, sizeof(*s.targets), GFP_KERNEL);
	if (!s.exits || !s.visited || !s.targets)
		ret = -ENOMEM;

	for (i = 0; i < fabric->num_nodes && !ret; i++) {
		if (fatal_signal_pending(current))
			ret = -EINTR;
		else if (fabric->nodes[i].sw)
			ret = route_to(&s, &fabric->nodes[i]);
		cond_resched();
	}
	kfree(s.targets);
	kvfree(s.visited);
	kvfree(s.exits);
	return ret;
}
