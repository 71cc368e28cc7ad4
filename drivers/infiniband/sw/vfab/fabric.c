// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Building a fabric from its description, and the tables of its nodes. */
#include <linux/sched.h>
#include <linux/slab.h>

#include "fabric.h"

#define PKEY_PRESET		0x8001

DEFINE_SPINLOCK(vfab_lock);

/* Returns *@table, which is allocated and set to @fill on first use. */
u8 *vfab_table(u8 **table, size_t size, u8 fill, gfp_t gfp)
{
	if (!*table) {
		*table = kmalloc(size, gfp);
		if (*table)
			memset(*table, fill, size);
	}
	return *table;
}

__be16 *vfab_pkey_table(struct vfab_port *port, gfp_t gfp)
{
	size_t size = vfab_num_pkeys(port) * sizeof(__be16);
	u16 first = vfab_pkey(port, 0);
	__be16 *table = (__be16 *)vfab_table(&port->pkeys, size, 0, gfp);

	if (table)
		table[0] = cpu_to_be16(first);
	return table;
}

/* Packet or entry must be a full member, and a full entry wins over a limited one. */
int __vfab_match_pkey(const struct vfab_port *port, u16 pkey)
{
	int i, found = -ENOENT;

	if (!(pkey & ~VFAB_PKEY_FULL))
		return -ENOENT;
	for (i = 0; i < vfab_num_pkeys(port); i++) {
		u16 entry = vfab_pkey(port, i);

		if (entry == (pkey | VFAB_PKEY_FULL))
			return i;
		if (entry == (pkey ^ VFAB_PKEY_FULL) && found < 0)
			found = i;
	}
	return found;
}

static int init_switch(struct vfab_node *node)
{
	struct vfab_switch_info *info;

	node->sw = kzalloc(sizeof(*node->sw), GFP_KERNEL);
	if (!node->sw)
		return -ENOMEM;

	info = &node->sw->info;
	info->linear_cap = cpu_to_be16(VFAB_MAX_LID + 1);
	info->mcast_cap = cpu_to_be16(VFAB_MLIDS);
	info->life_flags = VFAB_SI_STATE_CHANGE | VFAB_SI_SL2VL_WILDCARDS;
	info->enforcement_cap = cpu_to_be16(VFAB_SWITCH_PKEYS);
	info->caps = VFAB_SI_ENFORCEMENT;
	if (node->spec.flags & VFAB_NODE_ENHANCED_PORT0)
		info->caps |= VFAB_SI_ENHANCED_PORT0;
	return 0;
}

static void init_port(struct vfab_fabric *fabric, struct vfab_port *port,
		      const struct vfab_port_spec *spec)
{
	if (spec->peer_node != VFAB_NONE)
		port->peer = &fabric->nodes[spec->peer_node].ports[spec->peer_port];
	port->guid = cpu_to_be64(spec->guid);
	port->lanes = spec->lanes;
	port->speed = spec->speed;
	port->link.node = port->node - fabric->nodes;
	port->link.port = port->num;
	vfab_port_info_init(port);
	if (vfab_is_end_port(port))
		vfab_set_lid(port, spec->lid, spec->lmc);
}

static int init_nodes(struct vfab_fabric *fabric, const struct vfab_spec *spec)
{
	struct vfab_port *port = fabric->ports;
	u32 i;

	for (i = 0; i < fabric->num_nodes; i++) {
		struct vfab_node *node = &fabric->nodes[i];

		node->spec = spec->nodes[i];
		node->ports = port;
		vfab_for_each_port(port, node) {
			port->node = node;
			port->num = port - node->ports;
		}
		if (node->spec.type == VFAB_NODE_SWITCH && init_switch(node))
			return -ENOMEM;
		cond_resched();
	}
	for (i = 0; i < fabric->num_ports; i++)
		init_port(fabric, &fabric->ports[i], &spec->ports[i]);
	return 0;
}

/* The first local port that has a LID stands in for the subnet manager's. */
static u16 preset_sm_lid(struct vfab_fabric *fabric, const struct vfab_spec *spec)
{
	struct vfab_port *port;

	if (spec->num_devs)
		vfab_for_each_port(port, &fabric->nodes[spec->devs[0].node])
			if (port->lid)
				return port->lid;
	return 0;
}

/* Leaves the fabric as a subnet manager would. */
static int activate(struct vfab_fabric *fabric, u16 sm_lid)
{
	struct vfab_port *port;
	__be16 *pkeys;

	for (port = fabric->ports; port < fabric->ports + fabric->num_ports; port++) {
		if (vfab_port_state(port) == IB_PORT_INIT)
			vfab_set_port_state(port, IB_PORT_ACTIVE);
		if (!vfab_is_end_port(port))
			continue;
		port->info.sm_lid = cpu_to_be16(sm_lid);
		pkeys = vfab_pkey_table(port, GFP_KERNEL);
		if (!pkeys)
			return -ENOMEM;
		pkeys[1] = cpu_to_be16(PKEY_PRESET);
		pkeys[2] = cpu_to_be16(IB_DEFAULT_PKEY_PARTIAL);
		cond_resched();
	}
	return vfab_route_fabric(fabric);
}

/* @spec has passed vfab_check_spec().  Nobody else can see the result yet. */
struct vfab_fabric *vfab_fabric_create(const struct vfab_spec *spec)
{
	struct vfab_fabric *fabric;
	int ret = -ENOMEM;

	fabric = kzalloc(sizeof(*fabric), GFP_KERNEL);
	if (!fabric)
		return ERR_PTR(-ENOMEM);

	fabric->nodes = kvcalloc(spec->num_nodes, sizeof(*fabric->nodes), GFP_KERNEL);
	fabric->ports = kvcalloc(spec->num_ports, sizeof(*fabric->ports), GFP_KERNEL);
	if (fabric->nodes && fabric->ports) {
		fabric->num_nodes = spec->num_nodes;
		fabric->num_ports = spec->num_ports;
		ret = init_nodes(fabric, spec);
	}
	if (!ret && spec->flags & VFAB_LOAD_ACTIVE)
		ret = activate(fabric, preset_sm_lid(fabric, spec));
	if (ret) {
		vfab_fabric_free(fabric);
		return ERR_PTR(ret);
	}
	return fabric;
}

static void free_switch(struct vfab_switch *sw)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(sw->lft); i++)
		kfree(sw->lft[i]);
	for (i = 0; i < ARRAY_SIZE(sw->mft); i++)
		kfree(sw->mft[i]);
	kfree(sw);
}

void vfab_fabric_free(struct vfab_fabric *fabric)
{
	u32 i;

	if (!fabric)
		return;
	for (i = 0; i < fabric->num_ports; i++) {
		kfree(fabric->ports[i].pkeys);
		kfree(fabric->ports[i].guids);
		kfree(fabric->ports[i].sl2vl);
		kfree(fabric->ports[i].vl_arb);
		cond_resched();
	}
	for (i = 0; i < fabric->num_nodes; i++) {
		if (fabric->nodes[i].sw)
			free_switch(fabric->nodes[i].sw);
		cond_resched();
	}
	kvfree(fabric->ports);
	kvfree(fabric->nodes);
	kfree(fabric);
}
