/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Ports, QPs and agents, and what the files of the MAD layer call in each other.
 *
 * Contexts
 *
 * A CQ event schedules the QP's tasklet. The tasklet copies each MAD out of its
 * receive buffer, reposts the buffer and stages the copy on a lane, so the
 * receive queue never depends on a task getting a CPU. Everything that may sleep
 * (the driver's process_mad, RMPP reassembly, clients' handlers) is done by the
 * one task that runs the lane. A QP's lane has a thread for that. A channel's lane
 * holds only MADs for that channel and is run by the task that calls on its
 * file, so a task that is stopped or starved delays nobody else.
 *
 * Kernel clients get timeouts and cancellations from a work item of their agent,
 * and all else from the QP's lane. Neither waits for the other.
 *
 * Locks, outermost first
 *
 *   mad_ports_rwsem	the list of ports
 *   mad_rmpp_table.mutex	an agent's reassemblies
 *   mad_qp.lock	the hardware queues, the routing table, and every posted send
 *   mad_lane.lock	a lane, and its channel's read queue
 *
 * The spinlocks are taken with interrupts off, since clients post from any
 * context. No handler and no process_mad runs under any of them. Some drivers
 * raise a CQ event while they hold the lock that polling takes, so the event
 * handler takes none.
 *
 * Lifetimes
 *
 * Each send holds a reference to its agent, and so does a lane while it delivers
 * to one. Unregistering removes the agent from the routing table, refuses its
 * posts, settles its open sends and then waits for the references. Clients
 * unregister before their port goes, so a port outlives its agents, and an agent
 * its sends. A staged MAD names its QP: a channel's lane is emptied before the
 * channel lets go of the port, and a QP's lane before the QP is freed.
 */
#ifndef MAD_CORE_H
#define MAD_CORE_H

#undef pr_fmt
#define pr_fmt(fmt) "ib_mad: " fmt

#include <linux/hashtable.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/kcov.h>
#include <linux/llist.h>
#include <linux/trace_events.h>	/* completes the types behind the exports' CRCs */
#include <linux/xarray.h>
#include <rdma/ib_cache.h>
#include <uapi/rdma/ib_mad_netlink.h>

#include "core_priv.h"
#include "mad_channel.h"
#include "mad_drop.h"

#define MAD_GRH_LEN		sizeof(struct ib_grh)
#define MAD_CHUNK_BYTES		4096
#define MAD_POLL_BATCH		16
#define MAD_INDEX_BITS		8
#define MAD_CQ_ARM		(IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS)

/* How long work that nobody is known to wait for may be left undone. */
#define MAD_LAZY_MS		10

/* Values of mad_key.peer that are not addresses. */
#define MAD_PEER_NONE		0
#define MAD_PEER_UNKNOWN	1

/* Buffers that stay mapped for the device, packed into pages. */
struct mad_ring {
	struct mad_slot {
		void *cpu;
		u64 dma;
	} *slots;
	unsigned int count;
	unsigned int per_page;
	unsigned int size;
	enum dma_data_direction dir;
};

/**
 * struct mad_sq - A send queue
 * @cq: Unarmed unless somebody waits for a completion.
 * @ring: One buffer for each work request; MADs are copied in.
 * @wrs: What each buffer is used for.
 * @free: A stack of unused buffers.
 * @nr_free: Its height.
 * @backlog: Sends that wait for a buffer, in posting order.
 * @flushed: Sends that an error flushed, to go ahead of @backlog.
 * @nr_urgent: Sends in the hardware that somebody waits for.
 * @epoch: Counts runs of the QP's lazy timer.
 * @tidied_at: The jiffy in which a post last collected completions.
 * @armed: An event has been asked for and has not come yet.
 * @draining: Nothing is posted until the hardware has given back every buffer.
 * @wr: The work request, filled in anew for each post.
 * @sge: Its one element.
 */
