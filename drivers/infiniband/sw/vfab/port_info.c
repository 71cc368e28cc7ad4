// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* PortInfo: its values at power-on, and what a subnet manager may change. */
#include "fabric.h"

#define DEFAULT_GID_PREFIX	0xfe80000000000000ULL
#define VLS_0_TO_7		4
#define RESPONSE_TIME		16	/* 4.096 us << 16 */
#define SUBNET_TIMEOUT		18
#define DISABLE_EXT_SPEEDS	0x1e

/* The bits of LinkSpeedActive and LinkSpeedExtActive. */
static const struct {
	u8 base;
	u8 ext;
} speed_bits[VFAB_SPEED_COUNT] = {
	[VFAB_SPEED_SDR]	= { 1, 0 },
	[VFAB_SPEED_DDR]	= { 2, 0 },
	[VFAB_SPEED_QDR]	= { 4, 0 },
	[VFAB_SPEED_FDR10]	= { 4, 0 },
	[VFAB_SPEED_FDR]	= { 4, 1 },
	[VFAB_SPEED_EDR]	= { 4, 2 },
	[VFAB_SPEED_HDR]	= { 4, 4 },
	[VFAB_SPEED_NDR]	= { 4, 8 },
	[VFAB_SPEED_XDR]	= { 4, 8 },
};

static const u8 width_bits[] = {
	[1] = IB_WIDTH_1X, [2] = IB_WIDTH_2X, [4] = IB_WIDTH_4X,
	[8] = IB_WIDTH_8X, [12] = IB_WIDTH_12X,
};

static u8 nibbles(u8 high, u8 low)
{
	return high << 4 | low;
}

/* A port supports its own speed and every slower one. */
static u8 up_to(u8 bit)
{
	return bit ? 2 * bit - 1 : 0;
}

u32 vfab_default_cap_mask(const struct vfab_port *port)
{
	u32 mask = IB_PORT_TRAP_SUP | IB_PORT_SL_MAP_SUP |
		   IB_PORT_SYS_IMAGE_GUID_SUP | IB_PORT_EXTENDED_SPEEDS_SUP |
		   IB_PORT_CAP_MASK2_SUP | IB_PORT_CAP_MASK_NOTICE_SUP;

	if (port->node->sw)
		return mask | IB_PORT_MCAST_FDB_TOP_SUP;
	return mask | IB_PORT_CLIENT_REG_SUP | IB_PORT_OTHER_LOCAL_CHANGES_SUP;
}

static void init_end_port(struct vfab_port *port)
{
	struct vfab_port_info *info = &port->info;

	info->gid_prefix = cpu_to_be64(DEFAULT_GID_PREFIX);
	info->cap_mask = cpu_to_be32(vfab_default_cap_mask(port));
	info->cap_mask2 = cpu_to_be16(IB_PORT_LINK_WIDTH_2X_SUP |
				      IB_PORT_LINK_SPEED_HDR_SUP |
				      IB_PORT_LINK_SPEED_NDR_SUP |
				      VFAB_CAP2_EXT_SPEEDS2 | VFAB_CAP2_XDR);
	info->guid_cap = VFAB_GUIDS;
	info->rereg_timeout = SUBNET_TIMEOUT;
	info->resp_time = RESPONSE_TIME;
}

void vfab_port_info_init(struct vfab_port *port)
{
	u8 base = speed_bits[port->speed].base, ext = speed_bits[port->speed].ext;
	struct vfab_port_info *info = &port->info;
	enum ib_port_state state = port->peer ? IB_PORT_INIT : IB_PORT_DOWN;

	info->width_active = width_bits[port->lanes];
	info->width_supported = info->width_active | IB_WIDTH_1X;
	info->width_enabled = info->width_supported;
	info->speeds_state = nibbles(up_to(base), IB_PORT_DOWN);
	info->speed_enabled = nibbles(base, up_to(base));
	info->ext_active_supported = nibbles(ext, up_to(ext));
	info->ext_enabled = up_to(ext);
	if (port->speed == VFAB_SPEED_XDR)
		info->ext2_speeds = VFAB_PI_XDR;
	info->phys_default = IB_PORT_PHYS_STATE_POLLING;
	info->mtu_smsl = nibbles(IB_MTU_4096, 0);
	info->initreply_mtucap = IB_MTU_4096;
	info->vlcap_inittype = nibbles(VLS_0_TO_7, 0);
	info->vls_enforce = nibbles(VLS_0_TO_7, 0);
	info->vl_arb_high_cap = VFAB_VL_ARB_ENTRIES;
	info->vl_arb_low_cap = VFAB_VL_ARB_ENTRIES;
	if (vfab_is_end_port(port))
		init_end_port(port);

	/* No subnet manager brings up a switch's base port 0. */
	if (port->node->sw && !port->num)
		state = port->node->spec.flags & VFAB_NODE_ENHANCED_PORT0 ?
			IB_PORT_INIT : IB_PORT_ACTIVE;
	vfab_set_port_state(port, state);
}

void vfab_set_lid(struct vfab_port *port, u16 lid, u8 lmc)
{
	port->lmc_mask = BIT(lmc) - 1;
	port->lid = lid & ~port->lmc_mask;
	port->info.lid = cpu_to_be16(lid);
	u8p_replace_bits(&port->info.protect_lmc, lmc, VFAB_PI_LMC);
}

