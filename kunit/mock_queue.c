// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The mock device's QPs and CQs. They hold the layer to what real ones need: no
 * queue overflows, and a buffer stays as it is until its send has completed.
 */
#include <linux/irq_work.h>
#include <linux/jhash.h>

#include "mock.h"

/* One work request, from its post until its completion is polled. */
struct mock_wr {
	struct list_head list;
	struct mock_queue *queue;
	struct ib_wc wc;
	struct ib_sge sge[2];
	u32 hash;		/* of a send's bytes */
};

struct mock_cq {
	struct ib_cq ib;
	struct irq_work event;
	struct list_head completed;
	int count;
	bool armed;
};

/* An entry is spare again only when its completion has been polled. */
struct mock_queue {
	struct mock_wr *entries;
	struct list_head spare;
	struct list_head posted;
};

struct mock_qp {
	struct ib_qp ib;
	struct ib_qp_attr attr;
	struct mock_queue sq, rq;
	bool signal_all;
};

static struct mock_cq *to_mock_cq(struct ib_cq *cq)
{
	return container_of(cq, struct mock_cq, ib);
}

static struct mock_qp *to_mock_qp(struct ib_qp *qp)
{
	return container_of(qp, struct mock_qp, ib);
}

static int violate(struct mock_device *mock, const char *rule)
{
	mock->violation = mock->violation ?: rule;
	return -EINVAL;
}

static void *sge_address(const struct ib_sge *sge)
{
	return (void *)(uintptr_t)sge->addr;
}

static u32 hash_send(const struct mock_wr *wr)
{
	return jhash(sge_address(&wr->sge[1]), wr->sge[1].length,
		     jhash(sge_address(&wr->sge[0]), wr->sge[0].length, 0));
}

static void mock_cq_event(struct irq_work *work)
{
	struct ib_cq *cq = &container_of(work, struct mock_cq, event)->ib;

	cq->comp_handler(cq, cq->cq_context);
}

/* Completes the oldest work request of @queue, if there is one. */
static bool complete_wr(struct mock_qp *qp, struct mock_queue *queue, enum ib_wc_status status)
{
	struct mock_wr *wr = list_first_entry_or_null(&queue->posted, struct mock_wr, list);
	struct mock_cq *cq = to_mock_cq(queue == &qp->sq ? qp->ib.send_cq : qp->ib.recv_cq);
	struct mock_device *mock = to_mock(qp->ib.device);

	lockdep_assert_held(&mock->lock);

	if (!wr)
		return false;
	if (queue == &qp->sq && hash_send(wr) != wr->hash)
		violate(mock, "a buffer changed while it was being sent");
	wr->wc.status = status;
	if (status != IB_WC_SUCCESS && status != IB_WC_WR_FLUSH_ERR)
		wr->wc.vendor_err = MOCK_VENDOR_ERR;
	list_move_tail(&wr->list, &cq->completed);
	if (++cq->count > cq->ib.cqe)
		violate(mock, "a CQ overflowed");
	if (cq->armed) {
		cq->armed = false;
		irq_work_queue(&cq->event);
	}
	return true;
}

/* Completes whatever the QP's state or the test's wishes do not keep waiting. */
static void run_qp(struct mock_qp *qp)
{
	enum ib_qp_state state = qp->attr.qp_state;
	bool stopped = state == IB_QPS_SQE || state == IB_QPS_ERR;

	if (stopped || !to_mock(qp->ib.device)->hold_sends)
		while (complete_wr(qp, &qp->sq, stopped ? IB_WC_WR_FLUSH_ERR : IB_WC_SUCCESS))
			;
	if (state == IB_QPS_ERR)
		while (complete_wr(qp, &qp->rq, IB_WC_WR_FLUSH_ERR))
			;
}

static int mock_create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
			  COMPAT_CREATE_CQ_TAIL)
{
	struct mock_cq *cq = to_mock_cq(ib);

	ib->cqe = attr->cqe;
	INIT_LIST_HEAD(&cq->completed);
	init_irq_work(&cq->event, mock_cq_event);
	atomic_inc(&to_mock(ib->device)->objects);
	return 0;
}

static int mock_destroy_cq(struct ib_cq *cq, struct ib_udata *udata)
{
	irq_work_sync(&to_mock_cq(cq)->event);
	atomic_dec(&to_mock(cq->device)->objects);
	return 0;
}

