// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Lets modinfo and /sys/module/ib_core/version tell our ib_core from any other. */
#include <linux/module.h>

MODULE_VERSION("madrigal-" MADRIGAL_VERSION);
