// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Handlers that record each call and check its context, and ways to expect the calls. */
#include "rig.h"

static struct event *begin_event(struct client *client, enum event_kind kind)
{
	struct event *event = kzalloc(sizeof(*event), GFP_KERNEL | __GFP_NOFAIL);
	struct kunit *test = client->rig->test;

	KUNIT_EXPECT_TRUE_MSG(test, in_task() && !irqs_disabled(), "a handler cannot sleep");
	KUNIT_EXPECT_PTR_NE_MSG(test, READ_ONCE(client->rig->caller), current,
				"a handler ran inside a post or a cancel");
	KUNIT_EXPECT_FALSE_MSG(test, completion_done(&client->unregistered),
			       "a handler ran after its agent was unregistered");
	event->kind = kind;
	event->time = ktime_get();
	return event;
}

static void finish_event(struct client *client, struct event *event)
{
	struct rig *rig = client->rig;

	scoped_guard(spinlock, &rig->lock)
		list_add_tail(&event->list, &client->events);
	wake_up_all(&rig->changed);
	if (client->hook)
		client->hook(client, event);
	wait_event_idle(rig->changed, !READ_ONCE(client->gate_shut[event->kind]));
}

void client_send_handler(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct event *event = begin_event(agent->context, EVENT_COMPLETED);

	event->buf = wc->send_buf;
	event->fields = *wc->send_buf;
	event->status = wc->status;
	event->vendor_err = wc->vendor_err;
	memcpy(event->mad, wc->send_buf->mad, IB_MGMT_MAD_HDR);
	ib_free_send_mad(wc->send_buf);
	finish_event(agent->context, event);
}

void client_recv_handler(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			 struct ib_mad_recv_wc *message)
{
	struct event *event = begin_event(agent->context, EVENT_RECEIVED);

	event->buf = buf;
	event->message = message;
	event->wc = *message->wc;
	memcpy(event->mad, message->recv_buf.mad, IB_MGMT_MAD_SIZE);
	finish_event(agent->context, event);
}

void client_open_gates(struct client *client)
{
	WRITE_ONCE(client->gate_shut[EVENT_RECEIVED], false);
	WRITE_ONCE(client->gate_shut[EVENT_COMPLETED], false);
	wake_up_all(&client->rig->changed);
}

struct event *poll_event(struct client *client)
{
	struct event *event;

	guard(spinlock)(&client->rig->lock);
	event = list_first_entry_or_null(&client->events, struct event, list);
	if (event)
		list_move_tail(&event->list, &client->seen_events);
	return event;
}

struct event *next_event(struct client *client)
{
	struct event *event;

	wait_event_timeout(client->rig->changed, (event = poll_event(client)), PATIENCE);
	if (!event)
		KUNIT_FAIL_AND_ABORT(client->rig->test, "no handler was called");
	return event;
}

/* The next event is this MAD (any, for NULL), handed over with @request. */
struct event *expect_received(struct client *client, const struct bytes *mad,
			      const struct ib_mad_send_buf *request)
{
	struct event *event = next_event(client);
	struct kunit *test = client->rig->test;

	KUNIT_ASSERT_EQ_MSG(test, event->kind, EVENT_RECEIVED, "status %d: %24ph",
			    event->status, event->mad);
	if (mad)
		expect_bytes(client->rig, event->mad, mad, IB_MGMT_MAD_SIZE);
	KUNIT_EXPECT_PTR_EQ(test, event->buf, request);
	return event;
}

/* The next event is the completion of @buf (of any buffer, for NULL). */
struct event *expect_completed(struct client *client, const struct ib_mad_send_buf *buf,
			       enum ib_wc_status status)
{
	struct event *event = next_event(client);
	struct kunit *test = client->rig->test;

	KUNIT_ASSERT_EQ_MSG(test, event->kind, EVENT_COMPLETED, "%24ph", event->mad);
	KUNIT_ASSERT_EQ_MSG(test, event->status, status, "%24ph", event->mad);
	if (buf)
		KUNIT_EXPECT_PTR_EQ(test, event->buf, buf);
	return event;
}

void expect_answer(struct client *client, const struct bytes *mad,
		   const struct ib_mad_send_buf *request)
{
	expect_received(client, mad, request);
	expect_completed(client, request, IB_WC_SUCCESS);
}

void expect_completions(struct client *client, unsigned int count, enum ib_wc_status status)
{
	while (count--)
		expect_completed(client, NULL, status);
}
