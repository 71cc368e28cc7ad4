// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Bursts, and the flow control of requests. */
#include "madtest.h"

#define BURST	5000
#define CM_REQ	0x0010
#define CM_REP	0x0013

static const struct {
	const char *name;
	uint8_t class;
	uint16_t attr;
	bool with_server;
} bursts[] = {
	{ "gets_for_an_agent", CLASS_PLAIN, ATTR_TEST, true },
	{ "gets_for_nobody", CLASS_PLAIN, ATTR_TEST },
	{ "gets_for_the_driver", CLASS_PERF, ATTR_CLASS_PORT_INFO },
};

/* The sender keeps the only CPU it may use, so that no thread there can take a packet. */
TEST_EACH(none_is_lost_of_5000, bursts)
{
	struct agent client, reader;

	stock_fault("runs out of receive buffers");
	if (sysconf(_SC_NPROCESSORS_ONLN) > 1)
		setting_change("/sys/devices/virtual/workqueue/cpumask", "1");
	fabric_load(RIG(.far_is_local = true));
	client = agent_open(port_find(NEAR, 1), .class = row->class);
	reader = client;
	if (row->with_server)
		reader = agent_open(port_find(FAR, 1), .class = row->class, .methods = METHOD(GET));

	pin_to_cpu(0);
	become_realtime();
	for (uint32_t tid = 0; tid < BURST; tid++)
		agent_send(client, MAD(.class = row->class, .attr = row->attr, .tid = tid),
			   .timeout_ms = LONG_MS);
	for (uint32_t tid = 0; tid < BURST; tid++) {
		struct entry entry = agent_read(reader);

		CHECK_EQ(tid_low(&entry.mad), tid);
	}
	CHECK_EQ(dev_stat(FAR, VFAB_STAT_RX_NO_BUFFER), 0);
}

static struct packet packets[300];

static struct port *flow_port(void)
{
	needs_madrigal("flow control");
	return tapped_port();
}

/* Writes @count requests and returns how many are on the wire then. */
static size_t offer(struct port *port, struct agent agent, struct mad *mad, uint32_t count)
{
	for (uint32_t tid = 0; tid < count; tid++) {
		set_tid(mad, tid);
		agent_send(agent, mad, .timeout_ms = LONG_MS);
	}
	port->last_qp = qp_of_class(mad->class);
	return wire_collect(port, packets, ARRAY_SIZE(packets));
}

static const struct {
	const char *name;
	uint8_t registered, sent;
	size_t allowed;
} windows[] = {
	{ "sa_agent", CLASS_SA, CLASS_SA, 16 },
	{ "sm_agent", CLASS_SM, CLASS_SM, 128 },
	{ "cm_agent", CLASS_CM, CLASS_CM, 128 },
	{ "sa_query_without_registration", 0, CLASS_SA, 128 },
	{ "other_class_without_registration", 0, CLASS_PLAIN, 200 },
	{ "other_class_of_an_sa_agent", CLASS_SA, CLASS_DEVMGT, 200 },
	{ "performance_agent", CLASS_PERF, CLASS_PERF, 200 },
};

TEST_EACH(outstanding_requests_of, windows)
{
	struct port *port = flow_port();
	struct agent agent = agent_open(port, .class = row->registered);

	CHECK_EQ(offer(port, agent, MAD(.class = row->sent, .attr = CM_REQ), 200), row->allowed);
}

TEST(each_outcome_lets_the_next_request_go)
{
	struct port *port = flow_port();
	struct agent agent = agent_open(port, .class = CLASS_SA);
	struct packet next;

	CHECK_EQ(offer(port, agent, MAD(.class = CLASS_SA), 16), 16);
	/* Waiting for its turn does not count against a request's timeout. */
	agent_send(agent, MAD(.class = CLASS_SA, .tid = 16), .timeout_ms = 10);
	agent_send(agent, MAD(.class = CLASS_SA, .tid = 17), .timeout_ms = LONG_MS);
	CHECK_EQ(try_send(agent, MAD(.class = CLASS_SA, .tid = 17)), -EINVAL);
	sleep_ms(50);
	expect_dropped(port, agent);

	answer_request(port, agent, &packets[5].mad);
	expect_timeout(agent, 16);
	for (uint32_t tid = 16; tid <= 17; tid++) {
		next = wire_recv(port);
		CHECK_EQ(tid_low(&next.mad), tid);
	}
	answer_request(port, agent, &next.mad);
}

TEST(cm_reply_never_waits_behind_requests)
{
	struct port *port = flow_port();
	struct agent agent = agent_open(port, .class = CLASS_CM);

	CHECK_EQ(offer(port, agent, MAD(.class = CLASS_CM, .method = SEND, .attr = CM_REQ), 200),
		 128);
	send_request(port, agent, MAD(.class = CLASS_CM, .method = SEND, .attr = CM_REP,
				      .tid = 1000));
}

TEST(sends_without_timeout_and_rmpp_are_not_held)
{
	struct port *port = flow_port();
	struct agent agent = agent_open(port, .class = CLASS_SA, .rmpp = 1);

	CHECK_EQ(offer(port, agent, MAD(.class = CLASS_SA), 20), 16);
	send_request(port, agent, MAD(.class = CLASS_SA, .tid = 100), .timeout_ms = 0);
	start_transfer(port, agent, TRANSFER(2, .class = CLASS_SA, .tid = 101),
		       .timeout_ms = LONG_MS);
}

TEST(limit_can_change_while_running)
{
	struct port *port = flow_port();
	struct agent agent = agent_open(port, .class = CLASS_SA);

	parameter_change("max_outstanding_sa", 2);
	CHECK_EQ(offer(port, agent, MAD(.class = CLASS_SA), 10), 2);
	parameter_change("max_outstanding_sa", 5);
	answer_request(port, agent, &packets[0].mad);
	CHECK_EQ(wire_collect(port, packets, ARRAY_SIZE(packets)), 4);
}
