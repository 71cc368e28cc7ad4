// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The subnet management agent, IBA 14.2.  It turns a request into its response
 * in place.  Each attribute's function returns a MAD status, or -ENOMEM to
 * leave the request unanswered, so that the subnet manager sends it again.
 */
#include <linux/jiffies.h>

#include "fabric.h"

#define SMP_CLASS_VERSION	1
#define PROTECT_HIDE_KEY	1
#define PROTECT_READS		2
#define SL2VL_ALL_OUTPUTS	BIT(16)
#define SL2VL_ALL_INPUTS	BIT(17)
#define VL_ARB_LOW		1
#define VL_ARB_HIGH		3
#define VL_ARB_SIZE		(VFAB_VL_ARB_ENTRIES * sizeof(struct ib_vl_weight_elem))
#define MFT_SIZE		(VFAB_MLIDS * sizeof(__be16))
#define MFT_BLOCK		GENMASK(8, 0)
#define MFT_POSITION		GENMASK(31, 28)
#define MODIFIER_PORT		GENMASK(7, 0)

static bool is_set(const struct vfab_smp *req)
{
	return req->smp->method == IB_MGMT_METHOD_SET;
}

static u32 modifier(const struct vfab_smp *req)
{
	return be32_to_cpu(req->smp->attr_mod);
}

static void *clear_data(const struct vfab_smp *req)
{
	return memset(req->smp->data, 0, VFAB_BLOCK_SIZE);
}

static struct vfab_port *numbered_port(const struct vfab_smp *req, u32 num)
{
	struct vfab_node *node = req->in->node;

	if (num > node->spec.num_ports)
		return NULL;
	return num || node->sw ? &node->ports[num] : req->in;
}

/* For the tables that a CA shows only of the port that was asked. */
static struct vfab_port *table_port(const struct vfab_smp *req, u32 num)
{
	return req->in->node->sw ? numbered_port(req, num) : req->in;
}

/* Gets or sets @len bytes at @offset of a table of @size that starts as @fill. */
static int access_table(const struct vfab_smp *req, u8 **table, size_t size, u8 fill,
			size_t offset, size_t len)
{
	u8 *data = req->smp->data;

	if (is_set(req)) {
		if (!vfab_table(table, size, fill, VFAB_GFP))
			return -ENOMEM;
		memcpy(*table + offset, data, len);
	} else if (*table) {
		memcpy(data, *table + offset, len);
	} else {
		memset(data, fill, len);
	}
	memset(data + len, 0, VFAB_BLOCK_SIZE - len);
	return 0;
}

static void fill_node_info(struct ib_node_info *info, struct vfab_port *in)
{
	const struct vfab_node_spec *spec = &in->node->spec;

	info->base_version = IB_MGMT_BASE_VERSION;
	info->class_version = SMP_CLASS_VERSION;
	info->node_type = spec->type;
	info->num_ports = spec->num_ports;
	info->sys_guid = cpu_to_be64(spec->system_guid);
	info->node_guid = cpu_to_be64(spec->guid);
	info->port_guid = vfab_end_port(in)->guid;
	info->partition_cap = cpu_to_be16(VFAB_PKEYS);
	info->device_id = cpu_to_be16(spec->device_id);
	info->revision = 0;
	info->local_port_num = in->num;
	info->vendor_id[0] = spec->vendor_id >> 16;
	info->vendor_id[1] = spec->vendor_id >> 8;
	info->vendor_id[2] = spec->vendor_id;
}

static int node_info(const struct vfab_smp *req)
{
	if (is_set(req))
		return VFAB_BAD_ATTRIBUTE;
	fill_node_info(clear_data(req), req->in);
	return 0;
}

static int node_description(const struct vfab_smp *req)
{
	if (is_set(req))
		return VFAB_BAD_ATTRIBUTE;
	memcpy(req->smp->data, req->in->node->spec.description, VFAB_DESC_LEN);
	return 0;
}

