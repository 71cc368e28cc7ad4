// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registration: an agent from ib_register_mad_agent() to ib_unregister_mad_agent(). */
#include <linux/kallsyms.h>

#include "mad_core.h"
#include "mad_rmpp.h"

#include <trace/events/ib_mad.h>

#define MAD_CLASS_VERSIONS	0x83

/* How long unregistering waits before it says what it is waiting for. */
#define MAD_UNREGISTER_PATIENCE	(60 * HZ)

void mad_owner_set(struct mad_owner *owner)
{
	owner->pid = get_pid(task_tgid(current));
	get_task_comm(owner->comm, current->group_leader);
}

void mad_owner_clear(struct mad_owner *owner)
{
	put_pid(owner->pid);
	owner->pid = NULL;
}

/* The module that a kernel agent's handlers are in. Only %ps tells that to a module. */
void mad_agent_module(const struct mad_agent *agent, char *name, size_t size)
{
	void *handler = (void *)agent->pub.recv_handler ?: (void *)agent->pub.send_handler;
	char symbol[KSYM_NAME_LEN], *start;

	snprintf(symbol, sizeof(symbol), "%ps", handler ?: (void *)mad_agent_module);
	strreplace(symbol, ']', '\0');
	start = strchr(symbol, '[');
	strscpy(name, start ? start + 1 : "kernel", size);
}

static __printf(2, 3) void mad_log_refusal(const struct mad_agent_spec *spec, const char *fmt, ...)
{
	struct va_format cause = { .fmt = fmt };
	va_list args;

	va_start(args, fmt);
	cause.va = &args;
	dev_notice_ratelimited(&spec->device->dev,
			       "port %u: refused a MAD agent for class 0x%02x version %u to %*pE (pid %d): %pV\n",
			       spec->port_num, spec->req ? spec->req->mgmt_class : 0,
			       spec->req ? spec->req->mgmt_class_version : 0,
			       (int)strlen(current->comm), current->comm, task_tgid_nr(current),
			       &cause);
	va_end(args);
}

/* Returns what is wrong with a registration request, or NULL. */
static const char *mad_check_request(const struct mad_agent_spec *spec, bool receives)
{
	const struct ib_mad_reg_req *req = spec->req;
	u8 class = req->mgmt_class;

	if (req->mgmt_class_version >= MAD_CLASS_VERSIONS)
		return "the class version is too high";
	if (!receives)
		return "it has no receive handler";
	if (!mad_class_is_smp(class) && (!class || class > IB_MGMT_CLASS_VENDOR_RANGE2_END))
		return "there is no such class";
	if (mad_class_has_oui(class) && !memchr_inv(req->oui, 0, sizeof(req->oui)))
		return "this vendor class needs an OUI";
	if (spec->rmpp_version && !mad_class_is_rmpp(class))
		return "this class has no RMPP";
	if (mad_class_is_smp(class) != (spec->qp_type == IB_QPT_SMI))
		return "this class belongs on the other QP";
	return NULL;
}

static const char *mad_check_spec(const struct mad_agent_spec *spec, bool receives, bool sends)
{
	if (spec->qp_type != IB_QPT_SMI && spec->qp_type != IB_QPT_GSI)
		return "the QP is neither 0 nor 1";
	if (spec->rmpp_version > IB_MGMT_RMPP_VERSION)
		return "there is no such RMPP version";
	if (spec->req)
		return mad_check_request(spec, receives);
	if (!sends)
		return "it has neither a class nor a send handler";
	if (spec->flags & IB_MAD_USER_RMPP)
		return "user RMPP needs a class";
	return NULL;
}

static bool mad_port_lacks_qp(const struct mad_agent_spec *spec)
{
	if (!rdma_is_port_valid(spec->device, spec->port_num))
		return false;
	if (spec->qp_type == IB_QPT_SMI)
		return !rdma_cap_ib_smi(spec->device, spec->port_num);
	return spec->qp_type == IB_QPT_GSI && !rdma_cap_ib_cm(spec->device, spec->port_num);
}

/* Make an agent that nothing is routed to yet. mad_agent_activate() follows. */
struct mad_agent *mad_agent_create(struct mad_qp *qp, const struct mad_agent_spec *spec,
				   enum mad_agent_kind kind)
{
	gfp_t gfp = kind == MAD_AGENT_CHANNEL ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;
	const struct ib_mad_reg_req *req = spec->req;
	struct mad_agent *agent;

	agent = kzalloc(sizeof(*agent), gfp);
	if (!agent)
		return ERR_PTR(-ENOMEM);

	agent->pub.device = qp->port->device;
	agent->pub.port_num = qp->port->num;
	agent->pub.qp = qp->ibqp;
	agent->pub.rmpp_version = spec->rmpp_version;
	agent->pub.flags = spec->flags;
	agent->qp = qp;
	agent->kind = kind;
	agent->kernel_rmpp = ib_mad_kernel_rmpp_agent(&agent->pub);
	refcount_set(&agent->refs, 1);
	init_completion(&agent->released);
	INIT_LIST_HEAD(&agent->held);
	INIT_LIST_HEAD(&agent->expired);
	INIT_WORK(&agent->expired_work, mad_send_expired_work);
	if (agent->kernel_rmpp)
		mad_rmpp_table_init(&agent->rmpp);

	if (req) {
		agent->claim = mad_claim(req->mgmt_class, req->mgmt_class_version, req->oui);
		bitmap_copy(agent->methods, req->method_mask, IB_MGMT_MAX_METHODS);
	}
	return agent;
}

