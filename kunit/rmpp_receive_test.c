// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The RMPP receiver, with the case playing the sender. */
#include <linux/prandom.h>

#include "transfer.h"

static void acks_on_the_wire(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 450);
	struct mock_packet packet = packet_of(t->rig, segment(t, 1));
	struct mock_send *send;

	packet.src_qp = 0x789;
	packet.pkey_index = 2;
	packet.sl = 5;
	arrive_packet(t->rig, &packet);
	send = expect_sent(t->rig, sa_mad(t, GET_MULTI_RESP, "01 02 01 00 00000001 00000041"));
	KUNIT_EXPECT_EQ(test, send->remote_qpn, 0x789);
	KUNIT_EXPECT_EQ(test, send->pkey_index, 2);
	KUNIT_EXPECT_EQ(test, rdma_ah_get_dlid(&send->ah), PEER_LID);
	KUNIT_EXPECT_EQ(test, rdma_ah_get_sl(&send->ah), 5);

	packet.sl = 6;
	for (u32 n = 2; n <= 3; n++) {
		packet.mad = segment(t, n);
		arrive_packet(t->rig, &packet);
	}
	expect_sent(t->rig, sa_mad(t, GET_MULTI_RESP, "01 02 01 00 00000003 00000041"));
	KUNIT_EXPECT_EQ(test, expect_message(t, NULL)->message->wc->sl, 5);
}

static void length_of_a_single_segment(struct kunit *test)
{
	static const struct {
		const char *rmpp_header;
		int mad_len;
	} rows[] = {
		{ "01 01 07 00 00000001 00000014", 56 },
		{ "01 01 07 00 00000001 00000054", 120 },
		{ "01 01 07 00 00000001 000000dc", 256 },
		{ "01 01 07 00 00000001 000000dd", 256 },
		{ "01 01 07 00 00000001 ffffffff", 256 },
	};
	struct transfer *t = transfer_start(test, GET_MULTI, 0);

	for (int i = 0; i < ARRAY_SIZE(rows); i++, t->low_tid++) {
		struct bytes *mad = sa_mad(t, GET_MULTI, rows[i].rmpp_header);

		arrive(t->rig, mad);
		expect_ack(t, 1, 1);
		KUNIT_EXPECT_EQ(test, expect_received(t->client, mad, NULL)->message->mad_len,
				rows[i].mad_len);
	}
}

static void first_length_is_ignored(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 250);

	arrive(t->rig, sa_mad(t, GET_MULTI, "01 01 03 00 00000001 7fffffff"));
	arrive_segments(t, 2, 2);
	expect_ack(t, 1, 65);
	expect_ack(t, 2, 65);
	KUNIT_EXPECT_EQ(test, expect_received(t->client, NULL, NULL)->message->mad_len, 306);
}

static void omni_path_message(struct kunit *test)
{
	static const char *const headers[] = {
		"01 01 03 00 00000001 000007f8", "01 01 05 00 00000002 0000001c",
	};
	struct rig *rig = rig_start(test, .kind = MOCK_OPA);
	struct transfer *t = transfer_of(sa_client(rig, BIT(GET_MULTI)), GET_MULTI, 0);
	struct ib_mad_recv_wc *message;

	for (int i = 0; i < 2; i++) {
		struct bytes *mad = sa_mad(t, GET_MULTI, headers[i]), *reply = ack(t, i + 1, 65);
		struct mock_packet packet = packet_of(rig, mad);

		mad->at[0] = 0x80;
		mad->at[2047] = 0x11;
		reply->at[0] = 0x80;
		packet.byte_len = 40 + 2048;
		arrive_packet(rig, &packet);
		expect_sent(rig, reply);
	}
	message = expect_received(t->client, NULL, NULL)->message;
	KUNIT_EXPECT_EQ(test, message->mad_len, 2056);
	KUNIT_EXPECT_EQ(test, message->mad_seg_size, 2048);
	KUNIT_EXPECT_EQ(test, message->recv_buf.opa_mad->data[2023], 0x11);
}

static void window_grows_at_its_end(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 130 * 200);

	arrive_segments(t, 1, 130);
	expect_ack(t, 1, 65);
	expect_ack(t, 65, 129);
	expect_ack(t, 129, 193);
	expect_whole(t, 193, NULL);
}

