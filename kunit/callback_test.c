// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What clients rely on in their handlers, and in unregistering. The rig itself
 * checks every handler's context, and that none runs inside a post or a cancel.
 */
#include "rig.h"

static struct ib_mad_send_buf *atomic_mad(struct client *c, u8 method, int timeout_ms)
{
	struct ib_mad_send_buf *buf;
	struct ib_mad_hdr *hdr;

	buf = ib_create_send_mad(c->agent, 1, 0, 0, 24, 232, GFP_ATOMIC, 1);
	if (IS_ERR(buf))
		return NULL;
	hdr = buf->mad;
	hdr->base_version = 1;
	hdr->mgmt_class = PLAIN_CLASS;
	hdr->method = method;
	buf->ah = c->ah;
	buf->timeout_ms = timeout_ms;
	return buf;
}

/* Return: the buffer, or NULL if it could not be made or posted. */
static struct ib_mad_send_buf *atomic_post(struct client *c, u8 method, int timeout_ms)
{
	struct ib_mad_send_buf *buf = atomic_mad(c, method, timeout_ms);

	if (buf && ib_post_send_mad(buf, NULL)) {
		ib_free_send_mad(buf);
		return NULL;
	}
	return buf;
}

static void calls_with_interrupts_off(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *unused, *buf;
	int ret;

	scoped_guard(irqsave) {
		unused = atomic_mad(c, 0x03, 0);
		if (unused)
			ib_free_send_mad(unused);
		buf = atomic_post(c, 0x03, FOREVER_MS);
		ret = ib_modify_mad(buf, 2 * FOREVER_MS);
	}
	KUNIT_ASSERT_TRUE(test, unused && buf && !ret);
	expect_sent(rig, hex(rig, "01 09 00 03"));
	client_cancel(c, buf);
}

static void answer_returns_before_completion(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf;

	rig->mock->hold_sends = true;
	c->gate_shut[EVENT_RECEIVED] = true;
	buf = client_send(c, plain_get(c, 1), 1, 0);
	arrive(rig, plain_answer(c, 1));
	expect_received(c, plain_answer(c, 1), buf);
	complete_send(rig, 1, IB_WC_SUCCESS);
	msleep(3 * SHORT_MS);
	KUNIT_ASSERT_NULL(test, poll_event(c));
	client_open_gates(c);
	expect_completed(c, buf, IB_WC_SUCCESS);
}

static void requests_keep_their_order(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, SEND);

	c->gate_shut[EVENT_RECEIVED] = true;
	for (int i = 0; i < 100; i++) {
		arrive(rig, plain_mad(rig, 0x03, 0, i));
		if (i == 50)
			client_open_gates(c);
	}
	for (int i = 0; i < 100; i++)
		expect_received(c, plain_mad(rig, 0x03, 0, i), NULL);
}

static void post_and_cancel(struct client *c, const struct event *event)
{
	struct ib_mad_send_buf *buf;

	if (event->mad[3] != IB_MGMT_METHOD_GET)
		return;
	buf = atomic_post(c, 0x03, FOREVER_MS);
	KUNIT_EXPECT_EQ(c->rig->test, ib_modify_mad(buf, 0), 0);
}

static void handlers_may_post_and_cancel(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, GET);

	c->hook = post_and_cancel;
	arrive(rig, plain_get(c, 1));
	expect_received(c, plain_get(c, 1), NULL);
	expect_sent(rig, hex(rig, "01 09 00 03"));
	expect_completed(c, NULL, IB_WC_WR_FLUSH_ERR);

	expect_completed(c, client_send(c, plain_get(c, 2), 0, 0), IB_WC_SUCCESS);
	expect_sent(rig, hex(rig, "01 09 00 03"));
	expect_completed(c, NULL, IB_WC_WR_FLUSH_ERR);
}

/* ib_cm may destroy an id after a timeout, which waits for the id's other sends. */
static void timeout_handler_blocks_no_completion(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);

	c->gate_shut[EVENT_COMPLETED] = true;
	expect_completed(c, client_send(c, plain_get(c, 1), 1, 0), IB_WC_RESP_TIMEOUT_ERR);
	expect_completed(c, client_send(c, plain_get(c, 2), 0, 0), IB_WC_SUCCESS);
}

