// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Omni-Path ports: MADs of up to 2,048 bytes, and P_Keys chosen by the driver. */
#include "rig.h"

static struct ib_mad_send_buf *long_mad(struct client *c, const struct bytes *mad, int len)
{
	struct ib_mad_send_buf *buf;

	buf = client_own(c, ib_create_send_mad(c->agent, c->agent->qp->qp_num, 1, 0, 24, len - 24,
					       GFP_KERNEL, 0x80));
	KUNIT_EXPECT_NULL(c->rig->test, memchr_inv(buf->mad, 0, 2048));
	memcpy(buf->mad, mad, 2048);
	buf->ah = c->ah;
	return buf;
}

static void arrive_long(struct rig *rig, const struct bytes *mad, int len)
{
	struct mock_packet packet = packet_of(rig, mad);

	packet.byte_len = 40 + len;
	packet.pkey_index = 1;
	arrive_packet(rig, &packet);
}

static struct mock_send *expect_long(struct rig *rig, const struct bytes *mad, int len)
{
	struct mock_send *send = next_sent(rig);

	KUNIT_ASSERT_EQ(rig->test, send->len, len);
	expect_bytes(rig, send->mad, mad, len);
	return send;
}

static void sent_length(struct kunit *test)
{
	static const int lengths[] = { 32, 256, 1000, 2048 };
	struct rig *rig = rig_start(test, .kind = MOCK_OPA);
	struct bytes *mad = hex(rig, "80 09 80 03 @31 11 @255 22 @999 33 @2047 44");
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf;

	for (int i = 0; i < ARRAY_SIZE(lengths); i++) {
		buf = client_post(c, long_mad(c, mad, lengths[i]));
		expect_long(rig, mad, lengths[i]);
		expect_completed(c, buf, IB_WC_SUCCESS);
	}
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_send_mad(c->agent, 1, 0, 0, 24, 2025,
							 GFP_KERNEL, 0x80)), -EINVAL);
}

/* hfi1 writes base version 0x80 into a buffer that it made for version 1. */
static void argument_decides_the_size(struct kunit *test)
{
	struct rig *rig = rig_start(test, .kind = MOCK_OPA);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf;

	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_send_mad(c->agent, 1, 0, 0, 24, 233,
							 GFP_KERNEL, 1)), -EINVAL);
	buf = client_mad(c, hex(rig, "01 09 80 05"), 0, 0);
	*(u8 *)buf->mad = 0x80;
	client_post(c, buf);
	expect_sent(rig, hex(rig, "80 09 80 05"));
	expect_completed(c, buf, IB_WC_SUCCESS);
}

static void received_length(struct kunit *test)
{
	struct rig *rig = rig_start(test, .kind = MOCK_OPA);
	struct bytes *mad = hex(rig, "80 09 01 03 @1499 77");
	struct client *c = plain_client(rig, SEND);
	struct ib_mad_recv_wc *message;

	rig->driver_pkey_index = 2;
	arrive_long(rig, mad, 1500);
	message = expect_received(c, mad, NULL)->message;
	KUNIT_EXPECT_EQ(test, message->mad_len, 1500);
	KUNIT_EXPECT_EQ(test, message->mad_seg_size, 2048);
	KUNIT_EXPECT_EQ(test, message->wc->pkey_index, 1);
	expect_bytes(rig, message->recv_buf.mad, mad, 1500);
	KUNIT_EXPECT_EQ(test, rig->driver_call.out_size, 2048);
	KUNIT_EXPECT_TRUE(test, rig->driver_call.out_was_zero);

	arrive(rig, plain_mad(rig, 0x03, 0, 1));
	message = expect_received(c, plain_mad(rig, 0x03, 0, 1), NULL)->message;
	KUNIT_EXPECT_EQ(test, message->mad_len, 256);
	KUNIT_EXPECT_EQ(test, message->mad_seg_size, 256);
}