struct mad_sq {
	struct ib_cq *cq;
	struct mad_ring ring;
	struct mad_wr {
		struct mad_send *send;
		u32 epoch;
		u32 serial;
	} *wrs;
	u16 *free;
	unsigned int nr_free;
	struct list_head backlog;
	struct list_head flushed;
	unsigned int nr_urgent;
	u32 epoch;
	unsigned long tidied_at;
	bool armed;
	bool draining;
	struct ib_ud_wr wr;
	struct ib_sge sge;
};

/* Entries on their way to a lane, which takes them all in one hold of its lock. */
struct mad_intake {
	struct mad_lane *lane;
	struct list_head entries;
	unsigned int count;
	bool peer_waits;
};

/*
 * A receive queue. @idle chains the work requests that are not posted, and
 * @intake gathers the MADs of one poll.
 */
struct mad_rq {
	struct ib_cq *cq;
	struct mad_ring ring;
	struct mad_recv_wr {
		struct ib_recv_wr wr;
		struct ib_sge sge;
	} *wrs;
	struct ib_recv_wr *idle;
	u32 serial;
	struct mad_intake intake;
};

/* The deadlines of a QP's sends, behind one timer that fires at @due. */
struct mad_timers {
	struct hlist_head unsorted;
	struct timerqueue_head queue;
	struct hrtimer hrtimer;
	ktime_t due;
	struct work_struct work;
};

/**
 * enum mad_qp_state - The health of a QP, from best to worst
 * @MAD_QP_RUNNING: Sends and receives are posted.
 * @MAD_QP_SEND_ERROR: A send failed, and the send queue has to be restarted.
 * @MAD_QP_BROKEN: It is in the error state and is being rebuilt. Sends wait.
 * @MAD_QP_DOWN: Rebuilding failed and will be tried again. Sends fail.
 * @MAD_QP_CLOSED: Not yet started, or being destroyed.
 */
enum mad_qp_state {
	MAD_QP_RUNNING,
	MAD_QP_SEND_ERROR,
	MAD_QP_BROKEN,
	MAD_QP_DOWN,
	MAD_QP_CLOSED,
};

/* A destination whose requests time out: a LID, or a directed route. */
struct mad_silent_peer {
	u64 timeouts;
	u32 lid;
	u8 hops;
	u8 path[IB_SMP_MAX_PATH_HOPS - 1];
};

#define MAD_SILENT_PEERS 16

/* Under the QP's lock, except for the atomics. */
struct mad_qp_stats {
	u64 sent;
	u64 received;
	u64 retries;
	u64 timeouts;
	u64 rebuilds;
	u64 latency_sum;
	u64 latency[IB_MAD_LATENCY_BUCKETS];
	atomic64_t local;
	atomic64_t driver_replies;
	atomic64_t driver_consumed;
	atomic64_t error_replies;
	atomic64_t drops[MAD_DROP_END];
	struct mad_silent_peer silent[MAD_SILENT_PEERS];
};

/**
 * struct mad_qp - QP0 or QP1 of a port
 * @lock: See "Locks" above.
 * @state: See &enum mad_qp_state.
 * @qpn: 0 or 1.
 * @port: The port.
 * @ibqp: The verbs QP, which keeps its address when it is rebuilt.
 * @sq: The send queue.
 * @rq: The receive queue.
 * @index: The HELD and OPEN sends, by a hash of the TID, &struct mad_key and address.
 * @timers: Their deadlines.
 * @route_gen: Changes whenever an agent comes or goes.
 * @last_asker: The agent that the last response went to.
 * @claims: Agents that claim methods, by class, version and OUI.
 * @lane: Work for the driver and for kernel clients.
 * @replier: The agent through which the layer itself sends.
 * @send_event: The send CQ has raised an event.
 * @fatal_event: The driver has reported that the QP failed.
 * @irq_work: Schedules @tasklet from task context without a thread in between.
 * @tasklet: Polls the CQs.
 * @lazy_timer: Collects send completions that nobody has asked for.
 * @repair: Takes the QP from an error state back to RUNNING.
 * @rebuilt_at: When it was last rebuilt, in jiffies.
 * @wcs: Room for one poll.
 * @stats: Counters.
 */
