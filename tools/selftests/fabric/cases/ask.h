/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Asking the nodes of the default fabric, from host0. */
#ifndef FABRIC_ASK_H
#define FABRIC_ASK_H

#include "madtest.h"

enum lid { HOST0 = 1, HOST1, HOST2, HOST3, LEAF0, LEAF1, SPINE0, SPINE1 };

enum { BAD_VERSION = 0x04, BAD_ATTRIBUTE = 0x0c, BAD_VALUE = 0x1c };

enum port_counter {
	RCV_ERRORS	= 8,
	RELAY_ERRORS	= 12,
	XMIT_DISCARDS	= 14,
	XMIT_DATA	= 24,
	RCV_DATA	= 28,
	XMIT_PACKETS	= 32,
	RCV_PACKETS	= 36,
};

#define SM(...)		MAD(.class = CLASS_SM, .blank = true, __VA_ARGS__)
#define PM(...)		MAD(.class = CLASS_PERF, .attr = ATTR_PORT_COUNTERS, .blank = true, __VA_ARGS__)
#define AT(to)		.lid = __cpu_to_be16(to)

/* By QP.  They claim nothing. */
extern struct agent askers[2];

/* Loads the default fabric, Active, with only host0 and host1 local. */
void load_tree(void);
void open_askers(void);
struct mad __ask(uint16_t lid, const struct mad *request);
#define ask(lid, request)	STEP(__ask(lid, request))
void expect_no_answer(uint16_t lid, const struct mad *request);
uint32_t counter(uint16_t lid, uint8_t port, enum port_counter offset);

/* A Set that would leave the port as it is */
struct mad port_info_set(uint16_t lid, uint8_t port);

#endif
