// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* read() and poll(). */
#include <sys/epoll.h>
#include <sys/uio.h>

#include "madtest.h"

#define ALL_EVENTS	(POLLIN | POLLRDNORM | POLLPRI | POLLOUT | POLLWRNORM)
#define ENTRY_SIZE	(HDR + MAD_SIZE)

static struct port *port;

static struct agent server_setup(void)
{
	port = tapped_port(.lmc = 2);
	return agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(GET));
}

TEST(header_tells_where_the_mad_came_from)
{
	struct agent agent = agent_add(server_setup().fd, REG(.class = 10, .methods = METHOD(GET)));
	struct entry entry;

	wire_send(port, MAD(.class = 10), .slid = 0x1234, .src_qp = 0xabcdef, .sl = 13,
		  .path_bits = 3, .pkey_index = 2);
	entry = expect_mad(agent, MAD(.class = 10));
	CHECK_HEX(&entry.hdr, "01000000 00000000 00000000 00000000 40010000 00abcdef 00000000");
	CHECK_HEX(&entry.hdr.lid, "1234 0d 03 00 00 00 00 00000000000000000000000000000000");
	CHECK_HEX(&entry.hdr.flow_label, "00000000 0200 000000000000");
}

TEST(header_has_the_senders_grh)
{
	struct agent agent = server_setup();
	struct entry entry;

	wire_send_from(port, MAD(), with_grh(FROM()));
	entry = expect_mad(agent, MAD());
	CHECK_HEX(&entry.hdr.lid, "0180 00 00 01 00 ff 5a fe80000000000000 0200000000bb0001");
	CHECK_HEX(&entry.hdr.flow_label, "00012345");
}

TEST(mad_to_an_unknown_gid_is_dropped)
{
	struct vfab_packet from = with_grh(FROM());
	struct agent agent = server_setup();

	make_gid(from.grh + 24, NEAR_GUID + 9);
	wire_send_from(port, MAD(), from);
	wire_send(port, MAD(.tid = 2));
	expect_mad(agent, MAD(.tid = 2));
}

TEST(one_queue_holds_messages_and_reports_of_all_agents)
{
	struct agent first = server_setup(), second = agent_add(first.fd, REG());
	struct mad request = send_request(port, second, MAD(.tid = 3));

	agent_send(second, MAD(.tid = 1), .timeout_ms = 1);
	wait_readable(first.fd);
	wire_send(port, MAD(.tid = 2));
	wire_send(port, REPLY(&request));
	wire_send(port, MAD(.tid = 4));

	expect_timeout(second, 1);
	expect_mad(first, MAD(.tid = 2));
	expect_mad(second, REPLY(&request));
	expect_mad(first, MAD(.tid = 4));
}

TEST(nothing_is_written_past_the_entry)
{
	struct agent agent = server_setup();

	wire_send(port, MAD());
	wait_readable(agent.fd);
	CHECK_EQ(sys(read(agent.fd, alloc_before_hole(ENTRY_SIZE), ENTRY_SIZE + 64)), ENTRY_SIZE);

	agent_send(agent, MAD(), .timeout_ms = 1);
	wait_readable(agent.fd);
	CHECK_EQ(sys(read(agent.fd, alloc_before_hole(REPORT_SIZE), ENTRY_SIZE)), REPORT_SIZE);
}

TEST(empty_queue)
{
	struct agent agent = server_setup();
	char buf[HDR];

	CHECK_EQ(sys(read(agent.fd, buf, HDR - 1)), -EINVAL);
	CHECK_EQ(sys(read(agent.fd, buf, HDR)), -EAGAIN);
	CHECK_EQ(sys(read(umad_open(port), buf, HDR)), -EAGAIN);
}

TEST(message_stays_after_a_failed_read)
{
	struct agent agent = server_setup();
	char buf[ENTRY_SIZE];

	wire_send(port, MAD(.tid = 1));
	wire_send(port, MAD(.tid = 2));
	expect_silence(port);
	wait_readable(agent.fd);
	CHECK_EQ(sys(read(agent.fd, buf, ENTRY_SIZE - 1)), -EINVAL);
	CHECK_EQ(sys(read(agent.fd, alloc_before_hole(0), ENTRY_SIZE)), -EFAULT);
	CHECK_EQ(sys(read(agent.fd, alloc_before_hole(ENTRY_SIZE - 8), ENTRY_SIZE)), -EFAULT);
	expect_mad(agent, MAD(.tid = 1));
	expect_mad(agent, MAD(.tid = 2));
}

TEST(report_stays_after_a_failed_read)
{
	struct agent agent = server_setup();
	char buf[REPORT_SIZE];

	agent_send(agent, MAD(), .timeout_ms = 1);
	wait_readable(agent.fd);
	CHECK_EQ(sys(read(agent.fd, buf, REPORT_SIZE - 1)), -EINVAL);
	CHECK_EQ(sys(read(agent.fd, alloc_before_hole(HDR), REPORT_SIZE)), -EFAULT);
	CHECK_EQ(sys(read(agent.fd, buf, REPORT_SIZE)), REPORT_SIZE);
}

TEST(blocked_read_wakes_for_a_message_and_for_a_report)
{
	struct agent agent = server_setup();
	struct task *task = start_blocked_read(&agent);

	wire_send(port, MAD());
	CHECK_EQ(task_finish(task), ENTRY_SIZE);

	task = start_blocked_read(&agent);
	agent_send(agent, MAD(), .timeout_ms = 1);
	CHECK_EQ(task_finish(task), REPORT_SIZE);
}

