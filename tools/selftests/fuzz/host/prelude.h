/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Comes ahead of every file. The headers of User Mode Linux are safe in an ordinary
 * process as they are, but for finding the current task from the stack pointer.
 */
#include <linux/compiler-version.h>
#include <linux/kconfig.h>
#include <linux/compiler_types.h>
#include <linux/types.h>

#define current_thread_info thread_info_from_stack
#include <asm/thread_info.h>
#undef current_thread_info

extern struct thread_info host_thread;
#define current_thread_info() (&host_thread)

/* With the sanitizers, inlining that much takes long and gains nothing. */
#undef __flatten
#define __flatten

/* Not needed here, but this header is precompiled and these take longest. */
#include <linux/trace_events.h>
#include <rdma/ib_verbs.h>

#include <compat.h>
