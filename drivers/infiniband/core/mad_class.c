// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What clients may ask about a management class, a header or an agent. */
#include "mad_core.h"

int ib_response_mad(const struct ib_mad_hdr *hdr)
{
	return mad_is_response(hdr);
}
EXPORT_SYMBOL(ib_response_mad);

int ib_is_mad_class_rmpp(u8 mgmt_class)
{
	return mad_class_is_rmpp(mgmt_class);
}
EXPORT_SYMBOL(ib_is_mad_class_rmpp);

int ib_get_mad_data_offset(u8 mgmt_class)
{
	return mad_class_hdr_len(mgmt_class);
}
EXPORT_SYMBOL(ib_get_mad_data_offset);

int ib_mad_kernel_rmpp_agent(const struct ib_mad_agent *agent)
{
	return agent->rmpp_version && !(agent->flags & IB_MAD_USER_RMPP);
}
EXPORT_SYMBOL(ib_mad_kernel_rmpp_agent);