static void receive_handler_blocks_no_cancel(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, SEND);
	struct ib_mad_send_buf *buf = client_send(c, plain_get(c, 1), FOREVER_MS, 0);

	c->gate_shut[EVENT_RECEIVED] = true;
	arrive(rig, plain_mad(rig, 0x03, 0, 2));
	expect_received(c, NULL, NULL);
	KUNIT_ASSERT_EQ(test, client_modify(c, buf, 0), 0);
	expect_completed(c, buf, IB_WC_WR_FLUSH_ERR);
}

static void unregister_flushes_and_releases(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, GET);

	for (int i = 0; i < 5; i++)
		client_send(c, plain_get(c, i), FOREVER_MS, 3);
	client_unregister(c);
	KUNIT_EXPECT_EQ(test, list_count_nodes(&c->events), 5);
	expect_completions(c, 5, IB_WC_WR_FLUSH_ERR);

	arrive(rig, hex(rig, "01 09 01 01"));
	expect_sent(rig, hex(rig, "01 09 01 81 000c"));
	plain_client(rig, GET);
}

static void expect_unregister_waits(struct client *c)
{
	client_start_unregister(c);
	msleep(5 * SHORT_MS);
	KUNIT_EXPECT_FALSE(c->rig->test, completion_done(&c->unregistered));
}

static void unregister_lets_queued_sends_out(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *filler = plain_client(rig, 0), *c = plain_client(rig, 0);
	struct ib_mad_send_buf *waiting = client_send(c, plain_get(c, 1), FOREVER_MS, 0);
	struct ib_mad_send_buf *queued;
	u32 held;

	/* Its completion shows that the first send is out of the queue. */
	expect_completed(c, client_send(c, plain_get(c, 2), 0, 0), IB_WC_SUCCESS);
	held = client_fill_send_queue(filler);
	queued = client_post(c, client_mad(c, plain_get(c, 3), 0, 0));
	expect_unregister_waits(c);
	expect_completed(c, waiting, IB_WC_WR_FLUSH_ERR);

	mock_release_sends(rig->mock);
	expect_sent(rig, plain_get(c, 3));
	expect_completed(c, queued, IB_WC_WR_FLUSH_ERR);
	expect_completions(filler, held, IB_WC_SUCCESS);
}

static void unregister_waits_for_a_handler(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, SEND);

	c->gate_shut[EVENT_RECEIVED] = true;
	arrive(rig, plain_mad(rig, 0x03, 0, 1));
	expect_received(c, NULL, NULL);
	expect_unregister_waits(c);
}

/* sa_query may hold a buffer for seconds and never post it. */
static void unregister_waits_for_a_buffer(struct kunit *test)
{
	struct client *c = plain_client(rig_start(test), 0);

	client_mad(c, plain_get(c, 1), 0, 0);
	expect_unregister_waits(c);
}

static void post_once_more(struct client *c, const struct event *event)
{
	c->hook = NULL;
	c->hook_posts = !!atomic_post(c, 0x03, 0);
}

/* Such a post must either fail or complete. */
static void post_while_unregistering(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = client_send(c, plain_get(c, 1), FOREVER_MS, 0);

	c->hook = post_once_more;
	client_unregister(c);
	expect_completed(c, buf, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, list_count_nodes(&c->events), c->hook_posts);
	poll_event(c);
	poll_sent(rig);
}

static void removal_finishes_replies(struct kunit *test)
{
	struct rig *rig = rig_start(test);

	/* The rig removes the device next, and checks that no handle is left. */
	for (int i = 0; i < 20; i++) {
		struct mock_packet packet = packet_of(rig, hex(rig, "01 09 01 01"));

		packet.slid += i;
		arrive_packet(rig, &packet);
		expect_sent(rig, hex(rig, "01 09 01 81 000c"));
	}
}

static struct kunit_case callback_cases[] = {
	KUNIT_CASE(calls_with_interrupts_off),
	KUNIT_CASE(answer_returns_before_completion),
	KUNIT_CASE(requests_keep_their_order),
	KUNIT_CASE(handlers_may_post_and_cancel),
	KUNIT_CASE(timeout_handler_blocks_no_completion),
	KUNIT_CASE(receive_handler_blocks_no_cancel),
	KUNIT_CASE(unregister_flushes_and_releases),
	KUNIT_CASE(unregister_lets_queued_sends_out),
	KUNIT_CASE(unregister_waits_for_a_handler),
	KUNIT_CASE(unregister_waits_for_a_buffer),
	KUNIT_CASE(post_while_unregistering),
	KUNIT_CASE(removal_finishes_replies),
	{}
};

RIG_SUITE("mad-callback", callback_cases);
