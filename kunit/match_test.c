// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How a response finds its agent, by the TID's high half, and then its request. */
#include "rig.h"

static void agents_share_a_low_half(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *a = plain_client(rig, GET), *b = client_new(rig, .no_request = true);
	struct ib_mad_send_buf *from_a = client_send(a, plain_get(a, 7), FOREVER_MS, 0);
	struct ib_mad_send_buf *from_b = client_send(b, plain_get(b, 7), FOREVER_MS, 0);

	arrive(rig, plain_answer(b, 7));
	expect_answer(b, plain_answer(b, 7), from_b);
	arrive(rig, plain_answer(a, 7));
	expect_answer(a, plain_answer(a, 7), from_a);
}

static void foreign_high_half_is_never_answered(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *a = plain_client(rig, 0), *b = plain_client(rig, 0);
	u32 halves[] = { 0, b->hi_tid, a->hi_tid | BIT(24) };

	for (int i = 0; i < ARRAY_SIZE(halves); i++) {
		struct ib_mad_send_buf *buf;

		buf = client_send(a, plain_mad(rig, 0x01, halves[i], 1), FOREVER_MS, 0);
		arrive(rig, plain_mad(rig, 0x81, halves[i], 1));
		client_cancel(a, buf);
	}
}

static void answers_in_any_order(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *bufs[64];

	/* The TIDs differ only in their upper bits. */
	for (int i = 0; i < ARRAY_SIZE(bufs); i++)
		bufs[i] = client_send(c, plain_get(c, i << 24), FOREVER_MS, 0);
	for (int n = 0; n < ARRAY_SIZE(bufs); n++) {
		int i = n * 37 % ARRAY_SIZE(bufs);

		arrive(rig, plain_answer(c, i << 24));
		expect_answer(c, plain_answer(c, i << 24), bufs[i]);
	}
}

static void header_fields_compared(struct kunit *test)
{
	static const struct {
		u8 offset, value;
		bool matches;
	} rows[] = {
		{ 1, 0x0a, false },	/* class */
		{ 12, 0x80, false },	/* TID */
		{ 15, 0x80, false },
		{ 2, 0x02, true },	/* class version */
		{ 3, 0x86, true },	/* method */
		{ 3, 0x07, true },
		{ 5, 0x01, true },	/* busy */
		{ 5, 0x02, true },	/* redirect */
		{ 17, 0x99, true },	/* attribute */
	};
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct ib_mad_send_buf *buf = client_send(c, plain_get(c, i), FOREVER_MS, 0);
		struct bytes *answer = plain_answer(c, i);

		answer->at[rows[i].offset] = rows[i].value;
		arrive(rig, answer);
		if (rows[i].matches)
			expect_answer(c, answer, buf);
		else
			client_cancel(c, buf);
	}
}

static const struct addressing {
	const char *name;
	u8 lmc;
	u8 sent_bits, received_bits;
	int sent_gid, received_gid;
	bool matches;
} addressings[] = {
	{ "path bits without LMC", 0, 1, 2, NO_GRH, NO_GRH, true },
	{ "same path bits", 2, 1, 1, NO_GRH, NO_GRH, true },
	{ "other path bits", 2, 1, 2, NO_GRH, NO_GRH, false },
	{ "other bits above the LMC", 2, 1, 5, NO_GRH, NO_GRH, true },
	{ "GRH only on the request", 0, 0, 0, 0, NO_GRH, false },
	{ "GRH only on the response", 0, 0, 0, NO_GRH, 0, false },
	{ "same local GID", 2, 1, 2, 1, 1, true },
	{ "other local GID", 0, 0, 0, 1, 0, false },
};
KUNIT_ARRAY_PARAM_DESC(addressing, addressings, name);

static void local_address_compared(struct kunit *test)
{
	const struct addressing *row = test->param_value;
	struct rig *rig = rig_start(test, .lmc = row->lmc);
	struct client *c = plain_client(rig, 0);
	struct mock_packet packet = packet_of(rig, plain_answer(c, 1));
	struct ib_mad_send_buf *buf;

	c->ah = client_ah(c, PEER_LID, row->sent_bits, row->sent_gid);
	buf = client_send(c, plain_get(c, 1), FOREVER_MS, 0);

	/* Who answers does not matter: an SA may redirect. */
	packet.slid = 0x0999;
	packet.src_qp = 0x55;
	packet.pkey_index = 2;
	packet.path_bits = row->received_bits;
	if (row->received_gid != NO_GRH)
		packet.grh = peer_grh(rig, PEER_GUID + 1, row->received_gid);
	arrive_packet(rig, &packet);
	if (row->matches)
		expect_answer(c, plain_answer(c, 1), buf);
	else
		client_cancel(c, buf);
}

