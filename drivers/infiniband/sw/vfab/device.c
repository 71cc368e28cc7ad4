// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of a node as an ib_device, and its options. */
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/nospec.h>

#include "device.h"

/* Written under both the control mutex and vfab_lock; read under either. */
static struct vfab_dev *devs[VFAB_MAX_DEVS];

struct vfab_dev *vfab_dev_find(u32 num)
{
	return num < VFAB_MAX_DEVS ? devs[array_index_nospec(num, VFAB_MAX_DEVS)] : NULL;
}

/* The end port that the verbs know as @port of vfab@num, or NULL. */
struct vfab_port *vfab_dev_port(u32 num, u32 port)
{
	struct vfab_dev *dev = vfab_dev_find(num);

	if (!dev || !rdma_is_port_valid(&dev->ibdev, port))
		return NULL;
	return &dev->node->ports[port];
}

bool __vfab_call_fails(struct vfab_dev *dev, enum vfab_call call)
{
	u32 *countdown = &dev->spec.options[VFAB_OPT_FAIL_CALL];
	u32 only = vfab_option(dev, VFAB_OPT_FAIL_ONLY);
	unsigned long flags;
	bool fails;

	if (only != VFAB_CALL_ANY && only != call)
		return false;

	spin_lock_irqsave(&vfab_lock, flags);
	fails = *countdown == 1;
	if (*countdown)
		WRITE_ONCE(*countdown, *countdown - 1);
	spin_unlock_irqrestore(&vfab_lock, flags);

	if (fails)
		vfab_count(dev, VFAB_STAT_CALLS_FAILED);
	return fails;
}

void vfab_dev_set_option(struct vfab_dev *dev, u32 option, u32 value)
{
	struct vfab_port *port;
	int i;

	lockdep_assert_held(&vfab_lock);

	WRITE_ONCE(dev->spec.options[option], value);
	vfab_for_each_port(port, dev->node)
		for (i = 0; i < ARRAY_SIZE(port->qp); i++)
			if (port->qp[i])
				vfab_release_sends(port->qp[i]);
}

void vfab_dev_get_info(struct vfab_dev *dev, struct vfab_dev_info *info)
{
	struct vfab_port *port;
	int i;

	lockdep_assert_held(&vfab_lock);

	info->spec = dev->spec;
	for (i = 0; i < VFAB_STAT_COUNT; i++)
		info->stats[i] = atomic64_read(&dev->stats[i]);
	vfab_for_each_port(port, dev->node) {
		for (i = 0; i < ARRAY_SIZE(port->qp); i++) {
			const struct vfab_qp *qp = port->qp[i];

			if (!qp)
				continue;
			info->stats[VFAB_STAT_RECVS_POSTED] += READ_ONCE(qp->rq_head) - qp->rq_tail;
			info->stats[VFAB_STAT_SENDS_HELD] += qp->held_head - qp->held_tail;
		}
	}
}

/* The core handles the event later, so it may precede the change it reports. */
void vfab_port_event(struct vfab_port *port, enum ib_event_type type)
{
	struct vfab_dev *dev = port->node->dev;
	struct ib_event event = { .element.port_num = port->num, .event = type };

	if (!dev || !vfab_is_end_port(port))
		return;
	lockdep_assert_held(&vfab_lock);
	event.device = &dev->ibdev;
	if (dev->registered)
		ib_dispatch_event(&event);
	else
		dev->missed_events = true;
}

static void init_ibdev(struct vfab_dev *dev)
{
	const struct vfab_node_spec *spec = &dev->node->spec;
	struct ib_device *ibdev = &dev->ibdev;

	/* enum rdma_node_type starts with NodeInfo's values. */
	ibdev->node_type = spec->type;
	ibdev->is_switch = spec->type == VFAB_NODE_SWITCH;
	ibdev->phys_port_cnt = spec->num_ports;
	ibdev->num_comp_vectors = 1;
	ibdev->local_dma_lkey = VFAB_LKEY;
	ibdev->node_guid = cpu_to_be64(spec->guid);
	memcpy(ibdev->node_desc, spec->description, VFAB_DESC_LEN);

	ib_set_device_ops(ibdev, &vfab_dev_ops);
	ib_set_device_ops(ibdev, &vfab_cq_ops);
	ib_set_device_ops(ibdev, &vfab_qp_ops);
	if (!vfab_option(dev, VFAB_OPT_NO_PROCESS_MAD))
		ib_set_device_ops(ibdev, &vfab_process_mad_ops);
	if (!vfab_option(dev, VFAB_OPT_NO_QUERY_AH))
		ib_set_device_ops(ibdev, &vfab_query_ah_ops);
}

