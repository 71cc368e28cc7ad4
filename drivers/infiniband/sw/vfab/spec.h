/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef VFAB_SPEC_H
#define VFAB_SPEC_H

#include <uapi/rdma/ib_vfab.h>

/* A fabric as userspace describes it, copied into the kernel. */
struct vfab_spec {
	struct vfab_node_spec *nodes;
	struct vfab_port_spec *ports;
	struct vfab_dev_spec *devs;
	u32 num_nodes;
	u32 num_ports;
	u32 num_devs;
	u32 flags;
};

int vfab_check_load(const struct vfab_load *load);
int vfab_check_spec(const struct vfab_spec *spec);
int vfab_check_dev(const struct vfab_dev_spec *dev, u32 num_nodes);
int vfab_check_option(u32 option, u32 value);
int vfab_check_link(const struct vfab_link *link);
int vfab_check_packet(const struct vfab_packet *packet);

#endif
