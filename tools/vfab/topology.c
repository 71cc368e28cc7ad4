// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <ctype.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "topology.h"

#define DEFAULT_LANES	4

const char *const speed_names[VFAB_SPEED_COUNT] = {
	"SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR",
};

/* Returns @array with room for @count elements. */
void *grow(void *array, size_t *room, size_t count, size_t size)
{
	if (count <= *room)
		return array;
	*room = 2 * count;
	array = reallocarray(array, *room, size);
	if (!array)
		err(1, "out of memory");
	return array;
}

/* Returns the node's index, or VFAB_NONE if the fabric would be too large. */
uint32_t topo_add_node(struct topo *topo, const struct vfab_node_spec *spec)
{
	uint32_t node = topo->num_nodes, ports = topo->num_ports + spec->num_ports + 1;

	if (node == VFAB_MAX_NODES || ports > VFAB_MAX_PORTS)
		return VFAB_NONE;
	topo->specs = grow(topo->specs, &topo->room[0], node + 1, sizeof(*topo->specs));
	topo->nodes = grow(topo->nodes, &topo->room[1], node + 1, sizeof(*topo->nodes));
	topo->ports = grow(topo->ports, &topo->room[2], ports, sizeof(*topo->ports));

	topo->specs[node] = *spec;
	topo->nodes[node] = (struct topo_node){ .first_port = topo->num_ports, .dev = VFAB_NONE };
	while (topo->num_ports < ports)
		topo->ports[topo->num_ports++] = (struct vfab_port_spec){ .peer_node = VFAB_NONE };
	return topo->num_nodes++;
}

void topo_connect(struct topo *topo, uint32_t a, unsigned int a_port,
		  uint32_t b, unsigned int b_port)
{
	topo_port(topo, a, a_port)->peer_node = b;
	topo_port(topo, a, a_port)->peer_port = b_port;
	topo_port(topo, b, b_port)->peer_node = a;
	topo_port(topo, b, b_port)->peer_port = a_port;
}

static void copy_rate(struct vfab_port_spec *to, const struct vfab_port_spec *from)
{
	if (to->lanes)
		return;
	to->lanes = from->lanes;
	to->speed = from->speed;
}

static void fill_node(struct topo *topo, uint32_t node)
{
	static const struct vfab_port_spec slowest = { .lanes = DEFAULT_LANES };
	struct vfab_port_spec *ports = topo_port(topo, node, 0);
	struct vfab_node_spec *spec = &topo->specs[node];
	const struct vfab_port_spec *fastest = &slowest;
	unsigned int i;

	if (!spec->system_guid)
		spec->system_guid = spec->guid;
	for (i = 1; i <= spec->num_ports; i++) {
		if (!is_cabled(&ports[i]))
			continue;
		copy_rate(&ports[i], topo_port(topo, ports[i].peer_node, ports[i].peer_port));
		copy_rate(&ports[i], &slowest);
		if (ports[i].speed > fastest->speed)
			fastest = &ports[i];
	}
	for (i = 0; i <= spec->num_ports; i++) {
		copy_rate(&ports[i], fastest);
		if (!ports[i].guid && topo_is_switch(topo, node) == !i)
			ports[i].guid = spec->guid + i;
	}
}

/* Gives every port a rate, and a GUID if it should have one. */
void topo_fill_defaults(struct topo *topo)
{
	for (uint32_t node = 0; node < topo->num_nodes; node++)
		fill_node(topo, node);
}

struct lid_space {
	bool used[VFAB_MAX_LID + 1];
	unsigned int next;
	unsigned int lmc;
};

static bool claim(struct lid_space *space, unsigned int lid, unsigned int lmc)
{
	if (!lid || memchr(&space->used[lid], true, 1 << lmc))
		return false;
	memset(&space->used[lid], true, 1 << lmc);
	return true;
}

static bool assign_node(struct topo *topo, uint32_t node, struct lid_space *space)
{
	for (unsigned int i = 0; i <= topo->specs[node].num_ports; i++) {
		struct vfab_port_spec *port = topo_port(topo, node, i);

		if (port->lid || !topo_is_reachable(topo, node, i))
			continue;
		do {
			space->next += 1 << space->lmc;
			if (space->next > VFAB_MAX_LID)
				return false;
		} while (!claim(space, space->next, space->lmc));
		port->lid = space->next;
		port->lmc = topo_is_switch(topo, node) ? 0 : space->lmc;
	}
	return true;
}

