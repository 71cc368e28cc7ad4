// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks, and the messages with which they fail. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

void check_equal(const char *where, const char *expr, long long seen, long long want)
{
	if (seen != want)
		fail_at(where, "%s is %lld (%#llx), expected %lld (%#llx)",
			expr, seen, seen, want, want);
}

void check_range(const char *where, const char *expr, long long seen,
		 long long min, long long max)
{
	if (seen < min)
		fail_at(where, "%s is %lld, expected at least %lld", expr, seen, min);
	if (seen > max)
		fail_at(where, "%s is %lld, expected at most %lld", expr, seen, max);
}

void check_bytes(const char *where, const char *expr, const void *seen,
		 const void *want, size_t len)
{
	const uint8_t *s = seen, *w = want;

	if (want && !memcmp(seen, want, len))
		return;
	for (size_t i = 0; i < len; i++)
		if (s[i] != (w ? w[i] : 0))
			fail_at(where, "byte %zu of %s is %#04x, expected %#04x",
				i, expr, s[i], w ? w[i] : 0);
}

void check_hex(const char *where, const char *expr, const void *seen, const char *hex)
{
	uint8_t want[strlen(hex) / 2];
	size_t len = 0;

	for (hex += strspn(hex, " "); *hex; hex += 2 + strspn(hex + 2, " "))
		want[len++] = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	check_bytes(where, expr, seen, want, len);
}

void check_string(const char *where, const char *expr, const char *seen,
		  const char *want)
{
	if (strcmp(seen, want))
		fail_at(where, "%s is \"%s\", expected \"%s\"", expr, seen, want);
}

long check_call(const char *where, const char *expr, long ret)
{
	if (ret < 0)
		fail_at(where, "%s: %m", expr);
	return ret;
}
