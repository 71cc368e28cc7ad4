// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The module ib_umad: a umadN and an issmN for each port, and their sysfs class. */
#include <linux/idr.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <rdma/rdma_netlink.h>

#include "core_priv.h"
#include "user_mad.h"

#define UMAD_CLASS_NAME		"infiniband_mad"

/* Each range of numbers has its umad nodes and then its issm nodes. */
#define UMAD_FIXED_BASE		MKDEV(231, 0)
#define UMAD_FIXED_PORTS	64
#define UMAD_DYNAMIC_PORTS	(RDMA_MAX_PORTS - UMAD_FIXED_PORTS)

static dev_t umad_dynamic_base;
static DEFINE_IDA(umad_indices);

/* Its client data is an array of ports, indexed by port number. */
static struct ib_client umad_client;

int umad_port_check_access(struct umad_port *port)
{
	lockdep_assert_held(&port->mutex);

	if (!port->device)
		return -ENXIO;
	return rdma_dev_access_netns(port->device, current->nsproxy->net_ns) ? 0 : -EPERM;
}

static struct umad_port *umad_port_of_dev(struct device *dev)
{
	return container_of(dev, struct umad_node, dev)->port;
}

/* The attributes are removed before the port loses its device. */
static ssize_t ibdev_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", dev_name(&umad_port_of_dev(dev)->device->dev));
}
static DEVICE_ATTR_RO(ibdev);

static ssize_t port_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", umad_port_of_dev(dev)->num);
}
static DEVICE_ATTR_RO(port);

static struct attribute *umad_node_attrs[] = {
	&dev_attr_ibdev.attr,
	&dev_attr_port.attr,
	NULL,
};
ATTRIBUTE_GROUPS(umad_node);

static CLASS_ATTR_STRING(abi_version, 0444, __stringify(IB_USER_MAD_ABI_VERSION));

static struct attribute *umad_class_attrs[] = {
	&class_attr_abi_version.attr.attr,
	NULL,
};
ATTRIBUTE_GROUPS(umad_class);

static char *umad_devnode(compat_devnode_const struct device *dev, umode_t *mode)
{
	return kasprintf(GFP_KERNEL, "infiniband/%s", dev_name(dev));
}

static struct class umad_class = {
	.name = UMAD_CLASS_NAME,
	.devnode = umad_devnode,
	.class_groups = umad_class_groups,
	.dev_groups = umad_node_groups,
};

static void umad_port_free(struct kref *kref)
{
	kfree(container_of(kref, struct umad_port, kref));
}

static void umad_node_release(struct device *dev)
{
	kref_put(&umad_port_of_dev(dev)->kref, umad_port_free);
}

static dev_t umad_devt(int index, bool issm)
{
	if (index < UMAD_FIXED_PORTS)
		return UMAD_FIXED_BASE + issm * UMAD_FIXED_PORTS + index;
	return umad_dynamic_base + issm * UMAD_DYNAMIC_PORTS + index - UMAD_FIXED_PORTS;
}

static int umad_node_add(struct umad_port *port, struct umad_node *node)
{
	bool issm = node == &port->issm;
	int ret;

	kref_get(&port->kref);
	node->port = port;
	device_initialize(&node->dev);
	node->dev.class = &umad_class;
	node->dev.parent = port->device->dev.parent;
	node->dev.devt = umad_devt(port->index, issm);
	node->dev.release = umad_node_release;
	cdev_init(&node->cdev, issm ? &issm_fops : &umad_fops);
	node->cdev.owner = THIS_MODULE;

	ret = dev_set_name(&node->dev, "%s%d", issm ? "issm" : "umad", port->index) ?:
	      cdev_device_add(&node->cdev, &node->dev);
	if (ret)
		put_device(&node->dev);
	node->added = !ret;
	return ret;
}

static void umad_node_del(struct umad_node *node)
{
	if (node->added) {
		cdev_device_del(&node->cdev, &node->dev);
		put_device(&node->dev);
	}
}

/* Open files are not waited for. They keep the port, without its device. */
static void umad_port_destroy(void *data)
{
	struct umad_port *port = data;
	struct umad_file *file;

	umad_node_del(&port->issm);
	umad_node_del(&port->umad);

	mutex_lock(&port->mutex);
	WRITE_ONCE(port->device, NULL);
	wake_up(&port->sm_wait);
	list_for_each_entry(file, &port->files, link)
		umad_file_unplug(file);
	mutex_unlock(&port->mutex);

	ida_free(&umad_indices, port->index);
	kref_put(&port->kref, umad_port_free);
}