void vfab_set_cap_mask(struct vfab_port *port, u32 cap_mask)
{
	if (port->info.cap_mask == cpu_to_be32(cap_mask))
		return;
	port->info.cap_mask = cpu_to_be32(cap_mask);
	vfab_trap_local_change(port, false);
}

/* Asking again for the present state is allowed: the request may be a retry. */
static bool state_change_valid(const struct vfab_port *port, u8 state, u8 phys)
{
	enum ib_port_state now = vfab_port_state(port);

	if (phys > IB_PORT_PHYS_STATE_DISABLED)
		return false;
	switch (state) {
	case IB_PORT_NOP:
	case IB_PORT_DOWN:
		return true;
	case IB_PORT_ARMED:
	case IB_PORT_ACTIVE:
		return now == state || now == state - 1;
	default:
		return false;
	}
}

static bool request_valid(const struct vfab_port *port, const struct vfab_port_info *new)
{
	if (vfab_is_end_port(port) && (be16_to_cpu(new->lid) > VFAB_MAX_LID ||
				       be16_to_cpu(new->sm_lid) > VFAB_MAX_LID))
		return false;
	return new->mtu_smsl >> 4 <= IB_MTU_4096 && new->vls_enforce >> 4 <= VLS_0_TO_7 &&
	       state_change_valid(port, new->speeds_state & VFAB_LOW4, new->phys_default >> 4);
}

static void set_end_port(struct vfab_port *port, const struct vfab_port_info *new)
{
	struct vfab_port_info *info = &port->info;
	u8 lmc = new->protect_lmc & VFAB_PI_LMC;

	if (info->gid_prefix != new->gid_prefix)
		vfab_port_event(port, IB_EVENT_GID_CHANGE);
	if (info->lid != new->lid || (info->protect_lmc & VFAB_PI_LMC) != lmc)
		vfab_port_event(port, IB_EVENT_LID_CHANGE);
	if (info->sm_lid != new->sm_lid || (info->mtu_smsl ^ new->mtu_smsl) & VFAB_LOW4)
		vfab_port_event(port, IB_EVENT_SM_CHANGE);
	if (new->rereg_timeout & VFAB_PI_REREGISTER)
		vfab_port_event(port, IB_EVENT_CLIENT_REREGISTER);

	port->managed = true;
	info->mkey = new->mkey;
	info->mkey_lease = new->mkey_lease;
	info->protect_lmc = new->protect_lmc & VFAB_PI_PROTECT;
	vfab_set_lid(port, be16_to_cpu(new->lid), lmc);
	info->gid_prefix = new->gid_prefix;
	info->sm_lid = new->sm_lid;
	u8p_replace_bits(&info->mtu_smsl, new->mtu_smsl & VFAB_LOW4, VFAB_LOW4);
	info->rereg_timeout = new->rereg_timeout & VFAB_PI_TIMEOUT;
	memcpy(info->violations, new->violations, sizeof(info->violations));
}

/* In these fields zero means "no change".  The active values never change. */
static void set_link_options(struct vfab_port_info *info, const struct vfab_port_info *new)
{
	u8 speeds = new->speed_enabled & VFAB_LOW4;
	u8 ext = new->ext_enabled & VFAB_PI_EXT_ENABLED;

	if (new->width_enabled & info->width_supported)
		info->width_enabled = new->width_enabled & info->width_supported;
	speeds &= info->speeds_state >> 4;
	if (speeds)
		u8p_replace_bits(&info->speed_enabled, speeds, VFAB_LOW4);
	if (ext == DISABLE_EXT_SPEEDS)
		info->ext_enabled = 0;
	else if (ext)
		info->ext_enabled = ext & info->ext_active_supported & VFAB_LOW4;
	if (new->phys_default & VFAB_LOW4)
		u8p_replace_bits(&info->phys_default, new->phys_default & VFAB_LOW4, VFAB_LOW4);
	if (new->mtu_smsl >> 4)
		u8p_replace_bits(&info->mtu_smsl, new->mtu_smsl >> 4, VFAB_HIGH4);
	if (new->vls_enforce >> 4)
		u8p_replace_bits(&info->vls_enforce, new->vls_enforce >> 4, VFAB_HIGH4);
}

static void change_state(struct vfab_port *port, u8 state, u8 phys)
{
	if (phys && port->num)
		port->disabled = phys != IB_PORT_PHYS_STATE_POLLING;
	if (phys || state == IB_PORT_DOWN)
		vfab_link_retrain(port);
	else if (state != IB_PORT_NOP)
		vfab_set_port_state(port, state);
}

/* Returns a MAD status.  A refused request changes nothing. */
int vfab_set_port_info(struct vfab_port *port, const struct vfab_port_info *new)
{
	struct vfab_port_info *info = &port->info;

	if (!request_valid(port, new))
		return VFAB_BAD_VALUE;

	if (vfab_is_end_port(port))
		set_end_port(port, new);
	else
		u8p_replace_bits(&info->vls_enforce, new->vls_enforce & VFAB_LOW4, VFAB_LOW4);
	set_link_options(info, new);
	info->vl_high_limit = new->vl_high_limit;
	info->stall_life = new->stall_life;
	info->error_thresholds = new->error_thresholds;
	change_state(port, new->speeds_state & VFAB_LOW4, new->phys_default >> 4);
	return 0;
}
