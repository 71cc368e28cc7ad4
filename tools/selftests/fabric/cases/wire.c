// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cables and switches. */
#include "ask.h"

#define COUNT	400

struct arrivals {
	uint32_t order[2 * COUNT];
	int count;
	int overtaken;
};

/* Sends numbered MADs from host0 to host1 over a cable with @faults. */
static void send_through(const char *faults, struct arrivals *seen)
{
	struct agent receiver;
	struct entry entry;

	load_tree();
	receiver = agent_open(port_find(1, 1), .class = CLASS_PLAIN, .methods = METHOD(SEND));
	shell("vfab link host0:1 %s", faults);

	memset(seen, 0, sizeof(*seen));
	for (int i = 0; i <= COUNT; i++) {
		if (i < COUNT)
			agent_send(askers[1], MAD(.method = SEND, .tid = i), AT(HOST1));
		else
			WAIT_UNTIL(dev_stat(0, VFAB_STAT_TX_PACKETS) == COUNT);
		while (try_read(receiver.fd, &entry, i < COUNT ? 0 : 500)) {
			uint32_t *slot = &seen->order[seen->count++];

			*slot = tid_low(&entry.mad);
			seen->overtaken += slot > seen->order && *slot < slot[-1];
		}
	}
	CHECK_EQ(dev_stat(1, VFAB_STAT_RX_NO_BUFFER), 0);
	WAIT_UNTIL(dev_stat(1, VFAB_STAT_RX_PACKETS) == (uint64_t)seen->count);
}

TEST(loss_follows_its_seed_and_is_counted)
{
	struct arrivals first, same, other;

	send_through("loss=25 seed=1", &first);
	CHECK_RANGE(first.count, 260, 340);
	shell("vfab link host0:1 loss=0");
	CHECK_EQ(counter(LEAF0, 1, RCV_ERRORS), COUNT - first.count);

	send_through("loss=25 seed=1", &same);
	CHECK_MEM(&same, &first, sizeof(first));
	send_through("loss=25 seed=2", &other);
	CHECK(memcmp(&other, &first, sizeof(first)));
}

TEST(duplicates_arrive)
{
	struct arrivals seen;

	send_through("duplicate=25", &seen);
	CHECK_RANGE(seen.count, COUNT + 60, COUNT + 140);
}

TEST(reordering_loses_nothing)
{
	struct arrivals seen;

	send_through("reorder=25", &seen);
	CHECK_EQ(seen.count, COUNT);
	CHECK_GE(seen.overtaken, 1);
}

TEST(delay_keeps_the_order)
{
	struct arrivals seen;

	send_through("delay_us=3000", &seen);
	CHECK_EQ(seen.count, COUNT);
	CHECK_EQ(seen.overtaken, 0);
}

TEST(delays_add_up_along_the_way_and_back)
{
	uint64_t start;

	load_tree();
	shell("vfab link all delay_us=25000");
	start = now_us();
	ask(HOST3, SM(.attr = ATTR_NODE_INFO));
	CHECK_GE(ms_since(start), 8 * 25);
}

TEST(fabric_can_go_with_packets_on_their_way)
{
	load_tree();
	shell("vfab link all delay_us=10000000 duplicate=50 reorder=50");
	for (int i = 0; i < 50; i++)
		agent_send(askers[1], PM(.tid = i), AT(HOST3));
	CHECK_EQ(dev_stat(0, VFAB_STAT_RX_PACKETS), 0);
	load_tree();
	ask(HOST3, PM());
}

static void set_route(uint16_t at, uint16_t lid, uint8_t port)
{
	struct mad table = ask(at, SM(.attr = 0x19));

	table.method = SET;
	table.b[SMP_DATA + lid] = port;
	ask(at, &table);
}

TEST(switch_drops_what_it_has_no_route_for)
{
	load_tree();
	set_route(LEAF0, HOST3, 0xff);
	expect_no_answer(HOST3, PM());
	expect_no_answer(9, PM());
	expect_no_answer(0xc000, PM());
	CHECK_EQ(counter(LEAF0, 1, RELAY_ERRORS), 3);
}

TEST(forwarding_loop_ends)
{
	load_tree();
	set_route(LEAF0, HOST3, 3);
	set_route(SPINE0, HOST3, 2);
	set_route(LEAF1, HOST3, 4);
	set_route(SPINE1, HOST3, 1);
	expect_no_answer(HOST3, PM());
	CHECK_RANGE(counter(LEAF1, 4, XMIT_PACKETS), 30, 34);
}

TEST(answer_to_a_global_packet_has_the_gids_swapped)
{
	struct entry entry;

	fabric_load(RIG());
	open_askers();
	CHECK_EQ(try_send_to(askers[1], PM(), to_gid(TO(.timeout_ms = LONG_MS))), 0);
	entry = agent_read(askers[1]);
	CHECK_EQ(entry.hdr.grh_present, 1);
	CHECK_HEX(entry.hdr.gid, "fe80000000000000 0200000000bb0001");
}