static void directed_route_ignores_addresses(struct kunit *test)
{
	struct rig *rig = rig_start(test, .lmc = 2);
	struct client *c = client_new(rig, .qp0 = true, .mgmt_class = 0x01, .version = 1);
	struct bytes *smp = hex(rig, "01 81 01 01 0000 0001 %08x 00000001 @32 ffff ffff @129 01",
				c->hi_tid);
	struct ib_mad_send_buf *buf = client_post(c, client_mad(c, smp, FOREVER_MS, 0));
	struct mock_packet packet = packet_of(rig, smp);

	smp->at[6] = 1;
	expect_sent(rig, smp);
	smp->at[3] = 0x81;
	smp->at[4] = 0x80;
	packet.path_bits = 3;
	packet.grh = peer_grh(rig, PEER_GUID, 0);
	arrive_packet(rig, &packet);
	smp->at[6] = 0;
	expect_answer(c, smp, buf);
}

static void unmatched_responses_are_dropped(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, GET);
	struct client *mute = client_new(rig, .no_request = true, .no_recv_handler = true);
	struct ib_mad_send_buf *buf = client_send(c, plain_get(c, 1), FOREVER_MS, 0);

	arrive(rig, plain_answer(c, 1));
	arrive(rig, plain_answer(c, 1));
	expect_answer(c, plain_answer(c, 1), buf);
	arrive(rig, plain_answer(mute, 1));

	rig->mock->hold_sends = true;
	buf = client_send(c, plain_get(c, 2), 0, 0);
	arrive(rig, plain_answer(c, 2));
	rig_settle(rig);
	complete_send(rig, 1, IB_WC_SUCCESS);
	expect_completed(c, buf, IB_WC_SUCCESS);

	client_unregister(c);
	arrive(rig, plain_answer(c, 1));
}

static void response_does_not_answer_a_response(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = client_send(c, plain_answer(c, 1), FOREVER_MS, 0);

	arrive(rig, plain_answer(c, 1));
	client_cancel(c, buf);
}

/* ib_cm's traffic: both directions use method Send and the same TID. */
static void send_method_never_matches(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, SEND);
	struct bytes *mad = plain_mad(rig, 0x03, c->hi_tid, 1);
	struct ib_mad_send_buf *buf = client_send(c, mad, FOREVER_MS, 0);

	arrive(rig, mad);
	expect_received(c, mad, NULL);
	client_cancel(c, buf);
}

static void one_answer_for_one_of_two(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *first = client_send(c, plain_get(c, 1), FOREVER_MS, 0);
	struct ib_mad_send_buf *second = client_send(c, plain_get(c, 1), FOREVER_MS, 0);
	const struct ib_mad_send_buf *answered;

	arrive(rig, plain_answer(c, 1));
	answered = next_event(c)->buf;
	KUNIT_ASSERT_TRUE(test, answered == first || answered == second);
	expect_completed(c, answered, IB_WC_SUCCESS);
	client_cancel(c, answered == first ? second : first);
}

static void answer_before_wire_completion(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = held_get(c, FOREVER_MS, 0);

	arrive(rig, plain_answer(c, 1));
	arrive(rig, plain_answer(c, 1));
	expect_received(c, plain_answer(c, 1), buf);
	rig_expect_quiet(rig);
	complete_send(rig, 1, IB_WC_SUCCESS);
	expect_completed(c, buf, IB_WC_SUCCESS);
}

static void answer_during_a_retry(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf = held_get(c, SHORT_MS, 5);

	complete_send(rig, 1, IB_WC_SUCCESS);
	expect_sent(rig, plain_get(c, 1));
	arrive(rig, plain_answer(c, 1));
	expect_received(c, plain_answer(c, 1), buf);
	complete_send(rig, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, expect_completed(c, buf, IB_WC_SUCCESS)->fields.retries, 1);
}

static struct kunit_case match_cases[] = {
	KUNIT_CASE(agents_share_a_low_half),
	KUNIT_CASE(foreign_high_half_is_never_answered),
	KUNIT_CASE(answers_in_any_order),
	KUNIT_CASE(header_fields_compared),
	KUNIT_CASE_PARAM(local_address_compared, addressing_gen_params),
	KUNIT_CASE(directed_route_ignores_addresses),
	KUNIT_CASE(unmatched_responses_are_dropped),
	KUNIT_CASE(response_does_not_answer_a_response),
	KUNIT_CASE(send_method_never_matches),
	KUNIT_CASE(one_answer_for_one_of_two),
	KUNIT_CASE(answer_before_wire_completion),
	KUNIT_CASE(answer_during_a_retry),
	{}
};

RIG_SUITE("mad-match", match_cases);
