// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The way to ib_vfab. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "vfab.h"

/* ioctl() on the control device. */
int control(unsigned long request, void *arg)
{
	static int fd = -1;

	if (fd < 0)
		fd = open(VFAB_DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		errx(1, "there is no %s; run \"modprobe ib_vfab\"", VFAB_DEVICE_PATH);
	if (fd < 0)
		err(1, "cannot open %s", VFAB_DEVICE_PATH);
	return ioctl(fd, request, arg);
}

void read_running(struct topo *topo)
{
	struct vfab_port_spec ports[VFAB_MAX_NODE_PORTS + 1];
	struct vfab_node_info info = { .ports = (uintptr_t)ports };

	for (; !control(VFAB_IOC_GET_NODE, &info); info.node++) {
		uint32_t node = topo_add_node(topo, &info.spec);

		if (node == VFAB_NONE)
			break;
		memcpy(topo_port(topo, node, 0), ports, (info.spec.num_ports + 1) * sizeof(*ports));
		topo->nodes[node].dev = info.dev;
		topo->nodes[node].state = info.state;
		if (!info.dev)
			topo->origin = node;
	}
	if (errno != ENOENT)
		err(1, "cannot read the fabric");

	/* The nodes came one by one, and another fabric may have been loaded meanwhile. */
	for (struct vfab_port_spec *port = topo->ports; port < topo->ports + topo->num_ports; port++)
		if (is_cabled(port) && (port->peer_node >= topo->num_nodes ||
					port->peer_port > topo->specs[port->peer_node].num_ports))
			errx(1, "the fabric changed while it was being read");
}
