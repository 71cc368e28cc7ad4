// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The SMA and the PMA, where no subnet manager would take them. */
#include "ask.h"

#define PORT_STATE	(SMP_DATA + 32)
#define PHYS_STATE	(SMP_DATA + 33)
#define PROTECT_BITS	(SMP_DATA + 34)

TEST(node_info)
{
	struct mad mad;

	load_tree();
	mad = ask(HOST3, SM(.attr = ATTR_NODE_INFO));
	CHECK_HEX(mad.b + SMP_DATA, "01 01 01 01 0200000000100300 0200000000100300 0200000000100301");
	CHECK_HEX(mad.b + SMP_DATA + 28, "0040 0000 00000000 01 000000");
}

static const struct {
	const char *name;
	uint16_t lid;
	uint8_t version, method;
	uint16_t attr;
	uint32_t modifier;
	uint16_t status;
} requests[] = {
	{ "class_version_2", HOST3, 2, GET, 0x11, 0, BAD_VERSION },
	{ "unknown_attribute", HOST3, 1, GET, 0x99, 0, BAD_ATTRIBUTE },
	{ "sm_info_without_an_sm", HOST3, 1, GET, 0x20, 0, BAD_ATTRIBUTE },
	{ "set_node_info", HOST3, 1, SET, 0x11, 0, BAD_ATTRIBUTE },
	{ "switch_info_of_a_ca", HOST3, 1, GET, 0x12, 0, BAD_ATTRIBUTE },
	{ "last_port", LEAF1, 1, GET, 0x15, 4, 0 },
	{ "port_past_the_last", LEAF1, 1, GET, 0x15, 5, BAD_VALUE },
	{ "last_pkey_block", HOST3, 1, SET, 0x16, 1, 0 },
	{ "pkey_block_past_the_last", HOST3, 1, SET, 0x16, 2, BAD_VALUE },
	{ "second_pkey_block_of_a_switch_port", LEAF1, 1, SET, 0x16, 0x10001, BAD_VALUE },
	{ "guid_block_past_the_last", HOST3, 1, SET, 0x14, 1, BAD_VALUE },
	{ "sl2vl_from_no_port", LEAF1, 1, SET, 0x17, 0x0501, BAD_VALUE },
	{ "last_linear_block", LEAF1, 1, SET, 0x19, 767, 0 },
	{ "linear_block_past_the_last", LEAF1, 1, SET, 0x19, 768, BAD_VALUE },
	{ "linear_block_that_wraps", LEAF1, 1, SET, 0x19, 0x4000000, BAD_VALUE },
	{ "last_multicast_block", LEAF1, 1, SET, 0x1b, 31, 0 },
	{ "multicast_block_past_the_last", LEAF1, 1, SET, 0x1b, 32, BAD_VALUE },
	{ "multicast_position_past_the_last", LEAF1, 1, SET, 0x1b, 0x10000000, BAD_VALUE },
};

TEST(requests_get_their_status)
{
	load_tree();
	for (typeof(&requests[0]) r = requests; r < requests + ARRAY_SIZE(requests); r++) {
		struct mad mad = ask(r->lid, SM(.version = r->version, .method = r->method,
						.attr = r->attr, .modifier = r->modifier));

		if (get16(&mad, MAD_STATUS) != r->status)
			FAIL("%s: status %#x", r->name, get16(&mad, MAD_STATUS));
	}
}

static uint16_t set_state(struct mad set, uint8_t state, uint8_t phys)
{
	set.b[PORT_STATE] = state;
	set.b[PHYS_STATE] = phys << 4;
	set = ask(LEAF0, &set);
	return get16(&set, MAD_STATUS) << 8 | (set.b[PHYS_STATE] & 0xf0) | (set.b[PORT_STATE] & 15);
}

