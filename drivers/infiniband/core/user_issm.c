// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* /dev/infiniband/issmN: while it is open, the port says that it has a subnet manager. */
#include <linux/module.h>

#include "user_mad.h"

static int issm_take(struct umad_port *port)
{
	struct ib_port_modify change = { .set_port_cap_mask = IB_PORT_SM };
	int ret;

	lockdep_assert_held(&port->mutex);

	ret = umad_port_check_access(port) ?: ib_modify_port(port->device, port->num, 0, &change);
	if (ret)
		return ret;

	WRITE_ONCE(port->sm_held, true);
	ib_mad_set_sm_owner(port->device, port->num, true);
	return 0;
}

static int issm_open(struct inode *inode, struct file *filp)
{
	struct umad_port *port = umad_port_of_inode(inode);
	int ret;

	mutex_lock(&port->mutex);
	while (port->device && port->sm_held) {
		mutex_unlock(&port->mutex);
		if (filp->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(port->sm_wait,
					     !READ_ONCE(port->sm_held) || !READ_ONCE(port->device)))
			return -ERESTARTSYS;
		mutex_lock(&port->mutex);
	}
	ret = issm_take(port);
	mutex_unlock(&port->mutex);

	return ret ?: nonseekable_open(inode, filp);
}

static int issm_release(struct inode *inode, struct file *filp)
{
	struct ib_port_modify change = { .clr_port_cap_mask = IB_PORT_SM };
	struct umad_port *port = umad_port_of_inode(inode);

	mutex_lock(&port->mutex);
	if (port->device) {
		ib_modify_port(port->device, port->num, 0, &change);
		ib_mad_set_sm_owner(port->device, port->num, false);
	}
	WRITE_ONCE(port->sm_held, false);
	mutex_unlock(&port->mutex);

	wake_up(&port->sm_wait);
	return 0;
}

const struct file_operations issm_fops = {
	.owner = THIS_MODULE,
	.open = issm_open,
	.release = issm_release,
};
