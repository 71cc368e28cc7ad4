// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The files that every MAD passes through are compiled as one. A MAD makes some
 * fifty small calls among them, which would otherwise be much of its cost. The
 * functions marked __flatten inline them, and noinline keeps rare work out.
 */

/* These come first: a type that a later file completes would change the CRCs of their exports. */
#include "mad_send.c"
#include "mad_rmpp_send.c"
#include "mad_buf.c"

#include "agent.c"
#include "mad_ah.c"
#include "mad_channel.c"
#include "mad_dr.c"
#include "mad_event.c"
#include "mad_flow.c"
#include "mad_lane.c"
#include "mad_local.c"
#include "mad_match.c"
#include "mad_payload.c"
#include "mad_recv.c"
#include "mad_rmpp.c"
#include "mad_rmpp_recv.c"
#include "mad_route.c"
#include "mad_rq.c"
#include "mad_sq.c"
#include "mad_timer.c"
