/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The fixture of every suite: a mock device, agents on it, and ways to expect
 * what they see.
 *
 * A case must account for every handler call and every MAD sent. When it ends,
 * the rig lets the layer finish with all that arrived, and fails the case if
 * anything is left over. So "nothing else happens" needs neither a line in the
 * case nor a sleep.
 */
#ifndef MAD_KUNIT_RIG_H
#define MAD_KUNIT_RIG_H

#include <kunit/test.h>
#include <linux/delay.h>

#include "mock.h"

#define PEER_LID	0x0022
#define PEER_GUID	0x0002c90300000022ULL
#define FOREVER_MS	(3600 * 1000)
#define SHORT_MS	20
#define PATIENCE	(60 * HZ)

#define GET		BIT(IB_MGMT_METHOD_GET)
#define SET		BIT(IB_MGMT_METHOD_SET)
#define SEND		BIT(IB_MGMT_METHOD_SEND)

/* Bytes of a MAD; zero beyond those given. */
struct bytes {
	u8 at[OPA_MGMT_MAD_SIZE];
};

/* The latest call of process_mad. */
struct driver_call {
	struct bytes in;
	struct ib_wc wc;
	int flags;
	u32 port;
	bool has_grh;
	bool out_was_zero;
	size_t out_size;
	u16 out_pkey_index;
};

struct rig {
	struct kunit *test;
	struct mock_device *mock;

	/* What process_mad returns, and writes if there is a reply. */
	int driver_result;
	const struct bytes *driver_reply;
	size_t driver_reply_size;
	u16 driver_pkey_index;
	void (*in_driver)(struct rig *rig);
	unsigned int driver_calls;
	struct driver_call driver_call;

	/* Picks out sends that the layer is free to make or not. */
	bool (*ignore_send)(struct rig *rig, const struct mock_send *send);

	struct list_head clients;
	struct list_head ahs;
	struct list_head seen_sends;
	struct client *barriers[2];
	struct task_struct *caller;	/* inside a post or a cancel */
	wait_queue_head_t changed;
	spinlock_t lock;		/* guards the clients' events */
};

struct client_spec {
	bool qp0;
	u32 port;		/* 0 for the first */
	bool no_request;
	u8 mgmt_class;
	u8 version;
	u32 oui;
	unsigned long methods;
	u8 rmpp_version;
	u32 flags;
	bool no_send_handler;
	bool no_recv_handler;
};

enum event_kind {
	EVENT_RECEIVED,
	EVENT_COMPLETED,
};

/* One call of a handler. */
struct event {
	struct list_head list;
	enum event_kind kind;
	ktime_t time;
	const struct ib_mad_send_buf *buf;	/* to compare with: it may be freed */
	u8 mad[IB_MGMT_MAD_SIZE];		/* of a completion, just the header */

	struct ib_mad_recv_wc *message;		/* kept until the device is gone */
	struct ib_wc wc;

	struct ib_mad_send_buf fields;		/* of the buffer that completed */
	enum ib_wc_status status;
	u32 vendor_err;
};

#define MAX_UNPOSTED	4

struct client {
	struct list_head list;
	struct rig *rig;
	struct ib_mad_agent *agent;
	u32 hi_tid;
	struct ib_ah *ah;		/* to PEER_LID */

	/* Runs inside the handler, after the event has been recorded. */
	void (*hook)(struct client *client, const struct event *event);
	unsigned int hook_posts;
	/* A handler of this kind does not return while its gate is shut. */
	bool gate_shut[2];

	struct list_head events;
	struct list_head seen_events;
	struct ib_mad_send_buf *unposted[MAX_UNPOSTED];
	struct work_struct unregister_work;
	struct completion unregistered;
	bool unregistering;
};

struct rig *rig_start_with(struct kunit *test, const struct mock_config *config);
#define rig_start(test, ...) rig_start_with(test, &(struct mock_config) { __VA_ARGS__ })
void rig_exit(struct kunit *test);
void rig_settle(struct rig *rig);
void rig_expect_quiet(struct rig *rig);
void rig_fail_posts(struct rig *rig, int error, unsigned int after);

/* Pairs of hex digits, in any grouping; "@N" goes on at decimal offset N. */
__printf(2, 3) struct bytes *hex(struct rig *rig, const char *format, ...);
struct ib_grh *peer_grh(struct rig *rig, u64 source_guid, int gid_index);

