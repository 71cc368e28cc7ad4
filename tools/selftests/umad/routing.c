// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Who gets a request from the wire: the driver, an agent, the error reply or nobody. */
#include "madtest.h"

enum fate { DELIVERED, REFUSED, DROPPED };

#define CLAIM(c, m, ...) { .qp = QP_OF_CLASS, .class = c, .version = 1, .methods = m, __VA_ARGS__ }
#define FIELDS(c, m, ...)							\
	{ .base = 1, .class = c, .version = 1, .method = m, .attr = ATTR_SM_INFO,	\
	  .len = MAD_SIZE, __VA_ARGS__ }
#define ALL	UINT64_MAX

static const struct {
	const char *name;
	struct registration claim;
	struct mad_fields mad;
	enum fate fate;
} arrivals[] = {
	{ "claimed_get", CLAIM(9, METHOD(GET)), FIELDS(9, GET), DELIVERED },
	{ "claimed_send", CLAIM(9, METHOD(SEND)), FIELDS(9, SEND), DELIVERED },
	{ "claimed_method_0", CLAIM(9, 1), FIELDS(9, 0), DELIVERED },
	{ "claimed_sm_info", CLAIM(1, METHOD(GET)), FIELDS(1, GET), DELIVERED },
	{ "claimed_trap", CLAIM(1, METHOD(TRAP)), FIELDS(1, TRAP, .attr = ATTR_NOTICE), DELIVERED },
	{ "unclaimed_get", CLAIM(9, ~METHOD(GET)), FIELDS(9, GET), REFUSED },
	{ "unclaimed_set", CLAIM(9, ~METHOD(SET)), FIELDS(9, SET, .status = 0x1234), REFUSED },
	{ "unclaimed_send", CLAIM(9, ~METHOD(SEND)), FIELDS(9, SEND), DROPPED },
	{ "unclaimed_trap", CLAIM(9, 0), FIELDS(9, TRAP), DROPPED },
	{ "unclaimed_get_table", CLAIM(3, 0), FIELDS(3, GET_TABLE), DROPPED },
	{ "unclaimed_sm_info", CLAIM(0x81, ALL), FIELDS(1, GET), REFUSED },
	{ "agent_without_class", CLAIM(0, ALL), FIELDS(9, GET), REFUSED },
	{ "other_class", CLAIM(9, ALL), FIELDS(10, GET), REFUSED },
	{ "other_version", CLAIM(9, ALL), FIELDS(9, GET, .version = 2), REFUSED },
	{ "version_0x82", CLAIM(9, ALL, .version = 0x82), FIELDS(9, GET, .version = 0x82),
	  DELIVERED },
	{ "version_0xff", CLAIM(9, ALL), FIELDS(9, GET, .version = 0xff), REFUSED },
	{ "class_0x50", CLAIM(9, ALL), FIELDS(0x50, GET), REFUSED },
	{ "class_0xff", CLAIM(9, ALL), FIELDS(0xff, GET), REFUSED },
	{ "same_oui", CLAIM(0x4f, ALL, .oui = 0x010203), FIELDS(0x4f, GET, .oui = 0x010203),
	  DELIVERED },
	{ "other_oui", CLAIM(0x4f, ALL, .oui = 0x010203), FIELDS(0x4f, GET, .oui = 0x030201),
	  REFUSED },
	{ "zero_oui", CLAIM(0x30, ALL, .oui = 1), FIELDS(0x30, GET), REFUSED },
	{ "oui_outside_vendor_range", CLAIM(0x2f, ALL, .oui = 0x001405), FIELDS(0x2f, GET),
	  DELIVERED },
	{ "base_version_0", CLAIM(9, ALL), FIELDS(9, GET, .base = 0), DROPPED },
	{ "base_version_2", CLAIM(9, ALL), FIELDS(9, GET, .base = 2), DROPPED },
	{ "base_version_of_opa", CLAIM(9, ALL), FIELDS(9, GET, .base = 0x80), DROPPED },
	{ "response_ignores_claims", CLAIM(9, ALL), FIELDS(9, GET_RESP), DROPPED },
	{ "trap_repress_ignores_claims", CLAIM(9, ALL), FIELDS(9, TRAP_REPRESS), DROPPED },
	{ "bm_request", CLAIM(5, ALL), FIELDS(5, SEND, .modifier = 2), DELIVERED },
	{ "bm_response_ignores_claims", CLAIM(5, ALL), FIELDS(5, SEND, .modifier = 1), DROPPED },
	{ "cm_send", CLAIM(7, ALL), FIELDS(7, SEND), DELIVERED },
	{ "cm_get", CLAIM(7, ALL), FIELDS(7, GET), DROPPED },
	{ "cm_class_port_info", CLAIM(7, ALL), FIELDS(7, GET, .attr = ATTR_CLASS_PORT_INFO),
	  DELIVERED },
};

TEST_EACH(request_meets_claim, arrivals)
{
	struct port *port = tapped_port();
	struct agent agent = agent_add(umad_open(port), &row->claim);
	const struct mad *mad = mad_build(&(struct mad){}, &row->mad);

	wire_send(port, mad);
	if (row->fate == DELIVERED)
		expect_mad(agent, mad);
	if (row->fate == REFUSED)
		expect_refusal(port, mad);
	expect_dropped(port, agent);
}

