// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life and the states of QP0 and QP1.  There are no other QPs. */
#include <linux/slab.h>

#include "device.h"

static int check_init_attr(struct ib_device *ibdev, const struct ib_qp_init_attr *attr)
{
	const struct ib_qp_cap *cap = &attr->cap;

	if ((attr->qp_type != IB_QPT_SMI && attr->qp_type != IB_QPT_GSI) ||
	    attr->create_flags || attr->srq)
		return -EOPNOTSUPP;
	if (!rdma_is_port_valid(ibdev, attr->port_num) ||
	    !cap->max_send_wr || cap->max_send_wr > VFAB_MAX_WR ||
	    !cap->max_recv_wr || cap->max_recv_wr > VFAB_MAX_WR ||
	    cap->max_send_sge > VFAB_MAX_SEND_SGE || cap->max_recv_sge > 1 ||
	    cap->max_inline_data)
		return -EINVAL;
	if (attr->qp_type == IB_QPT_SMI && !rdma_cap_ib_smi(ibdev, attr->port_num))
		return -EINVAL;
	return 0;
}

static int attach(struct vfab_qp *qp)
{
	struct vfab_qp **slot = &qp->port->qp[qp->ibqp.qp_num];
	int ret = 0;

	spin_lock_irq(&vfab_lock);
	if (*slot)
		ret = -EBUSY;
	else
		*slot = qp;
	spin_unlock_irq(&vfab_lock);
	return ret;
}

static void free_rings(struct vfab_qp *qp)
{
	kvfree(qp->held);
	kvfree(qp->rq);
}

static void report_fatal(struct irq_work *irq)
{
	struct ib_qp *ibqp = &container_of(irq, struct vfab_qp, fatal_irq)->ibqp;
	struct ib_event event = {
		.device = ibqp->device,
		.element.qp = ibqp,
		.event = IB_EVENT_QP_FATAL,
	};

	if (ibqp->event_handler)
		ibqp->event_handler(&event, ibqp->qp_context);
}

static int vfab_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
			  struct ib_udata *udata)
{
	struct vfab_qp *qp = to_vqp(ibqp);
	int ret;

	ret = check_init_attr(ibqp->device, attr);
	if (ret)
		return ret;
	qp->dev = to_vdev(ibqp->device);
	if (vfab_call_fails(qp->dev, VFAB_CALL_CREATE_QP))
		return -ENOMEM;

	ibqp->qp_num = attr->qp_type == IB_QPT_GSI;
	qp->port = &qp->dev->node->ports[attr->port_num];
	qp->state = IB_QPS_RESET;
	qp->cap = attr->cap;
	qp->signal_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR;
	spin_lock_init(&qp->rq_lock);
	init_irq_work(&qp->fatal_irq, report_fatal);
	compat_hrtimer_setup(&qp->held_timer, vfab_held_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);

	qp->held_mask = roundup_pow_of_two(qp->cap.max_send_wr) - 1;
	qp->held = kvcalloc(qp->held_mask + 1, sizeof(*qp->held), GFP_KERNEL);
	qp->rq_mask = roundup_pow_of_two(qp->cap.max_recv_wr) - 1;
	qp->rq = kvcalloc(qp->rq_mask + 1, sizeof(*qp->rq), GFP_KERNEL);
	ret = qp->held && qp->rq ? attach(qp) : -ENOMEM;
	if (ret)
		free_rings(qp);
	return ret;
}

static void set_state(struct vfab_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&vfab_lock);

	/* Either this sees a new receive or vfab_post_recv() sees the error. */
	smp_store_mb(qp->state, state);
	if (state == IB_QPS_ERR) {
		vfab_flush_recvs(qp);
		vfab_release_sends(qp);
	} else if (state == IB_QPS_RESET) {
		qp->held_tail = qp->held_head;
		qp->unsignalled = 0;
		WRITE_ONCE(qp->rq_tail, READ_ONCE(qp->rq_head));
	}
}

/* The part of a reset that cannot be done under vfab_lock. */
static void finish_reset(struct vfab_qp *qp)
{
	hrtimer_cancel(&qp->held_timer);
	vfab_cq_purge(to_vcq(qp->ibqp.send_cq), qp);
	vfab_cq_purge(to_vcq(qp->ibqp.recv_cq), qp);
	WRITE_ONCE(qp->sq_freed, READ_ONCE(qp->sq_posted));
}

static bool modify_valid(const struct vfab_qp *qp, const struct ib_qp_attr *attr,
			 int mask, enum ib_qp_state next)
{
	/* A QP in error stays there, whatever its owner takes its state for. */
	bool believe = mask & IB_QP_CUR_STATE && qp->state != IB_QPS_ERR &&
		       qp->state != IB_QPS_RESET;

	if (mask & IB_QP_PKEY_INDEX && attr->pkey_index >= VFAB_PKEYS)
		return false;
	return next != IB_QPS_SQD &&
	       ib_modify_qp_is_ok(believe ? attr->cur_qp_state : qp->state, next,
				  qp->ibqp.qp_type, mask);
}

static int vfab_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	struct vfab_qp *qp = to_vqp(ibqp);
	enum ib_qp_state next;
	bool valid;

	might_sleep();
	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	if (vfab_call_fails(qp->dev, VFAB_CALL_MODIFY_QP))
		return -EIO;

	spin_lock_irq(&vfab_lock);
	next = mask & IB_QP_STATE ? attr->qp_state : qp->state;
	valid = modify_valid(qp, attr, mask, next);
	if (valid) {
		if (mask & IB_QP_QKEY)
			qp->qkey = attr->qkey;
		set_state(qp, next);
	}
	spin_unlock_irq(&vfab_lock);

	if (valid && next == IB_QPS_RESET)
		finish_reset(qp);
	return valid ? 0 : -EINVAL;
}

static int vfab_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_qp_init_attr *init_attr)
{
	struct vfab_qp *qp = to_vqp(ibqp);

	*attr = (struct ib_qp_attr) {
		.qp_state = READ_ONCE(qp->state),
		.qkey = qp->qkey,
		.cap = qp->cap,
		.port_num = qp->port->num,
	};
	attr->cur_qp_state = attr->qp_state;
	*init_attr = (struct ib_qp_init_attr) {
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.cap = qp->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = qp->port->num,
	};
	return 0;
}

static int vfab_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct vfab_qp *qp = to_vqp(ibqp);

	spin_lock_irq(&vfab_lock);
	set_state(qp, IB_QPS_RESET);
	qp->port->qp[ibqp->qp_num] = NULL;
	spin_unlock_irq(&vfab_lock);

	irq_work_sync(&qp->fatal_irq);
	finish_reset(qp);
	free_rings(qp);
	return 0;
}

/* A fault of the hardware puts the QP in the error state. */
void vfab_qp_break(struct vfab_qp *qp)
{
	set_state(qp, IB_QPS_ERR);
	irq_work_queue(&qp->fatal_irq);
}

const struct ib_device_ops vfab_qp_ops = {
	.create_qp = vfab_create_qp,
	.destroy_qp = vfab_destroy_qp,
	.modify_qp = vfab_modify_qp,
	.post_recv = vfab_post_recv,
	.post_send = vfab_post_send,
	.query_qp = vfab_query_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, vfab_qp, ibqp),
};
