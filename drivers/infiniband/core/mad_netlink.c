// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The generic netlink family, and its listings of agents, ports and routes. */
#include "mad_netlink.h"

struct mad_counter {
	const char *name;
	u64 value;
	bool gauge;
};

static int mad_nl_put_counters(struct sk_buff *skb, int type, const struct mad_counter *counter,
			       size_t count)
{
	struct nlattr *list = nla_nest_start(skb, type), *item;

	if (!list)
		return -EMSGSIZE;

	for (; count--; counter++) {
		item = nla_nest_start(skb, IB_MAD_ATTR_COUNTER);
		if (!item || nla_put_string(skb, IB_MAD_ATTR_NAME, counter->name) ||
		    nla_put_u64_64bit(skb, IB_MAD_ATTR_VALUE, counter->value, IB_MAD_ATTR_PAD) ||
		    (counter->gauge && nla_put_flag(skb, IB_MAD_ATTR_GAUGE)))
			return -EMSGSIZE;
		nla_nest_end(skb, item);
	}
	nla_nest_end(skb, list);
	return 0;
}

int mad_nl_put_qp(struct sk_buff *skb, const struct mad_qp *qp)
{
	return nla_put_string(skb, IB_MAD_ATTR_DEVICE, qp->port->device->name) ?:
	       nla_put_u32(skb, IB_MAD_ATTR_PORT, qp->port->num) ?:
	       nla_put_u8(skb, IB_MAD_ATTR_QP, qp->qpn);
}

static int mad_nl_put_driver(struct sk_buff *skb, const struct mad_port *port)
{
	return port->device->ops.process_mad ? nla_put_flag(skb, IB_MAD_ATTR_HAS_DRIVER_AGENT) : 0;
}

static int mad_nl_put_owner(struct sk_buff *skb, const struct mad_owner *owner)
{
	return nla_put_u32(skb, IB_MAD_ATTR_PID, pid_vnr(owner->pid)) ?:
	       nla_put_string(skb, IB_MAD_ATTR_COMM, owner->comm);
}

static int mad_nl_put_claim(struct sk_buff *skb, const struct mad_agent *agent)
{
	const struct mad_claim *claim = &agent->claim;
	u32 methods[IB_MGMT_MAX_METHODS / 32];

	if (!claim->mgmt_class)
		return 0;

	bitmap_to_arr32(methods, agent->methods, IB_MGMT_MAX_METHODS);
	return nla_put_u8(skb, IB_MAD_ATTR_CLASS, claim->mgmt_class) ?:
	       nla_put_u8(skb, IB_MAD_ATTR_CLASS_VERSION, claim->version) ?:
	       nla_put(skb, IB_MAD_ATTR_METHODS, sizeof(methods), methods) ?:
	       claim->oui ? nla_put_u32(skb, IB_MAD_ATTR_OUI, claim->oui) : 0;
}

/* Counters are read without the lock: a listing is a snapshot of no one moment anyway. */
#define mad_peek(counter) data_race(counter)

static int mad_nl_put_agent(struct sk_buff *skb, struct mad_agent *agent)
{
	const struct mad_counter counters[] = {
		{ "sent", mad_peek(agent->sent) + atomic64_read(&agent->sent_locally) },
		{ "received", atomic64_read(&agent->received) },
		{ "retries", mad_peek(agent->retries) },
		{ "timeouts", mad_peek(agent->timeouts) },
		{ "waiting", mad_peek(agent->nr_sends), true },
		{ "held", mad_peek(agent->nr_held), true },
		{ "unread", agent->channel ? mad_peek(agent->channel->unread[agent->user_id]) : 0,
		  true },
	};
	char module[MODULE_NAME_LEN];
	int ret;

	if (agent->channel) {
		ret = mad_nl_put_owner(skb, &agent->owner);
	} else {
		mad_agent_module(agent, module, sizeof(module));
		ret = nla_put_string(skb, IB_MAD_ATTR_MODULE, module);
	}

	return ret ?:
	       nla_put_u32(skb, IB_MAD_ATTR_HI_TID, agent->pub.hi_tid) ?:
	       nla_put_u8(skb, IB_MAD_ATTR_RMPP_VERSION, agent->pub.rmpp_version) ?:
	       nla_put_u32(skb, IB_MAD_ATTR_AGENT_FLAGS, agent->pub.flags) ?:
	       mad_nl_put_claim(skb, agent) ?:
	       mad_nl_put_counters(skb, IB_MAD_ATTR_COUNTERS, counters, ARRAY_SIZE(counters));
}

