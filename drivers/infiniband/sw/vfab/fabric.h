/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The model of the fabric: nodes, ports, cables and the packets on them.
 *
 * A packet crosses the whole fabric inside the call that sent it.  A node that
 * is not a local device answers in place, and the answer travels back in the
 * same call.  Only a delayed, reordered or duplicated packet is copied and
 * waits for a timer.
 *
 * Locks, outermost first:
 *
 * vfab_mutex      (control.c) loading, and adding or removing devices
 * dev->trap_mutex the driver's own MAD agents
 * cq->lock        the consumer's end of a CQ
 * qp->rq_lock     the producer's end of a receive queue; never held with others
 * vfab_lock       "the hardware": every node, port and packet, each QP's state,
 *                 and the other ends of those two rings.  Taken in any context.
 *
 * A CQ's handler is never called under vfab_lock.
 */
#ifndef VFAB_FABRIC_H
#define VFAB_FABRIC_H

#include <linux/prandom.h>
#include <linux/spinlock.h>
#include <linux/timerqueue.h>
#include <rdma/ib_verbs.h>
#include <rdma/opa_smi.h>

#include "attributes.h"
#include "spec.h"

#define VFAB_MTU		sizeof(struct opa_mad)
#define VFAB_PKEYS		64	/* on a port that has a LID */
#define VFAB_SWITCH_PKEYS	32	/* on a switch's external port */
#define VFAB_GUIDS		8
#define VFAB_VL_ARB_ENTRIES	8
#define VFAB_SL2VL_SIZE		8
#define VFAB_MLIDS		1024
#define VFAB_MFT_POSITIONS	16
#define VFAB_LFT_CHUNK		1024
#define VFAB_LFT_CHUNKS		((VFAB_MAX_LID + 1) / VFAB_LFT_CHUNK)
#define VFAB_NO_ROUTE		0xff

/* For what is allocated on a packet's way.  Failure loses that packet. */
#define VFAB_GFP		(GFP_ATOMIC | __GFP_NOWARN)

enum vfab_trap_kind {
	VFAB_TRAP_LINK,
	VFAB_TRAP_LOCAL_CHANGE,
	VFAB_TRAP_MKEY,
	VFAB_TRAP_KINDS
};

/* In the order of PortCountersExtended. */
enum vfab_traffic {
	VFAB_XMIT_WORDS,
	VFAB_RCV_WORDS,
	VFAB_XMIT_PACKETS,
	VFAB_RCV_PACKETS,
	VFAB_TRAFFIC_COUNT
};

struct vfab_port {
	struct vfab_node *node;
	struct vfab_port *peer;
	struct vfab_qp *qp[2];		/* without one, the node's agents answer */
	struct vfab_file *tap;
	u64 traffic[VFAB_TRAFFIC_COUNT];
	u16 lid;			/* these two mirror @info */
	u16 lmc_mask;
	u8 num;
	u8 lanes;
	u8 speed;
	bool divert:1;			/* @tap gets the only copy */
	bool faulty:1;			/* @link has more than a delay */
	bool disabled:1;		/* by a subnet manager */
	bool managed:1;			/* one has set PortInfo: traps are on */
	bool lease_running:1;
	struct vfab_port_info info;
	struct vfab_link link;
	struct rnd_state random;
	unsigned long lease_end;
	__be64 guid;
	u16 errors[VFAB_CNT_COUNT];
	struct vfab_trap *traps[VFAB_TRAP_KINDS];
	/* Tables are allocated when they are first written. */
	u8 *pkeys;
	u8 *guids;
	u8 *sl2vl;
	u8 *vl_arb;
};

struct vfab_switch {
	struct vfab_switch_info info;
	u8 *lft[VFAB_LFT_CHUNKS];
	u8 *mft[VFAB_MFT_POSITIONS];
};

struct vfab_node {
	struct vfab_port *ports;	/* 0 to spec.num_ports */
	struct vfab_switch *sw;		/* NULL on a CA or router */
	struct vfab_dev *dev;		/* NULL unless local */
	enum vfab_node_state state;
	struct vfab_node_spec spec;
};