static int port_info(const struct vfab_smp *req)
{
	struct vfab_port *port = numbered_port(req, modifier(req) & MODIFIER_PORT);
	struct vfab_port_info *data = (void *)req->smp->data;
	int status = 0;

	BUILD_BUG_ON(sizeof(*data) != VFAB_BLOCK_SIZE);

	if (!port)
		return VFAB_BAD_VALUE;
	if (is_set(req))
		status = vfab_set_port_info(port, data);
	*data = port->info;
	data->local_port = req->in->num;
	if (!req->trusted && FIELD_GET(VFAB_PI_PROTECT, data->protect_lmc) >= PROTECT_HIDE_KEY)
		data->mkey = 0;
	return status;
}

static int mlnx_port_info(const struct vfab_smp *req)
{
	struct vfab_port *port = numbered_port(req, modifier(req) & MODIFIER_PORT);
	struct vfab_mlnx_port_info *data = clear_data(req);

	if (!port)
		return VFAB_BAD_VALUE;
	data->fdr10_active = cpu_to_be32(port->speed == VFAB_SPEED_FDR10);
	data->fdr10_enabled = data->fdr10_active;
	data->fdr10_supported = data->fdr10_active;
	return 0;
}

static int guid_info(const struct vfab_smp *req)
{
	struct vfab_port *port = vfab_end_port(req->in);
	int ret;

	if (modifier(req))
		return VFAB_BAD_VALUE;
	ret = access_table(req, &port->guids, VFAB_BLOCK_SIZE, 0, 0, VFAB_BLOCK_SIZE);
	/* The first GUID is the port's own, whatever was written. */
	memcpy(req->smp->data, &port->guid, sizeof(port->guid));
	if (is_set(req))
		vfab_port_event(port, IB_EVENT_GID_CHANGE);
	return ret;
}

static int pkey_table(const struct vfab_smp *req)
{
	struct vfab_port *port = table_port(req, modifier(req) >> 16);
	size_t offset = (modifier(req) & U16_MAX) * VFAB_BLOCK_SIZE;
	__be16 *data = (__be16 *)req->smp->data;
	int ret;

	if (!port || offset >= vfab_num_pkeys(port) * sizeof(*data))
		return VFAB_BAD_VALUE;
	if (is_set(req)) {
		if (!vfab_pkey_table(port, VFAB_GFP))
			return -ENOMEM;
		if (memcmp(port->pkeys + offset, data, VFAB_BLOCK_SIZE))
			vfab_port_event(port, IB_EVENT_PKEY_CHANGE);
	}
	ret = access_table(req, &port->pkeys, 0, 0, offset, VFAB_BLOCK_SIZE);
	if (!offset)
		data[0] = cpu_to_be16(vfab_pkey(port, 0));
	return ret;
}

/* An output port's table has a row for each input port. */
static int sl2vl_rows(const struct vfab_smp *req, struct vfab_port *out, u32 first, u32 last)
{
	size_t rows = out->node->sw ? out->node->spec.num_ports + 1 : 1;
	int ret = 0;

	for (; first <= last && !ret; first++)
		ret = access_table(req, &out->sl2vl, rows * VFAB_SL2VL_SIZE, 0,
				   first * VFAB_SL2VL_SIZE, VFAB_SL2VL_SIZE);
	return ret;
}

static int sl2vl_table(const struct vfab_smp *req)
{
	struct vfab_node *node = req->in->node;
	u32 mod = modifier(req), num_ports = node->spec.num_ports;
	u32 in = (mod >> 8) & MODIFIER_PORT, last_in = in;
	u32 out = mod & MODIFIER_PORT, last_out = out;
	int ret = 0;

	if (!node->sw)
		return sl2vl_rows(req, req->in, 0, 0);
	if (is_set(req) && mod & SL2VL_ALL_INPUTS) {
		in = 0;
		last_in = num_ports;
	}
	if (is_set(req) && mod & SL2VL_ALL_OUTPUTS) {
		out = 0;
		last_out = num_ports;
	}
	if (last_in > num_ports || last_out > num_ports)
		return VFAB_BAD_VALUE;
	for (; out <= last_out && !ret; out++)
		ret = sl2vl_rows(req, &node->ports[out], in, last_in);
	return ret;
}

