// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Directed-route SMPs: the hop pointer and the paths, on sending and on arrival
 * (InfiniBand Architecture, volume 1, section 14.2.2). These are pure functions
 * of the SMP and of the kind of port.
 */
#include "mad_core.h"

/* The route of an SMP in either layout. Entries 1 to @count of the paths are in use. */
struct mad_route_view {
	u8 *pointer;
	u8 count;
	bool returning;
	bool from_permissive;
	bool to_permissive;
	u32 slid;
	u8 *out;
	u8 *back;
};

static __always_inline struct mad_route_view mad_dr_view(void *mad, bool opa_layout)
{
	struct opa_smp *opa = mad;
	struct ib_smp *smp = mad;
	struct mad_route_view route = {
		.pointer = &smp->hop_ptr,
		.count = smp->hop_cnt,
		.returning = ib_get_smp_direction(smp),
	};

	if (opa_layout) {
		route.from_permissive = opa->route.dr.dr_slid == OPA_LID_PERMISSIVE;
		route.to_permissive = opa->route.dr.dr_dlid == OPA_LID_PERMISSIVE;
		route.slid = be32_to_cpu(opa->route.dr.dr_slid);
		route.out = opa->route.dr.initial_path;
		route.back = opa->route.dr.return_path;
	} else {
		route.from_permissive = smp->dr_slid == IB_LID_PERMISSIVE;
		route.to_permissive = smp->dr_dlid == IB_LID_PERMISSIVE;
		route.slid = be16_to_cpu(smp->dr_slid);
		route.out = smp->initial_path;
		route.back = smp->return_path;
	}
	return route;
}

static __always_inline struct mad_route_view mad_dr_send_view(const struct mad_port *port,
							      void *smp)
{
	return mad_dr_view(smp, port->is_opa && mad_hdr(smp)->class_version == OPA_SM_CLASS_VERSION);
}

u32 mad_dr_slid(const struct mad_port *port, void *smp)
{
	return mad_dr_send_view(port, smp).slid & U16_MAX;
}

const u8 *mad_dr_initial_path(const struct mad_port *port, void *smp)
{
	return mad_dr_send_view(port, smp).out;
}

static enum mad_dr_verdict mad_dr_exit(const struct mad_port *port, u8 wanted, u8 *exit_port)
{
	if (port->is_switch ? wanted > port->device->phys_port_cnt : wanted != port->num)
		return MAD_DR_INVALID;
	*exit_port = wanted;
	return MAD_DR_WIRE;
}

static enum mad_dr_verdict mad_dr_send_out(const struct mad_port *port,
					   const struct mad_route_view *route, u8 *exit_port)
{
	unsigned int hop = *route->pointer;

	if (hop == route->count + 1)
		return MAD_DR_LOCAL;
	if (hop > route->count)
		return MAD_DR_INVALID;

	/* Only a switch is ever in the middle of a route. */
	if (hop && hop < route->count && !port->is_switch)
		return MAD_DR_INVALID;

	*route->pointer = hop + 1;
	if (hop < route->count)
		return mad_dr_exit(port, route->out[hop + 1], exit_port);
	return port->is_switch || route->to_permissive ? MAD_DR_LOCAL : MAD_DR_INVALID;
}

static enum mad_dr_verdict mad_dr_send_back(const struct mad_port *port,
					    const struct mad_route_view *route, u8 *exit_port)
{
	unsigned int hop = *route->pointer;

	if (!hop)
		return MAD_DR_LOCAL;
	if (hop > route->count + 1)
		return MAD_DR_INVALID;
	if (hop > 1 && hop <= route->count && !port->is_switch)
		return MAD_DR_INVALID;

	*route->pointer = hop - 1;
	if (hop > 1)
		return mad_dr_exit(port, route->back[hop - 1], exit_port);
	return port->is_switch || route->from_permissive ? MAD_DR_LOCAL : MAD_DR_INVALID;
}

