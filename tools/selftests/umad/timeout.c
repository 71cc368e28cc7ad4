// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Timeouts, retries, and sends that wait for the hardware. */
#include "madtest.h"

/* Stock may fire one tick early. */
#define TICK_MS		(on_stock() ? 10 : 0)

static const struct {
	const char *name;
	uint32_t timeout_ms, retries;
} schedules[] = {
	{ "no_retry", 50, 0 },
	{ "one_retry", 50, 1 },
	{ "five_retries", 30, 5 },
	{ "shortest_period", 1, 10 },
};

TEST_EACH(unanswered_request_is_repeated_then_reported, schedules)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct packet last;

	agent_send(agent, MAD(), .timeout_ms = row->timeout_ms, .retries = row->retries, .sl = 5);
	last = wire_recv(port);
	for (uint32_t i = 0; i < row->retries; i++) {
		struct packet again = wire_recv(port);

		CHECK_SAME_MAD(&again.mad, &last.mad);
		CHECK_EQ(again.head.dlid, FAR_LID);
		CHECK_EQ(again.head.sl, 5);
		CHECK_GE((again.head.time_ns - last.head.time_ns) / 1000000 + TICK_MS,
			 row->timeout_ms);
		last = again;
	}
	expect_timeout(agent, 1);
	CHECK_GE(ms_since(last.head.time_ns / 1000) + TICK_MS, row->timeout_ms);
	expect_dropped(port, agent);
}

TEST(report_is_the_header_as_written_and_24_mad_bytes)
{
	struct ib_user_mad_hdr to = to_gid(TO(.timeout_ms = 10, .length = 12345, .status = 7,
					      .qpn = htobe32(1), .qkey = 99, .sl = 2,
					      .hop_limit = 3, .traffic_class = 4,
					      .pkey_index = OTHER_PKEY_INDEX));
	struct port *port = tapped_port();
	struct agent agent = agent_add(agent_open(port).fd, REG());
	struct mad sent = __send_request(port, agent, MAD(.modifier = 5), to);
	struct entry report = expect_timeout(agent, 1);

	to.id = 1;
	to.status = 110;
	CHECK_MEM(&report.hdr, &to, HDR);
	CHECK_MEM(report.mad.b, sent.b, 24);
}

TEST(report_keeps_the_retry_count_as_written)
{
	struct agent agent = agent_open(tapped_port());

	agent_send(agent, MAD(), .timeout_ms = 5, .retries = 2);
	CHECK_EQ(expect_timeout(agent, 1).hdr.retries, 2);
}

TEST(tid_is_free_as_soon_as_the_report_is_readable)
{
	struct agent agent = agent_open(tapped_port());

	for (int i = 0; i < 30; i++) {
		agent_send(agent, MAD(), .timeout_ms = 1);
		expect_timeout(agent, 1);
	}
}

TEST(retries_are_ignored_without_a_timeout)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);

	send_request(port, agent, MAD(), .timeout_ms = 0, .retries = 3);
	sleep_ms(100);
	expect_dropped(port, agent);
}

TEST(answer_ends_unlimited_retries)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad first = send_request(port, agent, MAD(), .timeout_ms = 20, .retries = -1);

	for (int i = 0; i < 10; i++)
		wire_recv(port);
	answer_request(port, agent, &first);
	wire_drain(port, NULL);
	sleep_ms(100);
	expect_dropped(port, agent);
}

static const struct {
	const char *name;
	uint32_t timeout_ms;
} endless[] = {
	{ "largest_int", 0x7fffffff },
	{ "smallest_negative", 0x80000000 },
	{ "minus_one", 0xffffffff },
};

TEST_EACH(huge_timeout_waits_for_the_answer, endless)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD(), .timeout_ms = row->timeout_ms);

	send_request(port, agent, MAD(.tid = 2), .timeout_ms = 30);
	expect_timeout(agent, 2);
	answer_request(port, agent, &request);
}

TEST(reports_come_in_order_of_deadline)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);

	/* The first must not hold up the others. */
	agent_send(agent, MAD(.tid = 1), .timeout_ms = LONG_MS);
	agent_send(agent, MAD(.tid = 2), .timeout_ms = 10);
	agent_send(agent, MAD(.tid = 3), .timeout_ms = 100);
	agent_send(agent, MAD(.tid = 4), .timeout_ms = 200);
	for (uint32_t tid = 2; tid <= 4; tid++)
		expect_timeout(agent, tid);
	expect_no_entry(agent);
}

TEST(timer_starts_when_the_hardware_is_done)
{
	struct port *port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);
	struct agent agent = agent_open(port);
	uint64_t released;

	send_request(port, agent, MAD(), .timeout_ms = 50);
	sleep_ms(150);
	expect_no_entry(agent);
	released = now_us();
	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);
	expect_timeout(agent, 1);
	CHECK_GE(ms_since(released) + TICK_MS, 50);
}

TEST(full_send_queue_delays_but_keeps_order)
{
	struct port *port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);
	struct agent agents[2] = { agent_open(port), agent_open(port) };
	const uint32_t count = 3 * SEND_QUEUE_SIZE;

	for (uint32_t tid = 0; tid < count; tid++)
		agent_send(agents[tid % 2], MAD(.tid = tid));
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_TX_PACKETS), SEND_QUEUE_SIZE);

	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);
	for (uint32_t tid = 0; tid < count; tid++) {
		struct packet packet = wire_recv(port);

		CHECK_SAME_REQUEST(&packet.mad, MAD(.tid = tid));
	}
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_SQ_OVERRUNS), 0);
}

TEST(link_flap_leaves_requests_waiting)
{
	struct vfab_link link = { .node = NEAR, .port = 1, .down = 1 };
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD());

	CHECK_EQ(fabric_ioctl(VFAB_IOC_SET_LINK, &link), 0);
	WAIT_UNTIL(file_read_number(port_file(port, "state")) == 1);
	link.down = 0;
	CHECK_EQ(fabric_ioctl(VFAB_IOC_SET_LINK, &link), 0);
	expect_no_entry(agent);
	answer_request(port, agent, &request);
}
