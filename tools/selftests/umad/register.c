// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registering and unregistering agents. */
#include "madtest.h"

#define MAX_AGENTS	32

static const struct {
	const char *name;
	struct registration reg;
	long result;
} requests[] = {
	{ "no_class_on_qp0", { .qp = 0 } },
	{ "no_class_on_qp1", { .qp = 1 } },
	{ "no_class_with_rmpp", { .qp = 1, .rmpp = 1 } },
	{ "no_class_ignores_version", { .qp = 1, .version = 0xff } },
	{ "qp_2", { .qp = 2 }, -EINVAL },
	{ "rmpp_version_2", { .qp = 1, .class = 0x03, .rmpp = 2 }, -EINVAL },
	{ "version_0", { .qp = 1, .class = 0x09 } },
	{ "version_0x82", { .qp = 1, .class = 0x09, .version = 0x82 } },
	{ "version_0x83", { .qp = 1, .class = 0x09, .version = 0x83 }, -EINVAL },
	{ "class_0x2f_needs_no_oui", { .qp = 1, .class = 0x2f } },
	{ "class_0x30_without_oui", { .qp = 1, .class = 0x30 }, -EINVAL },
	{ "class_0x4f_without_oui", { .qp = 1, .class = 0x4f }, -EINVAL },
	{ "class_0x4f", { .qp = 1, .class = 0x4f, .oui = 1 } },
	{ "class_0x50", { .qp = 1, .class = 0x50, .oui = 1 }, -EINVAL },
	{ "class_0x80", { .qp = 1, .class = 0x80 }, -EINVAL },
	{ "class_0xff", { .qp = 1, .class = 0xff }, -EINVAL },
	{ "rmpp_for_0x03", { .qp = 1, .class = 0x03, .rmpp = 1 } },
	{ "rmpp_for_0x06", { .qp = 1, .class = 0x06, .rmpp = 1 } },
	{ "rmpp_for_0x10", { .qp = 1, .class = 0x10, .rmpp = 1 } },
	{ "rmpp_for_0x12", { .qp = 1, .class = 0x12, .rmpp = 1 } },
	{ "rmpp_for_0x30", { .qp = 1, .class = 0x30, .oui = 1, .rmpp = 1 } },
	{ "rmpp_for_0x04", { .qp = 1, .class = 0x04, .rmpp = 1 }, -EINVAL },
	{ "rmpp_for_0x11", { .qp = 1, .class = 0x11, .rmpp = 1 }, -EINVAL },
	{ "rmpp_for_0x01", { .qp = 0, .class = 0x01, .rmpp = 1 }, -EINVAL },
	{ "class_0x01_on_qp0", { .qp = 0, .class = 0x01 } },
	{ "class_0x81_on_qp0", { .qp = 0, .class = 0x81 } },
	{ "class_0x01_on_qp1", { .qp = 1, .class = 0x01 }, -EINVAL },
	{ "class_0x81_on_qp1", { .qp = 1, .class = 0x81 }, -EINVAL },
	{ "class_0x03_on_qp0", { .qp = 0, .class = 0x03 }, -EINVAL },
};

TEST_EACH(both_ioctls_judge, requests)
{
	struct port *port = tapped_port();

	CHECK_EQ(try_register(umad_open(port), &row->reg), row->result);
	CHECK_EQ(try_register_old(umad_open(port), &row->reg), row->result);
}

#define CLAIM(...)	{ .qp = 1, .class = 0x30, .version = 1, .oui = 1, __VA_ARGS__ }

static const struct {
	const char *name;
	struct registration first, second;
	long result;
} rivals[] = {
	{ "same_method", CLAIM(.methods = 0x6), CLAIM(.methods = 0xc), -EINVAL },
	{ "method_0", CLAIM(.methods = 1), CLAIM(.methods = 1), -EINVAL },
	{ "method_127", CLAIM(.high_methods = METHOD(127)), CLAIM(.high_methods = METHOD(127)),
	  -EINVAL },
	{ "other_method", CLAIM(.methods = 0x6), CLAIM(.methods = 0x18) },
	{ "other_half_of_mask", CLAIM(.methods = 2), CLAIM(.high_methods = 2) },
	{ "empty_masks", CLAIM(), CLAIM() },
	{ "other_class", CLAIM(.methods = 2), CLAIM(.methods = 2, .class = 0x31) },
	{ "other_version", CLAIM(.methods = 2), CLAIM(.methods = 2, .version = 2) },
	{ "other_oui", CLAIM(.methods = 2), CLAIM(.methods = 2, .oui = 0x010000) },
	{ "other_oui_outside_vendor_range", CLAIM(.methods = 2, .class = 9),
	  CLAIM(.methods = 2, .class = 9, .oui = 2), -EINVAL },
	{ "both_smp_classes", CLAIM(.methods = 2, .qp = 0, .class = 0x01),
	  CLAIM(.methods = 2, .qp = 0, .class = 0x81) },
};

