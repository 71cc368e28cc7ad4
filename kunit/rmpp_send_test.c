// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The RMPP sender, with the case playing the receiver. */
#include "transfer.h"

static void finish(struct transfer *t, u32 last)
{
	arrive(t->rig, ack(t, last, last));
	expect_completed(t->client, t->buf, IB_WC_SUCCESS);
}

static void expect_literal(struct transfer *t, const char *rmpp_header, u8 fill, int len)
{
	struct bytes *mad = sa_mad(t, GET_MULTI, rmpp_header);

	memset(&mad->at[56], fill, len);
	expect_sent(t->rig, mad);
}

static void segments_on_the_wire(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 450);

	transfer_create(t, 0, MANY_RETRIES);
	client_post(t->client, t->buf);
	expect_literal(t, "01 01 03 00 00000001 000001fe", 1, 200);
	arrive(t->rig, sa_mad(t, GET_MULTI_RESP, "01 02 01 00 00000001 00000041"));
	expect_literal(t, "01 01 01 00 00000002 00000000", 2, 200);
	expect_literal(t, "01 01 05 00 00000003 00000046", 3, 50);
	arrive(t->rig, sa_mad(t, GET_MULTI_RESP, "01 02 01 00 00000003 00000041"));
	expect_completed(t->client, t->buf, IB_WC_SUCCESS);
}

static void empty_table(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 0);

	transfer_create(t, 0, MANY_RETRIES);
	client_post(t->client, t->buf);
	expect_literal(t, "01 01 07 00 00000001 00000014", 0, 0);
	rig_expect_quiet(t->rig);
	finish(t, 1);
}

static void omni_path_segments(struct kunit *test)
{
	struct rig *rig = rig_start(test, .kind = MOCK_OPA);
	struct transfer *t = transfer_of(sa_client(rig, 0), GET_MULTI, 0);
	struct bytes *mad = sa_mad(t, GET_MULTI, "01 01 03 00 00000001 000007f8");
	struct client *c = t->client;
	struct mock_send *send;

	rig->ignore_send = is_resent_data;
	t->buf = client_own(c, ib_create_send_mad(c->agent, 1, 0, 1, 56, 2000, GFP_KERNEL, 0x80));
	KUNIT_ASSERT_EQ(test, t->buf->seg_size, 1992);
	KUNIT_EXPECT_EQ(test, t->buf->seg_rmpp_size, 2012);
	mad->at[0] = 0x80;
	mad->at[2047] = 0x11;
	memcpy(t->buf->mad, mad, 56);
	memcpy(ib_get_rmpp_segment(t->buf, 1), &mad->at[56], 1992);
	memset(ib_get_rmpp_segment(t->buf, 2), 0, 8);
	t->buf->ah = c->ah;
	t->buf->retries = MANY_RETRIES;
	client_post(c, t->buf);

	send = next_sent(rig);
	KUNIT_ASSERT_EQ(test, send->len, 2048);
	expect_bytes(rig, send->mad, mad, 2048);
	arrive(rig, ack(t, 1, 2));
	mad = sa_mad(t, GET_MULTI, "01 01 05 00 00000002 0000001c");
	mad->at[0] = 0x80;
	send = next_sent(rig);
	KUNIT_ASSERT_EQ(test, send->len, 2048);
	expect_bytes(rig, send->mad, mad, 2048);
	finish(t, 2);
}

static void stays_inside_the_window(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 6 * 200);

	transfer_post(t, 0, MANY_RETRIES);
	rig_expect_quiet(t->rig);
	arrive(t->rig, ack(t, 1, 3));
	expect_segments(t, 2, 3);
	rig_expect_quiet(t->rig);
	arrive(t->rig, ack(t, 2, 4));
	expect_segments(t, 4, 4);

	/* Neither number may go back. */
	arrive(t->rig, ack(t, 1, 6));
	arrive(t->rig, ack(t, 3, 3));
	rig_expect_quiet(t->rig);
	arrive(t->rig, ack(t, 4, 100));
	expect_segments(t, 5, 6);
	arrive(t->rig, ack(t, 6, 100));
	expect_completed(t->client, t->buf, IB_WC_SUCCESS);
}

static void window_wider_than_the_send_queue(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 300 * 200);

	transfer_post(t, 0, MANY_RETRIES);
	t->rig->mock->hold_sends = true;
	arrive(t->rig, ack(t, 1, 0xffffff));
	expect_segments(t, 2, 2);
	rig_settle(t->rig);
	mock_release_sends(t->rig->mock);
	expect_segments(t, 3, 300);
	arrive(t->rig, ack(t, 300, 0xffffff));
	expect_completed(t->client, t->buf, IB_WC_SUCCESS);
}

