// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "transfer.h"

#define HEADERS		56
#define SEGMENT_DATA	200
#define SA_HEADER	20	/* counts as payload in every segment */

struct client *sa_client(struct rig *rig, unsigned long methods)
{
	return client_new(rig, .mgmt_class = 0x03, .version = 2, .rmpp_version = 1,
			  .methods = methods);
}

struct transfer *transfer_of(struct client *client, u8 method, int data_len)
{
	struct transfer *t = kunit_kzalloc(client->rig->test, sizeof(*t), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(client->rig->test, t);
	t->rig = client->rig;
	t->client = client;
	t->method = method;
	t->low_tid = 1;
	t->data_len = data_len;
	return t;
}

/* A new rig, with one agent that has claimed GetMulti. */
struct transfer *transfer_start(struct kunit *test, u8 method, int data_len)
{
	struct rig *rig = rig_start(test);

	rig->ignore_send = is_resent_data;
	return transfer_of(sa_client(rig, BIT(GET_MULTI)), method, data_len);
}

struct bytes *sa_mad(const struct transfer *t, u8 method, const char *rmpp_header)
{
	return hex(t->rig, "01 03 02 %02x 0000 0000 %08x %08x 0035 @24 %s @44 0008 @55 5a",
		   method, t->client->hi_tid, t->low_tid, rmpp_header);
}

static struct bytes *rmpp_mad(const struct transfer *t, u8 method, u8 type, u8 flags, u8 status,
			      u32 word1, u32 word2)
{
	char header[32];

	snprintf(header, sizeof(header), "01%02x%02x%02x %08x %08x", type, flags, status,
		 word1, word2);
	return sa_mad(t, method, header);
}

static u32 segment_count(const struct transfer *t)
{
	return DIV_ROUND_UP(t->data_len, SEGMENT_DATA) ?: 1;
}

static int data_in(const struct transfer *t, u32 number)
{
	return min_t(int, SEGMENT_DATA, t->data_len - (number - 1) * SEGMENT_DATA);
}

struct bytes *segment(const struct transfer *t, u32 number)
{
	bool first = number == 1, last = number == segment_count(t);
	struct bytes *mad;
	u32 length = 0;

	if (last)
		length = SA_HEADER + data_in(t, number);
	else if (first)
		length = SA_HEADER * segment_count(t) + t->data_len;
	mad = rmpp_mad(t, t->method, 1, 1 | first << 1 | last << 2, 0, number, length);
	memset(&mad->at[HEADERS], number, data_in(t, number));
	return mad;
}

struct bytes *ack(const struct transfer *t, u32 number, u32 window_end)
{
	return rmpp_mad(t, t->method ^ 0x80, 2, 1, 0, number, window_end);
}

struct bytes *abort_from(const struct transfer *t, u8 method, u8 status)
{
	return rmpp_mad(t, method, 4, 1, status, 0, 0);
}

void transfer_create(struct transfer *t, int timeout_ms, int retries)
{
	struct client *c = t->client;

	t->buf = client_own(c, ib_create_send_mad(c->agent, 1, 0, 1, HEADERS, t->data_len,
						  GFP_KERNEL, 1));
	memcpy(t->buf->mad, sa_mad(t, t->method, "010101"), HEADERS);
	for (u32 n = 1; n <= segment_count(t); n++)
		memset(ib_get_rmpp_segment(t->buf, n), n, data_in(t, n));
	t->buf->ah = c->ah;
	t->buf->timeout_ms = timeout_ms;
	t->buf->retries = retries;
}

/* Posts the transfer and sees its first segment leave. */
void transfer_post(struct transfer *t, int timeout_ms, int retries)
{
	transfer_create(t, timeout_ms, retries);
	client_post(t->client, t->buf);
	expect_segments(t, 1, 1);
}

void expect_segments(const struct transfer *t, u32 first, u32 last)
{
	for (u32 n = first; n <= last; n++)
		expect_sent(t->rig, segment(t, n));
}

/* Waits for a repeat of the kind that the case otherwise ignores. */
void expect_resent(const struct transfer *t, u32 number)
{
	typeof(t->rig->ignore_send) ignore = t->rig->ignore_send;

	t->rig->ignore_send = NULL;
	expect_segments(t, number, number);
	t->rig->ignore_send = ignore;
}

/* A new rig, in which the last of three segments got no ACK and was sent again. */
struct transfer *transfer_resumed(struct kunit *test, int timeout_ms, int retries)
{
	struct transfer *t = transfer_start(test, GET_MULTI, 3 * SEGMENT_DATA);