TEST_EACH(each_method_has_one_owner, rivals)
{
	struct port *port = tapped_port();

	agent_add(umad_open(port), &row->first);
	CHECK_EQ(try_register(umad_open(port), &row->second), row->result);
	if (row->result)
		CHECK_EQ(try_register_old(umad_open(port), &row->second), row->result);
}

TEST(refused_agent_claims_nothing)
{
	struct port *port = tapped_port();
	int fd = umad_open(port);

	agent_add(fd, REG(.class = CLASS_PLAIN, .methods = METHOD(SET)));
	CHECK_EQ(try_register(fd, REG(.class = CLASS_PLAIN, .methods = 0xe)), -EINVAL);
	CHECK_EQ(try_register(fd, REG(.class = CLASS_PLAIN, .methods = 0xa)), 1);
}

TEST(unregistering_releases_only_own_methods)
{
	struct port *port = tapped_port();
	struct agent gets = agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(GET));
	struct agent sets = agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(SET));

	CHECK_EQ(try_unregister(gets.fd, gets.id), 0);
	wire_send(port, MAD(.method = GET));
	expect_refusal(port, MAD(.method = GET));
	wire_send(port, MAD(.method = SET));
	expect_mad(sets, MAD(.method = SET));
	agent_open(port, .class = CLASS_PLAIN, .methods = METHOD(GET));
}

TEST(eight_ouis_share_a_class)
{
	struct port *port = tapped_port();
	struct agent agents[8];

	for (int i = 0; i < 8; i++)
		agents[i] = agent_open(port, .class = 0x40, .oui = 1 + i, .methods = METHOD(GET));
	for (int i = 0; i < 8; i++) {
		wire_send(port, MAD(.class = 0x40, .oui = 1 + i));
		expect_mad(agents[i], MAD(.class = 0x40, .oui = 1 + i));
	}
}

TEST(old_ioctl_reads_every_word_of_the_mask)
{
	static const uint8_t methods[] = { 1, 31, 32, 63, 64, 95, 96, 127 };
	struct registration *reg = REG(.class = CLASS_PLAIN);
	struct port *port = tapped_port();
	struct agent agent = { umad_open(port) };

	for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
		*(methods[i] < 64 ? &reg->methods : &reg->high_methods) |= METHOD(methods[i]);
	CHECK_EQ(try_register_old(agent.fd, reg), 0);

	for (int method = 0; method < 128; method++)
		if (method != SET)
			wire_send(port, MAD(.method = method));
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
		expect_mad(agent, MAD(.method = methods[i]));
	expect_dropped(port, agent);
}

TEST(id_is_the_lowest_free_of_32)
{
	int fd = umad_open(tapped_port());

	for (int id = 0; id < MAX_AGENTS; id++)
		CHECK_EQ(try_register(fd, REG()), id);
	CHECK_EQ(try_register(fd, REG()), -ENOMEM);
	CHECK_EQ(try_register_old(fd, REG()), -ENOMEM);

	CHECK_EQ(try_unregister(fd, 20), 0);
	CHECK_EQ(try_unregister(fd, 7), 0);
	CHECK_EQ(try_register_old(fd, REG()), 7);
	CHECK_EQ(try_register(fd, REG()), 20);
}

TEST(errors_of_a_full_file_come_in_order)
{
	int fd = umad_open(tapped_port());

	for (int id = 0; id < MAX_AGENTS; id++)
		agent_add(fd, REG());
	CHECK_EQ(try_register(fd, REG(.qp = 2)), -EINVAL);
	CHECK_EQ(try_register(fd, REG(.flags = 2)), -EINVAL);
	CHECK_EQ(try_register(fd, REG(.class = CLASS_VENDOR, .oui = 0x1000000)), -ENOMEM);
	CHECK_EQ(try_register(fd, REG(.class = 0x50)), -ENOMEM);
}

TEST(unknown_flags_return_the_supported_set)
{
	struct ib_user_mad_reg_req2 req = { .qpn = 1, .mgmt_class = CLASS_SA, .flags = 0x80000002 };

	CHECK_EQ(sys(ioctl(umad_open(tapped_port()), IB_USER_MAD_REGISTER_AGENT2, &req)), -EINVAL);
	CHECK_EQ(req.flags, 1);
}

TEST(user_rmpp_needs_a_class)
{
	int fd = umad_open(tapped_port());

	CHECK_EQ(try_register(fd, REG(.flags = IB_USER_MAD_USER_RMPP)), -EINVAL);
	CHECK_EQ(try_register(fd, REG(.flags = IB_USER_MAD_USER_RMPP, .class = CLASS_SA)), 0);
}

TEST(oui_has_24_bits)
{
	int fd = umad_open(tapped_port());

	CHECK_EQ(try_register(fd, REG(.class = CLASS_PLAIN, .oui = 0x1000000)), -EINVAL);
	CHECK_EQ(try_register(fd, REG(.class = CLASS_VENDOR, .oui = 0xffffff)), 0);
	CHECK_EQ(try_register(fd, REG(.oui = 0x1000000)), 1);
}

