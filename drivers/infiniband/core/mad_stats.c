// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Accounting for what went wrong or took time: drops, timeouts and response times. */
#include "mad_capture.h"
#include "mad_core.h"

#define CREATE_TRACE_POINTS
#include <trace/events/ib_mad.h>

#define MAD_DROP_NAME(upper, lower) [MAD_DROP_##upper] = #lower,

const char * const mad_drop_names[MAD_DROP_END] = {
	MAD_DROP_REASONS(MAD_DROP_NAME)
};

static void mad_count_drop(struct mad_qp *qp, const void *mad, enum mad_drop reason)
{
	atomic64_inc(&qp->stats.drops[reason]);
	trace_ib_mad_drop(qp, mad, reason);
}

/* Account for a received packet of which @len bytes are valid. */
void mad_drop_packet(struct mad_qp *qp, const struct ib_wc *wc, const void *mad,
		     unsigned int len, enum mad_drop reason)
{
	struct ib_mad_hdr hdr = {};

	memcpy(&hdr, mad, min_t(size_t, len, sizeof(hdr)));
	mad_count_drop(qp, &hdr, reason);
	mad_capture_recv(qp, wc, mad, len, IB_MAD_EVENT_DROP, reason);
}

/* Account for a received MAD. The caller still has to free it. */
void mad_drop(struct mad_recv *msg, enum mad_drop reason)
{
	mad_drop_packet(msg->qp, &msg->wc, msg->mad, min_t(u32, msg->len, msg->size), reason);
}

void mad_drop_send(struct mad_send *send, enum mad_drop reason)
{
	mad_count_drop(mad_send_agent(send)->qp, send->mad, reason);
	mad_capture_send(send, send->mad, IB_MAD_EVENT_DROP, reason);
}

void mad_count_answer(struct mad_qp *qp, struct mad_send *send)
{
	u64 ns = ktime_sub(ktime_get(), send->sent_at);

	lockdep_assert_held(&qp->lock);

	qp->stats.latency[min(fls64(div_u64(ns, NSEC_PER_USEC)), IB_MAD_LATENCY_BUCKETS - 1)]++;
	qp->stats.latency_sum += ns;
}

/*
 * The table keeps the peers that time out most, by the Space-Saving method: a new
 * one takes over the lowest count. So a count may be too high, but never too low.
 */
void mad_count_timeout(struct mad_qp *qp, struct mad_send *send)
{
	struct mad_silent_peer *peer, *least = qp->stats.silent;
	const struct ib_smp *smp = (struct ib_smp *)send->mad;
	struct mad_address addr = {};
	const u8 *path = send->mad;
	u8 hops = 0;

	lockdep_assert_held(&qp->lock);

	qp->stats.timeouts++;
	mad_send_address(send, &addr);
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE) {
		path = mad_dr_initial_path(qp->port, send->mad) + 1;
		hops = min_t(u8, smp->hop_cnt, sizeof(peer->path));
	}

	for (peer = qp->stats.silent; peer < qp->stats.silent + MAD_SILENT_PEERS; peer++) {
		if (peer->lid == addr.dlid && peer->hops == hops && !memcmp(peer->path, path, hops)) {
			peer->timeouts++;
			return;
		}
		if (peer->timeouts < least->timeouts)
			least = peer;
	}

	least->timeouts++;
	least->lid = addr.dlid;
	least->hops = hops;
	memcpy(least->path, path, hops);
}
