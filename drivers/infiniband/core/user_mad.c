// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An open /dev/infiniband/umadN: its lifetime, and the ioctls that manage its agents. */
#include <linux/compat.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "user_mad.h"

static_assert(sizeof(struct ib_user_mad_hdr_old) == 56);
static_assert(sizeof(struct ib_user_mad_hdr) == 64);
static_assert(sizeof(struct ib_user_mad_reg_req) == 28);
static_assert(sizeof(struct ib_user_mad_reg_req2) == 40);

/* A registration, from either ioctl. */
struct umad_registration {
	struct ib_mad_reg_req req;
	u32 qpn;
	u32 flags;
	u8 rmpp_version;
	bool bad_oui;
	bool wants_pkey;
};

static struct ib_mad_agent *umad_agent(struct umad_file *file, u32 id)
{
	return rcu_dereference_protected(file->agents[id], lockdep_is_held(&file->mutex));
}

static void umad_drop_agent(struct umad_file *file, u32 id)
{
	struct ib_mad_agent *agent = umad_agent(file, id);

	RCU_INIT_POINTER(file->agents[id], NULL);
	ib_unregister_mad_agent(agent);
}

/* Register, and store the agent's number at @id_out. */
static int umad_add_agent(struct umad_file *file, const struct umad_registration *reg,
			  u32 __user *id_out)
{
	const struct mad_agent_spec spec = {
		.device = file->device,
		.port_num = file->port->num,
		.qp_type = reg->qpn ? IB_QPT_GSI : IB_QPT_SMI,
		.req = reg->req.mgmt_class ? &reg->req : NULL,
		.rmpp_version = reg->rmpp_version,
		.flags = reg->flags,
	};
	struct ib_mad_agent *agent;
	u32 id = 0;

	while (umad_agent(file, id)) {
		if (++id == MAD_CHANNEL_AGENTS) {
			dev_notice_ratelimited(&file->port->umad.dev,
					       "refused a MAD agent to pid %d: its file has %d already\n",
					       task_tgid_nr(current), MAD_CHANNEL_AGENTS);
			return -ENOMEM;
		}
	}
	if (spec.req && reg->bad_oui)
		return -EINVAL;

	agent = ib_mad_channel_register(&file->channel, id, &spec);
	if (IS_ERR(agent))
		return PTR_ERR(agent);

	if (put_user(id, id_out)) {
		ib_unregister_mad_agent(agent);
		return -EFAULT;
	}

	if (!file->layout_fixed && reg->wants_pkey)
		WRITE_ONCE(file->hdr_size, sizeof(struct ib_user_mad_hdr));
	file->layout_fixed = true;
	rcu_assign_pointer(file->agents[id], agent);
	return 0;
}

static int umad_register(struct umad_file *file, struct ib_user_mad_reg_req __user *arg)
{
	struct umad_registration reg = {};
	struct ib_user_mad_reg_req user;

	if (copy_from_user(&user, arg, sizeof(user)))
		return -EFAULT;
	if (user.qpn > 1)
		return -EINVAL;

	reg.qpn = user.qpn;
	reg.rmpp_version = user.rmpp_version;
	reg.req.mgmt_class = user.mgmt_class;
	reg.req.mgmt_class_version = user.mgmt_class_version;
	memcpy(reg.req.oui, user.oui, sizeof(reg.req.oui));

	/* The mask is in the caller's longs. */
	if (in_compat_syscall())
		bitmap_from_arr32(reg.req.method_mask, (u32 *)user.method_mask, IB_MGMT_MAX_METHODS);
	else
		memcpy(reg.req.method_mask, user.method_mask, sizeof(reg.req.method_mask));
	return umad_add_agent(file, &reg, &arg->id);
}

static int umad_register2(struct umad_file *file, struct ib_user_mad_reg_req2 __user *arg)
{
	struct umad_registration reg = { .wants_pkey = true };
	struct ib_user_mad_reg_req2 user;

	if (copy_from_user(&user, arg, sizeof(user)))
		return -EFAULT;
	if (user.qpn > 1)
		return -EINVAL;
	if (user.flags & ~IB_USER_MAD_REG_FLAGS_CAP)
		return put_user(IB_USER_MAD_REG_FLAGS_CAP, &arg->flags) ?: -EINVAL;

	reg.qpn = user.qpn;
	reg.flags = user.flags;
	reg.rmpp_version = user.rmpp_version;
	reg.bad_oui = user.oui >> 24;
	reg.req.mgmt_class = user.mgmt_class;
	reg.req.mgmt_class_version = user.mgmt_class_version;
	reg.req.oui[0] = user.oui >> 16;
	reg.req.oui[1] = user.oui >> 8;
	reg.req.oui[2] = user.oui;
	bitmap_from_arr64(reg.req.method_mask, user.method_mask, IB_MGMT_MAX_METHODS);
	return umad_add_agent(file, &reg, &arg->id);
}

