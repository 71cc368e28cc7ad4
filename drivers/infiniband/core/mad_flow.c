// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Flow control. An agent has only so many CM, SA and SM requests unanswered at a
 * time, lest it overrun the receive queue of a subnet manager or a busy server.
 * The others are held, in order, with their timers not yet started.
 */
#include "mad_core.h"

#define MAD_CM_REP_ATTR_ID	cpu_to_be16(0x0013)

static bool mad_class_is_limited(u8 mgmt_class)
{
	return mgmt_class == IB_MGMT_CLASS_CM || mgmt_class == IB_MGMT_CLASS_SUBN_ADM ||
	       mad_class_is_smp(mgmt_class);
}

/* The limit of an agent, or 0 for none. */
static unsigned int mad_flow_limit(const struct mad_agent *agent)
{
	u8 class = agent->claim.mgmt_class;

	if (!agent->receives)
		return 0;
	if (class == IB_MGMT_CLASS_SUBN_ADM)
		return READ_ONCE(mad_max_outstanding_sa);
	return !class || mad_class_is_limited(class) ? READ_ONCE(mad_max_outstanding) : 0;
}

static bool mad_flow_at_limit(const struct mad_agent *agent)
{
	unsigned int limit = mad_flow_limit(agent);

	return limit && agent->nr_limited >= limit;
}

static void mad_flow_count(struct mad_agent *agent, struct mad_send *send)
{
	send->limited = true;
	agent->nr_limited++;
}

/* Count a new solicited send towards its agent's limit. Returns true if it is held instead. */
bool mad_flow_hold(struct mad_agent *agent, struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_hdr(send->mad);

	lockdep_assert_held(&agent->qp->lock);

	if (!mad_class_is_limited(hdr->mgmt_class) || send->rmpp)
		return false;

	/* Two hosts whose REPs waited behind their own REQs would wait for each other. */
	if (hdr->mgmt_class == IB_MGMT_CLASS_CM && hdr->attr_id == MAD_CM_REP_ATTR_ID)
		return false;

	if (!agent->nr_held && !mad_flow_at_limit(agent)) {
		mad_flow_count(agent, send);
		return false;
	}

	list_add_tail(&send->entry.link, &agent->held);
	agent->nr_held++;
	return true;
}

static void mad_flow_unhold(struct mad_agent *agent, struct mad_send *send)
{
	list_del(&send->entry.link);
	agent->nr_held--;
	if (agent->live)
		mad_sq_enqueue(agent->qp, send);
}

static void mad_flow_release(struct mad_agent *agent)
{
	struct mad_send *send;

	while (agent->nr_held && agent->live && !mad_flow_at_limit(agent)) {
		send = list_first_entry(&agent->held, struct mad_send, entry.link);
		send->state = MAD_SEND_OPEN;
		mad_flow_count(agent, send);
		mad_flow_unhold(agent, send);
	}
}

/*
 * A counted or held send has its outcome. One that is cancelled while held still
 * goes out once: the CM cancels a DREQ straight after posting it, and follows a
 * cancelled REQ with a REJ.
 */
void mad_flow_leave(struct mad_agent *agent, struct mad_send *send)
{
	lockdep_assert_held(&agent->qp->lock);

	if (!send->limited) {
		mad_flow_unhold(agent, send);
		return;
	}
	send->limited = false;
	agent->nr_limited--;
	mad_flow_release(agent);
}

void mad_flow_limits_changed(void)
{
	unsigned long hi_tid, flags;
	struct mad_agent *agent;

	rcu_read_lock();
	xa_for_each(&mad_agents, hi_tid, agent) {
		if (!READ_ONCE(agent->nr_held) || !refcount_inc_not_zero(&agent->refs))
			continue;
		spin_lock_irqsave(&agent->qp->lock, flags);
		mad_flow_release(agent);
		mad_qp_unlock(agent->qp, flags);
		mad_agent_put(agent);
	}
	rcu_read_unlock();
}