static int mad_nl_put_silent_peers(struct sk_buff *skb, const struct mad_qp *qp)
{
	struct nlattr *list = nla_nest_start(skb, IB_MAD_ATTR_TIMEOUT_PEERS), *item;
	const struct mad_silent_peer *peer = qp->stats.silent;

	lockdep_assert_held(&qp->lock);

	if (!list)
		return -EMSGSIZE;

	for (; peer < qp->stats.silent + MAD_SILENT_PEERS && peer->timeouts; peer++) {
		item = nla_nest_start(skb, IB_MAD_ATTR_PEER);
		if (!item ||
		    nla_put_u64_64bit(skb, IB_MAD_ATTR_VALUE, peer->timeouts, IB_MAD_ATTR_PAD) ||
		    (peer->hops ? nla_put(skb, IB_MAD_ATTR_PATH, peer->hops, peer->path) :
				  nla_put_u32(skb, IB_MAD_ATTR_LID, peer->lid)))
			return -EMSGSIZE;
		nla_nest_end(skb, item);
	}
	nla_nest_end(skb, list);
	return 0;
}

static int mad_nl_put_traffic(struct sk_buff *skb, const struct mad_qp *qp)
{
	const struct mad_qp_stats *stats = &qp->stats;
	const struct mad_counter counters[] = {
		{ "sent", stats->sent },
		{ "received", stats->received },
		{ "local", atomic64_read(&stats->local) },
		{ "retries", stats->retries },
		{ "timeouts", stats->timeouts },
		{ "driver_replies", atomic64_read(&stats->driver_replies) },
		{ "driver_consumed", atomic64_read(&stats->driver_consumed) },
		{ "error_replies", atomic64_read(&stats->error_replies) },
		{ "rebuilds", stats->rebuilds },
		{ "reassembly_bytes", qp->qpn ? atomic_long_read(&qp->port->reassembly_bytes) : 0,
		  true },
	};

	return mad_nl_put_counters(skb, IB_MAD_ATTR_COUNTERS, counters, ARRAY_SIZE(counters)) ?:
	       nla_put_64bit(skb, IB_MAD_ATTR_LATENCY, sizeof(stats->latency), stats->latency,
			     IB_MAD_ATTR_PAD) ?:
	       nla_put_u64_64bit(skb, IB_MAD_ATTR_LATENCY_SUM, stats->latency_sum,
				 IB_MAD_ATTR_PAD) ?:
	       mad_nl_put_silent_peers(skb, qp);
}

static noinline_for_stack int mad_nl_put_drops(struct sk_buff *skb, const struct mad_qp *qp)
{
	struct mad_counter drops[MAD_DROP_END - 1];
	int reason;

	for (reason = 1; reason < MAD_DROP_END; reason++)
		drops[reason - 1] = (struct mad_counter) {
			.name = mad_drop_names[reason],
			.value = atomic64_read(&qp->stats.drops[reason]),
		};
	return mad_nl_put_counters(skb, IB_MAD_ATTR_DROPS, drops, ARRAY_SIZE(drops));
}

static int mad_nl_put_port(struct sk_buff *skb, struct mad_qp *qp)
{
	const struct mad_port *port = qp->port;
	int ret;

	spin_lock_irq(&qp->lock);
	ret = mad_nl_put_traffic(skb, qp);
	spin_unlock_irq(&qp->lock);

	if (!ret && !qp->qpn && port->sm_owner.pid)
		ret = mad_nl_put_owner(skb, &port->sm_owner);
	return ret ?: mad_nl_put_driver(skb, port) ?: mad_nl_put_drops(skb, qp);
}

/* Add one message to a dump, about @agent if there is one and else about @qp. */
static int mad_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, struct mad_qp *qp,
			   struct mad_agent *agent)
{
	void *hdr;
	int ret;

	if (!rdma_dev_access_netns(qp->port->device, sock_net(skb->sk)))
		return 0;

	hdr = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &mad_genl_family,
			  NLM_F_MULTI, agent ? IB_MAD_CMD_GET_AGENTS : IB_MAD_CMD_GET_PORTS);
	if (!hdr)
		return -EMSGSIZE;

	ret = mad_nl_put_qp(skb, qp) ?:
	      agent ? mad_nl_put_agent(skb, agent) : mad_nl_put_port(skb, qp);
	if (ret)
		genlmsg_cancel(skb, hdr);
	else
		genlmsg_end(skb, hdr);
	return ret;
}

