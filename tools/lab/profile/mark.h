/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Marks that start and stop the count of "tools/lab/run --profile". Each is an
 * eight-byte no-op, so a program may keep them when it is not profiled.
 */
#ifndef LAB_PROFILE_MARK_H
#define LAB_PROFILE_MARK_H

/* "nopl disp32(%rax,%rax,1)", told apart by the displacement */
#define PROFILE_START	0x3144414d00841f0fULL
#define PROFILE_STOP	0x3044414d00841f0fULL

static inline void profile_start(void)
{
	asm volatile(".quad %p0" : : "i"(PROFILE_START) : "memory");
}

static inline void profile_stop(void)
{
	asm volatile(".quad %p0" : : "i"(PROFILE_STOP) : "memory");
}

#endif /* LAB_PROFILE_MARK_H */
