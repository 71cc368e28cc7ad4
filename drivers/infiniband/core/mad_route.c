// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Which agent gets a MAD. A request goes to the agent that claims its class,
 * version, OUI and method; a response to the one named by the high half of its TID.
 */
#include "mad_core.h"

/* Every agent on the machine, by hi_tid. */
DEFINE_XARRAY_ALLOC1(mad_agents);

/* mlx4 needs the top byte of a TID for itself. */
#define MAD_HI_TID_MAX	(BIT(24) - 1)

/* Like jiffies, the numbers start just short of wrapping, so that a mistake there shows. */
static u32 mad_next_hi_tid = MAD_HI_TID_MAX - 63;

struct mad_claim mad_claim(u8 mgmt_class, u8 version, const u8 *oui)
{
	return (struct mad_claim) {
		.mgmt_class = mgmt_class,
		.version = version,
		.oui = mad_class_has_oui(mgmt_class) ? oui[0] << 16 | oui[1] << 8 | oui[2] : 0,
	};
}

/* The claim as one number, for hashing and comparing. */
static u64 mad_claim_key(struct mad_claim claim)
{
	return (u64)claim.oui << 16 | claim.version << 8 | claim.mgmt_class;
}

static struct mad_agent *mad_find_rival(struct mad_agent *agent)
{
	u64 key = mad_claim_key(agent->claim);
	struct mad_agent *other;

	hash_for_each_possible(agent->qp->claims, other, claim_link, key)
		if (mad_claim_key(other->claim) == key &&
		    bitmap_intersects(other->methods, agent->methods, IB_MGMT_MAX_METHODS))
			return other;
	return NULL;
}

/**
 * mad_route_add() - Give an agent its hi_tid and the methods that it asks for
 * @agent: The agent.
 * @rival: Set to NULL, or to a referenced agent that has one of those methods.
 *
 * Return: 0, or a negative errno with nothing claimed.
 */
int mad_route_add(struct mad_agent *agent, struct mad_agent **rival)
{
	struct mad_qp *qp = agent->qp;
	int ret;

	*rival = NULL;
	ret = xa_alloc_cyclic(&mad_agents, &agent->pub.hi_tid, agent, XA_LIMIT(1, MAD_HI_TID_MAX),
			      &mad_next_hi_tid, GFP_KERNEL);
	if (ret < 0)
		return ret;

	spin_lock_irq(&qp->lock);
	*rival = mad_find_rival(agent);
	if (*rival) {
		refcount_inc(&(*rival)->refs);
	} else {
		if (!bitmap_empty(agent->methods, IB_MGMT_MAX_METHODS))
			hash_add(qp->claims, &agent->claim_link, mad_claim_key(agent->claim));
		WRITE_ONCE(agent->live, true);
		WRITE_ONCE(qp->route_gen, qp->route_gen + 1);
	}
	spin_unlock_irq(&qp->lock);

	if (!*rival)
		return 0;
	xa_erase(&mad_agents, agent->pub.hi_tid);
	return -EINVAL;
}

void mad_route_del(struct mad_agent *agent)
{
	struct mad_qp *qp = agent->qp;

	spin_lock_irq(&qp->lock);
	hash_del(&agent->claim_link);
	WRITE_ONCE(agent->live, false);
	qp->last_asker = NULL;
	WRITE_ONCE(qp->route_gen, qp->route_gen + 1);
	spin_unlock_irq(&qp->lock);

	xa_erase(&mad_agents, agent->pub.hi_tid);
}

static struct mad_agent *mad_route_response(struct mad_qp *qp, const struct ib_mad_hdr *hdr)
{
	u32 hi_tid = be64_to_cpu(hdr->tid) >> 32;
	struct mad_agent *agent = qp->last_asker;

	if (likely(agent && agent->pub.hi_tid == hi_tid))
		return agent;

	/* The agent may be another QP's, which this QP's lock does not hold in place. */
	rcu_read_lock();
	agent = xa_load(&mad_agents, hi_tid);
	if (agent && (agent->qp != qp || !agent->live || !agent->receives))
		agent = NULL;
	rcu_read_unlock();

	qp->last_asker = agent;
	return agent;
}

static struct mad_agent *mad_route_request(struct mad_qp *qp, const struct ib_vendor_mad *mad)
{
	const struct ib_mad_hdr *hdr = &mad->mad_hdr;
	u64 key = mad_claim_key(mad_claim(hdr->mgmt_class, hdr->class_version, mad->oui));
	struct mad_agent *agent;

	hash_for_each_possible(qp->claims, agent, claim_link, key)
		if (mad_claim_key(agent->claim) == key && test_bit(hdr->method, agent->methods))
			return agent;
	return NULL;
}

struct mad_agent *mad_route(struct mad_qp *qp, void *mad)
{
	lockdep_assert_held(&qp->lock);

	return mad_is_response(mad) ? mad_route_response(qp, mad) : mad_route_request(qp, mad);
}

/* As mad_route(), for callers without the lock. The agent comes with a reference. */
noinline struct mad_agent *mad_route_get(struct mad_qp *qp, void *mad)
{
	struct mad_agent *agent;

	spin_lock_irq(&qp->lock);
	agent = mad_route(qp, mad);
	if (agent)
		refcount_inc(&agent->refs);
	spin_unlock_irq(&qp->lock);
	return agent;
}

/*
 * As mad_route_get(), but the route found on arrival stands if no agent has come
 * or gone. The reference is the lane's, and serves a run of MADs for one agent.
 */
struct mad_agent *mad_route_confirm(struct mad_lane *lane, struct mad_recv *msg)
{
	struct mad_agent *agent = msg->agent;
	bool stands;

	if (agent == lane->agent && READ_ONCE(msg->qp->route_gen) == msg->route_gen)
		return agent;

	mad_lane_drop_agent(lane);
	rcu_read_lock();
	stands = READ_ONCE(msg->qp->route_gen) == msg->route_gen &&
		 (!agent || refcount_inc_not_zero(&agent->refs));
	rcu_read_unlock();

	lane->agent = stands ? agent : mad_route_get(msg->qp, msg->mad);
	return lane->agent;
}
