// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The layer as the receiver of an RMPP transfer. */
#include <sys/epoll.h>

#include "madtest.h"

static struct port *port;
static struct agent agent;

static void setup(void)
{
	port = tapped_port(.lmc = 1);
	agent = rmpp_agent(port);
}

static struct transfer *opened(struct transfer *transfer)
{
	setup();
	send_segments(port, transfer, 1, 1);
	expect_ack(port, transfer, 1, 65);
	return transfer;
}

TEST(ack_is_the_headers_turned_round)
{
	struct transfer *transfer = transfer_new(MAD(.class = CLASS_SA, .method = GET_MULTI,
						     .tid = 0x0102030405060708), 500);
	struct mad *first;
	struct packet ack;

	setup();
	agent_open(port, .class = CLASS_SA, .rmpp = 1, .methods = METHOD(GET_MULTI));
	memset(transfer->head.b + RMPP_HEADER, 0x5a, SA_HEADER - RMPP_HEADER);
	first = SEGMENT(transfer, 1);
	wire_send(port, first, .slid = 0x4321, .src_qp = 77, .sl = 6, .path_bits = 1,
		  .pkey_index = OTHER_PKEY_INDEX);

	ack = wire_recv(port);
	CHECK_EQ(ack.mad.len, 256);
	CHECK_HEX(ack.mad.b, "01 03 01 94 0000 0000 0102030405060708 7e57 0000 00000000");
	CHECK_HEX(ack.mad.b + 24, "01 02 01 00 00000001 00000041");
	CHECK_HEX(ack.mad.b + 36, "5a5a5a5a 5a5a5a5a 5a5a5a5a 5a5a5a5a 5a5a5a5a");
	CHECK_ZERO(ack.mad.b + 56, 200);
	CHECK_EQ(ack.head.dlid, 0x4321);
	CHECK_EQ(ack.head.slid, NEAR_LID + 1);
	CHECK_EQ(ack.head.dest_qp, 77);
	CHECK_EQ(ack.head.sl, 6);
	CHECK_EQ(ack.head.pkey, 0x8001);
}

TEST(transfer_goes_on_while_the_reader_waits)
{
	struct transfer *transfer = TRANSFER(300);
	struct task *reader;

	setup();
	reader = start_blocked_poll(&agent);
	feed_transfer(port, transfer);
	CHECK(task_finish(reader) & POLLIN);
	expect_transfer(agent, transfer);
}

TEST(transfer_goes_on_in_an_epoll_set_that_nobody_waits_on)
{
	struct transfer *transfer = TRANSFER(300);

	setup();
	MUST(epoll_ctl(MUST(epoll_create1(0)), EPOLL_CTL_ADD, agent.fd,
		       &(struct epoll_event){ .events = EPOLLIN }));
	feed_transfer(port, transfer);
	expect_transfer(agent, transfer);
}

TEST(window_grows_by_64_with_no_acks_in_between)
{
	struct transfer *transfer = opened(TRANSFER(140));

	send_segments(port, transfer, 2, 64);
	expect_dropped(port, agent);
	send_segments(port, transfer, 65, 65);
	expect_ack(port, transfer, 65, 129);
	send_segments(port, transfer, 66, 129);
	expect_ack(port, transfer, 129, 193);
	send_segments(port, transfer, 130, 140);
	expect_ack(port, transfer, 140, 193);
	expect_transfer(agent, transfer);
	expect_dropped(port, agent);
}

static const struct {
	const char *name;
	size_t len;
	uint32_t last, window;
} sizes[] = {
	{ "no_data", 0, 1, 1 },
	{ "one_byte", 1, 1, 1 },
	{ "one_segment", 216, 1, 1 },
	{ "one_byte_more", 217, 2, 65 },
	{ "one_window", 65 * 216, 65, 65 },
};

TEST_EACH(last_ack_leaves_the_window_alone, sizes)
{
	struct transfer *transfer = transfer_new(MAD(.class = CLASS_VENDOR), row->len);

	setup();
	send_segments(port, transfer, 1, row->last);
	if (row->last > 1)
		expect_ack(port, transfer, 1, 65);
	expect_ack(port, transfer, row->last, row->window);
	expect_transfer(agent, transfer);
}

TEST(message_has_the_first_segments_headers_and_address)
{
	struct transfer *transfer = opened(TRANSFER(2));
	struct mad *last = SEGMENT(transfer, 2);
	struct entry entry;

	put32(last, MAD_MODIFIER, 99);
	wire_send(port, last, .sl = 4);
	expect_ack(port, transfer, 2, 65);
	entry = agent_read(agent);
	CHECK_EQ(entry.mad.len, 472);
	CHECK_MEM(entry.mad.b, SEGMENT(transfer, 1)->b, MAD_SIZE);
	CHECK_EQ(entry.hdr.sl, 0);
}

