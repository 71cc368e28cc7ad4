// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The bounds on what a file or a peer can make the kernel hold, and who pays for it. */
#include <sys/stat.h>

#include "madtest.h"

#define MIB		(1 << 20)
#define CGROUP		"/sys/fs/cgroup/madtest"

static struct port *limited_port(const char *parameter)
{
	needs_madrigal("limits in bytes");
	parameter_change(parameter, 1);
	return tapped_port();
}

/* How many such sends the file takes before it refuses one */
static uint32_t fill_with_sends(struct agent agent, uint32_t segments, uint32_t timeout_ms)
{
	struct transfer *transfer = TRANSFER(segments);
	struct ib_user_mad_hdr to = TO(.timeout_ms = timeout_ms, .retries = segments ? -1 : 0);
	uint32_t count = 0;
	long ret;

	do {
		CHECK(count < MIB / MAD_SIZE);
		set_tid(&transfer->head, count++);
		ret = segments ? try_send_transfer(agent, transfer, to) :
				 try_send_to(agent, &transfer->head, to);
	} while (!ret);
	CHECK_EQ(ret, -ENOBUFS);
	return count - 1;
}

static const struct {
	const char *name;
	uint32_t segments;
	uint32_t min, max;
} sends[] = {
	{ "single_mads", 0, MIB / 2048, MIB / MAD_SIZE },
	{ "rmpp_messages", 300, 8, 16 },
};

TEST_EACH(file_holds_a_limited_size_of, sends)
{
	struct port *port = limited_port("file_send_mib");
	struct agent agent = agent_open(port, .rmpp = 1), other = agent_open(port, .qp = 0);
	uint32_t count = fill_with_sends(agent, row->segments, LONG_MS);

	CHECK_RANGE(count, row->min, row->max);
	agent_send(other, mad_set_route(SMP(.attr = ATTR_NODE_INFO), ROUTE()));
	CHECK_EQ(agent_read(other).hdr.status, 0);
	CHECK_EQ(fill_with_sends(agent_open(port, .rmpp = 1), row->segments, LONG_MS), count);

	CHECK_EQ(try_unregister(agent.fd, agent.id), 0);
	agent = agent_add(agent.fd, REG(.rmpp = 1));
	CHECK_EQ(fill_with_sends(agent, row->segments, LONG_MS), count);
}

TEST(address_handle_of_a_send_with_a_grh_counts)
{
	struct port *port = limited_port("file_send_mib");
	uint32_t without = fill_with_sends(agent_open(port), 0, LONG_MS), with = 0;
	struct agent agent = agent_open(port);

	while (!try_send_to(agent, MAD(.tid = with), to_gid(TO(.timeout_ms = LONG_MS))))
		with++;
	CHECK_RANGE(with, without / 2, without * 9 / 10);
}

TEST(unread_reports_count_as_sends)
{
	struct agent agent = agent_open(limited_port("file_send_mib"), .rmpp = 1);
	uint32_t count = fill_with_sends(agent, 0, 1);

	for (uint32_t i = 0; i < count; i++)
		CHECK_EQ(agent_read(agent).hdr.status, ETIMEDOUT);
	CHECK_EQ(fill_with_sends(agent, 0, 1), count);
}

TEST(oversized_write_is_refused_before_it_is_copied)
{
	struct agent agent = agent_open(limited_port("file_send_mib"), .rmpp = 1);
	struct entry *message = alloc_before_hole(sizeof(*message));

	message->hdr = TO(.qpn = htobe32(1));
	message->mad = *SEGMENT(TRANSFER(1), 1);
	CHECK_EQ(sys(write(agent.fd, message, 1000 * MIB)), -ENOBUFS);
}

TEST(full_read_queue_drops_requests_and_reports_lost_answers)
{
	struct port *port = limited_port("file_unread_mib");
	struct agent agent = agent_open(port, .class = CLASS_BM, .methods = METHOD(SEND));
	uint32_t count = 0;
	struct entry entry;
	struct mad request;

	for (uint32_t tid = 0; tid < MIB / MAD_SIZE + 100; tid++)
		wire_send(port, MAD(.class = CLASS_BM, .method = SEND, .tid = tid));
	expect_silence(port);
	request = send_request(port, agent, MAD(), .timeout_ms = 3000);
	wire_send(port, REPLY(&request));
	exercise_port(port);

	while (!(entry = agent_read(agent)).hdr.status)
		CHECK_EQ(tid_of(&entry.mad), count++);
	CHECK_RANGE(count, MIB / 2048, MIB / MAD_SIZE);
	CHECK_EQ(tid_of(&entry.mad), tid_of(&request));
	expect_no_entry(agent);
	round_trip(port, agent, MAD());
}

