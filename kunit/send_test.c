// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of a send: queued, in hardware, waiting, retried, modified, cancelled, failed. */
#include "rig.h"

/* The stock layer rounds deadlines to ticks, and may fire one early. */
#define TICK_MS		(MSEC_PER_SEC / HZ + 1)

static void unsolicited_ends_at_wire_completion(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = client_mad(c, plain_get(c, 1), 0, 3);
	struct event *done;

	rig->mock->hold_sends = true;
	buf->context[0] = rig;
	client_post(c, buf);
	buf->context[1] = test;
	expect_sent(rig, plain_get(c, 1));
	rig_expect_quiet(rig);
	complete_send(rig, 1, IB_WC_SUCCESS);

	done = expect_completed(c, buf, IB_WC_SUCCESS);
	KUNIT_EXPECT_PTR_EQ(test, done->fields.context[0], (void *)rig);
	KUNIT_EXPECT_PTR_EQ(test, done->fields.context[1], (void *)test);
	KUNIT_EXPECT_PTR_EQ(test, done->fields.ah, c->ah);
	KUNIT_EXPECT_EQ(test, done->fields.retries, 0);
	expect_bytes(rig, done->mad, plain_get(c, 1), IB_MGMT_MAD_HDR);
}

static void refused_posts(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *deaf = client_new(rig, .mgmt_class = 0x04, .no_send_handler = true);
	struct client *rmpp = client_new(rig, .no_request = true, .rmpp_version = 1);
	struct client *user = client_new(rig, .mgmt_class = 0x03, .rmpp_version = 1,
					 .flags = IB_MAD_USER_RMPP);
	struct client *refused[] = { deaf, rmpp, user };

	for (int i = 0; i < ARRAY_SIZE(refused); i++) {
		struct client *c = refused[i];

		KUNIT_EXPECT_EQ(test, client_try_post(c, client_mad(c, plain_get(c, 1), 0, 0)),
				-EINVAL);
	}
}

/* Linux 6.12 refuses this. In later kernels ib_cm relies on it, and it can only time out. */
static void solicited_without_a_receive_handler(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .no_request = true, .no_recv_handler = true);
	struct ib_mad_send_buf *buf = client_mad(c, plain_get(c, 1), SHORT_MS, 0);
	int ret = client_try_post(c, buf);

	if (ret) {
		KUNIT_EXPECT_EQ(test, ret, -EINVAL);
		return;
	}
	expect_sent(rig, plain_get(c, 1));
	expect_completed(c, buf, IB_WC_RESP_TIMEOUT_ERR);
}

static void driver_refusal_leaves_the_buffer(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = client_mad(c, plain_get(c, 1), FOREVER_MS, 0);

	rig_fail_posts(rig, -EIO, 0);
	KUNIT_ASSERT_EQ(test, client_try_post(c, buf), -EIO);
	arrive(rig, plain_answer(c, 1));
	rig_expect_quiet(rig);

	rig_fail_posts(rig, 0, 0);
	client_post(c, buf);
	expect_sent(rig, plain_get(c, 1));
	client_cancel(c, buf);
}

static void chain_stops_at_the_first_failure(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *bufs[4], *bad = NULL;

	for (int i = 0; i < ARRAY_SIZE(bufs); i++) {
		bufs[i] = client_mad(c, plain_get(c, i), 0, 0);
		if (i)
			bufs[i - 1]->next = bufs[i];
	}
	rig_fail_posts(rig, -EIO, 2);
	KUNIT_EXPECT_EQ(test, ib_post_send_mad(bufs[0], &bad), -EIO);
	KUNIT_EXPECT_PTR_EQ(test, bad, bufs[2]);
	for (int i = 0; i < 2; i++) {
		c->unposted[i] = NULL;
		expect_sent(rig, plain_get(c, i));
		expect_completed(c, NULL, IB_WC_SUCCESS);
	}
}

static void full_queue_keeps_the_order(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0), *other = plain_client(rig, 0);
	u32 held = client_fill_send_queue(c);

	for (int i = 0; i < 10; i++)
		client_post(other, client_mad(other, plain_get(other, i), 0, 0));
	rig_expect_quiet(rig);
	mock_release_sends(rig->mock);
	for (int i = 0; i < 10; i++) {
		expect_sent(rig, plain_get(other, i));
		expect_completed(other, NULL, IB_WC_SUCCESS);
	}
	expect_completions(c, held, IB_WC_SUCCESS);
}