static int mock_poll_cq(struct ib_cq *ib, int budget, struct ib_wc *wc)
{
	struct mock_cq *cq = to_mock_cq(ib);
	int n;

	guard(spinlock_irqsave)(&to_mock(ib->device)->lock);
	for (n = 0; n < budget && cq->count; n++, cq->count--) {
		struct mock_wr *wr = list_first_entry(&cq->completed, struct mock_wr, list);

		wc[n] = wr->wc;
		/* Of a failed completion, drivers fill in only the id, QP and status. */
		if (wc[n].status != IB_WC_SUCCESS)
			wc[n].opcode = IB_WC_BIND_MW;
		list_move(&wr->list, &wr->queue->spare);
	}
	return n;
}

static int mock_req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags)
{
	struct mock_cq *cq = to_mock_cq(ib);

	guard(spinlock_irqsave)(&to_mock(ib->device)->lock);
	cq->armed = true;
	return (flags & IB_CQ_REPORT_MISSED_EVENTS) && cq->count;
}

static struct mock_qp **qp_slot(struct ib_qp *qp)
{
	return &to_mock(qp->device)->qps[qp->port][qp->qp_num];
}

static void init_queue(struct mock_queue *queue, u32 size)
{
	queue->entries = kvcalloc(size, sizeof(*queue->entries), GFP_KERNEL);
	INIT_LIST_HEAD(&queue->spare);
	INIT_LIST_HEAD(&queue->posted);
	while (queue->entries && size--)
		list_add(&queue->entries[size].list, &queue->spare);
}

static void free_queues(struct mock_qp *qp)
{
	kvfree(qp->sq.entries);
	kvfree(qp->rq.entries);
}

static int mock_create_qp(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mock_device *mock = to_mock(ib->device);
	struct mock_qp *qp = to_mock_qp(ib);

	ib->qp_num = init->qp_type == IB_QPT_GSI;
	if (*qp_slot(ib))
		return violate(mock, "a port got a second QP0 or QP1");
	if (init->cap.max_send_sge > 2 || init->cap.max_recv_sge > 1)
		return violate(mock, "a QP has more SGEs than some drivers allow");
	init_queue(&qp->sq, init->cap.max_send_wr);
	init_queue(&qp->rq, init->cap.max_recv_wr);
	if (!qp->sq.entries || !qp->rq.entries) {
		free_queues(qp);
		return -ENOMEM;
	}
	qp->attr.cap = init->cap;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	atomic_inc(&mock->objects);

	guard(spinlock_irqsave)(&mock->lock);
	*qp_slot(ib) = qp;
	return 0;
}

static void discard_queue(struct mock_queue *queue, struct mock_cq *cq)
{
	struct mock_wr *wr, *next;

	list_for_each_entry_safe(wr, next, &cq->completed, list) {
		if (wr->queue == queue) {
			list_move(&wr->list, &queue->spare);
			cq->count--;
		}
	}
	list_splice_init(&queue->posted, &queue->spare);
}

/* Like mlx4 and mlx5, this takes the QP's completions out of its CQs too. */
static void reset_qp(struct mock_qp *qp)
{
	discard_queue(&qp->sq, to_mock_cq(qp->ib.send_cq));
	discard_queue(&qp->rq, to_mock_cq(qp->ib.recv_cq));
}

static int mock_destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	struct mock_device *mock = to_mock(qp->device);

	scoped_guard(spinlock_irqsave, &mock->lock) {
		reset_qp(to_mock_qp(qp));
		*qp_slot(qp) = NULL;
	}
	free_queues(to_mock_qp(qp));
	atomic_dec(&mock->objects);
	return 0;
}

static int mock_modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	struct mock_device *mock = to_mock(ib->device);
	struct mock_qp *qp = to_mock_qp(ib);
	enum ib_qp_state next;

	might_sleep();
	guard(spinlock_irqsave)(&mock->lock);
	next = mask & IB_QP_STATE ? attr->qp_state : qp->attr.qp_state;
	if (!ib_modify_qp_is_ok(qp->attr.qp_state, next, ib->qp_type, mask))
		return -EINVAL;
	qp->attr.qp_state = next;
	if (mask & IB_QP_QKEY)
		qp->attr.qkey = attr->qkey;
	if (mask & IB_QP_PKEY_INDEX)
		qp->attr.pkey_index = attr->pkey_index;
	if (next == IB_QPS_RESET)
		reset_qp(qp);
	run_qp(qp);
	wake_up_all(&mock->changed);
	return 0;
}

