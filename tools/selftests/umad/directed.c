// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The directed-route rules, for a CA, an Omni-Path CA and a switch.
 *
 * The CA sends and receives on port 1. The switch has three ports and receives
 * on port 2. Every SMP is a Get, whatever its direction, so that one agent's
 * claim catches all that go up.
 */
#include "madtest.h"

#define SOME_LID	0x42
#define OUT(p, c, ...)	{ .pointer = p, .count = c, __VA_ARGS__ }
#define BACK(p, c, ...)	{ .returning = true, .pointer = p, .count = c, __VA_ARGS__ }

struct verdict {
	enum { REJECTED, UP, WIRE } fate;
	uint8_t pointer;	/* afterwards */
	uint8_t exit;
	uint8_t hop;		/* the entry of the return path that gets the arrival port */
};

struct rule {
	const char *name;
	struct route route;
	struct verdict ca, sw;
};

static const struct rule sends[] = {
	{ "first_hop", OUT(0, 2, .path = { 0, 1, 9 }), { WIRE, 1, 1 }, { WIRE, 1, 1 } },
	{ "first_hop_of_63", OUT(0, 63, .path = { 0, 1 }), { WIRE, 1, 1 }, { WIRE, 1, 1 } },
	{ "first_hop_of_64", OUT(0, 64, .path = { 0, 1 }) },
	{ "first_hop_by_port_3", OUT(0, 1, .path = { 0, 3 }), {}, { WIRE, 1, 3 } },
	{ "middle_hop", OUT(1, 2, .path = { 0, 9, 1 }), {}, { WIRE, 2, 1 } },
	{ "no_hops", OUT(0, 0), { UP, 1 }, { UP, 1 } },
	{ "last_hop", OUT(2, 2), { UP, 3 }, { UP, 3 } },
	{ "last_hop_to_a_lid", OUT(2, 2, .dlid = SOME_LID), {}, { UP, 3 } },
	{ "arrived", OUT(3, 2), { UP, 3 }, { UP, 3 } },
	{ "past_the_end", OUT(4, 2) },
	{ "from_a_lid", OUT(0, 2, .path = { 0, 9 }, .slid = SOME_LID), { WIRE, 0, 1 }, { WIRE } },
	{ "back_first_hop", BACK(3, 2, .return_path = { 0, 9, 1 }),
	  { WIRE, 2, 1 }, { WIRE, 2, 1 } },
	{ "back_first_hop_by_port_3", BACK(3, 2, .return_path = { 0, 1, 3 }), {}, { WIRE, 2, 3 } },
	{ "back_middle_hop", BACK(2, 2, .return_path = { 0, 1, 9 }), {}, { WIRE, 1, 1 } },
	{ "back_last_hop", BACK(1, 2), { UP, 0 }, { UP, 0 } },
	{ "back_last_hop_to_a_lid", BACK(1, 2, .slid = SOME_LID), {}, { UP, 0 } },
	{ "back_no_hops", BACK(1, 0), { UP, 0 }, { UP, 0 } },
	{ "back_arrived", BACK(0, 2), { UP, 0 }, { UP, 0 } },
	{ "back_past_the_end", BACK(4, 2) },
	{ "back_of_64", BACK(1, 64) },
	{ "back_from_a_lid", BACK(3, 2, .dlid = SOME_LID), { WIRE, 3, 1 }, { WIRE, 3 } },
};

static const struct rule receives[] = {
	{ "first_hop", OUT(0, 1, .path = { 0, 1 }) },
	{ "middle_hop", OUT(1, 2, .path = { 0, 9, 3 }), {}, { WIRE, 2, 3, .hop = 1 } },
	{ "middle_hop_to_a_missing_port", OUT(1, 2, .path = { 0, 9, 4 }) },
	{ "no_hops", OUT(0, 0), { UP, 1 }, { UP, 1 } },
	{ "last_hop", OUT(2, 2), { UP, 3, .hop = 2 }, { UP, 3, .hop = 2 } },
	{ "last_hop_of_63", OUT(63, 63), { UP, 64, .hop = 63 }, { UP, 64, .hop = 63 } },
	{ "last_hop_of_64", OUT(64, 64) },
	{ "last_hop_of_255", OUT(255, 255) },
	{ "last_hop_to_a_lid", OUT(2, 2, .dlid = SOME_LID), {}, { UP, 2, .hop = 2 } },
	{ "arrived", OUT(3, 2), { UP, 3 }, { UP, 3 } },
	{ "past_the_end", OUT(4, 2) },
	{ "back_only_hop_by_port_1", BACK(2, 1, .return_path = { 0, 1 }), { UP, 1 } },
	{ "back_only_hop_by_port_2", BACK(2, 1, .return_path = { 0, 2 }), {}, { UP, 1 } },
	{ "back_only_hop_to_a_lid", BACK(2, 1, .return_path = { 0, 1 }, .slid = SOME_LID) },
	{ "back_first_hop_by_port_1", BACK(3, 2, .return_path = { 0, 3, 1 }), { UP, 2 } },
	{ "back_first_hop_by_port_2", BACK(3, 2, .return_path = { 0, 3, 2 }), {}, { WIRE, 1, 3 } },
	{ "back_middle_hop", BACK(2, 3, .return_path = { 0, 3, 9 }), {}, { WIRE, 1, 3 } },
	{ "back_middle_hop_to_a_missing_port", BACK(2, 3, .return_path = { 0, 4, 9 }) },
	{ "back_last_hop", BACK(1, 2), { UP, 0 }, { UP, 0 } },
	{ "back_last_hop_to_a_lid", BACK(1, 2, .slid = SOME_LID) },
	{ "back_arrived", BACK(0, 2), { UP, 0 }, { UP, 0 } },
	{ "back_past_the_end", BACK(4, 2) },
};

