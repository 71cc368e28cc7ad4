// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The layer as a client of the RDMA core: ports come and go with their devices. */
#include "mad_core.h"

/* Timeouts and their handlers run on the second, so that they wait for nothing else. */
struct workqueue_struct *mad_wq;
struct workqueue_struct *mad_timeout_wq;

DECLARE_RWSEM(mad_ports_rwsem);
LIST_HEAD(mad_ports);

/* Its client data is an array of ports, indexed by port number. */
static struct ib_client mad_client;

/* The caller keeps the device from being removed. */
struct mad_port *mad_port_find(struct ib_device *device, u32 port_num)
{
	struct mad_port **ports = ib_get_client_data(device, &mad_client);

	return ports && rdma_is_port_valid(device, port_num) ? ports[port_num] : NULL;
}

/**
 * ib_mad_set_sm_owner() - Record who holds a port's issm device
 * @device: The device.
 * @port_num: The port.
 * @held: True if the current task has taken it, false if it has been let go.
 */
void ib_mad_set_sm_owner(struct ib_device *device, u32 port_num, bool held)
{
	struct mad_port *port = mad_port_find(device, port_num);

	if (!port)
		return;

	down_write(&mad_ports_rwsem);
	mad_owner_clear(&port->sm_owner);
	if (held)
		mad_owner_set(&port->sm_owner);
	up_write(&mad_ports_rwsem);
}
EXPORT_SYMBOL_GPL(ib_mad_set_sm_owner);

static void mad_port_read_lid(struct mad_port *port)
{
	struct ib_port_attr attr;

	if (rdma_protocol_ib(port->device, port->num) && !ib_query_port(port->device, port->num, &attr))
		WRITE_ONCE(port->lid, attr.lid);
}

static void mad_port_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct mad_port *port = container_of(handler, struct mad_port, events);

	if ((event->event == IB_EVENT_LID_CHANGE || event->event == IB_EVENT_PORT_ACTIVE) &&
	    event->element.port_num == port->num)
		mad_port_read_lid(port);
}

static void mad_port_destroy(void *data)
{
	struct mad_port *port = data;
	int qpn;

	down_write(&mad_ports_rwsem);
	list_del(&port->link);
	up_write(&mad_ports_rwsem);
	ib_unregister_event_handler(&port->events);

	for (qpn = 0; qpn < ARRAY_SIZE(port->qps); qpn++)
		if (port->qps[qpn])
			mad_qp_destroy(port->qps[qpn]);
	mad_ah_cache_destroy(port);
	ib_dealloc_pd(port->pd);

	WARN_ON(atomic_long_read(&port->reassembly_bytes));
	xa_destroy(&port->peer_bytes);
	mad_owner_clear(&port->sm_owner);
	kfree(port);
}

static bool mad_port_has_qp(const struct mad_port *port, int qpn)
{
	return qpn ? rdma_cap_ib_cm(port->device, port->num) :
		     rdma_cap_ib_smi(port->device, port->num);
}

static void *mad_port_create(struct ib_device *device, u32 port_num)
{
	bool is_opa = rdma_cap_opa_mad(device, port_num);
	u32 size = is_opa ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE;
	struct mad_port *port;
	struct mad_qp *qp;
	struct ib_pd *pd;
	int qpn;

	if (rdma_max_mad_size(device, port_num) < size)
		return ERR_PTR(-EINVAL);

	port = kzalloc(sizeof(*port), GFP_KERNEL);
	if (!port)
		return ERR_PTR(-ENOMEM);

	pd = ib_alloc_pd(device, 0);
	if (IS_ERR(pd)) {
		kfree(port);
		return ERR_CAST(pd);
	}

	port->device = device;
	port->num = port_num;
	port->mad_size = size;
	port->is_opa = is_opa;
	port->is_switch = rdma_cap_ib_switch(device);
	port->pd = pd;
	port->kcov_handle = kcov_common_handle();
	xa_init(&port->peer_bytes);
	INIT_LIST_HEAD(&port->link);
	mad_ah_cache_init(port);
	INIT_IB_EVENT_HANDLER(&port->events, device, mad_port_event);
	ib_register_event_handler(&port->events);
	mad_port_read_lid(port);

	for (qpn = 0; qpn < ARRAY_SIZE(port->qps); qpn++) {
		if (!mad_port_has_qp(port, qpn))
			continue;
		qp = mad_qp_create(port, qpn);
		if (IS_ERR(qp)) {
			mad_port_destroy(port);
			return ERR_CAST(qp);
		}
		port->qps[qpn] = qp;
	}

	down_write(&mad_ports_rwsem);
	list_add_tail(&port->link, &mad_ports);
	up_write(&mad_ports_rwsem);
	return port;
}

