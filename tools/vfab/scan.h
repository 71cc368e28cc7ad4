/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Words of one line.  Each function skips blanks, and moves *@at past what it
 * matched only if it returns true.  Letters match in either case.
 */
#ifndef VFAB_SCAN_H
#define VFAB_SCAN_H

#include <stdbool.h>
#include <stdint.h>

char *skip_blanks(char *at);
bool scan_text(char **at, const char *text);
bool scan_number(char **at, int base, uint64_t *value);
bool scan_between(char **at, const char *open, int base, uint64_t *value, const char *close);
bool scan_name(char **at, char **name, int *len);
bool find_number(char *text, const char *label, uint64_t *value);

#endif
