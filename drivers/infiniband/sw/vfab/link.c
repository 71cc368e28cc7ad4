// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The state of links.  A link that can come up does so at once. */
#include <linux/jhash.h>

#include "fabric.h"

void vfab_set_port_state(struct vfab_port *port, enum ib_port_state state)
{
	enum ib_port_state old = vfab_port_state(port);
	u8 phys = IB_PORT_PHYS_STATE_LINK_UP;

	if (state == IB_PORT_DOWN)
		phys = port->disabled ? IB_PORT_PHYS_STATE_DISABLED :
					IB_PORT_PHYS_STATE_POLLING;
	u8p_replace_bits(&port->info.phys_default, phys, VFAB_HIGH4);
	u8p_replace_bits(&port->info.speeds_state, state, VFAB_LOW4);

	if (state == IB_PORT_ACTIVE && old != IB_PORT_ACTIVE)
		vfab_port_event(port, IB_EVENT_PORT_ACTIVE);
	else if (state != IB_PORT_ACTIVE && old == IB_PORT_ACTIVE)
		vfab_port_event(port, IB_EVENT_PORT_ERR);
}

static void set_carrier(struct vfab_port *port, bool up)
{
	struct vfab_node *node = port->node;
	bool was_up = vfab_port_state(port) != IB_PORT_DOWN;

	if (up && was_up)
		return;
	/* A port that stays down may still have been enabled or disabled. */
	vfab_set_port_state(port, up ? IB_PORT_INIT : IB_PORT_DOWN);
	if (up == was_up)
		return;
	if (!up)
		vfab_count_error(port, VFAB_CNT_LINK_DOWNED);
	if (node->sw) {
		node->sw->info.life_flags |= VFAB_SI_STATE_CHANGE;
		vfab_trap_link_change(node->ports);
	}
}

static void set_link(struct vfab_port *port, bool up)
{
	lockdep_assert_held(&vfab_lock);

	set_carrier(port, up);
	if (port->peer)
		set_carrier(port->peer, up);
}

static bool can_train(const struct vfab_port *port)
{
	return port && !port->link.down && !port->disabled &&
	       port->node->state != VFAB_NODE_DOWN;
}

/* Call after changing anything that can_train() reads. */
void vfab_link_update(struct vfab_port *port)
{
	if (port->num)
		set_link(port, can_train(port) && can_train(port->peer));
}

void vfab_link_retrain(struct vfab_port *port)
{
	if (port->num)
		set_link(port, false);
	vfab_link_update(port);
}

static void configure_end(struct vfab_port *port, const struct vfab_link *link)
{
	u32 node = port->link.node;

	port->link = *link;
	port->link.node = node;
	port->link.port = port->num;
	port->faulty = link->loss_ppm || link->duplicate_ppm || link->reorder_ppm;

	/* One seed gives each direction of each cable a sequence of its own. */
	prandom_seed_state(&port->random,
			   jhash_3words(link->seed, node, port->num, 0));
}

void vfab_link_configure(struct vfab_port *port, const struct vfab_link *link)
{
	configure_end(port, link);
	configure_end(port->peer, link);
	vfab_link_update(port);
}

void vfab_set_node_state(struct vfab_node *node, enum vfab_node_state state)
{
	struct vfab_port *port;

	node->state = state;
	vfab_for_each_port(port, node)
		vfab_link_update(port);
}
