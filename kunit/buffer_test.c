// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The pure functions, send buffers, and what the driver is asked for. */
#include "rig.h"

static void response_methods(struct kunit *test)
{
	static const struct {
		u8 mgmt_class, method;
		u32 attr_mod;
		bool response;
	} rows[] = {
		{ 0x04, 0x01, 0, false }, { 0x04, 0x81, 0, true }, { 0x01, 0x05, 0, false },
		{ 0x01, 0x07, 0, true }, { 0x03, 0x92, 0, true }, { 0x07, 0x03, 1, false },
		{ 0x05, 0x03, 0, false }, { 0x05, 0x03, 1, true }, { 0x05, 0x03, 2, false },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct ib_mad_hdr hdr = {
			.mgmt_class = rows[i].mgmt_class,
			.method = rows[i].method,
			.attr_mod = cpu_to_be32(rows[i].attr_mod),
		};

		KUNIT_EXPECT_EQ_MSG(test, !!ib_response_mad(&hdr), rows[i].response, "row %d", i);
	}
}

static void class_properties(struct kunit *test)
{
	static const u8 rmpp_offsets[256] = {
		[0x03] = 56, [0x06] = 64, [0x10] = 64, [0x12] = 64, [0x30 ... 0x4f] = 40,
	};

	for (int i = 0; i < ARRAY_SIZE(rmpp_offsets); i++) {
		KUNIT_EXPECT_EQ_MSG(test, !ib_is_mad_class_rmpp(i), !rmpp_offsets[i], "%#x", i);
		KUNIT_EXPECT_EQ_MSG(test, ib_get_mad_data_offset(i), rmpp_offsets[i] ?: 24,
				    "%#x", i);
	}
}

static struct ib_mad_send_buf *create(struct client *c, int rmpp, int hdr_len, int data_len)
{
	return ib_create_send_mad(c->agent, 1, 0, rmpp, hdr_len, data_len, GFP_KERNEL, 1);
}

static void create_refusals(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *plain = client_new(rig, .no_request = true);
	struct client *kernel = client_new(rig, .no_request = true, .rmpp_version = 1);
	struct client *user = client_new(rig, .mgmt_class = 0x03, .rmpp_version = 1,
					 .flags = IB_MAD_USER_RMPP);

	KUNIT_EXPECT_FALSE(test, ib_mad_kernel_rmpp_agent(plain->agent));
	KUNIT_EXPECT_FALSE(test, ib_mad_kernel_rmpp_agent(user->agent));
	KUNIT_EXPECT_TRUE(test, ib_mad_kernel_rmpp_agent(kernel->agent));
	KUNIT_EXPECT_EQ(test, PTR_ERR(create(plain, 1, 56, 200)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(create(user, 1, 56, 200)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(create(plain, 0, 24, 233)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(create(kernel, 0, 56, 201)), -EINVAL);
	/* Only an Omni-Path port has longer MADs. */
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_send_mad(plain->agent, 1, 0, 0, 24, 233,
							 GFP_KERNEL, 0x80)), -EINVAL);
}

static void expect_fresh(struct client *c, struct ib_mad_send_buf *buf)
{
	struct kunit *test = c->rig->test;

	KUNIT_EXPECT_PTR_EQ(test, buf->mad_agent, c->agent);
	KUNIT_EXPECT_TRUE(test, IS_ALIGNED((unsigned long)buf->mad, 8));
	KUNIT_EXPECT_NULL(test, memchr_inv(buf->mad, 0, 256));
	KUNIT_EXPECT_FALSE(test, buf->next || buf->ah || buf->context[0] || buf->context[1]);
	KUNIT_EXPECT_FALSE(test, buf->timeout_ms || buf->retries || buf->seg_count);
}

static void buffers_start_clean(struct kunit *test)
{
	struct client *c = plain_client(rig_start(test), 0);

	for (int i = 0; i < 8; i++) {
		struct ib_mad_send_buf *buf = client_own(c, create(c, 0, 24 + 8 * i, 8));

		expect_fresh(c, buf);
		KUNIT_EXPECT_EQ(test, buf->hdr_len, 24 + 8 * i);
		KUNIT_EXPECT_EQ(test, buf->data_len, 8);
		memset(buf->mad, 0xa5, 256);
		buf->next = buf;
		buf->ah = c->ah;
		buf->context[0] = c;
		buf->context[1] = c;
		buf->timeout_ms = 7;
		buf->retries = 7;
		client_free(c, buf);
	}
}

static void rmpp_buffer_layout(struct kunit *test)
{
	static const struct {
		int hdr_len, data_len, seg_count, seg_size;
	} rows[] = {
		{ 56, 0, 1, 200 }, { 56, 200, 1, 200 }, { 56, 201, 2, 200 },
		{ 40, 100000, 463, 216 }, { 64, 577, 4, 192 },
	};
	struct rig *rig = rig_start(test);
	struct client *c = client_new(rig, .no_request = true, .rmpp_version = 1);

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct ib_mad_send_buf *buf = create(c, 1, rows[i].hdr_len, rows[i].data_len);
		int tail = rows[i].data_len - (rows[i].seg_count - 1) * rows[i].seg_size;
		u8 *last;

		client_own(c, buf);
		KUNIT_ASSERT_EQ(test, buf->seg_count, rows[i].seg_count);
		KUNIT_ASSERT_EQ(test, buf->seg_size, rows[i].seg_size);
		KUNIT_EXPECT_EQ(test, buf->seg_rmpp_size, 220);
		expect_bytes(rig, buf->mad, hex(rig, "@24 01 01 01"), buf->hdr_len);
		last = ib_get_rmpp_segment(buf, buf->seg_count);
		KUNIT_EXPECT_NULL(test, memchr_inv(last + tail, 0, buf->seg_size - tail));

		/* Segments do not overlap, and are found again in any order. */
		for (int n = 1; n <= buf->seg_count; n++)
			memset(ib_get_rmpp_segment(buf, n), n, buf->seg_size);
		for (int n = buf->seg_count; n; n--)
			KUNIT_ASSERT_NULL(test, memchr_inv(ib_get_rmpp_segment(buf, n), n & 0xff,
							   buf->seg_size));
		client_free(c, buf);
	}
}

