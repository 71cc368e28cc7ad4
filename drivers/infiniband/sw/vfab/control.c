// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* /dev/vfab and its ioctls. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "device.h"

/* Guards which fabric is running, and the coming and going of its devices. */
static DEFINE_MUTEX(vfab_mutex);
static struct vfab_fabric *running;

union request {
	struct vfab_load load;
	struct vfab_dev_spec dev_spec;
	struct vfab_dev_info dev_info;
	struct vfab_set_option option;
	struct vfab_node_info node_info;
	struct vfab_set_node node;
	struct vfab_link link;
	struct vfab_set_counter counter;
	struct vfab_tap tap;
	struct vfab_qp_id qp;
	u32 dev;
};

static struct vfab_node *find_node(u32 node)
{
	lockdep_assert_held(&vfab_mutex);

	return running && node < running->num_nodes ? &running->nodes[node] : NULL;
}

static struct vfab_port *find_port(u32 node_index, u32 port)
{
	struct vfab_node *node = find_node(node_index);

	return node && port <= node->spec.num_ports ? &node->ports[port] : NULL;
}

static void unload(void)
{
	u32 i;

	for (i = 0; i < VFAB_MAX_DEVS; i++)
		if (vfab_dev_find(i))
			vfab_dev_remove(vfab_dev_find(i));

	/*
	 * A waiting packet can raise a trap, and a trap can become a waiting
	 * packet; but such a packet raises no further trap.
	 */
	vfab_wire_clear();
	vfab_trap_clear();
	vfab_wire_clear();
	vfab_fabric_free(running);
	running = NULL;
}

static int replace_fabric(struct vfab_spec *spec)
{
	struct vfab_fabric *fabric;
	int ret;
	u32 i;

	ret = vfab_check_spec(spec);
	if (ret)
		return ret;
	fabric = vfab_fabric_create(spec);
	if (IS_ERR(fabric))
		return PTR_ERR(fabric);

	unload();
	running = fabric;
	for (i = 0; i < spec->num_devs && !ret; i++)
		ret = vfab_dev_add(&fabric->nodes[spec->devs[i].node], &spec->devs[i]);
	return ret;
}

static void *copy_array(u64 from, u32 count, size_t size, int *err)
{
	void *array = *err ? NULL : vmemdup_user(u64_to_user_ptr(from), count * size);

	if (!IS_ERR(array))
		return array;
	*err = PTR_ERR(array);
	return NULL;
}

static int load(const struct vfab_load *req)
{
	struct vfab_spec spec = {
		.num_nodes = req->num_nodes,
		.num_ports = req->num_ports,
		.num_devs = req->num_devs,
		.flags = req->flags,
	};
	int ret = vfab_check_load(req);

	spec.nodes = copy_array(req->nodes, req->num_nodes, sizeof(*spec.nodes), &ret);
	spec.ports = copy_array(req->ports, req->num_ports, sizeof(*spec.ports), &ret);
	spec.devs = copy_array(req->devs, req->num_devs, sizeof(*spec.devs), &ret);
	if (!ret)
		ret = replace_fabric(&spec);
	kvfree(spec.devs);
	kvfree(spec.ports);
	kvfree(spec.nodes);
	return ret;
}

static int add_dev(struct vfab_dev_spec *spec)
{
	return vfab_check_dev(spec, running ? running->num_nodes : 0) ?:
	       vfab_dev_add(find_node(spec->node), spec);
}

static int remove_dev(u32 num)
{
	struct vfab_dev *dev = vfab_dev_find(num);

	if (!dev)
		return -ENODEV;
	vfab_dev_remove(dev);
	return 0;
}

static int open_trap_agents(u32 num)
{
	struct vfab_dev *dev = vfab_dev_find(num);

	return dev ? vfab_trap_agents_open(dev) : -ENODEV;
}

static int send_trap(const struct vfab_qp_id *id)
{
	struct vfab_port *port = vfab_dev_port(id->dev, id->port);

	if (id->qp)
		return -EINVAL;
	if (!port)
		return -ENODEV;
	return open_trap_agents(id->dev) ?: vfab_post_trap(port->node->dev, port);
}

