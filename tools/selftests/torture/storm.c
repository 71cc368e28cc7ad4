// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Very many requests that time out at the same moment. */
#include <sys/param.h>

#include "traffic.h"

#define NOWHERE_LID	0x999
#define SAMPLE		500

static void send_to_nowhere(struct agent agent, uint32_t tid, uint32_t timeout_ms)
{
	agent_send(agent, MAD(.tid = tid, .len = RMPP_HEADER), .lid = htobe16(NOWHERE_LID),
		   .timeout_ms = timeout_ms);
}

/* A moment by which @count requests can be written */
static uint64_t choose_deadline(const struct port *port, uint32_t count)
{
	struct agent agent = agent_open(port);
	uint64_t start = now_us(), cost;

	for (uint32_t tid = 0; tid < SAMPLE; tid++)
		send_to_nowhere(agent, tid, LONG_MS);
	cost = now_us() - start;
	close(agent.fd);
	return now_us() + cost * count / SAMPLE * 5 / 4;
}

TEST(requests_time_out_at_once_while_others_work)
{
	/* Each of stock's writes scans all the earlier ones. */
	uint32_t count = !long_form() ? 1000 : on_stock() ? 20000 : 100000;
	bool *reported = zalloc(count);
	struct agent agent;
	struct port *port;
	uint64_t deadline;

	traffic_start(0);
	port = port_find(NEAR, 1);
	deadline = choose_deadline(port, count);
	agent = agent_open(port);
	for (uint32_t tid = 0; tid < count; tid++) {
		long left_ms = (int64_t)(deadline - now_us()) / 1000;

		send_to_nowhere(agent, tid, MAX(left_ms, 1));
		if (tid % 1000 == 0)
			traffic_goes_on();
	}
	while (!poll_one(agent.fd, POLLIN, 1000))
		traffic_await_answers(1);

	for (uint32_t i = 0; i < count; i++) {
		struct entry report = agent_read(agent);
		uint32_t tid = tid_low(&report.mad);

		CHECK_EQ(report.hdr.status, ETIMEDOUT);
		CHECK(tid < count && !reported[tid]);
		reported[tid] = true;
		if (i % 1000 == 0)
			traffic_await_answers(1);
	}
	expect_no_entry(agent);
	note("%u requests, %u timeouts", count, count);
	traffic_stop();
}
