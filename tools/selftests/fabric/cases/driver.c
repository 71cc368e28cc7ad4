// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each option of a device does what it says.  The tests of the MAD layer that
 * rely on one would still pass if it did nothing.
 */
#include "ask.h"

TEST(tap_copies_or_diverts_until_its_file_is_closed)
{
	struct packet packet;
	struct port *port;

	load_tree();
	port = port_tap(0, 1);
	expect_no_answer(HOST3, PM());
	packet = wire_recv(port);
	CHECK_EQ(packet.head.slid, HOST0);
	CHECK_EQ(packet.head.dlid, HOST3);
	CHECK_EQ(packet.head.qkey, 0x80010000);
	CHECK_EQ(packet.head.pkey, 0xffff);
	CHECK_EQ(fabric_ioctl(VFAB_IOC_TAP, &(struct vfab_tap){ 0, 1, VFAB_TAP_COPY }), -EBUSY);

	MUST(ioctl(port->tap, VFAB_IOC_TAP, &(struct vfab_tap){ 0, 1, VFAB_TAP_COPY }));
	ask(HOST3, PM());
	CHECK_EQ(sys(read(port->tap, &packet, sizeof(packet.head) + MAD_SIZE - 1)), -EMSGSIZE);
	CHECK_EQ(wire_recv(port).mad.class, CLASS_PERF);

	MUST(ioctl(port->tap, VFAB_IOC_TAP, &(struct vfab_tap){ 0, 1, VFAB_TAP_DIVERT }));
	close(port->tap);
	ask(HOST3, PM());
}

TEST(late_interrupt_lets_the_receive_queue_run_dry)
{
	struct port *port = tapped_port(.options[VFAB_OPT_CQ_DELAY_US] = VFAB_MAX_DELAY_US);
	uint64_t sent = 0;

	while (!wire_try_send(port, MAD(.method = SEND), FROM()))
		CHECK_RANGE(++sent, 1, 100000);
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_RX_PACKETS), sent);
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_RX_NO_BUFFER), 1);
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_CQ_EVENTS), 1);
}

TEST(completions_are_held_but_packets_leave)
{
	struct port *port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);

	open_askers();
	for (int i = 0; i < 3; i++) {
		agent_send(askers[1], MAD(.tid = i));
		wire_recv(port);
	}
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_SENDS_HELD), 3);
	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);
	CHECK_EQ(dev_stat(NEAR, VFAB_STAT_SENDS_HELD), 0);
}

TEST(late_completion_comes_by_itself)
{
	uint64_t start;

	tapped_port(.options[VFAB_OPT_SEND_DELAY_US] = 300000);
	open_askers();
	start = now_us();
	agent_send(askers[1], MAD());
	WAIT_UNTIL(!dev_stat(NEAR, VFAB_STAT_SENDS_HELD));
	CHECK_GE(ms_since(start), 300);
}

TEST(process_mad_sleeps)
{
	uint64_t start;

	load_tree();
	shell("vfab set vfab1 process_mad=sleep sleep_us=200000");
	start = now_us();
	ask(HOST1, PM());
	CHECK_GE(ms_since(start), 200);
}

TEST(failed_send_never_leaves)
{
	load_tree();
	dev_set(0, VFAB_OPT_FAIL_SENDS, 1);
	agent_send(askers[1], PM(.tid = 99), AT(HOST3));
	CHECK_EQ(counter(HOST3, 1, RCV_PACKETS), 1);
}

TEST(only_the_nth_call_fails)
{
	load_tree();
	dev_fail_call(0, VFAB_CALL_POST_SEND, 2);
	CHECK_EQ(try_send(askers[1], MAD(.tid = 1)), 0);
	CHECK_EQ(try_send(askers[1], MAD(.tid = 2)), -EIO);
	CHECK_EQ(try_send(askers[1], MAD(.tid = 3)), 0);
	CHECK_EQ(dev_stat(0, VFAB_STAT_CALLS_FAILED), 1);
}

TEST(driver_posts_a_trap)
{
	struct port *port = tapped_port();

	shell("vfab trap vfab0 1");
	CHECK_EQ(wire_recv(port).mad.method, TRAP);
	WAIT_UNTIL(dev_stat(NEAR, VFAB_STAT_TRAPS_COMPLETED) == 1);
}

TEST(list_shows_the_options)
{
	shell("vfab load -l host2 -o kind=opa -o dma=1 && vfab set all cq_context=softirq");
	shell("test \"$(vfab list)\" = '%s'",
	      "vfab0 0x0200000000100200 up \"host2\" kind=opa dma=1 cq_context=softirq");
}
