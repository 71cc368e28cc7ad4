// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Failed sends, refused calls and broken QPs. */
#include "madtest.h"

static const struct {
	const char *name;
	unsigned int qp;
	uint8_t class;
} qps[] = {
	{ "qp0", 0, CLASS_SM },
	{ "qp1", 1, CLASS_PLAIN },
};

TEST_EACH(sends_behind_a_failed_one_go_out_once, qps)
{
	struct port *port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1,
					.options[VFAB_OPT_FAIL_SENDS] = 1);
	struct agent agent = agent_open(port, .qp = row->qp);
	bool sent[256] = {};

	for (int tid = 0; tid < 200; tid++)
		agent_send(agent, MAD(.class = row->class, .tid = tid));
	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);
	for (int tid = 1; tid < 200; tid++) {
		struct packet packet = wire_recv(port);
		uint8_t which = tid_low(&packet.mad);

		CHECK_SAME_REQUEST(&packet.mad, MAD(.class = row->class, .tid = which));
		CHECK(which && !sent[which]);
		sent[which] = true;
	}
	expect_no_entry(agent);
	exercise_port(port);
}

TEST(failed_send_is_not_retried)
{
	struct port *port = tapped_port(.options[VFAB_OPT_FAIL_SENDS] = 1);

	agent_send(agent_open(port), MAD(), .timeout_ms = 10, .retries = 5);
	sleep_ms(100);
	expect_silence(port);
}

static const struct {
	const char *name;
	enum vfab_call call;
} calls[] = {
	{ "post_send", VFAB_CALL_POST_SEND },
	{ "create_ah", VFAB_CALL_CREATE_AH },
};

TEST_EACH(write_returns_the_error_of, calls)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port), rmpp = rmpp_agent(port);

	dev_fail_call(NEAR, row->call, 1);
	CHECK(try_send(agent, MAD(), .timeout_ms = 1) < 0);
	dev_fail_call(NEAR, row->call, 1);
	CHECK(try_send_transfer(rmpp, TRANSFER(3), TO(.timeout_ms = 1, .sl = 1)) < 0);
	expect_dropped(port, agent);
	expect_no_entry(rmpp);
	round_trip(port, agent, MAD());
}

TEST_EACH(reply_is_lost_on_an_error_of, calls)
{
	struct port *port = tapped_port();

	dev_fail_call(NEAR, row->call, 1);
	wire_send(port, MAD());
	expect_silence(port);
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_CALLS_FAILED), 1);
}

TEST(refused_retry_is_a_timeout)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);

	dev_fail_call(NEAR, VFAB_CALL_POST_SEND, 2);
	send_request(port, agent, MAD(), .timeout_ms = 10, .retries = 5);
	expect_timeout(agent, 1);
	expect_dropped(port, agent);
}

TEST(refused_queued_send_holds_up_no_other)
{
	struct port *port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);
	struct agent agent = agent_open(port);

	for (int tid = 0; tid < SEND_QUEUE_SIZE + 3; tid++)
		agent_send(agent, MAD(.tid = tid));
	dev_fail_call(NEAR, VFAB_CALL_POST_SEND, 1);
	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);
	for (int tid = 0; tid < SEND_QUEUE_SIZE + 3; tid++)
		if (tid != SEND_QUEUE_SIZE)
			CHECK_EQ(wire_recv(port).mad.b[MAD_TID + 7], tid);
	expect_silence(port);
}

TEST(refused_segment_is_left_to_the_timer)
{
	struct transfer *transfer = TRANSFER(2);
	struct port *port = tapped_port();

	start_transfer(port, rmpp_agent(port), transfer);
	expect_nothing_new(port, transfer);
	dev_fail_call(NEAR, VFAB_CALL_POST_SEND, 1);
	wire_send(port, ACK(transfer, 1, 2));
	expect_segments(port, transfer, 2);
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_CALLS_FAILED), 1);
}

