// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Directed-route SMPs: every rule for sending and receiving, on a CA, an
 * Omni-Path CA and a switch, and delivery to the local port.
 */
#include "rig.h"

#define SWITCH_IN	3	/* the port by which SMPs reach the switch */
#define SWITCH_OUT	5

enum direction { OUT, BACK };

/* Which of DrSLID and DrDLID are real LIDs; the others are permissive. */
enum { PURE = 0, SLID = 1, DLID = 2 };

/* What the entries of both paths hold. */
enum paths {
	HERE,			/* the port at hand */
	ELSEWHERE,		/* another that exists */
	NOWHERE,		/* one above the highest */
	ONWARD,			/* HERE at the last hop, before it ELSEWHERE */
};

struct outcome {
	enum { REFUSED, WIRE, DRIVER, FORWARDED } where;
	u8 hop_ptr;
	bool notes_port;	/* in the return path, at the old hop pointer */
};

struct rule {
	const char *name;
	enum direction direction;
	u8 hop_ptr, hop_cnt;
	u8 real_lids;
	enum paths paths;
	struct outcome ca, sw;
};

static const struct rule send_rules[] = {
	{ "first hop", OUT, 0, 2, PURE, HERE, { WIRE, 1 }, { WIRE, 1 } },
	{ "longest path", OUT, 0, 63, PURE, HERE, { WIRE, 1 }, { WIRE, 1 } },
	{ "too long a path", OUT, 0, 64, PURE, HERE },
	{ "first hop by no port", OUT, 0, 2, PURE, NOWHERE },
	{ "middle hop", OUT, 1, 3, PURE, HERE, {}, { WIRE, 2 } },
	{ "middle hop by no port", OUT, 1, 3, PURE, NOWHERE },
	{ "no hops", OUT, 0, 0, PURE, HERE, { DRIVER, 1 }, { DRIVER, 1 } },
	{ "last hop", OUT, 2, 2, PURE, HERE, { DRIVER, 3 }, { DRIVER, 3 } },
	{ "last hop before a LID route", OUT, 2, 2, DLID, HERE, {}, { DRIVER, 3 } },
	{ "at the end", OUT, 3, 2, PURE, HERE, { DRIVER, 3 }, { DRIVER, 3 } },
	{ "past the end", OUT, 4, 2, PURE, HERE },
	{ "LID-routed start", OUT, 0, 2, SLID, NOWHERE, { WIRE, 0 }, { WIRE, 0 } },
	{ "LID-routed, at the end", OUT, 3, 2, SLID, HERE, { DRIVER, 3 }, { DRIVER, 3 } },
	{ "first hop back", BACK, 3, 2, PURE, HERE, { WIRE, 2 }, { WIRE, 2 } },
	{ "only hop back", BACK, 2, 1, PURE, HERE, { WIRE, 1 }, { WIRE, 1 } },
	{ "first hop back by no port", BACK, 3, 2, PURE, NOWHERE },
	{ "middle hop back", BACK, 2, 3, PURE, HERE, {}, { WIRE, 1 } },
	{ "middle hop back by no port", BACK, 2, 3, PURE, NOWHERE },
	{ "last hop back", BACK, 1, 2, PURE, HERE, { DRIVER, 0 }, { DRIVER, 0 } },
	{ "no hops back", BACK, 1, 0, PURE, HERE, { DRIVER, 0 }, { DRIVER, 0 } },
	{ "last hop back before a LID route", BACK, 1, 2, SLID, HERE, {}, { DRIVER, 0 } },
	{ "home", BACK, 0, 2, PURE, HERE, { DRIVER, 0 }, { DRIVER, 0 } },
	{ "back from past the end", BACK, 4, 2, PURE, HERE },
	{ "back by too long a path", BACK, 65, 64, PURE, HERE },
	{ "LID-routed start back", BACK, 3, 2, DLID, NOWHERE, { WIRE, 3 }, { WIRE, 3 } },
	{}
};

