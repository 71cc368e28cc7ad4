/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The objects that carry a MAD through the layer. Shared with ib_umad. */
#ifndef MAD_MSG_H
#define MAD_MSG_H

#include <linux/rbtree.h>
#include <linux/timerqueue.h>
#include <rdma/ib_mad.h>

struct mad_agent;
struct mad_ah;
struct mad_qp;
struct mad_rmpp_send;

enum mad_entry_type {
	MAD_ENTRY_RECV,
	MAD_ENTRY_SEND,
};

/**
 * struct mad_entry - The head of a send or a received message
 * @link: The one queue that the object is on.
 * @bytes: The memory that it counts for against a bound.
 * @type: Which of the two it is.
 */
struct mad_entry {
	struct list_head link;
	u32 bytes;
	enum mad_entry_type type : 8;
};

/* A whole number of RMPP segments, without their headers. */
struct mad_chunk {
	struct list_head link;
	u32 offset;
	u16 len;
	u16 size;
	u8 data[];
};

/* The data of an RMPP message, as a list of chunks of at most a page. */
struct mad_payload {
	struct list_head chunks;
	u32 len;
	u32 bytes;
};

/**
 * enum mad_send_state - Where a send is between its creation and completion
 * @MAD_SEND_IDLE: The client's: not yet posted, or completed.
 * @MAD_SEND_LOCAL: An SMP for this port, on its way through the QP's lane.
 * @MAD_SEND_HELD: Flow control keeps it back. It can be matched and cancelled.
 * @MAD_SEND_OPEN: Its outcome is open. It is in the backlog, in the hardware or
 *	waiting with its timer running, and can be matched and cancelled.
 * @MAD_SEND_ANSWERED: The client's receive handler is running with the response.
 * @MAD_SEND_SETTLED: Its status is final. It completes once it has left the
 *	backlog and the hardware.
 *
 * A request goes IDLE, OPEN, ANSWERED, SETTLED, IDLE. Through a channel it skips
 * ANSWERED, as there is no handler; so does a send that gets no response.
 */
enum mad_send_state {
	MAD_SEND_IDLE,
	MAD_SEND_LOCAL,
	MAD_SEND_HELD,
	MAD_SEND_OPEN,
	MAD_SEND_ANSWERED,
	MAD_SEND_SETTLED,
};

/* Where the deadline of a send is kept. See mad_timer.c. */
enum mad_timer_state {
	MAD_TIMER_OFF,
	MAD_TIMER_UNSORTED,
	MAD_TIMER_SORTED,
};

/* What a send is looked up by. @peer tells responses apart, and is 0 in requests. */
struct mad_key {
	u64 tid;
	u64 peer;
	u8 mgmt_class;
};

/**
 * struct mad_send - A MAD or an RMPP message on its way out
 * @entry: On the backlog, the held list, a lane or a completion list.
 * @buf: What the client sees.
 * @key: Its place in the QP's index.
 * @index_node: In that index, while it is HELD or OPEN.
 * @agent_link: On the agent's list, for as long.
 * @timer: Its deadline, and its place in the QP's timer queue.
 * @timer_link: On the QP's unsorted timers.
 * @sent_at: When the present wait began.
 * @ah: The address handle, if the layer owns it. Takes the place of @buf.ah.
 * @rmpp: The transfer, for a segmented message.
 * @remote_qpn: The destination QP.
 * @wire_len: Bytes of one packet.
 * @pkey_index: The partition.
 * @exit_port: The physical port to leave by.
 * @progress: The fields from here to @graced, which start at 0 with each post.
 * @retries_left: Retransmissions that the client still allows.
 * @retries_made: Retransmissions so far.
 * @vendor_err: For the completion.
 * @wrs: Work requests of this send that the hardware holds.
 * @status: The outcome, an &enum ib_wc_status.
 * @state: See &enum mad_send_state.
 * @timer_state: See &enum mad_timer_state.
 * @queued: It is on the backlog.
 * @transmitted: It has been handed to the hardware at least once.
 * @urgent: Somebody waits for the hardware to finish with it.
 * @local: It is a request to this port, which waits without being transmitted.
 * @limited: It counts towards its agent's flow control limit.
 * @reposted: It has been posted again after a flush.
 * @answer_under_way: Its RMPP response has made progress during the present wait.
 * @graced: Its present wait has been extended for responses in the lane.
 * @user_hdr: For ib_umad, the header that was written.
 * @user_hop_ptr: For ib_umad, the hop pointer that was written.
 * @mad: The MAD, or the headers of an RMPP message.
 *
 * From the post to the completion, the QP's lock guards all of it.
 */
