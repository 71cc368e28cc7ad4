// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Channels: the agents, the sends and the read queue of an open umad file. */
#include <linux/memcontrol.h>

#include "mad_core.h"
#include "mad_rmpp.h"

/* Batches that one call runs in search of something to read. */
#define MAD_CHANNEL_RUNS	8

static void mad_channel_backstop(struct timer_list *timer)
{
	struct mad_channel *channel = container_of(timer, struct mad_channel, backstop);

	if (mad_lane_hurry(&channel->lane))
		WRITE_ONCE(channel->user_is_late, true);
}

/* @channel is zeroed. */
void ib_mad_channel_init(struct mad_channel *channel)
{
	mad_lane_init(&channel->lane, channel);
	timer_setup(&channel->backstop, mad_channel_backstop, 0);
	init_waitqueue_head(&channel->wait);
	INIT_LIST_HEAD(&channel->ready);
}
EXPORT_SYMBOL_GPL(ib_mad_channel_init);

static int mad_channel_attach(struct mad_channel *channel, struct mad_port *port)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(current->mm);
	int ret;

	ret = mad_lane_attach(&channel->lane, port, memcg);
	if (ret) {
		mem_cgroup_put(memcg);
		return ret;
	}

	channel->user_runs_lane = !rdma_protocol_roce(port->device, port->num);
	channel->attached = true;
	return 0;
}

/* Let go of the port for good, once the agents are unregistered. The read queue stays. */
void ib_mad_channel_detach(struct mad_channel *channel)
{
	if (!channel->attached)
		return;

	timer_delete_sync(&channel->backstop);
	mad_lane_quiesce(&channel->lane);
	channel->attached = false;
}
EXPORT_SYMBOL_GPL(ib_mad_channel_detach);

void ib_mad_channel_destroy(struct mad_channel *channel)
{
	struct mad_entry *entry;

	if (!channel->lane.port)
		return;

	ib_mad_channel_detach(channel);
	while ((entry = ib_mad_channel_take(channel))) {
		ib_mad_channel_consume(channel, entry);
		cond_resched();
	}
	WARN_ON(atomic_long_read(&channel->send_bytes));

	mad_lane_destroy(&channel->lane);
	mem_cgroup_put(channel->recvs.memcg);
}
EXPORT_SYMBOL_GPL(ib_mad_channel_destroy);

/**
 * ib_mad_channel_register() - Add an agent to a channel
 * @channel: The channel. Its agents are all of one port.
 * @user_id: The agent's number in the channel, below %MAD_CHANNEL_AGENTS.
 * @spec: What it is for.
 *
 * Context: The caller serialises this with ib_mad_channel_detach() and itself.
 * Return: An agent for ib_unregister_mad_agent(), or an error pointer.
 */
struct ib_mad_agent *ib_mad_channel_register(struct mad_channel *channel, u32 user_id,
					     const struct mad_agent_spec *spec)
{
	struct mad_agent *agent = mad_agent_prepare(spec, MAD_AGENT_CHANNEL, true, true);
	int ret;

	if (IS_ERR(agent))
		return ERR_CAST(agent);

	ret = channel->attached ? 0 : mad_channel_attach(channel, agent->qp->port);
	if (ret) {
		mad_agent_free(agent);
		return ERR_PTR(ret);
	}

	agent->channel = channel;
	agent->user_id = user_id;
	mad_owner_set(&agent->owner);

	ret = mad_agent_activate(agent, spec);
	return ret ? ERR_PTR(ret) : &agent->pub;
}
EXPORT_SYMBOL_GPL(ib_mad_channel_register);

static int mad_channel_charge(struct mad_channel *channel, struct mad_send *send, u32 bytes)
{
	send->entry.bytes = bytes;
	if (likely(!mad_exceeds(atomic_long_add_return(bytes, &channel->send_bytes),
				&mad_file_send_mib)))
		return 0;

	mad_drop_send(send, MAD_DROP_SEND_FULL);
	return -ENOBUFS;
}

static u32 mad_send_own_bytes(const struct mad_agent *agent)
{
	return sizeof(struct mad_send) + agent->qp->port->mad_size;
}

