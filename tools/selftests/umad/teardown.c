// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Unregistering, closing, and the device going away. */
#include "madtest.h"

#define server_open(port)	agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(GET))

TEST(unregistering_cancels_without_a_report)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);

	agent_send(agent, MAD(.tid = 1), .timeout_ms = LONG_MS);
	agent_send(agent, MAD(.tid = 2), .timeout_ms = 20, .retries = -1);
	CHECK_EQ(try_unregister(agent.fd, agent.id), 0);
	wire_drain(port, NULL);
	sleep_ms(100);
	expect_dropped(port, agent);
	CHECK_EQ(try_send(agent, MAD()), -EIO);
}

TEST(queued_entries_outlive_their_agent)
{
	struct port *port = tapped_port();
	struct agent agent = server_open(port);

	agent_send(agent, MAD(.tid = 1), .timeout_ms = 1);
	wire_recv(port);
	wait_readable(agent.fd);
	wire_send(port, MAD(.tid = 2));
	expect_silence(port);
	CHECK_EQ(try_unregister(agent.fd, agent.id), 0);
	expect_timeout(agent, 1);
	expect_mad(agent, MAD(.tid = 2));
}

static long unregister(void *arg)
{
	const struct agent *agent = arg;

	return try_unregister(agent->fd, agent->id);
}

TEST(unregistering_waits_for_the_hardware)
{
	struct port *port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);
	struct agent agent = agent_open(port);
	struct task *task;

	send_request(port, agent, MAD());
	task = task_start(unregister, &agent);
	sleep_ms(200);
	CHECK(!task->done);
	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);
	CHECK_EQ(task_finish(task), 0);
	expect_no_entry(agent);
}

TEST(close_releases_claims_at_once)
{
	struct port *port = tapped_port();

	for (int i = 0; i < 20; i++) {
		struct agent agent = server_open(port);

		wire_send(port, MAD());
		wait_readable(agent.fd);
		agent_send(agent, MAD(), .timeout_ms = LONG_MS);
		close(agent.fd);
	}
}

TEST(only_the_last_close_counts)
{
	struct port *port = tapped_port();
	struct agent agent = server_open(port), copy = { MUST(dup(agent.fd)), agent.id };

	close(agent.fd);
	wire_send(port, MAD());
	expect_mad(copy, MAD());
}

static long close_file(void *arg)
{
	return sys(close(((struct agent *)arg)->fd));
}

TEST(mads_written_just_before_close_still_leave)
{
	struct port *port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);
	struct agent agent = agent_open(port);
	struct task *task;

	/* More than the send queue holds */
	for (int tid = 0; tid < 200; tid++)
		agent_send(agent, MAD(.tid = tid));
	task = task_start(close_file, &agent);
	sleep_ms(100);
	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);
	CHECK_EQ(task_finish(task), 0);
	for (int tid = 0; tid < 200; tid++)
		CHECK_EQ(wire_recv(port).mad.b[MAD_TID + 7], tid);
}

TEST(close_cuts_rmpp_transfers_off)
{
	struct transfer *outgoing = TRANSFER(5, .tid = 1), *incoming = TRANSFER(3, .tid = 2);
	struct port *port = tapped_port();
	struct agent agent = rmpp_agent(port);

	send_segments(port, incoming, 1, 1);
	expect_ack(port, incoming, 1, 65);
	start_transfer(port, agent, outgoing);
	close(agent.fd);
	expect_nothing_new(port, outgoing);

	agent = rmpp_agent(port);
	wire_send(port, ACK(outgoing, 1, 65));
	send_segments(port, incoming, 2, 3);
	expect_dropped(port, agent);
}

TEST(file_outlives_its_device)
{
	struct port *port = tapped_port();
	struct agent agent = server_open(port), rmpp = rmpp_agent(port);
	struct entry entry;

	send_request(port, agent, MAD());
	wire_send(port, MAD());
	feed_transfer(port, TRANSFER(3));
	wait_readable(agent.fd);
	wait_readable(rmpp.fd);
	dev_remove(NEAR);

	CHECK(!file_exists(umad_path(port)));
	CHECK(!file_exists(issm_path(port)));
	CHECK_EQ(poll_one(agent.fd, POLLIN | POLLOUT, 0), POLLERR);
	CHECK_EQ(sys(read(agent.fd, &entry, HDR - 1)), -EINVAL);
	CHECK_EQ(sys(read(agent.fd, &entry, sizeof(entry))), -EIO);
	CHECK_EQ(try_send(agent, MAD()), -EIO);
	CHECK_EQ(try_register(agent.fd, REG()), -EPIPE);
	CHECK_EQ(try_register_old(agent.fd, REG()), -EPIPE);
	CHECK_EQ(sys(ioctl(agent.fd, IB_USER_MAD_REGISTER_AGENT, NULL)), -EPIPE);
	CHECK_EQ(try_unregister(agent.fd, agent.id), -EINVAL);

	/* The old file has no hold on the next device with that number. */
	CHECK_EQ(dev_try_add(NEAR, RIG()), 0);
	CHECK_EQ(port_find(NEAR, 1)->index, port->index);
	server_open(port);
	CHECK_EQ(try_send(agent, MAD()), -EIO);
	MUST(close(agent.fd));
	MUST(close(rmpp.fd));
}

TEST(removal_wakes_poll)
{
	struct agent agent = agent_open(tapped_port());
	struct task *task = start_blocked_poll(&agent);

	dev_remove(NEAR);
	CHECK_EQ(task_finish(task), POLLERR);
}

TEST(removal_wakes_read)
{
	struct agent agent;
	struct task *task;

	stock_fault("leaves a reader asleep when the device goes");
	agent = agent_open(tapped_port());
	task = start_blocked_read(&agent);
	dev_remove(NEAR);
	WAIT_UNTIL(task->done);
	CHECK_EQ(task_finish(task), -EIO);
}
