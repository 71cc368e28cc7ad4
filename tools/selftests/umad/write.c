// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* write(): what reaches the wire, and what is refused. */
#include <sys/uio.h>

#include "madtest.h"

TEST(request_leaves_with_the_agents_high_tid)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad first = send_request(port, agent, MAD(.tid = 0xffffffff01020304));
	struct mad second = send_request(port, agent, MAD(.tid = 5));

	CHECK_SAME_REQUEST(&first, MAD(.tid = 0xffffffff01020304));
	CHECK_RANGE(tid_high(&first), 1, 0xffffff);
	CHECK_EQ(tid_high(&second), tid_high(&first));
}

static const struct {
	const char *name;
	uint8_t class, method;
	uint32_t modifier;
} responses[] = {
	{ "get_resp", CLASS_PLAIN, GET_RESP },
	{ "trap_repress", CLASS_PLAIN, TRAP_REPRESS },
	{ "bm_response", CLASS_BM, SEND, 1 },
};

TEST_EACH(response_keeps_its_tid, responses)
{
	struct mad *mad = MAD(.class = row->class, .method = row->method,
			      .modifier = row->modifier, .tid = 0xf1f2f3f4f5f6f7f8);
	struct port *port = tapped_port();
	struct mad sent = send_request(port, agent_open(port), mad, .timeout_ms = 0);

	CHECK_SAME_MAD(&sent, mad);
}

TEST(header_gives_the_address)
{
	struct port *port = tapped_port(.lmc = 2);
	struct packet packet;

	agent_send(agent_open(port), MAD(), .lid = htobe16(0x1234), .qpn = htobe32(0xabcdef),
		   .sl = 11, .path_bits = 2, .pkey_index = OTHER_PKEY_INDEX,
		   .status = 5, .length = 1, .qkey = htobe32(0x1111), .gid_index = 200);
	packet = wire_recv(port);
	CHECK_EQ(packet.head.dlid, 0x1234);
	CHECK_EQ(packet.head.slid, NEAR_LID + 2);
	CHECK_EQ(packet.head.src_qp, 1);
	CHECK_EQ(packet.head.dest_qp, 0xabcdef);
	CHECK_EQ(packet.head.qkey, 0x80010000);
	CHECK_EQ(packet.head.sl, 11);
	CHECK_EQ(packet.head.pkey, 0x8001);
	CHECK_EQ(packet.head.flags, 0);
}

TEST(agent_decides_the_local_qp)
{
	struct port *port = tapped_port();
	struct packet packet;

	agent_send(agent_open(port, .qp = 0), MAD(.class = CLASS_SM), .qpn = htobe32(1));
	packet = wire_recv(port);
	CHECK_EQ(packet.head.src_qp, 0);
	CHECK_EQ(packet.head.dest_qp, 1);
}

TEST(every_field_of_the_grh_reaches_the_wire)
{
	static const struct {
		uint8_t traffic_class, hop_limit, guid;
		uint32_t flow_label;
		const char *first_word;
	} variants[] = {
		{ 0xab, 9, 1, 0xcdef1, "6abcdef1" },
		{ 0x12, 9, 1, 0xcdef1, "612cdef1" },
		{ 0x12, 9, 1, 0x00002, "61200002" },
		{ 0x12, 8, 1, 0x00002, "61200002" },
		{ 0x12, 8, 2, 0x00002, "61200002" },
	};
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);

	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		struct ib_user_mad_hdr to = to_gid(TO(.traffic_class = variants[i].traffic_class,
						      .hop_limit = variants[i].hop_limit));
		struct packet packet;

		to.flow_label = htobe32(variants[i].flow_label);
		to.gid[15] = variants[i].guid;
		CHECK_EQ(try_send_to(agent, MAD(.tid = i), to), 0);
		packet = wire_recv(port);
		CHECK_EQ(packet.head.flags, VFAB_PACKET_GRH);
		CHECK_HEX(packet.head.grh, variants[i].first_word);
		CHECK_EQ(packet.head.grh[7], variants[i].hop_limit);
		CHECK_HEX(packet.head.grh + 8, "fe80000000000000 0200000000aa0001");
		CHECK_MEM(packet.head.grh + 24, to.gid, 16);
	}
	agent_send(agent, MAD(.tid = 99));
	CHECK_EQ(wire_recv(port).head.flags, 0);
}

