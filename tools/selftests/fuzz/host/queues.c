// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The mock device's QPs and CQs, and the wire behind them. */
#include "fuzz.h"

#define QUEUE_SIZE	256
#define NR_REMEMBERED	4

#define FIFO(type)	struct { unsigned int in, out; type slots[QUEUE_SIZE]; }
#define fifo_len(fifo)	((fifo)->in - (fifo)->out)
#define fifo_push(fifo)	(&(fifo)->slots[(fifo)->in++ % QUEUE_SIZE])
#define fifo_pop(fifo)	(&(fifo)->slots[(fifo)->out++ % QUEUE_SIZE])

struct request {
	u64 id;
	void *buf;
	u32 len;
	struct ib_ah *ah;
};

/* These are too large to allocate for each input. They count as objects all the same. */
static struct mock_cq {
	FIFO(struct ib_wc) wcs;
	struct ib_cq cq;
	bool armed;
} cqs[4];

static struct mock_qp {
	FIFO(struct request) sends, recvs;
	struct ib_qp qp;
	struct ib_qp_cap cap;
	enum ib_qp_state state;
} qps[2];

static struct {
	unsigned int nr_cqs;
	bool one_cq;
	bool fail_send;
	u64 send_delay_ns;
	unsigned int nr_sent;
	u8 sent[NR_REMEMBERED][FREE_BYTES];
} hw;

static struct mock_cq *to_mock_cq(struct ib_cq *cq)
{
	return container_of(cq, struct mock_cq, cq);
}

static struct mock_qp *to_mock_qp(struct ib_qp *qp)
{
	return container_of(qp, struct mock_qp, qp);
}

static void cq_interrupt(void *key)
{
	struct ib_cq *cq = key;

	if (cq->comp_handler)
		cq->comp_handler(cq, cq->cq_context);
}

static void cq_add(struct ib_cq *ib_cq, const struct ib_wc *wc)
{
	struct mock_cq *cq = to_mock_cq(ib_cq);

	CHECK(fifo_len(&cq->wcs) < QUEUE_SIZE);
	*fifo_push(&cq->wcs) = *wc;
	if (cq->armed)
		job_add(ib_cq, cq_interrupt, JOB_HARDIRQ, 0);
	cq->armed = false;
}

static int poll_cq(struct ib_cq *ib_cq, int room, struct ib_wc *wcs)
{
	struct mock_cq *cq = to_mock_cq(ib_cq);
	int n;

	for (n = 0; n < room && fifo_len(&cq->wcs); n++)
		wcs[n] = *fifo_pop(&cq->wcs);
	return n;
}

static int req_notify_cq(struct ib_cq *ib_cq, enum ib_cq_notify_flags flags)
{
	struct mock_cq *cq = to_mock_cq(ib_cq);

	cq->armed = true;
	return flags & IB_CQ_REPORT_MISSED_EVENTS && fifo_len(&cq->wcs);
}

struct ib_cq *__ib_create_cq(struct ib_device *device, ib_comp_handler handler,
			     void (*event_handler)(struct ib_event *, void *), void *context,
			     const struct ib_cq_init_attr *attr, const char *caller)
{
	struct mock_cq *cq = &cqs[hw.nr_cqs++];

	if (fault_strikes())
		return ERR_PTR(-ENOMEM);
	cq->cq = (struct ib_cq) { device, .comp_handler = handler, .cq_context = context };
	cq->armed = false;
	cq->wcs.out = cq->wcs.in;
	live_objects++;
	return &cq->cq;
}

int ib_destroy_cq_user(struct ib_cq *cq, struct ib_udata *udata)
{
	cq->comp_handler = NULL;
	live_objects--;
	return 0;
}

