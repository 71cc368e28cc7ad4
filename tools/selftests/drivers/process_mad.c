// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Drivers whose process_mad sleeps, posts, fails or is missing. */
#include <sched.h>

#include "madtest.h"

#define NODE_INFO(...)	MAD(.class = CLASS_SM, .attr = ATTR_NODE_INFO, .blank = true, __VA_ARGS__)
#define LOCAL_NODE_INFO	mad_set_route(SMP(.attr = ATTR_NODE_INFO), ROUTE())

TEST(sleeping_driver_answers_in_order)
{
	struct port *port = tapped_port(.options[VFAB_OPT_PROCESS_MAD] = VFAB_MAD_SLEEP,
					.options[VFAB_OPT_SLEEP_US] = 2000);
	struct agent agent = agent_open(port, .qp = 0);

	for (int tid = 0; tid < 50; tid++)
		wire_send(port, NODE_INFO(.tid = tid));
	agent_send(agent, LOCAL_NODE_INFO, .timeout_ms = LONG_MS);
	CHECK_HEX(agent_read(agent).mad.b, "01 81 01 81 8000");
	for (int tid = 0; tid < 50; tid++) {
		struct packet reply = wire_recv(port);

		CHECK_HEX(reply.mad.b, "01 01 01 81 0000");
		CHECK_EQ(tid_of(&reply.mad), tid);
	}
}

TEST(smp_overtakes_a_gmp_that_sleeps_in_the_driver)
{
	struct port *port;
	uint64_t calls;

	stock_fault("serves both QPs from one thread");
	port = tapped_port(.options[VFAB_OPT_PROCESS_MAD] = VFAB_MAD_SLEEP,
			   .options[VFAB_OPT_SLEEP_US] = 3000000);
	calls = dev_stat(NEAR, VFAB_STAT_PROCESS_MAD);
	wire_send(port, MAD());
	WAIT_UNTIL(dev_stat(NEAR, VFAB_STAT_PROCESS_MAD) > calls);
	sleep_ms(QUIET_MS);

	dev_set(NEAR, VFAB_OPT_PROCESS_MAD, VFAB_MAD_NORMAL);
	wire_send(port, NODE_INFO());
	CHECK_EQ(wire_recv(port).mad.class, CLASS_SM);
	expect_refusal(port, MAD());
}

TEST(thread_of_a_qp_gives_up_its_priority_during_a_flood)
{
	struct port *port;
	pid_t thread;

	needs_madrigal("a thread for each QP");
	port = tapped_port(.options[VFAB_OPT_PROCESS_MAD] = VFAB_MAD_SLEEP,
			   .options[VFAB_OPT_SLEEP_US] = 20000);
	shell("pgrep -x 'ib_mad/.*:1:0' >/tmp/thread");
	thread = file_read_number("/tmp/thread");
	CHECK_EQ(sched_getscheduler(thread), SCHED_FIFO);

	for (int tid = 0; tid < 300; tid++)
		wire_send(port, NODE_INFO(.tid = tid));
	WAIT_UNTIL(sched_getscheduler(thread) == SCHED_OTHER);
	dev_set(NEAR, VFAB_OPT_SLEEP_US, 0);
	WAIT_UNTIL(sched_getscheduler(thread) == SCHED_FIFO);
}

TEST(driver_may_post_from_inside_the_call)
{
	struct port *port = tapped_port(.options[VFAB_OPT_PROCESS_MAD] = VFAB_MAD_POST);
	struct agent agent = agent_open(port, .qp = 0);

	for (int tid = 0; tid < 20; tid++) {
		wire_send(port, NODE_INFO(.tid = tid));
		CHECK_EQ(wire_recv(port).mad.method, TRAP);
		CHECK_EQ(wire_recv(port).mad.method, GET_RESP);
	}
	agent_send(agent, LOCAL_NODE_INFO, .timeout_ms = LONG_MS);
	CHECK_EQ(agent_read(agent).mad.method, GET_RESP);
	CHECK_EQ(wire_recv(port).mad.method, TRAP);
	WAIT_UNTIL(dev_stat(NEAR, VFAB_STAT_TRAPS_COMPLETED) == 21);
}

static const struct {
	const char *name;
	enum vfab_process_mad mode;
} failures[] = {
	{ "negative_errno", VFAB_MAD_ERROR },
	{ "failure_result", VFAB_MAD_FAILURE },
};

TEST_EACH(failing_driver_stops_only_the_error_reply, failures)
{
	struct port *port = tapped_port(.options[VFAB_OPT_PROCESS_MAD] = row->mode);
	struct agent agent = agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(GET));
	uint64_t calls = dev_stat(NEAR, VFAB_STAT_PROCESS_MAD);

	/* MADs for different agents have no order, so the Get must not get ahead. */
	wire_send(port, MAD(.method = SET));
	WAIT_UNTIL(dev_stat(NEAR, VFAB_STAT_PROCESS_MAD) == calls + 1);
	wire_send(port, MAD());
	expect_mad(agent, MAD());
	round_trip(port, agent, MAD(.tid = 2));
	CHECK_EQ(try_send(agent_open(port, .qp = 0), LOCAL_NODE_INFO), -EINVAL);

	dev_set(NEAR, VFAB_OPT_PROCESS_MAD, VFAB_MAD_NORMAL);
	expect_silence(port);
}

TEST(consumed_mad_goes_no_further)
{
	struct port *port = tapped_port(.options[VFAB_OPT_PROCESS_MAD] = VFAB_MAD_CONSUME);
	struct agent agent = agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(GET));
	struct agent sm = agent_open(port, .class = CLASS_DR, .methods = METHOD(GET));
	struct mad request = send_request(port, agent, MAD());
	uint64_t calls = dev_stat(NEAR, VFAB_STAT_PROCESS_MAD);

	wire_send(port, MAD());
	wire_send(port, MAD(.method = SET));
	wire_send(port, REPLY(&request));
	agent_send(sm, LOCAL_NODE_INFO);
	/* One more, so that the others are over when its call has begun */
	wire_send(port, MAD(.method = TRAP));
	WAIT_UNTIL(dev_stat(NEAR, VFAB_STAT_PROCESS_MAD) == calls + 5);

	dev_set(NEAR, VFAB_OPT_PROCESS_MAD, VFAB_MAD_NORMAL);
	expect_dropped(port, agent);
	expect_no_entry(sm);
}

TEST(agent_gets_what_the_driver_passes_up)
{
	struct port *port = tapped_port(.options[VFAB_OPT_PROCESS_MAD] = VFAB_MAD_PASS);
	struct agent agent = agent_open(port, .class = CLASS_SM, .methods = METHOD(GET));

	wire_send(port, NODE_INFO());
	expect_mad(agent, NODE_INFO());
	exercise_qp1(port);
}

TEST(port_works_without_the_call)
{
	exercise_port(tapped_port(.options[VFAB_OPT_NO_PROCESS_MAD] = 1));
}

TEST(directed_route_ends_nowhere_without_the_call)
{
	struct port *port = tapped_port(.options[VFAB_OPT_NO_PROCESS_MAD] = 1);
	struct agent sm = agent_open(port, .class = CLASS_DR, .methods = METHOD(GET));

	wire_send(port, mad_set_route(SMP(), ROUTE(.pointer = 1, .count = 1)));
	wire_send(port, mad_set_route(SMP(), ROUTE(.pointer = 2, .count = 1)));
	expect_dropped(port, sm);

	agent_send(sm, LOCAL_NODE_INFO);
	CHECK_HEX(wire_recv(port).mad.b, "01 81 01 01 0000 01 00");
	expect_no_entry(sm);
}