static void driver_reply(struct kunit *test)
{
	struct rig *rig = rig_start(test, .kind = MOCK_OPA);

	rig->driver_result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	rig->driver_pkey_index = 2;
	rig->driver_reply_size = 700;
	rig->driver_reply = hex(rig, "80 04 80 81 @699 55");
	arrive_long(rig, hex(rig, "80 04 80 01"), 64);
	KUNIT_EXPECT_EQ(test, expect_long(rig, rig->driver_reply, 700)->pkey_index, 2);

	rig->driver_reply = hex(rig, "01 04 01 81 @255 66");
	arrive_long(rig, hex(rig, "01 04 01 01"), 256);
	KUNIT_EXPECT_EQ(test, expect_sent(rig, rig->driver_reply)->pkey_index, 2);
}

static void refusal_is_headers_only(struct kunit *test)
{
	static const struct {
		const char *request, *refusal;
		int len;
	} rows[] = {
		{ "80 09 80 01", "80 09 80 81 000c", 24 },
		{ "80 01 80 01 @31 11", "80 01 80 81 000c @31 11", 32 },
		{ "80 81 80 01 0000 0101 @32 ffffffff ffffffff",
		  "80 81 80 81 800c 0101 @32 ffffffff ffffffff @105 01", 176 },
		{ "01 09 01 01 @255 11", "01 09 01 81 000c @255 11", 256 },
	};
	struct rig *rig = rig_start(test, .kind = MOCK_OPA);

	rig->driver_pkey_index = 2;
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct mock_send *send;

		arrive_long(rig, hex(rig, "%s", rows[i].request), 256);
		send = expect_long(rig, hex(rig, "%s", rows[i].refusal), rows[i].len);
		KUNIT_EXPECT_EQ(test, send->pkey_index, 2);
	}
}

static void local_smp(struct kunit *test)
{
	struct rig *rig = rig_start(test, .kind = MOCK_OPA);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);
	struct ib_mad_send_buf *buf;
	struct event *answer;

	rig->driver_result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	rig->driver_pkey_index = 2;
	rig->driver_reply_size = 900;
	rig->driver_reply = hex(rig, "80 81 80 81 8000 0100 @899 55");
	buf = client_post(c, long_mad(c, hex(rig, "80 81 80 01 @32 ffffffff ffffffff"), 300));
	answer = expect_received(c, rig->driver_reply, buf);
	expect_completed(c, buf, IB_WC_SUCCESS);

	KUNIT_EXPECT_EQ(test, rig->driver_call.wc.byte_len, 340);
	KUNIT_EXPECT_EQ(test, rig->driver_call.wc.pkey_index, 1);
	KUNIT_EXPECT_EQ(test, rig->driver_call.wc.slid, 0xffff);
	KUNIT_EXPECT_EQ(test, answer->wc.pkey_index, 2);
	KUNIT_EXPECT_EQ(test, answer->message->mad_len, 900);
	KUNIT_EXPECT_EQ(test, answer->message->mad_seg_size, 2048);
	expect_bytes(rig, answer->message->recv_buf.mad, rig->driver_reply, 900);
}

static void source_lid_must_fit_16_bits(struct kunit *test)
{
	struct rig *rig = rig_start(test, .kind = MOCK_OPA);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);
	struct bytes *smp = hex(rig, "80 81 80 01 0000 0001 @32 00010000 ffffffff @41 01");

	KUNIT_EXPECT_EQ(test, client_try_post(c, long_mad(c, smp, 256)), -EINVAL);
}

static struct kunit_case opa_cases[] = {
	KUNIT_CASE(sent_length),
	KUNIT_CASE(argument_decides_the_size),
	KUNIT_CASE(received_length),
	KUNIT_CASE(driver_reply),
	KUNIT_CASE(refusal_is_headers_only),
	KUNIT_CASE(local_smp),
	KUNIT_CASE(source_lid_must_fit_16_bits),
	{}
};

RIG_SUITE("mad-omni-path", opa_cases);
