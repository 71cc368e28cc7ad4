// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Removes M_Keys and SM_Keys from a MAD, wherever the architecture puts them. */
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sm.h>

#include "madctl.h"

#define KEY_SIZE		8
#define OPA_CLASS_VERSION	0x80
#define OPA_ATTR_AGGREGATE	0x0080
#define OPA_LID_ROUTED_DATA	32
#define OPA_DIRECTED_DATA	176

/* Offsets of the key within each attribute. */
#define PORT_INFO_KEY		0
#define SM_INFO_KEY		8
#define BAD_MKEY_NOTICE_KEY	24
#define RECORD_ID_SIZE		4	/* before the attribute in an SA record */

#define NOTICE_TRAP_NUMBER	4

static void blank_from(struct packet *packet, size_t offset)
{
	memset(packet->bytes + offset, 0, MAX_MAD_SIZE - offset);
}

static void blank_notice(uint8_t *notice)
{
	if ((notice[NOTICE_TRAP_NUMBER] << 8 | notice[NOTICE_TRAP_NUMBER + 1]) == UMAD_SM_BAD_MKEY_TRAP)
		memset(notice + BAD_MKEY_NOTICE_KEY, 0, KEY_SIZE);
}

/* Omni-Path lays its attributes out in other ways, so those with a key go whole. */
static void blank_smp(struct packet *packet, uint16_t attribute)
{
	struct umad_smp *smp = (struct umad_smp *)packet->bytes;
	bool directed = smp->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;

	smp->mkey = 0;
	if (smp->class_version == OPA_CLASS_VERSION) {
		if (attribute == UMAD_SM_ATTR_PORT_INFO || attribute == UMAD_SM_ATTR_SM_INFO ||
		    attribute == UMAD_ATTR_NOTICE || attribute == OPA_ATTR_AGGREGATE)
			blank_from(packet, directed ? OPA_DIRECTED_DATA : OPA_LID_ROUTED_DATA);
	} else if (attribute == UMAD_SM_ATTR_PORT_INFO) {
		memset(smp->data + PORT_INFO_KEY, 0, KEY_SIZE);
	} else if (attribute == UMAD_SM_ATTR_SM_INFO) {
		memset(smp->data + SM_INFO_KEY, 0, KEY_SIZE);
	} else if (attribute == UMAD_ATTR_NOTICE) {
		blank_notice(smp->data);
	}
}

/* The records of a table run on from one segment to the next. */
static void blank_records(struct umad_sa_packet *sa, size_t key)
{
	uint64_t record_size = be16toh(sa->attr_offset) * 8 ?: UMAD_LEN_SA_DATA;
	uint64_t start = 0;

	if (sa->rmpp_hdr.rmpp_rtime_flags & UMAD_RMPP_FLAG_ACTIVE && sa->rmpp_hdr.seg_num)
		start = (be32toh(sa->rmpp_hdr.seg_num) - 1ULL) * UMAD_LEN_SA_DATA;
	for (size_t i = 0; i < UMAD_LEN_SA_DATA; i++)
		if ((start + i) % record_size - key < KEY_SIZE)
			sa->data[i] = 0;
}

static void blank_sa(struct packet *packet, uint16_t attribute)
{
	struct umad_sa_packet *sa = (struct umad_sa_packet *)packet->bytes;

	memset(sa->sm_key, 0, sizeof(sa->sm_key));
	if (attribute != UMAD_SA_ATTR_PORT_INFO_REC && attribute != UMAD_SA_ATTR_SM_INFO_REC &&
	    attribute != UMAD_ATTR_NOTICE)
		return;
	if (sa->mad_hdr.class_version == OPA_CLASS_VERSION)
		blank_from(packet, offsetof(struct umad_sa_packet, data));
	else if (attribute == UMAD_ATTR_NOTICE)
		blank_notice(sa->data);
	else
		blank_records(sa, RECORD_ID_SIZE + (attribute == UMAD_SA_ATTR_SM_INFO_REC ?
						    SM_INFO_KEY : PORT_INFO_KEY));
}

void blank_keys(struct packet *packet)
{
	uint16_t attribute = be16toh(packet->hdr.attr_id);

	switch (packet->hdr.mgmt_class) {
	case UMAD_CLASS_SUBN_LID_ROUTED:
	case UMAD_CLASS_SUBN_DIRECTED_ROUTE:
		blank_smp(packet, attribute);
		break;
	case UMAD_CLASS_SUBN_ADM:
		blank_sa(packet, attribute);
		break;
	}
}