static const struct rule receive_rules[] = {
	{ "not yet sent", OUT, 0, 2, PURE, HERE },
	{ "middle hop", OUT, 1, 3, PURE, ELSEWHERE, {}, { FORWARDED, 2, true } },
	{ "middle hop to no port", OUT, 1, 3, PURE, NOWHERE },
	{ "last hop", OUT, 2, 2, PURE, ELSEWHERE, { DRIVER, 3, true }, { DRIVER, 3, true } },
	{ "longest path", OUT, 63, 63, PURE, ELSEWHERE,
	  { DRIVER, 64, true }, { DRIVER, 64, true } },
	{ "too long a path", OUT, 64, 64, PURE, HERE },
	{ "no hops", OUT, 0, 0, PURE, ELSEWHERE, { DRIVER, 1 }, { DRIVER, 1 } },
	{ "last hop before a LID route", OUT, 2, 2, DLID, ELSEWHERE, {}, { DRIVER, 2, true } },
	{ "at the end", OUT, 3, 2, DLID, ELSEWHERE, { DRIVER, 3 }, { DRIVER, 3 } },
	{ "past the end", OUT, 4, 2, PURE, HERE },
	{ "hop pointer 255", OUT, 255, 2, PURE, HERE },
	{ "only hop back", BACK, 2, 1, PURE, HERE, { DRIVER, 1 }, { DRIVER, 1 } },
	{ "only hop back before a LID route", BACK, 2, 1, SLID, HERE },
	{ "first hop back by another port", BACK, 2, 1, PURE, ELSEWHERE },
	{ "first hop back", BACK, 3, 2, PURE, ONWARD, { DRIVER, 2 }, { FORWARDED, 1 } },
	{ "middle hop back", BACK, 2, 3, PURE, ELSEWHERE, {}, { FORWARDED, 1 } },
	{ "middle hop back to no port", BACK, 2, 3, PURE, NOWHERE },
	{ "last hop back", BACK, 1, 2, PURE, HERE, { DRIVER, 0 }, { DRIVER, 0 } },
	{ "last hop back before a LID route", BACK, 1, 2, SLID, HERE },
	{ "home", BACK, 0, 2, SLID, HERE, { DRIVER, 0 }, { DRIVER, 0 } },
	{ "back from past the end", BACK, 4, 2, PURE, HERE },
	{ "back by too long a path", BACK, 1, 64, PURE, HERE },
	{}
};

static const struct port_kind {
	const char *name;
	enum mock_kind kind;
	u8 version;		/* base and class */
	u8 lid_size, initial_path, return_path;
} port_kinds[] = {
	{ "CA", MOCK_CA, 0x01, 2, 128, 192 },
	{ "switch", MOCK_SWITCH, 0x01, 2, 128, 192 },
	{ "Omni-Path", MOCK_OPA, 0x80, 4, 40, 104 },
	{ "InfiniBand layout on Omni-Path", MOCK_OPA, 0x01, 2, 128, 192 },
};
KUNIT_ARRAY_PARAM_DESC(port_kind, port_kinds, name);

static struct bytes *smp_of(struct rig *rig, const struct port_kind *port,
			    const struct rule *rule, u8 here)
{
	const u8 entries[] = { here, SWITCH_OUT, MOCK_SWITCH_PORTS + 1, SWITCH_OUT };
	struct bytes *smp = hex(rig, "%02x 81 %02x %s %02x%02x @16 0011", port->version,
				port->version, rule->direction == OUT ? "03 0000" : "81 8000",
				rule->hop_ptr, rule->hop_cnt);

	memset(&smp->at[32], 0xff, 2 * port->lid_size);
	for (int i = 0; i < 2; i++)
		if (rule->real_lids & BIT(i))
			memset(&smp->at[32 + i * port->lid_size], 0, port->lid_size - 1);
	memset(&smp->at[port->initial_path], entries[rule->paths], 2 * 64);
	if (rule->paths == ONWARD)
		smp->at[port->return_path + rule->hop_cnt] = here;
	return smp;
}

static const struct outcome *outcome_on(const struct port_kind *port, const struct rule *rule)
{
	return port->kind == MOCK_SWITCH ? &rule->sw : &rule->ca;
}

