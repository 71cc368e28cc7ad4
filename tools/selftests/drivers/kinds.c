// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Two-port CAs, switches, and ports that lack a QP. */
#include "madtest.h"

TEST(ports_of_a_ca_are_independent)
{
	struct port *first = tapped_port(.ports = 2), *second = port_tap(NEAR, 2);
	struct agent agent = agent_open(first, .class = CLASS_PLAIN, .methods = METHOD(GET));

	wire_send(second, MAD());
	CHECK_EQ(expect_refusal(second, MAD()).head.slid, 0x200);
	exercise_port(second);
	expect_dropped(first, agent);
}

TEST(switch_has_one_node_for_port_0)
{
	struct port *port = tapped_port(.near_is_switch = true, .ports = 3);

	CHECK_EQ(port->index, 0);
	CHECK(file_exists("/dev/infiniband/issm0"));
	CHECK(!file_exists("/dev/infiniband/umad1"));
	round_trip(port, agent_open(port), MAD());
}

TEST(switch_works_whatever_port_a_mad_came_in_on)
{
	stock_fault("cannot address a reply on a switch");
	exercise_port(tapped_port(.near_is_switch = true, .ports = 3));
}

TEST(port_with_only_qp0)
{
	struct port *port = tapped_port(.options[VFAB_OPT_KIND] = VFAB_KIND_QP0_ONLY);

	CHECK_EQ(try_register(umad_open(port), REG(.qp = 1)), -EPROTONOSUPPORT);
	CHECK_EQ(try_register_old(umad_open(port), REG(.qp = 1, .class = 0x50)), -EPROTONOSUPPORT);
	CHECK(file_exists(issm_path(port)));
	exercise_qp0(port);
}

TEST(port_with_only_qp1)
{
	struct port *port = tapped_port(.options[VFAB_OPT_KIND] = VFAB_KIND_QP1_ONLY);

	CHECK_EQ(try_register(umad_open(port), REG(.qp = 0)), -EPROTONOSUPPORT);
	/* Linux 6.1 makes the node for every port. */
	CHECK_EQ(file_exists(issm_path(port)), !strcmp(getenv("MADRIGAL_KERNEL"), "6.1"));
	exercise_qp1(port);
}