static int mad_nl_dump_agents(struct sk_buff *skb, struct netlink_callback *cb)
{
	unsigned long hi_tid;
	struct mad_agent *agent;
	int ret = 0;

	rcu_read_lock();
	xa_for_each_start(&mad_agents, hi_tid, agent, cb->args[0]) {
		if (!READ_ONCE(agent->live) || !refcount_inc_not_zero(&agent->refs))
			continue;
		ret = mad_nl_dump_one(skb, cb, agent->qp, agent);
		mad_agent_put(agent);
		if (ret)
			break;
		cb->args[0] = hi_tid + 1;
	}
	rcu_read_unlock();
	return skb->len ?: ret;
}

static int mad_nl_dump_ports(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mad_port *port;
	long position = 0;
	int qpn, ret = 0;

	down_read(&mad_ports_rwsem);
	list_for_each_entry(port, &mad_ports, link) {
		for (qpn = 0; qpn < ARRAY_SIZE(port->qps); qpn++) {
			if (position++ < cb->args[0] || !port->qps[qpn])
				continue;
			ret = mad_nl_dump_one(skb, cb, port->qps[qpn], NULL);
			if (ret)
				goto out;
			cb->args[0] = position;
		}
	}
out:
	up_read(&mad_ports_rwsem);
	return skb->len ?: ret;
}

/* The first port that the caller may see with the request's DEVICE and, if given, PORT. */
struct mad_port *mad_nl_find_port(struct genl_info *info)
{
	const struct nlattr *num = info->attrs[IB_MAD_ATTR_PORT];
	struct mad_port *port;

	lockdep_assert_held(&mad_ports_rwsem);

	list_for_each_entry(port, &mad_ports, link)
		if (!nla_strcmp(info->attrs[IB_MAD_ATTR_DEVICE], port->device->name) &&
		    (!num || nla_get_u32(num) == port->num) &&
		    rdma_dev_access_netns(port->device, genl_info_net(info)))
			return port;

	GENL_SET_ERR_MSG(info, "no such device or port carries MADs");
	return NULL;
}

static u32 mad_nl_get_optional_u32(struct genl_info *info, int type)
{
	return info->attrs[type] ? nla_get_u32(info->attrs[type]) : 0;
}

/* Route a MAD made from the request, by the very code that routes real ones. */
static int mad_nl_put_route(struct sk_buff *skb, struct genl_info *info, struct mad_port *port)
{
	u32 oui = mad_nl_get_optional_u32(info, IB_MAD_ATTR_OUI);
	struct nlattr **attrs = info->attrs;
	struct ib_vendor_mad mad = {
		.mad_hdr = {
			.base_version = IB_MGMT_BASE_VERSION,
			.mgmt_class = nla_get_u8(attrs[IB_MAD_ATTR_CLASS]),
			.class_version = nla_get_u8(attrs[IB_MAD_ATTR_CLASS_VERSION]),
			.method = nla_get_u8(attrs[IB_MAD_ATTR_METHOD]),
			.tid = cpu_to_be64((u64)mad_nl_get_optional_u32(info, IB_MAD_ATTR_HI_TID) << 32),
		},
		.oui = { oui >> 16, oui >> 8, oui },
	};
	struct mad_qp *qp = port->qps[!mad_class_is_smp(mad.mad_hdr.mgmt_class)];
	struct mad_agent *agent;
	enum mad_drop reason;
	int ret;

	if (!qp) {
		GENL_SET_ERR_MSG(info, "the port does not have the QP of that class");
		return -EPROTONOSUPPORT;
	}
	if (attrs[IB_MAD_ATTR_ATTR_ID])
		mad.mad_hdr.attr_id = cpu_to_be16(nla_get_u16(attrs[IB_MAD_ATTR_ATTR_ID]));

	ret = mad_nl_put_qp(skb, qp) ?: mad_nl_put_driver(skb, port);
	if (ret)
		return ret;

	reason = mad_screen(qp, &mad.mad_hdr);
	agent = reason ? NULL : mad_route_get(qp, &mad);
	if (agent) {
		ret = nla_put_u8(skb, IB_MAD_ATTR_ROUTE, IB_MAD_ROUTE_AGENT) ?:
		      mad_nl_put_agent(skb, agent);
		mad_agent_put(agent);
		return ret;
	}

	reason = reason ?: mad_unrouted_reason(&mad.mad_hdr);
	if (!reason)
		return nla_put_u8(skb, IB_MAD_ATTR_ROUTE, IB_MAD_ROUTE_ERROR_REPLY);
	return nla_put_u8(skb, IB_MAD_ATTR_ROUTE, IB_MAD_ROUTE_DROP) ?:
	       nla_put_string(skb, IB_MAD_ATTR_DROP_REASON, mad_drop_names[reason]);
}