/* The buffer and the address handle are read only now, so they must have lasted. */
static void transmit(void *key)
{
	struct mock_qp *qp = key;

	while (fifo_len(&qp->sends)) {
		struct request *send = fifo_pop(&qp->sends);
		struct ib_wc wc = { .wr_id = send->id, .qp = &qp->qp };

		if (qp->state != IB_QPS_RTS) {
			wc.status = IB_WC_WR_FLUSH_ERR;
		} else if (hw.fail_send) {
			wc.status = IB_WC_LOC_QP_OP_ERR;
			qp->state = IB_QPS_SQE;
			hw.fail_send = false;
		} else {
			CHECK(send->ah->device == hca);
			mad_check("on the wire", send->buf, send->len);
			memcpy(hw.sent[hw.nr_sent++ % NR_REMEMBERED], send->buf, FREE_BYTES);
			totals.sent++;
		}
		cq_add(hw.one_cq ? qp->qp.recv_cq : qp->qp.send_cq, &wc);
	}
}

static int post_send(struct ib_qp *ib_qp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad)
{
	struct mock_qp *qp = to_mock_qp(ib_qp);
	struct ib_sge *sge = wr->sg_list;

	CHECK(!wr->next && wr->num_sge == 1 && fifo_len(&qp->sends) < qp->cap.max_send_wr);
	CHECK(port_is_opa ? sge->length <= OPA_MGMT_MAD_SIZE : sge->length == IB_MGMT_MAD_SIZE);
	CHECK(qp->state >= IB_QPS_RTS);
	*bad = wr;
	if (fault_strikes())
		return -ENOMEM;

	*fifo_push(&qp->sends) = (struct request) {
		wr->wr_id, ib_virt_dma_to_ptr(sge->addr), sge->length, ud_wr(wr)->ah,
	};
	if (hw.send_delay_ns)
		job_add(qp, transmit, JOB_HARDIRQ, hw.send_delay_ns);
	else
		transmit(qp);
	return 0;
}

static void flush_recvs(struct mock_qp *qp)
{
	while (qp->state == IB_QPS_ERR && fifo_len(&qp->recvs))
		cq_add(qp->qp.recv_cq, &(struct ib_wc) { .wr_id = fifo_pop(&qp->recvs)->id,
							  .status = IB_WC_WR_FLUSH_ERR });
}

static int post_recv(struct ib_qp *ib_qp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad)
{
	struct mock_qp *qp = to_mock_qp(ib_qp);

	*bad = wr;
	if (fault_strikes())
		return -ENOMEM;
	for (; wr; wr = wr->next) {
		CHECK(fifo_len(&qp->recvs) < qp->cap.max_recv_wr);
		*fifo_push(&qp->recvs) = (struct request) {
			wr->wr_id, ib_virt_dma_to_ptr(wr->sg_list->addr), wr->sg_list->length,
		};
	}
	flush_recvs(qp);
	return 0;
}

static void qp_move(struct mock_qp *qp, enum ib_qp_state state)
{
	qp->state = state;
	if (state == IB_QPS_RESET) {
		qp->sends.out = qp->sends.in;
		qp->recvs.out = qp->recvs.in;
	}
	flush_recvs(qp);
}

int ib_modify_qp(struct ib_qp *ib_qp, struct ib_qp_attr *attr, int mask)
{
	struct mock_qp *qp = to_mock_qp(ib_qp);

	might_sleep();
	if (fault_strikes() || (mask & IB_QP_CUR_STATE && attr->cur_qp_state != qp->state))
		return -EINVAL;
	qp_move(qp, attr->qp_state);
	return 0;
}

struct ib_qp *ib_create_qp_kernel(struct ib_pd *pd, struct ib_qp_init_attr *attr,
				  const char *caller)
{
	struct mock_qp *qp = &qps[attr->qp_type == IB_QPT_GSI];

	if (fault_strikes())
		return ERR_PTR(-ENOMEM);
	qp->qp = (struct ib_qp) {
		.device = hca, .pd = pd, .send_cq = attr->send_cq, .recv_cq = attr->recv_cq,
		.event_handler = attr->event_handler, .qp_context = attr->qp_context,
		.qp_num = qp - qps, .qp_type = attr->qp_type,
	};
	qp->cap = attr->cap;
	live_objects++;
	return &qp->qp;
}

