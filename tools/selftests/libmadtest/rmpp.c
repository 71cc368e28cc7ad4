// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "os.h"
#include "rmpp.h"

struct transfer *transfer_new(const struct mad *head, size_t len)
{
	struct transfer *transfer = zalloc(sizeof(*transfer));

	transfer->head = *head;
	transfer->mad_size = head->base == OPA_VERSION ? OPA_MAD_SIZE : MAD_SIZE;
	transfer->header_size = class_header_size(head->class);
	transfer->data = zalloc(len + 1);
	transfer->len = len;
	transfer->segments = howmany(len, transfer->mad_size - transfer->header_size) ?: 1;
	fill_pattern(transfer->data, len, tid_low(head));
	return transfer;
}

void transfer_free(struct transfer *transfer)
{
	free(transfer->data);
	free(transfer);
}

static void start_mad(struct mad *mad, const struct transfer *transfer, size_t len,
		      enum rmpp_type type)
{
	memset(mad->b, 0, len);
	memcpy(mad->b, transfer->head.b, transfer->header_size);
	mad->len = len;
	memset(mad->b + MAD_HEADER, 0, RMPP_HEADER - MAD_HEADER);
	mad->b[RMPP_VERSION] = 1;
	mad->b[RMPP_TYPE] = type;
	mad->b[RMPP_FLAGS] = RMPP_ACTIVE;
}

struct mad *transfer_segment(struct mad *mad, const struct transfer *transfer, uint32_t number)
{
	size_t room = transfer->mad_size - transfer->header_size;
	size_t class_header = transfer->header_size - RMPP_HEADER;
	size_t offset = (number - 1) * room, len = MIN(room, transfer->len - offset);

	CHECK_RANGE(number, 1, transfer->segments);
	start_mad(mad, transfer, transfer->mad_size, RMPP_DATA);
	put32(mad, RMPP_SEGMENT, number);
	if (number == 1) {
		mad->b[RMPP_FLAGS] |= RMPP_FIRST;
		put32(mad, RMPP_LENGTH, transfer->len + transfer->segments * class_header);
	}
	if (number == transfer->segments) {
		mad->b[RMPP_FLAGS] |= RMPP_LAST;
		put32(mad, RMPP_LENGTH, len + class_header);
	}
	memcpy(mad->b + transfer->header_size, transfer->data + offset, len);
	return mad;
}

struct mad *rmpp_control(struct mad *mad, const struct transfer *transfer, enum rmpp_type type,
			 uint8_t status, uint32_t segment, uint32_t window)
{
	start_mad(mad, transfer, MAD_SIZE, type);
	mad->method ^= RESPONSE;
	mad->b[RMPP_STATUS] = status;
	put32(mad, RMPP_SEGMENT, segment);
	put32(mad, RMPP_WINDOW, window);
	return mad;
}

long try_send_transfer(struct agent agent, const struct transfer *transfer,
		       struct ib_user_mad_hdr to)
{
	uint8_t *bytes = zalloc(transfer->header_size + transfer->len);
	long ret;

	memcpy(bytes, transfer->head.b, transfer->header_size);
	memcpy(bytes + transfer->header_size, transfer->data, transfer->len);
	bytes[RMPP_FLAGS] |= RMPP_ACTIVE;
	ret = try_write(agent, bytes, transfer->header_size + transfer->len, to);
	free(bytes);
	return ret;
}

void __start_transfer(struct port *port, struct agent agent, struct transfer *transfer,
		      struct ib_user_mad_hdr to)
{
	struct packet first;

	CHECK_EQ(try_send_transfer(agent, transfer, to), 0);
	first = __wire_recv(port);
	if (!(transfer->head.method & RESPONSE))
		put32(&transfer->head, MAD_TID, tid_high(&first.mad));
	CHECK_SAME_MAD(&first.mad, SEGMENT(transfer, 1));
	transfer->seen = 1;
}

static bool is_repeat(const struct mad *mad, const struct transfer *transfer)
{
	uint32_t number = get32(mad, RMPP_SEGMENT);

	if (tid_of(mad) != tid_of(&transfer->head) || mad->b[RMPP_TYPE] != RMPP_DATA ||
	    number > transfer->seen)
		return false;
	CHECK_SAME_MAD(mad, SEGMENT(transfer, number));
	return true;
}

struct packet __wire_recv_new(struct port *port, const struct transfer *transfer)
{
	struct packet packet;

