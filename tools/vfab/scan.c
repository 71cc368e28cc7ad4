// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "scan.h"

/* Text that was pasted from a web page or a mail has these for spaces. */
#define NO_BREAK_SPACE	"\xc2\xa0"

char *skip_blanks(char *at)
{
	for (;;) {
		if (isspace((unsigned char)*at))
			at++;
		else if (at[0] == NO_BREAK_SPACE[0] && at[1] == NO_BREAK_SPACE[1])
			at += 2;
		else
			return at;
	}
}

/* A space in @text stands for any number of blanks. */
bool scan_text(char **at, const char *text)
{
	char *c = skip_blanks(*at);

	for (; *text; text++) {
		if (*text == ' ')
			c = skip_blanks(c);
		else if (tolower((unsigned char)*c++) != tolower((unsigned char)*text))
			return false;
	}
	*at = c;
	return true;
}

bool scan_number(char **at, int base, uint64_t *value)
{
	char *start = skip_blanks(*at), *end;

	if (!isxdigit((unsigned char)*start))
		return false;
	errno = 0;
	*value = strtoull(start, &end, base);
	if (errno || end == start)
		return false;
	*at = end;
	return true;
}

bool scan_between(char **at, const char *open, int base, uint64_t *value, const char *close)
{
	char *c = *at;
	uint64_t number;

	if (!scan_text(&c, open) || !scan_number(&c, base, &number) || !scan_text(&c, close))
		return false;
	*value = number;
	*at = c;
	return true;
}

/* A name in quotes, or a plain word. */
bool scan_name(char **at, char **name, int *len)
{
	char *start = skip_blanks(*at), *end;
	bool quoted = *start == '"';

	start += quoted;
	end = start;
	if (quoted)
		end = strchr(start, '"');
	else
		while (isalnum((unsigned char)*end) || (*end && strchr("-_./", *end)))
			end++;
	if (!end || end == start)
		return false;
	*name = start;
	*len = end - start;
	*at = end + quoted;
	return true;
}

/* The decimal number after the first word @label that has one. */
bool find_number(char *text, const char *label, uint64_t *value)
{
	for (char *c = text; *c; c++) {
		char *at = c;

		if (tolower((unsigned char)*c) == *label &&
		    (c == text || !isalpha((unsigned char)c[-1])) &&
		    scan_between(&at, label, 10, value, ""))
			return true;
	}
	return false;
}
