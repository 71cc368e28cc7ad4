// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registration, and the table that routes requests by class, version, OUI and method. */
#include <linux/prandom.h>

#include "rig.h"

static const struct registration {
	const char *name;
	struct client_spec spec;
	int result;
} registrations[] = {
	{ "RMPP version 2", { .mgmt_class = 0x03, .rmpp_version = 2 }, -EINVAL },
	{ "class version 0x82", { .mgmt_class = 0x04, .version = 0x82 } },
	{ "class version 0x83", { .mgmt_class = 0x04, .version = 0x83 }, -EINVAL },
	{ "no receive handler", { .mgmt_class = 0x04, .no_recv_handler = true }, -EINVAL },
	{ "no send handler", { .mgmt_class = 0x04, .no_send_handler = true } },
	{ "class 0", { .mgmt_class = 0x00 }, -EINVAL },
	{ "class 0x2f", { .mgmt_class = 0x2f } },
	{ "class 0x4f", { .mgmt_class = 0x4f, .oui = 1 } },
	{ "class 0x50", { .mgmt_class = 0x50, .oui = 1 }, -EINVAL },
	{ "class 0x82", { .mgmt_class = 0x82, .qp0 = true }, -EINVAL },
	{ "vendor class without OUI", { .mgmt_class = 0x30 }, -EINVAL },
	{ "RMPP in a class without it", { .mgmt_class = 0x04, .rmpp_version = 1 }, -EINVAL },
	{ "RMPP in SA", { .mgmt_class = 0x03, .rmpp_version = 1 } },
	{ "LID-routed on QP0", { .mgmt_class = 0x01, .qp0 = true } },
	{ "directed route on QP0", { .mgmt_class = 0x81, .qp0 = true } },
	{ "LID-routed on QP1", { .mgmt_class = 0x01 }, -EINVAL },
	{ "directed route on QP1", { .mgmt_class = 0x81 }, -EINVAL },
	{ "SA on QP0", { .mgmt_class = 0x03, .qp0 = true }, -EINVAL },
	{ "unknown flag", { .mgmt_class = 0x04, .flags = 0x40 } },
	{ "send only", { .no_request = true, .no_recv_handler = true } },
	{ "no request, no send handler", { .no_request = true, .no_send_handler = true }, -EINVAL },
	{ "no request, user RMPP", { .no_request = true, .flags = IB_MAD_USER_RMPP }, -EINVAL },
};

static void arguments(struct kunit *test)
{
	struct rig *rig = rig_start(test);

	for (int i = 0; i < ARRAY_SIZE(registrations); i++) {
		const struct registration *row = &registrations[i];

		KUNIT_EXPECT_EQ_MSG(test, PTR_ERR_OR_ZERO(client_try(rig, &row->spec)),
				    row->result, "%s", row->name);
	}
}

#define try_register(rig, ...) \
	PTR_ERR_OR_ZERO(client_try(rig, &(struct client_spec) { __VA_ARGS__ }))

static void other_qp_type(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct ib_mad_agent *model = plain_client(rig, 0)->agent;

	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_register_mad_agent(model->device, 1, IB_QPT_UD, NULL, 0,
							    model->send_handler, NULL, NULL, 0)),
			-EINVAL);
}

static void port_without_qp0(struct kunit *test)
{
	struct rig *rig = rig_start(test, .without_caps = RDMA_CORE_CAP_IB_SMI);

	KUNIT_EXPECT_EQ(test, try_register(rig, .no_request = true, .qp0 = true), -EPROTONOSUPPORT);
	KUNIT_EXPECT_EQ(test, try_register(rig, .no_request = true), 0);
	KUNIT_EXPECT_NULL(test, rig->mock->qps[1][0]);
}

static void port_without_qp1(struct kunit *test)
{
	struct rig *rig = rig_start(test, .without_caps = RDMA_CORE_CAP_IB_CM);

	KUNIT_EXPECT_EQ(test, try_register(rig, .no_request = true), -EPROTONOSUPPORT);
	KUNIT_EXPECT_EQ(test, try_register(rig, .no_request = true, .qp0 = true), 0);
	KUNIT_EXPECT_NULL(test, rig->mock->qps[1][1]);
}

static void port_without_mads(struct kunit *test)
{
	struct rig *rig = rig_start(test, .without_caps = RDMA_CORE_CAP_IB_MAD);

	KUNIT_EXPECT_EQ(test, try_register(rig, .no_request = true), -ENODEV);
}