struct mad_send {
	struct mad_entry entry;
	struct ib_mad_send_buf buf;
	struct mad_key key;
	struct rb_node index_node;
	struct hlist_node agent_link;
	struct timerqueue_node timer;
	struct hlist_node timer_link;
	ktime_t sent_at;
	struct mad_ah *ah;
	struct mad_rmpp_send *rmpp;
	u32 remote_qpn;
	u16 wire_len;
	u16 pkey_index;
	u8 exit_port;

	struct_group(progress,
		u32 retries_left;
		u32 retries_made;
		u32 vendor_err;
		u16 wrs;
		u8 status;
		enum mad_send_state state : 8;
		enum mad_timer_state timer_state : 8;
		bool queued;
		bool transmitted;
		bool urgent;
		bool local;
		bool limited;
		bool reposted;
		bool answer_under_way;
		bool graced;
	);
	struct ib_user_mad_hdr user_hdr;
	u8 user_hop_ptr;
	u8 mad[] __aligned(8);
};

/* The sender of a MAD with a GRH, as a reply would have to address it. */
struct mad_global_source {
	union ib_gid gid;
	u32 flow_label;
	u8 gid_index;
	u8 hop_limit;
	u8 traffic_class;
};

/**
 * enum mad_recv_stage - How far a received MAD has come
 * @MAD_RECV_NEW: From the wire, and not yet shown to the driver.
 * @MAD_RECV_PASSED_UP: The driver knows it and leaves it to an agent.
 * @MAD_RECV_IGNORED: The driver had no use for it, so it gets no error reply.
 * @MAD_RECV_LOCAL: A local SMP that the driver passed up.
 * @MAD_RECV_LOCAL_ANSWER: The driver's answer to a local SMP.
 * @MAD_RECV_LOCAL_CONSUMED: Nothing to deliver; only a local send to complete.
 */
enum mad_recv_stage {
	MAD_RECV_NEW,
	MAD_RECV_PASSED_UP,
	MAD_RECV_IGNORED,
	MAD_RECV_LOCAL,
	MAD_RECV_LOCAL_ANSWER,
	MAD_RECV_LOCAL_CONSUMED,
};

/**
 * struct mad_recv - A received MAD, or the first segment of an RMPP message
 * @entry: On a lane, in a reassembly or on a channel's read queue.
 * @recv_wc: What a kernel client sees.
 * @rest: For a channel, the data of the second and later segments.
 * @segments: For a kernel client, those segments, until the message is handed over.
 * @source: For a channel, the sender, if there is a GRH.
 * @user_id: For a channel, the number that its user knows the agent by.
 * @qp: Where it arrived. Not valid once it has been delivered.
 * @agent: Where it would have gone on arrival. Holds no reference.
 * @local_send: For a local SMP, the send that it came from.
 * @route_gen: The QP's routing generation at which @agent was looked up.
 * @stage: See &enum mad_recv_stage.
 * @is_opa: It arrived at an Omni-Path port, and has room for 2048 bytes.
 * @arrival: The fields from here to @grh.
 * @len: Length of the whole message.
 * @size: 256, or 2048 for an Omni-Path MAD.
 * @reply_pkey_index: The partition for the driver's answer or the error reply.
 * @wc: The driver's completion.
 * @grh: The 40 bytes ahead of the MAD.
 * @mad: The MAD, zero-filled to the port's MAD size.
 *
 * Whoever has taken it off a queue owns it. It pins nothing, so it may outlive
 * its agent and its device.
 */