static void beyond_the_window_is_not_kept(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 66 * 200);

	t->rig->ignore_send = is_repeat;
	arrive_first(t);
	arrive_segments(t, 66, 66);
	arrive_segments(t, 2, 65);
	expect_ack(t, 65, 129);
	rig_expect_quiet(t->rig);
	arrive_segments(t, 66, 66);
	expect_whole(t, 129, NULL);
}

static void acknowledged_segments_are_acked_again(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 4 * 200);

	arrive_segments(t, 1, 3);
	expect_ack(t, 1, 65);
	arrive_segments(t, 1, 1);
	expect_ack(t, 3, 65);
	arrive_segments(t, 4, 4);
	expect_whole(t, 65, NULL);

	/* A finished transfer is remembered, and not delivered twice. */
	arrive_segments(t, 1, 1);
	arrive_segments(t, 4, 4);
	expect_ack(t, 4, 65);
	expect_ack(t, 4, 65);
}

static bool is_partial_ack(struct rig *rig, const struct mock_send *send)
{
	return be32_to_cpu(((const struct ib_rmpp_mad *)send->mad)->rmpp_hdr.seg_num) < 40;
}

static void any_order_with_duplicates(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 40 * 200 - 7);
	struct rnd_state random;

	t->rig->ignore_send = is_partial_ack;
	prandom_seed_state(&random, 1);
	for (int round = 0; round < 3; round++, t->low_tid++) {
		u64 missing = GENMASK_ULL(40, 2);

		arrive_segments(t, 1, 1);
		while (missing) {
			u32 n = 2 + prandom_u32_state(&random) % 39;

			arrive_segments(t, n, n);
			missing &= ~BIT_ULL(n);
		}
		expect_whole(t, 65, NULL);
	}
}

static void bad_segments_are_aborted(struct kunit *test)
{
	static const struct {
		const char *rmpp_header;
		u8 status;
	} rows[] = {
		{ "02 01 03 00 00000001", 125 },	/* version */
		{ "01 00 03 00 00000001", 121 },	/* type */
		{ "01 01 03 01 00000001", 124 },	/* status */
		{ "01 01 01 00 00000001", 120 },	/* First is missing */
		{ "01 01 03 00 00000002", 120 },	/* First is misplaced */
	};
	struct transfer *t = transfer_start(test, GET_MULTI, 0);

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct bytes *mad = sa_mad(t, GET_MULTI, rows[i].rmpp_header);

		mad->at[56] = 0xff;
		arrive(t->rig, mad);
		expect_sent(t->rig, abort_from(t, GET_MULTI_RESP, rows[i].status));
	}
}

static void what_identifies_a_transfer(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = sa_client(rig, BIT(GET_MULTI) | BIT(0x12));
	struct transfer *t = transfer_of(c, GET_MULTI, 400), *other = transfer_of(c, 0x12, 400);
	struct mock_packet packet = packet_of(rig, segment(t, 2));

	arrive_first(t);

	/* Each of these is the second segment of a transfer that never began. */
	arrive_segments(other, 2, 2);
	other->method = GET_MULTI;
	other->low_tid++;
	arrive_segments(other, 2, 2);
	packet.slid++;
	arrive_packet(rig, &packet);
	packet.slid--;
	packet.src_qp++;
	arrive_packet(rig, &packet);
	rig_expect_quiet(rig);

	/* And one is left unfinished, for unregistering to discard. */
	arrive_segments(other, 1, 1);
	arrive_segments(t, 2, 2);
	expect_ack(other, 1, 65);
	expect_whole(t, 65, NULL);
}

static void response_needs_a_request(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI_RESP, 450);
	struct ib_mad_send_buf *request;

	arrive_segments(t, 1, 1);
	rig_expect_quiet(t->rig);
	request = transfer_request(t, FOREVER_MS);
	arrive_segments(t, 1, 3);
	expect_ack(t, 1, 65);
	expect_whole(t, 65, request);
}

