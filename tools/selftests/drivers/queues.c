// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ways in which real drivers post, complete and interrupt. */
#include "madtest.h"

static const struct {
	const char *name;
	uint32_t options[VFAB_OPT_COUNT];
} drivers[] = {
	{ "events_in_hard_irq", { [VFAB_OPT_CQ_CONTEXT] = VFAB_CQ_HARDIRQ } },
	{ "events_in_softirq", { [VFAB_OPT_CQ_CONTEXT] = VFAB_CQ_SOFTIRQ } },
	{ "events_in_a_thread", { [VFAB_OPT_CQ_CONTEXT] = VFAB_CQ_PROCESS } },
	{ "events_under_the_cq_lock", { [VFAB_OPT_CQ_CONTEXT] = VFAB_CQ_LOCKED } },
	{ "coalesced_events", { [VFAB_OPT_CQ_DELAY_US] = 1000 } },
	{ "late_strict_send_queue",
	  { [VFAB_OPT_STRICT_SQ] = 1, [VFAB_OPT_SEND_DELAY_US] = 1000 } },
	{ "reserved_tid_byte", { [VFAB_OPT_RESERVED_TID] = 1 } },
	{ "no_chains", { [VFAB_OPT_NO_CHAINS] = 1, [VFAB_OPT_SEND_DELAY_US] = 1000 } },
	{ "real_dma", { [VFAB_OPT_DMA] = 1 } },
};

TEST_EACH(port_works_with, drivers)
{
	struct rig rig = { .ports = 1 };

	memcpy(rig.options, row->options, sizeof(rig.options));
	exercise_port(port_setup(&rig));
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_SQ_OVERRUNS), 0);
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_CQ_OVERRUNS), 0);
}

TEST(port_works_without_query_ah)
{
	stock_fault("matches no response without query_ah");
	exercise_port(tapped_port(.options[VFAB_OPT_NO_QUERY_AH] = 1));
}

TEST(response_may_come_before_the_send_completion)
{
	struct port *port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD(), .timeout_ms = 10, .retries = 3);

	answer_request(port, agent, &request);
	CHECK_GE(dev_stat(NEAR, VFAB_STAT_AH_ALIVE), 1);
	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);
	sleep_ms(100);
	expect_dropped(port, agent);
}

TEST(ack_may_come_before_the_send_completion)
{
	struct port *port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);
	struct transfer *transfer = TRANSFER(4);

	start_transfer(port, rmpp_agent(port), transfer);
	wire_send(port, ACK(transfer, 1, 4));
	sleep_ms(QUIET_MS);
	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);
	expect_segments(port, transfer, 4);
}

static void send_trap(void)
{
	CHECK_EQ(fabric_ioctl(VFAB_IOC_SEND_TRAP, &(struct vfab_qp_id){ NEAR, 1, 0 }), 0);
}

TEST(trap_survives_the_loss_of_its_address_handle)
{
	struct port *port = tapped_port();

	for (int i = 0; i < 10; i++) {
		send_trap();
		/* It reached the driver inside the post. */
		CHECK_EQ(dev_stat(NEAR, VFAB_STAT_TX_PACKETS), i + 1);
		CHECK_HEX(wire_recv(port).mad.b, "01 01 01 05");
	}
	WAIT_UNTIL(dev_stat(NEAR, VFAB_STAT_TRAPS_COMPLETED) == 10);
}

TEST(trap_behind_a_full_queue_does_not_use_its_address_handle)
{
	struct packet trap;
	struct agent agent;
	struct port *port;
	uint16_t sm_lid;

	stock_fault("uses the destroyed address handle of a queued trap");
	port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);
	agent = agent_open(port, .qp = 0);
	sm_lid = file_read_number(port_file(port, "sm_lid"));
	for (int tid = 0; tid < SEND_QUEUE_SIZE; tid++)
		send_request(port, agent, MAD(.class = CLASS_SM, .tid = tid), .timeout_ms = 0);
	send_trap();
	/* If the handle's memory is used again, it is for another address. */
	agent_send(agent, MAD(.class = CLASS_SM, .tid = 999), .lid = htobe16(0x999));

	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);
	trap = wire_recv(port);
	CHECK_EQ(trap.mad.method, TRAP);
	CHECK_EQ(trap.head.dlid, sm_lid);
	WAIT_UNTIL(dev_stat(NEAR, VFAB_STAT_TRAPS_COMPLETED) == 1);
}

TEST(removal_finishes_the_layers_own_replies)
{
	struct port *port = tapped_port(.options[VFAB_OPT_SEND_DELAY_US] = 100000);

	for (int tid = 0; tid < 2 * SEND_QUEUE_SIZE; tid++)
		wire_send(port, MAD(.tid = tid));
	wire_recv(port);
	dev_remove(NEAR);
	CHECK_EQ(umad_index("vfab0", 1), -ENODEV);
}

TEST(repeated_destination_needs_no_new_address_handle)
{
	struct agent agent;
	struct port *port;

	stock_fault("makes an address handle for every MAD");
	port = tapped_port();
	agent = agent_open(port);
	for (int i = 0; i < 100; i++) {
		round_trip(port, agent, MAD(.tid = i));
		wire_drain(port, NULL);
	}
	CHECK_RANGE(dev_stat(NEAR, VFAB_STAT_AH_CREATED), 1, 20);
}
