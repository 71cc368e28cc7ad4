// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The layer as the sender of an RMPP transfer. */
#include "madtest.h"

static struct port *port;
static struct agent agent;

static void setup(void)
{
	port = tapped_port();
	agent = rmpp_agent(port);
}

static struct transfer *started(struct transfer *transfer, uint32_t timeout_ms)
{
	setup();
	start_transfer(port, agent, transfer, .timeout_ms = timeout_ms);
	return transfer;
}

/* A send is a duplicate of an equal one for just as long as that is unfinished. */
static bool unfinished(const struct transfer *transfer)
{
	long ret = try_send(agent, &transfer->head);

	if (ret)
		CHECK_EQ(ret, -EINVAL);
	return ret;
}

static const struct {
	const char *name;
	uint8_t class;
	size_t len;
	const char *headers[3];
} shapes[] = {
	{ "empty_sa_table", CLASS_SA, 0, { "01 01 07 00 00000001 00000014" } },
	{ "one_byte", CLASS_SA, 1, { "01 01 07 00 00000001 00000015" } },
	{ "one_full_segment", CLASS_SA, 200, { "01 01 07 00 00000001 000000dc" } },
	{ "one_byte_more", CLASS_SA, 201, { "01 01 03 00 00000001 000000f1",
	  "01 01 05 00 00000002 00000015" } },
	{ "three_full_segments", CLASS_SA, 600, { "01 01 03 00 00000001 00000294",
	  "01 01 01 00 00000002 00000000", "01 01 05 00 00000003 000000dc" } },
	{ "vendor", CLASS_VENDOR, 500, { "01 01 03 00 00000001 00000200",
	  "01 01 01 00 00000002 00000000", "01 01 05 00 00000003 00000048" } },
	{ "device_management", CLASS_DEVMGT, 400, { "01 01 03 00 00000001 000001e4",
	  "01 01 01 00 00000002 00000000", "01 01 05 00 00000003 0000002c" } },
};

TEST_EACH(segment_headers, shapes)
{
	struct transfer *transfer = transfer_new(MAD(.class = row->class), row->len);

	/* The layer must discard the caller's RMPP header and repeat the class header. */
	fill_pattern(transfer->head.b + MAD_HEADER, transfer->header_size - MAD_HEADER, 1);
	setup();
	CHECK_EQ(try_send_transfer(agent, transfer, TO(.retries = 3)), 0);

	for (size_t i = 0; i < transfer->segments; i++) {
		struct packet packet = wire_recv_new(port, transfer);

		CHECK_HEX(packet.mad.b + MAD_HEADER, row->headers[i]);
		put32(&transfer->head, MAD_TID, tid_high(&packet.mad));
		CHECK_SAME_MAD(&packet.mad, SEGMENT(transfer, ++transfer->seen));
		wire_send(port, ACK(transfer, transfer->seen, 10));
	}
	expect_nothing_new(port, transfer);
}

TEST(without_active_flag_it_is_one_mad_with_a_blank_rmpp_header)
{
	struct mad *mad = MAD(.class = CLASS_SA), sent;

	setup();
	memset(mad->b + MAD_HEADER, 0xfe, RMPP_HEADER - MAD_HEADER);
	sent = send_request(port, agent, mad);
	CHECK_SAME_REQUEST(&sent, MAD(.class = CLASS_SA));
	answer_request(port, agent, &sent);
	CHECK_EQ(try_send(agent, MAD(.class = CLASS_SA, .len = 257)), -EINVAL);
}

TEST(sender_stays_inside_the_window)
{
	struct transfer *transfer = started(TRANSFER(10), 0);

	expect_nothing_new(port, transfer);
	wire_send(port, ACK(transfer, 1, 4));
	expect_segments(port, transfer, 4);
	expect_nothing_new(port, transfer);

	wire_send(port, ACK(transfer, 2, 5));
	expect_segments(port, transfer, 5);
	wire_send(port, ACK(transfer, 5, 5));
	expect_nothing_new(port, transfer);

	wire_send(port, ACK(transfer, 5, 1000));
	expect_segments(port, transfer, 10);
	CHECK(unfinished(transfer));
	wire_send(port, ACK(transfer, 10, 1000));
	expect_nothing_new(port, transfer);
	WAIT_UNTIL(!unfinished(transfer));
	expect_no_entry(agent);
}

TEST(window_may_exceed_the_send_queue)
{
	struct transfer *transfer = started(TRANSFER(700), 0);

	wire_send(port, ACK(transfer, 1, 700));
	expect_segments(port, transfer, 700);
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_SQ_OVERRUNS), 0);
}