struct mad_qp {
	spinlock_t lock;	/* see above */
	enum mad_qp_state state;
	u8 qpn;
	struct mad_port *port;
	struct ib_qp *ibqp;
	struct mad_sq sq;
	struct mad_rq rq;
	struct rb_root index[BIT(MAD_INDEX_BITS)];
	struct mad_timers timers;
	u32 route_gen;
	struct mad_agent *last_asker;
	DECLARE_HASHTABLE(claims, 6);
	struct mad_lane lane;
	struct mad_agent *replier;
	bool send_event;
	bool fatal_event;
	struct irq_work irq_work;
	struct tasklet_struct tasklet;
	struct timer_list lazy_timer;
	struct delayed_work repair;
	unsigned long rebuilt_at;
	struct ib_wc wcs[MAD_POLL_BATCH];
	struct mad_qp_stats stats;
};

/* Where a send goes. @peer is the destination in the form of mad_key.peer. */
struct mad_address {
	u64 peer;
	u32 dlid;
	u8 sl;
	u8 path_bits;
};

/**
 * struct mad_ah - An address handle that the layer owns
 * @ah: The handle.
 * @refs: One for each send, and one for the cache.
 * @key: Its index in the cache.
 * @bytes: The memory that a send is charged for it, which is 0 if it is shared.
 * @used: It has been looked up since the cache was last aged.
 * @addr: Its destination, which not every driver can be asked for.
 * @dead: On the list of handles to destroy.
 * @rcu: Lookups take no lock.
 */
struct mad_ah {
	struct ib_ah *ah;
	refcount_t refs;
	u32 key;
	u16 bytes;
	bool used;
	struct mad_address addr;
	union {
		struct llist_node dead;
		struct rcu_head rcu;
	};
};

/* @recent is a short cut into @handles, by the low bits of the LID. It holds no references. */
struct mad_ah_cache {
	struct mad_ah *recent[64];
	struct xarray handles;
	atomic_t count;
	int capacity;
	struct delayed_work age;
	struct llist_head dead;
	struct delayed_work bury;
};

/* A process that holds an agent or issm. */
struct mad_owner {
	struct pid *pid;
	char comm[TASK_COMM_LEN];
};

/**
 * struct mad_port - A port that carries MADs
 * @device: Its device.
 * @num: Its number, which is 0 on a switch.
 * @mad_size: 256, or 2048 on Omni-Path.
 * @is_opa: It is an Omni-Path port.
 * @is_switch: It is the management port of a switch.
 * @lid: Its base LID, for captures.
 * @events: Keeps @lid up to date.
 * @pd: The protection domain of its QPs.
 * @qps: QP0 and QP1. Either may be missing.
 * @ahs: Address handles kept for reuse.
 * @reassembly_bytes: Memory of all incoming RMPP transfers.
 * @peer_bytes: The same for each peer, as value entries.
 * @sm_owner: Who holds issm. Under mad_ports_rwsem.
 * @kcov_handle: Where a fuzzer that added the device collects the workers' coverage.
 * @link: In mad_ports.
 */
struct mad_port {
	struct ib_device *device;
	u32 num;
	u32 mad_size;
	bool is_opa;
	bool is_switch;
	u32 lid;
	struct ib_event_handler events;
	struct ib_pd *pd;
	struct mad_qp *qps[2];
	struct mad_ah_cache ahs;
	atomic_long_t reassembly_bytes;
	struct xarray peer_bytes;
	struct mad_owner sm_owner;

	typeof(kcov_common_handle()) kcov_handle;
	struct list_head link;
};

