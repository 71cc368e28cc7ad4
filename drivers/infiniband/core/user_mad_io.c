// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * read, write and poll on /dev/infiniband/umadN.
 *
 * The usual lengths are copied as constants, which spares each MAD the run-time
 * checks of hardened usercopy: the compiler has made them.
 */
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "user_mad.h"

#define CREATE_TRACE_POINTS
#include <trace/events/ib_umad.h>

#define umad_copy(copy, to, from, len, usual) ({			\
	size_t __len = (len);						\
									\
	likely(__len == (usual)) ? copy(to, from, usual) : copy(to, from, __len); \
})

/* The least that a write has: the header, and a MAD up to the end of its RMPP header. */
struct umad_head {
	struct ib_user_mad_hdr hdr;
	u8 mad[IB_MGMT_RMPP_HDR];
};

static int umad_copy_head(struct umad_head *head, const char __user *buf, unsigned int hdr_size)
{
	if (likely(hdr_size == sizeof(head->hdr)))
		return copy_from_user(head, buf, offsetofend(struct umad_head, mad)) ? -EFAULT : 0;

	memset(&head->hdr, 0, sizeof(head->hdr));
	if (copy_from_user(&head->hdr, buf, sizeof(struct ib_user_mad_hdr_old)) ||
	    copy_from_user(head->mad, buf + hdr_size, sizeof(head->mad)))
		return -EFAULT;
	return 0;
}

