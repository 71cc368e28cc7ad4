/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * MADs as bytes. Offsets and values are those of the InfiniBand specification;
 * none comes from a header of the code under test.
 */
#ifndef MADTEST_MAD_H
#define MADTEST_MAD_H

#include "check.h"

#define MAD_SIZE	256
#define OPA_MAD_SIZE	2048
#define OPA_VERSION	0x80
#define LID_PERMISSIVE	0xffff
#define TEST_OUI	0x0a0b0c

enum mad_class {
	CLASS_SM	= 0x01,
	CLASS_SA	= 0x03,
	CLASS_PERF	= 0x04,
	CLASS_BM	= 0x05,
	CLASS_DEVMGT	= 0x06,
	CLASS_CM	= 0x07,
	CLASS_PLAIN	= 0x09,		/* vendor range 1: no OUI, no RMPP */
	CLASS_VENDOR	= 0x30,		/* vendor range 2: OUI and RMPP */
	CLASS_DR	= 0x81,
};

enum mad_method {
	GET		= 0x01,
	SET		= 0x02,
	SEND		= 0x03,
	TRAP		= 0x05,
	REPORT		= 0x06,
	TRAP_REPRESS	= 0x07,
	GET_TABLE	= 0x12,
	GET_MULTI	= 0x14,
	RESPONSE	= 0x80,
	GET_RESP	= GET | RESPONSE,
};

enum mad_attribute {
	ATTR_CLASS_PORT_INFO	= 0x0001,
	ATTR_NOTICE		= 0x0002,
	ATTR_NODE_INFO		= 0x0011,
	ATTR_PORT_COUNTERS	= 0x0012,
	ATTR_PORT_INFO		= 0x0015,
	ATTR_SM_INFO		= 0x0020,
	ATTR_TEST		= 0x7e57,
};

enum mad_offset {
	MAD_STATUS	= 4,
	MAD_TID		= 8,
	MAD_ATTR	= 16,
	MAD_MODIFIER	= 20,
	MAD_HEADER	= 24,
	MAD_OUI		= 37,

	RMPP_VERSION	= 24,
	RMPP_TYPE	= 25,
	RMPP_FLAGS	= 26,
	RMPP_STATUS	= 27,
	RMPP_SEGMENT	= 28,
	RMPP_LENGTH	= 32,		/* of DATA */
	RMPP_WINDOW	= 32,		/* of an ACK */
	RMPP_HEADER	= 36,
	VENDOR_HEADER	= 40,
	SA_HEADER	= 56,

	SMP_HOP_POINTER	= 6,
	SMP_HOP_COUNT	= 7,
	SMP_DR_SLID	= 32,
	SMP_DR_DLID	= 34,
	SMP_DATA	= 64,
	SMP_PATH	= 128,
	SMP_RETURN_PATH	= 192,

	OPA_DR_SLID	= 32,
	OPA_DR_DLID	= 36,
	OPA_PATH	= 40,
	OPA_RETURN_PATH	= 104,
	OPA_SMP_DATA	= 176,
};

struct mad {
	union {
		uint8_t b[OPA_MAD_SIZE];
		struct {
			uint8_t base, class, version, method;
		};
	};
	size_t len;
};

uint64_t get_be(const uint8_t *bytes, int size);
void put_be(uint8_t *bytes, int size, uint64_t value);

#define get16(mad, offset)		((uint16_t)get_be((mad)->b + (offset), 2))
#define get32(mad, offset)		((uint32_t)get_be((mad)->b + (offset), 4))
#define put16(mad, offset, value)	put_be((mad)->b + (offset), 2, value)
#define put32(mad, offset, value)	put_be((mad)->b + (offset), 4, value)
#define tid_of(mad)			get_be((mad)->b + MAD_TID, 8)
#define tid_high(mad)			get32(mad, MAD_TID)
#define tid_low(mad)			get32(mad, MAD_TID + 4)
#define set_tid(mad, tid)		put_be((mad)->b + MAD_TID, 8, tid)

struct mad_fields {
	uint8_t base, class, version, method;
	uint16_t status;
	uint64_t tid;
	uint16_t attr;
	uint32_t modifier;
	uint32_t oui;
	size_t len;
	bool blank;	/* zeroes for data, in place of a pattern made from the TID */
};

struct mad *mad_build(struct mad *mad, const struct mad_fields *fields);

/* A MAD that lives until the end of the enclosing block */
#define MAD(...)								\
	mad_build(&(struct mad){}, &(struct mad_fields){			\
		.base = 1, .class = CLASS_PLAIN, .version = 1, .method = GET,	\
		.tid = 1, .attr = ATTR_TEST, .oui = TEST_OUI, .len = MAD_SIZE, __VA_ARGS__ })

/* The part of a directed-route SMP that routing looks at */
struct route {
	bool returning;
	uint8_t pointer, count;
	uint8_t path[4], return_path[4];
	uint32_t slid, dlid;	/* 0 stands for the permissive LID */
};

/* Uses the Omni-Path layout if the class version of @mad asks for it. */
struct mad *mad_set_route(struct mad *mad, const struct route *route);

/* SMInfo, because it is the attribute that every SMA leaves to the subnet manager */
#define SMP(...)	MAD(.class = CLASS_DR, .attr = ATTR_SM_INFO, .blank = true, __VA_ARGS__)
#define ROUTE(...)	(&(struct route){ __VA_ARGS__ })

/* A copy of @request turned into its response */
struct mad *mad_reply(struct mad *reply, const struct mad *request);
#define REPLY(request)	mad_reply(&(struct mad){}, request)

/* Where the data of a MAD of this class starts */
size_t class_header_size(uint8_t class);

/* The same length and bytes; a request's high TID half is the layer's to choose. */
#define CHECK_SAME_MAD(seen, want)	check_mad(__HERE, #seen, seen, want, true)
#define CHECK_SAME_REQUEST(seen, want)	check_mad(__HERE, #seen, seen, want, false)
void check_mad(const char *where, const char *expr, const struct mad *seen,
	       const struct mad *want, bool whole_tid);

/* The first 36 bytes in hexadecimal, for messages */
const char *mad_describe(const struct mad *mad);

#endif
