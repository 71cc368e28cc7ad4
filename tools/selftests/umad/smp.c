// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Whole SMP exchanges: with the far node, with the local SMA and with a local SM. */
#include "madtest.h"

#define ONE_HOP		ROUTE(.count = 1, .path = { 0, 1 })
#define ARRIVING	ROUTE(.pointer = 1, .count = 1, .path = { 0, 1 })
#define NODE_GUID	(SMP_DATA + 12)

static void expect_node_info(struct agent agent, uint32_t tid, uint64_t guid)
{
	struct entry entry = agent_read(agent);

	CHECK_EQ(entry.hdr.status, 0);
	CHECK_EQ(entry.mad.len, MAD_SIZE);
	CHECK_HEX(entry.mad.b, "01 81 01 81 8000");
	CHECK_EQ(tid_low(&entry.mad), tid);
	CHECK_EQ(get_be(entry.mad.b + NODE_GUID, 8), guid);
	CHECK_EQ(entry.hdr.lid, LID_PERMISSIVE);
	CHECK_EQ(entry.hdr.qpn, 0);
	CHECK_EQ(entry.hdr.sl, 0);
	CHECK_EQ(entry.hdr.grh_present, 0);
}

static void ask_node_info(struct agent agent, uint32_t tid, const struct route *route)
{
	agent_send(agent, mad_set_route(SMP(.attr = ATTR_NODE_INFO, .tid = tid), route),
		   .lid = LID_PERMISSIVE, .timeout_ms = LONG_MS);
}

TEST(lid_routed_agent_can_use_directed_routes)
{
	struct agent agent;

	fabric_load(RIG(.far_is_local = true));
	agent = agent_open(port_find(NEAR, 1), .class = CLASS_SM);
	ask_node_info(agent, 1, ONE_HOP);
	expect_node_info(agent, 1, FAR_GUID);
}

TEST(local_sma_answers_without_the_wire)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port, .qp = 0);

	for (uint32_t tid = 0; tid < 20; tid++)
		ask_node_info(agent, tid, ROUTE());
	for (uint32_t tid = 0; tid < 20; tid++)
		expect_node_info(agent, tid, NEAR_GUID);
	expect_silence(port);
	expect_no_entry(agent);
}

TEST(local_sma_answers_even_without_a_timeout)
{
	struct agent agent = agent_open(tapped_port(), .qp = 0);

	agent_send(agent, mad_set_route(SMP(.attr = ATTR_NODE_INFO), ROUTE()));
	expect_node_info(agent, 1, NEAR_GUID);
}

TEST(local_sm_gets_sm_info_and_its_answer_returns)
{
	struct port *port = tapped_port();
	struct agent sm = agent_open(port, .class = CLASS_DR, .methods = METHOD(GET));
	struct agent client = agent_open(port, .qp = 0);
	struct entry get;
	struct mad *answer;

	agent_send(client, mad_set_route(SMP(), ROUTE()), .timeout_ms = LONG_MS);
	get = agent_read(sm);
	CHECK_EQ(get.hdr.lid, LID_PERMISSIVE);

	answer = REPLY(&get.mad);
	agent_send(sm, answer, .lid = get.hdr.lid);
	answer->b[SMP_HOP_POINTER] = 0;
	expect_mad(client, answer);
	expect_no_entry(client);
	expect_silence(port);
}

TEST(lid_routed_smp_to_own_lid_uses_the_qp)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port, .qp = 0);

	agent_send(agent, MAD(.class = CLASS_SM, .attr = ATTR_NODE_INFO), .lid = htobe16(NEAR_LID));
	CHECK_EQ(wire_recv(port).head.dlid, NEAR_LID);
}

TEST(retry_does_not_move_the_hop_pointer_again)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port, .qp = 0);

	agent_send(agent, mad_set_route(SMP(), ONE_HOP), .timeout_ms = 10, .retries = 2);
	for (int i = 0; i < 3; i++)
		CHECK_EQ(wire_recv(port).mad.b[SMP_HOP_POINTER], 1);
	CHECK_EQ(expect_timeout(agent, 1).mad.b[SMP_HOP_POINTER], 0);
}

TEST(directed_response_matches_on_tid_and_class_alone)
{
	struct port *port = tapped_port(.lmc = 2);
	struct agent agent = agent_open(port, .qp = 0);
	struct mad request = send_request(port, agent, mad_set_route(SMP(), ONE_HOP));

	wire_send(port, REPLY(&request), .path_bits = 3);
	CHECK_HEX(agent_read(agent).mad.b, "01 81 01 81 8000 00 01");
}

static const struct {
	const char *name;
	uint16_t attr;
	const char *header;
} replies[] = {
	{ "of_the_sma", ATTR_NODE_INFO, "01 81 01 81 8000 01 01" },
	{ "of_the_layer", ATTR_SM_INFO, "01 81 01 81 800c 01 01" },
};

TEST_EACH(directed_reply_retraces_the_route, replies)
{
	struct port *port = tapped_port();
	struct packet reply;

	wire_send(port, mad_set_route(SMP(.attr = row->attr), ARRIVING), .slid = LID_PERMISSIVE);
	reply = wire_recv(port);
	CHECK_HEX(reply.mad.b, row->header);
	CHECK_HEX(reply.mad.b + SMP_RETURN_PATH, "00 01 00");
	CHECK_EQ(reply.head.dlid, LID_PERMISSIVE);
	CHECK_EQ(reply.head.dest_qp, 0);
}

TEST(class_0_is_not_taken_for_directed_route)
{
	struct port *port;
	struct agent sm;

	stock_fault("hands class 0 to the subnet manager");
	port = tapped_port();
	sm = agent_open(port, .class = CLASS_DR, .methods = METHOD(GET));
	wire_send(port, MAD(.class = 0));
	expect_refusal(port, MAD(.class = 0));
	expect_no_entry(sm);
}