static int vl_arbitration(const struct vfab_smp *req)
{
	struct vfab_port *port = table_port(req, modifier(req) & MODIFIER_PORT);
	u32 block = modifier(req) >> 16;

	if (!port || (block != VL_ARB_LOW && block != VL_ARB_HIGH))
		return VFAB_BAD_VALUE;
	return access_table(req, &port->vl_arb, 2 * VL_ARB_SIZE, 0,
			    block == VL_ARB_HIGH ? VL_ARB_SIZE : 0, VL_ARB_SIZE);
}

static int switch_info(const struct vfab_smp *req, struct vfab_switch *sw)
{
	struct vfab_switch_info *info = &sw->info, *data = (void *)req->smp->data;
	int status = 0;

	if (is_set(req) && be16_to_cpu(data->linear_top) > VFAB_MAX_LID) {
		status = VFAB_BAD_VALUE;
	} else if (is_set(req)) {
		info->linear_top = data->linear_top;
		info->mcast_top = data->mcast_top;
		memcpy(info->default_ports, data->default_ports, sizeof(info->default_ports));
		/* Writing one clears PortStateChange. */
		info->life_flags &= ~(VFAB_SI_LIFE_TIME | (data->life_flags & VFAB_SI_STATE_CHANGE));
		info->life_flags |= data->life_flags & VFAB_SI_LIFE_TIME;
	}
	clear_data(req);
	*data = *info;
	return status;
}

static int linear_table(const struct vfab_smp *req, struct vfab_switch *sw)
{
	u32 lid = modifier(req) * VFAB_BLOCK_SIZE;

	if (modifier(req) > VFAB_MAX_LID / VFAB_BLOCK_SIZE)
		return VFAB_BAD_VALUE;
	return access_table(req, &sw->lft[lid / VFAB_LFT_CHUNK], VFAB_LFT_CHUNK,
			    VFAB_NO_ROUTE, lid % VFAB_LFT_CHUNK, VFAB_BLOCK_SIZE);
}

static int multicast_table(const struct vfab_smp *req, struct vfab_switch *sw)
{
	u32 offset = FIELD_GET(MFT_BLOCK, modifier(req)) * VFAB_BLOCK_SIZE;
	u32 position = FIELD_GET(MFT_POSITION, modifier(req));

	if (offset >= MFT_SIZE || position > req->in->node->spec.num_ports / 16)
		return VFAB_BAD_VALUE;
	return access_table(req, &sw->mft[position], MFT_SIZE, 0, offset, VFAB_BLOCK_SIZE);
}

static int ib_attribute(const struct vfab_smp *req)
{
	struct vfab_switch *sw = req->in->node->sw;

	switch (req->smp->attr_id) {
	case IB_SMP_ATTR_NODE_INFO:
		return node_info(req);
	case IB_SMP_ATTR_NODE_DESC:
		return node_description(req);
	case IB_SMP_ATTR_PORT_INFO:
		return port_info(req);
	case VFAB_ATTR_MLNX_PORT_INFO:
		return mlnx_port_info(req);
	case IB_SMP_ATTR_GUID_INFO:
		return guid_info(req);
	case IB_SMP_ATTR_PKEY_TABLE:
		return pkey_table(req);
	case IB_SMP_ATTR_SL_TO_VL_TABLE:
		return sl2vl_table(req);
	case IB_SMP_ATTR_VL_ARB_TABLE:
		return vl_arbitration(req);
	case IB_SMP_ATTR_SWITCH_INFO:
		return sw ? switch_info(req, sw) : VFAB_BAD_ATTRIBUTE;
	case IB_SMP_ATTR_LINEAR_FORWARD_TABLE:
		return sw ? linear_table(req, sw) : VFAB_BAD_ATTRIBUTE;
	case IB_SMP_ATTR_MCAST_FORWARD_TABLE:
		return sw ? multicast_table(req, sw) : VFAB_BAD_ATTRIBUTE;
	default:
		return VFAB_BAD_ATTRIBUTE;
	}
}

