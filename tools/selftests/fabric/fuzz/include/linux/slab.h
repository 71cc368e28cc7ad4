/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the module's spec.c needs of the kernel, for a build in userspace. */
#ifndef FUZZ_LINUX_SLAB_H
#define FUZZ_LINUX_SLAB_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef uint8_t u8;
typedef uint32_t u32;

#define GFP_KERNEL	0

static inline void *kvcalloc(size_t count, size_t size, int gfp)
{
	return calloc(count, size);
}

static inline void kvfree(void *memory)
{
	free(memory);
}

#endif
