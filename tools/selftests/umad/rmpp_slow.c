// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The RMPP timers that take many seconds to run out. */
#include "madtest.h"

static void expect_expiry(struct port *port, const struct transfer *transfer, uint64_t since)
{
	CHECK_EQ(poll_one(port->tap, POLLIN, 40000 + PATIENCE_MS), POLLIN);
	CHECK_GE(ms_since(since), 39990);
	expect_abort(port, transfer, 118);
}

TEST(stalled_transfer_is_aborted_and_finished_one_forgotten)
{
	struct transfer *stalled = TRANSFER(3, .tid = 1), *finished = TRANSFER(2, .tid = 2);
	struct port *port = tapped_port();
	struct agent agent = rmpp_agent(port);
	uint64_t start = now_us();

	send_segments(port, stalled, 1, 1);
	expect_ack(port, stalled, 1, 65);
	feed_transfer(port, finished);
	expect_transfer(agent, finished);

	sleep_ms(5000);
	send_segments(port, finished, 1, 1);
	expect_ack(port, finished, 2, 65);

	expect_expiry(port, stalled, start);
	send_segments(port, stalled, 2, 3);
	expect_dropped(port, agent);
	feed_transfer(port, finished);
	expect_transfer(agent, finished);
}

TEST(progress_restarts_the_time_limit)
{
	struct transfer *transfer = TRANSFER(3);
	struct port *port;
	uint64_t progress;

	stock_fault("aborts a transfer after 40 s whatever its progress");
	port = tapped_port();
	rmpp_agent(port);
	send_segments(port, transfer, 1, 1);
	expect_ack(port, transfer, 1, 65);
	sleep_ms(8000);
	progress = now_us();
	send_segments(port, transfer, 2, 2);
	expect_expiry(port, transfer, progress);
}

TEST(new_ack_restores_the_retries)
{
	struct transfer *transfer = TRANSFER(4);
	struct port *port = tapped_port();
	struct agent agent = rmpp_agent(port);

	/* Each wait uses the only retry up. */
	start_transfer(port, agent, transfer, .retries = 1);
	for (uint32_t number = 1; number < 4; number++) {
		sleep_ms(2400);
		wire_send(port, ACK(transfer, number, number + 1));
		expect_segments(port, transfer, number + 1);
	}
}
