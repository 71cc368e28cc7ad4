// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A real driver: Soft RoCE on a dummy interface, talking to itself. */
#include <arpa/inet.h>

#include "madtest.h"

#define GIDS	"/sys/class/infiniband/rxe0/ports/1/gids"

static const struct address {
	const char *name;
	const char *gid;	/* as sysfs shows it */
} addresses[] = {
	{ "ipv4", "0000:0000:0000:0000:0000:ffff:c000:0201" },
	{ "ipv6", "2001:0db8:0000:0000:0000:0000:0000:0001" },
};

#define IPV4	(&addresses[0])
#define IPV6	(&addresses[1])

static void remove_rxe(void)
{
	shell("rdma link delete rxe0 && ip link delete dummy9");
}

static struct port *rxe_setup(void)
{
	static struct port port = { .num = 1 };

	shell("modprobe -q crc32_generic; modprobe -a dummy rdma_rxe");
	shell("ip link add dummy9 up type dummy");
	shell("ip address add 192.0.2.1/24 dev dummy9");
	shell("ip address add 2001:db8::1/64 dev dummy9 nodad");
	shell("rdma link add rxe0 type rxe netdev dummy9");
	atexit(remove_rxe);
	port.index = MUST(umad_index("rxe0", 1));
	return &port;
}

static int find_gid(const struct address *address)
{
	for (int index = 0; index < 8; index++)
		if (strstr(file_read(format(GIDS "/%d", index)), address->gid))
			return index;
	return -1;
}

static struct ib_user_mad_hdr to_self(const struct address *address)
{
	struct ib_user_mad_hdr to = TO(.lid = 0, .grh_present = 1, .hop_limit = 64,
				       .timeout_ms = LONG_MS, .retries = 3);

	WAIT_UNTIL(find_gid(address) >= 0);
	to.gid_index = find_gid(address);
	CHECK_EQ(inet_pton(AF_INET6, address->gid, to.gid), 1);
	return to;
}

TEST(port_has_no_qp0_and_needs_a_grh)
{
	struct port *port = rxe_setup();

	CHECK_EQ(try_register(umad_open(port), REG(.qp = 0)), -EPROTONOSUPPORT);
	CHECK_EQ(try_send(agent_open(port), MAD()), -EINVAL);
}

TEST_EACH(gets_tables_and_error_replies_travel_over, addresses)
{
	struct transfer *table = TRANSFER(100, .method = GET_RESP);
	struct agent client, server;
	struct ib_user_mad_hdr to;
	struct port *port;
	struct entry get;

	if (row == IPV4)
		stock_fault("takes an IPv4 header for a GRH, and so matches no response");
	port = rxe_setup();
	client = agent_open(port, .rmpp = 1);
	server = rmpp_agent(port);
	to = to_self(row);

	CHECK_EQ(try_send_to(client, MAD(.class = CLASS_VENDOR), to), 0);
	get = agent_read(server);
	CHECK_SAME_REQUEST(&get.mad, MAD(.class = CLASS_VENDOR));
	CHECK_EQ(get.hdr.grh_present, 1);
	CHECK_EQ(get.hdr.gid_index, to.gid_index);
	CHECK_EQ(be32toh(get.hdr.qpn), 1);
	CHECK_MEM(get.hdr.gid, to.gid, sizeof(to.gid));

	set_tid(&table->head, tid_of(&get.mad));
	get.hdr.retries = 3;
	CHECK_EQ(try_send_transfer(server, table, get.hdr), 0);
	expect_transfer(client, table);

	CHECK_EQ(try_send_to(client, MAD(.class = CLASS_VENDOR + 1, .tid = 2), to), 0);
	CHECK_HEX(agent_read(client).mad.b, "01 31 01 81 000c");
}

TEST(address_is_not_used_after_it_is_taken_away)
{
	struct agent agent = agent_open(rxe_setup());
	struct ib_user_mad_hdr to = to_self(IPV6);

	CHECK_EQ(try_send_to(agent, MAD(), to), 0);
	CHECK_EQ(agent_read(agent).mad.method, GET_RESP);
	shell("ip address delete 2001:db8::1/64 dev dummy9");
	WAIT_UNTIL(find_gid(IPV6) < 0);
	CHECK(try_send_to(agent, MAD(.tid = 2), to) < 0);
}