static void response_starts_with_the_peers_window(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 10);
	struct transfer *response = transfer_of(t->client, GET_MULTI_RESP, 5 * 200);

	arrive_segments(t, 1, 1);
	expect_whole(t, 1, NULL);
	arrive(t->rig, ack(response, 0, 3));
	rig_settle(t->rig);

	transfer_post(response, 0, MANY_RETRIES);
	expect_segments(response, 2, 3);
	rig_expect_quiet(t->rig);
	arrive(t->rig, ack(response, 3, 5));
	expect_segments(response, 4, 5);
	arrive(t->rig, ack(response, 5, 5));
	expect_completed(t->client, response->buf, IB_WC_SUCCESS);
}

static void inactive_mad_passes(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 0);
	struct bytes *mad = sa_mad(t, GET_MULTI, "09 09 06 09 00000009 00000009");

	arrive(t->rig, mad);
	KUNIT_EXPECT_EQ(test, expect_received(t->client, mad, NULL)->message->mad_len, 256);
}

static const struct user_agent {
	const char *name;
	u8 rmpp_version;
	u32 flags;
} user_agents[] = {
	{ "user RMPP", 1, IB_MAD_USER_RMPP },
	{ "no RMPP" },
};
KUNIT_ARRAY_PARAM_DESC(user_agent, user_agents, name);

static void protocol_left_to_the_client(struct kunit *test)
{
	const struct user_agent *row = test->param_value;
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .mgmt_class = 0x03, .version = 2, .flags = row->flags,
				      .rmpp_version = row->rmpp_version, .methods = BIT(GET_MULTI));
	struct transfer *t = transfer_of(c, GET_MULTI_RESP, 450);
	struct ib_mad_send_buf *request = transfer_request(t, FOREVER_MS);

	arrive_segments(t, 1, 1);
	expect_answer(c, segment(t, 1), request);
	arrive_segments(t, 2, 3);
	expect_received(c, segment(t, 2), NULL);
	expect_received(c, segment(t, 3), NULL);
	arrive(rig, ack(t, 1, 9));
	expect_received(c, ack(t, 1, 9), NULL);

	/* Unmatched responses pass only if they are active and of an RMPP class. */
	arrive(rig, sa_mad(t, GET_MULTI_RESP, "01 01 00"));
	arrive(rig, hex(rig, "01 09 01 81 @8 %08x @24 01 01 01", c->hi_tid));
}

static struct kunit_case rmpp_receive_cases[] = {
	KUNIT_CASE(acks_on_the_wire),
	KUNIT_CASE(length_of_a_single_segment),
	KUNIT_CASE(first_length_is_ignored),
	KUNIT_CASE(omni_path_message),
	KUNIT_CASE(window_grows_at_its_end),
	KUNIT_CASE(beyond_the_window_is_not_kept),
	KUNIT_CASE(acknowledged_segments_are_acked_again),
	KUNIT_CASE(any_order_with_duplicates),
	KUNIT_CASE(bad_segments_are_aborted),
	KUNIT_CASE(what_identifies_a_transfer),
	KUNIT_CASE(response_needs_a_request),
	KUNIT_CASE(response_starts_with_the_peers_window),
	KUNIT_CASE(inactive_mad_passes),
	KUNIT_CASE_PARAM(protocol_left_to_the_client, user_agent_gen_params),
	{}
};

RIG_SUITE("mad-rmpp-receive", rmpp_receive_cases);

static void transfers_expire(struct kunit *test)
{
	struct transfer *stalled = transfer_start(test, GET_MULTI, 450);
	struct transfer *finished = transfer_of(stalled->client, GET_MULTI, 10);
	ktime_t start = ktime_get();

	finished->low_tid++;
	arrive_segments(stalled, 1, 1);
	arrive_segments(finished, 1, 1);
	expect_ack(stalled, 1, 65);
	expect_ack(finished, 1, 1);
	expect_message(finished, NULL);

	expect_sent(stalled->rig, abort_from(stalled, GET_MULTI_RESP, 118));
	KUNIT_EXPECT_GE(test, ktime_ms_delta(ktime_get(), start), 39900);

	/* Both are forgotten by now. */
	arrive_segments(stalled, 2, 3);
	arrive_segments(finished, 1, 1);
	expect_ack(finished, 1, 1);
	expect_message(finished, NULL);
}

static struct kunit_case rmpp_expiry_cases[] = {
	KUNIT_CASE_SLOW(transfers_expire),
	{}
};

RIG_SUITE("slow-rmpp-expiry", rmpp_expiry_cases);
