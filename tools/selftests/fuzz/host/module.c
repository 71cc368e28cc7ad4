// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A module's surroundings: the log, parameters and device nodes. */
#include <linux/module.h>

#include "host.h"

#define ISSM_FIRST_MINOR	64

void panic(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	dprintf(2, "FAULT: ");
	vdprintf(2, fmt, args);
	dprintf(2, "\n");
	abort();
}

void warn_slowpath_fmt(const char *file, const int line, unsigned int taint, const char *fmt, ...)
{
	panic("%s:%d: warning %s", file, line, fmt ?: "");
}

void *memchr_inv(const void *start, int c, size_t len)
{
	for (const u8 *at = start; len; len--, at++)
		if (*at != c)
			return (void *)at;
	return NULL;
}

int param_set_uint(const char *text, const struct kernel_param *param)
{
	*(unsigned int *)param->arg = atoi(text);
	return 0;
}

const struct kernel_param_ops param_ops_int = { .set = param_set_uint };
const struct kernel_param_ops param_ops_uint = { .set = param_set_uint };

void parameter_set(const char *name, const char *value)
{
	const struct kernel_param *param = __start___param;

	while (strcmp(param->name, name))
		CHECK(++param < __stop___param);
	CHECK(!param->ops->set(value, param));
}

void device_initialize(struct device *dev)
{
	kref_init(&dev->kobj.kref);
}

void put_device(struct device *dev)
{
	if (refcount_dec_and_test(&dev->kobj.kref.refcount))
		dev->release(dev);
}

void cdev_init(struct cdev *cdev, const struct file_operations *ops)
{
	cdev->ops = ops;
}

/* Those of the one port */
static struct {
	struct cdev *cdev;
	struct device *dev;
} nodes[2];

int cdev_device_add(struct cdev *cdev, struct device *dev)
{
	enum node_kind node = MINOR(dev->devt) / ISSM_FIRST_MINOR;

	if (fault_strikes())
		return -ENOMEM;
	nodes[node].cdev = cdev;
	nodes[node].dev = dev;
	return 0;
}

void cdev_device_del(struct cdev *cdev, struct device *dev)
{
	nodes[MINOR(dev->devt) / ISSM_FIRST_MINOR].cdev = NULL;
}

bool node_open(enum node_kind node, struct open_file *open)
{
	struct cdev *cdev = nodes[node].cdev;

	if (!cdev)
		return false;
	open->inode.i_cdev = cdev;
	open->file = (struct file) { .f_op = cdev->ops, .f_flags = O_NONBLOCK };
	if (cdev->ops->open(&open->inode, &open->file))
		return false;
	open->dev = nodes[node].dev;
	kref_get(&open->dev->kobj.kref);
	return true;
}

void node_close(struct open_file *open)
{
	if (!open->dev)
		return;
	open->file.f_op->release(&open->inode, &open->file);
	put_device(open->dev);
	open->dev = NULL;
}