static void final_ack_before_wire_completion(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 10);

	t->rig->mock->hold_sends = true;
	transfer_post(t, 0, MANY_RETRIES);
	arrive(t->rig, ack(t, 1, 1));
	rig_expect_quiet(t->rig);
	mock_release_sends(t->rig->mock);
	expect_completed(t->client, t->buf, IB_WC_SUCCESS);
}

static void gives_up_without_an_ack(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 450);

	t->rig->ignore_send = NULL;
	transfer_post(t, SHORT_MS, 2);
	expect_segments(t, 1, 1);
	expect_segments(t, 1, 1);
	t->rig->ignore_send = is_resent_data_or_abort;
	expect_completed(t->client, t->buf, IB_WC_RESP_TIMEOUT_ERR);
}

static void resumes_after_the_last_ack(struct kunit *test)
{
	finish(transfer_resumed(test, 0, MANY_RETRIES), 3);
}

/* Each send is held, which stops the timer, until the case has acted. */
static void progress_restores_the_retries(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 2 * 200);
	struct rig *rig = t->rig;

	rig->ignore_send = NULL;
	rig->mock->hold_sends = true;
	transfer_post(t, 0, 1);
	for (u32 n = 1; n <= 2; n++) {
		complete_send(rig, 1, IB_WC_SUCCESS);
		expect_segments(t, n, n);
		arrive(rig, ack(t, n, 2));
		rig_settle(rig);
		complete_send(rig, 1, IB_WC_SUCCESS);
		if (n == 1)
			expect_segments(t, 2, 2);
	}
	expect_completed(t->client, t->buf, IB_WC_SUCCESS);
}

static void response_is_acked_by_claim_and_address(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI_RESP, 10);
	struct transfer *unclaimed = transfer_of(t->client, 0x92, 10);
	struct mock_packet packet = packet_of(t->rig, ack(t, 1, 1));

	transfer_post(t, 0, MANY_RETRIES);
	packet.slid++;
	arrive_packet(t->rig, &packet);
	rig_expect_quiet(t->rig);
	finish(t, 1);

	transfer_post(unclaimed, 0, MANY_RETRIES);
	arrive(t->rig, ack(unclaimed, 1, 1));
	t->rig->ignore_send = is_resent_data_or_abort;
	client_cancel(t->client, unclaimed->buf);
}

static void response_is_acked_by_gid(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI_RESP, 10);
	struct mock_packet packet = packet_of(t->rig, ack(t, 1, 1));

	t->client->ah = client_ah(t->client, PEER_LID, 0, 0);
	transfer_post(t, 0, MANY_RETRIES);
	arrive_packet(t->rig, &packet);
	packet.grh = peer_grh(t->rig, PEER_GUID + 1, 0);
	arrive_packet(t->rig, &packet);
	rig_expect_quiet(t->rig);

	packet.grh = peer_grh(t->rig, PEER_GUID, 0);
	packet.slid++;
	arrive_packet(t->rig, &packet);
	expect_completed(t->client, t->buf, IB_WC_SUCCESS);
}

static void peer_ends_the_transfer(struct kunit *test)
{
	static const struct {
		const char *rmpp_header;
		u8 status;
		bool aborts;
	} rows[] = {
		{ "01 02 01 05 00000001 00000000", 124, true },	/* ACK with a status */
		{ "01 02 01 00 00000009 00000008", 122, true },	/* window behind the segment */
		{ "01 02 01 00 00000002 00000009", 123, true },	/* beyond the window */
		{ "01 02 01 00 00000004 00000009", 123, true },	/* beyond the end */
		{ "01 03 01 01", 1 },				/* STOP */
		{ "01 03 01 02", 124, true },
		{ "01 04 01 76", 118 },				/* ABORT */
		{ "01 04 01 7f", 127 },
		{ "01 04 01 75", 124, true },
		{ "01 04 01 80", 124, true },
		{ "02 02 01 00 00000001 00000009", 125, true },	/* version */
		{ "01 05 01 00", 121, true },			/* type */
	};
	struct transfer *t = transfer_start(test, GET_MULTI, 3 * 200);

	for (int i = 0; i < ARRAY_SIZE(rows); i++, t->low_tid++) {
		struct event *done;

		transfer_post(t, 0, MANY_RETRIES);
		arrive(t->rig, sa_mad(t, GET_MULTI_RESP, rows[i].rmpp_header));
		done = expect_completed(t->client, t->buf, IB_WC_REM_ABORT_ERR);
		KUNIT_EXPECT_EQ_MSG(test, done->vendor_err, rows[i].status, "row %d", i);
		if (rows[i].aborts)
			expect_sent(t->rig, abort_from(t, GET_MULTI, rows[i].status));
	}
}

static void control_without_a_transfer(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 0);

	arrive(t->rig, ack(t, 5, 9));
	arrive(t->rig, abort_from(t, GET_MULTI_RESP, 127));
	arrive(t->rig, ack(t, 5, 4));
	expect_sent(t->rig, abort_from(t, GET_MULTI, 122));
}

