// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* MADs made from the input, and the check of those that come out of the layer. */
#include "fuzz.h"

#define TID_LAST_BYTE	15
#define HI_TID_BYTES	GENMASK_ULL(11, 8)

const u8 test_oui[3] = { 0x00, 0x14, 0x05 };

/* Mostly small, and else at the edge of something */
u32 number(u8 choice)
{
	if (choice < 0xc0)
		return choice % 12;
	return PICK(choice, 20, 36, 62, 63, 64, 65, 220, 221, 255, 2012, INT_MAX, UINT_MAX);
}

u8 class_of(unsigned int index)
{
	return PICK(index, IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE, IB_MGMT_CLASS_SUBN_ADM,
		    IB_MGMT_CLASS_VENDOR_RANGE2_START, IB_MGMT_CLASS_DEVICE_MGMT, IB_MGMT_CLASS_CM,
		    IB_MGMT_CLASS_BM, IB_MGMT_CLASS_PERF_MGMT, IB_MGMT_CLASS_SUBN_LID_ROUTED);
}

enum class_index class_index(const struct op *op)
{
	return PICK(op->class, DR, SA, VENDOR, DEVICE, CM, OTHER, OTHER, DR);
}

u8 class_version(void)
{
	return port_is_opa ? OPA_SM_CLASS_VERSION : 1;
}

u32 timeout_of(const struct op *op)
{
	return op->timing == 0xff ? UINT_MAX : PICK(op->timing, 200, 0, 1, 0, 5000, 15, 0, INT_MAX);
}

u8 mark_of(const void *mad)
{
	return 0x40 | ((const u8 *)mad)[TID_LAST_BYTE] % 32;
}

/* Apart from the rest, for the compiler to vectorise */
static __no_sanitize_address __attribute__((no_sanitize("undefined"))) noinline
bool is_marked(const u8 *data, size_t len, u8 mark)
{
	u8 stray = 0;

	for (size_t i = 0; i < len; i++)
		stray |= data[i] > SWITCH_PORTS + 1 & data[i] != mark;
	return !stray;
}

/*
 * The data of every MAD going in is a mark that follows from its TID, apart from
 * port numbers in routes. So any other byte coming out, but for zeroes, was never
 * written or is another MAD's. Headers can hold anything but poison.
 */
void mad_check(const char *where, const void *mad, size_t len)
{
	const u8 *bytes = mad;

	kasan_check_read(mad, len);
	for (size_t i = 1; i < min_t(size_t, len, FREE_BYTES); i++)
		if (bytes[i] == POISON && bytes[i - 1] == POISON && !(HI_TID_BYTES & BIT_ULL(i)))
			panic("byte %zu of a header %s is poison", i, where);

	if (len <= FREE_BYTES || is_marked(bytes + FREE_BYTES, len - FREE_BYTES, mark_of(mad)))
		return;
	for (size_t i = FREE_BYTES; ; i++)
		if (!is_marked(bytes + i, 1, mark_of(mad)))
			panic("byte %zu of %zu %s is stale: %#x", i, len, where, bytes[i]);
}

static void shape_route(union mad *mad, const struct op *op)
{
	u32 slid = PICK(op->shape[0] >> 1, UINT_MAX, UINT_MAX, PEER_LID, 0x10000);
	u32 dlid = PICK(op->shape[0] >> 3, UINT_MAX, UINT_MAX, UINT_MAX, PEER_LID);
	u8 *out = mad->smp.initial_path, *back = mad->smp.return_path;

	mad->smp.status = op->shape[0] & 1 ? IB_SMP_DIRECTION : 0;
	mad->smp.hop_cnt = number(op->shape[2]);
	mad->smp.hop_ptr = op->shape[0] & 32 ? number(op->shape[1]) :
					       mad->smp.hop_cnt + PICK(op->shape[1], 0, 1, -1);
	if (mad->hdr.class_version == OPA_SM_CLASS_VERSION) {
		mad->opa.route.dr.dr_slid = cpu_to_be32(slid);
		mad->opa.route.dr.dr_dlid = cpu_to_be32(dlid);
		out = mad->opa.route.dr.initial_path;
		back = mad->opa.route.dr.return_path;
	} else {
		mad->smp.dr_slid = cpu_to_be16(slid);
		mad->smp.dr_dlid = cpu_to_be16(dlid);
	}
	memset(out, PICK(op->shape[3], 1, 2, 0, SWITCH_PORTS + 1), IB_SMP_MAX_PATH_HOPS);
	memset(back, PICK(op->shape[3] >> 2, 1, 2, 0, SWITCH_PORTS + 1), IB_SMP_MAX_PATH_HOPS);
}

