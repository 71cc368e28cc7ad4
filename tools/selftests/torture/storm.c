// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Very many requests that time out at the same moment. */
#include "traffic.h"

#define SAMPLE		500

/* Writes requests that all time out at @deadline, until that has come. Returns how many. */
static uint32_t write_requests(struct agent agent, uint32_t count, uint64_t deadline)
{
	uint32_t tid;

	for (tid = 0; tid < count; tid++) {
		long left_ms = (int64_t)(deadline - now_us()) / 1000;

		if (left_ms < 1)
			break;
		send_to_nowhere(agent, tid, left_ms);
		if (tid % 1000 == 0)
			traffic_goes_on();
	}
	return tid;
}

/* The deadline has to be chosen first. If it proves too near, this starts again. */
static struct agent gather_storm(const struct port *port, uint32_t count)
{
	uint64_t time_us = LONG_MS * 1000ULL;
	uint32_t goal = SAMPLE;

	for (;; goal = count) {
		struct agent agent = agent_open(port);
		uint64_t start = now_us();
		uint32_t written = write_requests(agent, goal, start + time_us);

		note("%u requests written in %ld ms", written, ms_since(start));
		if (written == count)
			return agent;
		time_us = (now_us() - start) * count / (written + 1) * 3 / 2;
		close(agent.fd);
	}
}

TEST(requests_time_out_at_once_while_others_work)
{
	/* Each of stock's writes scans all the earlier ones. */
	uint32_t count = !long_form() ? 1000 : spared() ? 20000 : 100000;
	bool *reported = zalloc(count);
	struct agent agent;

	traffic_start(0);
	traffic_pause(true);
	agent = gather_storm(port_find(NEAR, 1), count);
	traffic_pause(false);
	while (!poll_one(agent.fd, POLLIN, 100))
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
	tally("solicited sends", count);
	tally("timed out", count);
	tally("timed out at once", count);
	traffic_stop();
}