void ib_mad_remove_ports(struct ib_device *device, void **ports, const struct mad_port_ops *ops)
{
	unsigned int num;

	rdma_for_each_port(device, num)
		if (ports[num])
			ops->destroy(ports[num]);
	kfree(ports);
}
EXPORT_SYMBOL_GPL(ib_mad_remove_ports);

/* Create all of a device's MAD ports or none. The client's data is an array of them, by number. */
int ib_mad_add_ports(struct ib_device *device, struct ib_client *client,
		     const struct mad_port_ops *ops)
{
	int ret = -EOPNOTSUPP;
	void **ports, *port;
	unsigned int num;

	ports = kcalloc(rdma_end_port(device) + 1, sizeof(*ports), GFP_KERNEL);
	if (!ports)
		return -ENOMEM;

	rdma_for_each_port(device, num) {
		if (!rdma_cap_ib_mad(device, num))
			continue;
		port = ops->create(device, num);
		ret = PTR_ERR_OR_ZERO(port);
		if (ret) {
			dev_err(&device->dev, "cannot set up port %u for %s: %pe\n", num,
				client->name, port);
			break;
		}
		ports[num] = port;
	}

	if (ret)
		ib_mad_remove_ports(device, ports, ops);
	else
		ib_set_client_data(device, client, ports);
	return ret;
}
EXPORT_SYMBOL_GPL(ib_mad_add_ports);

static const struct mad_port_ops mad_port_ops = {
	.create = mad_port_create,
	.destroy = mad_port_destroy,
};

static int mad_add_device(struct ib_device *device)
{
	return ib_mad_add_ports(device, &mad_client, &mad_port_ops);
}

static void mad_remove_device(struct ib_device *device, void *ports)
{
	ib_mad_remove_ports(device, ports, &mad_port_ops);
}

static struct ib_client mad_client = {
	.name = "mad",
	.add = mad_add_device,
	.remove = mad_remove_device,
};

int ib_mad_init(void)
{
	/* Storage drivers reconnect through this layer, so it is on the reclaim path. */
	const unsigned int flags = WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM;
	int ret;

	mad_param_init();
	ret = mad_buf_init();
	if (ret)
		return ret;

	ret = -ENOMEM;
	mad_wq = alloc_workqueue("ib_mad", flags, 0);
	if (!mad_wq)
		goto err_buf;
	mad_timeout_wq = alloc_workqueue("ib_mad_timeout", flags, 0);
	if (!mad_timeout_wq)
		goto err_wq;

	ret = mad_netlink_init();
	if (ret)
		goto err_timeout_wq;
	ret = ib_register_client(&mad_client);
	if (ret)
		goto err_netlink;
	return 0;

err_netlink:
	mad_netlink_cleanup();
err_timeout_wq:
	destroy_workqueue(mad_timeout_wq);
err_wq:
	destroy_workqueue(mad_wq);
err_buf:
	mad_buf_cleanup();
	return ret;
}

void ib_mad_cleanup(void)
{
	ib_unregister_client(&mad_client);
	mad_netlink_cleanup();
	destroy_workqueue(mad_timeout_wq);
	destroy_workqueue(mad_wq);
	mad_buf_cleanup();

	/* An insertion that ran out of memory may have left empty nodes. */
	xa_destroy(&mad_agents);
}