struct mad_recv {
	struct mad_entry entry;
	union {
		struct ib_mad_recv_wc recv_wc;
		struct {
			struct mad_payload rest;
			struct list_head segments;
			struct mad_global_source source;
			u32 user_id;
		};
	};
	struct mad_qp *qp;
	union {
		struct mad_agent *agent;
		struct mad_send *local_send;
	};
	u32 route_gen;
	enum mad_recv_stage stage : 8;
	bool is_opa;

	struct_group(arrival,
		u32 len;
		u16 size;
		u16 reply_pkey_index;
		struct ib_wc wc;
		struct ib_grh grh;
	);
	u8 mad[] __aligned(8);
};

static inline struct mad_send *entry_to_send(struct mad_entry *entry)
{
	return container_of(entry, struct mad_send, entry);
}

static inline struct mad_recv *entry_to_recv(struct mad_entry *entry)
{
	return container_of(entry, struct mad_recv, entry);
}

static inline struct ib_mad_hdr *mad_hdr(void *mad)
{
	return mad;
}

static inline struct ib_rmpp_hdr *mad_rmpp_hdr(void *mad)
{
	return mad + IB_MGMT_MAD_HDR;
}

/* Nearly every MAD has 256 bytes, and a constant, aligned length needs no call. */
struct mad_words {
	u64 words[IB_MGMT_MAD_SIZE / sizeof(u64)];
};

static __always_inline void mad_copy(void *to, const void *from, size_t len)
{
	if (likely(len == IB_MGMT_MAD_SIZE))
		*(struct mad_words *)to = *(const struct mad_words *)from;
	else
		memcpy(to, from, len);
}

static __always_inline void mad_clear(void *mad, size_t len)
{
	if (likely(len == IB_MGMT_MAD_SIZE))
		*(struct mad_words *)mad = (struct mad_words) {};
	else
		memset(mad, 0, len);
}

static inline bool mad_is_response(const struct ib_mad_hdr *hdr)
{
	if (hdr->method & IB_MGMT_METHOD_RESP || hdr->method == IB_MGMT_METHOD_TRAP_REPRESS)
		return true;
	return hdr->mgmt_class == IB_MGMT_CLASS_BM && hdr->attr_mod & IB_BM_ATTR_MOD_RESP;
}

static inline bool mad_class_is_smp(u8 mgmt_class)
{
	return mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static inline bool mad_class_has_oui(u8 mgmt_class)
{
	return mgmt_class >= IB_MGMT_CLASS_VENDOR_RANGE2_START &&
	       mgmt_class <= IB_MGMT_CLASS_VENDOR_RANGE2_END;
}

/* Where the data of a MAD begins. Only the RMPP classes have more than the common header. */
static inline unsigned int mad_class_hdr_len(u8 mgmt_class)
{
	switch (mgmt_class) {
	case IB_MGMT_CLASS_SUBN_ADM:
		return IB_MGMT_SA_HDR;
	case IB_MGMT_CLASS_DEVICE_MGMT:
	case IB_MGMT_CLASS_DEVICE_ADM:
	case IB_MGMT_CLASS_BIS:
		return IB_MGMT_DEVICE_HDR;
	default:
		return mad_class_has_oui(mgmt_class) ? IB_MGMT_VENDOR_HDR : IB_MGMT_MAD_HDR;
	}
}

static inline bool mad_class_is_rmpp(u8 mgmt_class)
{
	return mad_class_hdr_len(mgmt_class) > IB_MGMT_MAD_HDR;
}

static inline bool mad_rmpp_active(void *mad)
{
	return mad_rmpp_hdr(mad)->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE &&
	       mad_class_is_rmpp(mad_hdr(mad)->mgmt_class);
}

#endif /* MAD_MSG_H */
