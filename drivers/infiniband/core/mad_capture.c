// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Capture. A MAD is copied into a netlink message on the spot, in any context, and
 * a worker passes the messages to the listener's socket, several in a datagram.
 * Traffic never waits: what does not fit into the queue or the socket is counted
 * as lost.
 */
#include "mad_capture.h"
#include "mad_netlink.h"

/* Datagrams, of about nine packets each, that may wait for the worker. */
#define MAD_CAPTURE_QUEUE_MAX	1024

/* Room for the attributes of a packet other than the MAD. */
#define MAD_CAPTURE_HEADROOM	256

/* A filter that lets everything through. */
#define MAD_ANY			(-1)

DEFINE_STATIC_KEY_FALSE(mad_capturing);

/* Guards changes to the list, which the hooks read under RCU. */
static DEFINE_MUTEX(mad_listeners_mutex);
static LIST_HEAD(mad_listeners);

struct mad_listener {
	struct list_head link;
	struct net *net;
	u32 portid;

	s64 device_index;
	s64 port_num;
	s64 mgmt_class;
	s64 attr_id;
	s64 lid;
	bool drops_only;

	struct sk_buff_head queue;
	struct delayed_work work;
	atomic64_t lost;
};

struct mad_packet {
	struct mad_qp *qp;
	enum ib_mad_event event;
	enum mad_drop reason;
	u32 slid;
	u32 dlid;
	u32 remote_qpn;
	u16 pkey_index;
	u8 sl;
	const void *mad;
	unsigned int len;
};

static bool mad_passes(s64 filter, u32 value)
{
	return filter == MAD_ANY || filter == value;
}

static bool mad_listener_wants(const struct mad_listener *listener, const struct mad_packet *packet)
{
	const struct mad_port *port = packet->qp->port;
	const struct ib_mad_hdr *hdr = packet->mad;

	return (packet->reason || !listener->drops_only) &&
	       mad_passes(listener->device_index, port->device->index) &&
	       mad_passes(listener->port_num, port->num) &&
	       mad_passes(listener->mgmt_class, hdr->mgmt_class) &&
	       mad_passes(listener->attr_id, be16_to_cpu(hdr->attr_id)) &&
	       (mad_passes(listener->lid, packet->slid) || listener->lid == packet->dlid) &&
	       rdma_dev_access_netns(port->device, listener->net);
}

static bool mad_packet_put(struct sk_buff *skb, const struct mad_packet *packet, u64 lost)
{
	const struct mad_port *port = packet->qp->port;
	u16 pkey = 0;
	void *hdr;

	ib_get_cached_pkey(port->device, port->num, packet->pkey_index, &pkey);
	hdr = genlmsg_put(skb, 0, 0, &mad_genl_family, 0, IB_MAD_CMD_PACKET);
	if (!hdr || mad_nl_put_qp(skb, packet->qp) ||
	    nla_put_u64_64bit(skb, IB_MAD_ATTR_TIME, ktime_get_real_ns(), IB_MAD_ATTR_PAD) ||
	    nla_put_u64_64bit(skb, IB_MAD_ATTR_LOST, lost, IB_MAD_ATTR_PAD) ||
	    nla_put_u8(skb, IB_MAD_ATTR_EVENT, packet->event) ||
	    nla_put_u32(skb, IB_MAD_ATTR_SLID, packet->slid) ||
	    nla_put_u32(skb, IB_MAD_ATTR_DLID, packet->dlid) ||
	    nla_put_u8(skb, IB_MAD_ATTR_SL, packet->sl) ||
	    nla_put_u32(skb, IB_MAD_ATTR_REMOTE_QP, packet->remote_qpn) ||
	    nla_put_u16(skb, IB_MAD_ATTR_PKEY, pkey) ||
	    nla_put(skb, IB_MAD_ATTR_MAD, packet->len, packet->mad) ||
	    (packet->reason &&
	     nla_put_string(skb, IB_MAD_ATTR_DROP_REASON, mad_drop_names[packet->reason]))) {
		genlmsg_cancel(skb, hdr);
		return false;
	}
	genlmsg_end(skb, hdr);
	return true;
}

/* The last datagram of the queue, or a new one, with @room bytes free. Or NULL. */
static struct sk_buff *mad_listener_datagram(struct mad_listener *listener, unsigned int room)
{
	struct sk_buff *skb = skb_peek_tail(&listener->queue);

	lockdep_assert_held(&listener->queue.lock);