/**
 * struct mad_rmpp_table - An agent's incoming RMPP transfers
 * @mutex: Guards the table and the transfers.
 * @tree: All of them. It changes only under the QP's lock as well, which is
 *	therefore enough to read it.
 * @receiving: The unfinished ones, by their last progress.
 * @finished: The remembered ones, by their end.
 * @expire: Discards from the heads of the two lists.
 */
struct mad_rmpp_table {
	struct mutex mutex;	/* see above */
	struct rb_root tree;
	struct list_head receiving;
	struct list_head finished;
	struct delayed_work expire;
};

/**
 * enum mad_agent_kind - Who is behind an agent
 * @MAD_AGENT_KERNEL: A client of the kernel API, with its handlers.
 * @MAD_AGENT_CHANNEL: An open file.
 * @MAD_AGENT_REPLIER: The layer itself.
 */
enum mad_agent_kind {
	MAD_AGENT_KERNEL,
	MAD_AGENT_CHANNEL,
	MAD_AGENT_REPLIER,
};

/* What an agent claims, or what a request needs claimed. @oui is 0 where the class has none. */
struct mad_claim {
	u32 oui;
	u8 mgmt_class;
	u8 version;
};

/**
 * struct mad_agent - One registration
 * @pub: What the client sees.
 * @security: The same, as security.c takes it.
 * @qp: Its QP, whose lock guards the fields that change.
 * @kind: See &enum mad_agent_kind.
 * @channel: For MAD_AGENT_CHANNEL, the channel.
 * @user_id: For MAD_AGENT_CHANNEL, the number that the user knows it by.
 * @refs: See "Lifetimes" above.
 * @live: It is routed to and may post.
 * @receives: It can take a received MAD.
 * @kernel_rmpp: The layer runs RMPP for it.
 * @wants_local_answers: It has sent a local request without waiting for the answer.
 * @claim: Its class, which is 0 without a registration request.
 * @methods: The methods that it claims.
 * @claim_link: In the QP's claims, if there are any.
 * @sends: Its HELD and OPEN sends.
 * @held: The HELD ones, in posting order.
 * @nr_sends: The length of @sends.
 * @nr_held: The length of @held.
 * @nr_limited: OPEN sends that count for flow control.
 * @expired: Timed-out and cancelled sends, for @expired_work.
 * @expired_work: Calls the send handler for them.
 * @rmpp: Its reassemblies.
 * @sent: Sends posted.
 * @retries: Retransmissions after a timeout.
 * @timeouts: Sends that timed out.
 * @sent_locally: Local SMPs that @sent leaves out, since they never waited.
 * @received: Messages delivered.
 * @owner: For MAD_AGENT_CHANNEL, who registered it.
 * @released: Completed by the last reference.
 * @rcu: An agent can be found without a lock.
 */
struct mad_agent {
	union {
		struct ib_mad_agent pub;
		struct ib_mad_agent_private security;
	};
	struct mad_qp *qp;
	enum mad_agent_kind kind;
	struct mad_channel *channel;
	u32 user_id;
	refcount_t refs;
	bool live;
	bool receives;
	bool kernel_rmpp;
	bool wants_local_answers;
	struct mad_claim claim;
	DECLARE_BITMAP(methods, IB_MGMT_MAX_METHODS);
	struct hlist_node claim_link;
	struct hlist_head sends;
	struct list_head held;
	u32 nr_sends;
	u32 nr_held;
	u32 nr_limited;
	struct list_head expired;
	struct work_struct expired_work;
	struct mad_rmpp_table rmpp;
	u64 sent;
	u64 retries;
	u64 timeouts;
	atomic64_t sent_locally;
	atomic64_t received;
	struct mad_owner owner;
	struct completion released;
	struct rcu_head rcu;
};

static inline struct mad_agent *to_mad_agent(const struct ib_mad_agent *agent)
{
	return container_of(agent, struct mad_agent, pub);
}

