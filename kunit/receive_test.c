// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A MAD arrives: validation, the driver, the agent, the automatic reply. */
#include "rig.h"

static void malformed_is_dropped_first(struct kunit *test)
{
	static const struct {
		const char *name, *mad;
		u32 qpn, byte_len;
		enum ib_wc_status status;
	} rows[] = {
		{ "error completion", "01 09 01 01", 1, 296, IB_WC_LOC_LEN_ERR },
		{ "shorter than a GRH", "01 09 01 01", 1, 39 },
		{ "base version 0", "00 09 01 01", 1, 296 },
		{ "base version 2", "02 09 01 01", 1, 296 },
		{ "Omni-Path base version", "80 09 01 01", 1, 296 },
		{ "LID-routed SMP on QP1", "01 01 01 01", 1, 296 },
		{ "directed SMP on QP1", "01 81 01 01 @32 ffff ffff", 1, 296 },
		{ "GMP on QP0", "01 09 01 01", 0, 296 },
		{ "CM Get of a REQ", "01 07 02 01 @16 0010", 1, 296 },
	};
	struct rig *rig = rig_start(test);

	plain_client(rig, GET);
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct mock_packet packet = packet_of(rig, hex(rig, "%s", rows[i].mad));

		packet.qpn = rows[i].qpn;
		packet.byte_len = rows[i].byte_len;
		packet.status = rows[i].status;
		arrive_packet(rig, &packet);
		rig_settle(rig);
		KUNIT_ASSERT_EQ_MSG(test, rig->driver_calls, 0, "%s", rows[i].name);
	}
}

static void cm_class_port_info_passes(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *cm = client_new(rig, .mgmt_class = 0x07, .version = 2,
				       .methods = GET | SEND);
	struct bytes *get = hex(rig, "01 07 02 01 @16 0001");
	struct bytes *req = hex(rig, "01 07 02 03 @16 0010");

	arrive(rig, get);
	arrive(rig, req);
	expect_received(cm, get, NULL);
	expect_received(cm, req, NULL);
}

/* A packet in which no address field has its usual value. */
static void arrive_from_afar(struct rig *rig, const struct bytes *mad, const struct ib_grh *grh)
{
	struct mock_packet packet = packet_of(rig, mad);

	packet.slid = 0x0456;
	packet.src_qp = 0x789;
	packet.sl = 5;
	packet.path_bits = 3;
	packet.pkey_index = 2;
	packet.grh = grh;
	arrive_packet(rig, &packet);
}

static void expect_from_afar(struct kunit *test, const struct ib_wc *wc)
{
	KUNIT_EXPECT_EQ(test, wc->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc->slid, 0x0456);
	KUNIT_EXPECT_EQ(test, wc->src_qp, 0x789);
	KUNIT_EXPECT_EQ(test, wc->sl, 5);
	KUNIT_EXPECT_EQ(test, wc->dlid_path_bits, 3);
	KUNIT_EXPECT_EQ(test, wc->pkey_index, 2);
	KUNIT_EXPECT_EQ(test, wc->byte_len, 296);
}

static void expect_to_afar(struct kunit *test, const struct mock_send *send)
{
	KUNIT_EXPECT_EQ(test, send->qpn, 1);
	KUNIT_EXPECT_EQ(test, send->remote_qpn, 0x789);
	KUNIT_EXPECT_EQ(test, send->pkey_index, 2);
	KUNIT_EXPECT_EQ(test, rdma_ah_get_dlid(&send->ah), 0x0456);
	KUNIT_EXPECT_EQ(test, rdma_ah_get_sl(&send->ah), 5);
	KUNIT_EXPECT_EQ(test, rdma_ah_get_path_bits(&send->ah), 3);
}

static void message_fields(struct kunit *test)
{
	struct rig *rig = rig_start(test, .lmc = 2);
	struct client *c = plain_client(rig, GET);
	struct ib_grh *grh = peer_grh(rig, PEER_GUID, 1);
	struct ib_mad_recv_wc *message;

	arrive_from_afar(rig, plain_mad(rig, 0x01, 7, 7), grh);
	message = expect_received(c, plain_mad(rig, 0x01, 7, 7), NULL)->message;
	rig_settle(rig);

	expect_from_afar(test, message->wc);
	KUNIT_EXPECT_EQ(test, message->wc->wc_flags, IB_WC_GRH);
	KUNIT_EXPECT_MEMEQ(test, message->recv_buf.grh, grh, sizeof(*grh));
	KUNIT_EXPECT_EQ(test, message->mad_len, 256);
	KUNIT_EXPECT_EQ(test, message->mad_seg_size, 256);
	KUNIT_EXPECT_TRUE(test, list_is_singular(&message->rmpp_list));
	KUNIT_EXPECT_PTR_EQ(test, message->rmpp_list.next, &message->recv_buf.list);
}

