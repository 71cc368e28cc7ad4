// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Agent ids that wrap at 2^24 under traffic. They start just short of that, so
 * this has to be the first case after the layer is loaded, as its name makes it.
 */
#include "traffic.h"

#define NEAR_THE_END	0xffff00

/* The id of a new agent, from the report of its request */
static uint32_t next_id(const struct port *port)
{
	struct agent agent = agent_open(port);
	struct entry report;

	send_to_nowhere(agent, 1, 1);
	report = agent_read(agent);
	close(agent.fd);
	CHECK_RANGE(tid_high(&report.mad), 1, 0xffffff);
	return tid_high(&report.mad);
}

TEST(wrap_under_traffic)
{
	struct port *port;

	needs_madrigal("way to the wrap but 16 million registrations");
	if (next_id(port_find(NEAR, 1)) < NEAR_THE_END)
		skip("the ids are far from wrapping");

	traffic_start(0);
	port = port_find(NEAR, 1);
	do
		traffic_await_answers(5);
	while (next_id(port) >= NEAR_THE_END);
	tally("id wraps", 1);
	traffic_stop();
}
