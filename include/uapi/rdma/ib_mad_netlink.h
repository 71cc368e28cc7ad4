/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB) */
/*
 * The generic netlink interface of the MAD layer.
 *
 * A caller sees the devices that its socket's network namespace may use.
 * Numbers are in host order. Strings may hold any byte but NUL.
 */
#ifndef _UAPI_RDMA_IB_MAD_NETLINK_H
#define _UAPI_RDMA_IB_MAD_NETLINK_H

#define IB_MAD_GENL_NAME	"ib_mad"
#define IB_MAD_GENL_VERSION	1

/*
 * Bucket n of the response time histogram counts times below 2^n microseconds
 * that no lower bucket counts. The last bucket has no upper end.
 */
#define IB_MAD_LATENCY_BUCKETS	26

/**
 * enum ib_mad_cmd - Requests
 * @IB_MAD_CMD_UNSPEC: Not used.
 * @IB_MAD_CMD_GET_AGENTS: Dump. One message an agent: DEVICE, PORT, QP, HI_TID,
 *	RMPP_VERSION, AGENT_FLAGS, the owner and COUNTERS (sent, received,
 *	retries, timeouts, waiting, held, unread). An agent that made a
 *	registration request also has CLASS, CLASS_VERSION and METHODS, and OUI
 *	in classes 0x30 to 0x4f. The owner is PID and COMM, or MODULE.
 * @IB_MAD_CMD_GET_PORTS: Dump. One message for each QP of each port: DEVICE,
 *	PORT, QP, COUNTERS, DROPS, LATENCY, LATENCY_SUM, TIMEOUT_PEERS,
 *	HAS_DRIVER_AGENT, and on QP0 the PID and COMM of the holder of issm.
 * @IB_MAD_CMD_GET_ROUTE: Takes DEVICE, PORT, CLASS, CLASS_VERSION, METHOD and
 *	optionally OUI, ATTR_ID and, for a response, HI_TID. Answers with QP,
 *	ROUTE and HAS_DRIVER_AGENT, and with the agent's attributes for
 *	IB_MAD_ROUTE_AGENT or DROP_REASON for IB_MAD_ROUTE_DROP.
 * @IB_MAD_CMD_START_CAPTURE: Needs CAP_NET_ADMIN. Has IB_MAD_CMD_PACKET sent to
 *	this socket until it is closed or stops the capture. Optional filters:
 *	DEVICE, PORT, CLASS, ATTR_ID, LID (either end) and DROPS_ONLY.
 * @IB_MAD_CMD_STOP_CAPTURE: Sends the packets still queued, as far as the socket
 *	has room, and answers with the final LOST.
 * @IB_MAD_CMD_PACKET: From the kernel: DEVICE, PORT, QP, TIME, EVENT, SLID, DLID,
 *	SL, REMOTE_QP, PKEY, MAD, LOST, and DROP_REASON for IB_MAD_EVENT_DROP.
 *	Keys are not blanked. A datagram holds one or more, in at most 4096 bytes
 *	where a page has that size, and 8192 elsewhere.
 */
enum ib_mad_cmd {
	IB_MAD_CMD_UNSPEC,
	IB_MAD_CMD_GET_AGENTS,
	IB_MAD_CMD_GET_PORTS,
	IB_MAD_CMD_GET_ROUTE,
	IB_MAD_CMD_START_CAPTURE,
	IB_MAD_CMD_STOP_CAPTURE,
	IB_MAD_CMD_PACKET,
};