/* In a row of data segments, only the one at its end can be the last. */
static void shape_rmpp(union mad *mad, const struct op *op, u32 segment, bool more)
{
	u8 type = PICK(op->shape[0], 0, IB_MGMT_RMPP_TYPE_DATA, IB_MGMT_RMPP_TYPE_DATA,
		       IB_MGMT_RMPP_TYPE_DATA, IB_MGMT_RMPP_TYPE_ACK, IB_MGMT_RMPP_TYPE_ACK,
		       IB_MGMT_RMPP_TYPE_STOP, IB_MGMT_RMPP_TYPE_ABORT);
	u32 length = number(op->shape[2]);

	mad->rmpp.rmpp_hdr = (struct ib_rmpp_hdr) {};
	if (!type)
		return;
	mad->rmpp.rmpp_hdr = (struct ib_rmpp_hdr) {
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = type,
		.rmpp_rtime_flags = IB_MGMT_RMPP_FLAG_ACTIVE |
				    (segment == 1 ? IB_MGMT_RMPP_FLAG_FIRST : 0) |
				    (op->shape[0] & 8 && !more ? IB_MGMT_RMPP_FLAG_LAST : 0),
		.rmpp_status = PICK(op->shape[3], 0, 0, 0, 0, 0, 0, IB_MGMT_RMPP_STATUS_RESX,
				    IB_MGMT_RMPP_STATUS_UNSPEC),
		.seg_num = cpu_to_be32(segment),
		.paylen_newwin = cpu_to_be32(length + (op->shape[0] & 16 ? 0 : segment)),
	};
}

unsigned int repeats_of(const struct op *op)
{
	return op->repeat < 0xc0 ? 1 : op->repeat == LONG_ROW ? 70 : 2 + op->repeat % 4;
}

static size_t finish(union mad *mad, const struct op *op, u32 segment, unsigned int nth)
{
	size_t size = port_is_opa ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE;

	memset(mad->bytes + FREE_BYTES, mark_of(mad), size - FREE_BYTES);
	if (mad->hdr.mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		shape_route(mad, op);
	else
		shape_rmpp(mad, op, segment + nth, nth + 1 < repeats_of(op));

	for (int i = 0; i < ARRAY_SIZE(op->patch); i++) {
		u8 at = ~op->patch_at[i];

		if (at < FREE_BYTES && at != TID_LAST_BYTE && op->patch[i] != POISON)
			mad->bytes[at] = op->patch[i];
	}

	if (op->length < 0xc0)
		return mad->hdr.base_version == OPA_MGMT_BASE_VERSION ? size : IB_MGMT_MAD_SIZE;
	return min_t(size_t, size, op->length < 0xf8 ? op->length - 0xc0 :
		     PICK(op->length, 56, 64, 167, 168, 255, 256, 257, 2047));
}

size_t mad_make(union mad *mad, const struct op *op, unsigned int nth)
{
	bool is_segmented = op->shape[0] % 8 && class_index(op) != DR;

	memset(mad, 0, FREE_BYTES);
	mad->hdr = (struct ib_mad_hdr) {
		.base_version = op->version % 8 == 7 ? IB_MGMT_BASE_VERSION : class_version(),
		.mgmt_class = class_of(op->class),
		.class_version = op->version >= 0xe0 ? 1 : class_version(),
		.method = PICK(op->method, IB_MGMT_METHOD_GET, IB_MGMT_METHOD_SET,
			       IB_MGMT_METHOD_SEND, IB_MGMT_METHOD_GET_RESP, IB_MGMT_METHOD_TRAP,
			       IB_MGMT_METHOD_TRAP_REPRESS),
		.tid = cpu_to_be64(op->tid % NR_TIDS + (is_segmented ? 0 : nth)),
		.attr_id = cpu_to_be16(op->attr % 32),
		.attr_mod = cpu_to_be32(op->attr / 32),
	};
	memcpy(mad->vendor.oui, test_oui, sizeof(test_oui));
	return finish(mad, op, number(op->shape[1]) ^ 1, nth);
}

/* Its segment number counts from that of @asked, so that transfers get somewhere. */
size_t mad_make_answer(union mad *mad, const void *asked, const struct op *op, unsigned int nth)
{
	memcpy(mad, asked, FREE_BYTES);
	if (op->method < 0xe0)
		mad->hdr.method ^= IB_MGMT_METHOD_RESP;
	return finish(mad, op, number(op->shape[1]) + (op->tid & 1 ? 0 :
		      be32_to_cpu(mad->rmpp.rmpp_hdr.seg_num) % 128), nth);
}