static struct mock_wr *queue_wr(struct mock_qp *qp, struct mock_queue *queue, u64 wr_id,
				const struct ib_sge *sge, int num_sge)
{
	struct mock_wr *wr = list_first_entry_or_null(&queue->spare, struct mock_wr, list);

	if (!wr) {
		violate(to_mock(qp->ib.device), "a work queue overflowed");
		return NULL;
	}
	list_del(&wr->list);
	*wr = (struct mock_wr) { .queue = queue };
	wr->wc.wr_id = wr_id;
	wr->wc.qp = &qp->ib;
	wr->wc.opcode = queue == &qp->sq ? IB_WC_SEND : IB_WC_RECV;
	memcpy(wr->sge, sge, num_sge * sizeof(*sge));
	list_add_tail(&wr->list, &queue->posted);
	return wr;
}

static void record_send(struct mock_qp *qp, const struct ib_ud_wr *ud)
{
	struct mock_device *mock = to_mock(qp->ib.device);
	struct mock_send *send = kzalloc(sizeof(*send), GFP_ATOMIC);

	if (!send) {
		violate(mock, "no memory to record a send");
		return;
	}
	send->qpn = qp->ib.qp_num;
	send->remote_qpn = ud->remote_qpn;
	send->remote_qkey = ud->remote_qkey;
	send->pkey_index = ud->pkey_index;
	send->port_num = ud->port_num;
	send->ah = container_of(ud->ah, struct mock_ah, ib)->attr;
	for (int i = 0; i < ud->wr.num_sge; i++) {
		const struct ib_sge *sge = &ud->wr.sg_list[i];

		if (send->len + sge->length > sizeof(send->mad)) {
			violate(mock, "a send is longer than any MAD");
			break;
		}
		memcpy(send->mad + send->len, sge_address(sge), sge->length);
		send->len += sge->length;
	}
	list_add_tail(&send->list, &mock->sent);
}

static int post_one_send(struct mock_qp *qp, const struct ib_send_wr *send)
{
	struct mock_device *mock = to_mock(qp->ib.device);
	bool running = qp->attr.qp_state == IB_QPS_RTS;
	struct mock_wr *wr;

	if (qp->attr.qp_state < IB_QPS_RTS)
		return -EINVAL;
	if (running && send->opcode != IB_WR_SEND)
		return violate(mock, "a work request is not a send");
	if (!qp->signal_all && !(send->send_flags & IB_SEND_SIGNALED))
		return violate(mock, "a send is not signalled");
	if (send->num_sge > qp->attr.cap.max_send_sge)
		return violate(mock, "a send has too many SGEs");
	if (mock->post_errno) {
		if (!mock->posts_allowed)
			return mock->post_errno;
		mock->posts_allowed--;
	}

	wr = queue_wr(qp, &qp->sq, send->wr_id, send->sg_list, send->num_sge);
	if (!wr)
		return -ENOMEM;
	wr->hash = hash_send(wr);
	if (running)
		record_send(qp, ud_wr(send));
	return 0;
}

static int mock_post_send(struct ib_qp *ib, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr)
{
	struct mock_device *mock = to_mock(ib->device);
	int ret = 0;

	guard(spinlock_irqsave)(&mock->lock);
	for (; wr && !ret; wr = wr->next) {
		ret = post_one_send(to_mock_qp(ib), wr);
		if (ret)
			*bad_wr = wr;
	}
	run_qp(to_mock_qp(ib));
	wake_up_all(&mock->changed);
	return ret;
}

static int mock_post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	struct mock_device *mock = to_mock(ib->device);
	struct mock_qp *qp = to_mock_qp(ib);

	guard(spinlock_irqsave)(&mock->lock);
	for (; wr; wr = wr->next) {
		if (wr->num_sge > 1 || qp->attr.qp_state == IB_QPS_RESET ||
		    !queue_wr(qp, &qp->rq, wr->wr_id, wr->sg_list, wr->num_sge)) {
			*bad_wr = wr;
			break;
		}
	}
	run_qp(qp);
	wake_up_all(&mock->changed);
	return wr ? -EINVAL : 0;
}

