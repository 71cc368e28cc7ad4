/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the rest of the RDMA core sees of the MAD layer, through core_priv.h.
 * Those files rely on the includes below. The layer's own types are in
 * mad_core.h.
 */
#ifndef MAD_PRIV_H
#define MAD_PRIV_H

#include <linux/completion.h>
#include <linux/workqueue.h>
#include <rdma/ib_mad.h>
#include <rdma/opa_smi.h>

/* The form in which security.c takes an agent. */
struct ib_mad_agent_private {
	struct ib_mad_agent agent;
};

#endif /* MAD_PRIV_H */