TEST(refused_receive_buffers_are_posted_later)
{
	struct port *port;

	stock_fault("goes deaf when refills keep failing");
	port = tapped_port();
	/* Were one buffer lost each time, the queue would run dry. */
	while (dev_stat(NEAR, VFAB_STAT_RX_PACKETS) < 700) {
		dev_fail_call(NEAR, VFAB_CALL_POST_RECV, 1);
		wire_drain(port, NULL);
		sleep_ms(1);
	}
	CHECK_GE(dev_stat(NEAR, VFAB_STAT_CALLS_FAILED), 1);
	dev_fail_call(NEAR, VFAB_CALL_POST_RECV, 0);
	exercise_qp1(port);
}

static void wait_until_rebuilt(struct port *port, uint8_t class)
{
	struct packet reply;

	WAIT_UNTIL(!wire_try_send(port, MAD(.class = class), FROM()) &&
		   wire_try_recv(port, &reply, 1000));
	while (wire_try_recv(port, &reply, QUIET_MS))
		;
}

TEST_EACH(broken_qp_is_rebuilt, qps)
{
	struct agent agent;
	struct port *port;

	stock_fault("never rebuilds a QP");
	port = tapped_port();
	agent = agent_open(port, .qp = row->qp);
	for (int round = 0; round < 3; round++) {
		struct mad waiting = send_request(port, agent, MAD(.class = row->class,
								   .attr = ATTR_SM_INFO));

		port_break_qp(port, row->qp);
		wait_until_rebuilt(port, row->class);
		answer_request(port, agent, &waiting);
	}
	exercise_port(port);
}

TEST(every_send_in_a_broken_qp_has_an_outcome)
{
	bool reported[200] = {};
	struct agent agent;
	struct port *port;

	stock_fault("never rebuilds a QP");
	port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);
	agent = agent_open(port);
	for (size_t tid = 0; tid < ARRAY_SIZE(reported); tid++)
		agent_send(agent, MAD(.tid = tid), .timeout_ms = 10);
	port_break_qp(port, 1);
	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);

	for (size_t i = 0; i < ARRAY_SIZE(reported); i++) {
		struct entry report = agent_read(agent);

		CHECK_EQ(report.hdr.status, ETIMEDOUT);
		CHECK(!reported[tid_low(&report.mad)]);
		reported[tid_low(&report.mad)] = true;
	}
	expect_no_entry(agent);
	wait_until_rebuilt(port, CLASS_PLAIN);
	exercise_qp1(port);
}

TEST(long_backlog_fails_when_the_qp_cannot_be_rebuilt)
{
	const uint32_t count = 8 * SEND_QUEUE_SIZE;
	struct agent agent;
	struct port *port;

	stock_fault("never rebuilds a QP");
	port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);
	agent = agent_open(port);
	for (uint32_t tid = 0; tid < count; tid++)
		agent_send(agent, MAD(.tid = tid), .timeout_ms = LONG_MS);
	/* The first call moves the QP to the error state, and may fail. The second resets it. */
	dev_fail_call(NEAR, VFAB_CALL_MODIFY_QP, 2);
	port_break_qp(port, 1);

	for (uint32_t i = 0; i < count; i++)
		CHECK_EQ(agent_read(agent).hdr.status, ETIMEDOUT);
	expect_no_entry(agent);
}

TEST(rebuild_is_tried_again_after_a_failure)
{
	struct port *port;

	stock_fault("never rebuilds a QP");
	port = tapped_port();
	for (uint32_t nth = 1; nth <= 3; nth++) {
		dev_fail_call(NEAR, VFAB_CALL_MODIFY_QP, nth);
		port_break_qp(port, 1);
		wait_until_rebuilt(port, CLASS_PLAIN);
		CHECK_EQ(dev_stat(NEAR, VFAB_STAT_CALLS_FAILED), nth);
	}
	exercise_qp1(port);
}