static int mad_channel_prepare_send(struct mad_agent *agent, struct mad_send *send, size_t len)
{
	const struct ib_mad_hdr *hdr = mad_hdr(send->mad);
	unsigned int hdr_len = mad_class_hdr_len(hdr->mgmt_class);
	struct mad_port *port = agent->qp->port;
	bool rmpp = false;
	struct mad_ah *ah;
	int ret;

	ah = mad_ah_for_user(port, &send->user_hdr);
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	send->ah = ah;

	/* The RMPP header is the layer's. Of the user's, only the Active flag counts. */
	if (agent->kernel_rmpp && mad_class_is_rmpp(hdr->mgmt_class)) {
		rmpp = mad_rmpp_active(send->mad);
		memset(mad_rmpp_hdr(send->mad), 0, sizeof(struct ib_rmpp_hdr));
	}
	if (unlikely(rmpp || len < port->mad_size))
		memset(send->mad + IB_MGMT_RMPP_HDR, 0, port->mad_size - IB_MGMT_RMPP_HDR);

	ret = mad_send_shape(send, rmpp, hdr_len, (int)len - (int)hdr_len, hdr->base_version);
	if (ret)
		return ret;

	ret = mad_channel_charge(agent->channel, send, mad_send_own_bytes(agent) + ah->bytes +
				 (rmpp ? mad_rmpp_send_bytes(send) : 0));
	if (!ret && rmpp)
		ret = mad_rmpp_send_create(send, GFP_KERNEL_ACCOUNT);
	return ret;
}

/**
 * ib_mad_channel_create_send() - Make the send for a write
 * @slot: Where the caller publishes the agent. NULL there means that it is gone.
 * @hdr: The header that was written.
 * @head: The first %IB_MGMT_RMPP_HDR bytes of the MAD.
 * @len: The length of the whole MAD.
 *
 * The caller copies in the rest, to &mad_send.mad and for RMPP on into
 * ib_mad_send_payload(), and then posts the send or discards it.
 *
 * Return: The send, or an error pointer.
 */
__flatten
struct mad_send *ib_mad_channel_create_send(struct ib_mad_agent __rcu **slot,
					    const struct ib_user_mad_hdr *hdr, const void *head,
					    size_t len)
{
	struct ib_mad_agent *published;
	struct mad_agent *agent = NULL;
	struct mad_send *send;
	int ret;

	rcu_read_lock();
	published = rcu_dereference(*slot);
	if (published && refcount_inc_not_zero(&to_mad_agent(published)->refs))
		agent = to_mad_agent(published);
	rcu_read_unlock();
	if (!agent)
		return ERR_PTR(-EIO);

	/* What has arrived by now frees TIDs and memory for this send, and cannot be its answer. */
	if (mad_channel_runnable(agent->channel))
		mad_channel_catch_up(agent->channel);

	send = mad_send_blank(&agent->channel->lane, GFP_KERNEL);
	if (!send) {
		mad_agent_put(agent);
		return ERR_PTR(-ENOMEM);
	}

	mad_send_init(send, agent);
	memcpy(send->mad, head, IB_MGMT_RMPP_HDR);
	send->user_hdr = *hdr;
	send->buf.timeout_ms = hdr->timeout_ms;
	send->buf.retries = hdr->retries;
	send->remote_qpn = be32_to_cpu(hdr->qpn);
	send->pkey_index = hdr->pkey_index;

	ret = mad_channel_prepare_send(agent, send, len);
	if (unlikely(ret)) {
		ib_mad_channel_discard(send);
		return ERR_PTR(ret);
	}
	return send;
}
EXPORT_SYMBOL_GPL(ib_mad_channel_create_send);

/* After a failure the send has been discarded. */
int ib_mad_channel_post(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);
	struct ib_mad_hdr *hdr = mad_hdr(send->mad);
	int ret;

	if (!mad_is_response(hdr))
		hdr->tid = cpu_to_be64((u64)agent->pub.hi_tid << 32 | (u32)be64_to_cpu(hdr->tid));
	send->user_hop_ptr = ((struct ib_smp *)hdr)->hop_ptr;

	/* The segments of a user's own RMPP all have one TID. */
	ret = mad_send_post(send, agent->kernel_rmpp || !mad_rmpp_active(hdr));
	if (unlikely(ret))
		ib_mad_channel_discard(send);
	return ret;
}
EXPORT_SYMBOL_GPL(ib_mad_channel_post);

void ib_mad_channel_discard(struct mad_send *send)
{
	atomic_long_sub(send->entry.bytes, &mad_send_agent(send)->channel->send_bytes);
	mad_send_free(send);
}
EXPORT_SYMBOL_GPL(ib_mad_channel_discard);

/*
 * A send that its user waits for in vain becomes its own report, which therefore
 * cannot fail for want of memory or room.
 */
void mad_channel_send_done(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);
	bool expected = send->buf.timeout_ms || send->status == IB_WC_RESP_TIMEOUT_ERR;
	u32 bytes;

	lockdep_assert_held(&agent->qp->lock);

	if (likely(send->status == IB_WC_SUCCESS) || !expected || !agent->live) {
		ib_mad_channel_discard(send);
		return;
	}

	bytes = mad_send_own_bytes(agent);
	atomic_long_sub(send->entry.bytes - bytes, &agent->channel->send_bytes);
	send->entry.bytes = bytes;
	((struct ib_smp *)send->mad)->hop_ptr = send->user_hop_ptr;
	mad_send_strip(send);
	mad_channel_push(agent->channel, &send->entry);
	mad_agent_put(agent);
}

