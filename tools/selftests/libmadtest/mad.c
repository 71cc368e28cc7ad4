// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <string.h>

#include "mad.h"
#include "os.h"

uint64_t get_be(const uint8_t *bytes, int size)
{
	uint64_t value = 0;

	while (size--)
		value = value << 8 | *bytes++;
	return value;
}

void put_be(uint8_t *bytes, int size, uint64_t value)
{
	for (; size--; value >>= 8)
		bytes[size] = value;
}

static bool class_has_oui(uint8_t class)
{
	return class >= 0x30 && class <= 0x4f;
}

size_t class_header_size(uint8_t class)
{
	if (class == CLASS_SA)
		return SA_HEADER;
	if (class == CLASS_DEVMGT || class == 0x10 || class == 0x12)
		return 64;
	return class_has_oui(class) ? VENDOR_HEADER : MAD_HEADER;
}

struct mad *mad_build(struct mad *mad, const struct mad_fields *fields)
{
	size_t data = class_header_size(fields->class);

	memset(mad->b, 0, fields->len);
	mad->len = fields->len;
	mad->base = fields->base;
	mad->class = fields->class;
	mad->version = fields->version;
	mad->method = fields->method;
	put16(mad, MAD_STATUS, fields->status);
	set_tid(mad, fields->tid);
	put16(mad, MAD_ATTR, fields->attr);
	put32(mad, MAD_MODIFIER, fields->modifier);
	if (class_has_oui(mad->class))
		put_be(mad->b + MAD_OUI, 3, fields->oui);
	if (!fields->blank && mad->len > data)
		fill_pattern(mad->b + data, mad->len - data, fields->tid);
	return mad;
}

struct mad *mad_set_route(struct mad *mad, const struct route *route)
{
	bool opa = mad->version == OPA_VERSION;
	int lid_size = opa ? 4 : 2;

	put16(mad, MAD_STATUS, route->returning ? 0x8000 : 0);
	mad->b[SMP_HOP_POINTER] = route->pointer;
	mad->b[SMP_HOP_COUNT] = route->count;
	put_be(mad->b + SMP_DR_SLID, lid_size, route->slid ?: UINT32_MAX);
	put_be(mad->b + SMP_DR_SLID + lid_size, lid_size, route->dlid ?: UINT32_MAX);
	memcpy(mad->b + (opa ? OPA_PATH : SMP_PATH), route->path, sizeof(route->path));
	memcpy(mad->b + (opa ? OPA_RETURN_PATH : SMP_RETURN_PATH), route->return_path,
	       sizeof(route->return_path));
	return mad;
}

struct mad *mad_reply(struct mad *reply, const struct mad *request)
{
	memmove(reply->b, request->b, request->len);
	reply->len = request->len;
	if (reply->method == TRAP)
		reply->method = TRAP_REPRESS;
	else
		reply->method = (reply->method == SET ? GET : reply->method) | RESPONSE;
	if (reply->class == CLASS_DR)
		reply->b[MAD_STATUS] |= 0x80;
	return reply;
}

void check_mad(const char *where, const char *expr, const struct mad *seen,
	       const struct mad *want, bool whole_tid)
{
	struct mad expected = *want;

	if (!whole_tid)
		put32(&expected, MAD_TID, tid_high(seen));
	if (seen->len != want->len)
		fail_at(where, "%s has %zu bytes, expected %zu", expr, seen->len, want->len);
	check_bytes(where, expr, seen->b, expected.b, want->len);
}

const char *mad_describe(const struct mad *mad)
{
	char text[RMPP_HEADER / 4 * 9 + 1];

	for (int i = 0; i < RMPP_HEADER / 4; i++)
		sprintf(text + 9 * i, " %08x", get32(mad, 4 * i));
	return format("%zu bytes:%s", mad->len, text);
}