/* Once its request is through, the sender opens a window for the response. */
static void turn_round(struct transfer *t)
{
	arrive(t->rig, ack(t, 1, 1));
	expect_sent(t->rig, sa_mad(t, GET_MULTI, "01 02 01 00 00000000 00000001"));
}

static void request_then_response(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 10);
	struct transfer *response = transfer_of(t->client, GET_MULTI_RESP, 300);

	transfer_post(t, FOREVER_MS, MANY_RETRIES);
	turn_round(t);
	turn_round(t);
	arrive_segments(response, 1, 2);
	expect_ack(response, 1, 65);
	expect_whole(response, 65, t->buf);
}

static void acknowledged_request_is_not_resent(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 10);

	transfer_post(t, FOREVER_MS, MANY_RETRIES);
	turn_round(t);
	rig_expect_quiet(t->rig);
	t->rig->ignore_send = NULL;
	KUNIT_ASSERT_EQ(test, client_modify(t->client, t->buf, SHORT_MS), 0);
	expect_completed(t->client, t->buf, IB_WC_RESP_TIMEOUT_ERR);
}

static void response_before_the_final_ack(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 450);
	struct bytes *response = sa_mad(t, GET_MULTI_RESP, "00");

	transfer_post(t, FOREVER_MS, MANY_RETRIES);
	arrive(t->rig, response);
	expect_answer(t->client, response, t->buf);
}

static void segment_refused_by_the_driver(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 2 * 200);

	transfer_create(t, 0, MANY_RETRIES);
	rig_fail_posts(t->rig, -EIO, 0);
	KUNIT_ASSERT_EQ(test, client_try_post(t->client, t->buf), -EIO);

	/* The one after an ACK is left to the timer. */
	rig_fail_posts(t->rig, -EIO, 1);
	transfer_post(t, 0, MANY_RETRIES);
	arrive(t->rig, ack(t, 1, 2));
	rig_settle(t->rig);
	rig_fail_posts(t->rig, 0, 0);
	expect_segments(t, 2, 2);
	finish(t, 2);
}

static void cancel_in_mid_window(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 3 * 200);

	transfer_post(t, 0, MANY_RETRIES);
	t->rig->mock->hold_sends = true;
	arrive(t->rig, ack(t, 1, 2));
	expect_segments(t, 2, 2);
	t->rig->ignore_send = is_resent_data_or_abort;
	KUNIT_ASSERT_EQ(test, client_modify(t->client, t->buf, 0), 0);
	arrive(t->rig, ack(t, 2, 3));
	rig_expect_quiet(t->rig);
	mock_release_sends(t->rig->mock);
	expect_completed(t->client, t->buf, IB_WC_WR_FLUSH_ERR);
}

static void sent_as_single_mads(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 450);
	struct client *user = client_new(t->rig, .mgmt_class = 0x03, .rmpp_version = 1,
					 .flags = IB_MAD_USER_RMPP);
	struct client *plain = client_new(t->rig, .no_request = true);
	struct bytes *inactive = sa_mad(t, GET_MULTI, "01 02 06 07 00000008 00000009");

	expect_completed(t->client, client_send(t->client, inactive, 0, 0), IB_WC_SUCCESS);
	expect_completed(user, client_send(user, segment(t, 2), 0, 0), IB_WC_SUCCESS);
	expect_completed(plain, client_send(plain, segment(t, 3), 0, 0), IB_WC_SUCCESS);
}

static struct kunit_case rmpp_send_cases[] = {
	KUNIT_CASE(segments_on_the_wire),
	KUNIT_CASE(empty_table),
	KUNIT_CASE(omni_path_segments),
	KUNIT_CASE(stays_inside_the_window),
	KUNIT_CASE(window_wider_than_the_send_queue),
	KUNIT_CASE(final_ack_before_wire_completion),
	KUNIT_CASE(gives_up_without_an_ack),
	KUNIT_CASE(resumes_after_the_last_ack),
	KUNIT_CASE_SLOW(progress_restores_the_retries),
	KUNIT_CASE(response_is_acked_by_claim_and_address),
	KUNIT_CASE(response_is_acked_by_gid),
	KUNIT_CASE(peer_ends_the_transfer),
	KUNIT_CASE(control_without_a_transfer),
	KUNIT_CASE(request_then_response),
	KUNIT_CASE(acknowledged_request_is_not_resent),
	KUNIT_CASE(response_before_the_final_ack),
	KUNIT_CASE_SLOW(segment_refused_by_the_driver),
	KUNIT_CASE(cancel_in_mid_window),
	KUNIT_CASE(sent_as_single_mads),
	{}
};

RIG_SUITE("mad-rmpp-send", rmpp_send_cases);
