/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Shared by the two passes over a topology file: parse.c, then resolve.c. */
#ifndef VFAB_PARSE_H
#define VFAB_PARSE_H

#include "topology.h"

/*
 * What port lines call a node.  It points into the file's text, and
 * ends in a NUL once its line has been parsed.
 */
struct name {
	char *text;
	int len;
	uint64_t guid;			/* if it is like "S-0002c90200400098" */
};

struct node_line {
	struct name name;
	uint32_t node;
	unsigned int line;
	bool dumped;			/* by ibnetdiscover: it has a GUID line */
};

struct port_line {
	struct name peer;
	uint64_t peer_guid;		/* of the port; 0 if not given */
	uint32_t node;
	unsigned int line;
	uint8_t port;
	uint8_t peer_port;
};

struct parser {
	struct topo *topo;
	struct topo_error *error;
	unsigned int line;

	struct node_line *nodes;	/* as many as @topo has */
	size_t node_room;
	struct port_line *ports;
	size_t num_ports;
	size_t port_room;
	uint64_t origin_guid;
	bool rates_seen;

	/* The "key=value" lines that wait for their node. */
	struct vfab_node_spec next;
	uint64_t next_port_guid;
	unsigned int next_line;
	/* Of the latest node: where each of its ports was listed. */
	unsigned int listed[VFAB_MAX_NODE_PORTS + 1];
};

/* Records the message and its line.  The value is false, for the caller to return. */
#define parse_error(p, line, ...) \
	(snprintf((p)->error->text, sizeof((p)->error->text), __VA_ARGS__), finish_error(p, line))

bool finish_error(struct parser *p, unsigned int line);
bool resolve(struct parser *p);

#endif
