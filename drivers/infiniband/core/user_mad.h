/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of ib_umad share. */
#ifndef USER_MAD_H
#define USER_MAD_H

#include <linux/cdev.h>
#include <linux/fs.h>
#include <linux/poll.h>

#include "mad_channel.h"

/* One of a port's two device nodes. */
struct umad_node {
	struct cdev cdev;
	struct device dev;
	struct umad_port *port;
	bool added;
};

/**
 * struct umad_port - The devices umadN and issmN
 * @kref: One for the RDMA device's lifetime, and one for each node. Open files
 *	hold their node.
 * @mutex: Guards @device, @files and @sm_held. Taken before a file's mutex.
 * @device: NULL once the RDMA device has been removed.
 * @num: The port's number on the device.
 * @index: N.
 * @files: The open files of umadN.
 * @sm_held: issmN is open.
 * @sm_wait: Those who wait to open it.
 * @umad: The node umadN.
 * @issm: The node issmN.
 */
struct umad_port {
	struct kref kref;
	struct mutex mutex;	/* see above */
	struct ib_device *device;
	u32 num;
	int index;
	struct list_head files;
	bool sm_held;
	wait_queue_head_t sm_wait;
	struct umad_node umad;
	struct umad_node issm;
};

/**
 * struct umad_file - An open umadN
 * @channel: Its side in the MAD layer.
 * @agents: Its agents, by the numbers that the user knows.
 * @mutex: Serialises the ioctls and the removal of the device. Reads and writes
 *	do not take it.
 * @device: NULL once the RDMA device has been removed.
 * @hdr_size: The size of the header layout in use.
 * @layout_fixed: An agent has been registered, so the layout stays.
 * @port: The port.
 * @link: In the port's files.
 */
struct umad_file {
	struct mad_channel channel;
	struct ib_mad_agent __rcu *agents[MAD_CHANNEL_AGENTS];
	struct mutex mutex;	/* see above */
	struct ib_device *device;
	unsigned int hdr_size;
	bool layout_fixed;
	struct umad_port *port;
	struct list_head link;
};

static inline struct umad_port *umad_port_of_inode(struct inode *inode)
{
	return container_of(inode->i_cdev, struct umad_node, cdev)->port;
}

/* user_mad.c */
extern const struct file_operations umad_fops;
void umad_file_unplug(struct umad_file *file);

/* user_mad_io.c */
ssize_t umad_read(struct file *filp, char __user *buf, size_t count, loff_t *pos);
ssize_t umad_write(struct file *filp, const char __user *buf, size_t count, loff_t *pos);
__poll_t umad_poll(struct file *filp, struct poll_table_struct *wait);

/* user_mad_dev.c */
int umad_port_check_access(struct umad_port *port);

/* user_issm.c */
extern const struct file_operations issm_fops;

#endif /* USER_MAD_H */
