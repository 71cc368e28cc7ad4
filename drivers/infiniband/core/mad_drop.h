/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Every reason for which the MAD layer discards a MAD. */
#ifndef MAD_DROP_H
#define MAD_DROP_H

#define MAD_DROP_REASONS(FN)							\
	/* The hardware completed a receive with an error. */			\
	FN(RECV_ERROR, recv_error)						\
	/* The packet ends before the common MAD header does. */		\
	FN(TOO_SHORT, too_short)						\
	/* The port does not speak this base version. */			\
	FN(BASE_VERSION, base_version)						\
	/* An SMP on QP1, or another class on QP0. */				\
	FN(WRONG_QP, wrong_qp)							\
	/* A CM MAD that is neither a Send nor about ClassPortInfo. */		\
	FN(CM_METHOD, cm_method)						\
	/* There was no memory to hold it. */					\
	FN(NO_MEMORY, no_memory)						\
	/* Too many MADs wait for the driver or for a kernel client. */		\
	FN(BACKLOG_FULL, backlog_full)						\
	/* The hop pointer, hop count or paths are impossible here. */		\
	FN(DIRECTED_ROUTE, directed_route)					\
	/* No agent claims the request, and it gets no error reply. */		\
	FN(UNCLAIMED, unclaimed)						\
	/* The response's TID names no receiving agent of this QP. */		\
	FN(UNKNOWN_TID, unknown_tid)						\
	/* No request waits for the response: late, repeated or unasked. */	\
	FN(UNMATCHED, unmatched)						\
	/* The security module denies the agent this P_Key or subnet. */	\
	FN(SECURITY, security)							\
	/* The file holds as many unread bytes as it may. */			\
	FN(UNREAD_FULL, unread_full)						\
	/* The sender's GRH does not resolve to an address. */			\
	FN(NO_ADDRESS, no_address)						\
	/* The layer's answer to it could not be sent. */			\
	FN(REPLY_FAILED, reply_failed)						\
	/* Its RMPP header breaks the protocol; an ABORT was sent. */		\
	FN(RMPP_INVALID, rmpp_invalid)						\
	/* It belongs to no RMPP transfer that is known here. */		\
	FN(RMPP_UNKNOWN, rmpp_unknown)						\
	/* The segment lies beyond the window. */				\
	FN(RMPP_WINDOW, rmpp_window)						\
	/* The segment has arrived before. */					\
	FN(RMPP_DUPLICATE, rmpp_duplicate)					\
	/* The peer or the port holds as much in reassembly as it may. */	\
	FN(RMPP_FULL, rmpp_full)						\
	/* A partial message made no progress for too long. */			\
	FN(RMPP_EXPIRED, rmpp_expired)						\
	/* A partial message was given up by its sender or its agent. */	\
	FN(RMPP_ABORTED, rmpp_aborted)						\
	/* The file holds as many bytes in sends as it may. */			\
	FN(SEND_FULL, send_full)						\
	/* The driver or the hardware failed the send. */			\
	FN(SEND_ERROR, send_error)

#define MAD_DROP_ENUM(upper, lower) MAD_DROP_##upper,
enum mad_drop {
	MAD_NOT_DROPPED,
	MAD_DROP_REASONS(MAD_DROP_ENUM)
	MAD_DROP_END
};

extern const char * const mad_drop_names[MAD_DROP_END];

#endif /* MAD_DROP_H */
