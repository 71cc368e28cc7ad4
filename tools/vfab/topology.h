/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A fabric in userspace, in the arrays that the kernel loads. */
#ifndef VFAB_TOPOLOGY_H
#define VFAB_TOPOLOGY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <rdma/ib_vfab.h>

#define ARRAY_SIZE(a)		(sizeof(a) / sizeof((a)[0]))

#define MAX_FILE_BYTES		(256 << 20)
/* Made-up GUIDs have the "locally administered" bit, and room for the ports'. */
#define GUID_STEP		0x100

struct topo_node {
	uint32_t first_port;		/* index of its port 0 */
	uint32_t dev;			/* in a running fabric; else VFAB_NONE */
	uint32_t state;
};

struct topo {
	struct vfab_node_spec *specs;
	struct topo_node *nodes;
	struct vfab_port_spec *ports;
	uint32_t num_nodes;
	uint32_t num_ports;
	uint32_t origin;		/* where a dump was taken, or VFAB_NONE */
	size_t room[3];
};

#define TOPO_INIT { .origin = VFAB_NONE }

struct topo_error {
	unsigned int line;		/* 0: the file as a whole */
	char text[320];
};

extern const char *const speed_names[VFAB_SPEED_COUNT];

static inline struct vfab_port_spec *topo_port(const struct topo *topo, uint32_t node,
					       unsigned int port)
{
	return &topo->ports[topo->nodes[node].first_port + port];
}

static inline bool topo_is_switch(const struct topo *topo, uint32_t node)
{
	return topo->specs[node].type == VFAB_NODE_SWITCH;
}

static inline bool is_cabled(const struct vfab_port_spec *port)
{
	return port->peer_node != VFAB_NONE;
}

/* Whether other nodes can address the port: it has a GUID, and needs a LID. */
static inline bool topo_is_reachable(const struct topo *topo, uint32_t node, unsigned int port)
{
	return topo_is_switch(topo, node) ? !port : is_cabled(topo_port(topo, node, port));
}

/* topology.c */
void *grow(void *array, size_t *room, size_t count, size_t size);
uint32_t topo_add_node(struct topo *topo, const struct vfab_node_spec *spec);
void topo_connect(struct topo *topo, uint32_t a, unsigned int a_port,
		  uint32_t b, unsigned int b_port);
void topo_fill_defaults(struct topo *topo);
bool topo_assign_lids(struct topo *topo, int lmc);
const char *topo_description(const struct topo *topo, uint32_t node,
			     char text[VFAB_DESC_LEN + 1]);
uint32_t topo_find(const struct topo *topo, const char *name);
void topo_free(struct topo *topo);

/* parse.c */
bool topo_parse(struct topo *topo, char *text, size_t len, struct topo_error *error);

/* generate.c */
void topo_pair(struct topo *topo, unsigned int ports);
void topo_fat_tree(struct topo *topo, unsigned int hosts, unsigned int radix);

/* print.c */
void topo_print(const struct topo *topo, FILE *out);
void topo_print_dot(const struct topo *topo, FILE *out);

#endif