struct node {
	struct port *port;
	struct agent sm;
	uint8_t in_port;
	uint8_t base, version;
};

static struct node node_setup(const struct rig *rig)
{
	bool opa = rig->options[VFAB_OPT_KIND] == VFAB_KIND_OPA;
	struct node node = {
		.port = port_setup(rig),
		.in_port = rig->near_is_switch ? 2 : 1,
		.base = opa ? OPA_VERSION : 1,
		.version = opa ? OPA_VERSION : 1,
	};

	node.sm = agent_open(node.port, .class = CLASS_DR, .version = node.version,
			     .methods = METHOD(GET));
	return node;
}

#define CA	node_setup(RIG())
#define OPA_CA	node_setup(RIG(.options[VFAB_OPT_KIND] = VFAB_KIND_OPA))
#define SWITCH	node_setup(RIG(.near_is_switch = true, .ports = 3))

static void expect_verdict(struct node node, struct mad *smp, const struct verdict *verdict)
{
	size_t return_path = node.version == OPA_VERSION ? OPA_RETURN_PATH : SMP_RETURN_PATH;

	smp->b[SMP_HOP_POINTER] = verdict->pointer;
	if (verdict->hop)
		smp->b[return_path + verdict->hop] = node.in_port;

	if (verdict->fate == UP) {
		struct entry entry = agent_read(node.sm);

		/* What length a local delivery has on Omni-Path is up to the driver. */
		CHECK_GE(entry.mad.len, smp->len);
		entry.mad.len = smp->len;
		CHECK_SAME_REQUEST(&entry.mad, smp);
	} else if (verdict->fate == WIRE) {
		struct packet packet = wire_recv(node.port);

		CHECK_SAME_REQUEST(&packet.mad, smp);
		CHECK_EQ(packet.head.port, verdict->exit);
		CHECK_EQ(packet.head.dest_qp, 0);
	}
	expect_no_entry(node.sm);
	CHECK(!wire_try_recv(node.port, &(struct packet){}, 0));
}

static void check_send(struct node node, const struct route *route, const struct verdict *verdict)
{
	struct mad *smp = mad_set_route(SMP(.base = node.base, .version = node.version), route);

	CHECK_EQ(try_send(node.sm, smp, .lid = LID_PERMISSIVE), verdict->fate ? 0 : -EINVAL);
	expect_verdict(node, smp, verdict);
}

static void check_receive(struct node node, const struct route *route,
			  const struct verdict *verdict)
{
	struct mad *smp = mad_set_route(SMP(.base = node.base, .version = node.version), route);
	struct mad *marker = mad_set_route(SMP(.tid = 2, .base = node.base,
					       .version = node.version), ROUTE());

	wire_send(node.port, smp, .port = node.in_port, .slid = LID_PERMISSIVE);
	if (verdict->fate == REJECTED) {
		wire_send(node.port, marker, .port = node.in_port, .slid = LID_PERMISSIVE);
		expect_verdict(node, marker, &(struct verdict){ UP, 1 });
	} else {
		expect_verdict(node, smp, verdict);
	}
}

TEST_EACH(ca_sends, sends)
{
	check_send(CA, &row->route, &row->ca);
}

TEST_EACH(ca_receives, receives)
{
	check_receive(CA, &row->route, &row->ca);
}

TEST_EACH(opa_sends, sends)
{
	check_send(OPA_CA, &row->route, &row->ca);
}

TEST_EACH(opa_receives, receives)
{
	check_receive(OPA_CA, &row->route, &row->ca);
}

TEST_EACH(switch_sends, sends)
{
	if (row->sw.exit)
		stock_fault("lets no client of a switch choose the exit port");
	check_send(SWITCH, &row->route, &row->sw);
}

TEST_EACH(switch_receives, receives)
{
	if (row->sw.exit)
		stock_fault("cannot make the address handle to forward with");
	check_receive(SWITCH, &row->route, &row->sw);
}

TEST(opa_source_lid_must_fit_16_bits)
{
	check_send(OPA_CA, ROUTE(.count = 1, .path = { 0, 1 }, .slid = 0x10000),
		   &(struct verdict){ REJECTED });
}

TEST(second_port_takes_only_its_own_routes)
{
	struct node node;

	fabric_load(RIG(.ports = 2));
	node = (struct node){ .port = port_tap(NEAR, 2), .in_port = 2, .base = 1, .version = 1 };
	node.sm = agent_open(node.port, .class = CLASS_DR, .methods = METHOD(GET));

	check_send(node, ROUTE(.count = 1, .path = { 0, 1 }), &(struct verdict){ REJECTED });
	check_send(node, ROUTE(.count = 1, .path = { 0, 2 }), &(struct verdict){ WIRE, 1, 2 });
	check_receive(node, ROUTE(.pointer = 1, .count = 1), &(struct verdict){ UP, 2, .hop = 1 });
}