/* More than the receive queue holds: kept messages must not use it up. */
static void kept_messages_stay_intact(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, SEND);
	struct bytes *mad = plain_mad(rig, 0x03, 0, 0);
	struct ib_mad_hdr *hdr = (void *)mad;
	struct ib_qp_attr attr;
	struct event *event;
	u32 count, i;

	mock_query_qp(rig->mock, 1, &attr);
	count = min(attr.cap.max_recv_wr, 1024) + 16;
	for (i = 0; i < count; i++) {
		hdr->tid = cpu_to_be64(i);
		arrive(rig, mad);
	}
	for (i = 0; i < count; i++)
		next_event(c);

	i = 0;
	list_for_each_entry(event, &c->seen_events, list) {
		hdr->tid = cpu_to_be64(i++);
		KUNIT_ASSERT_NOT_NULL(test, event->message->recv_buf.grh);
		expect_bytes(rig, event->message->recv_buf.mad, mad, 256);
	}
}

static void driver_arguments(struct kunit *test)
{
	struct rig *rig = rig_start(test, .lmc = 2);
	struct driver_call *call = &rig->driver_call;

	/* The first reply must leave nothing in the second call's output. */
	rig->driver_result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	rig->driver_reply = plain_mad(rig, 0x81, 1, 1);
	for (int i = 1; i <= 2; i++) {
		arrive_from_afar(rig, plain_mad(rig, 0x01, 1, 1), NULL);
		expect_to_afar(test, expect_sent(rig, rig->driver_reply));
		KUNIT_EXPECT_EQ(test, rig->driver_calls, i);
		KUNIT_EXPECT_TRUE(test, call->out_was_zero);
	}
	expect_bytes(rig, &call->in, plain_mad(rig, 0x01, 1, 1), 256);
	expect_from_afar(test, &call->wc);
	KUNIT_EXPECT_EQ(test, call->flags, 0);
	KUNIT_EXPECT_EQ(test, call->port, 1);
	KUNIT_EXPECT_TRUE(test, call->has_grh);
	KUNIT_EXPECT_EQ(test, call->out_size, 256);
	KUNIT_EXPECT_EQ(test, call->out_pkey_index, 0);
}

enum fate { CONSUMED, DRIVER_REPLIES, ROUTED_OR_REFUSED, ROUTED_OR_DROPPED };

static const struct driver_result {
	const char *name;
	int result;
	enum fate fate;
} driver_results[] = {
	{ "success", 1, ROUTED_OR_REFUSED },
	{ "reply", 3, DRIVER_REPLIES },
	{ "consumed", 5, CONSUMED },
	{ "consumed and reply", 7, CONSUMED },
	{ "failure", 0, ROUTED_OR_DROPPED },
	{ "reply without success", 2, ROUTED_OR_DROPPED },
	{ "-EINVAL", -EINVAL, ROUTED_OR_DROPPED },
};
KUNIT_ARRAY_PARAM_DESC(driver_result, driver_results, name);

static void driver_decides(struct kunit *test)
{
	const struct driver_result *row = test->param_value;
	struct rig *rig = rig_start(test);
	struct client *getter = plain_client(rig, GET);

	rig->driver_result = row->result;
	rig->driver_reply = plain_mad(rig, 0x81, 9, 9);
	arrive(rig, plain_mad(rig, 0x01, 1, 1));
	arrive(rig, hex(rig, "01 09 01 02"));

	if (row->fate == DRIVER_REPLIES) {
		expect_sent(rig, rig->driver_reply);
		expect_sent(rig, rig->driver_reply);
	} else if (row->fate != CONSUMED) {
		expect_received(getter, plain_mad(rig, 0x01, 1, 1), NULL);
	}
	if (row->fate == ROUTED_OR_REFUSED)
		expect_sent(rig, hex(rig, "01 09 01 81 000c"));
}

static void driver_sees_responses(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = client_send(c, plain_get(c, 1), FOREVER_MS, 0);

	rig->driver_result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	arrive(rig, plain_answer(c, 1));
	client_cancel(c, buf);
	KUNIT_EXPECT_EQ(test, rig->driver_calls, 1);
}

static void send_trap_from_driver(struct rig *rig)
{
	struct client *c = list_first_entry(&rig->clients, struct client, list);

	KUNIT_EXPECT_EQ(rig->test, ib_post_send_mad(c->unposted[0], NULL), 0);
	c->unposted[0] = NULL;
}

static void driver_may_post(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .no_request = true, .no_recv_handler = true);
	struct ib_mad_send_buf *buf = client_mad(c, plain_mad(rig, 0x05, 0, 1), 0, 0);

	rig->in_driver = send_trap_from_driver;
	arrive(rig, plain_mad(rig, 0x03, 0, 2));
	expect_sent(rig, plain_mad(rig, 0x05, 0, 1));
	expect_completed(c, buf, IB_WC_SUCCESS);
}