static const struct {
	const char *name;
	uint32_t first, last;
	size_t len;
} claimed_lengths[] = {
	{ "first_is_ignored", 0xffffffff, 14, 266 },
	{ "first_is_zero", 0, 14, 266 },
	{ "last_is_only_the_class_header", 224, 4, 256 },
	{ "last_is_too_large", 440, 221, 472 },
	{ "last_is_negative", 440, 0xffffffff, 472 },
};

TEST_EACH(length_comes_from_the_last_segment, claimed_lengths)
{
	struct transfer *transfer = TRANSFER(2);
	struct mad *first = SEGMENT(transfer, 1), *last = SEGMENT(transfer, 2);

	setup();
	put32(first, RMPP_LENGTH, row->first);
	put32(last, RMPP_LENGTH, row->last);
	wire_send(port, first);
	wire_send(port, last);
	CHECK_EQ(agent_read(agent).mad.len, row->len);
}

TEST(small_buffer_gets_the_length_and_the_first_segment)
{
	struct transfer *transfer = TRANSFER(3);
	struct entry entry = {};

	setup();
	feed_transfer(port, transfer);
	wait_readable(agent.fd);
	CHECK_EQ(sys(read(agent.fd, &entry, HDR + 255)), -EINVAL);
	CHECK_EQ(sys(read(agent.fd, &entry, HDR + 256)), -ENOSPC);
	CHECK_EQ(entry.hdr.length, 64 + 688);
	CHECK_MEM(entry.mad.b, SEGMENT(transfer, 1)->b, MAD_SIZE);
	CHECK_EQ(sys(read(agent.fd, &entry, HDR + 687)), -ENOSPC);
	CHECK_EQ(sys(read(agent.fd, alloc_before_hole(HDR + 600), HDR + 688)), -EFAULT);
	expect_transfer(agent, transfer);
}

TEST(segments_may_come_in_any_order)
{
	struct transfer *transfer = opened(TRANSFER(8));

	for (const char *number = "5837476"; *number; number++)
		wire_send(port, SEGMENT(transfer, *number - '0'));
	/* Stock is silent at a gap; Madrigal tells the sender, once, how far it has got. */
	if (!on_stock())
		expect_ack(port, transfer, 1, 65);
	expect_silence(port);
	expect_no_entry(agent);
	send_segments(port, transfer, 2, 2);
	expect_ack(port, transfer, 8, 65);
	expect_transfer(agent, transfer);
}

TEST(first_copy_of_a_segment_is_kept)
{
	struct transfer *transfer = opened(TRANSFER(4));
	struct mad *forged = SEGMENT(transfer, 3);

	forged->b[100] ^= 0xff;
	send_segments(port, transfer, 3, 3);
	wire_send(port, forged);
	send_segments(port, transfer, 2, 2);
	wire_send(port, forged);
	send_segments(port, transfer, 4, 4);
	expect_transfer(agent, transfer);
}

TEST(segment_beyond_the_window_is_dropped)
{
	struct transfer *transfer = opened(TRANSFER(66));

	send_segments(port, transfer, 66, 66);
	expect_silence(port);
	send_segments(port, transfer, 2, 65);
	expect_ack(port, transfer, 65, 129);
	expect_dropped(port, agent);
	send_segments(port, transfer, 66, 66);
	expect_transfer(agent, transfer);
}

TEST(acknowledged_segment_is_acknowledged_again)
{
	struct transfer *transfer = opened(TRANSFER(9));

	send_segments(port, transfer, 2, 4);
	send_segments(port, transfer, 1, 1);
	expect_ack(port, transfer, 4, 65);
}

TEST(finished_transfer_is_acknowledged_but_not_delivered_again)
{
	struct transfer *transfer = TRANSFER(3);

	setup();
	feed_transfer(port, transfer);
	expect_transfer(agent, transfer);
	for (uint32_t number = 1; number <= 3; number++) {
		send_segments(port, transfer, number, number);
		expect_ack(port, transfer, 3, 65);
	}
	expect_no_entry(agent);
}

static const struct {
	const char *name;
	uint64_t tid;
	uint8_t method;
	uint16_t slid;
	uint32_t src_qp;
} neighbours[] = {
	{ "low_tid", 2, SET, FAR_LID, 1 },
	{ "high_tid", 0x100000001, SET, FAR_LID, 1 },
	{ "method", 1, GET, FAR_LID, 1 },
	{ "source_lid", 1, SET, FAR_LID + 1, 1 },
	{ "source_qp", 1, SET, FAR_LID, 2 },
};