/* The wire, in wire.c. */
struct mock_packet packet_of(struct rig *rig, const struct bytes *mad);
void arrive_packet(struct rig *rig, const struct mock_packet *packet);
void arrive(struct rig *rig, const struct bytes *mad);
struct mock_send *next_sent(struct rig *rig);
struct mock_send *poll_sent(struct rig *rig);
void expect_bytes(struct rig *rig, const void *actual, const struct bytes *expected, size_t len);
struct mock_send *expect_sent(struct rig *rig, const struct bytes *mad);
void complete_send(struct rig *rig, u32 qpn, enum ib_wc_status status);

/* Agents, in client.c. */
struct client *client_try(struct rig *rig, const struct client_spec *spec);
struct client *client_with(struct rig *rig, const struct client_spec *spec);
#define client_new(rig, ...) client_with(rig, &(struct client_spec) { __VA_ARGS__ })
void client_start_unregister(struct client *client);
void client_unregister(struct client *client);
struct ib_ah *client_ah(struct client *client, u32 dlid, u8 path_bits, int gid_index);
#define NO_GRH		(-1)
void rig_destroy_ahs(struct rig *rig);

struct ib_mad_send_buf *client_own(struct client *client, struct ib_mad_send_buf *buf);
void client_free(struct client *client, struct ib_mad_send_buf *buf);
struct ib_mad_send_buf *client_mad(struct client *client, const struct bytes *mad,
				   int timeout_ms, int retries);
int client_try_post(struct client *client, struct ib_mad_send_buf *buf);
struct ib_mad_send_buf *client_post(struct client *client, struct ib_mad_send_buf *buf);
struct ib_mad_send_buf *client_send(struct client *client, const struct bytes *mad,
				    int timeout_ms, int retries);
int client_modify(struct client *client, struct ib_mad_send_buf *buf, u32 timeout_ms);
void client_cancel(struct client *client, struct ib_mad_send_buf *buf);
unsigned int client_fill_send_queue(struct client *client);
void client_post_trap(struct client *client, const struct bytes *mad);

/* Their handlers, in event.c. */
void client_send_handler(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);
void client_recv_handler(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			 struct ib_mad_recv_wc *message);
void client_open_gates(struct client *client);
struct event *poll_event(struct client *client);
struct event *next_event(struct client *client);
struct event *expect_received(struct client *client, const struct bytes *mad,
			      const struct ib_mad_send_buf *request);
struct event *expect_completed(struct client *client, const struct ib_mad_send_buf *buf,
			       enum ib_wc_status status);
void expect_answer(struct client *client, const struct bytes *mad,
		   const struct ib_mad_send_buf *request);
void expect_completions(struct client *client, unsigned int count, enum ib_wc_status status);

/* A plain vendor class, for the cases in which the class does not matter. */
#define PLAIN_CLASS	0x09

static inline struct client *plain_client(struct rig *rig, unsigned long methods)
{
	return client_new(rig, .mgmt_class = PLAIN_CLASS, .version = 1, .methods = methods);
}

static inline struct bytes *plain_mad(struct rig *rig, u8 method, u32 hi_tid, u32 low_tid)
{
	return hex(rig, "01 09 01 %02x 0000 0000 %08x %08x ff10 0000 00000000 c0ffee @255 5a",
		   method, hi_tid, low_tid);
}

static inline struct bytes *plain_get(struct client *client, u32 low_tid)
{
	return plain_mad(client->rig, 0x01, client->hi_tid, low_tid);
}

static inline struct bytes *plain_answer(struct client *client, u32 low_tid)
{
	return plain_mad(client->rig, 0x81, client->hi_tid, low_tid);
}

/* Sends Get number 1, and holds its completion back along with all later ones. */
static inline struct ib_mad_send_buf *held_get(struct client *client, int timeout_ms, int retries)
{
	client->rig->mock->hold_sends = true;
	return client_send(client, plain_get(client, 1), timeout_ms, retries);
}

#define RIG_SUITE(suite_name, cases)					\
	static struct kunit_suite cases##_suite = {			\
		.name = suite_name,					\
		.exit = rig_exit,					\
		.test_cases = cases,					\
	};								\
	kunit_test_suite(cases##_suite)

#endif
