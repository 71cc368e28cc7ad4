/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the module's spec.c needs of the kernel, for a build in userspace. */
#ifndef FUZZ_LINUX_STRING_H
#define FUZZ_LINUX_STRING_H

#include <stddef.h>

static inline const void *memchr_inv(const void *memory, int byte, size_t size)
{
	for (const unsigned char *c = memory; size--; c++)
		if (*c != byte)
			return c;
	return NULL;
}

#endif