struct vfab_fabric {
	struct vfab_node *nodes;
	struct vfab_port *ports;
	u32 num_nodes;
	u32 num_ports;
};

/*
 * The headers of an unreliable datagram, and where its payload is.  That stays
 * in the sender's memory, in one or two pieces, until something has to change
 * or keep it.
 */
struct vfab_pkt {
	void *data;
	const void *tail;		/* the last @tail_len of the @len bytes */
	struct ib_grh *grh;		/* NULL without one */
	u32 len;
	u32 tail_len;
	u32 src_qp;
	u32 dest_qp;
	u32 qkey;
	u32 delay_us;			/* owed for the cables crossed so far */
	u16 slid;
	u16 dlid;
	u16 pkey;
	u8 sl;
	u8 path_bits;			/* set as it is received */
	u8 hops;
	bool duplicate;
};

enum vfab_verdict {
	VFAB_PASS,			/* not for this agent */
	VFAB_REPLY,			/* the MAD is now its own response */
	VFAB_CONSUMED,
};

/* An SMP before the agent of the node that it reached through @in. */
struct vfab_smp {
	struct ib_smp *smp;
	struct vfab_port *in;
	u32 len;			/* of the response, afterwards */
	u16 slid;
	bool trusted;			/* needs no M_Key, or has the right one */
};

extern spinlock_t vfab_lock;

#define vfab_for_each_port(port, node) \
	for (port = (node)->ports; \
	     port <= (node)->ports + (node)->spec.num_ports; port++)

/* The port whose LID, GUID and keys apply to @port. */
static inline struct vfab_port *vfab_end_port(struct vfab_port *port)
{
	return port->node->sw ? port->node->ports : port;
}

static inline bool vfab_is_end_port(const struct vfab_port *port)
{
	return port->node->sw ? !port->num : port->num;
}

static inline bool vfab_owns_lid(const struct vfab_port *port, u16 lid)
{
	return (lid & ~port->lmc_mask) == port->lid && lid;
}

static inline enum ib_port_state vfab_port_state(const struct vfab_port *port)
{
	return port->info.speeds_state & VFAB_LOW4;
}

static inline u16 vfab_pkey(const struct vfab_port *port, unsigned int index)
{
	if (port->pkeys)
		return be16_to_cpu(((__be16 *)port->pkeys)[index]);
	return index ? 0 : IB_DEFAULT_PKEY_FULL;
}

static inline unsigned int vfab_num_pkeys(const struct vfab_port *port)
{
	return vfab_is_end_port(port) ? VFAB_PKEYS : VFAB_SWITCH_PKEYS;
}

int __vfab_match_pkey(const struct vfab_port *port, u16 pkey);

/* The index of the entry that admits a packet with @pkey, or -ENOENT. */
static inline int vfab_match_pkey(const struct vfab_port *port, u16 pkey)
{
	if (likely(pkey == IB_DEFAULT_PKEY_FULL && vfab_pkey(port, 0) == pkey))
		return 0;
	return __vfab_match_pkey(port, pkey);
}

static __always_inline void vfab_copy_payload(void *to, const struct vfab_pkt *pkt)
{
	u32 head_len = pkt->len - pkt->tail_len;

	if (likely(head_len == VFAB_MAD_SIZE))
		*(struct ib_mad *)to = *(struct ib_mad *)pkt->data;
	else
		memcpy(to, pkt->data, head_len);
	if (pkt->tail_len)
		memcpy(to + head_len, pkt->tail, pkt->tail_len);
}

/* From now on the payload is at @to. */
static __always_inline void vfab_move_payload(struct vfab_pkt *pkt, void *to)
{
	vfab_copy_payload(to, pkt);
	pkt->data = to;
	pkt->tail_len = 0;
}

static inline bool vfab_is_smp(const struct ib_mad_hdr *hdr)
{
	return hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE ||
	       hdr->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED;
}

