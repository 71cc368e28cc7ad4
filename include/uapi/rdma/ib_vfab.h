/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB) */
/*
 * Control interface of the software InfiniBand fabric.
 *
 * Everything goes through /dev/vfab.  Numbers are in host byte order and
 * reserved fields must be zero.  A "node" is an index into the array that
 * was loaded; a "dev" is the N of the local device vfabN.
 */
#ifndef _UAPI_RDMA_IB_VFAB_H
#define _UAPI_RDMA_IB_VFAB_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define VFAB_DEVICE_PATH	"/dev/vfab"

#define VFAB_MAX_NODES		65536
#define VFAB_MAX_NODE_PORTS	254		/* on one node, without port 0 */
#define VFAB_MAX_PORTS		(1 << 20)	/* on all nodes together */
#define VFAB_MAX_DEVS		1024
#define VFAB_MAX_LID		0xbfff
#define VFAB_MAX_PAYLOAD	4096		/* of an injected packet */
#define VFAB_MAX_DELAY_US	10000000
#define VFAB_DESC_LEN		64
#define VFAB_PPM		1000000
#define VFAB_NONE		0xffffffffU

/* The values of NodeInfo.NodeType. */
enum vfab_node_type {
	VFAB_NODE_CA = 1,
	VFAB_NODE_SWITCH,
	VFAB_NODE_ROUTER,
};

enum vfab_speed {
	VFAB_SPEED_SDR,
	VFAB_SPEED_DDR,
	VFAB_SPEED_QDR,
	VFAB_SPEED_FDR10,
	VFAB_SPEED_FDR,
	VFAB_SPEED_EDR,
	VFAB_SPEED_HDR,
	VFAB_SPEED_NDR,
	VFAB_SPEED_XDR,
	VFAB_SPEED_COUNT
};

#define VFAB_NODE_ENHANCED_PORT0	0x01

struct vfab_node_spec {
	__aligned_u64 guid;
	__aligned_u64 system_guid;
	__u32 vendor_id;
	__u16 device_id;
	__u8 type;			/* enum vfab_node_type */
	__u8 num_ports;			/* without port 0 */
	__u32 flags;			/* VFAB_NODE_* */
	__u32 reserved;
	char description[VFAB_DESC_LEN];	/* need not end in NUL */
};

/*
 * Every node has num_ports + 1 of these, for ports 0 to num_ports, in node
 * order.  GUID and LID count on port 0 of a switch and on the other ports of
 * the rest.  The two ends of a cable must name each other.
 */
struct vfab_port_spec {
	__aligned_u64 guid;
	__u32 peer_node;		/* VFAB_NONE without a cable */
	__u16 lid;
	__u8 lmc;
	__u8 peer_port;
	__u8 lanes;			/* 1, 2, 4, 8 or 12 */
	__u8 speed;			/* enum vfab_speed */
	__u8 reserved[6];
};

enum vfab_kind {
	VFAB_KIND_IB,
	VFAB_KIND_OPA,			/* MADs of up to 2048 bytes */
	VFAB_KIND_QP0_ONLY,
	VFAB_KIND_QP1_ONLY,
};

enum vfab_process_mad {
	VFAB_MAD_NORMAL,
	VFAB_MAD_SLEEP,		/* sleeps for VFAB_OPT_SLEEP_US first */
	VFAB_MAD_POST,		/* sends a trap from inside each call */
	VFAB_MAD_ERROR,		/* returns -EINVAL */
	VFAB_MAD_FAILURE,	/* returns IB_MAD_RESULT_FAILURE */
	VFAB_MAD_CONSUME,	/* swallows everything */
	VFAB_MAD_PASS,		/* passes everything up */
};

enum vfab_cq_context {
	VFAB_CQ_HARDIRQ,
	VFAB_CQ_SOFTIRQ,
	VFAB_CQ_PROCESS,
	VFAB_CQ_LOCKED,		/* with the lock that polling and arming take */
};

/* The driver calls that can be made to fail. */
enum vfab_call {
	VFAB_CALL_ANY,
	VFAB_CALL_ALLOC_PD,
	VFAB_CALL_CREATE_CQ,
	VFAB_CALL_CREATE_QP,
	VFAB_CALL_MODIFY_QP,
	VFAB_CALL_CREATE_AH,
	VFAB_CALL_QUERY_AH,
	VFAB_CALL_POST_SEND,
	VFAB_CALL_POST_RECV,
	VFAB_CALL_MODIFY_PORT,
	VFAB_CALL_PROCESS_MAD,
	VFAB_CALL_COUNT
};