static noinline enum mad_drop mad_resolve_source(struct mad_recv *msg)
{
	const struct mad_port *port = msg->qp->port;
	const struct ib_global_route *grh;
	struct rdma_ah_attr attr;

	if (ib_init_ah_attr_from_wc(port->device, port->num, &msg->wc, &msg->grh, &attr))
		return MAD_DROP_NO_ADDRESS;

	grh = rdma_ah_read_grh(&attr);
	msg->source = (struct mad_global_source) {
		.gid = grh->dgid,
		.flow_label = grh->flow_label,
		.gid_index = grh->sgid_index,
		.hop_limit = grh->hop_limit,
		.traffic_class = grh->traffic_class,
	};
	rdma_destroy_ah_attr(&attr);
	return MAD_NOT_DROPPED;
}

/* Do all that can fail in making @msg readable. May sleep. */
enum mad_drop mad_channel_admit(struct mad_channel *channel, struct mad_recv *msg)
{
	if (unlikely(mad_exceeds((u64)READ_ONCE(channel->unread_bytes) + msg->entry.bytes,
				 &mad_file_unread_mib)))
		return MAD_DROP_UNREAD_FULL;
	return msg->wc.wc_flags & IB_WC_GRH ? mad_resolve_source(msg) : MAD_NOT_DROPPED;
}

/* @entry joins the read queue (@sign 1) or leaves it (-1). */
static void mad_channel_count(struct mad_channel *channel, struct mad_entry *entry, long sign)
{
	lockdep_assert_held(&channel->lane.lock);

	if (entry->type == MAD_ENTRY_SEND) {
		channel->unread[entry_to_send(entry)->user_hdr.id] += sign;
	} else {
		channel->unread[entry_to_recv(entry)->user_id] += sign;
		WRITE_ONCE(channel->unread_bytes, channel->unread_bytes + sign * entry->bytes);
	}
}

void mad_channel_push(struct mad_channel *channel, struct mad_entry *entry)
{
	struct mad_lane *lane = &channel->lane;
	unsigned long flags;

	spin_lock_irqsave(&lane->lock, flags);
	list_add_tail(&entry->link, &channel->ready);
	mad_channel_count(channel, entry, 1);
	if (lane->runner == current)
		lane->wake_owed = true;
	else if (wq_has_sleeper(&channel->wait))
		wake_up_interruptible_poll(&channel->wait, EPOLLIN | EPOLLRDNORM);
	spin_unlock_irqrestore(&lane->lock, flags);
}

/* Take the head of the read queue, to be consumed or put back. */
struct mad_entry *ib_mad_channel_take(struct mad_channel *channel)
{
	struct mad_entry *entry;

	spin_lock_irq(&channel->lane.lock);
	entry = list_first_entry_or_null(&channel->ready, struct mad_entry, link);
	if (entry) {
		list_del(&entry->link);
		mad_channel_count(channel, entry, -1);
	}
	spin_unlock_irq(&channel->lane.lock);
	return entry;
}
EXPORT_SYMBOL_GPL(ib_mad_channel_take);

void ib_mad_channel_put_back(struct mad_channel *channel, struct mad_entry *entry)
{
	spin_lock_irq(&channel->lane.lock);
	list_add(&entry->link, &channel->ready);
	mad_channel_count(channel, entry, 1);
	spin_unlock_irq(&channel->lane.lock);

	wake_up_interruptible_poll(&channel->wait, EPOLLIN | EPOLLRDNORM);
}
EXPORT_SYMBOL_GPL(ib_mad_channel_put_back);

__flatten void ib_mad_channel_consume(struct mad_channel *channel, struct mad_entry *entry)
{
	WRITE_ONCE(channel->user_is_late, false);
	if (entry->type == MAD_ENTRY_RECV) {
		mad_recv_recycle(&channel->lane, entry_to_recv(entry));
	} else {
		atomic_long_sub(entry->bytes, &channel->send_bytes);
		mad_send_recycle(&channel->lane, entry_to_send(entry));
	}
}
EXPORT_SYMBOL_GPL(ib_mad_channel_consume);

/* Work through the lane until there is something to read. May sleep in the driver. */
void ib_mad_channel_run(struct mad_channel *channel)
{
	int runs = MAD_CHANNEL_RUNS;

	while (mad_lane_run(&channel->lane) && !mad_channel_readable(channel)) {
		if (!--runs) {
			mad_lane_hurry(&channel->lane);
			break;
		}
	}
}
EXPORT_SYMBOL_GPL(ib_mad_channel_run);

/* Work through what is on the lane now, though not all that a flood may add. */
noinline void mad_channel_catch_up(struct mad_channel *channel)
{
	int left = READ_ONCE(channel->lane.nr_staged);

	for (; left > 0 && mad_lane_run(&channel->lane); left -= MAD_LANE_BATCH)
		cond_resched();
}