TEST(blocked_read_sleeps_through_the_traffic_of_others)
{
	struct agent agent = server_setup();
	struct task *task = start_blocked_read(&agent);

	round_trip(port, agent_open(port), MAD());
	expect_silence(port);
	task_wait_blocked(task, SYS_read);
	wire_send(port, MAD());
	CHECK_EQ(task_finish(task), ENTRY_SIZE);
}

TEST(signal_interrupts_or_restarts_a_read)
{
	struct agent agent = server_setup();
	struct task *task = start_blocked_read(&agent);

	task_interrupt(task, SA_RESTART);
	task_wait_blocked(task, SYS_read);
	task_interrupt(task, 0);
	CHECK_EQ(task_finish(task), -EINTR);
}

TEST(poll_is_always_writable_and_readable_with_an_entry)
{
	struct agent agent = server_setup();

	CHECK_EQ(poll_one(agent.fd, ALL_EVENTS, 0), POLLOUT | POLLWRNORM);
	wire_send(port, MAD());
	wait_readable(agent.fd);
	CHECK_EQ(poll_one(agent.fd, ALL_EVENTS, 0), ALL_EVENTS & ~POLLPRI);
	agent_read(agent);
	CHECK_EQ(poll_one(agent.fd, ALL_EVENTS, 0), POLLOUT | POLLWRNORM);
}

TEST(every_entry_is_an_edge_for_epoll)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct agent agent = server_setup();
	int epoll = MUST(epoll_create1(0));

	MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, agent.fd, &event));
	for (int i = 0; i < 5; i++) {
		wire_send(port, MAD());
		CHECK_EQ(sys(epoll_wait(epoll, &event, 1, PATIENCE_MS)), 1);
	}
}

TEST(port_works_while_an_epoll_set_is_left_alone)
{
	struct agent idle = server_setup();
	int epoll = MUST(epoll_create1(0));

	MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, idle.fd, &(struct epoll_event){ .events = EPOLLIN }));
	for (int i = 0; i < 1000; i++)
		wire_send(port, MAD(.tid = i));
	expect_silence(port);
	round_trip(port, agent_open(port), MAD());
}

TEST(each_iovec_is_a_read)
{
	struct agent agent = server_setup();
	struct entry entries[3];
	struct iovec iov[] = {
		{ &entries[0], ENTRY_SIZE }, { &entries[1], ENTRY_SIZE + 1 },
		{ &entries[2], ENTRY_SIZE },
	};

	for (int tid = 0; tid < 3; tid++)
		wire_send(port, MAD(.tid = tid));
	expect_silence(port);

	/* The second is not filled exactly, which ends the call. */
	CHECK_EQ(sys(readv(agent.fd, iov, 3)), 2 * ENTRY_SIZE);
	CHECK_EQ(tid_of(&entries[1].mad), 1);
	iov[1].iov_len = HDR;
	CHECK_EQ(sys(readv(agent.fd, iov + 1, 2)), -EINVAL);
	CHECK_EQ(sys(readv(agent.fd, iov, 3)), ENTRY_SIZE);
	CHECK_EQ(tid_of(&entries[0].mad), 2);
	CHECK_EQ(sys(readv(agent.fd, iov, 3)), -EAGAIN);
}

#define READERS		4
#define MESSAGES	2000

static atomic_int times_read[MESSAGES];

static long read_until_marker(void *arg)
{
	const struct agent *agent = arg;
	struct entry entry;

	for (;;) {
		CHECK_EQ(sys(read(agent->fd, &entry, ENTRY_SIZE)), ENTRY_SIZE);
		if (tid_of(&entry.mad) == MESSAGES)
			return 0;
		CHECK_MEM(entry.mad.b, MAD(.tid = tid_of(&entry.mad))->b, MAD_SIZE);
		times_read[tid_of(&entry.mad)]++;
	}
}

TEST(each_entry_goes_to_one_of_many_readers)
{
	struct agent agent = server_setup();
	struct task *readers[READERS];

	set_blocking(agent.fd);
	for (int i = 0; i < READERS; i++)
		readers[i] = task_start(read_until_marker, &agent);
	for (int tid = 0; tid < MESSAGES; tid++)
		wire_send(port, MAD(.tid = tid));
	for (int i = 0; i < READERS; i++)
		wire_send(port, MAD(.tid = MESSAGES));
	for (int i = 0; i < READERS; i++)
		task_finish(readers[i]);
	for (int tid = 0; tid < MESSAGES; tid++)
		CHECK_EQ(times_read[tid], 1);
}

TEST(short_packet_is_filled_with_zeroes)
{
	struct agent agent;
	struct mad *want = MAD(.len = 100);

	stock_fault("leaves earlier bytes behind a short packet");
	agent = server_setup();
	want->len = MAD_SIZE;

	/* Leave data in every receive buffer first. */
	for (int i = 0; i < 1200; i++)
		wire_send(port, MAD(.class = 10, .tid = i));
	for (int i = 0; i < 1200; i++)
		wire_recv(port);
	for (int i = 0; i < 600; i++) {
		wire_send(port, MAD(.len = 100));
		expect_mad(agent, want);
	}
}