enum ib_mad_attr {
	IB_MAD_ATTR_UNSPEC,
	IB_MAD_ATTR_PAD,
	IB_MAD_ATTR_DEVICE,		/* string */
	IB_MAD_ATTR_PORT,		/* u32 */
	IB_MAD_ATTR_QP,			/* u8: 0 or 1 */
	IB_MAD_ATTR_HI_TID,		/* u32 */
	IB_MAD_ATTR_CLASS,		/* u8 */
	IB_MAD_ATTR_CLASS_VERSION,	/* u8 */
	IB_MAD_ATTR_OUI,		/* u32 */
	IB_MAD_ATTR_METHODS,		/* u32[4]: bit n % 32 of word n / 32 */
	IB_MAD_ATTR_METHOD,		/* u8 */
	IB_MAD_ATTR_ATTR_ID,		/* u16 */
	IB_MAD_ATTR_RMPP_VERSION,	/* u8 */
	IB_MAD_ATTR_AGENT_FLAGS,	/* u32: IB_USER_MAD_USER_RMPP */
	IB_MAD_ATTR_PID,		/* u32: 0 if not in the caller's PID namespace */
	IB_MAD_ATTR_COMM,		/* string */
	IB_MAD_ATTR_MODULE,		/* string */
	IB_MAD_ATTR_COUNTERS,		/* nest of COUNTER */
	IB_MAD_ATTR_DROPS,		/* nest of COUNTER, one for every reason */
	IB_MAD_ATTR_COUNTER,		/* nest: NAME, VALUE and GAUGE */
	IB_MAD_ATTR_NAME,		/* string: lower case and underscores */
	IB_MAD_ATTR_VALUE,		/* u64 */
	IB_MAD_ATTR_GAUGE,		/* flag: the value can fall */
	IB_MAD_ATTR_LATENCY,		/* u64[IB_MAD_LATENCY_BUCKETS] */
	IB_MAD_ATTR_LATENCY_SUM,	/* u64: nanoseconds */
	IB_MAD_ATTR_TIMEOUT_PEERS,	/* nest of PEER: those that time out most */
	IB_MAD_ATTR_PEER,		/* nest: VALUE, and LID or PATH */
	IB_MAD_ATTR_LID,		/* u32 */
	IB_MAD_ATTR_PATH,		/* u8[]: exit ports of a directed route */
	IB_MAD_ATTR_HAS_DRIVER_AGENT,	/* flag: the driver sees each MAD first */
	IB_MAD_ATTR_ROUTE,		/* u8: enum ib_mad_route */
	IB_MAD_ATTR_DROP_REASON,	/* string */
	IB_MAD_ATTR_DROPS_ONLY,		/* flag */
	IB_MAD_ATTR_TIME,		/* u64: nanoseconds since the epoch */
	IB_MAD_ATTR_EVENT,		/* u8: enum ib_mad_event */
	IB_MAD_ATTR_SLID,		/* u32 */
	IB_MAD_ATTR_DLID,		/* u32 */
	IB_MAD_ATTR_SL,			/* u8 */
	IB_MAD_ATTR_REMOTE_QP,		/* u32 */
	IB_MAD_ATTR_PKEY,		/* u16 */
	IB_MAD_ATTR_MAD,		/* 24 to 2048 bytes */
	IB_MAD_ATTR_LOST,		/* u64: packets lost to this capture so far */
	__IB_MAD_ATTR_END,
	IB_MAD_ATTR_MAX = __IB_MAD_ATTR_END - 1
};

/* Who gets a MAD that the driver passes up. */
enum ib_mad_route {
	IB_MAD_ROUTE_AGENT,
	IB_MAD_ROUTE_ERROR_REPLY,
	IB_MAD_ROUTE_DROP,
};

/**
 * enum ib_mad_event - Why a MAD is in a capture
 * @IB_MAD_EVENT_RECV: It arrived from the wire.
 * @IB_MAD_EVENT_SEND: It was handed to the hardware.
 * @IB_MAD_EVENT_RESEND: It was handed to the hardware again.
 * @IB_MAD_EVENT_LOCAL: It is an SMP for the port itself, or the answer to one.
 * @IB_MAD_EVENT_DROP: It was discarded. This follows the MAD's other event,
 *	unless it was a write that was refused.
 */
enum ib_mad_event {
	IB_MAD_EVENT_RECV,
	IB_MAD_EVENT_SEND,
	IB_MAD_EVENT_RESEND,
	IB_MAD_EVENT_LOCAL,
	IB_MAD_EVENT_DROP,
};

#endif /* _UAPI_RDMA_IB_MAD_NETLINK_H */