/* How a local device behaves.  Zero is the default of every option. */
enum vfab_option {
	/* Fixed once the device is added. */
	VFAB_OPT_KIND,		/* enum vfab_kind */
	VFAB_OPT_NO_PROCESS_MAD,
	VFAB_OPT_NO_QUERY_AH,
	VFAB_OPT_DMA,		/* real DMA mappings */
	/* May change at any time. */
	VFAB_OPT_PROCESS_MAD,	/* enum vfab_process_mad */
	VFAB_OPT_SLEEP_US,
	VFAB_OPT_CQ_CONTEXT,	/* enum vfab_cq_context */
	VFAB_OPT_CQ_DELAY_US,	/* interrupt coalescing */
	VFAB_OPT_SEND_DELAY_US,	/* packets leave at once and complete late */
	VFAB_OPT_HOLD_SENDS,	/* ... or not until this is cleared */
	VFAB_OPT_STRICT_SQ,	/* an unsignalled send never frees its slot */
	VFAB_OPT_NO_CHAINS,	/* QP1 sends the first WR and fails the rest */
	VFAB_OPT_RESERVED_TID,	/* refuse requests whose top TID byte is set */
	VFAB_OPT_FAIL_SENDS,	/* so many sends fail, each moving its QP to SQE */
	VFAB_OPT_FAIL_ONLY,	/* enum vfab_call: which calls are counted */
	VFAB_OPT_FAIL_CALL,	/* the Nth call from now fails, once */
	VFAB_OPT_COUNT
};

#define VFAB_OPT_FIRST_LIVE	VFAB_OPT_PROCESS_MAD

/* A node as a local device. */
struct vfab_dev_spec {
	__u32 node;
	__u32 dev;			/* VFAB_NONE: the lowest free number */
	__u32 options[VFAB_OPT_COUNT];
};

/* Ports start Active, with shortest-path forwarding tables and no SM. */
#define VFAB_LOAD_ACTIVE	0x01

/* Replaces the running fabric, which a refused load leaves as it was. */
struct vfab_load {
	__aligned_u64 nodes;		/* struct vfab_node_spec[] */
	__aligned_u64 ports;		/* struct vfab_port_spec[] */
	__aligned_u64 devs;		/* struct vfab_dev_spec[] */
	__u32 num_nodes;		/* 0 unloads */
	__u32 num_ports;
	__u32 num_devs;
	__u32 flags;			/* VFAB_LOAD_* */
};

struct vfab_set_option {
	__u32 dev;
	__u32 option;			/* enum vfab_option */
	__u32 value;
};

enum vfab_stat {
	VFAB_STAT_TX_PACKETS,
	VFAB_STAT_RX_PACKETS,
	VFAB_STAT_RX_NO_BUFFER,		/* dropped: no receive was posted */
	VFAB_STAT_RX_REFUSED,		/* dropped: QP not ready, or a bad key */
	VFAB_STAT_RECVS_POSTED,		/* now */
	VFAB_STAT_SENDS_HELD,		/* now */
	VFAB_STAT_SQ_OVERRUNS,		/* posts to a full send queue */
	VFAB_STAT_CQ_OVERRUNS,
	VFAB_STAT_CQ_EVENTS,
	VFAB_STAT_AH_CREATED,
	VFAB_STAT_AH_ALIVE,
	VFAB_STAT_PROCESS_MAD,
	VFAB_STAT_CALLS_FAILED,		/* by VFAB_OPT_FAIL_CALL */
	VFAB_STAT_TRAPS_POSTED,
	VFAB_STAT_TRAPS_COMPLETED,
	VFAB_STAT_TAP_OVERRUNS,
	VFAB_STAT_COUNT
};

struct vfab_dev_info {
	struct vfab_dev_spec spec;	/* set spec.dev */
	__aligned_u64 stats[VFAB_STAT_COUNT];
};

enum vfab_node_state {
	VFAB_NODE_UP,
	VFAB_NODE_DOWN,			/* all its links are down */
	VFAB_NODE_MUTE,			/* forwards, but answers nothing */
};

struct vfab_node_info {
	__u32 node;			/* set this; ENOENT past the last */
	__u32 dev;			/* VFAB_NONE if not local */
	__u32 state;			/* enum vfab_node_state */
	__u32 reserved;
	struct vfab_node_spec spec;
	__aligned_u64 ports;		/* 0, or room for every port's spec */
};

struct vfab_set_node {
	__u32 node;
	__u32 state;			/* enum vfab_node_state */
};

/* Both directions of a cable.  Setting it restarts the random sequence. */
struct vfab_link {
	__u32 node;			/* VFAB_NONE: every cable (set only) */
	__u32 port;
	__u32 down;
	__u32 loss_ppm;
	__u32 duplicate_ppm;
	__u32 reorder_ppm;
	__u32 delay_us;
	__u32 seed;
};