TEST(stale_acks_are_ignored)
{
	struct transfer *transfer = started(TRANSFER(10), 0);

	wire_send(port, ACK(transfer, 1, 5));
	expect_segments(port, transfer, 5);
	wire_send(port, ACK(transfer, 3, 5));
	wire_send(port, ACK(transfer, 2, 9));
	wire_send(port, ACK(transfer, 4, 4));
	expect_nothing_new(port, transfer);
	finish_transfer(port, transfer);
}

TEST(ack_for_an_unknown_transfer_is_ignored)
{
	struct transfer *transfer = started(TRANSFER(3), 0);
	struct mad *stray = ACK(transfer, 1, 3);

	stray->b[MAD_TID + 7]++;
	wire_send(port, stray);
	expect_nothing_new(port, transfer);
	expect_no_entry(agent);
}

TEST(lost_segment_is_sent_again)
{
	struct transfer *transfer = started(TRANSFER(6), 0);
	struct packet packet;

	wire_send(port, ACK(transfer, 1, 6));
	expect_segments(port, transfer, 6);
	expect_nothing_new(port, transfer);
	wire_send(port, ACK(transfer, 3, 6));
	do {
		packet = wire_recv(port);
	} while (get32(&packet.mad, RMPP_SEGMENT) != 4);
	CHECK_SAME_MAD(&packet.mad, SEGMENT(transfer, 4));
}

/* The packets of @transfer that are on the wire now; all must be its first segment. */
static size_t count_first_segments(const struct transfer *transfer)
{
	static struct packet packets[100];
	size_t total = wire_collect(port, packets, ARRAY_SIZE(packets)), count = 0;

	for (size_t i = 0; i < total; i++) {
		if (packets[i].mad.b[RMPP_TYPE] == RMPP_ABORT && !on_stock())
			continue;
		CHECK_SAME_MAD(&packets[i].mad, SEGMENT(transfer, 1));
		count++;
	}
	return count;
}

TEST(unacknowledged_transfer_uses_its_retries_and_times_out)
{
	struct transfer *transfer = TRANSFER(3);
	uint64_t start;

	setup();
	start = now_us();
	start_transfer(port, agent, transfer, .timeout_ms = 100, .retries = 2);
	expect_timeout(agent, 1);
	CHECK_GE(ms_since(start), 3 * 90);
	CHECK_RANGE(count_first_segments(transfer), 2, on_stock() ? 2 : 99);
}

TEST(wait_for_an_ack_is_at_most_two_seconds)
{
	uint64_t start = now_us();

	setup();
	start_transfer(port, agent, TRANSFER(3), .timeout_ms = LONG_MS, .retries = 0);
	expect_timeout(agent, 1);
	CHECK_GE(ms_since(start), 1990);
}

TEST(acknowledged_request_waits_for_its_response_without_resending)
{
	struct transfer *transfer = started(TRANSFER(1), 500);
	struct packet packet;

	wire_send(port, ACK(transfer, 1, 1));
	packet = wire_recv_new(port, transfer);
	CHECK_HEX(packet.mad.b, "01 30 01 02");
	CHECK_HEX(packet.mad.b + MAD_HEADER, "01 02 01 00 00000000 00000001");
	expect_timeout(agent, 1);
	expect_dropped(port, agent);
}

TEST(each_final_ack_of_a_request_is_acknowledged)
{
	struct transfer *transfer = started(TRANSFER(3), LONG_MS);

	finish_transfer(port, transfer);
	for (int i = 0; i < 2; i++) {
		struct packet packet = wire_recv_new(port, transfer);

		CHECK_EQ(packet.mad.method, SET);
		CHECK_HEX(packet.mad.b + MAD_HEADER, "01 02 01 00 00000000 00000001");
		if (!i)
			wire_send(port, ACK(transfer, 3, 65));
	}
	answer_request(port, agent, &transfer->head);
}

TEST(early_response_ends_the_transfer)
{
	struct transfer *transfer = started(TRANSFER(5), LONG_MS);

	answer_request(port, agent, &transfer->head);
	wire_send(port, ACK(transfer, 1, 5));
	expect_nothing_new(port, transfer);
	expect_no_entry(agent);
}

