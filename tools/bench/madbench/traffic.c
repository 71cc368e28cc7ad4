// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The requests that the workloads send, and the checks on their answers. */
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sm.h>

#include "bench.h"

#define PERMISSIVE_LID		0xffff
#define LAST_UNICAST_LID	0xbfff
#define PMA_ATTR_PORT_COUNTERS	0x0012

/* Offsets from the start of the MAD. */
#define NODE_INFO_PORT_GUID	(64 + 20)
#define PORT_COUNTERS_SELECT	(64 + 1)
#define PATH_RECORD_DLID	(56 + 40)
#define PATH_RECORD_SLID	(56 + 42)

#define PATH_RECORD_BY_LIDS	0x30	/* component mask */

static uint16_t *lids;

static bool has_port_guid(const struct packet *answer, const umad_port_t *port)
{
	return !memcmp(answer->bytes + NODE_INFO_PORT_GUID, &port->port_guid,
		       sizeof(port->port_guid));
}

static void local_prepare(struct packet *request)
{
	struct umad_smp *smp = (struct umad_smp *)request->bytes;

	smp->attr_id = htobe16(UMAD_SM_ATTR_NODE_INFO);
	smp->dr_slid = htobe16(PERMISSIVE_LID);
	smp->dr_dlid = htobe16(PERMISSIVE_LID);
	umad_set_addr(request, PERMISSIVE_LID, 0, 0, 0);
}

static bool local_is_right(const struct packet *answer, uint32_t seq)
{
	return has_port_guid(answer, &opt.client);
}

const struct traffic local_traffic = {
	.mgmt_class = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
	.class_version = 1,
	.prepare = local_prepare,
	.is_right = local_is_right,
};

static void smp_prepare(struct packet *request)
{
	struct umad_smp *smp = (struct umad_smp *)request->bytes;

	local_prepare(request);
	smp->hop_cnt = 1;
	smp->initial_path[1] = opt.client.portnum;
}

static bool smp_is_right(const struct packet *answer, uint32_t seq)
{
	return has_port_guid(answer, &opt.server);
}

const struct traffic smp_traffic = {
	.mgmt_class = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
	.class_version = 1,
	.prepare = smp_prepare,
	.is_right = smp_is_right,
};

static void lid_prepare(struct packet *request)
{
	request->hdr.attr_id = htobe16(UMAD_SM_ATTR_NODE_INFO);
}

static void lid_vary(struct packet *request, uint32_t seq)
{
	umad_set_addr(request, lids[seq % opt.lids], 0, 0, 0);
}

static bool lid_is_right(const struct packet *answer, uint32_t seq)
{
	const struct ib_user_mad *umad = (const void *)answer;

	return be16toh(umad->addr.lid) == lids[seq % opt.lids];
}

const struct traffic lid_traffic = {
	.mgmt_class = UMAD_CLASS_SUBN_LID_ROUTED,
	.class_version = 1,
	.prepare = lid_prepare,
	.vary = lid_vary,
	.is_right = lid_is_right,
};

/* Finds the lowest opt.lids LIDs that answer, other than the client's own. */
void find_lids(void)
{
	unsigned int found = 0;
	struct packet answer;
	struct client probe;

	lids = zalloc(opt.lids * sizeof(*lids));
	client_open(&probe, &lid_traffic);
	for (unsigned int lid = 1; found < opt.lids; lid++) {
		if (lid > LAST_UNICAST_LID)
			errx(1, "only %u LIDs answer", found);
		umad_set_addr(&probe.request, lid, 0, 0, 0);
		probe.request.hdr.tid = htobe64(lid);
		endpoint_send(&probe.ep, &probe.request, MAD_SIZE, 20, 0);
		endpoint_recv(&probe.ep, &answer);
		if (!umad_status(&answer) && !has_port_guid(&answer, &opt.client))
			lids[found++] = lid;
	}
	umad_close_port(probe.ep.fd);
}

