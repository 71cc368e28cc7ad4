// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The performance management agent, IBA 16.1, and the counters behind it. */
#include <rdma/ib_pma.h>

#include "fabric.h"

#define PMA_CLASS_VERSION	1
#define RESPONSE_TIME		18	/* 4.096 us << 18 */
#define ALL_PORTS		0xff
#define SELECT_ERRORS		GENMASK(VFAB_CNT_COUNT - 1, 0)
#define SELECT_TRAFFIC		GENMASK(VFAB_TRAFFIC_COUNT - 1, 0)

/* Counters stop at their largest value. */
static const u16 error_max[VFAB_CNT_COUNT] = {
	[VFAB_CNT_SYMBOL_ERRORS]		= U16_MAX,
	[VFAB_CNT_LINK_RECOVERIES]		= U8_MAX,
	[VFAB_CNT_LINK_DOWNED]			= U8_MAX,
	[VFAB_CNT_RCV_ERRORS]			= U16_MAX,
	[VFAB_CNT_RCV_REMOTE_ERRORS]		= U16_MAX,
	[VFAB_CNT_RCV_RELAY_ERRORS]		= U16_MAX,
	[VFAB_CNT_XMIT_DISCARDS]		= U16_MAX,
	[VFAB_CNT_XMIT_CONSTRAINT_ERRORS]	= U8_MAX,
	[VFAB_CNT_RCV_CONSTRAINT_ERRORS]	= U8_MAX,
	[VFAB_CNT_LINK_INTEGRITY_ERRORS]	= 15,
	[VFAB_CNT_BUFFER_OVERRUNS]		= 15,
	[VFAB_CNT_VL15_DROPPED]			= U16_MAX,
};

/* The counters of one port, or the sums over all ports of a node. */
struct totals {
	u16 errors[VFAB_CNT_COUNT];
	u64 traffic[VFAB_TRAFFIC_COUNT];
};

void vfab_count_error(struct vfab_port *port, enum vfab_counter counter)
{
	if (port->errors[counter] < error_max[counter])
		port->errors[counter]++;
}

int vfab_set_counter(struct vfab_port *port, u32 counter, u32 value)
{
	if (counter >= VFAB_CNT_COUNT)
		return -EINVAL;
	if (value > error_max[counter])
		return -ERANGE;
	port->errors[counter] = value;
	return 0;
}

static void clear_counters(struct vfab_port *port, unsigned long errors, unsigned long traffic)
{
	int i;

	for_each_set_bit(i, &errors, VFAB_CNT_COUNT)
		port->errors[i] = 0;
	for_each_set_bit(i, &traffic, VFAB_TRAFFIC_COUNT)
		port->traffic[i] = 0;
}

static void add_counters(struct totals *sum, const struct vfab_port *port)
{
	int i;

	for (i = 0; i < VFAB_CNT_COUNT; i++)
		sum->errors[i] = min_t(u32, sum->errors[i] + port->errors[i], error_max[i]);
	for (i = 0; i < VFAB_TRAFFIC_COUNT; i++)
		sum->traffic[i] += port->traffic[i];
}

/* Clears the counters named by the two masks, and then reads them all. */
static bool collect(struct totals *sum, struct vfab_port *in, u8 select,
		    unsigned long errors, unsigned long traffic)
{
	struct vfab_node *node = in->node;
	struct vfab_port *port, *last;

	if (select == ALL_PORTS) {
		port = node->ports;
		last = port + node->spec.num_ports;
	} else if (select <= node->spec.num_ports) {
		port = select || node->sw ? &node->ports[select] : in;
		last = port;
	} else {
		return false;
	}

	if (errors || traffic)
		clear_counters(port, errors, traffic);
	memcpy(sum->errors, port->errors, sizeof(sum->errors));
	memcpy(sum->traffic, port->traffic, sizeof(sum->traffic));
	while (port++ < last) {
		clear_counters(port, errors, traffic);
		add_counters(sum, port);
	}
	return true;
}

static __be32 narrow(u64 value)
{
	return cpu_to_be32(min_t(u64, value, U32_MAX));
}