/* The error counters of PortCounters, in its order. */
enum vfab_counter {
	VFAB_CNT_SYMBOL_ERRORS,
	VFAB_CNT_LINK_RECOVERIES,
	VFAB_CNT_LINK_DOWNED,
	VFAB_CNT_RCV_ERRORS,
	VFAB_CNT_RCV_REMOTE_ERRORS,
	VFAB_CNT_RCV_RELAY_ERRORS,
	VFAB_CNT_XMIT_DISCARDS,
	VFAB_CNT_XMIT_CONSTRAINT_ERRORS,
	VFAB_CNT_RCV_CONSTRAINT_ERRORS,
	VFAB_CNT_LINK_INTEGRITY_ERRORS,
	VFAB_CNT_BUFFER_OVERRUNS,
	VFAB_CNT_VL15_DROPPED,
	VFAB_CNT_COUNT
};

struct vfab_set_counter {
	__u32 node;
	__u32 port;
	__u32 counter;			/* enum vfab_counter */
	__u32 value;			/* ERANGE if the counter is too narrow */
};

/* A QP of a local device.  On a switch the port is 0. */
struct vfab_qp_id {
	__u32 dev;
	__u32 port;
	__u32 qp;			/* 0 or 1 */
};

enum vfab_tap_mode {
	VFAB_TAP_OFF,
	VFAB_TAP_COPY,			/* packets also go on the wire */
	VFAB_TAP_DIVERT,		/* packets go to the tap alone */
};

/*
 * What the port sends becomes readable on this file, until it is closed or
 * the device goes.  A file may tap many ports; a port has one tap (EBUSY).
 */
struct vfab_tap {
	__u32 dev;
	__u32 port;
	__u32 mode;			/* enum vfab_tap_mode */
};

#define VFAB_PACKET_GRH		0x01

/*
 * write() takes one of these and up to VFAB_MAX_PAYLOAD bytes, and puts them
 * straight into a receive buffer, whatever the link's state and the keys.  It
 * fails with ENOBUFS if none is posted.  A payload too long for the buffer
 * gives an error completion.
 *
 * read() gives one of these and the payload, for one tapped packet.
 */
struct vfab_packet {
	__u32 dev;
	__u8 port;			/* on a switch: arrival or exit port */
	__u8 flags;			/* VFAB_PACKET_* */
	__u8 sl;
	__u8 path_bits;			/* of the local port's LID */
	__u32 src_qp;
	__u32 dest_qp;			/* write: 0 or 1 */
	__u32 qkey;			/* read only */
	__u16 slid;
	__u16 dlid;			/* read only */
	__u16 pkey_index;		/* in the local port's table */
	__u16 pkey;			/* read only */
	__u32 reserved;
	__aligned_u64 time_ns;		/* read only: CLOCK_MONOTONIC */
	__u8 grh[40];			/* as on the wire */
};

#define VFAB_IOC_MAGIC		0x1b

#define VFAB_IOC_LOAD		_IOW(VFAB_IOC_MAGIC, 0xe0, struct vfab_load)
#define VFAB_IOC_ADD_DEV	_IOWR(VFAB_IOC_MAGIC, 0xe1, struct vfab_dev_spec)
#define VFAB_IOC_REMOVE_DEV	_IOW(VFAB_IOC_MAGIC, 0xe2, __u32)
#define VFAB_IOC_GET_DEV	_IOWR(VFAB_IOC_MAGIC, 0xe3, struct vfab_dev_info)
#define VFAB_IOC_SET_OPTION	_IOW(VFAB_IOC_MAGIC, 0xe4, struct vfab_set_option)
#define VFAB_IOC_GET_NODE	_IOWR(VFAB_IOC_MAGIC, 0xe5, struct vfab_node_info)
#define VFAB_IOC_SET_NODE	_IOW(VFAB_IOC_MAGIC, 0xe6, struct vfab_set_node)
#define VFAB_IOC_GET_LINK	_IOWR(VFAB_IOC_MAGIC, 0xe7, struct vfab_link)
#define VFAB_IOC_SET_LINK	_IOW(VFAB_IOC_MAGIC, 0xe8, struct vfab_link)
#define VFAB_IOC_SET_COUNTER	_IOW(VFAB_IOC_MAGIC, 0xe9, struct vfab_set_counter)
#define VFAB_IOC_TAP		_IOW(VFAB_IOC_MAGIC, 0xea, struct vfab_tap)
/* Moves the QP to the error state and raises IB_EVENT_QP_FATAL. */
#define VFAB_IOC_BREAK_QP	_IOW(VFAB_IOC_MAGIC, 0xeb, struct vfab_qp_id)
/*
 * Sends a Trap to the SM's LID through the driver's own send-only MAD agent,
 * and destroys the address handle as soon as the post returns.  qp must be 0.
 */
#define VFAB_IOC_SEND_TRAP	_IOW(VFAB_IOC_MAGIC, 0xec, struct vfab_qp_id)

#endif /* _UAPI_RDMA_IB_VFAB_H */