static void expect_driver_saw(struct rig *rig, const struct rule *rule,
			      const struct outcome *outcome, const struct bytes *smp)
{
	KUNIT_EXPECT_EQ_MSG(rig->test, rig->driver_calls, outcome->where == DRIVER, "%s",
			    rule->name);
	if (rig->driver_calls)
		KUNIT_EXPECT_MEMEQ_MSG(rig->test, &rig->driver_call.in, smp, 256, "%s", rule->name);
	rig->driver_calls = 0;
}

static void sending(struct kunit *test)
{
	const struct port_kind *port = test->param_value;
	struct rig *rig = rig_start(test, .kind = port->kind);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);

	rig->driver_result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	for (const struct rule *rule = send_rules; rule->name; rule++) {
		const struct outcome *outcome = outcome_on(port, rule);
		struct bytes *smp = smp_of(rig, port, rule, mock_first_port(rig->mock));
		struct ib_mad_send_buf *buf = client_mad(c, smp, 0, 0);

		KUNIT_ASSERT_EQ_MSG(test, client_try_post(c, buf),
				    outcome->where == REFUSED ? -EINVAL : 0, "%s", rule->name);
		smp->at[6] = outcome->hop_ptr;
		if (outcome->where == WIRE)
			expect_sent(rig, smp);
		if (outcome->where == REFUSED)
			client_free(c, buf);
		else
			expect_completed(c, buf, IB_WC_SUCCESS);
		expect_driver_saw(rig, rule, outcome, smp);
	}
}

/* Applies either the rules that forward, or all the others. */
static void apply_receive_rules(struct kunit *test, const struct port_kind *port, bool forwarding)
{
	struct rig *rig = rig_start(test, .kind = port->kind);
	u8 in = port->kind == MOCK_SWITCH ? SWITCH_IN : 1;

	rig->driver_result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	for (const struct rule *rule = receive_rules; rule->name; rule++) {
		const struct outcome *outcome = outcome_on(port, rule);
		struct bytes *smp = smp_of(rig, port, rule, in);
		struct mock_packet packet = packet_of(rig, smp);

		if (forwarding != (outcome->where == FORWARDED))
			continue;
		packet.port = in;
		arrive_packet(rig, &packet);
		rig_settle(rig);
		smp->at[6] = outcome->hop_ptr;
		if (outcome->notes_port)
			smp->at[port->return_path + rule->hop_ptr] = in;
		if (forwarding)
			KUNIT_EXPECT_EQ(test, expect_sent(rig, smp)->port_num, SWITCH_OUT);
		expect_driver_saw(rig, rule, outcome, smp);
	}
}

static void receiving(struct kunit *test)
{
	apply_receive_rules(test, test->param_value, false);
}

static struct bytes *one_hop(struct client *c, u8 hop_ptr, u8 exit_port)
{
	return hex(c->rig, "01 81 01 01 0000 %02x01 %08x 00000001 0011 @32 ffff ffff @129 %02x",
		   hop_ptr, c->hi_tid, exit_port);
}

static void first_hop_is_the_agents_port(struct kunit *test)
{
	struct rig *rig = rig_start(test, .two_ports = true);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true, .port = 2);

	KUNIT_EXPECT_EQ(test, client_try_post(c, client_mad(c, one_hop(c, 0, 1), 0, 0)), -EINVAL);
	client_post(c, client_mad(c, one_hop(c, 0, 2), 0, 0));
	expect_sent(rig, one_hop(c, 1, 2));
	expect_completed(c, NULL, IB_WC_SUCCESS);
}

static void retries_keep_the_hop_pointer(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);
	struct ib_mad_send_buf *buf = client_post(c, client_mad(c, one_hop(c, 0, 1), SHORT_MS, 2));

	for (int i = 0; i < 3; i++)
		expect_sent(rig, one_hop(c, 1, 1));
	KUNIT_EXPECT_EQ(test, expect_completed(c, buf, IB_WC_RESP_TIMEOUT_ERR)->mad[6], 1);
}

static struct bytes *no_hops(struct client *c, const char *method_status_hops, u32 low_tid)
{
	return hex(c->rig, "01 81 01 %s %08x %08x 0020 @32 ffff ffff", method_status_hops,
		   c->hi_tid, low_tid);
}