static int port_counters(struct ib_pma_portcounters *p, struct vfab_port *in, bool set)
{
	u16 clear = set ? be16_to_cpu(p->counter_select) : 0;
	struct totals sum;
	u16 *errors = sum.errors;

	if (!collect(&sum, in, p->port_select, clear & SELECT_ERRORS, clear >> VFAB_CNT_COUNT))
		return VFAB_BAD_VALUE;

	p->symbol_error_counter = cpu_to_be16(errors[VFAB_CNT_SYMBOL_ERRORS]);
	p->link_error_recovery_counter = errors[VFAB_CNT_LINK_RECOVERIES];
	p->link_downed_counter = errors[VFAB_CNT_LINK_DOWNED];
	p->port_rcv_errors = cpu_to_be16(errors[VFAB_CNT_RCV_ERRORS]);
	p->port_rcv_remphys_errors = cpu_to_be16(errors[VFAB_CNT_RCV_REMOTE_ERRORS]);
	p->port_rcv_switch_relay_errors = cpu_to_be16(errors[VFAB_CNT_RCV_RELAY_ERRORS]);
	p->port_xmit_discards = cpu_to_be16(errors[VFAB_CNT_XMIT_DISCARDS]);
	p->port_xmit_constraint_errors = errors[VFAB_CNT_XMIT_CONSTRAINT_ERRORS];
	p->port_rcv_constraint_errors = errors[VFAB_CNT_RCV_CONSTRAINT_ERRORS];
	p->link_overrun_errors = errors[VFAB_CNT_LINK_INTEGRITY_ERRORS] << 4 |
				 errors[VFAB_CNT_BUFFER_OVERRUNS];
	p->reserved2 = 0;
	p->vl15_dropped = cpu_to_be16(errors[VFAB_CNT_VL15_DROPPED]);
	p->port_xmit_data = narrow(sum.traffic[VFAB_XMIT_WORDS]);
	p->port_rcv_data = narrow(sum.traffic[VFAB_RCV_WORDS]);
	p->port_xmit_packets = narrow(sum.traffic[VFAB_XMIT_PACKETS]);
	p->port_rcv_packets = narrow(sum.traffic[VFAB_RCV_PACKETS]);
	p->port_xmit_wait = 0;
	return 0;
}

/* These are the same counters as above.  All traffic is unicast. */
static int extended_counters(struct ib_pma_portcounters_ext *p, struct vfab_port *in, bool set)
{
	u16 clear = set ? be16_to_cpu(p->counter_select) : 0;
	struct totals sum;

	if (!collect(&sum, in, p->port_select, 0, clear & SELECT_TRAFFIC))
		return VFAB_BAD_VALUE;

	p->port_xmit_data = cpu_to_be64(sum.traffic[VFAB_XMIT_WORDS]);
	p->port_rcv_data = cpu_to_be64(sum.traffic[VFAB_RCV_WORDS]);
	p->port_xmit_packets = cpu_to_be64(sum.traffic[VFAB_XMIT_PACKETS]);
	p->port_rcv_packets = cpu_to_be64(sum.traffic[VFAB_RCV_PACKETS]);
	p->port_unicast_xmit_packets = p->port_xmit_packets;
	p->port_unicast_rcv_packets = p->port_rcv_packets;
	p->port_multicast_xmit_packets = 0;
	p->port_multicast_rcv_packets = 0;
	return 0;
}

static int class_port_info(struct ib_class_port_info *info)
{
	memset(info, 0, sizeof(*info));
	info->base_version = IB_MGMT_BASE_VERSION;
	info->class_version = PMA_CLASS_VERSION;
	info->capability_mask = IB_PMA_CLASS_CAP_ALLPORTSELECT | IB_PMA_CLASS_CAP_EXT_WIDTH;
	ib_set_cpi_resp_time(info, RESPONSE_TIME);
	return 0;
}

static int attribute(struct ib_pma_mad *mad, struct vfab_port *in)
{
	bool set = mad->mad_hdr.method == IB_MGMT_METHOD_SET;
	void *data = mad->data;

	if (mad->mad_hdr.base_version != IB_MGMT_BASE_VERSION ||
	    mad->mad_hdr.class_version != PMA_CLASS_VERSION)
		return VFAB_BAD_VERSION;

	switch (mad->mad_hdr.attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
		return set ? VFAB_BAD_ATTRIBUTE : class_port_info(data);
	case IB_PMA_PORT_COUNTERS:
		return port_counters(data, in, set);
	case IB_PMA_PORT_COUNTERS_EXT:
		return extended_counters(data, in, set);
	default:
		return VFAB_BAD_ATTRIBUTE;
	}
}

/* Turns a Get or Set into its response. */
enum vfab_verdict vfab_pma(struct ib_mad_hdr *mad, struct vfab_port *in)
{
	lockdep_assert_held(&vfab_lock);

	return vfab_respond(mad, attribute((struct ib_pma_mad *)mad, in));
}