static int copy_port_spec(struct vfab_port_spec __user *to, const struct vfab_port *port)
{
	struct vfab_port_spec spec = {
		.guid = be64_to_cpu(port->guid),
		.peer_node = port->peer ? port->peer->node - running->nodes : VFAB_NONE,
		.peer_port = port->peer ? port->peer->num : 0,
		.lanes = port->lanes,
		.speed = port->speed,
	};

	spin_lock_irq(&vfab_lock);
	spec.lid = port->lid;
	spec.lmc = port->info.protect_lmc & VFAB_PI_LMC;
	spin_unlock_irq(&vfab_lock);
	return copy_to_user(to, &spec, sizeof(spec)) ? -EFAULT : 0;
}

static int get_node(struct vfab_node_info *info)
{
	struct vfab_port_spec __user *ports = u64_to_user_ptr(info->ports);
	struct vfab_node *node = find_node(info->node);
	struct vfab_port *port;

	if (info->reserved)
		return -EINVAL;
	if (!node)
		return -ENOENT;

	spin_lock_irq(&vfab_lock);
	info->dev = node->dev ? node->dev->spec.dev : VFAB_NONE;
	info->state = node->state;
	info->spec = node->spec;
	spin_unlock_irq(&vfab_lock);

	if (ports)
		vfab_for_each_port(port, node)
			if (copy_port_spec(&ports[port->num], port))
				return -EFAULT;
	return 0;
}

static int set_node(const struct vfab_set_node *req)
{
	struct vfab_node *node = find_node(req->node);

	if (req->state > VFAB_NODE_MUTE)
		return -EINVAL;
	if (!node)
		return -ENOENT;
	spin_lock_irq(&vfab_lock);
	vfab_set_node_state(node, req->state);
	spin_unlock_irq(&vfab_lock);
	return 0;
}

static int get_link(struct vfab_link *link)
{
	struct vfab_port *port = find_port(link->node, link->port);

	if (!port)
		return -ENOENT;
	if (!port->peer)
		return -ENOLINK;
	*link = port->link;
	return 0;
}

static int set_cable(struct vfab_port *port, const struct vfab_link *link)
{
	if (!port)
		return -ENOENT;
	if (!port->peer)
		return -ENOLINK;
	spin_lock_irq(&vfab_lock);
	vfab_link_configure(port, link);
	spin_unlock_irq(&vfab_lock);
	return 0;
}

static int set_link(const struct vfab_link *link)
{
	int ret = vfab_check_link(link);
	u32 i;

	if (ret)
		return ret;
	if (link->node != VFAB_NONE)
		return set_cable(find_port(link->node, link->port), link);

	for (i = 0; running && i < running->num_ports; i++) {
		set_cable(&running->ports[i], link);
		cond_resched();
	}
	return 0;
}

static int set_counter(const struct vfab_set_counter *req)
{
	struct vfab_port *port = find_port(req->node, req->port);
	int ret;

	if (!port)
		return -ENOENT;
	spin_lock_irq(&vfab_lock);
	ret = vfab_set_counter(port, req->counter, req->value);
	spin_unlock_irq(&vfab_lock);
	return ret;
}

static int set_option(const struct vfab_set_option *req)
{
	struct vfab_dev *dev = vfab_dev_find(req->dev);
	int ret = vfab_check_option(req->option, req->value);

	if (ret)
		return ret;
	if (req->option < VFAB_OPT_FIRST_LIVE)
		return -EBUSY;
	if (!dev)
		return -ENODEV;
	vfab_dev_set_option(dev, req->option, req->value);
	return 0;
}

static int get_dev(struct vfab_dev_info *info)
{
	struct vfab_dev *dev = vfab_dev_find(info->spec.dev);

	if (!dev)
		return -ENODEV;
	vfab_dev_get_info(dev, info);
	return 0;
}