static void only_get_and_set_are_refused(struct kunit *test)
{
	struct rig *rig = rig_start(test, .no_process_mad = true, .lmc = 2);
	struct bytes *refusal = hex(rig, "01 09 01 81 000c 0000 00000005 00000006 ff10 0000 %s",
				    "00000000 c0ffee @255 5a");

	client_new(rig, .no_request = true);
	plain_client(rig, 0);
	for (int method = 0; method < 0x100; method++)
		arrive_from_afar(rig, plain_mad(rig, method, 5, 6), NULL);
	expect_to_afar(test, expect_sent(rig, refusal));
	expect_to_afar(test, expect_sent(rig, refusal));
}

static void unclaimed_smps_are_refused(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct mock_send *send;

	arrive(rig, hex(rig, "01 01 01 01 @16 0020"));
	KUNIT_EXPECT_EQ(test, expect_sent(rig, hex(rig, "01 01 01 81 000c @16 0020"))->qpn, 0);

	arrive(rig, hex(rig, "01 81 01 02 0000 0101 @16 0020 @32 ffff ffff @129 07"));
	send = expect_sent(rig, hex(rig, "01 81 01 81 800c 0101 @16 0020 @32 ffff ffff %s",
				    "@129 07 @193 01"));
	KUNIT_EXPECT_EQ(test, send->qpn, 0);
	KUNIT_EXPECT_EQ(test, send->remote_qpn, 0);
}

static void reply_turns_the_grh_round(struct kunit *test)
{
	struct rig *rig = rig_start(test, .lmc = 2);

	for (int i = 0; i < MOCK_GIDS; i++) {
		const struct ib_global_route *route;
		struct mock_send *send;

		arrive_from_afar(rig, hex(rig, "01 09 01 01"), peer_grh(rig, PEER_GUID + i, i));
		send = expect_sent(rig, hex(rig, "01 09 01 81 000c"));
		expect_to_afar(test, send);
		route = rdma_ah_read_grh(&send->ah);
		KUNIT_EXPECT_EQ(test, rdma_ah_get_ah_flags(&send->ah), IB_AH_GRH);
		KUNIT_EXPECT_EQ(test, be64_to_cpu(route->dgid.global.interface_id), PEER_GUID + i);
		KUNIT_EXPECT_EQ(test, route->sgid_index, i);
		KUNIT_EXPECT_EQ(test, route->traffic_class, 0x12);
		KUNIT_EXPECT_EQ(test, route->flow_label, 0x34567);
		KUNIT_EXPECT_EQ(test, route->hop_limit, 255);
	}
}

/* Each differs from the one before in one field, which a kept handle would miss. */
static void replies_follow_each_address(struct kunit *test)
{
	struct rig *rig = rig_start(test, .lmc = 2);
	struct mock_packet packet = packet_of(rig, hex(rig, "01 09 01 01"));

	for (int i = 0; i < 12; i++) {
		struct mock_send *send;

		packet.slid += i % 3 == 0 ? 0x100 : 0;
		packet.sl += i % 3 == 1;
		packet.path_bits ^= i % 3 == 2;
		arrive_packet(rig, &packet);
		send = expect_sent(rig, hex(rig, "01 09 01 81 000c"));
		KUNIT_EXPECT_EQ(test, rdma_ah_get_dlid(&send->ah), packet.slid);
		KUNIT_EXPECT_EQ(test, rdma_ah_get_sl(&send->ah), packet.sl);
		KUNIT_EXPECT_EQ(test, rdma_ah_get_path_bits(&send->ah), packet.path_bits);
	}
}

static void trap_repress_is_not_claimed(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, BIT(0x05) | BIT(0x07));

	arrive(rig, plain_mad(rig, 0x07, 0, 1));
	arrive(rig, plain_mad(rig, 0x05, 0, 2));
	expect_received(c, plain_mad(rig, 0x05, 0, 2), NULL);
}

static struct kunit_case receive_cases[] = {
	KUNIT_CASE(malformed_is_dropped_first),
	KUNIT_CASE(cm_class_port_info_passes),
	KUNIT_CASE(message_fields),
	KUNIT_CASE(kept_messages_stay_intact),
	KUNIT_CASE(driver_arguments),
	KUNIT_CASE_PARAM(driver_decides, driver_result_gen_params),
	KUNIT_CASE(driver_sees_responses),
	KUNIT_CASE(driver_may_post),
	KUNIT_CASE(only_get_and_set_are_refused),
	KUNIT_CASE(unclaimed_smps_are_refused),
	KUNIT_CASE(reply_turns_the_grh_round),
	KUNIT_CASE(replies_follow_each_address),
	KUNIT_CASE(trap_repress_is_not_claimed),
	{}
};

RIG_SUITE("mad-receive", receive_cases);