TEST(port_goes_through_its_states_in_order)
{
	struct mad set;

	load_tree();
	set = port_info_set(LEAF0, 2);
	/* The digits are the status, the physical state and the state. */
	CHECK_EQ(set_state(set, 3, 0), 0x1c54);
	CHECK_EQ(set_state(set, 1, 0), 0x0052);
	CHECK_STR(file_read(port_file(port_find(1, 1), "state")), "2: INIT\n");
	CHECK_EQ(set_state(set, 4, 0), 0x1c52);
	CHECK_EQ(set_state(set, 3, 0), 0x0053);
	CHECK_EQ(set_state(set, 4, 0), 0x0054);
	CHECK_EQ(set_state(set, 0, 3), 0x0031);
	CHECK_STR(file_read(port_file(port_find(1, 1), "phys_state")), "2: Polling\n");
	CHECK_EQ(set_state(set, 0, 2), 0x0052);

	/* A link in Init carries SMPs alone. */
	ask(HOST1, SM(.attr = ATTR_NODE_INFO));
	expect_no_answer(HOST1, PM());
	CHECK_EQ(counter(LEAF0, 2, XMIT_DISCARDS), 1);
}

static struct mad protect(uint8_t level, uint16_t lease_s)
{
	struct mad set;

	load_tree();
	set = port_info_set(HOST3, 1);
	put_be(set.b + SMP_DATA, 8, 0x5ec2e7);
	put16(&set, SMP_DATA + 26, lease_s);
	set.b[PROTECT_BITS] = level << 6;
	ask(HOST3, &set);
	return set;
}

static uint64_t mkey_seen_with(uint64_t key)
{
	struct mad mad = *SM(.attr = ATTR_PORT_INFO);

	put_be(mad.b + MAD_HEADER, 8, key);
	mad = ask(HOST3, &mad);
	return get_be(mad.b + SMP_DATA, 8);
}

TEST(mkey_level_0_guards_sets_only)
{
	struct mad set = protect(0, 0);

	CHECK_EQ(mkey_seen_with(1), 0x5ec2e7);
	expect_no_answer(HOST3, &set);
}

TEST(mkey_level_1_hides_the_key)
{
	protect(1, 0);
	CHECK_EQ(mkey_seen_with(1), 0);
	CHECK_EQ(mkey_seen_with(0x5ec2e7), 0x5ec2e7);
}

TEST(mkey_lease_runs_out)
{
	protect(2, 1);
	expect_no_answer(HOST3, SM(.attr = ATTR_PORT_INFO));
	sleep_ms(1200);
	CHECK_EQ(mkey_seen_with(1), 0x5ec2e7);
}

TEST(trap_is_repeated_until_it_is_repressed)
{
	struct agent sm;
	struct entry first, again;
	struct mad set;

	load_tree();
	sm = agent_open(port_find(0, 1), .class = CLASS_SM, .methods = METHOD(TRAP));
	set = port_info_set(LEAF0, 0);
	ask(LEAF0, &set);
	shell("vfab link leaf0:2 down");

	first = agent_read(sm);
	CHECK_HEX(first.mad.b + SMP_DATA, "81 000002 0080 0005 0000 0005");
	again = agent_read(sm);
	CHECK_SAME_MAD(&again.mad, &first.mad);

	first.mad.method = TRAP_REPRESS;
	agent_send(sm, &first.mad, AT(LEAF0));
	while (try_read(sm.fd, &again, 300))
		;
	CHECK(!try_read(sm.fd, &again, 1500));
}

TEST(counters_count_what_passed)
{
	load_tree();
	for (int i = 0; i < 10; i++)
		ask(HOST3, SM(.attr = ATTR_NODE_INFO));
	/* A packet is 72 words from LRH to ICRC. */
	CHECK_EQ(counter(LEAF1, 2, XMIT_PACKETS), 10);
	CHECK_EQ(counter(LEAF1, 2, RCV_DATA), 720);
	CHECK_EQ(counter(LEAF1, 1, XMIT_PACKETS), 0);
	/* Those requests and their answers, and these four queries */
	CHECK_EQ(counter(LEAF1, 0xff, RCV_PACKETS), 24);
	CHECK_EQ(file_read_number(port_file(port_find(0, 1), "counters/port_xmit_packets")), 14);
}

