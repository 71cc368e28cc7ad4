// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Omni-Path ports, whose MADs have up to 2048 bytes. */
#include "madtest.h"

#define OPA_MAD(...)	MAD(.base = OPA_VERSION, .version = OPA_VERSION, __VA_ARGS__)
#define opa_port()	tapped_port(.options[VFAB_OPT_KIND] = VFAB_KIND_OPA)

TEST(infiniband_mads_work_as_anywhere)
{
	struct port *port = opa_port();

	exercise_port(port);
	CHECK_EQ(try_send(agent_open(port), MAD(.len = 257)), -EINVAL);
}

static const struct {
	const char *name;
	size_t len;
} lengths[] = {
	{ "36", 36 }, { "100", 100 }, { "256", 256 }, { "260", 260 }, { "2048", 2048 },
};

TEST_EACH(mad_keeps_its_length, lengths)
{
	struct port *port = opa_port();

	round_trip(port, agent_open(port), OPA_MAD(.len = row->len));
}

TEST(mad_of_2049_bytes_is_refused)
{
	uint8_t bytes[OPA_MAD_SIZE + 1] = { OPA_VERSION, CLASS_PLAIN, OPA_VERSION, GET };

	CHECK_EQ(try_write(agent_open(opa_port()), bytes, sizeof(bytes), TO()), -EINVAL);
}

TEST(infiniband_mad_is_cut_to_256_bytes)
{
	struct port *port = opa_port();
	struct agent agent = agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(GET));

	wire_send(port, MAD(.len = 1000));
	expect_mad(agent, MAD());
}

TEST(read_needs_room_for_the_mad_only)
{
	struct port *port = opa_port();
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, OPA_MAD(.len = 600));
	struct entry entry;

	wire_send(port, REPLY(&request));
	wait_readable(agent.fd);
	CHECK_EQ(sys(read(agent.fd, &entry, HDR + 599)), -EINVAL);
	CHECK_EQ(sys(read(agent.fd, &entry, HDR + 600)), HDR + 600);
}

static const struct {
	const char *name;
	uint8_t class;
	size_t len;
	const char *header;
} refusals[] = {
	{ "directed_smp", CLASS_DR, 176, "80 81 80 81 800c" },
	{ "lid_routed_smp", CLASS_SM, 32, "80 01 80 81 000c" },
	{ "gmp", CLASS_PLAIN, 24, "80 09 80 81 000c" },
};

TEST_EACH(error_reply_is_headers_only, refusals)
{
	struct mad *get = OPA_MAD(.class = row->class, .len = 1000, .blank = true);
	struct port *port = tapped_port(.options[VFAB_OPT_KIND] = VFAB_KIND_OPA,
					.options[VFAB_OPT_PROCESS_MAD] = VFAB_MAD_PASS);
	struct packet reply;

	wire_send(port, mad_set_route(get, ROUTE(.pointer = 1, .count = 1)),
		  .pkey_index = OTHER_PKEY_INDEX);
	reply = wire_recv(port);
	CHECK_HEX(reply.mad.b, row->header);
	CHECK_EQ(reply.mad.len, row->len);
}

/* The driver answers this with 44 bytes of data, under the limited P_Key. */
#define NODE_INFO	mad_set_route(OPA_MAD(.class = CLASS_DR, .attr = ATTR_NODE_INFO,	\
					      .len = OPA_SMP_DATA, .blank = true), ROUTE())

TEST(driver_chooses_length_and_pkey_of_its_reply)
{
	struct mad *get = mad_set_route(NODE_INFO, ROUTE(.pointer = 1, .count = 1));
	struct port *port = opa_port();
	struct packet reply;

	wire_send(port, get, .slid = LID_PERMISSIVE);
	reply = wire_recv(port);
	CHECK_HEX(reply.mad.b, "80 81 80 81 8000 01 01");
	CHECK_HEX(reply.mad.b + OPA_RETURN_PATH, "00 01 00");
	CHECK_EQ(reply.mad.len, 220);
	CHECK_EQ(reply.head.pkey, 0x7fff);
}

TEST(driver_chooses_length_and_pkey_of_a_local_answer)
{
	struct agent agent = agent_open(opa_port(), .qp = 0);
	struct entry answer;

	agent_send(agent, NODE_INFO, .timeout_ms = LONG_MS);
	answer = agent_read(agent);
	CHECK_HEX(answer.mad.b, "80 81 80 81 8000");
	CHECK_EQ(answer.mad.len, 220);
	CHECK_EQ(answer.hdr.pkey_index, 2);
}

TEST(agent_sees_the_received_pkey_index)
{
	struct port *port = opa_port();
	struct agent agent = agent_open(port, .class = CLASS_PLAIN, .version = OPA_VERSION,
					.methods = METHOD(GET));

	wire_send(port, OPA_MAD(), .pkey_index = OTHER_PKEY_INDEX);
	CHECK_EQ(expect_mad(agent, OPA_MAD()).hdr.pkey_index, OTHER_PKEY_INDEX);
}

TEST(rmpp_segments_have_2048_bytes_and_acks_256)
{
	struct transfer *transfer = transfer_new(OPA_MAD(.class = CLASS_SA), 2 * 1992 + 10);
	struct port *port = opa_port();
	struct agent agent = agent_open(port, .class = CLASS_SA, .version = OPA_VERSION, .rmpp = 1,
					.methods = METHOD(GET));

	CHECK_HEX(SEGMENT(transfer, 1)->b + RMPP_SEGMENT, "00000001 00000fd6");
	CHECK_HEX(SEGMENT(transfer, 3)->b + RMPP_SEGMENT, "00000003 0000001e");

	send_segments(port, transfer, 1, 3);
	expect_ack(port, transfer, 1, 65);
	expect_ack(port, transfer, 3, 65);
	expect_transfer(agent, transfer);

	start_transfer(port, agent, transfer);
	finish_transfer(port, transfer);
}

TEST(short_rmpp_segment_is_filled_with_zeroes)
{
	struct transfer *transfer = transfer_new(OPA_MAD(.class = CLASS_VENDOR), 2 * 2008);
	struct mad *first = SEGMENT(transfer, 1);
	struct agent agent;
	struct port *port;

	stock_fault("leaves earlier bytes behind a short packet");
	port = opa_port();
	agent = agent_open(port, .class = CLASS_VENDOR, .version = OPA_VERSION, .rmpp = 1,
			   .methods = METHOD(GET));
	for (int i = 0; i < 1200; i++)
		wire_send(port, OPA_MAD(.len = OPA_MAD_SIZE));
	wire_drain(port, NULL);

	first->len = VENDOR_HEADER + 100;
	memset(transfer->data + 100, 0, 2008 - 100);
	wire_send(port, first);
	send_segments(port, transfer, 2, 2);
	expect_transfer(agent, transfer);
}