static void public_fields(struct kunit *test)
{
	struct rig *rig = rig_start(test, .two_ports = true);
	struct client *c = client_new(rig, .port = 2, .mgmt_class = 0x03, .rmpp_version = 1,
				      .flags = 0x41);

	KUNIT_EXPECT_PTR_EQ(test, c->agent->device, &rig->mock->ib);
	KUNIT_EXPECT_PTR_EQ(test, c->agent->context, (void *)c);
	KUNIT_EXPECT_EQ(test, c->agent->qp->qp_type, IB_QPT_GSI);
	KUNIT_EXPECT_EQ(test, c->agent->qp->port, 2);
	KUNIT_EXPECT_EQ(test, c->agent->port_num, 2);
	KUNIT_EXPECT_EQ(test, c->agent->rmpp_version, 1);
	KUNIT_EXPECT_EQ(test, c->agent->flags, 0x41);
}

/*
 * Madrigal's ids start 64 below 2^24. So this case, the first of all, takes
 * them through the wrap if ib_core was loaded just before.
 */
static void ids_are_handed_out_in_a_cycle(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	u32 previous = plain_client(rig, 0)->hi_tid;

	for (int i = 0; i < 70; i++) {
		struct client *c = plain_client(rig, 0);
		struct ib_mad_send_buf *buf = client_send(c, plain_get(c, 1), FOREVER_MS, 0);

		KUNIT_EXPECT_EQ(test, c->hi_tid, previous == 0xffffff ? 1 : previous + 1);
		arrive(rig, plain_mad(rig, 0x81, previous, 1));
		arrive(rig, plain_answer(c, 1));
		expect_answer(c, plain_answer(c, 1), buf);
		previous = c->hi_tid;
		client_unregister(c);
	}
}

static void conflict_claims_nothing(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *getter = plain_client(rig, GET), *setter;

	KUNIT_EXPECT_EQ(test, try_register(rig, .mgmt_class = PLAIN_CLASS, .version = 1,
					   .methods = GET | SET), -EINVAL);
	setter = plain_client(rig, SET);
	arrive(rig, plain_mad(rig, 0x01, 0, 1));
	arrive(rig, plain_mad(rig, 0x02, 0, 2));
	expect_received(getter, plain_mad(rig, 0x01, 0, 1), NULL);
	expect_received(setter, plain_mad(rig, 0x02, 0, 2), NULL);
}

static void oui_counts_only_in_its_range(struct kunit *test)
{
	struct rig *rig = rig_start(test);

	client_new(rig, .mgmt_class = 0x2f, .oui = 0x001405, .methods = GET);
	KUNIT_EXPECT_EQ(test, try_register(rig, .mgmt_class = 0x2f, .oui = 0x00066a,
					   .methods = GET), -EINVAL);
	for (int oui = 1; oui <= 8; oui++)
		client_new(rig, .mgmt_class = 0x30, .oui = oui, .methods = GET);
}

static void highest_method(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct ib_mad_reg_req req = { .mgmt_class = PLAIN_CLASS, .mgmt_class_version = 1 };
	struct client *c = plain_client(rig, 0);
	struct ib_mad_agent *agent;

	/* A second agent that reports to the same client. The request is copied. */
	set_bit(127, req.method_mask);
	agent = ib_register_mad_agent(c->agent->device, 1, IB_QPT_GSI, &req, 0, NULL,
				      c->agent->recv_handler, c, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, agent);
	memset(&req, 0xff, sizeof(req));
	arrive(rig, plain_mad(rig, 0x3f, 0, 1));
	arrive(rig, plain_mad(rig, 0x7f, 0, 2));
	rig_settle(rig);
	ib_unregister_mad_agent(agent);
	expect_received(c, plain_mad(rig, 0x7f, 0, 2), NULL);
}

static void smp_classes_are_separate(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct bytes *by_lid = hex(rig, "01 01 01 03");
	struct bytes *directed = hex(rig, "01 81 01 03 0000 0100 @32 ffff ffff");
	struct client *lid = client_new(rig, .qp0 = true, .mgmt_class = 0x01, .version = 1,
					.methods = SEND);
	struct client *dr;

	arrive(rig, directed);
	rig_settle(rig);
	dr = client_new(rig, .qp0 = true, .mgmt_class = 0x81, .version = 1, .methods = SEND);
	arrive(rig, directed);
	arrive(rig, by_lid);
	expect_received(dr, directed, NULL);
	expect_received(lid, by_lid, NULL);
}

