// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Validation of what comes through the control interface.  The rest of the
 * module trusts what passes here.  Nothing in this file knows the running
 * fabric, so it also builds in userspace, for fuzzing.
 */
#include <linux/errno.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "spec.h"

static const u32 option_max[VFAB_OPT_COUNT] = {
	[VFAB_OPT_KIND]			= VFAB_KIND_QP1_ONLY,
	[VFAB_OPT_NO_PROCESS_MAD]	= 1,
	[VFAB_OPT_NO_QUERY_AH]		= 1,
	[VFAB_OPT_DMA]			= 1,
	[VFAB_OPT_PROCESS_MAD]		= VFAB_MAD_PASS,
	[VFAB_OPT_SLEEP_US]		= VFAB_MAX_DELAY_US,
	[VFAB_OPT_CQ_CONTEXT]		= VFAB_CQ_LOCKED,
	[VFAB_OPT_CQ_DELAY_US]		= VFAB_MAX_DELAY_US,
	[VFAB_OPT_SEND_DELAY_US]	= VFAB_MAX_DELAY_US,
	[VFAB_OPT_HOLD_SENDS]		= 1,
	[VFAB_OPT_STRICT_SQ]		= 1,
	[VFAB_OPT_NO_CHAINS]		= 1,
	[VFAB_OPT_RESERVED_TID]		= 1,
	[VFAB_OPT_FAIL_SENDS]		= ~0U,
	[VFAB_OPT_FAIL_ONLY]		= VFAB_CALL_COUNT - 1,
	[VFAB_OPT_FAIL_CALL]		= ~0U,
};

int vfab_check_option(u32 option, u32 value)
{
	if (option >= VFAB_OPT_COUNT)
		return -EINVAL;
	return value > option_max[option] ? -ERANGE : 0;
}

int vfab_check_dev(const struct vfab_dev_spec *dev, u32 num_nodes)
{
	int ret = 0;
	u32 i;

	if (dev->node >= num_nodes)
		return -ENOENT;
	if (dev->dev != VFAB_NONE && dev->dev >= VFAB_MAX_DEVS)
		return -EINVAL;
	for (i = 0; i < VFAB_OPT_COUNT && !ret; i++)
		ret = vfab_check_option(i, dev->options[i]);
	return ret;
}

int vfab_check_link(const struct vfab_link *link)
{
	if (link->down > 1 || link->delay_us > VFAB_MAX_DELAY_US ||
	    link->loss_ppm > VFAB_PPM || link->duplicate_ppm > VFAB_PPM ||
	    link->reorder_ppm > VFAB_PPM)
		return -ERANGE;
	return 0;
}

int vfab_check_packet(const struct vfab_packet *packet)
{
	if (packet->dest_qp > 1 || packet->src_qp > 0xffffff ||
	    packet->sl > 15 || packet->path_bits > 127 ||
	    packet->flags & ~VFAB_PACKET_GRH || packet->reserved)
		return -EINVAL;
	return 0;
}

/* Runs before anything is copied, so that a huge request costs nothing. */
int vfab_check_load(const struct vfab_load *load)
{
	if (load->flags & ~VFAB_LOAD_ACTIVE)
		return -EINVAL;
	if (load->num_nodes > VFAB_MAX_NODES ||
	    load->num_ports > VFAB_MAX_PORTS || load->num_devs > VFAB_MAX_DEVS)
		return -E2BIG;
	return 0;
}

/* Also fills @first with the index of each node's port 0. */
static int check_nodes(const struct vfab_spec *spec, u32 *first)
{
	u32 i, ports = 0;

	for (i = 0; i < spec->num_nodes; i++) {
		const struct vfab_node_spec *node = &spec->nodes[i];

		if (node->type < VFAB_NODE_CA || node->type > VFAB_NODE_ROUTER ||
		    !node->num_ports || node->num_ports > VFAB_MAX_NODE_PORTS ||
		    node->vendor_id > 0xffffff || node->reserved ||
		    node->flags & ~VFAB_NODE_ENHANCED_PORT0)
			return -EINVAL;
		first[i] = ports;
		ports += node->num_ports + 1;
	}
	return ports == spec->num_ports ? 0 : -EINVAL;
}

static bool lanes_valid(u8 lanes)
{
	return lanes == 1 || lanes == 2 || lanes == 4 || lanes == 8 ||
	       lanes == 12;
}

static bool port_valid(const struct vfab_spec *spec, const u32 *first,
		       u32 node, u32 num)
{
	const struct vfab_port_spec *port = &spec->ports[first[node] + num];
	const struct vfab_port_spec *peer;

	if (!lanes_valid(port->lanes) || port->speed >= VFAB_SPEED_COUNT ||
	    port->lmc > 7 || port->lid > VFAB_MAX_LID ||
	    port->lid & ((1 << port->lmc) - 1) ||
	    memchr_inv(port->reserved, 0, sizeof(port->reserved)))
		return false;
	if (port->peer_node == VFAB_NONE)
		return true;
	if (!num || port->peer_node >= spec->num_nodes || !port->peer_port ||
	    port->peer_port > spec->nodes[port->peer_node].num_ports)
		return false;

	peer = &spec->ports[first[port->peer_node] + port->peer_port];
	return peer != port && peer->peer_node == node && peer->peer_port == num;
}

static int check_ports(const struct vfab_spec *spec, const u32 *first)
{
	u32 node, num;

	for (node = 0; node < spec->num_nodes; node++)
		for (num = 0; num <= spec->nodes[node].num_ports; num++)
			if (!port_valid(spec, first, node, num))
				return -EINVAL;
	return 0;
}

/* The devices of a load are numbered from 0, in order. */
static int check_devs(const struct vfab_spec *spec)
{
	u32 i, j;
	int ret;

	for (i = 0; i < spec->num_devs; i++) {
		const struct vfab_dev_spec *dev = &spec->devs[i];

		ret = vfab_check_dev(dev, spec->num_nodes);
		if (ret)
			return ret;
		if (dev->dev != VFAB_NONE && dev->dev != i)
			return -EINVAL;
		for (j = 0; j < i; j++)
			if (spec->devs[j].node == dev->node)
				return -EEXIST;
	}
	return 0;
}

/*
 * GUIDs and LIDs may repeat, as they can in a real fabric: nothing in the
 * module looks a node up by either.
 */
int vfab_check_spec(const struct vfab_spec *spec)
{
	u32 *first;
	int ret;

	first = kvcalloc(spec->num_nodes, sizeof(*first), GFP_KERNEL);
	if (!first)
		return -ENOMEM;
	ret = check_nodes(spec, first);
	if (!ret)
		ret = check_ports(spec, first);
	kvfree(first);
	return ret ?: check_devs(spec);
}
