// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns the port lines of a topology file into cables, and finds contradictions. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "parse.h"

#define COMPARE(a, b)	(((a) > (b)) - ((a) < (b)))

struct guid_use {
	uint64_t guid;
	unsigned int line;
};

struct resolver {
	struct parser *p;
	struct node_line *by_name;
	unsigned int *listed;		/* per port: the line that lists it */
	unsigned int *cabled;		/* per port: the line that cabled it */
	struct guid_use *guids;
};

static void *new_array(size_t count, size_t size)
{
	void *array = calloc(count, size);

	if (!array)
		err(1, "out of memory");
	return array;
}

static int compare_names(const void *left, const void *right)
{
	const struct name *a = left, *b = right;

	if (a->guid || b->guid)
		return COMPARE(a->guid, b->guid);
	return COMPARE(a->len, b->len) ?: memcmp(a->text, b->text, a->len);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct node_line *a = left, *b = right;

	return compare_names(&a->name, &b->name) ?: COMPARE(a->line, b->line);
}

static int compare_guids(const void *left, const void *right)
{
	const struct guid_use *a = left, *b = right;

	return COMPARE(a->guid, b->guid) ?: COMPARE(a->line, b->line);
}

static bool check_unique(struct resolver *r, size_t count, const char *what)
{
	qsort(r->guids, count, sizeof(*r->guids), compare_guids);
	for (struct guid_use *use = r->guids + 1; use < r->guids + count; use++)
		if (use->guid == use[-1].guid)
			return parse_error(r->p, use->line, "duplicate %s GUID 0x%016llx: it is also on line %u",
					   what, (unsigned long long)use->guid, use[-1].line);
	return true;
}

static bool check_nodes(struct resolver *r)
{
	struct topo *topo = r->p->topo;
	uint32_t i, count = topo->num_nodes;

	for (i = 0; i < count; i++) {
		r->by_name[i] = r->p->nodes[i];
		r->guids[i] = (struct guid_use){ topo->specs[i].guid, r->p->nodes[i].line };
		if (topo->specs[i].guid == r->p->origin_guid)
			topo->origin = i;
	}
	/* With no cable to a missing node, only the heading shows what is lost. */
	if (!r->p->num_ports && r->p->origin_guid && topo->origin == VFAB_NONE)
		return parse_error(r->p, r->p->nodes[count - 1].line,
				   "no ports follow this node; is the file cut off?");
	if (!check_unique(r, count, "node"))
		return false;

	qsort(r->by_name, count, sizeof(*r->by_name), compare_nodes);
	for (struct node_line *node = r->by_name + 1; node < r->by_name + count; node++)
		if (!compare_names(&node->name, &node[-1].name))
			return parse_error(r->p, node->line, "duplicate node \"%.80s\": it is also on line %u",
					   node->name.text, node[-1].line);
	return true;
}

static bool check_port_guids(struct resolver *r)
{
	struct topo *topo = r->p->topo;
	size_t count = 0;

	for (uint32_t node = 0; node < topo->num_nodes; node++) {
		for (unsigned int i = 0; i <= topo->specs[node].num_ports; i++) {
			unsigned int line = r->listed[topo->nodes[node].first_port + i];

			if (topo_is_reachable(topo, node, i))
				r->guids[count++] = (struct guid_use){
					topo_port(topo, node, i)->guid,
					line ?: r->p->nodes[node].line,
				};
		}
	}
	return check_unique(r, count, "port");
}

/* One end of the cable that @entry describes must be free, or cabled just so. */
static bool check_end(struct resolver *r, const struct port_line *entry, uint32_t node,
		      unsigned int num, uint32_t peer, unsigned int peer_num)
{
	const struct vfab_port_spec *port = topo_port(r->p->topo, node, num);
	unsigned int *cabled = &r->cabled[port - r->p->topo->ports];

	if (!is_cabled(port))
		*cabled = entry->line;
	else if (port->peer_node != peer || port->peer_port != peer_num)
		return parse_error(r->p, entry->line,
				   "\"%.80s\"[%u] is cabled twice: line %u joins it to \"%.80s\"[%u]",
				   r->p->nodes[node].name.text, num, *cabled,
				   r->p->nodes[port->peer_node].name.text, port->peer_port);
	return true;
}

static bool take_peer_guid(struct resolver *r, const struct port_line *entry, uint32_t peer)
{
	struct vfab_port_spec *port = topo_port(r->p->topo, peer, entry->peer_port);

	if (!entry->peer_guid || topo_is_switch(r->p->topo, peer))
		return true;
	if (port->guid && port->guid != entry->peer_guid)
		return parse_error(r->p, entry->line, "\"%.80s\"[%u] has another GUID on line %u",
				   entry->peer.text, entry->peer_port,
				   r->listed[port - r->p->topo->ports]);
	port->guid = entry->peer_guid;
	return true;
}

static bool add_cable(struct resolver *r, const struct port_line *entry)
{
	struct topo *topo = r->p->topo;
	const struct node_line *peer;

	/* A node_line starts with its name. */
	peer = bsearch(&entry->peer, r->by_name, topo->num_nodes, sizeof(*peer), compare_names);
	if (!peer)
		return parse_error(r->p, entry->line,
				   "link to \"%.80s\", which is not in the file; is the file cut off?",
				   entry->peer.text);
	if (entry->peer_port > topo->specs[peer->node].num_ports)
		return parse_error(r->p, entry->line, "\"%.80s\" has no port %u: line %u gives it %u",
				   entry->peer.text, entry->peer_port, peer->line,
				   topo->specs[peer->node].num_ports);
	if (peer->node == entry->node && entry->peer_port == entry->port)
		return parse_error(r->p, entry->line, "port %u is cabled to itself", entry->port);
	if (!check_end(r, entry, entry->node, entry->port, peer->node, entry->peer_port) ||
	    !check_end(r, entry, peer->node, entry->peer_port, entry->node, entry->port))
		return false;

	/* People may type a cable once, but ibnetdiscover lists it at both ends. */
	if (peer->dumped && !r->listed[topo->nodes[peer->node].first_port + entry->peer_port])
		return parse_error(r->p, entry->line,
				   "\"%.80s\" on line %u does not list its port %u; is the file cut off?",
				   entry->peer.text, peer->line, entry->peer_port);
	topo_connect(topo, entry->node, entry->port, peer->node, entry->peer_port);
	return take_peer_guid(r, entry, peer->node);
}

static bool add_cables(struct resolver *r)
{
	struct parser *p = r->p;
	size_t i;

	for (i = 0; i < p->num_ports; i++)
		r->listed[p->topo->nodes[p->ports[i].node].first_port + p->ports[i].port] =
			p->ports[i].line;
	for (i = 0; i < p->num_ports; i++)
		if (!add_cable(r, &p->ports[i]))
			return false;
	topo_fill_defaults(p->topo);
	return true;
}

bool resolve(struct parser *p)
{
	struct resolver r = {
		.p = p,
		.by_name = new_array(p->topo->num_nodes, sizeof(*r.by_name)),
		.listed = new_array(p->topo->num_ports, sizeof(*r.listed)),
		.cabled = new_array(p->topo->num_ports, sizeof(*r.cabled)),
		.guids = new_array(p->topo->num_ports, sizeof(*r.guids)),
	};
	bool ok = check_nodes(&r) && add_cables(&r) && check_port_guids(&r);

	free(r.by_name);
	free(r.listed);
	free(r.cabled);
	free(r.guids);
	return ok;
}