static inline struct mad_send *to_mad_send(struct ib_mad_send_buf *buf)
{
	return container_of(buf, struct mad_send, buf);
}

static inline struct mad_agent *mad_send_agent(const struct mad_send *send)
{
	return to_mad_agent(send->buf.mad_agent);
}

static inline struct ib_ah *mad_send_ib_ah(const struct mad_send *send)
{
	return send->ah ? send->ah->ah : send->buf.ah;
}

/* mlx4 and mthca may destroy the handle of a trap as soon as it has been posted. */
static inline bool mad_send_ah_is_fleeting(const struct mad_send *send)
{
	return !send->ah && !send->buf.timeout_ms && !send->rmpp && !mad_send_agent(send)->receives;
}

static inline void mad_agent_put(struct mad_agent *agent)
{
	if (refcount_dec_and_test(&agent->refs))
		complete(&agent->released);
}

/* The lane whose pools an agent's messages come from. */
static inline struct mad_lane *mad_agent_lane(struct mad_agent *agent)
{
	return agent->channel ? &agent->channel->lane : &agent->qp->lane;
}

/* The size of a MAD with this base version, on this port. */
static inline unsigned int mad_size(const struct mad_port *port, u8 base_version)
{
	return port->is_opa && base_version == OPA_MGMT_BASE_VERSION ? OPA_MGMT_MAD_SIZE :
								       IB_MGMT_MAD_SIZE;
}

/* mad_param.c */
extern int mad_send_queue_size;
extern int mad_recv_queue_size;
extern unsigned int mad_max_outstanding;
extern unsigned int mad_max_outstanding_sa;
extern unsigned int mad_file_send_mib;
extern unsigned int mad_file_unread_mib;
extern unsigned int mad_peer_reassembly_mib;
extern unsigned int mad_port_reassembly_mib;
extern unsigned int mad_max_backlog;
void mad_param_init(void);

/* Whether @bytes is more than a parameter in MiB allows. */
static inline bool mad_exceeds(u64 bytes, const unsigned int *mib)
{
	return bytes > (u64)READ_ONCE(*mib) << 20;
}

/* mad_port.c */
extern struct workqueue_struct *mad_wq;
extern struct workqueue_struct *mad_timeout_wq;
extern struct rw_semaphore mad_ports_rwsem;
extern struct list_head mad_ports;
struct mad_port *mad_port_find(struct ib_device *device, u32 port_num);

/* mad.c */
struct mad_agent *mad_agent_create(struct mad_qp *qp, const struct mad_agent_spec *spec,
				   enum mad_agent_kind kind);
struct mad_agent *mad_agent_prepare(const struct mad_agent_spec *spec, enum mad_agent_kind kind,
				    bool receives, bool sends);
int mad_agent_activate(struct mad_agent *agent, const struct mad_agent_spec *spec);
void mad_agent_free(struct mad_agent *agent);
void mad_owner_set(struct mad_owner *owner);
void mad_owner_clear(struct mad_owner *owner);
void mad_agent_module(const struct mad_agent *agent, char *name, size_t size);

/* mad_route.c */
extern struct xarray mad_agents;
struct mad_claim mad_claim(u8 mgmt_class, u8 version, const u8 *oui);
int mad_route_add(struct mad_agent *agent, struct mad_agent **rival);
void mad_route_del(struct mad_agent *agent);
struct mad_agent *mad_route(struct mad_qp *qp, void *mad);
struct mad_agent *mad_route_get(struct mad_qp *qp, void *mad);
struct mad_agent *mad_route_confirm(struct mad_lane *lane, struct mad_recv *msg);

/* agent.c */
int mad_replier_create(struct mad_qp *qp);
struct mad_send *mad_reply_create(struct mad_recv *msg, unsigned int len);
void mad_reply_post(struct mad_recv *msg, struct mad_send *reply);
void mad_forward(struct mad_recv *msg, u8 exit_port);
bool mad_offer_to_driver(struct mad_lane *lane, struct mad_recv *msg);
void mad_refuse(struct mad_recv *msg);
enum mad_drop mad_unrouted_reason(const struct ib_mad_hdr *hdr);

