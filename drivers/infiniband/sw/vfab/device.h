/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A node as a local ib_device.  fabric.h describes the locks. */
#ifndef VFAB_DEVICE_H
#define VFAB_DEVICE_H

#include <linux/dma-direct.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/platform_device.h>
#include <linux/workqueue.h>

#include "fabric.h"

#define VFAB_MAX_WR		16384
#define VFAB_MAX_CQE		(4 * VFAB_MAX_WR)
#define VFAB_MAX_SEND_SGE	2
#define VFAB_LKEY		0x100

struct vfab_dev {
	struct ib_device ibdev;
	struct vfab_node *node;
	struct platform_device *dma;	/* NULL: addresses are pointers */
	struct vfab_dev_spec spec;	/* written under vfab_lock */
	atomic64_t stats[VFAB_STAT_COUNT];
	bool registered;		/* events may be dispatched */
	bool missed_events;		/* while they could not */
	struct mutex trap_mutex;	/* guards @trap_agents */
	struct ib_mad_agent **trap_agents;	/* by port; NULL until needed */
};

struct vfab_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr;
	union ib_gid sgid;
};

struct vfab_cqe {
	u64 wr_id;
	struct vfab_qp *qp;		/* NULL once the QP is reset */
	u32 src_qp;
	u16 byte_len;
	u16 slid;
	u16 pkey_index;
	u16 send_slots;			/* that it frees; 0 for a receive */
	u8 status;
	u8 sl;
	u8 path_bits;
	u8 port;
	bool grh;
};

struct vfab_cq {
	struct ib_cq ibcq;
	struct vfab_cqe *ring;
	u32 mask;
	u32 head;			/* next to fill */
	u32 tail;			/* next to poll */
	spinlock_t lock;		/* guards @tail */
	int armed;
	atomic_t events;		/* not yet through the handler */
	struct irq_work irq;
	struct hrtimer delay;
	struct hrtimer softirq;
	struct work_struct work;
	struct vfab_cq *batch_next;
	bool batched;
};

struct vfab_recv {
	u64 wr_id;
	u64 addr;
	u32 length;
	u32 lkey;
};

/* A send that has left, and whose completion is held back. */
struct vfab_held {
	u64 wr_id;
	ktime_t due;
	u16 slots;
	u8 status;
};

struct vfab_qp {
	struct ib_qp ibqp;
	struct vfab_dev *dev;
	struct vfab_port *port;
	enum ib_qp_state state;
	u32 qkey;
	struct ib_qp_cap cap;
	bool signal_all;
	struct irq_work fatal_irq;

	u32 sq_posted;
	u32 sq_freed;			/* under the send CQ's lock */
	u16 unsignalled;
	struct vfab_held *held;
	u32 held_mask;
	u32 held_head;
	u32 held_tail;
	struct hrtimer held_timer;

	spinlock_t rq_lock;		/* guards @rq_head */
	struct vfab_recv *rq;
	u32 rq_mask;
	u32 rq_head;
	u32 rq_tail;
};

#define to_vdev(p)	container_of(p, struct vfab_dev, ibdev)
#define to_vah(p)	container_of(p, struct vfab_ah, ibah)
#define to_vcq(p)	container_of(p, struct vfab_cq, ibcq)
#define to_vqp(p)	container_of(p, struct vfab_qp, ibqp)

static inline u32 vfab_option(const struct vfab_dev *dev, enum vfab_option option)
{
	return READ_ONCE(dev->spec.options[option]);
}

static inline void vfab_count(struct vfab_dev *dev, enum vfab_stat stat)
{
	atomic64_inc(&dev->stats[stat]);
}

/* device.c */
int vfab_dev_add(struct vfab_node *node, struct vfab_dev_spec *spec);
void vfab_dev_remove(struct vfab_dev *dev);
struct vfab_dev *vfab_dev_find(u32 num);
struct vfab_port *vfab_dev_port(u32 num, u32 port);
void vfab_dev_set_option(struct vfab_dev *dev, u32 option, u32 value);
void vfab_dev_get_info(struct vfab_dev *dev, struct vfab_dev_info *info);
bool __vfab_call_fails(struct vfab_dev *dev, enum vfab_call call);

static inline bool vfab_call_fails(struct vfab_dev *dev, enum vfab_call call)
{
	return unlikely(vfab_option(dev, VFAB_OPT_FAIL_CALL)) && __vfab_call_fails(dev, call);
}

/* verbs.c */
extern const struct ib_device_ops vfab_dev_ops;
extern const struct ib_device_ops vfab_query_ah_ops;

/* cq.c */
extern const struct ib_device_ops vfab_cq_ops;
void vfab_cq_overrun(struct vfab_cq *cq);
void vfab_cq_raise(struct vfab_cq *cq);
void vfab_cq_purge(struct vfab_cq *cq, struct vfab_qp *qp);

/* The entry to fill before vfab_cq_commit(), or NULL if the CQ is full. */
static inline struct vfab_cqe *vfab_cq_next(struct vfab_cq *cq)
{
	lockdep_assert_held(&vfab_lock);

	/* Pairs with polling: it has finished with the entry. */
	if (likely(cq->head - smp_load_acquire(&cq->tail) < cq->ibcq.cqe))
		return &cq->ring[cq->head & cq->mask];
	vfab_cq_overrun(cq);
	return NULL;
}

static inline void vfab_cq_commit(struct vfab_cq *cq)
{
	/* Pairs with polling: the entry is filled. */
	smp_store_release(&cq->head, cq->head + 1);
	/* A full barrier, against the one in vfab_req_notify_cq(). */
	if (xchg(&cq->armed, 0))
		vfab_cq_raise(cq);
}

/* qp.c */
extern const struct ib_device_ops vfab_qp_ops;
void vfab_qp_break(struct vfab_qp *qp);

/* send.c */
int vfab_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr);
void vfab_release_sends(struct vfab_qp *qp);
enum hrtimer_restart vfab_held_timer(struct hrtimer *timer);

/* recv.c */
int vfab_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr);
int vfab_qp_inject(struct vfab_qp *qp, const struct vfab_pkt *pkt, u8 port, u16 pkey_index);
void vfab_flush_recvs(struct vfab_qp *qp);

/* process_mad.c */
extern const struct ib_device_ops vfab_process_mad_ops;

/* trap_agent.c */
int vfab_trap_agents_open(struct vfab_dev *dev);
void vfab_trap_agents_close(struct vfab_dev *dev);
int vfab_post_trap(struct vfab_dev *dev, struct vfab_port *port);

/* tap.c */
int vfab_file_open(struct inode *inode, struct file *filp);
int vfab_file_release(struct inode *inode, struct file *filp);
ssize_t vfab_file_read(struct file *filp, char __user *buf, size_t count, loff_t *pos);
ssize_t vfab_file_write(struct file *filp, const char __user *buf, size_t count, loff_t *pos);
__poll_t vfab_file_poll(struct file *filp, struct poll_table_struct *wait);
int vfab_tap_set(struct vfab_file *file, const struct vfab_tap *tap);
void vfab_tap_packet(struct vfab_qp *qp, const struct vfab_pkt *pkt, const struct ib_ud_wr *wr);

/* The memory that the device reaches at a DMA address. */
static inline void *vfab_dma_memory(const struct vfab_dev *dev, u64 addr)
{
	if (unlikely(dev->dma))
		return phys_to_virt(dma_to_phys(&dev->dma->dev, addr));
	return (void *)(uintptr_t)addr;
}

#endif