static int mad_nl_get_route(struct sk_buff *request, struct genl_info *info)
{
	struct mad_port *port;
	struct sk_buff *skb;
	void *hdr;
	int ret;

	if (GENL_REQ_ATTR_CHECK(info, IB_MAD_ATTR_DEVICE) ||
	    GENL_REQ_ATTR_CHECK(info, IB_MAD_ATTR_PORT) ||
	    GENL_REQ_ATTR_CHECK(info, IB_MAD_ATTR_CLASS) ||
	    GENL_REQ_ATTR_CHECK(info, IB_MAD_ATTR_CLASS_VERSION) ||
	    GENL_REQ_ATTR_CHECK(info, IB_MAD_ATTR_METHOD))
		return -EINVAL;

	skb = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	if (!skb)
		return -ENOMEM;
	hdr = genlmsg_put_reply(skb, info, &mad_genl_family, 0, IB_MAD_CMD_GET_ROUTE);

	down_read(&mad_ports_rwsem);
	port = mad_nl_find_port(info);
	ret = port ? mad_nl_put_route(skb, info, port) : -ENODEV;
	up_read(&mad_ports_rwsem);
	if (ret) {
		nlmsg_free(skb);
		return ret;
	}

	genlmsg_end(skb, hdr);
	return genlmsg_reply(skb, info);
}

static const struct nla_policy mad_nl_policy[IB_MAD_ATTR_MAX + 1] = {
	[IB_MAD_ATTR_DEVICE] = { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 },
	[IB_MAD_ATTR_PORT] = { .type = NLA_U32 },
	[IB_MAD_ATTR_HI_TID] = { .type = NLA_U32 },
	[IB_MAD_ATTR_CLASS] = { .type = NLA_U8 },
	[IB_MAD_ATTR_CLASS_VERSION] = { .type = NLA_U8 },
	[IB_MAD_ATTR_OUI] = NLA_POLICY_MASK(NLA_U32, 0xffffff),
	[IB_MAD_ATTR_METHOD] = { .type = NLA_U8 },
	[IB_MAD_ATTR_ATTR_ID] = { .type = NLA_U16 },
	[IB_MAD_ATTR_LID] = { .type = NLA_U32 },
	[IB_MAD_ATTR_DROPS_ONLY] = { .type = NLA_FLAG },
};

static const struct genl_small_ops mad_nl_ops[] = {
	{ .cmd = IB_MAD_CMD_GET_AGENTS, .dumpit = mad_nl_dump_agents },
	{ .cmd = IB_MAD_CMD_GET_PORTS, .dumpit = mad_nl_dump_ports },
	{ .cmd = IB_MAD_CMD_GET_ROUTE, .doit = mad_nl_get_route },
	{ .cmd = IB_MAD_CMD_START_CAPTURE, .doit = mad_capture_start, .flags = GENL_ADMIN_PERM },
	{ .cmd = IB_MAD_CMD_STOP_CAPTURE, .doit = mad_capture_stop },
};

struct genl_family mad_genl_family = {
	.name = IB_MAD_GENL_NAME,
	.version = IB_MAD_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.maxattr = IB_MAD_ATTR_MAX,
	.policy = mad_nl_policy,
	.small_ops = mad_nl_ops,
	.n_small_ops = ARRAY_SIZE(mad_nl_ops),
};

int mad_netlink_init(void)
{
	int ret = mad_capture_init();

	if (ret)
		return ret;
	ret = genl_register_family(&mad_genl_family);
	if (ret)
		mad_capture_cleanup();
	return ret;
}

void mad_netlink_cleanup(void)
{
	genl_unregister_family(&mad_genl_family);
	mad_capture_cleanup();
}