/**
 * mad_dr_send() - Advance the route of an SMP that is about to be sent
 * @port: The sending port.
 * @smp: The SMP, whose hop pointer is moved.
 * @exit_port: Set to the port that the route leaves by, if it names one.
 *
 * Return: Where the SMP goes.
 */
enum mad_dr_verdict mad_dr_send(const struct mad_port *port, void *smp, u8 *exit_port)
{
	const struct mad_route_view route = mad_dr_send_view(port, smp);
	unsigned int end = route.returning ? 0 : route.count + 1;

	if (!route.from_permissive && route.slid > U16_MAX)
		return MAD_DR_INVALID;

	/* A route that starts with a LID-routed part is left alone until that ends. */
	if (!(route.returning ? route.to_permissive : route.from_permissive))
		return *route.pointer == end ? MAD_DR_LOCAL : MAD_DR_WIRE;

	if (route.count >= IB_SMP_MAX_PATH_HOPS)
		return MAD_DR_INVALID;
	return route.returning ? mad_dr_send_back(port, &route, exit_port) :
				 mad_dr_send_out(port, &route, exit_port);
}

static enum mad_dr_verdict mad_dr_recv_out(const struct mad_port *port,
					   const struct mad_route_view *route, u8 in_port,
					   u8 *exit_port)
{
	enum mad_dr_verdict to_sma = port->device->ops.process_mad ? MAD_DR_LOCAL : MAD_DR_INVALID;
	unsigned int hop = *route->pointer;

	if (hop == route->count + 1)
		return to_sma;
	if (hop > route->count || (route->count && !hop))
		return MAD_DR_INVALID;
	if (!port->is_switch && (hop < route->count || !route->to_permissive))
		return MAD_DR_INVALID;

	if (route->count)
		route->back[hop] = in_port;
	if (hop < route->count)
		return mad_dr_exit(port, route->out[hop + 1], exit_port);
	if (!route->to_permissive)
		return MAD_DR_LOCAL;

	*route->pointer = hop + 1;
	return to_sma;
}

static enum mad_dr_verdict mad_dr_recv_back(const struct mad_port *port,
					    const struct mad_route_view *route, u8 in_port,
					    u8 *exit_port)
{
	unsigned int hop = *route->pointer;

	if (route->count && hop == route->count + 1) {
		*route->pointer = --hop;
		if (route->back[hop] != in_port)
			return MAD_DR_INVALID;
		if (hop == 1)
			return route->from_permissive ? MAD_DR_LOCAL : MAD_DR_INVALID;
		if (!port->is_switch)
			return MAD_DR_LOCAL;
	}

	if (hop > 1) {
		if (hop > route->count || !port->is_switch)
			return MAD_DR_INVALID;
		return mad_dr_exit(port, route->back[hop - 1], exit_port);
	}
	if (hop && !route->from_permissive)
		return MAD_DR_INVALID;

	*route->pointer = 0;
	return MAD_DR_LOCAL;
}

/**
 * mad_dr_recv() - Apply the route of an SMP that has arrived
 * @port: The receiving port.
 * @smp: The SMP, whose hop pointer and return path are updated.
 * @in_port: The physical port that it came in by.
 * @exit_port: For %MAD_DR_WIRE, set to the port to forward it by.
 *
 * Return: Where the SMP goes.
 */
enum mad_dr_verdict mad_dr_recv(const struct mad_port *port, void *smp, u8 in_port, u8 *exit_port)
{
	const struct ib_mad_hdr *hdr = mad_hdr(smp);
	const struct mad_route_view route =
		mad_dr_view(smp, port->is_opa && hdr->base_version == OPA_MGMT_BASE_VERSION &&
				 hdr->class_version == OPA_SM_CLASS_VERSION);

	if (route.count >= IB_SMP_MAX_PATH_HOPS)
		return MAD_DR_INVALID;
	return route.returning ? mad_dr_recv_back(port, &route, in_port, exit_port) :
				 mad_dr_recv_out(port, &route, in_port, exit_port);
}
