// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion queues and their interrupts.  An armed CQ raises one event, for
 * the next completion that is added; an unarmed one raises none.
 */
#include <linux/slab.h>

#include "device.h"

/*
 * The wire's timer is an interrupt already.  The events that it causes are
 * gathered here and handled as it ends, which saves a second interrupt.
 */
static bool batching;
static struct vfab_cq *batch;

static u32 cq_option(const struct vfab_cq *cq, enum vfab_option option)
{
	return vfab_option(to_vdev(cq->ibcq.device), option);
}

/* The verbs promise that one CQ's handler never runs twice at once. */
static __always_inline void handle_event(struct vfab_cq *cq)
{
	if (atomic_inc_return(&cq->events) > 1)
		return;
	do {
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	} while (atomic_dec_return(&cq->events));
}

static noinline void hand_over(struct vfab_cq *cq, enum vfab_cq_context context)
{
	unsigned long flags;

	if (context == VFAB_CQ_SOFTIRQ) {
		hrtimer_start(&cq->softirq, 0, HRTIMER_MODE_REL_SOFT);
	} else if (context == VFAB_CQ_PROCESS) {
		queue_work(system_highpri_wq, &cq->work);
	} else {
		spin_lock_irqsave(&cq->lock, flags);
		handle_event(cq);
		spin_unlock_irqrestore(&cq->lock, flags);
	}
}

static __always_inline void interrupt(struct vfab_cq *cq)
{
	enum vfab_cq_context context = cq_option(cq, VFAB_OPT_CQ_CONTEXT);

	if (likely(context == VFAB_CQ_HARDIRQ))
		handle_event(cq);
	else
		hand_over(cq, context);
}

static void cq_irq(struct irq_work *irq)
{
	interrupt(container_of(irq, struct vfab_cq, irq));
}

static enum hrtimer_restart cq_delay_over(struct hrtimer *timer)
{
	interrupt(container_of(timer, struct vfab_cq, delay));
	return HRTIMER_NORESTART;
}

static enum hrtimer_restart cq_softirq(struct hrtimer *timer)
{
	handle_event(container_of(timer, struct vfab_cq, softirq));
	return HRTIMER_NORESTART;
}

static void cq_work(struct work_struct *work)
{
	handle_event(container_of(work, struct vfab_cq, work));
}

void vfab_cq_batch_begin(void)
{
	batching = true;
}

struct vfab_cq *vfab_cq_batch_end(void)
{
	struct vfab_cq *first = batch;

	batching = false;
	batch = NULL;
	return first;
}

void vfab_cq_batch_fire(struct vfab_cq *cq)
{
	struct vfab_cq *next;

	for (; cq; cq = next) {
		next = cq->batch_next;
		interrupt(cq);
		/* Pairs with vfab_destroy_cq(), which may now free it. */
		smp_store_release(&cq->batched, false);
	}
}

void vfab_cq_raise(struct vfab_cq *cq)
{
	u32 delay_us = cq_option(cq, VFAB_OPT_CQ_DELAY_US);

	vfab_count(to_vdev(cq->ibcq.device), VFAB_STAT_CQ_EVENTS);
	if (delay_us) {
		if (!hrtimer_is_queued(&cq->delay))
			hrtimer_start(&cq->delay, (u64)delay_us * NSEC_PER_USEC, HRTIMER_MODE_REL);
	} else if (!batching) {
		irq_work_queue(&cq->irq);
	} else if (!cq->batched) {
		cq->batched = true;
		cq->batch_next = batch;
		batch = cq;
	}
}

void vfab_cq_overrun(struct vfab_cq *cq)
{
	vfab_count(to_vdev(cq->ibcq.device), VFAB_STAT_CQ_OVERRUNS);
	dev_err_ratelimited(&cq->ibcq.device->dev, "CQ overrun: a completion is lost\n");
}

/* Voids the entries of a QP that can add no more. */
void vfab_cq_purge(struct vfab_cq *cq, struct vfab_qp *qp)
{
	unsigned long flags;
	u32 i, head;

	spin_lock_irqsave(&cq->lock, flags);
	/* Pairs with vfab_cq_commit(). */
	head = smp_load_acquire(&cq->head);
	for (i = cq->tail; i != head; i++)
		if (cq->ring[i & cq->mask].qp == qp)
			cq->ring[i & cq->mask].qp = NULL;
	spin_unlock_irqrestore(&cq->lock, flags);
}

