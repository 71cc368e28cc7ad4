/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Every difference between the supported kernels. The build includes this
 * header ahead of each of Madrigal's own files, which therefore never test the
 * kernel version.
 *
 * It includes no kernel header but the version, so that a file can still define
 * pr_fmt() first, and so that it cannot change the CRC of an export.
 */
#ifndef MADRIGAL_COMPAT_H
#define MADRIGAL_COMPAT_H

#include <linux/version.h>

/* Verbs drivers: the last parameters of create_cq and of reg_user_mr. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define COMPAT_CREATE_CQ_TAIL		struct ib_udata *udata
#else
#define COMPAT_CREATE_CQ_TAIL		struct uverbs_attr_bundle *attrs
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define COMPAT_REG_USER_MR_TAIL		struct ib_udata *udata
#else
#define COMPAT_REG_USER_MR_TAIL		struct ib_dmah *dmah, struct ib_udata *udata
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define compat_hrtimer_setup(timer, callback, clock, mode)	\
	do {							\
		struct hrtimer *__timer = (timer);		\
								\
		hrtimer_init(__timer, clock, mode);		\
		__timer->function = (callback);			\
	} while (0)
#else
#define compat_hrtimer_setup		hrtimer_setup
#endif

/* The type in which a path query's callback gets its number of paths */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define sa_path_count_t int
#else
#define sa_path_count_t unsigned int
#endif

/* Since 6.17 the CM sends each REP with a timeout, on an agent that receives nothing. */
#define COMPAT_SOLICITED_NEEDS_RECV_HANDLER (LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0))

/* The devnode callback of a class takes a const device since 6.2. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define compat_devnode_const
#else
#define compat_devnode_const const
#endif

/* Before 6.11, ports without QP0 have an issm device too, and programs may look for it. */
#define COMPAT_ISSM_ON_EVERY_PORT (LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0))

/* Since 6.14 it takes this name to create a worker that is running. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 14, 0)
#define kthread_run_worker kthread_create_worker
#endif

#endif /* MADRIGAL_COMPAT_H */