/* Omni-Path's NodeInfo is InfiniBand's, with padding after the first word. */
static size_t fill_opa_node_info(struct opa_node_info *opa, struct vfab_port *in)
{
	struct ib_node_info *ib = (void *)opa + sizeof(opa->reserved);

	fill_node_info(ib, in);
	opa->base_version = OPA_MGMT_BASE_VERSION;
	opa->class_version = OPA_SM_CLASS_VERSION;
	opa->node_type = ib->node_type;
	opa->num_ports = ib->num_ports;
	opa->reserved = 0;
	return sizeof(*opa);
}

/* Just enough of Omni-Path to give responses of different lengths. */
static int opa_attribute(struct vfab_smp *req)
{
	struct opa_smp *smp = (struct opa_smp *)req->smp;
	void *data = opa_get_smp_data(smp);

	req->len = opa_get_smp_header_size(smp);
	if (is_set(req))
		return VFAB_BAD_ATTRIBUTE;

	switch (smp->attr_id) {
	case OPA_ATTRIB_ID_NODE_INFO:
		req->len += fill_opa_node_info(data, req->in);
		return 0;
	case OPA_ATTRIB_ID_NODE_DESCRIPTION:
		memcpy(data, req->in->node->spec.description, VFAB_DESC_LEN);
		req->len += VFAB_DESC_LEN;
		return 0;
	default:
		return VFAB_BAD_ATTRIBUTE;
	}
}

/* IBA 14.2.4.  The lease needs no timer: only the next SMP can tell. */
static bool mkey_admits(struct vfab_smp *req)
{
	struct vfab_port *port = vfab_end_port(req->in);
	struct vfab_port_info *info = &port->info;

	if (req->trusted)
		return true;
	if (unlikely(port->lease_running) && time_after(jiffies, port->lease_end)) {
		port->lease_running = false;
		info->protect_lmc &= ~VFAB_PI_PROTECT;
	}
	if (!info->mkey || info->mkey == req->smp->mkey) {
		port->lease_running = false;
		req->trusted = true;
		return true;
	}
	if (!is_set(req) && FIELD_GET(VFAB_PI_PROTECT, info->protect_lmc) < PROTECT_READS)
		return true;

	vfab_count_violation(info, VFAB_BAD_MKEY);
	vfab_trap_bad_mkey(port, req);
	if (info->mkey_lease && !port->lease_running) {
		port->lease_running = true;
		port->lease_end = jiffies + be16_to_cpu(info->mkey_lease) * HZ;
	}
	return false;
}

enum vfab_verdict vfab_sma(struct vfab_smp *req)
{
	struct ib_smp *smp = req->smp;
	struct ib_mad_hdr *hdr = (struct ib_mad_hdr *)smp;
	int status;

	lockdep_assert_held(&vfab_lock);

	if (smp->method == IB_MGMT_METHOD_TRAP_REPRESS)
		return vfab_trap_repress(vfab_end_port(req->in), smp) ? VFAB_CONSUMED : VFAB_PASS;
	if (!vfab_is_get_or_set(hdr) || smp->attr_id == IB_SMP_ATTR_SM_INFO)
		return VFAB_PASS;
	if (!mkey_admits(req))
		return VFAB_CONSUMED;

	if (smp->base_version == IB_MGMT_BASE_VERSION && smp->class_version == SMP_CLASS_VERSION)
		status = ib_attribute(req);
	else if (vfab_is_opa_smp(smp))
		status = opa_attribute(req);
	else
		status = VFAB_BAD_VERSION;
	return status < 0 ? VFAB_CONSUMED : vfab_respond(hdr, status);
}
