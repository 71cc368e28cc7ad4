/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Tracepoints of ib_umad. Include user_mad.h first. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ib_umad

#if !defined(_TRACE_IB_UMAD_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_IB_UMAD_H

#include <linux/tracepoint.h>

DECLARE_EVENT_CLASS(ib_umad_io,
	TP_PROTO(struct umad_file *file, const struct ib_user_mad_hdr *hdr, const void *mad),
	TP_ARGS(file, hdr, mad),
	TP_STRUCT__entry(
		__field(u64, tid)
		__field(int, index)
		__field(u32, id)
		__field(u32, status)
		__field(u16, lid)
		__field(u16, attr_id)
		__field(u8, mgmt_class)
		__field(u8, method)
	),
	TP_fast_assign(
		const struct ib_mad_hdr *head = mad;

		__entry->index = file->port->index;
		__entry->id = hdr->id;
		__entry->status = hdr->status;
		__entry->lid = be16_to_cpu(hdr->lid);
		__entry->mgmt_class = head->mgmt_class;
		__entry->method = head->method;
		__entry->tid = be64_to_cpu(head->tid);
		__entry->attr_id = be16_to_cpu(head->attr_id);
	),
	TP_printk("umad%d id %u status %u lid %u class 0x%02x method 0x%02x tid 0x%016llx attr 0x%04x",
		  __entry->index, __entry->id, __entry->status, __entry->lid,
		  __entry->mgmt_class, __entry->method, __entry->tid, __entry->attr_id)
);

#define UMAD_DEFINE_EVENT(name)								\
	DEFINE_EVENT(ib_umad_io, name,							\
		     TP_PROTO(struct umad_file *file, const struct ib_user_mad_hdr *hdr,	\
			      const void *mad),						\
		     TP_ARGS(file, hdr, mad))

UMAD_DEFINE_EVENT(ib_umad_write);
UMAD_DEFINE_EVENT(ib_umad_read_recv);
UMAD_DEFINE_EVENT(ib_umad_read_send);

#endif /* _TRACE_IB_UMAD_H */

#include <trace/define_trace.h>
