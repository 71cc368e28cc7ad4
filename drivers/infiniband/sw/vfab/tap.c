// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An open /dev/vfab as a raw peer: it reads what ports send, and injects. */
#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "device.h"

#define MAX_QUEUED_BYTES	SZ_64M

struct vfab_file {
	struct list_head queue;		/* of records; guarded by vfab_lock */
	size_t queued_bytes;
	wait_queue_head_t wait;
};

struct record {
	struct list_head list;
	size_t size;			/* of @header and @data */
	struct vfab_packet header;
	u8 data[];
};

int vfab_file_open(struct inode *inode, struct file *filp)
{
	struct vfab_file *file = kzalloc(sizeof(*file), GFP_KERNEL);

	if (!file)
		return -ENOMEM;
	INIT_LIST_HEAD(&file->queue);
	init_waitqueue_head(&file->wait);
	filp->private_data = file;
	return stream_open(inode, filp);
}

static void untap_device(struct vfab_file *file, struct vfab_dev *dev)
{
	struct vfab_port *port;

	vfab_for_each_port(port, dev->node)
		if (port->tap == file)
			port->tap = NULL;
}

int vfab_file_release(struct inode *inode, struct file *filp)
{
	struct vfab_file *file = filp->private_data;
	struct record *record, *next;
	u32 i;

	spin_lock_irq(&vfab_lock);
	for (i = 0; i < VFAB_MAX_DEVS; i++)
		if (vfab_dev_find(i))
			untap_device(file, vfab_dev_find(i));
	spin_unlock_irq(&vfab_lock);

	list_for_each_entry_safe(record, next, &file->queue, list)
		kfree(record);
	kfree(file);
	return 0;
}

int vfab_tap_set(struct vfab_file *file, const struct vfab_tap *tap)
{
	struct vfab_port *port = vfab_dev_port(tap->dev, tap->port);

	lockdep_assert_held(&vfab_lock);

	if (tap->mode > VFAB_TAP_DIVERT)
		return -EINVAL;
	if (!port)
		return -ENODEV;
	if (port->tap && port->tap != file)
		return -EBUSY;
	port->tap = tap->mode == VFAB_TAP_OFF ? NULL : file;
	port->divert = tap->mode == VFAB_TAP_DIVERT;
	return 0;
}

void vfab_tap_packet(struct vfab_qp *qp, const struct vfab_pkt *pkt, const struct ib_ud_wr *wr)
{
	struct vfab_file *file = qp->port->tap;
	struct record *record = NULL;

	if (file->queued_bytes < MAX_QUEUED_BYTES)
		record = kmalloc(struct_size(record, data, pkt->len), VFAB_GFP);
	if (!record) {
		vfab_count(qp->dev, VFAB_STAT_TAP_OVERRUNS);
		return;
	}

	record->size = sizeof(record->header) + pkt->len;
	record->header = (struct vfab_packet) {
		.dev = qp->dev->spec.dev,
		.port = qp->port->num ?: wr->port_num,
		.flags = pkt->grh ? VFAB_PACKET_GRH : 0,
		.sl = pkt->sl,
		.path_bits = to_vah(wr->ah)->attr.ib.src_path_bits,
		.src_qp = pkt->src_qp,
		.dest_qp = pkt->dest_qp,
		.qkey = pkt->qkey,
		.slid = pkt->slid,
		.dlid = pkt->dlid,
		.pkey_index = wr->pkey_index,
		.pkey = pkt->pkey,
		.time_ns = ktime_get_ns(),
	};
	if (pkt->grh)
		memcpy(record->header.grh, pkt->grh, sizeof(record->header.grh));
	vfab_copy_payload(record->data, pkt);

	list_add_tail(&record->list, &file->queue);
	file->queued_bytes += record->size;
	wake_up_interruptible(&file->wait);
}

/* A record that does not fit in @room stays first in the queue. */
static struct record *take_record(struct vfab_file *file, size_t room)
{
	struct record *record;

	spin_lock_irq(&vfab_lock);
	record = list_first_entry_or_null(&file->queue, struct record, list);
	if (!record) {
		record = ERR_PTR(-EAGAIN);
	} else if (record->size > room) {
		record = ERR_PTR(-EMSGSIZE);
	} else {
		list_del(&record->list);
		file->queued_bytes -= record->size;
	}
	spin_unlock_irq(&vfab_lock);
	return record;
}

ssize_t vfab_file_read(struct file *filp, char __user *buf, size_t count, loff_t *pos)
{
	struct vfab_file *file = filp->private_data;
	struct record *record;
	ssize_t ret;

	while ((record = take_record(file, count)) == ERR_PTR(-EAGAIN)) {
		if (filp->f_flags & O_NONBLOCK)
			break;
		if (wait_event_interruptible(file->wait, !list_empty(&file->queue)))
			return -ERESTARTSYS;
	}
	if (IS_ERR(record))
		return PTR_ERR(record);

	ret = record->size;
	if (copy_to_user(buf, &record->header, sizeof(record->header)) ||
	    copy_to_user(buf + sizeof(record->header), record->data, ret - sizeof(record->header)))
		ret = -EFAULT;
	kfree(record);
	return ret;
}

__poll_t vfab_file_poll(struct file *filp, struct poll_table_struct *wait)
{
	struct vfab_file *file = filp->private_data;

	poll_wait(filp, &file->wait, wait);
	return EPOLLOUT | EPOLLWRNORM | (list_empty(&file->queue) ? 0 : EPOLLIN | EPOLLRDNORM);
}

static int inject(struct vfab_packet *header, size_t len)
{
	struct vfab_dev *dev = vfab_dev_find(header->dev);
	struct vfab_pkt pkt = {
		.data = header + 1,
		.grh = header->flags & VFAB_PACKET_GRH ? (struct ib_grh *)header->grh : NULL,
		.len = len,
		.src_qp = header->src_qp,
		.dest_qp = header->dest_qp,
		.slid = header->slid,
		.sl = header->sl,
		.path_bits = header->path_bits,
	};
	struct vfab_qp *qp;

	if (!dev || header->port > dev->node->spec.num_ports)
		return -ENODEV;
	qp = vfab_end_port(&dev->node->ports[header->port])->qp[header->dest_qp];
	return qp ? vfab_qp_inject(qp, &pkt, header->port, header->pkey_index) : -ENODEV;
}

ssize_t vfab_file_write(struct file *filp, const char __user *buf, size_t count, loff_t *pos)
{
	struct vfab_packet *header;
	int ret;

	if (count < sizeof(*header) || count > sizeof(*header) + VFAB_MAX_PAYLOAD)
		return -EMSGSIZE;
	header = memdup_user(buf, count);
	if (IS_ERR(header))
		return PTR_ERR(header);

	ret = vfab_check_packet(header);
	if (!ret) {
		spin_lock_irq(&vfab_lock);
		ret = inject(header, count - sizeof(*header));
		spin_unlock_irq(&vfab_lock);
	}
	kfree(header);
	return ret ?: count;
}