/* mad_qp.c */
struct mad_qp *mad_qp_create(struct mad_port *port, u8 qpn);
void mad_qp_destroy(struct mad_qp *qp);

/* mad_qp_state.c */
int mad_qp_start(struct mad_qp *qp);
void mad_qp_fail(struct mad_qp *qp, enum mad_qp_state state);
void mad_qp_close(struct mad_qp *qp);

/* mad_event.c */
void mad_events_init(struct mad_qp *qp);
void mad_recv_cq_event(struct ib_cq *cq, void *context);
void mad_send_cq_event(struct ib_cq *cq, void *context);
void mad_qp_event(struct ib_event *event, void *context);
void mad_qp_kick_sends(struct mad_qp *qp);
int mad_qp_poll(struct mad_qp *qp, struct ib_cq *cq);

/*
 * Have @timer fire within the lazy period. If all that it was set for has been
 * done, @afresh starts the period anew, so that it never fires while all goes well.
 */
static inline void mad_lazy_timer_set(struct timer_list *timer, bool afresh)
{
	unsigned long due = jiffies + msecs_to_jiffies(MAD_LAZY_MS);

	if (!timer_pending(timer) || (afresh && READ_ONCE(timer->expires) != due))
		mod_timer(timer, due);
}

static inline void mad_qp_check_later(struct mad_qp *qp)
{
	mad_lazy_timer_set(&qp->lazy_timer, false);
}

/* A work request id: a buffer's number, this flag, and a serial number that tells stale ones. */
#define MAD_WR_SLOT		GENMASK_ULL(15, 0)
#define MAD_WR_RECV		BIT_ULL(16)
#define MAD_WR_SERIAL_SHIFT	32

/* mad_ring.c */
int mad_ring_alloc(struct mad_ring *ring, struct ib_device *device, unsigned int count,
		   unsigned int size, enum dma_data_direction dir);
void mad_ring_free(struct mad_ring *ring, struct ib_device *device);

/* mad_sq.c */
int mad_sq_alloc(struct mad_qp *qp);
void mad_sq_free(struct mad_qp *qp);
int mad_sq_submit(struct mad_qp *qp, struct mad_send *send);
void mad_sq_enqueue(struct mad_qp *qp, struct mad_send *send);
void mad_sq_dequeue(struct mad_send *send);
void mad_sq_hurry(struct mad_qp *qp, struct mad_send *send);
void mad_sq_complete(struct mad_qp *qp, const struct ib_wc *wc);
void mad_sq_reap(struct mad_qp *qp);
void mad_sq_service(struct mad_qp *qp);
void mad_sq_reclaim(struct mad_qp *qp);

static inline unsigned int mad_sq_in_flight(const struct mad_sq *sq)
{
	return sq->ring.count - sq->nr_free;
}

/* Unlock a QP after anything that may have queued a send or made one urgent. */
static inline void mad_qp_unlock(struct mad_qp *qp, unsigned long flags)
	__releases(&qp->lock)
{
	if (qp->sq.nr_urgent || !list_empty(&qp->sq.backlog))
		mad_sq_service(qp);
	spin_unlock_irqrestore(&qp->lock, flags);
}

/* mad_rq.c */
int mad_rq_alloc(struct mad_qp *qp);
void mad_rq_free(struct mad_qp *qp);
void mad_rq_reset(struct mad_qp *qp);
int mad_rq_refill(struct mad_qp *qp);
void mad_rq_complete(struct mad_qp *qp, const struct ib_wc *wc);
enum mad_drop mad_screen(const struct mad_qp *qp, const struct ib_mad_hdr *hdr);

