// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RMPP when packets are lost or a peer misbehaves: where Madrigal does more than stock. */
#include "madtest.h"

static struct port *port;
static struct agent agent;

static void setup(const char *fault)
{
	stock_fault(fault);
	port = tapped_port();
	agent = rmpp_agent(port);
}

static const struct {
	const char *name;
	enum rmpp_type type;
	uint8_t status;
} endings[] = {
	{ "stop", RMPP_STOP, 1 },
	{ "abort", RMPP_ABORT, 126 },
};

TEST_EACH(reassembly_ends_on, endings)
{
	struct transfer *transfer = TRANSFER(3);
	struct mad *end = CONTROL(transfer, row->type, row->status, 0, 0);

	setup("goes on reassembling after STOP or ABORT");
	send_segments(port, transfer, 1, 2);
	expect_ack(port, transfer, 1, 65);
	end->method = transfer->head.method;
	wire_send(port, end);
	send_segments(port, transfer, 3, 3);
	expect_dropped(port, agent);
}

TEST(sender_that_gives_up_says_so)
{
	struct transfer *transfer = TRANSFER(3);
	struct packet packet;

	setup("gives up in silence");
	start_transfer(port, agent, transfer, .timeout_ms = 30, .retries = 1);
	expect_timeout(agent, 1);
	packet = wire_recv_new(port, transfer);
	CHECK_EQ(packet.mad.method, SET);
	CHECK_EQ(tid_of(&packet.mad), tid_of(&transfer->head));
	CHECK_HEX(packet.mad.b + MAD_HEADER, "01 04 01 7e 00000000 00000000");
}

TEST(lost_final_ack_of_a_response_is_repeated)
{
	struct transfer *table;

	setup("never repeats the final ACK of a response");
	table = ask_for_table(port, agent, 3, LONG_MS);
	feed_transfer(port, table);
	expect_transfer(agent, table);
	send_segments(port, table, 3, 3);
	expect_ack(port, table, 3, 65);
	expect_no_entry(agent);
}

TEST(slow_response_keeps_its_request_alive)
{
	struct transfer *table;

	setup("times a request out while its response arrives");
	table = ask_for_table(port, agent, 25, 2000);
	for (uint32_t number = 1; number <= table->segments; number++) {
		send_segments(port, table, number, number);
		sleep_ms(100);
	}
	expect_transfer(agent, table);
}

TEST(receiver_acknowledges_at_a_gap)
{
	struct transfer *transfer = TRANSFER(20);

	setup("waits for the sender's timer at a gap");
	send_segments(port, transfer, 1, 4);
	expect_ack(port, transfer, 1, 65);
	send_segments(port, transfer, 6, 20);
	expect_ack(port, transfer, 4, 65);
}

TEST(early_resends_use_no_retries)
{
	struct transfer *transfer = TRANSFER(8);
	struct packet packet;

	setup("resends only when its timer runs out");
	start_transfer(port, agent, transfer, .retries = 0);
	wire_send(port, ACK(transfer, 1, 8));
	expect_segments(port, transfer, 8);
	for (uint32_t arrived = 2; arrived < 8; arrived += 2) {
		wire_send(port, ACK(transfer, arrived, 8));
		do {
			packet = wire_recv(port);
			CHECK_EQ(packet.mad.b[RMPP_TYPE], RMPP_DATA);
		} while (get32(&packet.mad, RMPP_SEGMENT) != arrived + 1);
	}
}

TEST(last_flag_counts_after_a_higher_segment)
{
	struct transfer *transfer = TRANSFER(3), *longer = TRANSFER(9);

	setup("overlooks a Last flag below a segment it already has");
	send_segments(port, transfer, 1, 1);
	send_segments(port, longer, 4, 4);
	send_segments(port, transfer, 3, 3);
	send_segments(port, transfer, 2, 2);
	expect_transfer(agent, transfer);
}

TEST(message_is_never_shorter_than_its_class_header)
{
	struct transfer *table;
	struct entry entry;
	struct mad *only;

	setup("delivers an SA message of 37 bytes");
	table = ask_for_table(port, agent, 1, 1000);
	only = SEGMENT(table, 1);
	put32(only, RMPP_LENGTH, 1);
	wire_send(port, only);
	entry = agent_read(agent);
	if (entry.hdr.status != ETIMEDOUT)
		CHECK_GE(entry.mad.len, SA_HEADER);
}