static void queued_send_refused_later(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0), *other = plain_client(rig, 0);
	u32 held = client_fill_send_queue(c);
	struct ib_mad_send_buf *buf;

	buf = client_post(other, client_mad(other, plain_get(other, 1), FOREVER_MS, 3));
	rig_fail_posts(rig, -EIO, 0);
	mock_release_sends(rig->mock);
	expect_completed(other, buf, IB_WC_LOC_QP_OP_ERR);
	expect_completions(c, held, IB_WC_SUCCESS);
}

static void retries_then_timeout(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	ktime_t start = ktime_get();
	struct ib_mad_send_buf *buf = client_send(c, plain_get(c, 1), SHORT_MS, 3);
	struct event *done;

	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, rdma_ah_get_dlid(&expect_sent(rig, plain_get(c, 1))->ah),
				PEER_LID);
	done = expect_completed(c, buf, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_EQ(test, done->fields.retries, 3);
	KUNIT_EXPECT_GE(test, ktime_ms_delta(done->time, start), 4 * (SHORT_MS - TICK_MS));
	arrive(rig, plain_answer(c, 1));
}

static void timer_starts_at_wire_completion(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf;
	ktime_t sent;

	rig->mock->hold_sends = true;
	buf = client_send(c, plain_get(c, 1), 3 * SHORT_MS, 0);
	msleep(5 * SHORT_MS);
	rig_expect_quiet(rig);
	sent = ktime_get();
	complete_send(rig, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_GE(test, ktime_ms_delta(expect_completed(c, buf, IB_WC_RESP_TIMEOUT_ERR)->time,
					     sent), 3 * SHORT_MS - TICK_MS);
}

static void short_timeout_overtakes_long_ones(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *slow = client_send(c, plain_get(c, 1), FOREVER_MS, 0);
	struct ib_mad_send_buf *never = client_send(c, plain_get(c, 2), -1, 0);

	expect_completed(c, client_send(c, plain_get(c, 3), 1, 0), IB_WC_RESP_TIMEOUT_ERR);
	rig_expect_quiet(rig);
	client_cancel(c, never);
	client_cancel(c, slow);
}

static void negative_retries_go_on(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf;

	rig->mock->hold_sends = true;
	buf = client_send(c, plain_get(c, 1), 1, -1);
	for (int i = 0; i < 10; i++) {
		complete_send(rig, 1, IB_WC_SUCCESS);
		expect_sent(rig, plain_get(c, 1));
	}
	KUNIT_ASSERT_EQ(test, client_modify(c, buf, 0), 0);
	complete_send(rig, 1, IB_WC_SUCCESS);
	expect_completed(c, buf, IB_WC_WR_FLUSH_ERR);
}

static void refused_retry_is_a_timeout(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);

	rig_fail_posts(rig, -EIO, 1);
	expect_completed(c, client_send(c, plain_get(c, 1), SHORT_MS, 3), IB_WC_RESP_TIMEOUT_ERR);
}