int ib_destroy_qp_user(struct ib_qp *qp, struct ib_udata *udata)
{
	qp_move(to_mock_qp(qp), IB_QPS_RESET);
	live_objects--;
	return 0;
}

void queues_init(bool one_cq)
{
	hw = (typeof(hw)) { .one_cq = one_cq };
	hca->ops.post_send = post_send;
	hca->ops.post_recv = post_recv;
	hca->ops.poll_cq = poll_cq;
	hca->ops.req_notify_cq = req_notify_cq;
}

/* What the packet leaves of the buffer is poison, as if an earlier one had been there. */
static void receive(const union mad *mad, size_t len, const struct op *op)
{
	bool is_smp = mad->hdr.mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE ||
		      mad->hdr.mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED;
	struct mock_qp *qp = &qps[!is_smp ^ (op->address == 0xff)];
	struct request *recv;
	struct ib_wc wc;

	if (qp->state < IB_QPS_RTR || !fifo_len(&qp->recvs))
		return;
	recv = fifo_pop(&qp->recvs);
	wc = (struct ib_wc) {
		.wr_id = recv->id,
		.status = op->address == 0xfe ? IB_WC_LOC_LEN_ERR : IB_WC_SUCCESS,
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(struct ib_grh) + len,
		.qp = &qp->qp,
		.src_qp = op->address >= 0xf0 ? op->address : !is_smp,
		.slid = peer_of(op),
		.dlid_path_bits = path_bits_of(op),
		.port_num = hca->is_switch ? 1 + op->agent % 2 : port_num,
	};

	CHECK(wc.byte_len <= recv->len);
	memset(recv->buf, POISON, recv->len);
	memcpy(recv->buf + sizeof(struct ib_grh), mad, len);
	if (is_global(op)) {
		wc.wc_flags = IB_WC_GRH | (op->agent & 2 ? IB_WC_WITH_NETWORK_HDR_TYPE : 0);
		*(struct ib_grh *)recv->buf = (struct ib_grh) {
			.version_tclass_flow = cpu_to_be32((op->agent & 4 ? 4 : 6) << 28),
			.sgid.raw[15] = wc.slid,
			.dgid.raw[15] = port_gid.gid.raw[15] + wc.dlid_path_bits,
		};
	}
	cq_add(qp->qp.recv_cq, &wc);
	totals.received++;
}

void op_inject(const struct op *op, unsigned int nth)
{
	static union mad mad;

	receive(&mad, mad_make(&mad, op, nth), op);
}

void op_answer(const struct op *op, unsigned int nth)
{
	static u8 asked[FREE_BYTES];
	static union mad mad;

	if (!hw.nr_sent)
		return;
	if (!nth)
		memcpy(asked, hw.sent[(hw.nr_sent - 1 - op->class % min(hw.nr_sent, NR_REMEMBERED)) %
				      NR_REMEMBERED], FREE_BYTES);
	receive(&mad, mad_make_answer(&mad, asked, op, nth), op);
}

void op_upset_driver(const struct op *op, unsigned int nth)
{
	struct mock_qp *qp = &qps[op->agent % 2];

	switch (op->method % 3) {
	case 0:
		hw.send_delay_ns = PICK(op->timing, 0, 10, 500, 30000, 120000) * NSEC_PER_USEC;
		break;
	case 1:
		hw.fail_send = true;
		break;
	default:
		if (qp->state < IB_QPS_RTS)
			break;
		qp_move(qp, IB_QPS_ERR);
		if (op->attr & 1)
			qp->qp.event_handler(&(struct ib_event) { .event = IB_EVENT_QP_FATAL },
					     qp->qp.qp_context);
	}
}