/* mad_lane.c */
#define MAD_LANE_BATCH	32

void mad_lane_init(struct mad_lane *lane, struct mad_channel *channel);
int mad_lane_attach(struct mad_lane *lane, struct mad_port *port, struct mem_cgroup *memcg);
int mad_lane_start_thread(struct mad_lane *lane, u8 qpn);
void mad_lane_quiesce(struct mad_lane *lane);
void mad_lane_destroy(struct mad_lane *lane);
void mad_intake_flush(struct mad_intake *intake);
void mad_lane_stage(struct mad_lane *lane, struct mad_entry *entry);
bool mad_lane_hurry(struct mad_lane *lane);
bool mad_lane_run(struct mad_lane *lane);

/* Whether a lane can take no more, once the @coming entries have joined it. */
static inline bool mad_lane_full(const struct mad_lane *lane, unsigned int coming)
{
	return READ_ONCE(lane->nr_staged) + coming >= READ_ONCE(mad_max_backlog);
}

static inline void mad_lane_drop_agent(struct mad_lane *lane)
{
	if (lane->agent)
		mad_agent_put(lane->agent);
	lane->agent = NULL;
}

/* mad_recv.c */
void mad_recv_dispatch(struct mad_lane *lane, struct mad_recv *msg);
enum mad_drop mad_recv_deliver(struct mad_agent *agent, struct mad_recv *msg);
void mad_recv_hand_over(struct mad_agent *agent, struct mad_send *send, struct mad_recv *msg);
int mad_recv_gids(const struct mad_recv *msg, union ib_gid *sgid, union ib_gid *dgid);

/* mad_channel.c */
void mad_channel_catch_up(struct mad_channel *channel);
enum mad_drop mad_channel_admit(struct mad_channel *channel, struct mad_recv *msg);
void mad_channel_push(struct mad_channel *channel, struct mad_entry *entry);
void mad_channel_send_done(struct mad_send *send);

/* mad_buf.c */
int mad_buf_init(void);
void mad_buf_cleanup(void);
void mad_pools_init(struct mad_lane *lane, struct mad_port *port, struct mem_cgroup *memcg);
void mad_pools_drain(struct mad_lane *lane);
struct mad_send *mad_send_blank(struct mad_lane *lane, gfp_t gfp);
void mad_send_init(struct mad_send *send, struct mad_agent *agent);
int mad_send_shape(struct mad_send *send, bool rmpp, int hdr_len, int data_len, u8 base_version);
void mad_send_strip(struct mad_send *send);
void mad_send_recycle(struct mad_lane *lane, struct mad_send *send);
void mad_send_free(struct mad_send *send);
struct mad_recv *mad_recv_alloc(struct mad_lane *lane, struct mad_qp *qp, gfp_t gfp);
struct mad_recv *mad_recv_clone(struct mad_lane *lane, const struct mad_recv *msg);
void mad_recv_set_len(struct mad_recv *msg, unsigned int len);
void mad_recv_publish(struct mad_recv *msg);
void mad_recv_recycle(struct mad_lane *lane, struct mad_recv *msg);

/* mad_payload.c */
void mad_payload_init(struct mad_payload *payload);
unsigned int mad_chunk_capacity(unsigned int seg_size);
struct mad_chunk *mad_payload_grow(struct mad_payload *payload, unsigned int size, gfp_t gfp);
void *mad_payload_seek(struct mad_chunk **cursor, u32 offset);
void mad_payload_free(struct mad_payload *payload);

/* mad_send.c */
int mad_send_post(struct mad_send *send, bool unique);
int mad_send_wait_locally(struct mad_send *send);
void mad_send_advance(struct mad_qp *qp, struct mad_send *send);
void mad_send_settle(struct mad_qp *qp, struct mad_send *send, enum ib_wc_status status);
void mad_send_fail(struct mad_qp *qp, struct mad_send *send, enum ib_wc_status status,
		   u32 vendor_err);