	transfer_post(t, timeout_ms, retries);
	arrive(t->rig, ack(t, 1, 3));
	expect_segments(t, 2, 3);
	arrive(t->rig, ack(t, 2, 3));
	rig_expect_quiet(t->rig);
	expect_resent(t, 3);
	return t;
}

/* Sends the single MAD to which @t is the response. */
struct ib_mad_send_buf *transfer_request(const struct transfer *t, int timeout_ms)
{
	return client_send(t->client, sa_mad(t, GET_MULTI, "00"), timeout_ms, 0);
}

/* The first of several segments opens a window of 64. */
void arrive_first(const struct transfer *t)
{
	arrive_segments(t, 1, 1);
	expect_ack(t, 1, 65);
}

void arrive_segments(const struct transfer *t, u32 first, u32 last)
{
	for (u32 n = first; n <= last; n++)
		arrive(t->rig, segment(t, n));
}

void expect_ack(const struct transfer *t, u32 number, u32 window_end)
{
	expect_sent(t->rig, ack(t, number, window_end));
}

/* The next event is the whole message, as the list that ib_umad walks. */
struct event *expect_message(const struct transfer *t, const struct ib_mad_send_buf *request)
{
	struct event *event = expect_received(t->client, segment(t, 1), request);
	struct ib_mad_recv_wc *message = event->message;
	struct kunit *test = t->rig->test;
	struct ib_mad_recv_buf *buf;
	u32 n = 0;

	KUNIT_EXPECT_EQ(test, message->mad_len, HEADERS + t->data_len);
	KUNIT_EXPECT_EQ(test, message->mad_seg_size, 256);
	KUNIT_EXPECT_PTR_EQ(test, message->rmpp_list.next, &message->recv_buf.list);
	KUNIT_ASSERT_EQ(test, list_count_nodes(&message->rmpp_list), segment_count(t));
	list_for_each_entry(buf, &message->rmpp_list, list)
		expect_bytes(t->rig, buf->mad, segment(t, ++n), 256);
	return event;
}

/* The final ACK leaves, the message is delivered, and its @request, if any, completes. */
void expect_whole(const struct transfer *t, u32 window_end, const struct ib_mad_send_buf *request)
{
	expect_ack(t, segment_count(t), window_end);
	expect_message(t, request);
	if (request)
		expect_completed(t->client, request, IB_WC_SUCCESS);
}

static u8 rmpp_type(const struct mock_send *send)
{
	return ((const struct ib_rmpp_mad *)send->mad)->rmpp_hdr.rmpp_type;
}

bool is_repeat(struct rig *rig, const struct mock_send *send)
{
	struct mock_send *seen;

	list_for_each_entry(seen, &rig->seen_sends, list)
		if (seen->len == send->len && !memcmp(seen->mad, send->mad, send->len))
			return true;
	return false;
}

bool is_resent_data(struct rig *rig, const struct mock_send *send)
{
	return rmpp_type(send) == IB_MGMT_RMPP_TYPE_DATA && is_repeat(rig, send);
}

bool is_resent_data_or_abort(struct rig *rig, const struct mock_send *send)
{
	return rmpp_type(send) == IB_MGMT_RMPP_TYPE_ABORT || is_resent_data(rig, send);
}
