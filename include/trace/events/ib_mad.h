/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Tracepoints of the MAD layer. Include mad_core.h first. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ib_mad

#if !defined(_TRACE_IB_MAD_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_IB_MAD_H

#include <linux/tracepoint.h>

#define MAD_TRACE_FIELDS			\
	__field(u64, tid)			\
	__field(u32, dev_index)			\
	__field(u32, port_num)			\
	__field(u32, attr_mod)			\
	__field(u16, attr_id)			\
	__field(u16, status)			\
	__field(u8, qp_num)			\
	__field(u8, mgmt_class)			\
	__field(u8, class_version)		\
	__field(u8, method)

#define MAD_TRACE_ASSIGN(qp, hdr) ({					\
	const struct mad_qp *__qp = (qp);				\
	const struct ib_mad_hdr *__hdr = (hdr);				\
									\
	__entry->dev_index = __qp->port->device->index;			\
	__entry->port_num = __qp->port->num;				\
	__entry->qp_num = __qp->qpn;					\
	__entry->mgmt_class = __hdr->mgmt_class;			\
	__entry->class_version = __hdr->class_version;			\
	__entry->method = __hdr->method;				\
	__entry->status = be16_to_cpu(__hdr->status);			\
	__entry->tid = be64_to_cpu(__hdr->tid);				\
	__entry->attr_id = be16_to_cpu(__hdr->attr_id);			\
	__entry->attr_mod = be32_to_cpu(__hdr->attr_mod);		\
})

#define MAD_TRACE_FORMAT						\
	"%u:%u QP%u class 0x%02x version %u method 0x%02x status 0x%04x tid 0x%016llx attr 0x%04x mod 0x%08x"

#define MAD_TRACE_ARGS							\
	__entry->dev_index, __entry->port_num, __entry->qp_num,		\
	__entry->mgmt_class, __entry->class_version, __entry->method,	\
	__entry->status, __entry->tid, __entry->attr_id, __entry->attr_mod

DECLARE_EVENT_CLASS(ib_mad_send,
	TP_PROTO(struct mad_send *send),
	TP_ARGS(send),
	TP_STRUCT__entry(
		MAD_TRACE_FIELDS
		__field(u32, hi_tid)
		__field(int, timeout_ms)
		__field(u32, retries_left)
		__field(u8, wc_status)
	),
	TP_fast_assign(
		MAD_TRACE_ASSIGN(mad_send_agent(send)->qp, mad_hdr(send->mad));
		__entry->hi_tid = send->buf.mad_agent->hi_tid;
		__entry->timeout_ms = send->buf.timeout_ms;
		__entry->retries_left = send->retries_left;
		__entry->wc_status = send->status;
	),
	TP_printk(MAD_TRACE_FORMAT " agent 0x%06x timeout %d retries_left %u wc_status %u",
		  MAD_TRACE_ARGS, __entry->hi_tid, __entry->timeout_ms,
		  __entry->retries_left, __entry->wc_status)
);

/* A packet is handed to the hardware. */
DEFINE_EVENT(ib_mad_send, ib_mad_ib_send_mad, TP_PROTO(struct mad_send *send), TP_ARGS(send));
/* The hardware has finished with a packet. */
DEFINE_EVENT(ib_mad_send, ib_mad_send_done_handler, TP_PROTO(struct mad_send *send), TP_ARGS(send));
/* A wait has run out, and the send goes out again. */
DEFINE_EVENT(ib_mad_send, ib_mad_retry, TP_PROTO(struct mad_send *send), TP_ARGS(send));
/* The last wait has run out. */
DEFINE_EVENT(ib_mad_send, ib_mad_timeout, TP_PROTO(struct mad_send *send), TP_ARGS(send));
/* A send completes. */
DEFINE_EVENT(ib_mad_send, ib_mad_send_done_agent, TP_PROTO(struct mad_send *send), TP_ARGS(send));

DECLARE_EVENT_CLASS(ib_mad_recv,
	TP_PROTO(struct mad_recv *msg),
	TP_ARGS(msg),
	TP_STRUCT__entry(
		MAD_TRACE_FIELDS
		__field(u32, slid)
		__field(u32, src_qp)
		__field(u32, length)
	),
	TP_fast_assign(
		MAD_TRACE_ASSIGN(msg->qp, mad_hdr(msg->mad));
		__entry->slid = msg->wc.slid;
		__entry->src_qp = msg->wc.src_qp;
		__entry->length = msg->len;
	),
	TP_printk(MAD_TRACE_FORMAT " slid %u src_qp %u length %u",
		  MAD_TRACE_ARGS, __entry->slid, __entry->src_qp, __entry->length)
);

/* A packet has arrived. */
DEFINE_EVENT(ib_mad_recv, ib_mad_recv_done_handler, TP_PROTO(struct mad_recv *msg), TP_ARGS(msg));
/* A message is handed to an agent. */
DEFINE_EVENT(ib_mad_recv, ib_mad_recv_done_agent, TP_PROTO(struct mad_recv *msg), TP_ARGS(msg));

#undef MAD_DROP_DEFINE
#undef MAD_DROP_SYMBOL
#define MAD_DROP_DEFINE(upper, lower) TRACE_DEFINE_ENUM(MAD_DROP_##upper);
#define MAD_DROP_SYMBOL(upper, lower) { MAD_DROP_##upper, #lower },

MAD_DROP_REASONS(MAD_DROP_DEFINE)

TRACE_EVENT(ib_mad_drop,
	TP_PROTO(struct mad_qp *qp, const struct ib_mad_hdr *hdr, enum mad_drop reason),
	TP_ARGS(qp, hdr, reason),
	TP_STRUCT__entry(
		MAD_TRACE_FIELDS
		__field(u8, reason)
	),
	TP_fast_assign(
		MAD_TRACE_ASSIGN(qp, hdr);
		__entry->reason = reason;
	),
	TP_printk(MAD_TRACE_FORMAT " reason %s", MAD_TRACE_ARGS,
		  __print_symbolic(__entry->reason,
				   MAD_DROP_REASONS(MAD_DROP_SYMBOL) { MAD_NOT_DROPPED, "none" }))
);

DECLARE_EVENT_CLASS(ib_mad_agent,
	TP_PROTO(struct mad_agent *agent),
	TP_ARGS(agent),
	TP_STRUCT__entry(
		__field(u32, dev_index)
		__field(u32, port_num)
		__field(u32, hi_tid)
		__field(u8, mgmt_class)
		__field(u8, class_version)
	),
	TP_fast_assign(
		__entry->dev_index = agent->pub.device->index;
		__entry->port_num = agent->qp->port->num;
		__entry->hi_tid = agent->pub.hi_tid;
		__entry->mgmt_class = agent->claim.mgmt_class;
		__entry->class_version = agent->claim.version;
	),
	TP_printk("%u:%u agent 0x%06x class 0x%02x version %u", __entry->dev_index,
		  __entry->port_num, __entry->hi_tid, __entry->mgmt_class,
		  __entry->class_version)
);

DEFINE_EVENT(ib_mad_agent, ib_mad_create_agent, TP_PROTO(struct mad_agent *agent), TP_ARGS(agent));
DEFINE_EVENT(ib_mad_agent, ib_mad_unregister_agent,
	     TP_PROTO(struct mad_agent *agent), TP_ARGS(agent));

#endif /* _TRACE_IB_MAD_H */

#include <trace/define_trace.h>
