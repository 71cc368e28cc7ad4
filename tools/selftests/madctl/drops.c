// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each reason for discarding a MAD, provoked, and seen in "madctl stats". */
#include <stdio.h>

#include "madtest.h"

#define MIB		(1 << 20)
#define FAILSLAB	"/sys/kernel/debug/failslab/"

static void recv_error(struct port *port)
{
	wire_send(port, MAD(.len = OPA_MAD_SIZE));
}

static void too_short(struct port *port)
{
	struct mad *mad = MAD();

	mad->len = MAD_HEADER - 1;
	wire_send(port, mad);
}

static void base_version(struct port *port)
{
	wire_send(port, MAD(.base = 2));
}

static void wrong_qp(struct port *port)
{
	wire_send(port, MAD(.class = CLASS_SM), .dest_qp = 1);
}

static void cm_method(struct port *port)
{
	wire_send(port, MAD(.class = CLASS_CM, .version = 2));
}

static void backlog_full(struct port *port)
{
	parameter_change("max_backlog", 64);
	dev_set(NEAR, VFAB_OPT_SLEEP_US, 20000);
	dev_set(NEAR, VFAB_OPT_PROCESS_MAD, VFAB_MAD_SLEEP);
	for (int i = 0; i < 400; i++)
		wire_send(port, MAD(.class = CLASS_PERF, .attr = ATTR_PORT_COUNTERS));
	dev_set(NEAR, VFAB_OPT_PROCESS_MAD, VFAB_MAD_NORMAL);
}

static void directed_route(struct port *port)
{
	wire_send(port, mad_set_route(SMP(), ROUTE(.pointer = 0, .count = 2)));
}

static void unclaimed(struct port *port)
{
	wire_send(port, MAD(.method = SEND));
}

static void unknown_tid(struct port *port)
{
	wire_send(port, MAD(.method = GET_RESP));
}

static void unmatched(struct port *port)
{
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD());

	answer_request(port, agent, &request);
	wire_send(port, REPLY(&request));
}

static struct agent listener(struct port *port)
{
	return agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(SEND));
}

static void unread_full(struct port *port)
{
	parameter_change("file_unread_mib", 1);
	listener(port);
	for (int i = 0; i < MIB / MAD_SIZE; i++)
		wire_send(port, MAD(.method = SEND));
}

static void no_address(struct port *port)
{
	struct vfab_packet from = with_grh(FROM());
	struct agent agent = listener(port);

	make_gid(from.grh + 24, NEAR_GUID + 0x77);
	wire_send_from(port, MAD(.method = SEND), from);
	expect_dropped(port, agent);
}

static void reply_failed(struct port *port)
{
	dev_fail_call(NEAR, VFAB_CALL_CREATE_AH, 1);
	wire_send(port, MAD(), .slid = 0x777);
}

static void rmpp_invalid(struct port *port)
{
	struct mad *segment = SEGMENT(TRANSFER(2), 1);

	rmpp_agent(port);
	segment->b[RMPP_VERSION] = 2;
	wire_send(port, segment);
}

static void rmpp_unknown(struct port *port)
{
	rmpp_agent(port);
	wire_send(port, SEGMENT(TRANSFER(3), 2));
}

static struct transfer *begin_transfer(struct port *port)
{
	struct transfer *transfer = TRANSFER(2 * WINDOW);

	rmpp_agent(port);
	send_segments(port, transfer, 1, 1);
	expect_ack(port, transfer, 1, 1 + WINDOW);
	return transfer;
}

static void rmpp_window(struct port *port)
{
	send_segments(port, begin_transfer(port), WINDOW + 2, WINDOW + 2);
}

static void rmpp_duplicate(struct port *port)
{
	send_segments(port, begin_transfer(port), 1, 1);
}

static void rmpp_full(struct port *port)
{
	parameter_change("peer_reassembly_mib", 1);
	rmpp_agent(port);
	CHECK(!try_feed_transfer(port, TRANSFER(2 * MIB / VENDOR_DATA)));
}

