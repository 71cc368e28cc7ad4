// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The buffers of a hardware queue. They are mapped once, and MADs are copied in
 * and out: that is cheaper than a mapping for each, above all behind an IOMMU,
 * and no client's memory is ever under DMA.
 */
#include "mad_core.h"

void mad_ring_free(struct mad_ring *ring, struct ib_device *device)
{
	unsigned int i;

	for (i = 0; i < ring->count; i += ring->per_page) {
		ib_dma_unmap_single(device, ring->slots[i].dma, PAGE_SIZE, ring->dir);
		free_page((unsigned long)ring->slots[i].cpu);
	}
	kvfree(ring->slots);
	ring->slots = NULL;
	ring->count = 0;
}

int mad_ring_alloc(struct mad_ring *ring, struct ib_device *device, unsigned int count,
		   unsigned int size, enum dma_data_direction dir)
{
	/* Buffers are synced one by one, so no two may share a cache line. */
	unsigned int stride = ALIGN(size, max(dma_get_cache_alignment(), SMP_CACHE_BYTES));
	unsigned int i;
	void *page;
	u64 dma;

	ring->slots = kvcalloc(count, sizeof(*ring->slots), GFP_KERNEL);
	if (!ring->slots)
		return -ENOMEM;
	ring->per_page = PAGE_SIZE / stride;
	ring->size = size;
	ring->dir = dir;

	while (ring->count < count) {
		page = (void *)get_zeroed_page(GFP_KERNEL);
		if (!page)
			goto err;

		dma = ib_dma_map_single(device, page, PAGE_SIZE, dir);
		if (ib_dma_mapping_error(device, dma)) {
			free_page((unsigned long)page);
			goto err;
		}

		for (i = 0; i < ring->per_page && ring->count < count; i++)
			ring->slots[ring->count++] = (struct mad_slot) {
				.cpu = page + i * stride,
				.dma = dma + i * stride,
			};
	}
	return 0;

err:
	mad_ring_free(ring, device);
	return -ENOMEM;
}