static const struct {
	const char *name;
	uint8_t class;
	unsigned int qp;
} wrong_qps[] = {
	{ "lid_routed_smp_on_qp1", CLASS_SM, 1 },
	{ "directed_smp_on_qp1", CLASS_DR, 1 },
	{ "gmp_on_qp0", CLASS_PLAIN, 0 },
};

TEST_EACH(class_on_the_wrong_qp_is_dropped, wrong_qps)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port, .class = row->class, .methods = METHOD(GET));

	wire_send(port, mad_set_route(SMP(.class = row->class), ROUTE()), .dest_qp = row->qp);
	expect_dropped(port, agent);
}

TEST(packet_too_long_for_its_buffer_is_dropped)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(GET));

	wire_send(port, MAD(.len = MAD_SIZE + 4));
	/* Stock keeps that one buffer out of use, and the rest still serve. */
	expect_dropped(port, agent);
}

TEST(error_reply_is_a_copy_with_status_0x000c)
{
	struct port *port = tapped_port();
	struct packet reply;

	wire_send(port, MAD(.method = SET, .tid = 0x1122334455667788, .modifier = 0xa1a2a3a4));
	reply = wire_recv(port);
	CHECK_HEX(reply.mad.b, "01 09 01 81 000c 0000 1122334455667788 7e57 0000 a1a2a3a4");
}

TEST(error_reply_goes_back_the_way_the_request_came)
{
	struct port *port = tapped_port(.lmc = 2);
	struct packet reply;

	wire_send(port, MAD(), .slid = 0x4321, .src_qp = 0x123456, .sl = 9, .path_bits = 3,
		  .pkey_index = OTHER_PKEY_INDEX);
	reply = expect_refusal(port, MAD());
	CHECK_EQ(reply.head.dlid, 0x4321);
	CHECK_EQ(reply.head.slid, NEAR_LID + 3);
	CHECK_EQ(reply.head.src_qp, 1);
	CHECK_EQ(reply.head.dest_qp, 0x123456);
	CHECK_EQ(reply.head.qkey, 0x80010000);
	CHECK_EQ(reply.head.sl, 9);
	CHECK_EQ(reply.head.pkey, 0x8001);
	CHECK_EQ(reply.head.flags, 0);
}

TEST(replies_to_many_senders_each_have_their_own_address)
{
	struct port *port = tapped_port(.lmc = 1);

	for (unsigned int i = 0; i < 600; i++) {
		uint16_t lid = 1 + i / 4 % 100;
		struct packet reply;

		wire_send(port, MAD(.tid = i), .slid = lid, .sl = i & 1, .path_bits = i >> 1 & 1);
		reply = expect_refusal(port, MAD(.tid = i));
		CHECK_EQ(reply.head.dlid, lid);
		CHECK_EQ(reply.head.sl, i & 1);
		CHECK_EQ(reply.head.slid, NEAR_LID + (i >> 1 & 1));
	}
}

static const struct {
	const char *name;
	uint8_t class;
	uint16_t attr;
	unsigned int qp;
} driver_attributes[] = {
	{ "node_info", CLASS_SM, ATTR_NODE_INFO, 0 },
	{ "port_counters", CLASS_PERF, ATTR_PORT_COUNTERS, 1 },
};

TEST_EACH(driver_answers_before_any_agent, driver_attributes)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port, .class = row->class, .methods = METHOD(GET));
	struct mad *get = MAD(.class = row->class, .attr = row->attr, .tid = 77, .blank = true);
	struct packet reply;

	if (row->class == CLASS_PERF)
		get->b[65] = 1;		/* PortSelect */
	wire_send(port, get);
	reply = wire_recv(port);
	CHECK_EQ(reply.mad.len, MAD_SIZE);
	CHECK_HEX(reply.mad.b + 2, "01 81 0000 0000 000000000000004d");
	CHECK_EQ(reply.head.dlid, FAR_LID);
	CHECK_EQ(reply.head.src_qp, row->qp);
	CHECK_EQ(reply.head.dest_qp, row->qp);
	expect_dropped(port, agent);
}

TEST(driver_sees_responses_and_every_class)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(SEND));
	uint64_t before = dev_stat(NEAR, VFAB_STAT_PROCESS_MAD);

	wire_send(port, MAD(.method = GET_RESP));
	wire_send(port, MAD(.class = 0xee, .method = SEND));
	wire_send(port, MAD(.base = 2));
	wire_send(port, MAD(.method = SEND));
	agent_read(agent);
	wait_until_idle();
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_PROCESS_MAD) - before, 3);
}

TEST(requests_arrive_in_order)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(SEND));

	for (int tid = 0; tid < 1500; tid++)
		wire_send(port, MAD(.method = SEND, .tid = tid));
	for (int tid = 0; tid < 1500; tid++)
		expect_mad(agent, MAD(.method = SEND, .tid = tid));
}
