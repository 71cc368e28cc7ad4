// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A port's QP0 or QP1: making and destroying it and its verbs objects. */
#include "mad_core.h"

static int mad_qp_create_verbs(struct mad_qp *qp)
{
	struct ib_device *device = qp->port->device;
	struct ib_cq_init_attr cq_attr = { .cqe = mad_send_queue_size };
	struct ib_qp_init_attr attr = {
		.event_handler = mad_qp_event,
		.qp_context = qp,
		.cap.max_send_wr = mad_send_queue_size,
		.cap.max_recv_wr = mad_recv_queue_size,
		.cap.max_send_sge = 1,
		.cap.max_recv_sge = 1,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = qp->qpn ? IB_QPT_GSI : IB_QPT_SMI,
		.port_num = qp->port->num,
	};
	struct ib_qp *ibqp;

	attr.send_cq = ib_create_cq(device, mad_send_cq_event, NULL, qp, &cq_attr);
	if (IS_ERR(attr.send_cq))
		return PTR_ERR(attr.send_cq);
	qp->sq.cq = attr.send_cq;

	cq_attr.cqe = mad_recv_queue_size;
	attr.recv_cq = ib_create_cq(device, mad_recv_cq_event, NULL, qp, &cq_attr);
	if (IS_ERR(attr.recv_cq))
		return PTR_ERR(attr.recv_cq);
	qp->rq.cq = attr.recv_cq;

	ibqp = ib_create_qp(qp->port->pd, &attr);
	if (IS_ERR(ibqp))
		return PTR_ERR(ibqp);
	qp->ibqp = ibqp;
	return 0;
}

/* Also undoes a mad_qp_create() that got only part of the way. */
void mad_qp_destroy(struct mad_qp *qp)
{
	if (qp->replier) {
		mad_qp_close(qp);
		ib_unregister_mad_agent(&qp->replier->pub);
	}
	WARN_ON(memchr_inv(qp->index, 0, sizeof(qp->index)) || !hash_empty(qp->claims));

	timer_delete_sync(&qp->lazy_timer);
	mad_timers_stop(qp);
	if (qp->ibqp)
		ib_destroy_qp(qp->ibqp);
	if (qp->rq.cq)
		ib_destroy_cq(qp->rq.cq);
	if (qp->sq.cq)
		ib_destroy_cq(qp->sq.cq);
	irq_work_sync(&qp->irq_work);
	tasklet_kill(&qp->tasklet);

	mad_rq_free(qp);
	mad_sq_free(qp);
	mad_lane_destroy(&qp->lane);
	kfree(qp);
}

struct mad_qp *mad_qp_create(struct mad_port *port, u8 qpn)
{
	/* hfi1 and qib may post a trap on QP0 from inside a send on QP1. */
	static struct lock_class_key lock_keys[2];
	struct mad_qp *qp;
	int ret;

	qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	if (!qp)
		return ERR_PTR(-ENOMEM);

	spin_lock_init(&qp->lock);
	lockdep_set_class(&qp->lock, &lock_keys[qpn]);
	qp->state = MAD_QP_CLOSED;
	qp->qpn = qpn;
	qp->port = port;
	mad_events_init(qp);
	mad_timers_init(qp);
	mad_lane_init(&qp->lane, NULL);

	ret = mad_lane_attach(&qp->lane, port, NULL) ?:
	      mad_lane_start_thread(&qp->lane, qpn) ?:
	      mad_sq_alloc(qp) ?:
	      mad_rq_alloc(qp) ?:
	      mad_qp_create_verbs(qp) ?:
	      mad_qp_start(qp);
	if (ret) {
		mad_qp_destroy(qp);
		return ERR_PTR(ret);
	}
	return qp;
}
