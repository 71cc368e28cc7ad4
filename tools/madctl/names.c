// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Classes, methods and attributes by name: libibumad's names, and a few that it lacks. */
#include <ctype.h>

#include <infiniband/umad_str.h>

#include "madctl.h"

#define NAME_SIZE	40
#define MAX_HOPS	64

struct name {
	uint16_t number;
	const char *text;
};

static const struct name class_aliases[] = {
	{ UMAD_CLASS_SUBN_ADM, "SA" },
	{ UMAD_CLASS_PERF_MGMT, "PMA" },
	{ UMAD_CLASS_CM, "CM" },
	{}
};

static const struct name perf_attributes[] = {
	{ 0x0010, "PortSamplesControl" },
	{ 0x0011, "PortSamplesResult" },
	{ 0x0012, "PortCounters" },
	{ 0x001d, "PortCountersExtended" },
	{}
};

/* libibumad's names for unknown numbers start with '<', and a few have spaces. */
static const char *tidy(char *name, const char *known, unsigned int number, int digits)
{
	char *end = name;

	if (known[0] == '<') {
		sprintf(name, "0x%0*x", digits, number);
		return name;
	}
	for (; *known && end < name + NAME_SIZE - 1; known++)
		if (*known != ' ')
			*end++ = *known;
	*end = '\0';
	return name;
}

const char *class_name(uint8_t mgmt_class)
{
	const char *known = umad_class_str(mgmt_class);
	static char name[NAME_SIZE];

	if (mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		return "SubnDR";
	if (mgmt_class == UMAD_CLASS_CONG_MGMT)
		return "CongMgt";
	/* These words stand for whole ranges. */
	if (!strcmp(known, "Vendor") || !strcmp(known, "Application"))
		known = "<";
	return tidy(name, known, mgmt_class, 2);
}

const char *method_name(uint8_t mgmt_class, uint8_t method)
{
	static char name[NAME_SIZE];

	return tidy(name, umad_method_str(mgmt_class, method), method, 2);
}

const char *attribute_name(uint8_t mgmt_class, uint16_t attribute)
{
	static char name[NAME_SIZE];

	for (const struct name *perf = perf_attributes; perf->text; perf++)
		if (mgmt_class == UMAD_CLASS_PERF_MGMT && attribute == perf->number)
			return perf->text;
	return tidy(name, umad_attribute_str(mgmt_class, htobe16(attribute)), attribute, 4);
}

/* As the diagnostics take it after -D. */
const char *path_name(const uint8_t *ports, size_t hops)
{
	static char name[sizeof("0") + MAX_HOPS * sizeof("255")];
	char *end = stpcpy(name, "0");

	for (size_t i = 0; i < hops && i < MAX_HOPS; i++)
		end += sprintf(end, ",%u", ports[i]);
	return name;
}

/* Decimal, even with leading zeros, or hexadecimal after 0x. */
long parse_number(const char *what, const char *text, long min, long max)
{
	char *end;
	long number;

	errno = 0;
	number = strtol(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (end == text || *end || errno || number < min || number > max)
		errx(EXIT_USAGE, "%s '%s' is not a number from %ld to %ld", what, text, min, max);
	return number;
}

uint8_t parse_class(const char *text)
{
	if (isdigit((unsigned char)*text))
		return parse_number("class", text, 0, UINT8_MAX);
	for (const struct name *alias = class_aliases; alias->text; alias++)
		if (!strcasecmp(text, alias->text))
			return alias->number;
	for (int i = 0; i <= UINT8_MAX; i++)
		if (!strcasecmp(text, class_name(i)))
			return i;
	errx(EXIT_USAGE, "unknown class '%s': give a number, or a name such as SubnDR or SA", text);
}

uint8_t parse_method(uint8_t mgmt_class, const char *text)
{
	if (isdigit((unsigned char)*text))
		return parse_number("method", text, 0, UINT8_MAX);
	for (int i = 0; i <= UINT8_MAX; i++)
		if (!strcasecmp(text, method_name(mgmt_class, i)))
			return i;
	errx(EXIT_USAGE, "class %s has no method called '%s'", class_name(mgmt_class), text);
}

uint16_t parse_attribute(long mgmt_class, const char *text)
{
	if (isdigit((unsigned char)*text))
		return parse_number("attribute", text, 0, UINT16_MAX);
	if (mgmt_class == UNSET)
		errx(EXIT_USAGE, "an attribute's name needs --class; or give its number");
	for (int i = 0; i <= UINT16_MAX; i++)
		if (!strcasecmp(text, attribute_name(mgmt_class, i)))
			return i;
	errx(EXIT_USAGE, "class %s has no attribute called '%s'", class_name(mgmt_class), text);
}
