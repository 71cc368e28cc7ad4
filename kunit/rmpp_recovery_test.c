// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Where Madrigal's RMPP recovers from loss and bad input, and the stock layer's does not. */
#include "transfer.h"

static void short_ack_timer_works_in_every_window(struct kunit *test)
{
	struct transfer *t = transfer_resumed(test, SHORT_MS, 100000);

	t->rig->ignore_send = is_resent_data_or_abort;
	client_cancel(t->client, t->buf);
}

static void sender_says_that_it_gives_up(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 450);

	transfer_post(t, SHORT_MS, 1);
	expect_sent(t->rig, abort_from(t, GET_MULTI, 126));
	expect_completed(t->client, t->buf, IB_WC_RESP_TIMEOUT_ERR);
}

/* With no retries to use, only an early resend can repeat a segment. */
static void early_resend_uses_no_retry(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 3 * 200);
	ktime_t start = ktime_get();
	struct event *done;

	transfer_post(t, 0, 0);
	arrive(t->rig, ack(t, 1, 2));
	expect_segments(t, 2, 2);
	expect_resent(t, 2);
	t->rig->ignore_send = is_resent_data_or_abort;
	done = expect_completed(t->client, t->buf, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_GE(test, ktime_ms_delta(done->time, start), 2000);
}

static void receiver_acks_at_a_gap(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 10 * 200);

	t->rig->ignore_send = is_repeat;
	arrive_segments(t, 1, 3);
	arrive_segments(t, 5, 10);
	expect_ack(t, 1, 65);
	expect_ack(t, 3, 65);
	arrive_segments(t, 4, 4);
	expect_whole(t, 65, NULL);
}

static void abort_ends_a_reassembly(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 2 * 200);

	arrive_first(t);
	arrive(t->rig, abort_from(t, GET_MULTI, 126));
	arrive_segments(t, 2, 2);
}

static void final_ack_of_a_response_is_repeated(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI_RESP, 10);
	struct ib_mad_send_buf *request = transfer_request(t, FOREVER_MS);

	arrive_segments(t, 1, 1);
	expect_ack(t, 1, 1);
	expect_answer(t->client, segment(t, 1), request);
	arrive_segments(t, 1, 1);
	expect_ack(t, 1, 1);
}

static void slow_response_keeps_its_request(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI_RESP, 40 * 200);
	struct ib_mad_send_buf *request = transfer_request(t, 3000);

	for (u32 n = 1; n <= 40; n++) {
		arrive_segments(t, n, n);
		msleep(80);
	}
	expect_ack(t, 1, 65);
	expect_whole(t, 65, request);
}

static void segment_past_the_last_is_left_out(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 3 * 200);

	t->rig->ignore_send = is_repeat;
	arrive_segments(t, 1, 1);
	arrive(t->rig, sa_mad(t, GET_MULTI, "01 01 01 00 00000004"));
	arrive_segments(t, 3, 3);
	arrive_segments(t, 2, 2);
	expect_ack(t, 1, 65);
	expect_whole(t, 65, NULL);
}

static void message_is_never_shorter_than_its_headers(struct kunit *test)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 0);

	arrive(t->rig, sa_mad(t, GET_MULTI, "01 01 07 00 00000001 00000001"));
	expect_ack(t, 1, 1);
	KUNIT_EXPECT_EQ(test, expect_received(t->client, NULL, NULL)->message->mad_len, 56);
}

static struct kunit_case rmpp_recovery_cases[] = {
	KUNIT_CASE(short_ack_timer_works_in_every_window),
	KUNIT_CASE(sender_says_that_it_gives_up),
	KUNIT_CASE_SLOW(early_resend_uses_no_retry),
	KUNIT_CASE(receiver_acks_at_a_gap),
	KUNIT_CASE(abort_ends_a_reassembly),
	KUNIT_CASE(final_ack_of_a_response_is_repeated),
	KUNIT_CASE_SLOW(slow_response_keeps_its_request),
	KUNIT_CASE(segment_past_the_last_is_left_out),
	KUNIT_CASE(message_is_never_shorter_than_its_headers),
	{}
};

RIG_SUITE("madrigal-rmpp-recovery", rmpp_recovery_cases);
