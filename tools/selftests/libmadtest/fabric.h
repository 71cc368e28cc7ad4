/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The fabric of a case: two nodes, cabled port to port, with Active links.
 *
 *	near (vfab0)			far (vfab1, if it is local too)
 *	port 1, LID 0x100 ------------- port 1, LID 0x180
 *	port 2, LID 0x200 ------------- port 2, LID 0x280
 *
 * Most cases play the far end themselves: they take what the near port sends
 * off the wire, and put packets of their own making into its receive queues.
 */
#ifndef MADTEST_FABRIC_H
#define MADTEST_FABRIC_H

#include <rdma/ib_vfab.h>

#include "mad.h"

#define NEAR_LID	0x100
#define FAR_LID		0x180
#define NEAR_GUID	0x0200000000aa0000ULL	/* a port's GUID is this + its number */
#define FAR_GUID	0x0200000000bb0000ULL
/* The P_Key table is 0xffff, 0x8001, 0x7fff. */
#define OTHER_PKEY_INDEX	1

enum { NEAR, FAR };

struct rig {
	uint8_t ports;
	uint8_t lmc;
	bool near_is_switch;
	bool far_is_local;
	uint32_t options[VFAB_OPT_COUNT];
};

#define RIG(...)	(&(struct rig){ .ports = 1, __VA_ARGS__ })

struct port {
	unsigned int dev;	/* vfabN */
	unsigned int num;
	unsigned int index;	/* umadN and issmN */
	int tap;
	unsigned int last_qp;	/* the QP that wire_send() used last */
};

/* With MADTEST_DMA set, every device makes real DMA mappings. */
void fabric_load(const struct rig *rig);
long fabric_ioctl(unsigned long request, void *arg);
long dev_try_add(unsigned int dev, const struct rig *rig);
void dev_remove(unsigned int dev);
void dev_set(unsigned int dev, enum vfab_option option, uint32_t value);
/* Makes the @nth such driver call from now fail. */
void dev_fail_call(unsigned int dev, enum vfab_call call, uint32_t nth);
uint64_t dev_stat(unsigned int dev, enum vfab_stat stat);

/* The N of umadN, or -ENODEV */
int umad_index(const char *ibdev, unsigned int num);
struct port *port_find(unsigned int dev, unsigned int num);
/* The same, with all that the port sends diverted to wire_recv() */
struct port *port_tap(unsigned int dev, unsigned int num);
const char *port_file(const struct port *port, const char *name);
void port_break_qp(const struct port *port, unsigned int qp);

/* Loads a fabric and taps its near port. */
struct port *port_setup(const struct rig *rig);
#define tapped_port(...)	port_setup(RIG(__VA_ARGS__))

struct packet {
	struct vfab_packet head;
	struct mad mad;
};

/* In place of a QP number: 0 for an SMP, else 1 */
#define QP_OF_CLASS	0xffffffffU
unsigned int qp_of_class(uint8_t class);

#define FROM(...)								\
	((struct vfab_packet){ .slid = FAR_LID, .src_qp = QP_OF_CLASS,		\
			       .dest_qp = QP_OF_CLASS, __VA_ARGS__ })

/* 0, or -ENOBUFS if the port has no receive posted */
long wire_try_send(struct port *port, const struct mad *mad, struct vfab_packet from);
void wire_send_from(struct port *port, const struct mad *mad, struct vfab_packet from);
#define wire_send(port, mad, ...)	STEP(wire_send_from(port, mad, FROM(__VA_ARGS__)))

/* Adds a GRH for a packet from the far port to the near one. */
struct vfab_packet with_grh(struct vfab_packet from);
void make_gid(uint8_t gid[16], uint64_t guid);

bool wire_try_recv(struct port *port, struct packet *packet, int timeout_ms);
struct packet __wire_recv(struct port *port);
#define wire_recv(port)			STEP(__wire_recv(port))

/*
 * Waits until the layer has dealt with all that was sent to it, and returns
 * the packets it sent meanwhile. It learns that from the error reply to a Get
 * that nobody claims, which the same QP takes in after the others, and from no
 * kernel thread being at work any more.
 */
size_t wire_collect(struct port *port, struct packet *packets, size_t room);
/* Only waits for that reply. Any packets before it go to @take, unless that is NULL. */
void wire_drain(struct port *port, void (*take)(const struct packet *packet));
#define expect_silence(port)		STEP(wire_collect(port, NULL, 0))

#endif
