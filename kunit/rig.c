// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Setting a case up, and checking that nothing is left when it ends. */
#include <linux/hex.h>
#include <linux/module.h>

#include "rig.h"

/* No case uses this class version, so the barriers' MADs disturb none. */
#define BARRIER_VERSION	0x7e

struct bytes *hex(struct rig *rig, const char *format, ...)
{
	struct bytes *bytes = kunit_kzalloc(rig->test, sizeof(*bytes), GFP_KERNEL);
	unsigned int offset = 0;
	char text[256], *p;
	va_list args;
	int len;

	KUNIT_ASSERT_NOT_NULL(rig->test, bytes);
	va_start(args, format);
	len = vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	KUNIT_ASSERT_LT(rig->test, len, sizeof(text));

	for (p = text; *p; p = skip_spaces(p + len)) {
		len = 2;
		if (sscanf(p, "@%u%n", &offset, &len) == 1)
			continue;
		if (offset >= sizeof(bytes->at) || hex2bin(&bytes->at[offset++], p, 1))
			KUNIT_FAIL_AND_ABORT(rig->test, "cannot parse '%s'", p);
	}
	return bytes;
}

struct ib_grh *peer_grh(struct rig *rig, u64 source_guid, int gid_index)
{
	return (void *)hex(rig, "61234567 0118 1b 40 %016llx %016llx %016llx %016llx",
			   MOCK_GID_PREFIX, source_guid, MOCK_GID_PREFIX, MOCK_GUID + gid_index);
}

static int rig_process_mad(void *context, const struct mock_mad_call *call)
{
	const struct ib_mad_hdr *hdr = call->in;
	struct rig *rig = context;
	struct driver_call *seen = &rig->driver_call;
	size_t size = *call->out_size;

	if (hdr->class_version == BARRIER_VERSION)
		return IB_MAD_RESULT_SUCCESS;

	memcpy(&seen->in, call->in, IB_MGMT_MAD_SIZE);
	seen->wc = *call->wc;
	seen->flags = call->flags;
	seen->port = call->port;
	seen->has_grh = call->grh;
	seen->out_was_zero = !memchr_inv(call->out, 0, size);
	seen->out_size = size;
	seen->out_pkey_index = *call->out_pkey_index;
	rig->driver_calls++;

	if (rig->driver_reply)
		memcpy(call->out, rig->driver_reply, size);
	*call->out_size = rig->driver_reply_size ?: size;
	*call->out_pkey_index = rig->driver_pkey_index;
	if (rig->in_driver)
		rig->in_driver(rig);
	return rig->driver_result;
}

struct rig *rig_start_with(struct kunit *test, const struct mock_config *config)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, rig);
	rig->test = test;
	rig->driver_result = IB_MAD_RESULT_SUCCESS;
	INIT_LIST_HEAD(&rig->clients);
	INIT_LIST_HEAD(&rig->ahs);
	INIT_LIST_HEAD(&rig->seen_sends);
	init_waitqueue_head(&rig->changed);
	spin_lock_init(&rig->lock);

	rig->mock = mock_add(config);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, rig->mock);
	rig->mock->context = rig;
	rig->mock->process_mad = rig_process_mad;
	test->priv = rig;
	return rig;
}

/* Lets @after more sends through, then fails every post with @error. */
void rig_fail_posts(struct rig *rig, int error, unsigned int after)
{
	guard(spinlock_irqsave)(&rig->mock->lock);
	rig->mock->post_errno = error;
	rig->mock->posts_allowed = after;
}

/* Returns once a MAD has made its way through each QP, behind all earlier ones. */
void rig_settle(struct rig *rig)
{
	static const u8 classes[] = { IB_MGMT_CLASS_SUBN_LID_ROUTED, PLAIN_CLASS };
	struct ib_device *device = &rig->mock->ib;
	u32 port = mock_first_port(rig->mock);

	for (int qpn = 0; qpn < 2; qpn++) {
		struct bytes *mad = hex(rig, "01 %02x %02x 03", classes[qpn], BARRIER_VERSION);

		if (!rdma_cap_ib_mad(device, port) ||
		    !(qpn ? rdma_cap_ib_cm(device, port) : rdma_cap_ib_smi(device, port)))
			continue;
		if (!rig->barriers[qpn])
			rig->barriers[qpn] = client_new(rig, .qp0 = !qpn, .methods = SEND,
							.mgmt_class = classes[qpn],
							.version = BARRIER_VERSION);
		arrive(rig, mad);
		expect_received(rig->barriers[qpn], mad, NULL);
	}
}

static void fail_on_leftovers(struct rig *rig)
{
	struct mock_send *send;
	struct client *client;
	struct event *event;

	while ((send = poll_sent(rig)))
		KUNIT_FAIL(rig->test, "unexpected send: %36ph", send->mad);
	list_for_each_entry(client, &rig->clients, list)
		while ((event = poll_event(client)))
			KUNIT_FAIL(rig->test, "unexpected %s, status %d: %24ph",
				   event->kind == EVENT_RECEIVED ? "receive" : "completion",
				   event->status, event->mad);
}

/* For "not yet": the pause gives work on other threads the chance to show. */
void rig_expect_quiet(struct rig *rig)
{
	rig_settle(rig);
	msleep(SHORT_MS);
	fail_on_leftovers(rig);
}

static void rig_tear_down(struct rig *rig)
{
	struct mock_send *send, *next_send;
	struct event *event, *next_event;
	struct client *client;
	const char *violation;

	list_for_each_entry(client, &rig->clients, list)
		client_unregister(client);
	fail_on_leftovers(rig);
	rig_destroy_ahs(rig);
	violation = mock_remove(rig->mock);
	if (violation)
		KUNIT_FAIL(rig->test, "%s", violation);

	/* Messages are freed last, since umad may keep them past the device. */
	list_for_each_entry(client, &rig->clients, list) {
		list_for_each_entry_safe(event, next_event, &client->seen_events, list) {
			if (event->message)
				ib_free_recv_mad(event->message);
			kfree(event);
		}
	}
	list_for_each_entry_safe(send, next_send, &rig->seen_sends, list)
		kfree(send);
}

void rig_exit(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct client *client;

	if (!rig)
		return;
	rig_fail_posts(rig, 0, 0);
	mock_release_sends(rig->mock);
	list_for_each_entry(client, &rig->clients, list)
		client_open_gates(client);
	if (test->status != KUNIT_FAILURE)
		rig_settle(rig);
	rig_tear_down(rig);
}

MODULE_DESCRIPTION("KUnit suites for the InfiniBand MAD layer");
MODULE_LICENSE("Dual BSD/GPL");
