/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The near end of a case: umad files and their agents. This makes the system
 * calls itself, because libibumad would hide or refuse much of what is tested.
 *
 * A function with "try" in its name returns -errno; the others fail the case.
 */
#ifndef MADTEST_UMAD_H
#define MADTEST_UMAD_H

#include <asm/byteorder.h>
#include <endian.h>
#include <rdma/ib_user_mad.h>

#include "fabric.h"

#define HDR		64	/* the size of the header with a P_Key index */
#define OLD_HDR		56
#define REPORT_SIZE	(HDR + MAD_HEADER)
#define SEND_QUEUE_SIZE	128

/* A timeout that no case waits for */
#define LONG_MS		600000

const char *umad_path(const struct port *port);
const char *issm_path(const struct port *port);
/* Non-blocking and with P_Key indices, as libibumad opens it */
int umad_open(const struct port *port);
void set_blocking(int fd);

struct registration {
	uint32_t qp;
	uint8_t class, version, rmpp;
	uint32_t oui, flags;
	uint64_t methods, high_methods;
};

#define METHOD(method)	(1ULL << ((method) & 63))
#define REG(...)								\
	(&(struct registration){ .qp = QP_OF_CLASS, .version = 1, .oui = TEST_OUI, __VA_ARGS__ })

/* These return the agent's id. The second uses the older ioctl, which has no flags. */
long try_register(int fd, const struct registration *reg);
long try_register_old(int fd, const struct registration *reg);
long try_unregister(int fd, uint32_t id);

struct agent {
	int fd;
	uint32_t id;
};

struct agent agent_add(int fd, const struct registration *reg);
/* An agent on a file of its own. With no arguments it claims nothing, on QP1. */
#define agent_open(port, ...)	STEP(agent_add(umad_open(port), REG(__VA_ARGS__)))

#define TO(...)									\
	((struct ib_user_mad_hdr){ .lid = __cpu_to_be16(FAR_LID), .qpn = QP_OF_CLASS, __VA_ARGS__ })

/* Adds a GRH for a MAD to the far port. */
struct ib_user_mad_hdr to_gid(struct ib_user_mad_hdr to);

/* 0 if the write took all @len bytes */
long try_write(struct agent agent, const void *bytes, size_t len, struct ib_user_mad_hdr to);
long try_send_to(struct agent agent, const struct mad *mad, struct ib_user_mad_hdr to);
#define try_send(agent, mad, ...)	try_send_to(agent, mad, TO(__VA_ARGS__))
#define agent_send(agent, mad, ...)	\
	check_equal(__HERE, "the result of write()", try_send(agent, mad, __VA_ARGS__), 0)

/* Sends a request that waits for its answer, and returns it as it was on the wire. */
struct mad __send_request(struct port *port, struct agent agent, const struct mad *mad,
			  struct ib_user_mad_hdr to);
#define send_request(port, agent, mad, ...)					\
	STEP(__send_request(port, agent, mad, TO(.timeout_ms = LONG_MS, __VA_ARGS__)))

/* What one read() returns */
struct entry {
	struct ib_user_mad_hdr hdr;
	struct mad mad;
};

void wait_readable(int fd);
bool try_read(int fd, struct entry *entry, int timeout_ms);
struct entry __agent_read(struct agent agent);
#define agent_read(agent)		STEP(__agent_read(agent))

/* A task asleep in read() or poll(); its result will be the length or the events. */
struct task *start_blocked_poll(struct agent *agent);
struct task *start_blocked_read(struct agent *agent);

struct entry __expect_mad(struct agent agent, const struct mad *mad);
#define expect_mad(agent, mad)		STEP(__expect_mad(agent, mad))

/* The timeout report for the request with this low TID half */
struct entry __expect_timeout(struct agent agent, uint32_t tid);
#define expect_timeout(agent, tid)	STEP(__expect_timeout(agent, tid))

void __expect_no_entry(struct agent agent);
#define expect_no_entry(agent)		STEP(__expect_no_entry(agent))

/* What was put on the wire led neither to a packet nor to an entry. */
#define expect_dropped(port, agent)	(expect_silence(port), expect_no_entry(agent))

/* Answers @request, as seen on the wire, and expects the agent to get that answer. */
void __answer_request(struct port *port, struct agent agent, const struct mad *request);
#define answer_request(port, agent, request) STEP(__answer_request(port, agent, request))

/* One request and its answer: shows that the agent and its port work. */
void __round_trip(struct port *port, struct agent agent, const struct mad *mad);
#define round_trip(port, agent, mad)	STEP(__round_trip(port, agent, mad))

/* The layer's own reply to a Get or Set that nobody claims */
struct packet __expect_refusal(struct port *port, const struct mad *request);
#define expect_refusal(port, request)	STEP(__expect_refusal(port, request))

#endif
