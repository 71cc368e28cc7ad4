// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which response answers which request. */
#include "madtest.h"

static const struct {
	const char *name;
	size_t offset;
	uint8_t flip;
	bool matches;
} changes[] = {
	{ "low_tid", MAD_TID + 7, 0x02, false },
	{ "top_of_low_tid", MAD_TID + 4, 0x80, false },
	{ "high_tid", MAD_TID + 1, 0x40, false },
	{ "top_of_high_tid", MAD_TID, 0x01, false },
	{ "class", 1, 0x02, false },
	{ "class_version", 2, 0x06, true },
	{ "method", 3, 0x13, true },
	{ "busy_status", MAD_STATUS + 1, 0x01, true },
	{ "redirect_status", MAD_STATUS + 1, 0x02, true },
	{ "attribute", MAD_ATTR, 0xff, true },
	{ "modifier", MAD_MODIFIER, 0xff, true },
};

TEST_EACH(response_with_another, changes)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD());
	struct mad *changed = REPLY(&request);

	changed->b[row->offset] ^= row->flip;
	wire_send(port, changed);
	if (row->matches) {
		expect_mad(agent, changed);
	} else {
		expect_dropped(port, agent);
		answer_request(port, agent, &request);
	}
}

TEST(response_may_come_from_anywhere)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD());

	wire_send(port, REPLY(&request), .slid = 0x777, .src_qp = 99, .sl = 3,
		  .pkey_index = OTHER_PKEY_INDEX);
	expect_mad(agent, REPLY(&request));
}

TEST(request_with_the_same_tid_is_no_answer)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(GET));
	struct mad request = send_request(port, agent, MAD());

	wire_send(port, &request);
	expect_mad(agent, &request);
	answer_request(port, agent, &request);
}

TEST(trap_repress_answers_a_trap)
{
	struct port *port = tapped_port();

	round_trip(port, agent_open(port), MAD(.method = TRAP));
}

TEST(bm_response_is_marked_in_the_modifier)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad mad = send_request(port, agent, MAD(.class = CLASS_BM, .method = SEND));

	put32(&mad, MAD_MODIFIER, 1);
	wire_send(port, &mad);
	expect_mad(agent, &mad);
}

TEST(second_response_is_dropped)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD());

	wire_send(port, REPLY(&request));
	answer_request(port, agent, &request);
	expect_dropped(port, agent);
}

TEST(unread_responses_are_matched_before_the_next_write)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);

	for (int round = 0; round < 20; round++) {
		struct mad first = send_request(port, agent, MAD(.tid = round)), second;

		/* The one frees the TID. The other answers nothing, not even the next request. */
		wire_send(port, REPLY(&first));
		wire_send(port, REPLY(&first));
		wire_drain(port, NULL);
		second = send_request(port, agent, MAD(.tid = round));

		expect_mad(agent, REPLY(&first));
		expect_no_entry(agent);
		answer_request(port, agent, &second);
	}
}

TEST(late_response_is_dropped)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD(), .timeout_ms = 10);

	expect_timeout(agent, 1);
	wire_send(port, REPLY(&request));
	expect_dropped(port, agent);
}

TEST(response_to_a_send_without_timeout_is_dropped)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD(), .timeout_ms = 0);

	wire_send(port, REPLY(&request));
	expect_dropped(port, agent);
}

TEST(response_never_reaches_the_next_agent_with_that_id)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad old = send_request(port, agent, MAD()), new;

	CHECK_EQ(try_unregister(agent.fd, agent.id), 0);
	agent = agent_add(agent.fd, REG());
	new = send_request(port, agent, MAD());
	wire_send(port, REPLY(&old));
	expect_dropped(port, agent);
	answer_request(port, agent, &new);
}

TEST(agents_may_use_the_same_low_tid)
{
	struct port *port = tapped_port();
	struct agent first = agent_open(port), second = agent_add(first.fd, REG());
	struct agent third = agent_open(port);
	struct mad of_first = send_request(port, first, MAD());
	struct mad of_second = send_request(port, second, MAD());
	struct mad of_third = send_request(port, third, MAD());

	answer_request(port, second, &of_second);
	answer_request(port, third, &of_third);
	answer_request(port, first, &of_first);
}

TEST(classes_may_use_the_same_tid)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad first = send_request(port, agent, MAD(.class = 9));
	struct mad second = send_request(port, agent, MAD(.class = 10));

	answer_request(port, agent, &second);
	answer_request(port, agent, &first);
}

TEST(response_goes_to_the_sender_not_the_owner_of_the_class)
{
	struct port *port = tapped_port();
	struct agent owner = agent_open(port, .class = CLASS_PLAIN, .methods = UINT64_MAX,
					.high_methods = UINT64_MAX);

	round_trip(port, agent_open(port, .class = CLASS_SA, .version = 2), MAD());
	expect_no_entry(owner);
}

TEST(responses_may_come_in_any_order)
{
	static struct mad requests[500];
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		requests[i] = send_request(port, agent, MAD(.tid = i << 20));
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		answer_request(port, agent, &requests[i * 137 % ARRAY_SIZE(requests)]);
}

TEST(cm_messages_never_answer_each_other)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port, .class = CLASS_CM, .methods = METHOD(SEND));
	struct mad req = send_request(port, agent, MAD(.class = CLASS_CM, .method = SEND),
				      .timeout_ms = 200);
	int statuses = 0;

	wire_send(port, &req);
	for (int i = 0; i < 2; i++)
		statuses += agent_read(agent).hdr.status;
	CHECK_EQ(statuses, 0 + ETIMEDOUT);
}

static const struct {
	const char *name;
	uint8_t lmc, sent, received;
	bool matches;
} path_bits[] = {
	{ "equal", 2, 3, 3, true },
	{ "unequal", 2, 3, 1, false },
	{ "unequal_above_the_lmc", 2, 7, 3, true },
	{ "unequal_without_lmc", 0, 1, 0, true },
};

TEST_EACH(path_bits_are_compared, path_bits)
{
	struct port *port = tapped_port(.lmc = row->lmc);
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD(), .path_bits = row->sent);

	wire_send(port, REPLY(&request), .path_bits = row->received);
	if (row->matches)
		CHECK_EQ(expect_mad(agent, REPLY(&request)).hdr.path_bits, row->received);
	expect_dropped(port, agent);
}

TEST(response_has_no_grh_if_the_request_had_none)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD());

	wire_send_from(port, REPLY(&request), with_grh(FROM()));
	expect_dropped(port, agent);
	answer_request(port, agent, &request);
}

TEST(response_comes_to_the_gid_that_asked)
{
	struct vfab_packet from = with_grh(FROM());
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad request = __send_request(port, agent, MAD(), to_gid(TO(.timeout_ms = LONG_MS)));

	wire_send(port, REPLY(&request));
	make_gid(from.grh + 24, NEAR_GUID + 9);
	wire_send_from(port, REPLY(&request), from);
	expect_dropped(port, agent);

	from = with_grh(FROM());
	make_gid(from.grh + 8, FAR_GUID + 9);
	wire_send_from(port, REPLY(&request), from);
	expect_mad(agent, REPLY(&request));
}