static void without_a_driver_nothing_is_local(struct kunit *test)
{
	struct rig *rig = rig_start(test, .no_process_mad = true);
	struct client *c = client_new(rig, .qp0 = true, .mgmt_class = 0x81, .version = 1,
				      .methods = GET);

	client_post(c, client_mad(c, no_hops(c, "01 0000 0000", 1), 0, 0));
	expect_sent(rig, no_hops(c, "01 0000 0100", 1));
	expect_completed(c, NULL, IB_WC_SUCCESS);
	arrive(rig, no_hops(c, "01 0000 0000", 2));
	arrive(rig, no_hops(c, "01 0000 0100", 3));
}

static void own_lid_goes_to_the_wire(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);

	c->ah = client_ah(c, MOCK_LID, 0, NO_GRH);
	expect_completed(c, client_send(c, hex(rig, "01 01 01 01"), 0, 0), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, rig->driver_calls, 0);
}

static void expect_local(struct kunit *test, const struct ib_wc *wc, u16 pkey_index)
{
	KUNIT_EXPECT_EQ(test, wc->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc->opcode, IB_WC_RECV);
	KUNIT_EXPECT_EQ(test, wc->slid, 0xffff);
	KUNIT_EXPECT_FALSE(test, wc->src_qp || wc->sl || wc->wc_flags);
	KUNIT_EXPECT_EQ(test, wc->pkey_index, pkey_index);
	KUNIT_EXPECT_EQ(test, wc->byte_len, 296);
}

static void local_reply(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);
	struct ib_mad_send_buf *buf;
	struct event *answer;

	rig->driver_result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	rig->driver_reply = no_hops(c, "81 8000 0100", 1);
	buf = client_own(c, ib_create_send_mad(c->agent, 0, 2, 0, 24, 232, GFP_KERNEL, 1));
	memcpy(buf->mad, no_hops(c, "01 0000 0000", 1), 256);
	buf->ah = c->ah;
	client_post(c, buf);

	answer = expect_received(c, rig->driver_reply, buf);
	expect_completed(c, buf, IB_WC_SUCCESS);
	expect_local(test, &answer->wc, 2);
	KUNIT_EXPECT_NULL(test, answer->message->recv_buf.grh);
	KUNIT_EXPECT_EQ(test, answer->message->mad_len, 256);

	expect_local(test, &rig->driver_call.wc, 2);
	KUNIT_EXPECT_PTR_EQ(test, rig->driver_call.wc.qp, c->agent->qp);
	KUNIT_EXPECT_FALSE(test, rig->driver_call.has_grh);
	KUNIT_EXPECT_TRUE(test, rig->driver_call.out_was_zero);
}

static void local_reply_needs_a_response_and_a_handler(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);
	struct client *mute = client_new(rig, .qp0 = true, .no_request = true,
					 .no_recv_handler = true);

	rig->driver_result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	rig->driver_reply = no_hops(c, "01 8000 0100", 1);
	client_post(c, client_mad(c, no_hops(c, "01 0000 0000", 1), 0, 0));
	expect_completed(c, NULL, IB_WC_SUCCESS);

	rig->driver_reply = no_hops(mute, "81 8000 0100", 1);
	client_post(mute, client_mad(mute, no_hops(mute, "01 0000 0000", 1), 0, 0));
	expect_completed(mute, NULL, IB_WC_SUCCESS);
}

static void other_local_results_fail_the_post(struct kunit *test)
{
	static const int results[] = { 0, 2, 4, 7, -EINVAL };
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);

	for (int i = 0; i < ARRAY_SIZE(results); i++) {
		struct ib_mad_send_buf *buf = client_mad(c, no_hops(c, "01 0000 0000", 1), 0, 0);

		rig->driver_result = results[i];
		KUNIT_ASSERT_EQ(test, client_try_post(c, buf), -EINVAL);
		client_free(c, buf);
	}
}

