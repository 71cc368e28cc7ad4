/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The interface between the MAD layer and ib_umad.
 *
 * A channel is the layer's side of an open file. Its agents have no handlers:
 * what they receive, and their sends that fail, go to the channel's read queue.
 * The layer frees their sends and owns their address handles.
 */
#ifndef MAD_CHANNEL_H
#define MAD_CHANNEL_H

#include <linux/kthread.h>
#include <linux/llist.h>
#include <linux/timer.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "mad_msg.h"

struct mad_channel;
struct mad_port;
struct mem_cgroup;

/**
 * struct mad_pool - Spare objects of one size, linked through their first word
 * @busy: Bit 0 is a lock that is only ever tried. It guards @spare.
 * @spare: Objects to hand out.
 * @returned: Objects given back since @spare was last refilled.
 * @nr_returned: About how many those are.
 * @cache: Where objects come from when there is none to spare.
 * @memcg: What they are charged to, if anything.
 */
struct mad_pool {
	unsigned long busy;
	struct llist_node *spare;
	struct llist_head returned;
	unsigned int nr_returned;
	struct kmem_cache *cache;
	struct mem_cgroup *memcg;
};

/**
 * struct mad_lane - A queue of work that may sleep and must stay in order
 * @lock: Guards the next five, and the channel's read queue.
 * @staged: Received MADs, and completions for kernel clients.
 * @nr_staged: The length of @staged.
 * @runner: The task that is working through the lane, if any.
 * @urgent: What is staged must not wait for the channel's user.
 * @wake_owed: @runner has added to the read queue and not yet said so.
 * @channel: The channel whose lane this is, or NULL for a QP's.
 * @port: The port whose MADs it carries.
 * @thread: For a QP's lane, the thread that runs it.
 * @thread_work: Its one work item.
 * @work: For a channel's lane, runs it when the user does not.
 * @output: A blank send, into which the driver writes its answers. Belongs to @runner.
 * @agent: The agent that @runner delivered to last, and still has a reference to.
 * @recvs: Spare &struct mad_recv: the channel's, or those that all QPs share.
 * @sends: Spare &struct mad_send.
 */
struct mad_lane {
	spinlock_t lock;	/* see above */
	struct list_head staged;
	unsigned int nr_staged;
	struct task_struct *runner;
	bool urgent;
	bool wake_owed;
	struct mad_channel *channel;
	struct mad_port *port;
	struct kthread_worker *thread;
	union {
		struct kthread_work thread_work;
		struct work_struct work;
	};
	struct mad_send *output;
	struct mad_agent *agent;
	struct mad_pool *recvs;
	struct mad_pool sends;
};

/**
 * struct mad_channel - The agents of one open file
 * @lane: MADs that have arrived for them. A task that polls, reads or writes runs it.
 * @recvs: The pool that @lane takes them from.
 * @attached: From the first registration until ib_mad_channel_detach().
 * @user_runs_lane: False where running the lane can take as long as a
 *	neighbour lookup, which a non-blocking call must not.
 * @user_is_late: @backstop has had to step in since the user last read.
 * @backstop: Hands the lane to a worker if no task comes for it.
 * @wait: Woken when there is something to read, or a lane to run.
 * @ready: The read queue.
 * @unread_bytes: Memory of the received messages in @ready.
 * @unread: Entries in @ready, by agent number.
 * @send_bytes: Memory of the sends, until they complete or their report is read.
 */
struct mad_channel {
	struct mad_lane lane;
	struct mad_pool recvs;
	bool attached;
	bool user_runs_lane;
	bool user_is_late;
	struct timer_list backstop;
	wait_queue_head_t wait;
	struct list_head ready;
	size_t unread_bytes;
#define MAD_CHANNEL_AGENTS 32
	u32 unread[MAD_CHANNEL_AGENTS];
	atomic_long_t send_bytes;
};

/* The arguments of ib_register_mad_agent() that say what an agent is for. */
struct mad_agent_spec {
	struct ib_device *device;
	u32 port_num;
	enum ib_qp_type qp_type;
	const struct ib_mad_reg_req *req;
	u8 rmpp_version;
	u32 flags;
};

/* How a client makes and ends what it keeps for a MAD port. @create may return an error pointer. */
struct mad_port_ops {
	void *(*create)(struct ib_device *device, u32 port_num);
	void (*destroy)(void *port);
};

int ib_mad_add_ports(struct ib_device *device, struct ib_client *client,
		     const struct mad_port_ops *ops);
void ib_mad_remove_ports(struct ib_device *device, void **ports, const struct mad_port_ops *ops);

void ib_mad_channel_init(struct mad_channel *channel);
void ib_mad_channel_detach(struct mad_channel *channel);
void ib_mad_channel_destroy(struct mad_channel *channel);
struct ib_mad_agent *ib_mad_channel_register(struct mad_channel *channel, u32 user_id,
					     const struct mad_agent_spec *spec);

struct mad_send *ib_mad_channel_create_send(struct ib_mad_agent __rcu **slot,
					    const struct ib_user_mad_hdr *hdr,
					    const void *head, size_t len);
struct mad_payload *ib_mad_send_payload(struct mad_send *send);
int ib_mad_channel_post(struct mad_send *send);
void ib_mad_channel_discard(struct mad_send *send);

void ib_mad_channel_run(struct mad_channel *channel);
struct mad_entry *ib_mad_channel_take(struct mad_channel *channel);
void ib_mad_channel_put_back(struct mad_channel *channel, struct mad_entry *entry);
void ib_mad_channel_consume(struct mad_channel *channel, struct mad_entry *entry);

void ib_mad_set_sm_owner(struct ib_device *device, u32 port_num, bool held);

static inline bool mad_channel_readable(struct mad_channel *channel)
{
	return !list_empty(&channel->ready);
}

/* Whether ib_mad_channel_run() would find work. A change to true wakes @wait. */
static inline bool mad_channel_runnable(struct mad_channel *channel)
{
	return !list_empty(&channel->lane.staged) && !READ_ONCE(channel->lane.runner) &&
	       channel->user_runs_lane;
}

#endif /* MAD_CHANNEL_H */