static void rmpp_expired(struct port *port)
{
	test_time_limit(300);
	begin_transfer(port);
	sleep_ms(40000);
}

static void rmpp_aborted(struct port *port)
{
	struct mad *abort = CONTROL(begin_transfer(port), RMPP_ABORT, 126, 0, 0);

	abort->method = SET;
	wire_send(port, abort);
}

static void send_full(struct port *port)
{
	parameter_change("file_send_mib", 1);
	CHECK_EQ(try_send_transfer(rmpp_agent(port), TRANSFER(2 * MIB / VENDOR_DATA), TO()),
		 -ENOBUFS);
}

static void send_error(struct port *port)
{
	dev_set(NEAR, VFAB_OPT_FAIL_SENDS, 1);
	agent_send(agent_open(port), MAD());
}

/* The hooks refuse a P_Key index outside the table, whatever the policy. */
static void security(struct port *port)
{
	listener(port);
	wire_send(port, MAD(.method = SEND), .pkey_index = 0x7000);
}

/* Only allocations that cannot sleep fail, and unread MADs use up the spare ones. */
static void no_memory(struct port *port)
{
	listener(port);
	setting_change(FAILSLAB "verbose", "0");
	setting_change(FAILSLAB "ignore-gfp-wait", "Y");
	setting_change(FAILSLAB "times", "-1");
	setting_change(FAILSLAB "probability", "100");
	for (int i = 0; i < 400; i++)
		wire_send(port, MAD(.method = SEND));
	file_write(FAILSLAB "probability", "0");
}

struct reason {
	const char *name;
	void (*provoke)(struct port *port);
};

#define REASON(name)	{ #name, name }

static const struct reason reasons[] = {
	REASON(recv_error), REASON(too_short), REASON(base_version), REASON(wrong_qp),
	REASON(cm_method), REASON(backlog_full), REASON(directed_route), REASON(unclaimed),
	REASON(unknown_tid), REASON(unmatched), REASON(unread_full), REASON(no_address),
	REASON(reply_failed), REASON(rmpp_invalid), REASON(rmpp_unknown), REASON(rmpp_window),
	REASON(rmpp_duplicate), REASON(rmpp_full), REASON(rmpp_expired), REASON(rmpp_aborted),
	REASON(send_full), REASON(send_error),
};

static const struct reason debug_reasons[] = { REASON(security), REASON(no_memory) };

/* The sum of the near port's drop counters for @name; with NULL, how many reasons there are. */
static long drop_count(const char *name)
{
	FILE *stats = popen("madctl stats -d vfab0/1", "r");
	char line[256], reason[64];
	long total = 0, qp0, qp1;

	CHECK(stats);
	while (fgets(line, sizeof(line), stats)) {
		if (sscanf(line, " dropped: %63s %ld %ld", reason, &qp0, &qp1) != 3)
			continue;
		if (!name)
			total++;
		else if (!strcmp(reason, name))
			total += qp0 + qp1;
	}
	CHECK_EQ(pclose(stats), 0);
	return total;
}

static void expect_counted(const struct reason *reason)
{
	struct port *port = tapped_port();

	CHECK_EQ(drop_count(reason->name), 0);
	reason->provoke(port);
	WAIT_UNTIL(drop_count(reason->name) > 0);
}

TEST_EACH(any_kernel_counts, reasons)
{
	expect_counted(row);
}

TEST_EACH(debug_kernel_counts, debug_reasons)
{
	if (!file_exists(FAILSLAB))
		skip("the kernel has neither fault injection nor security hooks");
	expect_counted(row);
}

TEST(any_kernel_has_no_other_reason)
{
	tapped_port();
	CHECK_EQ(drop_count(NULL), ARRAY_SIZE(reasons) + ARRAY_SIZE(debug_reasons));
}
