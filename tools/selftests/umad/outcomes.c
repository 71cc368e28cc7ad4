// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every send that waits for an answer gets one outcome, on time and from the right place. */
#include "madtest.h"

TEST(send_error_is_reported)
{
	struct agent agent;
	struct port *port;

	stock_fault("hides send errors");
	port = tapped_port(.options[VFAB_OPT_FAIL_SENDS] = 1);
	agent = agent_open(port);
	agent_send(agent, MAD(), .timeout_ms = LONG_MS, .retries = 3);
	expect_timeout(agent, 1);
	expect_dropped(port, agent);
	round_trip(port, agent, MAD());
}

static const struct {
	const char *name;
	enum rmpp_type type;
	uint8_t status;
} refusals[] = {
	{ "stop", RMPP_STOP, 1 },
	{ "abort", RMPP_ABORT, 127 },
	{ "bad_ack", RMPP_ACK, 1 },
};

TEST_EACH(refused_transfer_is_reported, refusals)
{
	struct transfer *transfer = TRANSFER(3);
	struct agent agent;
	struct port *port;

	stock_fault("hides RMPP aborts");
	port = tapped_port();
	agent = rmpp_agent(port);
	start_transfer(port, agent, transfer, .timeout_ms = LONG_MS, .retries = -1);
	wire_send(port, CONTROL(transfer, row->type, row->status, 0, 0));
	expect_timeout(agent, 1);
	wire_send(port, REPLY(&transfer->head));
	expect_no_entry(agent);
}

static const struct {
	const char *name;
	enum vfab_process_mad driver;
	bool with_sm;
} silences[] = {
	{ "no_subnet_manager", VFAB_MAD_NORMAL, false },
	{ "silent_subnet_manager", VFAB_MAD_NORMAL, true },
	{ "swallowed_by_the_driver", VFAB_MAD_CONSUME, false },
};

TEST_EACH(unanswered_local_smp_times_out, silences)
{
	struct agent agent;
	struct port *port;

	stock_fault("never times a local SMP out");
	port = tapped_port(.options[VFAB_OPT_PROCESS_MAD] = row->driver);
	agent = agent_open(port, .qp = 0);
	if (row->with_sm)
		agent_open(port, .class = CLASS_DR, .methods = METHOD(GET));
	agent_send(agent, mad_set_route(SMP(), ROUTE()), .timeout_ms = 30, .retries = 1);
	expect_timeout(agent, 1);
	expect_no_entry(agent);
}

TEST(answered_local_smp_does_not_time_out_as_well)
{
	struct agent agent = agent_open(tapped_port(), .qp = 0);

	agent_send(agent, mad_set_route(SMP(.attr = ATTR_NODE_INFO), ROUTE()), .timeout_ms = 20);
	CHECK_EQ(agent_read(agent).hdr.status, 0);
	sleep_ms(100);
	expect_no_entry(agent);
}

TEST(late_answer_of_a_local_sm_is_no_second_outcome)
{
	struct agent agent, sm;
	struct port *port;
	struct entry get;

	stock_fault("never times a local SMP out");
	port = tapped_port();
	agent = agent_open(port, .qp = 0);
	sm = agent_open(port, .class = CLASS_DR, .methods = METHOD(GET));
	agent_send(agent, mad_set_route(SMP(), ROUTE()), .timeout_ms = 10);
	get = agent_read(sm);
	expect_timeout(agent, 1);
	agent_send(sm, REPLY(&get.mad));
	sleep_ms(100);
	expect_no_entry(agent);
}

TEST(rmpp_timer_runs_in_every_window)
{
	struct transfer *transfer = TRANSFER(5);
	struct agent agent;
	struct port *port;

	stock_fault("loses the ACK timer after the first window");
	port = tapped_port();
	agent = rmpp_agent(port);
	start_transfer(port, agent, transfer, .timeout_ms = 500, .retries = 1);
	wire_send(port, ACK(transfer, 1, 3));
	expect_segments(port, transfer, 3);
	CHECK_RANGE(wire_recv(port).mad.b[RMPP_SEGMENT + 3], 2, 3);
	expect_timeout(agent, 1);
}

TEST(no_timeout_is_early)
{
	static uint64_t due[600];
	struct rng rng = { 1 };
	struct agent agent;
	size_t reports = 0;

	stock_fault("times out up to a tick early");
	agent = agent_open(tapped_port());
	for (size_t sent = 0; reports < ARRAY_SIZE(due); ) {
		struct entry report;

		if (sent < ARRAY_SIZE(due) && sent - reports < 8) {
			uint32_t timeout_ms = 1 + rng_below(&rng, 30);

			due[sent] = now_us() + 1000 * timeout_ms;
			agent_send(agent, MAD(.tid = sent++), .timeout_ms = timeout_ms);
		}
		if (try_read(agent.fd, &report, 1)) {
			CHECK_GE(now_us(), due[tid_low(&report.mad)]);
			reports++;
		}
	}
}

TEST(tid_is_free_as_soon_as_the_answer_is_readable)
{
	struct agent agent;
	struct port *port;
	struct mad request;

	stock_fault("counts an answered request as a duplicate until it completes");
	port = tapped_port(.options[VFAB_OPT_SEND_DELAY_US] = 50000);
	agent = agent_open(port);
	for (int i = 0; i < 10; i++) {
		request = send_request(port, agent, MAD());
		answer_request(port, agent, &request);
	}
}

static const struct {
	const char *name;
	unsigned int dev, num;
} other_ports[] = {
	{ "port", NEAR, 2 },
	{ "device", FAR, 1 },
};

TEST_EACH(response_is_not_taken_from_another, other_ports)
{
	struct port *port, *other;
	struct agent agent;
	struct mad request;

	stock_fault("takes a response from any port");
	port = tapped_port(.ports = 2, .far_is_local = true);
	other = port_tap(row->dev, row->num);
	agent = agent_open(port);
	request = send_request(port, agent, MAD());
	wire_send(other, REPLY(&request));
	expect_dropped(other, agent);
	answer_request(port, agent, &request);
}

TEST(response_is_not_taken_from_the_other_qp)
{
	struct agent agent;
	struct port *port;
	struct mad request;

	stock_fault("takes a response from either QP");
	port = tapped_port();
	agent = agent_open(port, .qp = 0);
	request = send_request(port, agent, MAD());
	wire_send(port, REPLY(&request));
	expect_dropped(port, agent);
}