static void work_request_fields(struct kunit *test)
{
	struct rig *rig = rig_start(test);
	struct client *c = plain_client(rig, 0);
	struct ib_mad_send_buf *buf;
	struct mock_send *send;

	/* However short it was declared, the whole MAD leaves. */
	buf = client_own(c, ib_create_send_mad(c->agent, 0x123456, 2, 0, 24, 8, GFP_KERNEL, 1));
	memcpy(buf->mad, plain_get(c, 1), 256);
	buf->ah = client_ah(c, 0x0777, 0, NO_GRH);
	client_post(c, buf);

	send = expect_sent(rig, plain_get(c, 1));
	KUNIT_EXPECT_EQ(test, send->qpn, 1);
	KUNIT_EXPECT_EQ(test, send->remote_qpn, 0x123456);
	KUNIT_EXPECT_EQ(test, send->remote_qkey, 0x80000000);
	KUNIT_EXPECT_EQ(test, send->pkey_index, 2);
	KUNIT_EXPECT_EQ(test, rdma_ah_get_dlid(&send->ah), 0x0777);
	expect_completed(c, buf, IB_WC_SUCCESS);
}

static void qps_are_ready(struct kunit *test)
{
	static const u32 qkeys[] = { 0, 0x80010000 };
	struct rig *rig = rig_start(test);
	struct ib_qp_attr attr;

	for (int qpn = 0; qpn < 2; qpn++) {
		mock_query_qp(rig->mock, qpn, &attr);
		KUNIT_EXPECT_EQ(test, attr.qp_state, IB_QPS_RTS);
		KUNIT_EXPECT_EQ(test, attr.qkey, qkeys[qpn]);
		KUNIT_EXPECT_EQ(test, attr.pkey_index, MOCK_FULL_PKEY_INDEX);
	}
}

static struct kunit_case buffer_cases[] = {
	KUNIT_CASE(response_methods),
	KUNIT_CASE(class_properties),
	KUNIT_CASE(create_refusals),
	KUNIT_CASE(buffers_start_clean),
	KUNIT_CASE(rmpp_buffer_layout),
	KUNIT_CASE(work_request_fields),
	KUNIT_CASE(qps_are_ready),
	{}
};

RIG_SUITE("mad-buffer", buffer_cases);