void mad_send_answer(struct mad_qp *qp, struct mad_send *send);
void mad_send_answered(struct mad_send *send);
void mad_send_expire(struct mad_qp *qp, struct mad_send *send);
void mad_send_complete(struct mad_send *send);
void mad_send_expired_work(struct work_struct *work);
void mad_send_cancel_all(struct mad_agent *agent);

/* mad_flow.c */
bool mad_flow_hold(struct mad_agent *agent, struct mad_send *send);
void mad_flow_leave(struct mad_agent *agent, struct mad_send *send);
void mad_flow_limits_changed(void);

/* mad_match.c */
u64 mad_peer_of_attr(const struct rdma_ah_attr *attr);
u64 mad_peer_of_sender(const struct mad_recv *msg);
void mad_index_set_key(struct mad_send *send);
void mad_index_add(struct mad_qp *qp, struct mad_send *send);
void mad_index_del(struct mad_qp *qp, struct mad_send *send);
bool mad_index_holds(struct mad_qp *qp, const struct mad_send *send);
bool mad_index_has_twin(struct mad_qp *qp, const struct mad_send *send);
struct mad_send *mad_match(struct mad_agent *agent, struct mad_recv *msg);

/* mad_timer.c */
void mad_timers_init(struct mad_qp *qp);
void mad_timers_stop(struct mad_qp *qp);
void mad_timer_start(struct mad_qp *qp, struct mad_send *send, ktime_t deadline);

static inline void mad_timer_cancel(struct mad_qp *qp, struct mad_send *send)
{
	if (send->timer_state == MAD_TIMER_UNSORTED)
		__hlist_del(&send->timer_link);
	else if (send->timer_state == MAD_TIMER_SORTED)
		timerqueue_del(&qp->timers.queue, &send->timer);
	send->timer_state = MAD_TIMER_OFF;
}

/* mad_dr.c */
enum mad_dr_verdict {
	MAD_DR_INVALID,
	MAD_DR_WIRE,
	MAD_DR_LOCAL,
};

enum mad_dr_verdict mad_dr_send(const struct mad_port *port, void *smp, u8 *exit_port);
enum mad_dr_verdict mad_dr_recv(const struct mad_port *port, void *smp, u8 in_port,
				u8 *exit_port);
u32 mad_dr_slid(const struct mad_port *port, void *smp);
const u8 *mad_dr_initial_path(const struct mad_port *port, void *smp);

/* mad_local.c */
int mad_local_post(struct mad_send *send, bool unique);
void mad_local_dispatch(struct mad_lane *lane, struct mad_recv *msg);

/* mad_ah.c */
void mad_ah_cache_init(struct mad_port *port);
void mad_ah_cache_destroy(struct mad_port *port);
struct mad_ah *mad_ah_for_user(struct mad_port *port, const struct ib_user_mad_hdr *hdr);
struct mad_ah *mad_ah_for_reply(struct mad_recv *msg);
struct mad_ah *mad_ah_clone(struct mad_port *port, struct ib_ah *ah);
void mad_ah_put(struct mad_port *port, struct mad_ah *ah);
bool mad_ah_reports_path_bits(struct mad_port *port, u8 path_bits);
int mad_send_address(const struct mad_send *send, struct mad_address *addr);

/* mad_stats.c */
void mad_drop(struct mad_recv *msg, enum mad_drop reason);
void mad_drop_packet(struct mad_qp *qp, const struct ib_wc *wc, const void *mad,
		     unsigned int len, enum mad_drop reason);
void mad_drop_send(struct mad_send *send, enum mad_drop reason);
void mad_count_answer(struct mad_qp *qp, struct mad_send *send);
void mad_count_timeout(struct mad_qp *qp, struct mad_send *send);

/* mad_netlink.c */
int mad_netlink_init(void);
void mad_netlink_cleanup(void);

#endif /* MAD_CORE_H */