static int break_qp(const struct vfab_qp_id *id)
{
	struct vfab_port *port = vfab_dev_port(id->dev, id->port);

	if (id->qp >= ARRAY_SIZE(port->qp))
		return -EINVAL;
	if (!port || !port->qp[id->qp])
		return -ENODEV;
	vfab_qp_break(port->qp[id->qp]);
	return 0;
}

/* These need only vfab_lock, so they work while a device is being removed. */
static int device_ioctl(struct vfab_file *file, unsigned int cmd, union request *req)
{
	switch (cmd) {
	case VFAB_IOC_GET_DEV:
		return get_dev(&req->dev_info);
	case VFAB_IOC_SET_OPTION:
		return set_option(&req->option);
	case VFAB_IOC_TAP:
		return vfab_tap_set(file, &req->tap);
	case VFAB_IOC_BREAK_QP:
		return break_qp(&req->qp);
	default:
		return -ENOTTY;
	}
}

static int fabric_ioctl(unsigned int cmd, union request *req)
{
	switch (cmd) {
	case VFAB_IOC_LOAD:
		return load(&req->load);
	case VFAB_IOC_ADD_DEV:
		return add_dev(&req->dev_spec);
	case VFAB_IOC_REMOVE_DEV:
		return remove_dev(req->dev);
	case VFAB_IOC_GET_NODE:
		return get_node(&req->node_info);
	case VFAB_IOC_SET_NODE:
		return set_node(&req->node);
	case VFAB_IOC_GET_LINK:
		return get_link(&req->link);
	case VFAB_IOC_SET_LINK:
		return set_link(&req->link);
	case VFAB_IOC_SET_COUNTER:
		return set_counter(&req->counter);
	case VFAB_IOC_SEND_TRAP:
		return send_trap(&req->qp);
	case VFAB_IOC_SET_OPTION:
		return open_trap_agents(req->option.dev);
	default:
		return -ENOTTY;
	}
}

/* The one option that needs more than a flag: the agents to post through. */
static bool needs_trap_agents(unsigned int cmd, const union request *req)
{
	return cmd == VFAB_IOC_SET_OPTION && req->option.option == VFAB_OPT_PROCESS_MAD &&
	       req->option.value == VFAB_MAD_POST;
}

static long vfab_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	void __user *user = (void __user *)arg;
	size_t size = _IOC_SIZE(cmd);
	union request req = {};
	int ret;

	if (_IOC_TYPE(cmd) != VFAB_IOC_MAGIC || size > sizeof(req))
		return -ENOTTY;
	if (copy_from_user(&req, user, size))
		return -EFAULT;

	spin_lock_irq(&vfab_lock);
	ret = device_ioctl(filp->private_data, cmd, &req);
	spin_unlock_irq(&vfab_lock);

	if (ret == -ENOTTY || (!ret && needs_trap_agents(cmd, &req))) {
		if (mutex_lock_killable(&vfab_mutex))
			return -EINTR;
		ret = fabric_ioctl(cmd, &req);
		mutex_unlock(&vfab_mutex);
	}
	if (!ret && _IOC_DIR(cmd) & _IOC_READ && copy_to_user(user, &req, size))
		return -EFAULT;
	return ret;
}

static const struct file_operations vfab_fops = {
	.owner = THIS_MODULE,
	.open = vfab_file_open,
	.release = vfab_file_release,
	.read = vfab_file_read,
	.write = vfab_file_write,
	.poll = vfab_file_poll,
	.unlocked_ioctl = vfab_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice vfab_misc = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "vfab",
	.fops = &vfab_fops,
	.mode = 0600,
};

static int __init vfab_init(void)
{
	vfab_wire_init();
	return misc_register(&vfab_misc);
}

static void __exit vfab_exit(void)
{
	misc_deregister(&vfab_misc);
	mutex_lock(&vfab_mutex);
	unload();
	mutex_unlock(&vfab_mutex);
}

module_init(vfab_init);
module_exit(vfab_exit);

MODULE_DESCRIPTION("Software InfiniBand fabric: HCAs, switches and routers");
MODULE_LICENSE("Dual BSD/GPL");
