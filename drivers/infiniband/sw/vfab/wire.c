// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Carries packets over cables and through switches.
 *
 * The delays of the cables on a packet's way add up, and are served in one
 * wait just before it reaches a local QP.  So a round trip to a distant node
 * costs one timer interrupt, however many hops it has.
 */
#include <linux/hrtimer.h>
#include <linux/slab.h>

#include "cable.h"

#define MAX_WAITING		32768
#define MAX_SPARE		1024
#define MAX_REORDER_US		2000
#define VL_MANAGEMENT		15

/* A packet that will arrive at @port when its time comes. */
struct waiting {
	union {
		struct timerqueue_node node;
		struct waiting *next_spare;
	};
	struct vfab_port *port;
	struct vfab_pkt pkt;
	struct ib_grh grh;
	size_t room;
	u8 data[] __aligned(8);
};

static struct {
	struct timerqueue_head queue;
	struct hrtimer timer;
	struct waiting *spare;		/* each has room for one 256-byte MAD */
	unsigned int num_spare;
	unsigned int num_waiting;
} wire;

static struct waiting *get_waiting(size_t len)
{
	size_t room = max(len, VFAB_MAD_SIZE);
	struct waiting *w = wire.spare;

	if (wire.num_waiting == MAX_WAITING)
		return NULL;
	if (w && room == VFAB_MAD_SIZE) {
		wire.spare = w->next_spare;
		wire.num_spare--;
	} else {
		w = kmalloc(struct_size(w, data, room), VFAB_GFP);
		if (!w)
			return NULL;
		w->room = room;
	}
	wire.num_waiting++;
	return w;
}

static void put_waiting(struct waiting *w)
{
	wire.num_waiting--;
	if (w->room != VFAB_MAD_SIZE || wire.num_spare == MAX_SPARE) {
		kfree(w);
		return;
	}
	w->next_spare = wire.spare;
	wire.spare = w;
	wire.num_spare++;
}

/* Makes a copy of @pkt arrive at @in later. */
static struct waiting *defer(const struct vfab_pkt *pkt, struct vfab_port *in,
			     u32 extra_us)
{
	struct waiting *w = get_waiting(pkt->len);

	if (!w) {
		vfab_count_error(in, VFAB_CNT_BUFFER_OVERRUNS);
		return NULL;
	}
	w->port = in;
	w->pkt = *pkt;
	w->pkt.delay_us = 0;
	vfab_move_payload(&w->pkt, w->data);
	if (pkt->grh) {
		w->grh = *pkt->grh;
		w->pkt.grh = &w->grh;
	}

	timerqueue_init(&w->node);
	w->node.expires = ktime_add_us(ktime_get(), (u64)pkt->delay_us + extra_us);
	if (timerqueue_add(&wire.queue, &w->node))
		hrtimer_start(&wire.timer, w->node.expires, HRTIMER_MODE_ABS);
	return w;
}

static bool chance(struct vfab_port *port, u32 ppm)
{
	return ppm && reciprocal_scale(prandom_u32_state(&port->random), VFAB_PPM) < ppm;
}

/* Returns false if the packet does not go on now. */
bool vfab_survive_faults(struct vfab_pkt *pkt, struct vfab_port *out, u32 words)
{
	struct waiting *copy;

	if (chance(out, out->link.loss_ppm)) {
		vfab_count_error(out->peer, VFAB_CNT_RCV_ERRORS);
		return false;
	}
	/* Copies are not copied, or a forwarding loop would breed them. */
	if (!pkt->duplicate && chance(out, out->link.duplicate_ppm)) {
		copy = defer(pkt, out->peer, 0);
		if (copy) {
			copy->pkt.duplicate = true;
			vfab_count_received(out->peer, words);
		}
	}
	if (chance(out, out->link.reorder_ppm)) {
		defer(pkt, out->peer,
		      1 + prandom_u32_state(&out->random) % MAX_REORDER_US);
		vfab_count_received(out->peer, words);
		return false;
	}
	return true;
}

static struct vfab_port *look_up(struct vfab_node *node, u16 lid)
{
	const u8 *chunk;
	u8 exit;

	if (lid > be16_to_cpu(node->sw->info.linear_top))
		return NULL;
	chunk = node->sw->lft[lid / VFAB_LFT_CHUNK];
	exit = chunk ? chunk[lid % VFAB_LFT_CHUNK] : VFAB_NO_ROUTE;
	return exit <= node->spec.num_ports ? &node->ports[exit] : NULL;
}

/* The port by which a LID-routed packet leaves the end port @from, or NULL. */
struct vfab_port *vfab_wire_exit(struct vfab_pkt *pkt, struct vfab_port *from)
{
	if (!from->node->sw || vfab_owns_lid(from, pkt->dlid))
		return from;
	return look_up(from->node, pkt->dlid);
}

/*
 * A full member's packet needs a full entry, and a limited member's any entry:
 * the converse of what it takes to receive them.
 */
static bool may_enter(const struct vfab_port *in, u16 pkey)
{
	return !(in->info.vls_enforce & VFAB_PI_ENFORCE_IN) ||
	       vfab_match_pkey(in, pkey ^ VFAB_PKEY_FULL) >= 0;
}