/* Check a client's registration and make its agent. */
struct mad_agent *mad_agent_prepare(const struct mad_agent_spec *spec, enum mad_agent_kind kind,
				    bool receives, bool sends)
{
	struct mad_agent *agent;
	struct mad_port *port;
	const char *fault;

	if (mad_port_lacks_qp(spec)) {
		mad_log_refusal(spec, "the port does not have that QP");
		return ERR_PTR(-EPROTONOSUPPORT);
	}

	fault = mad_check_spec(spec, receives, sends);
	if (fault) {
		mad_log_refusal(spec, "%s", fault);
		return ERR_PTR(-EINVAL);
	}

	port = mad_port_find(spec->device, spec->port_num);
	if (!port || !port->qps[spec->qp_type == IB_QPT_GSI]) {
		mad_log_refusal(spec, "the port carries no MADs");
		return ERR_PTR(-ENODEV);
	}

	agent = mad_agent_create(port->qps[spec->qp_type == IB_QPT_GSI], spec, kind);
	if (!IS_ERR(agent))
		agent->receives = receives;
	return agent;
}

static void mad_log_conflict(const struct mad_agent_spec *spec, const struct mad_agent *agent,
			     const struct mad_agent *rival)
{
	DECLARE_BITMAP(both, IB_MGMT_MAX_METHODS);
	char module[MODULE_NAME_LEN];
	unsigned int method;

	bitmap_and(both, agent->methods, rival->methods, IB_MGMT_MAX_METHODS);
	method = find_first_bit(both, IB_MGMT_MAX_METHODS);

	if (rival->kind == MAD_AGENT_CHANNEL) {
		mad_log_refusal(spec, "method 0x%02x is claimed by %*pE (pid %d)", method,
				(int)strlen(rival->owner.comm), rival->owner.comm,
				pid_nr(rival->owner.pid));
	} else {
		mad_agent_module(rival, module, sizeof(module));
		mad_log_refusal(spec, "method 0x%02x is claimed by module %s", method, module);
	}
}

void mad_agent_free(struct mad_agent *agent)
{
	mad_owner_clear(&agent->owner);
	kfree_rcu(agent, rcu);
}

/* Start routing to an agent. On failure it is freed. */
int mad_agent_activate(struct mad_agent *agent, const struct mad_agent_spec *spec)
{
	struct mad_agent *rival;
	int ret;

	ret = ib_mad_agent_security_setup(&agent->pub, spec->qp_type);
	if (ret) {
		mad_log_refusal(spec, "the security module says %pe", ERR_PTR(ret));
		goto err_free;
	}

	ret = mad_route_add(agent, &rival);
	if (ret)
		goto err_security;

	trace_ib_mad_create_agent(agent);
	return 0;

err_security:
	if (rival) {
		mad_log_conflict(spec, agent, rival);
		mad_agent_put(rival);
	}
	ib_mad_agent_security_cleanup(&agent->pub);
err_free:
	mad_agent_free(agent);
	return ret;
}

struct ib_mad_agent *ib_register_mad_agent(struct ib_device *device, u32 port_num,
					   enum ib_qp_type qp_type,
					   struct ib_mad_reg_req *mad_reg_req, u8 rmpp_version,
					   ib_mad_send_handler send_handler,
					   ib_mad_recv_handler recv_handler, void *context,
					   u32 registration_flags)
{
	const struct mad_agent_spec spec = {
		.device = device,
		.port_num = port_num,
		.qp_type = qp_type,
		.req = mad_reg_req,
		.rmpp_version = rmpp_version,
		.flags = registration_flags,
	};
	struct mad_agent *agent;
	int ret;

	agent = mad_agent_prepare(&spec, MAD_AGENT_KERNEL, recv_handler, send_handler);
	if (IS_ERR(agent))
		return ERR_CAST(agent);

	agent->pub.send_handler = send_handler;
	agent->pub.recv_handler = recv_handler;
	agent->pub.context = context;

	ret = mad_agent_activate(agent, &spec);
	return ret ? ERR_PTR(ret) : &agent->pub;
}
EXPORT_SYMBOL(ib_register_mad_agent);

static void mad_agent_wait_released(struct mad_agent *agent)
{
	if (refcount_dec_and_test(&agent->refs) ||
	    wait_for_completion_timeout(&agent->released, MAD_UNREGISTER_PATIENCE))
		return;

	dev_notice(&agent->pub.device->dev,
		   "port %u: MAD agent 0x%06x still has %u sends or handlers outstanding\n",
		   agent->qp->port->num, agent->pub.hi_tid, refcount_read(&agent->refs));
	wait_for_completion(&agent->released);
}

void ib_unregister_mad_agent(struct ib_mad_agent *mad_agent)
{
	struct mad_agent *agent = to_mad_agent(mad_agent);

	trace_ib_mad_unregister_agent(agent);

	/* What has arrived by now stays readable. */
	if (agent->channel)
		mad_channel_catch_up(agent->channel);

	mad_route_del(agent);
	mad_send_cancel_all(agent);
	mad_agent_wait_released(agent);

	if (agent->kind == MAD_AGENT_KERNEL)
		cancel_work_sync(&agent->expired_work);
	if (agent->kernel_rmpp)
		mad_rmpp_table_destroy(&agent->rmpp);
	ib_mad_agent_security_cleanup(&agent->pub);
	mad_agent_free(agent);
}
EXPORT_SYMBOL(ib_unregister_mad_agent);
