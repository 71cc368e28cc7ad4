// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The security hooks, under the policy in selinux.conf, which selinux.test loads. */
#include "madtest.h"

#define SELINUX	"/sys/fs/selinux/"

static void permit(const char *what, bool allowed)
{
	file_write(format(SELINUX "booleans/%s", what), allowed ? "1" : "0");
	file_write(SELINUX "commit_pending_bools", "1");
}

static void permit_all(void)
{
	permit("manage_subnet", true);
	permit("use_partition", true);
}

static struct port *setup(void)
{
	if (!file_exists(SELINUX "booleans/manage_subnet"))
		skip("selinux.test has not loaded its policy");
	atexit(permit_all);
	return tapped_port();
}

TEST(qp0_needs_the_right_to_manage_the_subnet)
{
	struct port *port = setup();
	int fd = umad_open(port);

	permit("manage_subnet", false);
	CHECK_EQ(try_register(fd, REG(.class = CLASS_SM, .methods = METHOD(GET))), -EACCES);
	exercise_qp1(port);
	permit("manage_subnet", true);
	exercise_qp0(port);
}

TEST(losing_that_right_silences_an_agent)
{
	struct mad *get = MAD(.class = CLASS_SM, .attr = ATTR_SM_INFO);
	struct port *port = setup();
	struct agent sm = agent_open(port, .class = CLASS_SM, .methods = METHOD(GET));

	permit("manage_subnet", false);
	CHECK_EQ(try_send(sm, get), -EACCES);
	CHECK_EQ(try_send(sm, mad_set_route(SMP(.attr = ATTR_NODE_INFO), ROUTE())), -EACCES);
	wire_send(port, get);
	sleep_ms(200);
	expect_no_entry(sm);

	permit("manage_subnet", true);
	wire_drain(port, NULL);
	round_trip(port, sm, get);
}

TEST(each_send_needs_its_partition)
{
	struct port *port = setup();
	struct agent agent = rmpp_agent(port);
	struct mad *get = MAD(.class = CLASS_VENDOR);

	send_request(port, agent, get, .pkey_index = OTHER_PKEY_INDEX, .timeout_ms = 0);
	permit("use_partition", false);
	set_tid(get, 2);
	CHECK_EQ(try_send(agent, get, .pkey_index = OTHER_PKEY_INDEX), -EACCES);
	CHECK_EQ(try_send_transfer(agent, TRANSFER(3, .tid = 3), TO(.pkey_index = 1)), -EACCES);
	CHECK_EQ(try_send(agent, get, .pkey_index = 0x7000), -EINVAL);
	round_trip(port, agent, get);
}

TEST(each_arrival_needs_its_partition)
{
	struct port *port = setup();
	struct agent agent = rmpp_agent(port);
	struct mad request = send_request(port, agent, MAD(.class = CLASS_VENDOR));

	permit("use_partition", false);
	wire_send(port, MAD(.class = CLASS_VENDOR), .pkey_index = OTHER_PKEY_INDEX);
	wire_send(port, SEGMENT(TRANSFER(1), 1), .pkey_index = OTHER_PKEY_INDEX);
	wire_send(port, REPLY(&request), .pkey_index = OTHER_PKEY_INDEX);
	expect_dropped(port, agent);
	answer_request(port, agent, &request);
}
