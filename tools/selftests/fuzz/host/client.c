// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A client of the kernel API, which must get each of its sends back exactly once. */
#include "fuzz.h"

#define MAX_SENDS	128

enum { SMP_AGENT, RMPP_AGENT, PLAIN_AGENT, TRAP_AGENT, NR_AGENTS };

static struct ib_mad_agent *agents[NR_AGENTS];

static struct send {
	struct ib_mad_send_buf *buf;	/* NULL once it has come back */
	bool solicited;
} sends[MAX_SENDS];

static unsigned int nr_sends;
static bool may_wait;	/* a send waits for ever, and flow control may hold others behind it */

static void send_free(struct send *send)
{
	rdma_destroy_ah(send->buf->ah, 0);
	ib_free_send_mad(send->buf);
	send->buf = NULL;
}

static void send_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct send *send = wc->send_buf->context[0];

	might_sleep();
	CHECK(send->buf == wc->send_buf);
	if (wc->status == IB_WC_SUCCESS)
		totals.answered += send->solicited;
	else if (wc->status == IB_WC_WR_FLUSH_ERR)
		totals.cancelled += send->solicited;
	else
		totals.failed += send->solicited;
	send_free(send);
}

static void recv_done(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
		      struct ib_mad_recv_wc *wc)
{
	struct ib_mad_recv_buf *segment;
	size_t room = 0;

	might_sleep();
	CHECK(!buf || ((struct send *)buf->context[0])->buf == buf);
	list_for_each_entry(segment, &wc->rmpp_list, list) {
		mad_check("at a kernel client", segment->mad, wc->mad_seg_size);
		room += wc->mad_seg_size;
	}
	CHECK(wc->mad_len >= IB_MGMT_MAD_HDR && wc->mad_len <= room);
	ib_free_recv_mad(wc);
}

static void agent_add(int index, enum ib_qp_type type, u8 class, ib_mad_recv_handler handler)
{
	struct ib_mad_reg_req req = {
		.mgmt_class = class,
		.mgmt_class_version = class_version(),
		.method_mask[0] = BIT(IB_MGMT_METHOD_SET),
	};
	struct ib_mad_agent *agent;

	agent = ib_register_mad_agent(hca, port_num, type, class ? &req : NULL, index == RMPP_AGENT,
				      send_done, handler, NULL, 0);
	agents[index] = IS_ERR(agent) ? NULL : agent;
}

void client_register(void)
{
	nr_sends = 0;
	may_wait = false;
	agent_add(SMP_AGENT, IB_QPT_SMI, class_of(DR), recv_done);
	agent_add(RMPP_AGENT, IB_QPT_GSI, class_of(SA), recv_done);
	agent_add(PLAIN_AGENT, IB_QPT_GSI, 0, recv_done);
	agent_add(TRAP_AGENT, IB_QPT_SMI, 0, NULL);
}

void client_expect_outcomes(void)
{
	for (unsigned int i = 0; !may_wait && i < nr_sends; i++)
		if (sends[i].buf)
			panic("a kernel client's send has had no outcome");
}

void client_unregister(void)
{
	for (int i = 0; i < NR_AGENTS; i++) {
		if (agents[i])
			ib_unregister_mad_agent(agents[i]);
		agents[i] = NULL;
	}
	may_wait = false;
	client_expect_outcomes();
}

static struct ib_ah *create_ah(struct ib_mad_agent *agent, const struct op *op)
{
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(hca, port_num) };

	rdma_ah_set_dlid(&attr, peer_of(op));
	rdma_ah_set_path_bits(&attr, path_bits_of(op));
	if (is_global(op))
		rdma_ah_set_grh(&attr, &(union ib_gid) { .raw[15] = peer_of(op) }, 0, 0, 0, 0);
	return rdma_create_ah(agent->qp->pd, &attr, 0);
}

static struct ib_mad_send_buf *create_buf(struct ib_mad_agent *agent, const struct op *op,
					  unsigned int nth)
{
	static union mad mad;
	int len = mad_make(&mad, op, nth), hdr_len = ib_get_mad_data_offset(mad.hdr.mgmt_class);
	bool rmpp = op->shape[0] % 8 && class_index(op) != DR;
	struct ib_mad_send_buf *buf;

	if (rmpp)
		len = hdr_len + op->length * (port_is_opa ? 64 : 12);
	buf = ib_create_send_mad(agent, 1, 0, rmpp, hdr_len, len - hdr_len, GFP_KERNEL,
				 mad.hdr.base_version);
	if (IS_ERR(buf))
		return buf;

	if (!ib_response_mad(&mad.hdr))
		mad.hdr.tid |= cpu_to_be64((u64)agent->hi_tid << 32);
	if (rmpp)
		mad.rmpp.rmpp_hdr = ((union mad *)buf->mad)->rmpp.rmpp_hdr;
	memcpy(buf->mad, &mad, rmpp ? hdr_len : len);
	for (int i = 0; i < buf->seg_count; i++)
		memset(ib_get_rmpp_segment(buf, i + 1), mark_of(&mad),
		       min(buf->seg_size, buf->data_len - i * buf->seg_size));
	return buf;
}

void op_post(const struct op *op, unsigned int nth)
{
	struct ib_mad_agent *agent = agents[op->agent >= 0xc0 ? op->agent % NR_AGENTS :
		PICK(class_index(op), SMP_AGENT, RMPP_AGENT, RMPP_AGENT, PLAIN_AGENT, PLAIN_AGENT,
		     PLAIN_AGENT)];
	struct send *send = &sends[nr_sends];
	struct ib_mad_send_buf *buf, *bad;
	struct ib_ah *ah;

	if (!agent || nr_sends == MAX_SENDS)
		return;
	ah = create_ah(agent, op);
	if (IS_ERR(ah))
		return;
	buf = create_buf(agent, op, nth);
	if (IS_ERR(buf)) {
		rdma_destroy_ah(ah, 0);
		return;
	}

	buf->ah = ah;
	buf->context[0] = send;
	buf->timeout_ms = timeout_of(op);
	buf->retries = op->timing / 8 % 3;
	*send = (struct send) { buf, buf->timeout_ms };
	if (ib_post_send_mad(buf, &bad)) {
		CHECK(bad == buf);
		send_free(send);
		return;
	}
	nr_sends++;
	may_wait |= timeout_of(op) > INT_MAX;
	totals.solicited += send->solicited;
}

void op_modify(const struct op *op, unsigned int nth)
{
	if (!nr_sends)
		return;
	if (!ib_modify_mad(sends[nr_sends - 1 - (op->tid + nth) % nr_sends].buf, timeout_of(op)))
		may_wait |= timeout_of(op) > INT_MAX;
}