static void fill_wc(struct ib_wc *wc, const struct vfab_cqe *cqe)
{
	struct vfab_qp *qp = cqe->qp;

	wc->wr_id = cqe->wr_id;
	wc->status = cqe->status;
	wc->vendor_err = 0;
	wc->qp = &qp->ibqp;
	if (cqe->send_slots) {
		wc->opcode = IB_WC_SEND;
		wc->wc_flags = 0;
		WRITE_ONCE(qp->sq_freed, qp->sq_freed + cqe->send_slots);
		return;
	}
	wc->opcode = IB_WC_RECV;
	wc->wc_flags = cqe->grh ? IB_WC_GRH : 0;
	wc->byte_len = cqe->byte_len;
	wc->src_qp = cqe->src_qp;
	wc->slid = cqe->slid;
	wc->pkey_index = cqe->pkey_index;
	wc->sl = cqe->sl;
	wc->dlid_path_bits = cqe->path_bits;
	wc->port_num = cqe->port;
}

static bool cq_empty(const struct vfab_cq *cq)
{
	return READ_ONCE(cq->head) == READ_ONCE(cq->tail);
}

static noinline int poll_entries(struct vfab_cq *cq, int num_entries, struct ib_wc *wc)
{
	unsigned long flags;
	u32 tail, head;
	int n = 0;

	spin_lock_irqsave(&cq->lock, flags);
	/* Pairs with vfab_cq_commit(). */
	head = smp_load_acquire(&cq->head);
	for (tail = cq->tail; tail != head && n < num_entries; tail++) {
		const struct vfab_cqe *cqe = &cq->ring[tail & cq->mask];

		if (cqe->qp)
			fill_wc(&wc[n++], cqe);
	}
	/* Pairs with vfab_cq_next(). */
	smp_store_release(&cq->tail, tail);
	spin_unlock_irqrestore(&cq->lock, flags);
	return n;
}

static int vfab_poll_cq(struct ib_cq *ibcq, int num_entries, struct ib_wc *wc)
{
	return cq_empty(to_vcq(ibcq)) ? 0 : poll_entries(to_vcq(ibcq), num_entries, wc);
}

static int arm(struct vfab_cq *cq, enum ib_cq_notify_flags notify)
{
	/* Either this sees the new entry or vfab_cq_commit() sees the CQ armed. */
	smp_store_mb(cq->armed, 1);
	return notify & IB_CQ_REPORT_MISSED_EVENTS && !cq_empty(cq);
}

/* As with Soft RoCE, this makes arming from the handler a deadlock. */
static noinline int arm_locked(struct vfab_cq *cq, enum ib_cq_notify_flags notify)
{
	unsigned long flags;
	int ret;

	spin_lock_irqsave(&cq->lock, flags);
	ret = arm(cq, notify);
	spin_unlock_irqrestore(&cq->lock, flags);
	return ret;
}

static int vfab_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	struct vfab_cq *cq = to_vcq(ibcq);

	if (unlikely(!ibcq->comp_handler))
		return -EINVAL;
	if (unlikely(cq_option(cq, VFAB_OPT_CQ_CONTEXT) == VFAB_CQ_LOCKED))
		return arm_locked(cq, notify);
	return arm(cq, notify);
}

static int vfab_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			  COMPAT_CREATE_CQ_TAIL)
{
	struct vfab_cq *cq = to_vcq(ibcq);

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > VFAB_MAX_CQE ||
	    attr->comp_vector >= ibcq->device->num_comp_vectors)
		return -EINVAL;
	if (vfab_call_fails(to_vdev(ibcq->device), VFAB_CALL_CREATE_CQ))
		return -ENOMEM;

	cq->mask = roundup_pow_of_two(attr->cqe) - 1;
	cq->ring = kvcalloc(cq->mask + 1, sizeof(*cq->ring), GFP_KERNEL);
	if (!cq->ring)
		return -ENOMEM;
	ibcq->cqe = attr->cqe;
	spin_lock_init(&cq->lock);
	init_irq_work(&cq->irq, cq_irq);
	compat_hrtimer_setup(&cq->delay, cq_delay_over, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	compat_hrtimer_setup(&cq->softirq, cq_softirq, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
	INIT_WORK(&cq->work, cq_work);
	return 0;
}

/* No QP is left to raise an event.  Each stage is stopped before the next. */
static int vfab_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct vfab_cq *cq = to_vcq(ibcq);

	smp_cond_load_acquire(&cq->batched, !VAL);
	irq_work_sync(&cq->irq);
	hrtimer_cancel(&cq->delay);
	hrtimer_cancel(&cq->softirq);
	cancel_work_sync(&cq->work);
	kvfree(cq->ring);
	return 0;
}

const struct ib_device_ops vfab_cq_ops = {
	.create_cq = vfab_create_cq,
	.destroy_cq = vfab_destroy_cq,
	.poll_cq = vfab_poll_cq,
	.req_notify_cq = vfab_req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, vfab_cq, ibcq),
};