	if (skb && skb->len + room <= NLMSG_DEFAULT_SIZE)
		return skb;
	if (skb_queue_len(&listener->queue) >= MAD_CAPTURE_QUEUE_MAX)
		return NULL;

	skb = nlmsg_new(NLMSG_DEFAULT_SIZE, GFP_ATOMIC | __GFP_NOWARN);
	if (skb) {
		/* The delay makes batches, so that the listener is not woken for each MAD. */
		__skb_queue_tail(&listener->queue, skb);
		queue_delayed_work(mad_wq, &listener->work, 1);
	}
	return skb;
}

static void mad_capture(const struct mad_packet *packet)
{
	struct mad_listener *listener;
	unsigned long flags;
	struct sk_buff *skb;

	rcu_read_lock();
	list_for_each_entry_rcu(listener, &mad_listeners, link) {
		if (!mad_listener_wants(listener, packet))
			continue;

		spin_lock_irqsave(&listener->queue.lock, flags);
		skb = mad_listener_datagram(listener, MAD_CAPTURE_HEADROOM + packet->len);
		if (!skb || !mad_packet_put(skb, packet, atomic64_read(&listener->lost)))
			atomic64_inc(&listener->lost);
		spin_unlock_irqrestore(&listener->queue.lock, flags);
	}
	rcu_read_unlock();
}

/* The port's own address in a packet that has @remote at its other end. */
static u32 mad_local_lid(const struct mad_port *port, u32 remote, u8 path_bits)
{
	return remote == be16_to_cpu(IB_LID_PERMISSIVE) ? remote : READ_ONCE(port->lid) | path_bits;
}

void __mad_capture_recv(struct mad_qp *qp, const struct ib_wc *wc, const void *mad,
			unsigned int len, enum ib_mad_event event, enum mad_drop reason)
{
	struct ib_mad_hdr padded = {};
	struct mad_packet packet = {
		.qp = qp,
		.event = event,
		.reason = reason,
		.slid = wc->slid,
		.dlid = mad_local_lid(qp->port, wc->slid, wc->dlid_path_bits),
		.remote_qpn = wc->src_qp,
		.pkey_index = wc->pkey_index,
		.sl = wc->sl,
		.mad = mad,
		.len = len,
	};

	if (len < sizeof(padded)) {
		packet.mad = memcpy(&padded, mad, len);
		packet.len = sizeof(padded);
	}
	mad_capture(&packet);
}

void __mad_capture_send(struct mad_send *send, const void *mad, enum ib_mad_event event,
			enum mad_drop reason)
{
	struct mad_qp *qp = mad_send_agent(send)->qp;
	struct mad_address addr = {};
	struct mad_packet packet = {
		.qp = qp,
		.event = event,
		.reason = reason,
		.remote_qpn = send->remote_qpn,
		.pkey_index = send->pkey_index,
		.mad = mad,
		/* A write is refused before the rest of it has been copied in. */
		.len = reason == MAD_DROP_SEND_FULL ? IB_MGMT_RMPP_HDR :
		       max_t(unsigned int, send->wire_len, IB_MGMT_MAD_HDR),
	};

	if (send->state == MAD_SEND_IDLE || !mad_send_ah_is_fleeting(send))
		mad_send_address(send, &addr);
	packet.slid = mad_local_lid(qp->port, addr.dlid, addr.path_bits);
	packet.dlid = addr.dlid;
	packet.sl = addr.sl;
	mad_capture(&packet);
}

static void mad_listener_send(struct mad_listener *listener, struct sk_buff *skb)
{
	struct nlmsghdr *message;
	int packets = 0, left;

	nlmsg_for_each_msg(message, nlmsg_hdr(skb), skb->len, left)
		packets++;
	if (genlmsg_unicast(listener->net, skb, listener->portid))
		atomic64_add(packets, &listener->lost);
}

static void mad_listener_work(struct work_struct *work)
{
	struct mad_listener *listener = container_of(work, struct mad_listener, work.work);
	unsigned int count = skb_queue_len_lockless(&listener->queue);

	while (count--) {
		mad_listener_send(listener, skb_dequeue(&listener->queue));
		cond_resched();
	}
}

static struct mad_listener *mad_listener_find(const struct net *net, u32 portid)
{
	struct mad_listener *listener;

	lockdep_assert_held(&mad_listeners_mutex);

	list_for_each_entry(listener, &mad_listeners, link)
		if (net_eq(listener->net, net) && listener->portid == portid)
			return listener;
	return NULL;
}

