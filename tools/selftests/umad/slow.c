// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Long timers, and the default limits at their real size. */
#include "madtest.h"

#define MIB	(1 << 20)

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

TEST(table_of_64_mib_is_within_the_defaults)
{
	struct transfer *table = TRANSFER(64 * MIB / VENDOR_DATA + 1);
	struct agent sender, receiver;

	needs_madrigal("limits in bytes");
	fabric_load(RIG(.far_is_local = true));
	sender = agent_open(port_find(NEAR, 1), .rmpp = 1);
	receiver = rmpp_agent(port_find(FAR, 1));
	CHECK_EQ(try_send_transfer(sender, table, TO(.retries = 5)), 0);
	CHECK_EQ(poll_one(receiver.fd, POLLIN, 5 * PATIENCE_MS), POLLIN);
	expect_transfer(receiver, table);
}

static long free_mib(void)
{
	return file_read_field("/proc/meminfo", "MemAvailable:") / 1024;
}

static void check_held(long before, long *peak)
{
	long held = before - free_mib();

	CHECK_RANGE(held, -100, 511);
	if (held > *peak)
		*peak = held;
	test_time_limit(4 * PATIENCE_MS / 1000);
}

TEST(one_file_and_one_peer_each_hold_less_than_512_mib)
{
	struct transfer *transfer = TRANSFER(8 * MIB / VENDOR_DATA);
	struct transfer *endless = TRANSFER(512 * MIB / MAD_SIZE);
	long before, peak = 0;
	struct agent agent;
	struct port *port;
	uint32_t tid = 0;

	stock_fault("holds any amount");
	port = tapped_port();
	agent = rmpp_agent(port);
	before = free_mib();

	/* First its unread messages, until they are refused or dropped, then its sends */
	for (; tid < 70; tid++) {
		set_tid(&transfer->head, tid);
		try_feed_transfer(port, transfer);
		wire_drain(port, NULL);
		check_held(before, &peak);
	}
	do {
		set_tid(&transfer->head, tid++);
		check_held(before, &peak);
	} while (!try_send_transfer(agent, transfer, TO(.retries = -1)));
	note("a file held %ld MiB", peak);
	close(agent.fd);
	wire_drain(port, NULL);

	/* A transfer can be no larger than what its peer may hold. */
	rmpp_agent(port);
	CHECK(!try_feed_transfer(port, endless));
}
