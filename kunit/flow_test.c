// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The limit on an agent's unanswered requests. */
#include "rig.h"

static struct bytes *limited_mad(struct client *c, const char *class_version_method, u32 low_tid,
				 u16 attr)
{
	return hex(c->rig, "01 %s @8 %08x %08x %04x", class_version_method, c->hi_tid, low_tid,
		   attr);
}

static void sa_queries_wait_their_turn(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .mgmt_class = 0x03, .version = 2);
	struct ib_mad_send_buf *bufs[20];

	for (int i = 0; i < ARRAY_SIZE(bufs); i++)
		bufs[i] = client_post(c, client_mad(c, limited_mad(c, "030201", i, 0x35),
						    i == 18 ? 1 : FOREVER_MS, 0));
	for (int i = 0; i < 16; i++)
		expect_sent(rig, limited_mad(c, "030201", i, 0x35));
	rig_expect_quiet(rig);

	/* One that is cancelled while it waits still goes out once, and frees no place. */
	client_cancel(c, bufs[16]);
	expect_sent(rig, limited_mad(c, "030201", 16, 0x35));
	rig_expect_quiet(rig);
	arrive(rig, limited_mad(c, "030281", 5, 0x35));
	expect_answer(c, NULL, bufs[5]);
	expect_sent(rig, limited_mad(c, "030201", 17, 0x35));

	/* A cancel makes room, and so does a timeout. */
	client_cancel(c, bufs[0]);
	expect_sent(rig, limited_mad(c, "030201", 18, 0x35));
	expect_completed(c, bufs[18], IB_WC_RESP_TIMEOUT_ERR);
	expect_sent(rig, limited_mad(c, "030201", 19, 0x35));
	client_unregister(c);
	expect_completions(c, 16, IB_WC_WR_FLUSH_ERR);
}

static void cm_reply_passes_waiting_requests(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .mgmt_class = 0x07, .version = 2, .methods = SEND);
	struct mock_send *send;

	for (int i = 0; i < 128; i++)
		client_send(c, limited_mad(c, "070203", i, 0x10), FOREVER_MS, 0);
	client_post(c, client_mad(c, limited_mad(c, "070203", 128, 0x10), FOREVER_MS, 0));
	client_send(c, limited_mad(c, "070203", 200, 0x13), FOREVER_MS, 0);
	rig_expect_quiet(rig);

	client_unregister(c);
	expect_completions(c, 130, IB_WC_WR_FLUSH_ERR);
	send = poll_sent(rig);
	KUNIT_EXPECT_TRUE(test, !send || send->mad[15] == 128);
}

static struct kunit_case flow_cases[] = {
	KUNIT_CASE(sa_queries_wait_their_turn),
	KUNIT_CASE(cm_reply_passes_waiting_requests),
	{}
};

RIG_SUITE("madrigal-flow", flow_cases);