/*
 * Gives every reachable port LIDs of its own, switches last.  With a negative
 * @lmc, ports keep those that they have.  Returns false if the LIDs run out.
 */
bool topo_assign_lids(struct topo *topo, int lmc)
{
	struct lid_space space = { .lmc = lmc < 0 ? 0 : lmc };

	for (struct vfab_port_spec *port = topo->ports; port < topo->ports + topo->num_ports; port++)
		if (lmc >= 0 || !claim(&space, port->lid, port->lmc))
			port->lid = 0;

	for (int switches = 0; switches <= 1; switches++)
		for (uint32_t node = 0; node < topo->num_nodes; node++)
			if (topo_is_switch(topo, node) == switches && !assign_node(topo, node, &space))
				return false;
	return true;
}

/* The description as a string that is safe to print on one line. */
const char *topo_description(const struct topo *topo, uint32_t node,
			     char text[VFAB_DESC_LEN + 1])
{
	memcpy(text, topo->specs[node].description, VFAB_DESC_LEN);
	text[VFAB_DESC_LEN] = '\0';
	for (char *c = text; *c; c++)
		if (iscntrl((unsigned char)*c))
			*c = ' ';
	return text;
}

static bool is_device(const struct topo *topo, uint32_t node, const char *name)
{
	char text[16];

	if (topo->nodes[node].dev == VFAB_NONE)
		return false;
	snprintf(text, sizeof(text), "vfab%u", topo->nodes[node].dev);
	return !strcmp(text, name);
}

/* What follows @name in the description, or NULL if it starts otherwise. */
static const char *after_name(const struct topo *topo, uint32_t node, const char *name,
			      char text[VFAB_DESC_LEN + 1])
{
	size_t len = strlen(name);

	return strncmp(topo_description(topo, node, text), name, len) ? NULL : text + len;
}

static bool is_description(const struct topo *topo, uint32_t node, const char *name)
{
	char text[VFAB_DESC_LEN + 1];
	const char *rest = after_name(topo, node, name, text);

	return rest && !rest[strspn(rest, " ")];
}

/* An HCA's description is usually its host's name and then its own. */
static bool is_first_word(const struct topo *topo, uint32_t node, const char *name)
{
	char text[VFAB_DESC_LEN + 1];
	const char *rest = after_name(topo, node, name, text);

	return rest && *rest == ' ';
}

static bool is_guid(const struct topo *topo, uint32_t node, const char *name)
{
	uint64_t guid;
	char *end;

	if (*name && strchr("SHR", *name) && name[1] == '-')
		name += 2;
	guid = strtoull(name, &end, 16);
	if (!guid || *end)
		return false;
	for (unsigned int i = 0; i <= topo->specs[node].num_ports; i++)
		if (topo_is_reachable(topo, node, i) && topo_port(topo, node, i)->guid == guid)
			return true;
	return topo->specs[node].guid == guid;
}

/* Exits with a message unless @name means exactly one node. */
uint32_t topo_find(const struct topo *topo, const char *name)
{
	static bool (*const tests[])(const struct topo *, uint32_t, const char *) = {
		is_device, is_description, is_guid, is_first_word,
	};
	uint32_t found = VFAB_NONE;

	for (size_t i = 0; i < ARRAY_SIZE(tests) && found == VFAB_NONE; i++) {
		for (uint32_t node = 0; node < topo->num_nodes; node++) {
			if (!tests[i](topo, node, name))
				continue;
			if (found != VFAB_NONE)
				errx(1, "\"%s\" means several nodes; give a GUID, such as 0x%016llx or 0x%016llx",
				     name, topo->specs[found].guid, topo->specs[node].guid);
			found = node;
		}
	}
	if (found == VFAB_NONE)
		errx(1, "no node has the description or GUID \"%s\"", name);
	return found;
}

void topo_free(struct topo *topo)
{
	free(topo->specs);
	free(topo->nodes);
	free(topo->ports);
}
