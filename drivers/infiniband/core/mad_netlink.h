/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the listings and the capture share of the generic netlink family. */
#ifndef MAD_NETLINK_H
#define MAD_NETLINK_H

#include <net/genetlink.h>

#include "mad_core.h"

/* mad_netlink.c */
extern struct genl_family mad_genl_family;
int mad_nl_put_qp(struct sk_buff *skb, const struct mad_qp *qp);
struct mad_port *mad_nl_find_port(struct genl_info *info);

/* mad_capture.c */
int mad_capture_start(struct sk_buff *skb, struct genl_info *info);
int mad_capture_stop(struct sk_buff *skb, struct genl_info *info);
int mad_capture_init(void);
void mad_capture_cleanup(void);

#endif /* MAD_NETLINK_H */