/* How sminfo reaches a subnet manager on its own port. */
static void local_agents_talk(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *sm = client_new(rig, .qp0 = true, .mgmt_class = 0x81, .version = 1,
				       .methods = GET);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);
	struct ib_mad_send_buf *buf;

	buf = client_post(c, client_mad(c, no_hops(c, "01 0000 0000", 1), 0, 0));
	expect_local(test, &expect_received(sm, no_hops(c, "01 0000 0100", 1), buf)->wc, 0);
	expect_completed(c, buf, IB_WC_SUCCESS);

	buf = client_post(sm, client_mad(sm, no_hops(c, "81 8000 0100", 1), 0, 0));
	expect_received(c, no_hops(c, "81 8000 0000", 1), buf);
	expect_completed(sm, buf, IB_WC_SUCCESS);

	/* An unclaimed Set gets no automatic reply here. */
	buf = client_post(c, client_mad(c, no_hops(c, "02 0000 0000", 2), 0, 0));
	expect_completed(c, buf, IB_WC_SUCCESS);
}

static void local_sends_complete_in_order(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);
	struct ib_mad_send_buf *bufs[8];

	rig->driver_result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	rig->driver_reply = no_hops(c, "81 8000 0100", 1);
	c->gate_shut[EVENT_RECEIVED] = true;
	for (int i = 0; i < ARRAY_SIZE(bufs); i++)
		bufs[i] = client_post(c, client_mad(c, no_hops(c, "01 0000 0000", i),
						    FOREVER_MS, 0));
	KUNIT_EXPECT_EQ(test, client_modify(c, bufs[4], 0), -EINVAL);
	client_open_gates(c);
	for (int i = 0; i < ARRAY_SIZE(bufs); i++)
		expect_answer(c, rig->driver_reply, bufs[i]);
}

static struct kunit_case directed_route_cases[] = {
	KUNIT_CASE_PARAM(sending, port_kind_gen_params),
	KUNIT_CASE_PARAM(receiving, port_kind_gen_params),
	KUNIT_CASE(first_hop_is_the_agents_port),
	KUNIT_CASE(retries_keep_the_hop_pointer),
	KUNIT_CASE(without_a_driver_nothing_is_local),
	KUNIT_CASE(own_lid_goes_to_the_wire),
	KUNIT_CASE(local_reply),
	KUNIT_CASE(local_reply_needs_a_response_and_a_handler),
	KUNIT_CASE(other_local_results_fail_the_post),
	KUNIT_CASE(local_agents_talk),
	KUNIT_CASE(local_sends_complete_in_order),
	{}
};

RIG_SUITE("mad-directed-route", directed_route_cases);

/* The stock layer cannot send through any port of a switch but port 0. */

static void switch_forwards(struct kunit *test)
{
	apply_receive_rules(test, &port_kinds[MOCK_SWITCH], true);
}

static void switch_replies_by_the_arrival_port(struct kunit *test)
{
	struct rig *rig = rig_start(test, .kind = MOCK_SWITCH);
	struct mock_packet packet = packet_of(rig, hex(rig, "01 81 01 01 0000 0101 @32 ffff ffff"));
	struct bytes *refusal = hex(rig, "01 81 01 81 800c 0101 @32 ffff ffff @193 03");

	packet.port = SWITCH_IN;
	arrive_packet(rig, &packet);
	KUNIT_EXPECT_EQ(test, expect_sent(rig, refusal)->port_num, SWITCH_IN);
	KUNIT_EXPECT_EQ(test, rig->driver_call.port, 0);
}

static void switch_sends_by_the_path(struct kunit *test)
{
	struct rig *rig = rig_start(test, .kind = MOCK_SWITCH);
	struct client *c = client_new(rig, .qp0 = true, .no_request = true);

	client_post(c, client_mad(c, one_hop(c, 0, SWITCH_OUT), 0, 0));
	KUNIT_EXPECT_EQ(test, expect_sent(rig, one_hop(c, 1, SWITCH_OUT))->port_num, SWITCH_OUT);
	expect_completed(c, NULL, IB_WC_SUCCESS);
}

static struct kunit_case switch_cases[] = {
	KUNIT_CASE(switch_forwards),
	KUNIT_CASE(switch_replies_by_the_arrival_port),
	KUNIT_CASE(switch_sends_by_the_path),
	{}
};

RIG_SUITE("madrigal-switch", switch_cases);