TEST(thousands_of_destinations_each_get_their_own)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct rng rng = { 1 };

	for (int i = 0; i < 3000; i++) {
		uint16_t lid = 1 + rng_below(&rng, 2000);
		uint8_t sl = rng_below(&rng, 2);
		struct packet packet;

		agent_send(agent, MAD(.tid = i), .lid = htobe16(lid), .sl = sl);
		packet = wire_recv(port);
		CHECK_EQ(packet.head.dlid, lid);
		CHECK_EQ(packet.head.sl, sl);
	}
}

static const struct {
	const char *name;
	uint8_t class, base;
	size_t len;
	long result;
} lengths[] = {
	{ "35_bytes", CLASS_PLAIN, 1, 35, -EINVAL },
	{ "36_bytes", CLASS_PLAIN, 1, 36 },
	{ "255_bytes", CLASS_PLAIN, 1, 255 },
	{ "257_bytes", CLASS_PLAIN, 1, 257, -EINVAL },
	{ "257_bytes_of_opa", CLASS_PLAIN, 0x80, 257, -EINVAL },
	{ "unknown_base_version", CLASS_PLAIN, 7, 100 },
	{ "vendor_39_bytes", CLASS_VENDOR, 1, 39, -EINVAL },
	{ "vendor_40_bytes", CLASS_VENDOR, 1, 40 },
	{ "sa_55_bytes", CLASS_SA, 1, 55, -EINVAL },
	{ "sa_56_bytes", CLASS_SA, 1, 56 },
	{ "devmgt_63_bytes", CLASS_DEVMGT, 1, 63, -EINVAL },
	{ "devmgt_64_bytes", CLASS_DEVMGT, 1, 64 },
};

TEST_EACH(mad_is_padded_with_zeroes_or_refused, lengths)
{
	struct mad *mad = MAD(.class = row->class, .base = row->base, .len = row->len, .tid = 99);
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct packet packet;

	/* A recycled buffer would still hold one of these. */
	for (int tid = 0; tid < 8; tid++)
		round_trip(port, agent, MAD(.tid = tid));

	CHECK_EQ(try_send(agent, mad), row->result);
	if (row->result) {
		expect_silence(port);
		return;
	}
	packet = wire_recv(port);
	mad->len = MAD_SIZE;
	CHECK_SAME_REQUEST(&packet.mad, mad);
}

TEST(errors_come_in_order)
{
	struct agent agent = agent_open(tapped_port());
	struct ib_user_mad_hdr bad_gid = to_gid(TO(.gid_index = 200));

	CHECK_EQ(sys(write(agent.fd, alloc_before_hole(0), HDR + 35)), -EINVAL);
	CHECK_EQ(sys(write(agent.fd, alloc_before_hole(0), HDR + 36)), -EFAULT);
	CHECK_EQ(try_send_to((struct agent){ agent.fd, 32 }, MAD(), bad_gid), -EINVAL);
	CHECK_EQ(try_send_to((struct agent){ agent.fd, -1 }, MAD(), bad_gid), -EINVAL);
	CHECK_EQ(try_send_to((struct agent){ agent.fd, 31 }, MAD(.len = 300), bad_gid), -EIO);
	CHECK_EQ(try_send_to(agent, MAD(), bad_gid), -EINVAL);
}

TEST(fault_in_the_data_sends_nothing)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct entry *message = alloc_before_hole(HDR + 200);

	message->hdr = TO(.qpn = htobe32(1), .timeout_ms = LONG_MS);
	memcpy((void *)message + HDR, MAD()->b, 200);
	CHECK_EQ(sys(write(agent.fd, message, HDR + MAD_SIZE)), -EFAULT);
	expect_silence(port);
	round_trip(port, agent, MAD());
}

TEST(rmpp_agent_sends_only_rmpp_classes)
{
	struct port *port = tapped_port();

	CHECK_EQ(try_send(agent_open(port, .rmpp = 1), MAD()), -EINVAL);
	CHECK_EQ(try_send(agent_open(port, .rmpp = 1, .class = CLASS_SA,
				     .flags = IB_USER_MAD_USER_RMPP), MAD()), -EINVAL);
}

struct half {
	uint8_t class, method;
	uint64_t tid;
	uint16_t lid;
	uint8_t guid;	/* 0: no GRH */
};