static bool may_leave(const struct vfab_port *out, u16 pkey)
{
	return !(out->info.vls_enforce & VFAB_PI_ENFORCE_OUT) || vfab_match_pkey(out, pkey) >= 0;
}

static bool sl_is_dropped(const struct vfab_port *in, const struct vfab_port *out, u8 sl)
{
	u8 pair = out->sl2vl ? out->sl2vl[in->num * VFAB_SL2VL_SIZE + sl / 2] : 0;

	return (sl % 2 ? pair & VFAB_LOW4 : pair >> 4) == VL_MANAGEMENT;
}

static struct vfab_port *relay(const struct vfab_pkt *pkt, struct vfab_port *in)
{
	struct vfab_port *out = look_up(in->node, pkt->dlid);

	if (!out || !out->num || out == in) {
		vfab_count_error(in, VFAB_CNT_RCV_RELAY_ERRORS);
		return NULL;
	}
	if (!pkt->dest_qp)
		return out;

	if (!may_enter(in, pkt->pkey))
		vfab_count_error(in, VFAB_CNT_RCV_CONSTRAINT_ERRORS);
	else if (!may_leave(out, pkt->pkey))
		vfab_count_error(out, VFAB_CNT_XMIT_CONSTRAINT_ERRORS);
	else if (sl_is_dropped(in, out, pkt->sl))
		vfab_count_error(out, VFAB_CNT_XMIT_DISCARDS);
	else
		return out;
	return NULL;
}

/* Returns the port by which the packet, or the answer to it, goes on. */
static __always_inline struct vfab_port *arrive(struct vfab_pkt *pkt, struct vfab_port *in)
{
	struct vfab_port *end = vfab_end_port(in);
	struct vfab_qp *qp;

	if (!vfab_owns_lid(end, pkt->dlid) &&
	    (pkt->dlid != VFAB_LID_PERMISSIVE || pkt->dest_qp))
		return in->node->sw ? relay(pkt, in) : NULL;
	if (pkt->dest_qp >= ARRAY_SIZE(end->qp))
		return NULL;

	qp = end->qp[pkt->dest_qp];
	if (!qp)
		return vfab_agent_receive(pkt, in);
	if (pkt->delay_us)
		defer(pkt, in, 0);
	else if (in->node->state == VFAB_NODE_UP)
		vfab_qp_receive(qp, pkt, in);
	return NULL;
}

static void travel(struct vfab_pkt *pkt, struct vfab_port *out)
{
	while (out) {
		bool loopback = vfab_owns_lid(out, pkt->dlid) || !out->num;
		struct vfab_port *in = loopback ? out : vfab_cross(pkt, out);

		out = in ? arrive(pkt, in) : NULL;
	}
}

/**
 * vfab_wire_send() - put a packet on the wire
 * @pkt: the packet; its headers are scratch afterwards
 * @from: the end port that sends it
 * @exit: the port by which a directed-route SMP leaves a switch
 */
void vfab_wire_send(struct vfab_pkt *pkt, struct vfab_port *from, u32 exit)
{
	struct vfab_node *node = from->node;

	lockdep_assert_held(&vfab_lock);

	if (!node->sw)
		travel(pkt, from);
	else if (pkt->dlid != VFAB_LID_PERMISSIVE)
		travel(pkt, vfab_wire_exit(pkt, from));
	else if (exit && exit <= node->spec.num_ports)
		travel(pkt, &node->ports[exit]);
}

static struct waiting *take_waiting(ktime_t due)
{
	struct timerqueue_node *first = timerqueue_getnext(&wire.queue);

	if (!first || first->expires > due)
		return NULL;
	timerqueue_del(&wire.queue, first);
	return container_of(first, struct waiting, node);
}

static enum hrtimer_restart wire_timer(struct hrtimer *timer)
{
	ktime_t now = ktime_get();
	struct timerqueue_node *next;
	struct vfab_cq *batch;
	struct waiting *w;
	unsigned long flags;

	spin_lock_irqsave(&vfab_lock, flags);
	vfab_cq_batch_begin();
	while ((w = take_waiting(now))) {
		travel(&w->pkt, arrive(&w->pkt, w->port));
		put_waiting(w);
	}
	next = timerqueue_getnext(&wire.queue);
	if (next)
		hrtimer_start(timer, next->expires, HRTIMER_MODE_ABS);
	batch = vfab_cq_batch_end();
	spin_unlock_irqrestore(&vfab_lock, flags);

	vfab_cq_batch_fire(batch);
	return HRTIMER_NORESTART;
}

void vfab_wire_init(void)
{
	timerqueue_init_head(&wire.queue);
	compat_hrtimer_setup(&wire.timer, wire_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}

/* Forgets every packet that waits. */
void vfab_wire_clear(void)
{
	struct waiting *w;

	spin_lock_irq(&vfab_lock);
	while ((w = take_waiting(KTIME_MAX)))
		put_waiting(w);
	while ((w = wire.spare)) {
		wire.spare = w->next_spare;
		kfree(w);
	}
	wire.num_spare = 0;
	spin_unlock_irq(&vfab_lock);
	hrtimer_cancel(&wire.timer);
}
