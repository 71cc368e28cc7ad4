// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Agents that leave RMPP to their user. */
#include "madtest.h"

static const struct variant {
	const char *name;
	uint8_t rmpp;
	uint32_t flags;
} variants[] = {
	{ "version_0", 0, 0 },
	{ "user_rmpp_flag", 1, IB_USER_MAD_USER_RMPP },
};

static struct port *port;

static struct agent setup(const struct variant *variant)
{
	port = tapped_port();
	return agent_open(port, .class = CLASS_VENDOR, .methods = METHOD(SET),
			  .rmpp = variant->rmpp, .flags = variant->flags);
}

TEST_EACH(segments_arrive_as_they_are, variants)
{
	struct agent agent = setup(row);
	struct transfer *transfer = TRANSFER(3);
	struct mad *mads[] = {
		SEGMENT(transfer, 2), SEGMENT(transfer, 1), SEGMENT(transfer, 1),
		CONTROL(transfer, RMPP_ABORT, 5, 0, 0),
	};

	mads[3]->method = SET;
	for (size_t i = 0; i < ARRAY_SIZE(mads); i++) {
		wire_send(port, mads[i]);
		expect_mad(agent, mads[i]);
	}
	expect_silence(port);
}

TEST_EACH(segments_leave_as_they_are_and_are_no_duplicates, variants)
{
	struct agent agent = setup(row);
	struct transfer *transfer = TRANSFER(3);
	struct mad *oversized = SEGMENT(transfer, 1);

	for (uint32_t number = 1; number <= 3; number++) {
		struct mad sent = send_request(port, agent, SEGMENT(transfer, number));

		CHECK_SAME_REQUEST(&sent, SEGMENT(transfer, number));
	}
	CHECK_EQ(try_send(agent, &transfer->head), -EINVAL);
	oversized->len++;
	CHECK_EQ(try_send(agent, oversized), -EINVAL);
}

TEST_EACH(unmatched_active_responses_are_delivered, variants)
{
	struct agent agent = setup(row);
	struct transfer *table = ask_for_table(port, agent, 3, LONG_MS);
	struct mad *other_class = SEGMENT(table, 3);

	for (uint32_t number = 1; number <= 3; number++) {
		send_segments(port, table, number, number);
		expect_mad(agent, SEGMENT(table, number));
	}

	other_class->class = CLASS_PLAIN;
	wire_send(port, other_class);
	wire_send(port, &table->head);
	expect_dropped(port, agent);
}

TEST_EACH(one_response_answers_one_of_several_equal_sends, variants)
{
	struct agent agent = setup(row);
	struct transfer *transfer = TRANSFER(2);
	struct mad sent = send_request(port, agent, SEGMENT(transfer, 1));

	send_request(port, agent, SEGMENT(transfer, 2));
	sent.b[RMPP_FLAGS] = 0;
	answer_request(port, agent, &sent);
	answer_request(port, agent, &sent);
	wire_send(port, REPLY(&sent));
	expect_dropped(port, agent);
}
