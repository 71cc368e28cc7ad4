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

#endif /* MADRIGAL_COMPAT_H */
