// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Deliberate differences from the stock layer, but for RMPP, flow control and switches. */
#include "rig.h"

static void answered_send_succeeds_whatever_follows(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = held_get(c, FOREVER_MS, 0);

	arrive(rig, plain_answer(c, 1));
	expect_received(c, plain_answer(c, 1), buf);
	KUNIT_EXPECT_EQ(test, client_modify(c, buf, 0), -EINVAL);
	client_start_unregister(c);
	rig_expect_quiet(rig);
	complete_send(rig, 1, IB_WC_SUCCESS);
	expect_completed(c, buf, IB_WC_SUCCESS);
}

static void answer_must_come_by_the_same_port(struct kunit *test)
{
	struct rig *rig = rig_start(test, .two_ports = true);
	struct client *c = plain_client(rig, 0);
	struct client *last = client_new(rig, .port = 2, .mgmt_class = PLAIN_CLASS, .version = 1,
					 .methods = SEND);
	struct ib_mad_send_buf *buf = client_send(c, plain_get(c, 1), FOREVER_MS, 0);
	struct mock_packet packet = packet_of(rig, plain_answer(c, 1));

	packet.port = 2;
	arrive_packet(rig, &packet);
	packet.mad = plain_mad(rig, 0x03, 0, 0);
	arrive_packet(rig, &packet);
	expect_received(last, NULL, NULL);
	client_cancel(c, buf);
}

static void matches_without_query_ah(struct kunit *test)
{
	struct rig *rig = rig_start(test, .no_query_ah = true, .lmc = 2);
	struct client *c = plain_client(rig, 0);
	struct mock_packet packet = packet_of(rig, plain_answer(c, 1));

	packet.path_bits = 3;
	for (int gid_index = NO_GRH; gid_index <= 0; gid_index++) {
		struct ib_mad_send_buf *buf;

		c->ah = client_ah(c, PEER_LID, 3, gid_index);
		buf = client_send(c, plain_get(c, 1), FOREVER_MS, 0);
		packet.grh = gid_index == NO_GRH ? NULL : peer_grh(rig, PEER_GUID, gid_index);
		arrive_packet(rig, &packet);
		expect_answer(c, plain_answer(c, 1), buf);
	}
}

static void class_0_reaches_no_subnet_manager(struct kunit *test)
{
	struct rig *rig = rig_start(test);

	client_new(rig, .qp0 = true, .mgmt_class = 0x81, .version = 1, .methods = GET);
	arrive(rig, hex(rig, "01 00 01 01"));
	expect_sent(rig, hex(rig, "01 00 01 81 000c"));
}

static void short_packet_shows_no_earlier_bytes(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, SEND);
	struct bytes *dirty = hex(rig, "01 09 01 06"), *clean = hex(rig, "01 09 01 03 @63 11");
	struct mock_packet packet = packet_of(rig, clean);
	struct ib_qp_attr attr;

	/* Unclaimed, so that each receive buffer is used once and then recycled. */
	memset(&dirty->at[24], 0xee, 232);
	mock_query_qp(rig->mock, 1, &attr);
	for (int i = 0; i < attr.cap.max_recv_wr + 64; i++)
		arrive(rig, dirty);
	packet.byte_len = 40 + 64;
	arrive_packet(rig, &packet);
	expect_received(c, clean, NULL);
}

static void timeouts_are_never_early(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	ktime_t due[64];

	for (int i = 0; i < ARRAY_SIZE(due); i++) {
		int timeout_ms = 1 + i * 7 % 29;
		struct ib_mad_send_buf *buf = client_mad(c, plain_get(c, i), timeout_ms, 0);

		due[i] = ktime_add_ms(ktime_get(), timeout_ms);
		client_post(c, buf);
		next_sent(rig);
	}
	for (int i = 0; i < ARRAY_SIZE(due); i++) {
		struct event *done = expect_completed(c, NULL, IB_WC_RESP_TIMEOUT_ERR);

		KUNIT_EXPECT_GE(test, done->time, due[done->mad[15]]);
	}
}

