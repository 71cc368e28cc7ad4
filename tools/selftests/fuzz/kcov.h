/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The kernel's coverage of the MAD layer, as feedback for libFuzzer. */
#ifndef FUZZ_KCOV_H
#define FUZZ_KCOV_H

#include "fabric.h"

/*
 * Loads the fabric, and traces both the calling thread and the kernel threads
 * that work for that fabric's ports.
 */
struct port *kcov_setup(const struct rig *rig);
/* Hands what was traced since the last call to libFuzzer. */
void kcov_collect(void);

/* libFuzzer's entry point, for which it has no C header */
int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*run)(const uint8_t *data, size_t size));

#endif