TEST(ioctl_numbers_and_layouts_are_fixed)
{
	uint8_t first[28] = { 0xff, [4] = 1 << GET, [20] = 1, 0x30, 1, 0x0a, 0x0b, 0x0c, 0, 0xff };
	uint8_t second[40] = { 0xff, [4] = 1, [8] = 0x30, 1, 0xff, 0xff, [16] = 1 << SET,
			       [32] = 0x0c, 0x0b, 0x0a, 0, 0, 0xff, 0xff, 0xff };
	struct port *port = tapped_port();
	int fd = MUST(open(umad_path(port), O_RDWR));

	MUST(ioctl(fd, 0x00001b03));
	MUST(ioctl(fd, 0xc01c1b01, first));
	MUST(ioctl(fd, 0xc0281b04, second));
	CHECK_HEX(first, "00000000");
	CHECK_HEX(second, "01000000");

	for (uint32_t id = 0; id < 2; id++) {
		const struct mad *mad = MAD(.class = 0x30, .method = GET + id);
		struct agent agent = { fd, id };

		wire_send(port, mad);
		expect_mad(agent, mad);
		MUST(ioctl(fd, 0x40041b02, &id));
	}
}

TEST(other_ioctls_are_unknown)
{
	int fd = umad_open(tapped_port());
	char arg[64] = {};

	CHECK_EQ(sys(ioctl(fd, 0x00001b05, arg)), -ENOTTY);
	CHECK_EQ(sys(ioctl(fd, 0xc0201b01, arg)), -ENOTTY);
}

TEST(bad_pointers_fault)
{
	int fd = umad_open(tapped_port());

	CHECK_EQ(sys(ioctl(fd, IB_USER_MAD_REGISTER_AGENT, alloc_before_hole(27))), -EFAULT);
	CHECK_EQ(sys(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, alloc_before_hole(39))), -EFAULT);
	CHECK_EQ(sys(ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, NULL)), -EFAULT);
}

TEST(unwritable_id_undoes_the_registration)
{
	static const struct ib_user_mad_reg_req old = {
		.qpn = 1, .mgmt_class = CLASS_PLAIN, .mgmt_class_version = 1, .method_mask = { 2 },
	};
	static const struct ib_user_mad_reg_req2 new = {
		.qpn = 1, .mgmt_class = CLASS_PLAIN, .mgmt_class_version = 1, .method_mask = { 2 },
	};
	int fd = umad_open(tapped_port());

	CHECK_EQ(sys(ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &old)), -EFAULT);
	CHECK_EQ(sys(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &new)), -EFAULT);
	CHECK_EQ(try_register(fd, REG(.class = CLASS_PLAIN, .methods = 2)), 0);
}

TEST(only_a_live_id_can_be_unregistered)
{
	struct agent agent = agent_open(tapped_port());

	CHECK_EQ(try_unregister(agent.fd, 1), -EINVAL);
	CHECK_EQ(try_unregister(agent.fd, MAX_AGENTS), -EINVAL);
	CHECK_EQ(try_unregister(agent.fd, UINT32_MAX), -EINVAL);
	CHECK_EQ(try_unregister(agent.fd, 0), 0);
	CHECK_EQ(try_unregister(agent.fd, 0), -EINVAL);
}

TEST(high_tid_is_small_unique_and_not_soon_reused)
{
	struct port *ports[2] = { tapped_port(.far_is_local = true) };
	uint32_t seen[40];

	ports[FAR] = port_tap(FAR, 1);
	for (size_t i = 0; i < ARRAY_SIZE(seen); i++) {
		struct agent agent = agent_open(ports[i % 2]);
		struct mad sent = send_request(ports[i % 2], agent, MAD());

		seen[i] = tid_high(&sent);
		CHECK_RANGE(seen[i], 1, 0xffffff);
		for (size_t j = 0; j < i; j++)
			CHECK(seen[j] != seen[i]);
		if (i % 3)
			close(agent.fd);
	}
}

/* Madrigal starts just below 2^24, so that a test can get there. modules.test does. */
TEST(high_tid_wraps_past_zero)
{
	struct port *port = tapped_port();
	struct agent old = agent_open(port);
	struct mad waiting = send_request(port, old, MAD()), request;
	uint32_t last = tid_high(&waiting);

	if (last < 0xffff00)
		skip("the ids are far from wrapping");
	while (last >= 0xffff00) {
		struct agent agent = agent_open(port);

		request = send_request(port, agent, MAD());
		answer_request(port, agent, &request);
		close(agent.fd);
		last = tid_high(&request);
		CHECK_RANGE(last, 1, 0xffffff);
	}
	answer_request(port, old, &waiting);
	exercise_port(port);
}