TEST(transfer_beyond_the_limit_is_ended_and_gives_its_room_back)
{
	struct transfer *large = TRANSFER(2 * MIB / VENDOR_DATA, .tid = 1);
	struct transfer *fitting = TRANSFER(MIB / 4 / VENDOR_DATA, .tid = 2);
	struct port *port = limited_port("peer_reassembly_mib");
	struct agent agent = rmpp_agent(port);

	CHECK(!try_feed_transfer(port, large));
	wire_drain(port, NULL);
	expect_no_entry(agent);
	feed_transfer(port, fitting);
	expect_transfer(agent, fitting);
}

/* Opens transfers from @lids peers in turn, and returns how many were taken. */
static uint32_t open_transfers(struct port *port, uint16_t lids)
{
	struct transfer *transfer = TRANSFER(2);

	for (uint32_t count = 0; ; count++) {
		CHECK(count <= MIB / MAD_SIZE);
		set_tid(&transfer->head, 1000 + count);
		wire_send(port, SEGMENT(transfer, 1), .slid = 1 + count % lids);
		if (wire_recv(port).mad.b[RMPP_TYPE] != RMPP_ACK)
			return count;
	}
}

TEST(one_peers_unfinished_transfers_leave_room_for_others)
{
	struct port *port = limited_port("peer_reassembly_mib");
	struct agent agent = rmpp_agent(port);
	struct transfer *transfer = TRANSFER(100);

	CHECK_GE(open_transfers(port, 1), 100);
	feed_transfer(port, transfer);
	expect_transfer(agent, transfer);
	exercise_qp0(port);
}

TEST(all_peers_together_have_a_limit)
{
	struct port *port = limited_port("port_reassembly_mib");
	struct agent agent = rmpp_agent(port);

	CHECK_GE(open_transfers(port, 200), 100);
	exercise_qp0(port);
	round_trip(port, agent, MAD(.class = CLASS_SA));
	close(agent.fd);
	exercise_qp1(port);
}

static void leave_cgroup(void)
{
	file_write("/sys/fs/cgroup/cgroup.procs", "0");
	MUST(rmdir(CGROUP));
}

static long charged(void)
{
	return file_read_field(CGROUP "/memory.stat", "\nkernel ");
}

/* The files of the case are opened in a cgroup of their own. */
static struct port *port_in_cgroup(void)
{
	struct port *port;

	stock_fault("charges no cgroup");
	port = tapped_port();
	file_write("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	MUST(mkdir(CGROUP, 0755));
	atexit(leave_cgroup);
	file_write(CGROUP "/cgroup.procs", "0");
	return port;
}

TEST(cgroup_pays_for_waiting_sends)
{
	struct agent agent = agent_open(port_in_cgroup(), .rmpp = 1);

	for (uint32_t tid = 0; tid < 8; tid++)
		CHECK_EQ(try_send_transfer(agent, TRANSFER(MIB / VENDOR_DATA, .tid = tid),
					   TO(.retries = -1)), 0);
	WAIT_UNTIL(charged() > 7 * MIB);
	close(agent.fd);
	WAIT_UNTIL(charged() < 2 * MIB);
}

TEST(cgroup_pays_for_unread_requests_that_the_driver_saw_first)
{
	struct port *port = port_in_cgroup();
	struct agent agent = agent_open(port, .class = CLASS_SM, .methods = METHOD(TRAP));

	file_write("/sys/fs/cgroup/cgroup.procs", "0");
	for (uint32_t tid = 0; tid < 4000; tid++)
		wire_send(port, MAD(.class = CLASS_SM, .method = TRAP, .tid = tid));
	WAIT_UNTIL(charged() > 3000 * MAD_SIZE);
	expect_mad(agent, MAD(.class = CLASS_SM, .method = TRAP, .tid = 0));
}

TEST(cgroup_pays_for_unread_messages)
{
	struct port *port = port_in_cgroup();
	struct agent agent = rmpp_agent(port);

	/* So the bytes are charged by way of the file, not of whoever causes them. */
	file_write("/sys/fs/cgroup/cgroup.procs", "0");
	for (uint32_t tid = 0; tid < 4000; tid++)
		wire_send(port, MAD(.class = CLASS_VENDOR, .tid = tid));
	WAIT_UNTIL(charged() > 3000 * MAD_SIZE);
	feed_transfer(port, TRANSFER(3 * MIB / VENDOR_DATA));
	WAIT_UNTIL(charged() > 3000 * MAD_SIZE + 3 * MIB);
	close(agent.fd);
	WAIT_UNTIL(charged() < MIB);
}
