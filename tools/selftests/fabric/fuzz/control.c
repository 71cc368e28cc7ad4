// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Damaged requests to the control interface.  The input is a list of bytes to
 * overwrite in a set of good requests, since random bytes would seldom pass the
 * first check.  What the validation lets through is then used as the module
 * uses it: as indices into arrays of exactly the stated sizes.
 */
#include <assert.h>
#include <string.h>

#include <linux/slab.h>

#include "spec.h"
#include "topology.h"

#define MAX_ITEMS	64

static struct requests {
	struct vfab_load load;
	struct vfab_set_option option;
	struct vfab_link link;
	struct vfab_packet packet;
	struct vfab_dev_spec devs[3];
	struct vfab_node_spec nodes[8];
	struct vfab_port_spec ports[MAX_ITEMS];
} good;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct topo topo = TOPO_INIT;

	topo_fat_tree(&topo, 3, 4);
	topo_assign_lids(&topo, 1);
	memcpy(good.nodes, topo.specs, topo.num_nodes * sizeof(*topo.specs));
	memcpy(good.ports, topo.ports, topo.num_ports * sizeof(*topo.ports));
	good.load = (struct vfab_load){
		.num_nodes = topo.num_nodes, .num_ports = topo.num_ports, .num_devs = 2,
	};
	good.devs[1] = (struct vfab_dev_spec){ .node = 1, .dev = VFAB_NONE };
	topo_free(&topo);
	return 0;
}

static void *copy_array(const void *from, size_t available, size_t count, size_t size)
{
	return memcpy(calloc(count, size), from, available < count * size ? available : count * size);
}

static const struct vfab_port_spec *port_of(const struct vfab_spec *spec, u32 node, u32 num)
{
	const struct vfab_port_spec *port = spec->ports;

	assert(num <= spec->nodes[node].num_ports);
	for (u32 i = 0; i < node; i++)
		port += spec->nodes[i].num_ports + 1;
	return port + num;
}

static void use_port(const struct vfab_spec *spec, u32 node, u32 num)
{
	const struct vfab_port_spec *port = port_of(spec, node, num), *peer;

	assert(port->lanes && port->lanes <= 12 && speed_names[port->speed]);
	assert(port->lid + (1 << port->lmc) <= VFAB_MAX_LID + 1);
	if (port->peer_node == VFAB_NONE)
		return;
	peer = port_of(spec, port->peer_node, port->peer_port);
	assert(num && peer != port && port_of(spec, peer->peer_node, peer->peer_port) == port);
}

static void use_spec(const struct vfab_spec *spec)
{
	bool local[MAX_ITEMS] = {};

	for (u32 node = 0; node < spec->num_nodes; node++)
		for (u32 num = 0; num <= spec->nodes[node].num_ports; num++)
			use_port(spec, node, num);
	for (u32 i = 0; i < spec->num_devs; i++) {
		const struct vfab_dev_spec *dev = &spec->devs[i];

		assert(spec->nodes[dev->node].type - 1U < 3 && !local[dev->node]);
		assert(dev->options[VFAB_OPT_KIND] < 4);
		local[dev->node] = true;
	}
}

static void try_load(const struct requests *r)
{
	const struct vfab_load *load = &r->load;
	struct vfab_spec spec = {
		.num_nodes = load->num_nodes, .num_ports = load->num_ports, .num_devs = load->num_devs,
	};

	if (vfab_check_load(load))
		return;
	assert(load->num_nodes <= VFAB_MAX_NODES && load->num_ports <= VFAB_MAX_PORTS);
	if ((load->num_nodes | load->num_ports | load->num_devs) >= MAX_ITEMS)
		return;

	spec.nodes = copy_array(r->nodes, sizeof(r->nodes), spec.num_nodes, sizeof(*spec.nodes));
	spec.ports = copy_array(r->ports, sizeof(r->ports), spec.num_ports, sizeof(*spec.ports));
	spec.devs = copy_array(r->devs, sizeof(r->devs), spec.num_devs, sizeof(*spec.devs));
	if (!vfab_check_spec(&spec))
		use_spec(&spec);
	free(spec.nodes);
	free(spec.ports);
	free(spec.devs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct requests r = good;

	for (; size >= 3; data += 3, size -= 3)
		((uint8_t *)&r)[(data[0] << 8 | data[1]) % sizeof(r)] = data[2];

	try_load(&r);
	if (!vfab_check_option(r.option.option, r.option.value))
		assert(r.option.option < VFAB_OPT_COUNT);
	if (!vfab_check_link(&r.link))
		assert(r.link.delay_us <= VFAB_MAX_DELAY_US && r.link.loss_ppm <= VFAB_PPM);
	if (!vfab_check_packet(&r.packet))
		assert(r.packet.dest_qp < 2);
	return 0;
}