static void *umad_port_create(struct ib_device *device, u32 num)
{
	struct umad_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	int ret;

	if (!port)
		return ERR_PTR(-ENOMEM);

	ret = ida_alloc_max(&umad_indices, RDMA_MAX_PORTS - 1, GFP_KERNEL);
	if (ret < 0) {
		kfree(port);
		return ERR_PTR(ret);
	}

	port->index = ret;
	port->device = device;
	port->num = num;
	kref_init(&port->kref);
	mutex_init(&port->mutex);
	INIT_LIST_HEAD(&port->files);
	init_waitqueue_head(&port->sm_wait);

	ret = umad_node_add(port, &port->umad);
	if (!ret && (COMPAT_ISSM_ON_EVERY_PORT || rdma_cap_ib_smi(device, num)))
		ret = umad_node_add(port, &port->issm);
	if (ret) {
		umad_port_destroy(port);
		return ERR_PTR(ret);
	}
	return port;
}

static const struct mad_port_ops umad_port_ops = {
	.create = umad_port_create,
	.destroy = umad_port_destroy,
};

static int umad_add_device(struct ib_device *device)
{
	return ib_mad_add_ports(device, &umad_client, &umad_port_ops);
}

static void umad_remove_device(struct ib_device *device, void *ports)
{
	ib_mad_remove_ports(device, ports, &umad_port_ops);
}

static int umad_describe_node(struct ib_device *device, struct ib_client_nl_info *info, bool issm)
{
	struct umad_port **ports = ib_get_client_data(device, &umad_client);
	struct umad_node *node;

	if (!rdma_is_port_valid(device, info->port))
		return -EINVAL;
	if (!ports || !ports[info->port])
		return -EOPNOTSUPP;

	node = issm ? &ports[info->port]->issm : &ports[info->port]->umad;
	if (!node->added)
		return -EOPNOTSUPP;

	info->abi = IB_USER_MAD_ABI_VERSION;
	info->cdev = &node->dev;
	return 0;
}

static int umad_get_nl_info(struct ib_device *device, void *data, struct ib_client_nl_info *info)
{
	return umad_describe_node(device, info, false);
}

static int issm_get_nl_info(struct ib_device *device, void *data, struct ib_client_nl_info *info)
{
	return umad_describe_node(device, info, true);
}

static struct ib_client umad_client = {
	.name = "umad",
	.add = umad_add_device,
	.remove = umad_remove_device,
	.get_nl_info = umad_get_nl_info,
};

/* This one only gives netlink the second name. Being registered later, it is removed first. */
static struct ib_client issm_client = {
	.name = "issm",
	.get_nl_info = issm_get_nl_info,
};

static int __init umad_init(void)
{
	int ret;

	ret = register_chrdev_region(UMAD_FIXED_BASE, 2 * UMAD_FIXED_PORTS, UMAD_CLASS_NAME);
	if (ret)
		return ret;
	ret = alloc_chrdev_region(&umad_dynamic_base, 0, 2 * UMAD_DYNAMIC_PORTS, UMAD_CLASS_NAME);
	if (ret)
		goto err_fixed;
	ret = class_register(&umad_class);
	if (ret)
		goto err_dynamic;
	ret = ib_register_client(&umad_client);
	if (ret)
		goto err_class;
	ret = ib_register_client(&issm_client);
	if (ret)
		goto err_client;
	return 0;

err_client:
	ib_unregister_client(&umad_client);
err_class:
	class_unregister(&umad_class);
err_dynamic:
	unregister_chrdev_region(umad_dynamic_base, 2 * UMAD_DYNAMIC_PORTS);
err_fixed:
	unregister_chrdev_region(UMAD_FIXED_BASE, 2 * UMAD_FIXED_PORTS);
	return ret;
}
module_init(umad_init);

static void __exit umad_exit(void)
{
	ib_unregister_client(&issm_client);
	ib_unregister_client(&umad_client);
	class_unregister(&umad_class);
	unregister_chrdev_region(umad_dynamic_base, 2 * UMAD_DYNAMIC_PORTS);
	unregister_chrdev_region(UMAD_FIXED_BASE, 2 * UMAD_FIXED_PORTS);
}
module_exit(umad_exit);

MODULE_DESCRIPTION("InfiniBand management datagrams for userspace (Madrigal)");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_CLIENT("umad");
MODULE_ALIAS_RDMA_CLIENT("issm");
