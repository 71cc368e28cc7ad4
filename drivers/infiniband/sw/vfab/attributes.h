/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Wire formats and constants that the kernel's headers lack. */
#ifndef VFAB_ATTRIBUTES_H
#define VFAB_ATTRIBUTES_H

#include <linux/bitfield.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>

#define VFAB_LID_PERMISSIVE	0xffff
#define VFAB_PKEY_FULL		0x8000
#define VFAB_MAD_SIZE		sizeof(struct ib_mad)
#define VFAB_BLOCK_SIZE		IB_SMP_DATA_SIZE

#define VFAB_BAD_VERSION	IB_MGMT_MAD_STATUS_BAD_VERSION
#define VFAB_BAD_ATTRIBUTE	IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB
#define VFAB_BAD_VALUE		IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE

#define VFAB_HIGH4		GENMASK(7, 4)
#define VFAB_LOW4		GENMASK(3, 0)

enum vfab_violation {
	VFAB_BAD_MKEY,
	VFAB_BAD_PKEY,
	VFAB_BAD_QKEY,
	VFAB_VIOLATIONS
};

/* PortInfo, IBA 14.2.5.6.  A name with two parts has the high bits first. */
struct vfab_port_info {
	__be64 mkey;
	__be64 gid_prefix;
	__be16 lid;
	__be16 sm_lid;
	__be32 cap_mask;
	__be16 diag_code;
	__be16 mkey_lease;
	u8 local_port;
	u8 width_enabled;
	u8 width_supported;
	u8 width_active;
	u8 speeds_state;
	u8 phys_default;
	u8 protect_lmc;
#define VFAB_PI_PROTECT		GENMASK(7, 6)
#define VFAB_PI_LMC		GENMASK(2, 0)
	u8 speed_enabled;
	u8 mtu_smsl;
	u8 vlcap_inittype;
	u8 vl_high_limit;
	u8 vl_arb_high_cap;
	u8 vl_arb_low_cap;
	u8 initreply_mtucap;
	u8 stall_life;
	u8 vls_enforce;
#define VFAB_PI_ENFORCE_IN	BIT(3)
#define VFAB_PI_ENFORCE_OUT	BIT(2)
	__be16 violations[VFAB_VIOLATIONS];
	u8 guid_cap;
	u8 rereg_timeout;
#define VFAB_PI_REREGISTER	BIT(7)
#define VFAB_PI_TIMEOUT		GENMASK(4, 0)
	u8 resp_time;
	u8 error_thresholds;
	__be16 max_credit_hint;
	u8 ext2_speeds;
#define VFAB_PI_XDR		0x29	/* active, supported and enabled */
	u8 round_trip[3];
	__be16 cap_mask2;
#define VFAB_CAP2_EXT_SPEEDS2	BIT(11)
#define VFAB_CAP2_XDR		BIT(12)
	u8 ext_active_supported;
	u8 ext_enabled;
#define VFAB_PI_EXT_ENABLED	GENMASK(4, 0)
} __packed;

/* SwitchInfo, IBA 14.2.5.4. */
struct vfab_switch_info {
	__be16 linear_cap;
	__be16 random_cap;
	__be16 mcast_cap;
	__be16 linear_top;
	u8 default_ports[3];
	u8 life_flags;
#define VFAB_SI_LIFE_TIME	GENMASK(7, 3)
#define VFAB_SI_STATE_CHANGE	BIT(2)
#define VFAB_SI_SL2VL_WILDCARDS	BIT(0)
	__be16 lids_per_port;
	__be16 enforcement_cap;
	u8 caps;
#define VFAB_SI_ENFORCEMENT	GENMASK(7, 6)
#define VFAB_SI_ENHANCED_PORT0	BIT(3)
	u8 reserved;
	__be16 mcast_top;
} __packed;

/* Mellanox's ExtendedPortInfo: the only place where FDR10 differs from QDR. */
#define VFAB_ATTR_MLNX_PORT_INFO	cpu_to_be16(0xff90)

struct vfab_mlnx_port_info {
	__be32 state_change_enable;
	__be32 fdr10_supported;
	__be32 fdr10_enabled;
	__be32 fdr10_active;
} __packed;

#define VFAB_NOTICE_GENERIC	0x80
#define VFAB_NOTICE_URGENT	1
#define VFAB_NOTICE_SECURITY	2
#define VFAB_NOTICE_INFO	4
#define VFAB_TRAP_LINK_CHANGE	cpu_to_be16(128)

#endif
