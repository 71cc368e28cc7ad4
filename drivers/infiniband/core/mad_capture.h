/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Copies of MADs for netlink listeners. While there is none, the hooks are patched out. */
#ifndef MAD_CAPTURE_H
#define MAD_CAPTURE_H

#include <linux/jump_label.h>

#include "mad_core.h"

DECLARE_STATIC_KEY_FALSE(mad_capturing);

void __mad_capture_recv(struct mad_qp *qp, const struct ib_wc *wc, const void *mad,
			unsigned int len, enum ib_mad_event event, enum mad_drop reason);
void __mad_capture_send(struct mad_send *send, const void *mad, enum ib_mad_event event,
			enum mad_drop reason);

static __always_inline void mad_capture_recv(struct mad_qp *qp, const struct ib_wc *wc,
					     const void *mad, unsigned int len,
					     enum ib_mad_event event, enum mad_drop reason)
{
	if (static_branch_unlikely(&mad_capturing))
		__mad_capture_recv(qp, wc, mad, len, event, reason);
}

static __always_inline void mad_capture_send(struct mad_send *send, const void *mad,
					     enum ib_mad_event event, enum mad_drop reason)
{
	if (static_branch_unlikely(&mad_capturing))
		__mad_capture_send(send, mad, event, reason);
}

#endif /* MAD_CAPTURE_H */