static void address_qp1(struct packet *request, unsigned int lid)
{
	umad_set_addr(request, lid, 1, 0, UMAD_QKEY);
}

static void gmp_prepare(struct packet *request)
{
	static const uint8_t oui[] = MAD_BENCH_OUI;

	request->hdr.attr_id = htobe16(MAD_BENCH_ATTR);
	memcpy(request->vendor.oui, oui, sizeof(oui));
	address_qp1(request, opt.server.base_lid);
}

/* The number goes at both ends of the data, so that a cut copy shows. */
static void gmp_vary(struct packet *request, uint32_t seq)
{
	memcpy(request->vendor.data, &seq, sizeof(seq));
	memcpy(request->bytes + MAD_SIZE - sizeof(seq), &seq, sizeof(seq));
}

static bool gmp_is_right(const struct packet *answer, uint32_t seq)
{
	return !memcmp(answer->vendor.data, &seq, sizeof(seq)) &&
	       !memcmp(answer->bytes + MAD_SIZE - sizeof(seq), &seq, sizeof(seq));
}

const struct traffic gmp_traffic = {
	.mgmt_class = MAD_BENCH_CLASS,
	.class_version = 1,
	.needs_responder = true,
	.prepare = gmp_prepare,
	.vary = gmp_vary,
	.is_right = gmp_is_right,
};

/* Echoes every Get of the benchmark's class that reaches the server's port. */
void gmp_respond(void *unused)
{
	struct packet packet;
	struct endpoint ep;

	endpoint_open(&ep, &opt.server);
	endpoint_register(&ep, MAD_BENCH_CLASS, 1, 0, UMAD_METHOD_GET);
	helper_ready();
	for (;;) {
		endpoint_recv(&ep, &packet);
		packet.hdr.method = UMAD_METHOD_GET_RESP;
		endpoint_send(&ep, &packet, MAD_SIZE, 0, 0);
	}
}

static void pma_prepare(struct packet *request)
{
	request->hdr.attr_id = htobe16(PMA_ATTR_PORT_COUNTERS);
	request->bytes[PORT_COUNTERS_SELECT] = opt.server.portnum;
	address_qp1(request, opt.server.base_lid);
}

static bool pma_is_right(const struct packet *answer, uint32_t seq)
{
	return answer->bytes[PORT_COUNTERS_SELECT] == opt.server.portnum;
}

const struct traffic pma_traffic = {
	.mgmt_class = UMAD_CLASS_PERF_MGMT,
	.class_version = 1,
	.prepare = pma_prepare,
	.is_right = pma_is_right,
};

static void path_prepare(struct packet *request)
{
	struct umad_sa_packet *sa = (struct umad_sa_packet *)request->bytes;
	__be16 dlid = htobe16(opt.server.base_lid);
	__be16 slid = htobe16(opt.client.base_lid);

	sa->mad_hdr.attr_id = htobe16(UMAD_SA_ATTR_PATH_REC);
	sa->comp_mask = htobe64(PATH_RECORD_BY_LIDS);
	memcpy(request->bytes + PATH_RECORD_DLID, &dlid, sizeof(dlid));
	memcpy(request->bytes + PATH_RECORD_SLID, &slid, sizeof(slid));
	address_qp1(request, opt.client.sm_lid);
}

static bool path_is_right(const struct packet *answer, uint32_t seq)
{
	const struct umad_sa_packet *sa = (const void *)answer->bytes;

	/* The destination GID, which the request left out, ends in the GUID. */
	return !memcmp(sa->data + 16, &opt.server.port_guid,
		       sizeof(opt.server.port_guid));
}

const struct traffic path_traffic = {
	.mgmt_class = UMAD_CLASS_SUBN_ADM,
	.class_version = UMAD_SA_CLASS_VERSION,
	.rmpp_version = UMAD_RMPP_VERSION,
	.prepare = path_prepare,
	.is_right = path_is_right,
};
