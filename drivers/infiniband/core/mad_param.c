// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Module parameters. Documentation/parameters.md gives the reasons for the defaults. */
#include <linux/moduleparam.h>

#include "mad_core.h"

#define MAD_QUEUE_MIN	64
#define MAD_QUEUE_MAX	8192

int mad_send_queue_size = 128;
module_param_named(send_queue_size, mad_send_queue_size, int, 0444);
MODULE_PARM_DESC(send_queue_size, "Send work requests on each MAD QP (64 to 8192)");

int mad_recv_queue_size = 512;
module_param_named(recv_queue_size, mad_recv_queue_size, int, 0444);
MODULE_PARM_DESC(recv_queue_size, "Receive buffers on each MAD QP (64 to 8192)");

static int mad_set_flow_limit(const char *text, const struct kernel_param *kp)
{
	int ret = param_set_uint(text, kp);

	if (!ret)
		mad_flow_limits_changed();
	return ret;
}

static const struct kernel_param_ops mad_flow_limit_ops = {
	.set = mad_set_flow_limit,
	.get = param_get_uint,
};

unsigned int mad_max_outstanding = 128;
module_param_cb(mad_max_outstanding, &mad_flow_limit_ops, &mad_max_outstanding, 0644);
MODULE_PARM_DESC(mad_max_outstanding,
		 "Unanswered requests of a CM, SM or classless agent (0: no limit)");

unsigned int mad_max_outstanding_sa = 16;
module_param_cb(mad_max_outstanding_sa, &mad_flow_limit_ops, &mad_max_outstanding_sa, 0644);
MODULE_PARM_DESC(mad_max_outstanding_sa, "Unanswered requests of an SA agent (0: no limit)");

unsigned int mad_file_send_mib = 320;
module_param(mad_file_send_mib, uint, 0644);
MODULE_PARM_DESC(mad_file_send_mib, "MiB that one umad file may hold in sends");

unsigned int mad_file_unread_mib = 160;
module_param(mad_file_unread_mib, uint, 0644);
MODULE_PARM_DESC(mad_file_unread_mib, "MiB that one umad file may hold in unread messages");

unsigned int mad_peer_reassembly_mib = 160;
module_param(mad_peer_reassembly_mib, uint, 0644);
MODULE_PARM_DESC(mad_peer_reassembly_mib, "MiB of incoming RMPP transfers from one peer of a port");

unsigned int mad_port_reassembly_mib = 384;
module_param(mad_port_reassembly_mib, uint, 0644);
MODULE_PARM_DESC(mad_port_reassembly_mib, "MiB of incoming RMPP transfers on one port");

unsigned int mad_max_backlog = 32768;
module_param(mad_max_backlog, uint, 0644);
MODULE_PARM_DESC(mad_max_backlog,
		 "Received MADs that may wait to be processed, for each QP and each umad file");

void mad_param_init(void)
{
	mad_send_queue_size = clamp(mad_send_queue_size, MAD_QUEUE_MIN, MAD_QUEUE_MAX);
	mad_recv_queue_size = clamp(mad_recv_queue_size, MAD_QUEUE_MIN, MAD_QUEUE_MAX);
}