/* Copy in what follows the head of the MAD at @mad. */
static int umad_copy_body(struct mad_send *send, const char __user *mad)
{
	size_t len = send->buf.hdr_len + (send->rmpp ? 0 : send->buf.data_len);
	struct mad_chunk *chunk;

	if (umad_copy(copy_from_user, send->mad + IB_MGMT_RMPP_HDR, mad + IB_MGMT_RMPP_HDR,
		      len - IB_MGMT_RMPP_HDR, IB_MGMT_RMPP_DATA))
		return -EFAULT;
	if (!send->rmpp)
		return 0;

	list_for_each_entry(chunk, &ib_mad_send_payload(send)->chunks, link) {
		if (copy_from_user(chunk->data, mad + len + chunk->offset, chunk->len))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}

ssize_t umad_write(struct file *filp, const char __user *buf, size_t count, loff_t *pos)
{
	struct umad_file *file = filp->private_data;
	unsigned int hdr_size = READ_ONCE(file->hdr_size);
	struct mad_send *send;
	struct umad_head head;
	int ret;

	if (count < hdr_size + sizeof(head.mad))
		return -EINVAL;
	ret = umad_copy_head(&head, buf, hdr_size);
	if (ret)
		return ret;
	if (head.hdr.id >= MAD_CHANNEL_AGENTS)
		return -EINVAL;

	head.hdr.id = array_index_nospec(head.hdr.id, MAD_CHANNEL_AGENTS);
	send = ib_mad_channel_create_send(&file->agents[head.hdr.id], &head.hdr, head.mad,
					  count - hdr_size);
	if (IS_ERR(send))
		return PTR_ERR(send);

	ret = umad_copy_body(send, buf + hdr_size);
	if (ret) {
		ib_mad_channel_discard(send);
		return ret;
	}

	trace_ib_umad_write(file, &head.hdr, send->mad);
	return ib_mad_channel_post(send) ?: count;
}

static void umad_describe(struct ib_user_mad_hdr *hdr, const struct mad_recv *msg)
{
	const struct ib_wc *wc = &msg->wc;

	hdr->id = msg->user_id;
	hdr->qpn = cpu_to_be32(wc->src_qp);
	hdr->lid = cpu_to_be16(wc->slid);
	hdr->sl = wc->sl;
	hdr->path_bits = wc->dlid_path_bits;
	hdr->pkey_index = wc->pkey_index;
	if (!(wc->wc_flags & IB_WC_GRH))
		return;

	hdr->grh_present = 1;
	hdr->gid_index = msg->source.gid_index;
	hdr->hop_limit = msg->source.hop_limit;
	hdr->traffic_class = msg->source.traffic_class;
	hdr->flow_label = cpu_to_be32(msg->source.flow_label);
	memcpy(hdr->gid, &msg->source.gid, sizeof(hdr->gid));
}

static int umad_put(char __user *buf, const struct ib_user_mad_hdr *hdr, unsigned int hdr_size,
		    const void *mad, size_t len)
{
	if (umad_copy(copy_to_user, buf, hdr, hdr_size, sizeof(*hdr)) ||
	    umad_copy(copy_to_user, buf + hdr_size, mad, len, IB_MGMT_MAD_SIZE))
		return -EFAULT;
	return 0;
}

static ssize_t umad_read_message(struct umad_file *file, struct mad_recv *msg, char __user *buf,
				 size_t count, unsigned int hdr_size)
{
	size_t first = hdr_size + min_t(size_t, msg->len, msg->size);
	struct ib_user_mad_hdr hdr = { .length = hdr_size + msg->len };
	struct mad_chunk *chunk;

	if (count < first)
		return -EINVAL;

	umad_describe(&hdr, msg);
	if (umad_put(buf, &hdr, hdr_size, msg->mad, first - hdr_size))
		return -EFAULT;

	/* The header has told the caller how much room it takes. */
	if (count < hdr.length)
		return -ENOSPC;

	list_for_each_entry(chunk, &msg->rest.chunks, link) {
		if (copy_to_user(buf + first + chunk->offset, chunk->data, chunk->len))
			return -EFAULT;
		cond_resched();
	}
	trace_ib_umad_read_recv(file, &hdr, msg->mad);
	return hdr.length;
}

/* The ABI has one way to say that no answer will come, whatever the cause. */
static ssize_t umad_read_report(struct umad_file *file, struct mad_send *send, char __user *buf,
				size_t count, unsigned int hdr_size)
{
	struct ib_user_mad_hdr hdr = send->user_hdr;

	if (count < hdr_size + IB_MGMT_MAD_HDR)
		return -EINVAL;

	hdr.status = ETIMEDOUT;
	if (umad_put(buf, &hdr, hdr_size, send->mad, IB_MGMT_MAD_HDR))
		return -EFAULT;
	trace_ib_umad_read_send(file, &hdr, send->mad);
	return hdr_size + IB_MGMT_MAD_HDR;
}

static bool umad_should_run(struct mad_channel *channel)
{
	return !mad_channel_readable(channel) && mad_channel_runnable(channel);
}

static struct mad_entry *umad_next_entry(struct umad_file *file, bool nonblock)
{
	struct mad_channel *channel = &file->channel;
	struct mad_entry *entry;

	for (;;) {
		if (!READ_ONCE(file->device))
			return ERR_PTR(-EIO);
		if (umad_should_run(channel))
			ib_mad_channel_run(channel);

		entry = ib_mad_channel_take(channel);
		if (entry)
			return entry;
		if (nonblock)
			return ERR_PTR(-EAGAIN);

		if (signal_pending(current) ||
		    wait_event_interruptible(channel->wait, mad_channel_readable(channel) ||
					     mad_channel_runnable(channel) ||
					     !READ_ONCE(file->device)))
			return ERR_PTR(-ERESTARTSYS);
	}
}

ssize_t umad_read(struct file *filp, char __user *buf, size_t count, loff_t *pos)
{
	struct umad_file *file = filp->private_data;
	struct mad_entry *entry;
	unsigned int hdr_size;
	ssize_t ret;

	if (count < READ_ONCE(file->hdr_size))
		return -EINVAL;

	entry = umad_next_entry(file, filp->f_flags & O_NONBLOCK);
	if (IS_ERR(entry))
		return PTR_ERR(entry);

	/* The layout may have been chosen while this call waited. */
	hdr_size = READ_ONCE(file->hdr_size);
	if (entry->type == MAD_ENTRY_RECV)
		ret = umad_read_message(file, entry_to_recv(entry), buf, count, hdr_size);
	else
		ret = umad_read_report(file, entry_to_send(entry), buf, count, hdr_size);

	if (ret < 0)
		ib_mad_channel_put_back(&file->channel, entry);
	else
		ib_mad_channel_consume(&file->channel, entry);
	return ret;
}

/*
 * A MAD on the lane is not yet known to be readable: the driver may take it, or it
 * may match nothing. So the caller runs the lane, and readiness is never a guess.
 */
__poll_t umad_poll(struct file *filp, struct poll_table_struct *wait)
{
	struct umad_file *file = filp->private_data;
	struct mad_channel *channel = &file->channel;

	poll_wait(filp, &channel->wait, wait);
	smp_mb();	/* pairs with wq_has_sleeper() in those who wake it */

	if (!READ_ONCE(file->device))
		return EPOLLERR;
	if (umad_should_run(channel))
		ib_mad_channel_run(channel);
	return EPOLLOUT | EPOLLWRNORM | (mad_channel_readable(channel) ? EPOLLIN | EPOLLRDNORM : 0);
}
