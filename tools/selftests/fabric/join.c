// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* test-join DEVICE PORT_GUID: joins the IPoIB broadcast group, and stays in it. */
#include <err.h>
#include <stdlib.h>

#include <infiniband/mad.h>
#include <infiniband/umad_sa_mcm.h>

#define TIMEOUT_MS	10000

int main(int argc, char **argv)
{
	uint8_t group[16] = { 0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, [12 ... 15] = 0xff };
	uint8_t record[IB_MAD_SIZE] = {}, gid[16] = { 0xfe, 0x80 };
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS };
	ib_sa_call_t call = {
		.attrid = IB_SA_ATTR_MCRECORD,
		.method = IB_MAD_METHOD_SET,
		.mask = UMAD_SA_MCM_COMP_MASK_MGID | UMAD_SA_MCM_COMP_MASK_PORT_GID |
			UMAD_SA_MCM_COMP_MASK_JOIN_STATE,
	};
	struct ibmad_port *port;
	ib_portid_t sm = {};

	if (argc != 3)
		errx(2, "usage: test-join DEVICE PORT_GUID");
	port = mad_rpc_open_port(argv[1], 0, classes, 3);
	if (!port || ib_resolve_smlid_via(&sm, TIMEOUT_MS, port))
		errx(1, "cannot find the subnet manager");

	mad_set_field64(gid, 0, IB_GID_GUID_F, strtoull(argv[2], NULL, 0));
	mad_set_array(record, 0, IB_SA_MCM_MGID_F, group);
	mad_set_array(record, 0, IB_SA_MCM_PORTGID_F, gid);
	mad_set_field(record, 0, IB_SA_MCM_JOIN_STATE_F, 1);
	if (!sa_rpc_call(port, record, &sm, &call, TIMEOUT_MS))
		errx(1, "the join failed");
	return 0;
}