static int umad_unregister(struct umad_file *file, u32 __user *arg)
{
	u32 id;

	if (get_user(id, arg))
		return -EFAULT;
	if (id >= MAD_CHANNEL_AGENTS)
		return -EINVAL;

	id = array_index_nospec(id, MAD_CHANNEL_AGENTS);
	if (!umad_agent(file, id))
		return -EINVAL;
	umad_drop_agent(file, id);
	return 0;
}

static int umad_enable_pkey(struct umad_file *file)
{
	if (file->layout_fixed)
		return -EINVAL;
	WRITE_ONCE(file->hdr_size, sizeof(struct ib_user_mad_hdr));
	return 0;
}

static long umad_ioctl(struct file *filp, unsigned int cmd, unsigned long value)
{
	struct umad_file *file = filp->private_data;
	void __user *arg = (void __user *)value;
	int ret;

	mutex_lock(&file->mutex);
	switch (cmd) {
	case IB_USER_MAD_REGISTER_AGENT:
		ret = file->device ? umad_register(file, arg) : -EPIPE;
		break;
	case IB_USER_MAD_REGISTER_AGENT2:
		ret = file->device ? umad_register2(file, arg) : -EPIPE;
		break;
	case IB_USER_MAD_UNREGISTER_AGENT:
		ret = umad_unregister(file, arg);
		break;
	case IB_USER_MAD_ENABLE_PKEY:
		ret = umad_enable_pkey(file);
		break;
	default:
		ret = -ENOTTY;
	}
	mutex_unlock(&file->mutex);
	return ret;
}

/* Cut a file off from its device. Whoever waits on it is woken. */
void umad_file_unplug(struct umad_file *file)
{
	u32 id;

	mutex_lock(&file->mutex);
	WRITE_ONCE(file->device, NULL);
	if (wq_has_sleeper(&file->channel.wait))
		wake_up_all(&file->channel.wait);

	for (id = 0; file->layout_fixed && id < MAD_CHANNEL_AGENTS; id++)
		if (umad_agent(file, id))
			umad_drop_agent(file, id);
	ib_mad_channel_detach(&file->channel);
	mutex_unlock(&file->mutex);
}

static int umad_open(struct inode *inode, struct file *filp)
{
	struct umad_port *port = umad_port_of_inode(inode);
	struct umad_file *file;
	int ret;

	file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	if (!file)
		return -ENOMEM;

	ib_mad_channel_init(&file->channel);
	mutex_init(&file->mutex);
	file->hdr_size = sizeof(struct ib_user_mad_hdr_old);
	file->port = port;

	mutex_lock(&port->mutex);
	ret = umad_port_check_access(port);
	if (!ret) {
		file->device = port->device;
		list_add_tail(&file->link, &port->files);
	}
	mutex_unlock(&port->mutex);
	if (ret) {
		kfree(file);
		return ret;
	}

	filp->private_data = file;
	return stream_open(inode, filp);
}

static int umad_release(struct inode *inode, struct file *filp)
{
	struct umad_file *file = filp->private_data;
	struct umad_port *port = file->port;

	/* It stays listed meanwhile, so that a removal of the device waits for this. */
	umad_file_unplug(file);

	mutex_lock(&port->mutex);
	list_del(&file->link);
	mutex_unlock(&port->mutex);

	ib_mad_channel_destroy(&file->channel);
	mutex_destroy(&file->mutex);
	kfree(file);
	return 0;
}

/* No read_iter or write_iter: each element of a vector is a call of its own. */
const struct file_operations umad_fops = {
	.owner = THIS_MODULE,
	.open = umad_open,
	.release = umad_release,
	.read = umad_read,
	.write = umad_write,
	.poll = umad_poll,
	.unlocked_ioctl = umad_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};