/* The memory checker is the judge: the handle is freed while the queue is full. */
static void trap_never_uses_a_destroyed_handle(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *filler = plain_client(rig, 0);
	struct client *c = client_new(rig, .no_request = true, .no_recv_handler = true);
	u32 held = client_fill_send_queue(filler);
	struct mock_send *send;

	client_post_trap(c, plain_mad(rig, 0x05, 0, 1));
	mock_release_sends(rig->mock);
	expect_completions(filler, held, IB_WC_SUCCESS);
	expect_completed(c, NULL, IB_WC_SUCCESS);
	send = expect_sent(rig, plain_mad(rig, 0x05, 0, 1));
	KUNIT_EXPECT_EQ(test, rdma_ah_get_dlid(&send->ah), PEER_LID);
}

static void local_message_keeps_its_completion(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);
	struct ib_mad_send_buf *buf;
	struct event *answer;

	rig->driver_result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	rig->driver_reply = hex(rig, "01 81 01 81 8000 0100");
	buf = client_post(c, client_mad(c, hex(rig, "01 81 01 01 @32 ffff ffff"), 0, 0));
	answer = expect_received(c, rig->driver_reply, buf);
	expect_completed(c, buf, IB_WC_SUCCESS);
	client_unregister(c);
	KUNIT_EXPECT_MEMEQ(test, answer->message->wc, &answer->wc, sizeof(answer->wc));
}

/* The error reply to an SMP of no hops stays in the port, and goes where its TID says. */
static void client_never_sees_a_buffer_of_the_layer(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);

	arrive(rig, hex(rig, "01 81 01 01 0000 0000 %08x @32 ffff ffff", c->hi_tid));
	expect_received(c, hex(rig, "01 81 01 81 800c 0000 %08x @32 ffff ffff", c->hi_tid), NULL);
}

static void smps_pass_a_sleeping_handler(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, SEND);

	c->gate_shut[EVENT_RECEIVED] = true;
	arrive(rig, plain_mad(rig, 0x03, 0, 1));
	expect_received(c, NULL, NULL);
	arrive(rig, hex(rig, "01 01 01 01"));
	expect_sent(rig, hex(rig, "01 01 01 81 000c"));
}

static void unregister_passes_a_sleeping_handler(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *slow = plain_client(rig, 0), *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = client_send(c, plain_get(c, 1), FOREVER_MS, 0);

	slow->gate_shut[EVENT_COMPLETED] = true;
	expect_completed(slow, client_send(slow, plain_get(slow, 1), 1, 0), IB_WC_RESP_TIMEOUT_ERR);
	client_start_unregister(c);
	KUNIT_ASSERT_NE(test, wait_for_completion_timeout(&c->unregistered, PATIENCE), 0);
	expect_completed(c, buf, IB_WC_WR_FLUSH_ERR);
}

static void broken_qp_is_rebuilt(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = client_send(c, plain_get(c, 1), FOREVER_MS, 0);

	for (int i = 0; i < 3; i++) {
		mock_break_qp(rig->mock, 0);
		mock_break_qp(rig->mock, 1);
		rig_settle(rig);
		expect_completed(c, client_send(c, plain_get(c, 2), 0, 0), IB_WC_SUCCESS);
	}
	arrive(rig, plain_answer(c, 1));
	expect_answer(c, plain_answer(c, 1), buf);
}

static struct kunit_case difference_cases[] = {
	KUNIT_CASE(answered_send_succeeds_whatever_follows),
	KUNIT_CASE(answer_must_come_by_the_same_port),
	KUNIT_CASE(matches_without_query_ah),
	KUNIT_CASE(class_0_reaches_no_subnet_manager),
	KUNIT_CASE(short_packet_shows_no_earlier_bytes),
	KUNIT_CASE(timeouts_are_never_early),
	KUNIT_CASE(trap_never_uses_a_destroyed_handle),
	KUNIT_CASE(local_message_keeps_its_completion),
	KUNIT_CASE(client_never_sees_a_buffer_of_the_layer),
	KUNIT_CASE(smps_pass_a_sleeping_handler),
	KUNIT_CASE(unregister_passes_a_sleeping_handler),
	KUNIT_CASE(broken_qp_is_rebuilt),
	{}
};

RIG_SUITE("madrigal-differences", difference_cases);