TEST_EACH(transfers_are_told_apart_by, neighbours)
{
	struct transfer *first = opened(TRANSFER(2));
	struct transfer *second = TRANSFER(3, .tid = row->tid, .method = row->method);

	fill_pattern(second->data, second->len, 99);
	wire_send(port, SEGMENT(second, 2), .slid = row->slid, .src_qp = row->src_qp);
	expect_dropped(port, agent);
	feed_transfer(port, second, .slid = row->slid, .src_qp = row->src_qp);
	expect_transfer(agent, second);
	send_segments(port, first, 2, 2);
	expect_transfer(agent, first);
}

static const struct {
	const char *name;
	uint32_t segment;
	size_t offset;
	uint8_t value;
	uint8_t abort;
} defects[] = {
	{ "version_0", 1, RMPP_VERSION, 0, 125 },
	{ "version_2", 1, RMPP_VERSION, 2, 125 },
	{ "type_0", 1, RMPP_TYPE, 0, 121 },
	{ "type_5", 1, RMPP_TYPE, 5, 121 },
	{ "data_with_a_status", 1, RMPP_STATUS, 1, 124 },
	{ "segment_1_without_first", 1, RMPP_FLAGS, RMPP_ACTIVE, 120 },
	{ "segment_2_with_first", 2, RMPP_FLAGS, RMPP_ACTIVE | RMPP_FIRST, 120 },
	{ "segment_0_with_first", 1, RMPP_SEGMENT + 3, 0, 120 },
};

TEST_EACH(bad_segment_is_answered_with_abort, defects)
{
	struct transfer *transfer = TRANSFER(3);
	struct mad *mad = SEGMENT(transfer, row->segment);

	setup();
	mad->b[row->offset] = row->value;
	wire_send(port, mad);
	expect_abort(port, transfer, row->abort);
	send_segments(port, transfer, 2, 3);
	expect_dropped(port, agent);
}

TEST(control_mads_never_reach_the_reader)
{
	struct transfer *other_way = TRANSFER(3, .method = GET_RESP);

	setup();
	wire_send(port, ACK(other_way, 1, 65));
	wire_send(port, CONTROL(other_way, RMPP_STOP, 1, 0, 0));
	wire_send(port, CONTROL(other_way, RMPP_ABORT, 127, 0, 0));
	expect_dropped(port, agent);
}

TEST(inactive_mad_passes_with_its_rmpp_header)
{
	struct mad *mad = MAD(.class = CLASS_VENDOR);

	setup();
	memset(mad->b + MAD_HEADER, 0xfe, RMPP_HEADER - MAD_HEADER);
	wire_send(port, mad);
	expect_mad(agent, mad);
	expect_silence(port);
}

TEST(table_answers_a_request)
{
	struct transfer *table;

	setup();
	table = ask_for_table(port, agent, 200, LONG_MS);
	feed_transfer(port, table);
	expect_transfer(agent, table);
	agent_send(agent, MAD(.class = CLASS_SA, .tid = 2));
	expect_no_entry(agent);
}

TEST(table_that_nobody_waits_for_gets_no_ack)
{
	struct transfer *table;

	setup();
	table = ask_for_table(port, agent, 1, 5);
	expect_timeout(agent, 1);
	send_segments(port, table, 1, 1);
	expect_dropped(port, agent);
}

TEST(request_times_out_when_its_table_stalls)
{
	struct transfer *table;

	setup();
	table = ask_for_table(port, agent, 3, 300);
	send_segments(port, table, 1, 2);
	expect_timeout(agent, 1);
	send_segments(port, table, 3, 3);
	expect_no_entry(agent);
}

TEST(two_layers_exchange_large_messages_both_ways)
{
	struct transfer *request = TRANSFER(300, .method = GET);
	struct transfer *answer = TRANSFER(1000, .method = GET_RESP);
	struct agent client, server;
	struct entry first;

	fabric_load(RIG(.far_is_local = true));
	client = agent_open(port_find(NEAR, 1), .rmpp = 1);
	server = rmpp_agent(port_find(FAR, 1));

	CHECK_EQ(try_send_transfer(client, request, TO(.timeout_ms = LONG_MS, .retries = 5)), 0);
	wait_readable(server.fd);
	CHECK_EQ(sys(read(server.fd, &first, HDR + MAD_SIZE)), -ENOSPC);
	expect_transfer(server, request);

	set_tid(&answer->head, tid_of(&first.mad));
	CHECK_EQ(try_send_transfer(server, answer, TO(.lid = first.hdr.lid, .retries = 5)), 0);
	expect_transfer(client, answer);
	expect_no_entry(client);
	expect_no_entry(server);
}