static const struct {
	const char *name;
	enum rmpp_type type;
	uint8_t status;
	uint32_t segment, window;
	uint8_t abort;	/* the status that the layer sends back, if any */
} endings[] = {
	{ "ack_with_a_status", RMPP_ACK, 1, 2, 1, 124 },
	{ "window_below_the_segment", RMPP_ACK, 0, 9, 8, 122 },
	{ "ack_beyond_the_window", RMPP_ACK, 0, 2, 5, 123 },
	{ "ack_beyond_the_end", RMPP_ACK, 0, 6, 6, 123 },
	{ "stop", RMPP_STOP, 1 },
	{ "stop_with_status_0", RMPP_STOP, 0, .abort = 124 },
	{ "stop_with_status_118", RMPP_STOP, 118, .abort = 124 },
	{ "abort_118", RMPP_ABORT, 118 },
	{ "abort_127", RMPP_ABORT, 127 },
	{ "abort_117", RMPP_ABORT, 117, .abort = 124 },
	{ "abort_128", RMPP_ABORT, 128, .abort = 124 },
	{ "unknown_type", 5, .abort = 121 },
};

TEST_EACH(transfer_ends_on, endings)
{
	struct transfer *transfer = started(TRANSFER(5), 0);

	wire_send(port, CONTROL(transfer, row->type, row->status, row->segment, row->window));
	if (row->abort) {
		struct mad *want = CONTROL(transfer, RMPP_ABORT, row->abort, 0, 0);
		struct packet packet = wire_recv_new(port, transfer);

		want->method = SET;
		CHECK_SAME_MAD(&packet.mad, want);
	}
	wire_send(port, ACK(transfer, 1, 5));
	expect_nothing_new(port, transfer);
	expect_no_entry(agent);
	WAIT_UNTIL(!unfinished(transfer));
}

#define TABLE(segments)	TRANSFER(segments, .method = GET_RESP, .tid = 0x1234567800000001)

TEST(acks_of_a_response_must_come_from_its_destination)
{
	struct transfer *table = started(TABLE(3), 0);

	wire_send(port, ACK(table, 1, 3), .slid = FAR_LID + 1);
	wire_send_from(port, ACK(table, 1, 3), with_grh(FROM()));
	expect_nothing_new(port, table);
	finish_transfer(port, table);
	expect_no_entry(agent);
}

TEST(acks_of_a_response_to_a_gid_must_come_from_that_gid)
{
	struct vfab_packet from = with_grh(FROM());
	struct transfer *table = TABLE(3);

	setup();
	__start_transfer(port, agent, table, to_gid(TO(.retries = 3)));
	wire_send(port, ACK(table, 1, 3));
	make_gid(from.grh + 8, FAR_GUID + 9);
	wire_send_from(port, ACK(table, 1, 3), from);
	expect_nothing_new(port, table);
	wire_send_from(port, ACK(table, 1, 3), with_grh(FROM(.slid = 7)));
	expect_segments(port, table, 3);
}

TEST(acks_of_a_response_need_a_claim)
{
	struct transfer *table = TRANSFER(3, .method = GET_TABLE | RESPONSE);

	started(table, 0);
	wire_send(port, ACK(table, 1, 3));
	expect_nothing_new(port, table);
}

TEST(same_tid_to_two_clients_is_two_transfers)
{
	struct transfer *first = started(TABLE(2), 0), *second = TABLE(3);
	struct packet packet;

	second->data[0] ^= 0xff;
	CHECK_EQ(try_send_transfer(agent, second, TO(.lid = htobe16(7), .retries = 3)), 0);
	wire_send(port, ACK(second, 1, 3), .slid = 7);
	do {
		packet = wire_recv(port);
		CHECK(packet.head.dlid == 7 || get32(&packet.mad, RMPP_SEGMENT) == 1);
	} while (get32(&packet.mad, RMPP_SEGMENT) != 3);
	CHECK_SAME_MAD(&packet.mad, SEGMENT(second, 3));
	CHECK(unfinished(first));
}

TEST(response_starts_with_the_window_that_the_requester_gave)
{
	struct transfer *request = TRANSFER(2, .method = GET, .tid = 0x1234567800000001);
	struct transfer *table = TABLE(6);

	setup();
	feed_transfer(port, request);
	expect_transfer(agent, request);
	wire_send(port, ACK(table, 0, 4));
	expect_silence(port);

	start_transfer(port, agent, table);
	expect_segments(port, table, 4);
	expect_nothing_new(port, table);
	finish_transfer(port, table);
}

TEST(fault_in_a_later_segment_sends_nothing)
{
	const size_t size = HDR + VENDOR_HEADER + 40 * VENDOR_DATA;
	struct entry *message = alloc_before_hole(size - 8);
	struct transfer *transfer = TRANSFER(40);

	setup();
	message->hdr = TO(.qpn = htobe32(1));
	message->mad = *SEGMENT(transfer, 1);
	CHECK_EQ(sys(write(agent.fd, message, size)), -EFAULT);
	expect_silence(port);
	CHECK(!unfinished(transfer));
}