const struct ib_device_ops mock_queue_ops = {
	.create_cq = mock_create_cq,
	.destroy_cq = mock_destroy_cq,
	.poll_cq = mock_poll_cq,
	.req_notify_cq = mock_req_notify_cq,
	.create_qp = mock_create_qp,
	.modify_qp = mock_modify_qp,
	.destroy_qp = mock_destroy_qp,
	.post_send = mock_post_send,
	.post_recv = mock_post_recv,
	INIT_RDMA_OBJ_SIZE(ib_cq, mock_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, mock_qp, ib),
};

/* Return: the oldest send not yet taken, for the caller to free, or NULL. */
struct mock_send *mock_take_sent(struct mock_device *mock)
{
	struct mock_send *send;

	guard(spinlock_irqsave)(&mock->lock);
	send = list_first_entry_or_null(&mock->sent, struct mock_send, list);
	if (send)
		list_del(&send->list);
	return send;
}

/* Return: false if the QP is not ready, or has no buffer posted. */
bool mock_try_receive(struct mock_device *mock, const struct mock_packet *packet)
{
	bool is_switch = rdma_cap_ib_switch(&mock->ib);
	struct ib_grh *buffer;
	struct mock_qp *qp;
	struct mock_wr *wr;

	guard(spinlock_irqsave)(&mock->lock);
	qp = mock->qps[is_switch ? 0 : packet->port][packet->qpn];
	if (!qp || qp->attr.qp_state < IB_QPS_RTR || list_empty(&qp->rq.posted))
		return false;

	wr = list_first_entry(&qp->rq.posted, struct mock_wr, list);
	if (wr->sge[0].length < sizeof(*buffer) + rdma_max_mad_size(&mock->ib, qp->ib.port)) {
		violate(mock, "a receive buffer is too small");
		return false;
	}
	buffer = sge_address(wr->sge);
	if (packet->grh)
		*buffer = *packet->grh;
	if (packet->byte_len > sizeof(*buffer))
		memcpy(buffer + 1, packet->mad, packet->byte_len - sizeof(*buffer));

	wr->wc.byte_len = packet->byte_len;
	wr->wc.wc_flags = packet->grh ? IB_WC_GRH : 0;
	wr->wc.slid = packet->slid;
	wr->wc.src_qp = packet->src_qp;
	wr->wc.sl = packet->sl;
	wr->wc.dlid_path_bits = packet->path_bits;
	wr->wc.pkey_index = packet->pkey_index;
	/* Only a switch fills this in, so a CA's is made wrong on purpose. */
	wr->wc.port_num = is_switch ? packet->port : 99;
	return complete_wr(qp, &qp->rq, packet->status);
}

/* Completes the oldest send held. An error stops the send queue, as in hardware. */
bool mock_complete_send(struct mock_device *mock, u32 qpn, enum ib_wc_status status)
{
	struct mock_qp *qp;

	guard(spinlock_irqsave)(&mock->lock);
	qp = mock->qps[mock_first_port(mock)][qpn];
	if (!qp || !complete_wr(qp, &qp->sq, status))
		return false;
	if (status != IB_WC_SUCCESS)
		qp->attr.qp_state = IB_QPS_SQE;
	run_qp(qp);
	return true;
}

void mock_release_sends(struct mock_device *mock)
{
	guard(spinlock_irqsave)(&mock->lock);
	mock->hold_sends = false;
	for (int port = 0; port < ARRAY_SIZE(mock->qps); port++)
		for (int qpn = 0; qpn < 2; qpn++)
			if (mock->qps[port][qpn])
				run_qp(mock->qps[port][qpn]);
}

/* Puts the QP in the error state and raises no event, as Soft RoCE does. */
void mock_break_qp(struct mock_device *mock, u32 qpn)
{
	struct mock_qp *qp;

	guard(spinlock_irqsave)(&mock->lock);
	qp = mock->qps[mock_first_port(mock)][qpn];
	qp->attr.qp_state = IB_QPS_ERR;
	run_qp(qp);
}

/* A QP that does not exist reads as one in the reset state. */
void mock_query_qp(struct mock_device *mock, u32 qpn, struct ib_qp_attr *attr)
{
	struct mock_qp *qp;

	guard(spinlock_irqsave)(&mock->lock);
	qp = mock->qps[mock_first_port(mock)][qpn];
	*attr = qp ? qp->attr : (struct ib_qp_attr) {};
}