static void modify_sets_the_period(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = client_send(c, plain_get(c, 1), FOREVER_MS, 2);
	struct event *done;

	rig_expect_quiet(rig);
	KUNIT_ASSERT_EQ(test, client_modify(c, buf, SHORT_MS), 0);
	expect_sent(rig, plain_get(c, 1));
	expect_sent(rig, plain_get(c, 1));
	done = expect_completed(c, buf, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_EQ(test, done->fields.timeout_ms, SHORT_MS);
	KUNIT_EXPECT_EQ(test, done->fields.retries, 2);
}

static void modify_before_wire_completion(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = held_get(c, 1, 0);

	KUNIT_ASSERT_EQ(test, client_modify(c, buf, FOREVER_MS), 0);
	complete_send(rig, 1, IB_WC_SUCCESS);
	rig_expect_quiet(rig);
	arrive(rig, plain_answer(c, 1));
	expect_answer(c, plain_answer(c, 1), buf);
}

static void modify_needs_a_live_send(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = client_mad(c, plain_get(c, 1), FOREVER_MS, 0);

	KUNIT_EXPECT_EQ(test, client_modify(c, NULL, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, client_modify(c, buf, 5), -EINVAL);
	KUNIT_EXPECT_EQ(test, client_modify(c, buf, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, buf->timeout_ms, FOREVER_MS);

	/* Once it has an answer, the handlers are under way. */
	c->gate_shut[EVENT_RECEIVED] = true;
	client_post(c, buf);
	expect_sent(rig, plain_get(c, 1));
	rig_settle(rig);
	arrive(rig, plain_answer(c, 1));
	expect_received(c, plain_answer(c, 1), buf);
	KUNIT_EXPECT_EQ(test, client_modify(c, buf, 0), -EINVAL);
	client_open_gates(c);
	expect_completed(c, buf, IB_WC_SUCCESS);
}

static void cancel_waits_for_the_hardware(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = held_get(c, 1, 5);

	KUNIT_ASSERT_EQ(test, client_modify(c, buf, 0), 0);
	KUNIT_EXPECT_EQ(test, client_modify(c, buf, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, client_modify(c, buf, 100), -EINVAL);
	arrive(rig, plain_answer(c, 1));
	rig_expect_quiet(rig);
	complete_send(rig, 1, IB_WC_SUCCESS);
	expect_completed(c, buf, IB_WC_WR_FLUSH_ERR);
}

static void cancel_while_queued(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0), *other = plain_client(rig, 0);
	u32 held = client_fill_send_queue(c);
	struct ib_mad_send_buf *buf;

	buf = client_post(other, client_mad(other, plain_get(other, 1), FOREVER_MS, 0));
	KUNIT_ASSERT_EQ(test, client_modify(other, buf, 0), 0);
	mock_release_sends(rig->mock);
	expect_completed(other, buf, IB_WC_WR_FLUSH_ERR);
	expect_completions(c, held, IB_WC_SUCCESS);
	/* It may or may not have been sent. */
	poll_sent(rig);
}

static void send_error_spares_the_others(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0), *other = plain_client(rig, 0);
	struct ib_mad_send_buf *buf;
	struct ib_qp_attr attr;

	rig->mock->hold_sends = true;
	buf = client_send(c, plain_get(c, 1), FOREVER_MS, 3);
	for (int i = 0; i < 3; i++)
		client_send(other, plain_get(other, i), 0, 0);
	complete_send(rig, 1, IB_WC_LOC_PROT_ERR);
	KUNIT_EXPECT_EQ(test, expect_completed(c, buf, IB_WC_LOC_PROT_ERR)->vendor_err,
			MOCK_VENDOR_ERR);

	for (int i = 0; i < 3; i++)
		expect_sent(rig, plain_get(other, i));
	mock_query_qp(rig->mock, 1, &attr);
	KUNIT_EXPECT_EQ(test, attr.qp_state, IB_QPS_RTS);
	mock_release_sends(rig->mock);
	expect_completions(other, 3, IB_WC_SUCCESS);
}

static void port_events_change_nothing(struct kunit *test)
{
	static const enum ib_event_type types[] = {
		IB_EVENT_PORT_ERR, IB_EVENT_PORT_ACTIVE, IB_EVENT_LID_CHANGE,
		IB_EVENT_PKEY_CHANGE, IB_EVENT_GID_CHANGE, IB_EVENT_CLIENT_REREGISTER,
	};
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = client_send(c, plain_get(c, 1), FOREVER_MS, 0);
	struct ib_event event = { .device = &rig->mock->ib, .element.port_num = 1 };

	for (int i = 0; i < ARRAY_SIZE(types); i++) {
		event.event = types[i];
		ib_dispatch_event(&event);
	}
	flush_workqueue(ib_wq);
	arrive(rig, plain_answer(c, 1));
	expect_answer(c, plain_answer(c, 1), buf);
}

/* As mlx4 and mthca forward a trap. */
static void trap_handle_may_go_after_the_post(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true,
				      .no_recv_handler = true);

	rig->mock->hold_sends = true;
	client_post_trap(c, hex(rig, "01 01 01 05"));
	KUNIT_ASSERT_NOT_NULL(test, poll_sent(rig));
	complete_send(rig, 0, IB_WC_SUCCESS);
	expect_completed(c, NULL, IB_WC_SUCCESS);
}

static struct kunit_case send_cases[] = {
	KUNIT_CASE(unsolicited_ends_at_wire_completion),
	KUNIT_CASE(refused_posts),
	KUNIT_CASE(solicited_without_a_receive_handler),
	KUNIT_CASE(driver_refusal_leaves_the_buffer),
	KUNIT_CASE(chain_stops_at_the_first_failure),
	KUNIT_CASE(full_queue_keeps_the_order),
	KUNIT_CASE(queued_send_refused_later),
	KUNIT_CASE(retries_then_timeout),
	KUNIT_CASE(timer_starts_at_wire_completion),
	KUNIT_CASE(short_timeout_overtakes_long_ones),
	KUNIT_CASE(negative_retries_go_on),
	KUNIT_CASE(refused_retry_is_a_timeout),
	KUNIT_CASE(modify_sets_the_period),
	KUNIT_CASE(modify_before_wire_completion),
	KUNIT_CASE(modify_needs_a_live_send),
	KUNIT_CASE(cancel_waits_for_the_hardware),
	KUNIT_CASE(cancel_while_queued),
	KUNIT_CASE(send_error_spares_the_others),
	KUNIT_CASE(port_events_change_nothing),
	KUNIT_CASE(trap_handle_may_go_after_the_post),
	{}
};

RIG_SUITE("mad-send", send_cases);
