/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * RMPP, the protocol for messages of more than one MAD (InfiniBand Architecture,
 * volume 1, section 13.6). The send states know only the few questions below.
 */
#ifndef MAD_RMPP_H
#define MAD_RMPP_H

#include "mad_core.h"

/* Every time limit of the protocol. */
#define MAD_RMPP_ACK_WAIT_MS	2000	/* for an ACK, unless the send's timeout is shorter */
#define MAD_RMPP_PROBE_MS	30	/* at least this, before resending early */
#define MAD_RMPP_STALL_MS	40000	/* a receiver waits for the next segment */
#define MAD_RMPP_LINGER_MS	10000	/* a receiver remembers a finished transfer */

/* Copy the data of a segment. On InfiniBand a full one has 192 to 216 bytes, by its class. */
static __always_inline void mad_rmpp_copy(void *to, const void *from, size_t len)
{
	const size_t least = IB_MGMT_DEVICE_DATA, spread = IB_MGMT_VENDOR_DATA - least;

	if (likely(len - least <= spread)) {
		memcpy(to, from, least);
		memcpy(to + len - spread, from + len - spread, spread);
	} else {
		memcpy(to, from, len);
	}
}

/* mad_rmpp.c */
bool mad_rmpp_recv(struct mad_agent *agent, struct mad_recv *msg);
void mad_rmpp_control(void *mad, const void *about, unsigned int size, u8 type, u8 status);
void mad_rmpp_ack(struct mad_recv *msg, u32 segment, u32 window);
void mad_rmpp_abort(struct mad_recv *msg, u8 status);

/* mad_rmpp_send.c: all but the first three and the last two need the QP's lock. */
u32 mad_rmpp_send_bytes(const struct mad_send *send);
int mad_rmpp_send_create(struct mad_send *send, gfp_t gfp);
void mad_rmpp_send_destroy(struct mad_rmpp_send *tx);
void mad_rmpp_start(struct mad_send *send);
bool mad_rmpp_has_more(const struct mad_send *send);
bool mad_rmpp_fill(struct mad_send *send, void *packet);
bool mad_rmpp_awaits_ack(const struct mad_send *send);
u32 mad_rmpp_ack_wait_ms(const struct mad_send *send);
bool mad_rmpp_rewind(struct mad_send *send);
bool mad_rmpp_resend_early(struct mad_send *send);
bool mad_rmpp_give_up(struct mad_send *send);
bool mad_rmpp_ack_is_last_word(struct mad_agent *agent, struct mad_recv *msg);
enum mad_drop mad_rmpp_send_acked(struct mad_agent *agent, struct mad_recv *msg);
bool mad_rmpp_send_abort(struct mad_agent *agent, struct mad_recv *msg, u8 status);

/* mad_rmpp_recv.c */
void mad_rmpp_table_init(struct mad_rmpp_table *table);
void mad_rmpp_table_destroy(struct mad_rmpp_table *table);
bool mad_rmpp_recv_data(struct mad_agent *agent, struct mad_recv *msg);
bool mad_rmpp_recv_abort(struct mad_agent *agent, struct mad_recv *msg);
bool mad_rmpp_note_reply_window(struct mad_agent *agent, struct mad_recv *msg, u32 window);
u32 mad_rmpp_reply_window(struct mad_send *send);

#endif /* MAD_RMPP_H */