/* A platform device is mapped directly, or through bounce buffers. */
static int create_dma_device(struct vfab_dev *dev)
{
	const struct platform_device_info info = {
		.name = KBUILD_MODNAME,
		.id = dev->spec.dev,
		.dma_mask = DMA_BIT_MASK(64),
	};
	struct platform_device *pdev = platform_device_register_full(&info);

	if (IS_ERR(pdev))
		return PTR_ERR(pdev);
	dev->dma = pdev;
	return 0;
}

/* A subnet manager may have changed what the core cached while registering. */
static void start_events(struct vfab_dev *dev)
{
	struct vfab_port *port;

	spin_lock_irq(&vfab_lock);
	dev->registered = true;
	if (dev->missed_events) {
		vfab_for_each_port(port, dev->node) {
			vfab_port_event(port, IB_EVENT_GID_CHANGE);
			vfab_port_event(port, IB_EVENT_PKEY_CHANGE);
		}
	}
	spin_unlock_irq(&vfab_lock);
}

/* The node stays in the fabric, without what its host had made of it. */
static void release(struct vfab_dev *dev)
{
	struct vfab_port *port;

	spin_lock_irq(&vfab_lock);
	devs[dev->spec.dev] = NULL;
	dev->node->dev = NULL;
	vfab_for_each_port(port, dev->node) {
		port->tap = NULL;
		if (vfab_is_end_port(port))
			vfab_set_cap_mask(port, vfab_default_cap_mask(port));
	}
	spin_unlock_irq(&vfab_lock);

	platform_device_unregister(dev->dma);
	mutex_destroy(&dev->trap_mutex);
	ib_dealloc_device(&dev->ibdev);
}

/* Fills in @spec->dev if it asks for any number. */
int vfab_dev_add(struct vfab_node *node, struct vfab_dev_spec *spec)
{
	char name[IB_DEVICE_NAME_MAX];
	struct vfab_dev *dev;
	int ret = 0;

	if (spec->dev == VFAB_NONE)
		for (spec->dev = 0; vfab_dev_find(spec->dev); spec->dev++)
			;
	if (spec->dev == VFAB_MAX_DEVS)
		return -ENOSPC;
	if (node->dev || devs[spec->dev])
		return -EEXIST;

	dev = ib_alloc_device(vfab_dev, ibdev);
	if (!dev)
		return -ENOMEM;
	dev->node = node;
	dev->spec = *spec;
	mutex_init(&dev->trap_mutex);
	init_ibdev(dev);

	spin_lock_irq(&vfab_lock);
	devs[spec->dev] = dev;
	node->dev = dev;
	spin_unlock_irq(&vfab_lock);

	snprintf(name, sizeof(name), "vfab%u", spec->dev);
	if (vfab_option(dev, VFAB_OPT_DMA))
		ret = create_dma_device(dev);
	if (!ret)
		ret = ib_register_device(&dev->ibdev, name, dev->dma ? &dev->dma->dev : NULL);
	if (ret) {
		release(dev);
		return ret;
	}
	start_events(dev);

	if (vfab_option(dev, VFAB_OPT_PROCESS_MAD) == VFAB_MAD_POST)
		ret = vfab_trap_agents_open(dev);
	if (ret)
		vfab_dev_remove(dev);
	return ret;
}

void vfab_dev_remove(struct vfab_dev *dev)
{
	/* The device's clients will wait for their sends. */
	spin_lock_irq(&vfab_lock);
	dev->registered = false;
	vfab_dev_set_option(dev, VFAB_OPT_HOLD_SENDS, 0);
	vfab_dev_set_option(dev, VFAB_OPT_SEND_DELAY_US, 0);
	spin_unlock_irq(&vfab_lock);

	vfab_trap_agents_close(dev);
	ib_unregister_device(&dev->ibdev);
	release(dev);
}