/* A key is a port, class, version and OUI; the model is an owner for each method. */
#define MODEL_KEYS	16
#define MODEL_METHODS	4
#define FIRST_METHOD	0x10

static struct client_spec spec_of_key(u32 key)
{
	static const struct client_spec classes[] = {
		{ .mgmt_class = 0x09 },
		{ .mgmt_class = 0x30, .oui = 0x001405 },
		{ .mgmt_class = 0x30, .oui = 0x011405 },
		{ .mgmt_class = 0x4f, .oui = 0x001405 },
	};
	struct client_spec spec = classes[key & 3];

	spec.version = key & 4 ? 0x80 : 1;
	spec.port = key & 8 ? 2 : 1;
	return spec;
}

static void model_register(struct rig *rig, struct client **owners, u32 key, u32 methods)
{
	struct client_spec spec = spec_of_key(key);
	struct client *c;
	bool taken = false;

	for (int m = 0; m < MODEL_METHODS; m++)
		taken |= methods & BIT(m) && owners[m];
	spec.methods = methods << FIRST_METHOD;
	c = client_try(rig, &spec);
	KUNIT_ASSERT_EQ(rig->test, PTR_ERR_OR_ZERO(c), taken ? -EINVAL : 0);
	for (int m = 0; m < MODEL_METHODS && !taken; m++)
		if (methods & BIT(m))
			owners[m] = c;
}

static void model_unregister(struct client **owners, struct client *c)
{
	client_unregister(c);
	for (int m = 0; m < MODEL_METHODS; m++)
		if (owners[m] == c)
			owners[m] = NULL;
}

/* Nobody answers these methods, so a port's own claimed Send follows each. */
static void model_probe(struct rig *rig, struct client *owner, struct client *last,
			u32 key, int method)
{
	struct client_spec spec = spec_of_key(key);
	struct bytes *mad = hex(rig, "01 %02x %02x %02x @37 %06x", spec.mgmt_class, spec.version,
				FIRST_METHOD + method, spec.oui);
	struct mock_packet packet = packet_of(rig, mad);

	packet.port = spec.port;
	arrive_packet(rig, &packet);
	packet.mad = plain_mad(rig, 0x03, 0, 0);
	arrive_packet(rig, &packet);
	expect_received(last, NULL, NULL);
	if (owner)
		expect_received(owner, mad, NULL);
}

static void routing_follows_a_model(struct kunit *test)
{
	struct client *owners[MODEL_KEYS][MODEL_METHODS] = {}, *last[2];
	struct rig *rig = rig_start(test, .two_ports = true);
	struct rnd_state random;

	for (int port = 1; port <= 2; port++)
		last[port - 1] = client_new(rig, .port = port, .mgmt_class = PLAIN_CLASS,
					    .version = 1, .methods = SEND);
	prandom_seed_state(&random, 1);
	for (int step = 0; step < 400; step++) {
		u32 dice = prandom_u32_state(&random);
		u32 key = dice % MODEL_KEYS, method = (dice >> 8) % MODEL_METHODS;
		struct client *owner = owners[key][method];

		if ((dice >> 16) % 4 == 0)
			model_register(rig, owners[key], key, (dice >> 24) % BIT(MODEL_METHODS));
		else if ((dice >> 16) % 4 == 1 && owner)
			model_unregister(owners[key], owner);
		else
			model_probe(rig, owner, last[key >> 3], key, method);
	}
}

static struct kunit_case register_cases[] = {
	KUNIT_CASE_SLOW(ids_are_handed_out_in_a_cycle),
	KUNIT_CASE(arguments),
	KUNIT_CASE(other_qp_type),
	KUNIT_CASE(port_without_qp0),
	KUNIT_CASE(port_without_qp1),
	KUNIT_CASE(port_without_mads),
	KUNIT_CASE(public_fields),
	KUNIT_CASE(conflict_claims_nothing),
	KUNIT_CASE(oui_counts_only_in_its_range),
	KUNIT_CASE(highest_method),
	KUNIT_CASE(smp_classes_are_separate),
	KUNIT_CASE(routing_follows_a_model),
	{}
};

RIG_SUITE("mad-register", register_cases);
