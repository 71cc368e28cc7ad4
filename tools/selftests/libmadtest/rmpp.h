/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Both ends of an RMPP transfer: whole messages through umad, segments on the wire. */
#ifndef MADTEST_RMPP_H
#define MADTEST_RMPP_H

#include "umad.h"

enum rmpp_type { RMPP_DATA = 1, RMPP_ACK, RMPP_STOP, RMPP_ABORT };
enum rmpp_flag { RMPP_ACTIVE = 1, RMPP_FIRST = 2, RMPP_LAST = 4 };

/* Data bytes in one segment of 256 bytes */
#define VENDOR_DATA	216
#define SA_DATA		200
/* The receiver's window with the default recv_queue_size */
#define WINDOW		64

struct transfer {
	struct mad head;	/* the headers; on the wire, with the final TID */
	size_t mad_size;	/* of each segment */
	size_t header_size;
	uint8_t *data;
	size_t len;
	uint32_t segments;
	uint32_t seen;		/* the highest segment taken off the wire */
};

/* @len bytes of a pattern, behind the headers of @head */
struct transfer *transfer_new(const struct mad *head, size_t len);
void transfer_free(struct transfer *transfer);
/* A vendor-class message that fills so many segments */
#define TRANSFER(segments, ...)							\
	transfer_new(MAD(.class = CLASS_VENDOR, .method = SET, __VA_ARGS__),	\
		     (size_t)(segments) * VENDOR_DATA)

/* An agent for which the kernel runs RMPP, with a claim on TRANSFER()s */
#define rmpp_agent(port)							\
	agent_open(port, .class = CLASS_VENDOR, .rmpp = 1, .methods = METHOD(SET) | METHOD(GET))

struct mad *transfer_segment(struct mad *mad, const struct transfer *transfer, uint32_t number);
#define SEGMENT(transfer, number)	transfer_segment(&(struct mad){}, transfer, number)

/* What the receiver of @transfer sends back */
struct mad *rmpp_control(struct mad *mad, const struct transfer *transfer, enum rmpp_type type,
			 uint8_t status, uint32_t segment, uint32_t window);
#define CONTROL(...)			rmpp_control(&(struct mad){}, __VA_ARGS__)
#define ACK(transfer, segment, window)	CONTROL(transfer, RMPP_ACK, 0, segment, window)

/* The layer sends */

long try_send_transfer(struct agent agent, const struct transfer *transfer,
		       struct ib_user_mad_hdr to);

/* Writes the message and takes its first segment, which tells the TID, off the wire. */
void __start_transfer(struct port *port, struct agent agent, struct transfer *transfer,
		      struct ib_user_mad_hdr to);
#define start_transfer(port, agent, transfer, ...)				\
	STEP(__start_transfer(port, agent, transfer, TO(.retries = 3, __VA_ARGS__)))

/* A sender may repeat segments at any time. These three pass over such repeats. */
struct packet __wire_recv_new(struct port *port, const struct transfer *transfer);
#define wire_recv_new(port, transfer)	STEP(__wire_recv_new(port, transfer))
void __expect_segments(struct port *port, struct transfer *transfer, uint32_t last);
#define expect_segments(port, transfer, last) STEP(__expect_segments(port, transfer, last))
void __expect_nothing_new(struct port *port, const struct transfer *transfer);
#define expect_nothing_new(port, transfer) STEP(__expect_nothing_new(port, transfer))

/* Takes the rest of a started transfer, and acknowledges all of it. */
void __finish_transfer(struct port *port, struct transfer *transfer);
#define finish_transfer(port, transfer)	STEP(__finish_transfer(port, transfer))

/* The layer receives */

/* Sends an SA query with TID 1, and returns a table that would answer it. */
struct transfer *ask_for_table(struct port *port, struct agent agent, uint32_t segments,
			       uint32_t timeout_ms);

void __send_segments(struct port *port, const struct transfer *transfer, uint32_t first,
		     uint32_t last);
#define send_segments(...)		STEP(__send_segments(__VA_ARGS__))

void __expect_control(struct port *port, const struct mad *want);
#define expect_ack(port, transfer, segment, window)				\
	STEP(__expect_control(port, ACK(transfer, segment, window)))
#define expect_abort(port, transfer, status)					\
	STEP(__expect_control(port, CONTROL(transfer, RMPP_ABORT, status, 0, 0)))

/* Sends all of it within the layer's windows; false if the layer ends the transfer. */
bool __feed_transfer(struct port *port, const struct transfer *transfer, struct vfab_packet from);
#define try_feed_transfer(port, transfer, ...)					\
	STEP(__feed_transfer(port, transfer, FROM(__VA_ARGS__)))
#define feed_transfer(...)		CHECK(try_feed_transfer(__VA_ARGS__))

/* Reads the message and compares all of it but the RMPP header and the high TID half. */
void __expect_transfer(struct agent agent, const struct transfer *transfer);
#define expect_transfer(agent, transfer) STEP(__expect_transfer(agent, transfer))

#endif