static inline bool vfab_is_opa_smp(const struct ib_smp *smp)
{
	return smp->base_version == OPA_MGMT_BASE_VERSION &&
	       smp->class_version == OPA_SM_CLASS_VERSION;
}

static inline bool vfab_is_get_or_set(const struct ib_mad_hdr *hdr)
{
	return hdr->method == IB_MGMT_METHOD_GET ||
	       hdr->method == IB_MGMT_METHOD_SET;
}

static inline enum vfab_verdict vfab_respond(struct ib_mad_hdr *hdr, u16 status)
{
	hdr->method = IB_MGMT_METHOD_GET_RESP;
	hdr->status = cpu_to_be16(status);
	if (hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		hdr->status |= IB_SMP_DIRECTION;
	return VFAB_REPLY;
}

static inline void vfab_count_violation(struct vfab_port_info *info, enum vfab_violation kind)
{
	u16 count = be16_to_cpu(info->violations[kind]);

	info->violations[kind] = cpu_to_be16(count + (count < U16_MAX));
}

/* fabric.c */
struct vfab_fabric *vfab_fabric_create(const struct vfab_spec *spec);
void vfab_fabric_free(struct vfab_fabric *fabric);
u8 *vfab_table(u8 **table, size_t size, u8 fill, gfp_t gfp);
__be16 *vfab_pkey_table(struct vfab_port *port, gfp_t gfp);

/* route.c */
int vfab_route_fabric(struct vfab_fabric *fabric);

/* link.c */
void vfab_set_port_state(struct vfab_port *port, enum ib_port_state state);
void vfab_link_update(struct vfab_port *port);
void vfab_link_retrain(struct vfab_port *port);
void vfab_link_configure(struct vfab_port *port, const struct vfab_link *link);
void vfab_set_node_state(struct vfab_node *node, enum vfab_node_state state);

/* wire.c */
void vfab_wire_init(void);
void vfab_wire_clear(void);
void vfab_wire_send(struct vfab_pkt *pkt, struct vfab_port *from, u32 exit);
struct vfab_port *vfab_wire_exit(struct vfab_pkt *pkt, struct vfab_port *from);

/* agent.c */
struct vfab_port *vfab_agent_receive(struct vfab_pkt *pkt, struct vfab_port *in);

/* sma.c */
enum vfab_verdict vfab_sma(struct vfab_smp *req);

/* port_info.c */
void vfab_port_info_init(struct vfab_port *port);
void vfab_set_lid(struct vfab_port *port, u16 lid, u8 lmc);
void vfab_set_cap_mask(struct vfab_port *port, u32 cap_mask);
u32 vfab_default_cap_mask(const struct vfab_port *port);
int vfab_set_port_info(struct vfab_port *port, const struct vfab_port_info *new);

/* pma.c */
enum vfab_verdict vfab_pma(struct ib_mad_hdr *mad, struct vfab_port *in);
void vfab_count_error(struct vfab_port *port, enum vfab_counter counter);
int vfab_set_counter(struct vfab_port *port, u32 counter, u32 value);

/* trap.c */
void vfab_trap_link_change(struct vfab_port *port);
void vfab_trap_local_change(struct vfab_port *port, bool description);
void vfab_trap_bad_mkey(struct vfab_port *port, const struct vfab_smp *req);
void vfab_trap_build(struct ib_smp *smp, const struct vfab_port *port,
		     enum vfab_trap_kind kind);
bool vfab_trap_repress(struct vfab_port *port, const struct ib_smp *smp);
void vfab_trap_clear(void);

/* What the model needs of local devices. */
void vfab_qp_receive(struct vfab_qp *qp, struct vfab_pkt *pkt, struct vfab_port *in);
void vfab_port_event(struct vfab_port *port, enum ib_event_type type);
void vfab_cq_batch_begin(void);
struct vfab_cq *vfab_cq_batch_end(void);
void vfab_cq_batch_fire(struct vfab_cq *batch);

#endif