TEST(gmp_needs_a_partition_of_the_node)
{
	struct mad set = *SM(.method = SET, .attr = 0x16), info;

	load_tree();
	put16(&set, SMP_DATA, 0x8002);
	ask(HOST3, &set);
	expect_no_answer(HOST3, PM());
	info = ask(HOST3, SM(.attr = ATTR_PORT_INFO));
	CHECK_EQ(get16(&info, SMP_DATA + 46), 1);
}

TEST(omni_path_answer_is_as_long_as_its_attribute)
{
	struct mad *request = SMP(.base = OPA_VERSION, .version = OPA_VERSION,
				  .attr = ATTR_NODE_INFO, .len = OPA_SMP_DATA);
	struct mad mad;

	fabric_load(RIG(.options[VFAB_OPT_KIND] = VFAB_KIND_OPA));
	open_askers();
	mad = ask(LID_PERMISSIVE, mad_set_route(request, ROUTE(.count = 1, .path = { 0, 1 })));
	CHECK_EQ(mad.len, OPA_SMP_DATA + 44);
	CHECK_HEX(mad.b + OPA_SMP_DATA, "80 80 01 01 00000000 0200000000bb0000");
}

/* Mostly well-formed, so that most get as far as an attribute's handler. */
static void random_mad(struct rng *rng, struct mad *mad)
{
	static const uint8_t classes[] = { CLASS_SM, CLASS_SM, CLASS_DR, CLASS_DR, CLASS_PERF };
	static const uint16_t attrs[] = {
		0x01, 0x10, 0x11, 0x12, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19, 0x1b, 0x1d, 0xff90,
	};
	static const uint32_t modifier_masks[] = { 0, 7, 0x3ff, 0x30707, 0x1000003f, ~0U };

	*mad = *MAD(.class = classes[rng_below(rng, ARRAY_SIZE(classes))], .blank = true,
		    .method = GET + rng_below(rng, 2), .tid = rng_next(rng),
		    .attr = attrs[rng_below(rng, ARRAY_SIZE(attrs))],
		    .modifier = rng_next(rng) & modifier_masks[rng_below(rng, ARRAY_SIZE(modifier_masks))]);
	for (int i = rng_below(rng, 64); i > 0; i--)
		mad->b[SMP_DATA + 8 + rng_below(rng, 56)] = rng_next(rng);
	if (mad->class == CLASS_DR) {
		mad_set_route(mad, ROUTE(.count = 1 + rng_below(rng, 8), .path = { 0, 1 },
					 .dlid = rng_below(rng, 4) ? 0 : rng_below(rng, 10)));
		for (int i = 2; i < 64; i++)
			mad->b[SMP_PATH + i] = rng_below(rng, 6);
	}
	if (!rng_below(rng, 4))
		mad->b[rng_below(rng, 40)] = rng_next(rng);
}

/* For the debug kernel to judge.  Random Sets soon ruin a fabric, so there are many. */
TEST(random_requests_do_no_harm)
{
	struct rng rng = { env_number("MADTEST_SEED", 1) };
	uint64_t answers = 0;
	struct mad mad;

	for (unsigned long round = env_number("MADTEST_ROUNDS", 10); round; round--) {
		load_tree();
		for (int i = 0; i < 200; i++) {
			random_mad(&rng, &mad);
			try_send(askers[qp_of_class(mad.class)], &mad,
				 AT(mad.class == CLASS_DR && i % 8 ? LID_PERMISSIVE : 2 + rng_below(&rng, 7)));
		}
		answers += dev_stat(0, VFAB_STAT_RX_PACKETS);
		close(askers[0].fd);
		close(askers[1].fd);
		test_time_limit(180);
	}
	note("%llu were answered", (unsigned long long)answers);
	CHECK_GE(answers, 100);
}
