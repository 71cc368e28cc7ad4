// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Traps.  An end port has at most one of each kind pending, and repeats it
 * until the subnet manager represses it.  They leave from a work item, since
 * their cause is often a packet that is still on its way.
 */
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "fabric.h"

#define RESEND_INTERVAL		HZ
#define MAX_SENDS		30

struct vfab_trap {
	struct list_head list;		/* on @fresh or @sent */
	struct vfab_port *port;
	enum vfab_trap_kind kind;
	unsigned int sends;
	unsigned long due;
	struct ib_smp smp;
};

static const struct {
	__be16 number;
	u8 type;
} kinds[VFAB_TRAP_KINDS] = {
	[VFAB_TRAP_LINK]	 = { VFAB_TRAP_LINK_CHANGE, VFAB_NOTICE_URGENT },
	[VFAB_TRAP_LOCAL_CHANGE] = { IB_NOTICE_TRAP_CAP_MASK_CHG, VFAB_NOTICE_INFO },
	[VFAB_TRAP_MKEY]	 = { IB_NOTICE_TRAP_BAD_MKEY, VFAB_NOTICE_SECURITY },
};

static LIST_HEAD(fresh);
static LIST_HEAD(sent);			/* in order of @due */
static u32 last_tid;

static void trap_free(struct vfab_trap *trap)
{
	trap->port->traps[trap->kind] = NULL;
	list_del(&trap->list);
	kfree(trap);
}

static void trap_send(struct vfab_trap *trap)
{
	struct vfab_port *port = trap->port;
	struct ib_smp smp = trap->smp;
	struct vfab_pkt pkt = {
		.data = &smp,
		.len = sizeof(smp),
		.slid = port->lid,
		.dlid = be16_to_cpu(port->info.sm_lid),
		.pkey = IB_DEFAULT_PKEY_FULL,
	};

	trap->due = jiffies + RESEND_INTERVAL;
	list_move_tail(&trap->list, &sent);
	if (++trap->sends == MAX_SENDS)
		trap_free(trap);
	if (port->node->state == VFAB_NODE_UP)
		vfab_wire_send(&pkt, port, 0);
}

static void send_traps(struct work_struct *work)
{
	struct vfab_trap *trap;

	spin_lock_irq(&vfab_lock);
	for (;;) {
		trap = list_first_entry_or_null(&fresh, struct vfab_trap, list) ?:
		       list_first_entry_or_null(&sent, struct vfab_trap, list);
		if (!trap)
			break;
		if (time_before(jiffies, trap->due)) {
			queue_delayed_work(system_long_wq, to_delayed_work(work), RESEND_INTERVAL);
			break;
		}
		trap_send(trap);

		spin_unlock_irq(&vfab_lock);
		cond_resched();
		spin_lock_irq(&vfab_lock);
	}
	spin_unlock_irq(&vfab_lock);
}

static DECLARE_DELAYED_WORK(trap_work, send_traps);

static struct ib_mad_notice_attr *notice_of(struct ib_smp *smp)
{
	return (struct ib_mad_notice_attr *)smp->data;
}

/* Makes a Trap of the zeroed @smp.  The high half of its TID is zero. */
void vfab_trap_build(struct ib_smp *smp, const struct vfab_port *port,
		     enum vfab_trap_kind kind)
{
	struct ib_mad_notice_attr *notice = notice_of(smp);

	lockdep_assert_held(&vfab_lock);

	ib_init_query_mad(smp);
	smp->method = IB_MGMT_METHOD_TRAP;
	smp->tid = cpu_to_be64(++last_tid);
	smp->attr_id = IB_SMP_ATTR_NOTICE;

	notice->generic_type = VFAB_NOTICE_GENERIC | kinds[kind].type;
	notice->prod_type_lsb = cpu_to_be16(port->node->spec.type);
	notice->trap_num = kinds[kind].number;
	notice->issuer_lid = port->info.lid;
	if (kind == VFAB_TRAP_LINK) {
		memcpy(notice->details.raw_data.details, &port->info.lid, sizeof(__be16));
	} else if (kind == VFAB_TRAP_LOCAL_CHANGE) {
		notice->details.ntc_144.lid = port->info.lid;
		notice->details.ntc_144.new_cap_mask = port->info.cap_mask;
	}
}

/* Returns the notice for the caller to finish, or NULL if none will be sent. */
static struct ib_mad_notice_attr *trap_raise(struct vfab_port *port, enum vfab_trap_kind kind)
{
	struct vfab_trap *trap;

	if (!port->managed || !port->lid || !port->info.sm_lid)
		return NULL;
	if (port->traps[kind])
		trap_free(port->traps[kind]);
	trap = kzalloc(sizeof(*trap), VFAB_GFP);
	if (!trap)
		return NULL;

	trap->port = port;
	trap->kind = kind;
	trap->due = jiffies;
	vfab_trap_build(&trap->smp, port, kind);
	port->traps[kind] = trap;
	list_add_tail(&trap->list, &fresh);
	mod_delayed_work(system_long_wq, &trap_work, 0);
	return notice_of(&trap->smp);
}

void vfab_trap_link_change(struct vfab_port *port)
{
	trap_raise(port, VFAB_TRAP_LINK);
}

void vfab_trap_local_change(struct vfab_port *port, bool description)
{
	struct ib_mad_notice_attr *notice = trap_raise(port, VFAB_TRAP_LOCAL_CHANGE);

	if (notice && description) {
		notice->details.ntc_144.local_changes = 1;
		notice->details.ntc_144.change_flags = IB_NOTICE_TRAP_NODE_DESC_CHG;
	}
}

void vfab_trap_bad_mkey(struct vfab_port *port, const struct vfab_smp *req)
{
	struct ib_mad_notice_attr *notice;
	const struct ib_smp *smp = req->smp;

	/* A stream of bad keys must not become a stream of traps. */
	notice = port->traps[VFAB_TRAP_MKEY] ? NULL : trap_raise(port, VFAB_TRAP_MKEY);
	if (!notice)
		return;
	notice->details.ntc_256.lid = cpu_to_be16(req->slid);
	notice->details.ntc_256.method = smp->method;
	notice->details.ntc_256.attr_id = smp->attr_id;
	notice->details.ntc_256.attr_mod = smp->attr_mod;
	notice->details.ntc_256.mkey = smp->mkey;
}

/* Returns whether @smp represses one of the port's traps. */
bool vfab_trap_repress(struct vfab_port *port, const struct ib_smp *smp)
{
	int kind;

	for (kind = 0; kind < VFAB_TRAP_KINDS; kind++) {
		if (port->traps[kind] && port->traps[kind]->smp.tid == smp->tid) {
			trap_free(port->traps[kind]);
			return true;
		}
	}
	return false;
}

/* Forgets every trap.  No packet is left that could raise another. */
void vfab_trap_clear(void)
{
	struct vfab_trap *trap, *next;

	spin_lock_irq(&vfab_lock);
	list_splice_init(&fresh, &sent);
	list_for_each_entry_safe(trap, next, &sent, list)
		trap_free(trap);
	spin_unlock_irq(&vfab_lock);
	cancel_delayed_work_sync(&trap_work);
}