/* Returns how many packets it has lost. */
static u64 mad_listener_destroy(struct mad_listener *listener)
{
	u64 lost;

	lockdep_assert_held(&mad_listeners_mutex);

	list_del_rcu(&listener->link);
	static_branch_dec(&mad_capturing);
	synchronize_rcu();
	flush_delayed_work(&listener->work);

	lost = atomic64_read(&listener->lost);
	put_net(listener->net);
	kfree(listener);
	return lost;
}

static int mad_listener_set_filters(struct mad_listener *listener, struct genl_info *info)
{
	struct nlattr **attrs = info->attrs, *attr;
	struct mad_port *port;

	attr = attrs[IB_MAD_ATTR_PORT];
	listener->port_num = attr ? (s64)nla_get_u32(attr) : MAD_ANY;
	attr = attrs[IB_MAD_ATTR_CLASS];
	listener->mgmt_class = attr ? nla_get_u8(attr) : MAD_ANY;
	attr = attrs[IB_MAD_ATTR_ATTR_ID];
	listener->attr_id = attr ? nla_get_u16(attr) : MAD_ANY;
	attr = attrs[IB_MAD_ATTR_LID];
	listener->lid = attr ? (s64)nla_get_u32(attr) : MAD_ANY;
	listener->drops_only = nla_get_flag(attrs[IB_MAD_ATTR_DROPS_ONLY]);
	listener->device_index = MAD_ANY;
	if (!attrs[IB_MAD_ATTR_DEVICE])
		return 0;

	down_read(&mad_ports_rwsem);
	port = mad_nl_find_port(info);
	if (port)
		listener->device_index = port->device->index;
	up_read(&mad_ports_rwsem);
	return port ? 0 : -ENODEV;
}

int mad_capture_start(struct sk_buff *skb, struct genl_info *info)
{
	struct mad_listener *listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	int ret;

	if (!listener)
		return -ENOMEM;

	listener->portid = info->snd_portid;
	skb_queue_head_init(&listener->queue);
	INIT_DELAYED_WORK(&listener->work, mad_listener_work);
	ret = mad_listener_set_filters(listener, info);

	mutex_lock(&mad_listeners_mutex);
	if (!ret && mad_listener_find(genl_info_net(info), info->snd_portid))
		ret = -EALREADY;
	if (!ret) {
		listener->net = get_net(genl_info_net(info));
		list_add_tail_rcu(&listener->link, &mad_listeners);
		static_branch_inc(&mad_capturing);
	}
	mutex_unlock(&mad_listeners_mutex);

	if (ret)
		kfree(listener);
	return ret;
}

/* End a socket's capture. Returns the packets that it has lost, or -ENOENT. */
static s64 mad_capture_end(const struct net *net, u32 portid)
{
	struct mad_listener *listener;
	s64 lost;

	mutex_lock(&mad_listeners_mutex);
	listener = mad_listener_find(net, portid);
	lost = listener ? mad_listener_destroy(listener) : -ENOENT;
	mutex_unlock(&mad_listeners_mutex);
	return lost;
}

int mad_capture_stop(struct sk_buff *request, struct genl_info *info)
{
	s64 lost = mad_capture_end(genl_info_net(info), info->snd_portid);
	struct sk_buff *skb;
	void *hdr;

	if (lost < 0)
		return lost;

	skb = genlmsg_new(nla_total_size_64bit(sizeof(lost)), GFP_KERNEL);
	if (!skb)
		return -ENOMEM;
	hdr = genlmsg_put_reply(skb, info, &mad_genl_family, 0, IB_MAD_CMD_STOP_CAPTURE);
	nla_put_u64_64bit(skb, IB_MAD_ATTR_LOST, lost, IB_MAD_ATTR_PAD);
	genlmsg_end(skb, hdr);
	return genlmsg_reply(skb, info);
}

static int mad_capture_socket_event(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *notify = data;

	if (event == NETLINK_URELEASE && notify->protocol == NETLINK_GENERIC &&
	    !list_empty(&mad_listeners))
		mad_capture_end(notify->net, notify->portid);
	return NOTIFY_DONE;
}

static struct notifier_block mad_capture_notifier = {
	.notifier_call = mad_capture_socket_event,
};

int mad_capture_init(void)
{
	return netlink_register_notifier(&mad_capture_notifier);
}

void mad_capture_cleanup(void)
{
	struct mad_listener *listener, *next;

	netlink_unregister_notifier(&mad_capture_notifier);

	mutex_lock(&mad_listeners_mutex);
	list_for_each_entry_safe(listener, next, &mad_listeners, link)
		mad_listener_destroy(listener);
	mutex_unlock(&mad_listeners_mutex);
}
