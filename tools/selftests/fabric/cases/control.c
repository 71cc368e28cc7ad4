// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the control interface refuses.  The fabric must run on after each. */
#include "ask.h"

#define REFUSED(error, request, type, ...) \
	CHECK_EQ(fabric_ioctl(VFAB_IOC_##request, &(struct type){ __VA_ARGS__ }), -(error))

TEST(bad_load)
{
	struct vfab_node_spec nodes[2] = { [0 ... 1] = { .type = VFAB_NODE_CA, .num_ports = 1 } };
	struct vfab_port_spec ports[4] = { [0 ... 3] = { .peer_node = VFAB_NONE, .lanes = 4 } };
	struct vfab_dev_spec devs[2] = { [0 ... 1] = { .dev = VFAB_NONE } };
	struct vfab_load load = { (uintptr_t)nodes, (uintptr_t)ports, (uintptr_t)devs, 2, 4, 2 };

	load_tree();
	REFUSED(E2BIG, LOAD, vfab_load, .num_nodes = VFAB_MAX_NODES + 1);
	REFUSED(E2BIG, LOAD, vfab_load, .num_ports = VFAB_MAX_PORTS + 1);
	REFUSED(EINVAL, LOAD, vfab_load, .flags = 2);
	REFUSED(EFAULT, LOAD, vfab_load, .num_nodes = 1);
	CHECK_EQ(fabric_ioctl(VFAB_IOC_LOAD, &load), -EEXIST);

	devs[1].node = 1;
	ports[1].peer_node = 1;
	ports[1].peer_port = 1;
	CHECK_EQ(fabric_ioctl(VFAB_IOC_LOAD, &load), -EINVAL);
	ask(HOST3, PM());

	ports[3].peer_node = 0;
	ports[3].peer_port = 1;
	CHECK_EQ(fabric_ioctl(VFAB_IOC_LOAD, &load), 0);
}

TEST(bad_requests)
{
	load_tree();
	REFUSED(ENOENT, ADD_DEV, vfab_dev_spec, .node = 8, .dev = VFAB_NONE);
	REFUSED(EEXIST, ADD_DEV, vfab_dev_spec, .node = 1, .dev = VFAB_NONE);
	REFUSED(EEXIST, ADD_DEV, vfab_dev_spec, .node = 2, .dev = 1);
	REFUSED(EINVAL, ADD_DEV, vfab_dev_spec, .node = 2, .dev = VFAB_MAX_DEVS);
	REFUSED(ERANGE, ADD_DEV, vfab_dev_spec, .node = 2, .dev = 2, .options[VFAB_OPT_KIND] = 4);
	REFUSED(ENODEV, GET_DEV, vfab_dev_info, .spec.dev = VFAB_NONE);
	REFUSED(EBUSY, SET_OPTION, vfab_set_option, 0, VFAB_OPT_DMA, 1);
	REFUSED(EINVAL, SET_OPTION, vfab_set_option, 0, VFAB_OPT_COUNT, 0);
	REFUSED(EINVAL, SET_NODE, vfab_set_node, 0, 3);
	REFUSED(ENOENT, SET_LINK, vfab_link, .node = 0, .port = 2);
	REFUSED(ENOLINK, SET_LINK, vfab_link, .node = 6, .port = 4);
	REFUSED(ERANGE, SET_LINK, vfab_link, .node = 0, .port = 1, .loss_ppm = VFAB_PPM + 1);
	REFUSED(EINVAL, SET_COUNTER, vfab_set_counter, 0, 1, VFAB_CNT_COUNT, 0);
	REFUSED(ENODEV, TAP, vfab_tap, 0, 0, VFAB_TAP_COPY);
	REFUSED(EINVAL, BREAK_QP, vfab_qp_id, 0, 1, 2);
	REFUSED(ENODEV, SEND_TRAP, vfab_qp_id, 2, 1, 0);
	CHECK_EQ(fabric_ioctl(VFAB_IOC_REMOVE_DEV, &(uint32_t){ 2 }), -ENODEV);
	CHECK_EQ(fabric_ioctl(VFAB_IOC_GET_DEV, NULL), -EFAULT);
	CHECK_EQ(fabric_ioctl(_IO(VFAB_IOC_MAGIC, 0), NULL), -ENOTTY);
	ask(HOST3, PM());
}

TEST(bad_injections)
{
	struct port *port = tapped_port();
	static char too_long[sizeof(struct vfab_packet) + VFAB_MAX_PAYLOAD + 1];

	CHECK_EQ(wire_try_send(port, MAD(), FROM(.dest_qp = 2)), -EINVAL);
	CHECK_EQ(wire_try_send(port, MAD(), FROM(.port = 2)), -ENODEV);
	CHECK_EQ(sys(write(port->tap, too_long, 1)), -EMSGSIZE);
	CHECK_EQ(sys(write(port->tap, too_long, sizeof(too_long))), -EMSGSIZE);
	expect_silence(port);
}
