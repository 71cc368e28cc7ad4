/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One hop over one cable.  It is inline because a packet takes many. */
#ifndef VFAB_CABLE_H
#define VFAB_CABLE_H

#include "fabric.h"

#define VFAB_MAX_HOPS		128	/* ends a forwarding loop */
#define VFAB_HEADER_BYTES	32	/* LRH, BTH, DETH and ICRC */

bool vfab_survive_faults(struct vfab_pkt *pkt, struct vfab_port *out, u32 words);

static inline void vfab_count_received(struct vfab_port *in, u32 words)
{
	in->traffic[VFAB_RCV_WORDS] += words;
	in->traffic[VFAB_RCV_PACKETS]++;
}

/* Returns the port that the packet arrives at, if it does. */
static __always_inline struct vfab_port *vfab_cross(struct vfab_pkt *pkt, struct vfab_port *out)
{
	u32 words = (VFAB_HEADER_BYTES + pkt->len + 3) / 4;
	struct vfab_port *in = out->peer;
	bool open;

	if (pkt->dest_qp)
		open = vfab_port_state(out) == IB_PORT_ACTIVE &&
		       vfab_port_state(in) >= IB_PORT_ARMED;
	else
		open = vfab_port_state(out) != IB_PORT_DOWN;
	if (unlikely(!open || ++pkt->hops > VFAB_MAX_HOPS)) {
		vfab_count_error(out, VFAB_CNT_XMIT_DISCARDS);
		return NULL;
	}

	if (pkt->grh)
		words += sizeof(*pkt->grh) / 4;
	out->traffic[VFAB_XMIT_WORDS] += words;
	out->traffic[VFAB_XMIT_PACKETS]++;
	pkt->delay_us += out->link.delay_us;
	if (unlikely(out->faulty) && !vfab_survive_faults(pkt, out, words))
		return NULL;
	vfab_count_received(in, words);
	return in;
}

#endif