static const struct {
	const char *name;
	struct half first, second;
	long result;
} pairs[] = {
	{ "same_request", { 9, GET, 1, 1 }, { 9, GET, 1, 1 }, -EINVAL },
	{ "request_to_another_lid", { 9, GET, 1, 1 }, { 9, SET, 1, 2 }, -EINVAL },
	{ "request_with_another_high_tid", { 9, GET, 1, 1 }, { 9, GET, 0x100000001, 1 }, -EINVAL },
	{ "request_with_another_tid", { 9, GET, 1, 1 }, { 9, GET, 2, 1 } },
	{ "request_of_another_class", { 9, GET, 1, 1 }, { 10, GET, 1, 1 } },
	{ "same_response", { 9, GET_RESP, 1, 1 }, { 9, GET_RESP, 1, 1 }, -EINVAL },
	{ "response_to_another_lid", { 9, GET_RESP, 1, 1 }, { 9, GET_RESP, 1, 2 } },
	{ "response_with_another_high_tid", { 9, GET_RESP, 1, 1 },
	  { 9, GET_RESP, 0x100000001, 1 } },
	{ "response_to_the_same_gid", { 9, GET_RESP, 1, 1, 1 }, { 9, GET_RESP, 1, 2, 1 }, -EINVAL },
	{ "response_to_another_gid", { 9, GET_RESP, 1, 1, 1 }, { 9, GET_RESP, 1, 1, 2 } },
	{ "response_with_and_without_grh", { 9, GET_RESP, 1, 1, 1 }, { 9, GET_RESP, 1, 1 } },
};

static long send_half(struct agent agent, const struct half *half)
{
	return try_send(agent, MAD(.class = half->class, .method = half->method, .tid = half->tid),
			.timeout_ms = LONG_MS, .lid = htobe16(half->lid),
			.grh_present = !!half->guid, .gid[15] = half->guid);
}

TEST_EACH(duplicate_of_a_waiting_send, pairs)
{
	struct agent agent = agent_open(tapped_port());

	CHECK_EQ(send_half(agent, &row->first), 0);
	CHECK_EQ(send_half(agent, &row->second), row->result);
}

TEST(response_is_no_duplicate_of_a_request)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct mad request = send_request(port, agent, MAD());

	agent_send(agent, REPLY(&request));
}

TEST(duplicates_are_found_across_a_file_but_not_between_files)
{
	struct port *port = tapped_port();
	struct agent first = agent_open(port), second = agent_add(first.fd, REG());

	agent_send(first, MAD(.method = GET_RESP), .timeout_ms = LONG_MS);
	CHECK_EQ(try_send(second, MAD(.method = GET_RESP)), -EINVAL);
	agent_send(agent_open(port), MAD(.method = GET_RESP));
}

TEST(send_without_timeout_stops_being_a_duplicate)
{
	struct port *port = tapped_port(.options[VFAB_OPT_HOLD_SENDS] = 1);
	struct agent agent = agent_open(port);

	agent_send(agent, MAD(.method = GET_RESP));
	CHECK_EQ(try_send(agent, MAD(.method = GET_RESP)), -EINVAL);
	dev_set(NEAR, VFAB_OPT_HOLD_SENDS, 0);
	WAIT_UNTIL(try_send(agent, MAD(.method = GET_RESP)) == 0);
}

TEST(each_iovec_is_a_message)
{
	struct port *port = tapped_port();
	struct agent agent = agent_open(port);
	struct entry messages[3];
	struct iovec iov[3];

	for (int i = 0; i < 3; i++) {
		messages[i] = (struct entry){ TO(.qpn = htobe32(1)), *MAD(.tid = i) };
		iov[i] = (struct iovec){ &messages[i], HDR + MAD_SIZE };
	}
	messages[2].hdr.id = 5;
	CHECK_EQ(sys(writev(agent.fd, iov, 3)), 2 * (HDR + MAD_SIZE));
	for (int i = 0; i < 2; i++) {
		struct packet packet = wire_recv(port);

		CHECK_SAME_REQUEST(&packet.mad, MAD(.tid = i));
	}
	CHECK_EQ(sys(writev(agent.fd, iov + 2, 1)), -EIO);

	iov[0].iov_len = HDR;
	iov[1] = (struct iovec){ messages[0].mad.b, MAD_SIZE };
	CHECK_EQ(sys(writev(agent.fd, iov, 2)), -EINVAL);
	expect_silence(port);
}
