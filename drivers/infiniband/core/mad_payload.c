// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The data of an RMPP message. A list of small chunks can be built in any context,
 * needs no high-order allocation, and grows without being copied.
 */
#include "mad_core.h"

void mad_payload_init(struct mad_payload *payload)
{
	INIT_LIST_HEAD(&payload->chunks);
	payload->len = 0;
	payload->bytes = 0;
}

/* The data of a full chunk: segments are contiguous, so none is split. */
unsigned int mad_chunk_capacity(unsigned int seg_size)
{
	return rounddown(MAD_CHUNK_BYTES - sizeof(struct mad_chunk), seg_size);
}

/* Append an empty chunk with room for @size bytes, at offset @payload->len. */
noinline struct mad_chunk *mad_payload_grow(struct mad_payload *payload, unsigned int size,
					    gfp_t gfp)
{
	struct mad_chunk *chunk = kmalloc(struct_size(chunk, data, size), gfp);

	if (!chunk)
		return NULL;

	chunk->offset = payload->len;
	chunk->len = 0;
	chunk->size = size;
	list_add_tail(&chunk->link, &payload->chunks);
	payload->bytes += kmalloc_size_roundup(struct_size(chunk, data, size));
	return chunk;
}

/* The address of a byte that the payload has. The cost is its distance from @cursor. */
void *mad_payload_seek(struct mad_chunk **cursor, u32 offset)
{
	struct mad_chunk *chunk = *cursor;

	while (offset < chunk->offset)
		chunk = list_prev_entry(chunk, link);
	while (offset - chunk->offset >= chunk->size)
		chunk = list_next_entry(chunk, link);

	*cursor = chunk;
	return chunk->data + (offset - chunk->offset);
}

noinline void mad_payload_free(struct mad_payload *payload)
{
	struct mad_chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, &payload->chunks, link)
		kfree(chunk);
	mad_payload_init(payload);
}