	do {
		packet = __wire_recv(port);
	} while (is_repeat(&packet.mad, transfer));
	return packet;
}

void __expect_segments(struct port *port, struct transfer *transfer, uint32_t last)
{
	struct mad want;

	for (; transfer->seen < last; transfer->seen++) {
		struct packet packet = __wire_recv_new(port, transfer);

		CHECK_SAME_MAD(&packet.mad, transfer_segment(&want, transfer, transfer->seen + 1));
	}
}

void __expect_nothing_new(struct port *port, const struct transfer *transfer)
{
	static struct packet packets[4 * WINDOW];
	size_t count;

	sleep_ms(QUIET_MS);
	count = wire_collect(port, packets, ARRAY_SIZE(packets));
	for (size_t i = 0; i < count; i++)
		if (!is_repeat(&packets[i].mad, transfer))
			FAIL("unexpected packet of %s", mad_describe(&packets[i].mad));
}

void __finish_transfer(struct port *port, struct transfer *transfer)
{
	uint32_t window = transfer->seen;

	while (transfer->seen < transfer->segments) {
		window += WINDOW;
		wire_send_from(port, ACK(transfer, transfer->seen, window), FROM());
		__expect_segments(port, transfer, MIN(window, transfer->segments));
	}
	wire_send_from(port, ACK(transfer, transfer->segments, window), FROM());
}

struct transfer *ask_for_table(struct port *port, struct agent agent, uint32_t segments,
			       uint32_t timeout_ms)
{
	struct mad query = __send_request(port, agent, MAD(.class = CLASS_SA, .method = GET_TABLE),
					  TO(.timeout_ms = timeout_ms));

	return transfer_new(REPLY(&query), (size_t)segments * SA_DATA);
}

static void send_range(struct port *port, const struct transfer *transfer, uint32_t first,
		       uint32_t last, struct vfab_packet from)
{
	struct mad segment;

	for (uint32_t number = first; number <= last; number++)
		wire_send_from(port, transfer_segment(&segment, transfer, number), from);
}

void __send_segments(struct port *port, const struct transfer *transfer, uint32_t first,
		     uint32_t last)
{
	send_range(port, transfer, first, last, FROM());
}

void __expect_control(struct port *port, const struct mad *want)
{
	struct packet packet = __wire_recv(port);

	if (memcmp(packet.mad.b, want->b, RMPP_HEADER))
		FAIL("got %s, expected %s", mad_describe(&packet.mad), mad_describe(want));
	CHECK_SAME_MAD(&packet.mad, want);
}

bool __feed_transfer(struct port *port, const struct transfer *transfer, struct vfab_packet from)
{
	uint32_t acked = 0, window = 1;

	while (acked < transfer->segments) {
		uint32_t last = MIN(window, transfer->segments);
		struct packet ack;

		send_range(port, transfer, acked + 1, last, from);
		ack = __wire_recv(port);
		CHECK_EQ(tid_of(&ack.mad), tid_of(&transfer->head));
		CHECK_EQ(ack.head.dlid, from.slid);
		if (ack.mad.b[RMPP_TYPE] != RMPP_ACK)
			return false;
		acked = get32(&ack.mad, RMPP_SEGMENT);
		window = get32(&ack.mad, RMPP_WINDOW);
		CHECK_EQ(acked, last);
	}
	return true;
}

void __expect_transfer(struct agent agent, const struct transfer *transfer)
{
	size_t header = transfer->header_size, size = HDR + header + transfer->len;
	struct ib_user_mad_hdr *hdr = zalloc(size);
	const uint8_t *bytes = (void *)hdr + HDR, *head = transfer->head.b;

	wait_readable(agent.fd);
	CHECK_EQ(sys(read(agent.fd, hdr, size)), size);
	CHECK_EQ(hdr->id, agent.id);
	CHECK_EQ(hdr->status, 0);
	CHECK_EQ(hdr->length, size);
	CHECK_MEM(bytes, head, MAD_TID);
	CHECK_MEM(bytes + MAD_TID + 4, head + MAD_TID + 4, MAD_HEADER - MAD_TID - 4);
	CHECK_MEM(bytes + RMPP_HEADER, head + RMPP_HEADER, header - RMPP_HEADER);
	CHECK_MEM(bytes + header, transfer->data, transfer->len);
	free(hdr);
}
