// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The words and numbers of the command line. */
#include <ctype.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "vfab.h"

const char *const node_states[] = { "up", "down", "mute", NULL };

static const char *const option_names[VFAB_OPT_COUNT + 1] = {
	[VFAB_OPT_KIND]			= "kind",
	[VFAB_OPT_NO_PROCESS_MAD]	= "no_process_mad",
	[VFAB_OPT_NO_QUERY_AH]		= "no_query_ah",
	[VFAB_OPT_DMA]			= "dma",
	[VFAB_OPT_PROCESS_MAD]		= "process_mad",
	[VFAB_OPT_SLEEP_US]		= "sleep_us",
	[VFAB_OPT_CQ_CONTEXT]		= "cq_context",
	[VFAB_OPT_CQ_DELAY_US]		= "cq_delay_us",
	[VFAB_OPT_SEND_DELAY_US]	= "send_delay_us",
	[VFAB_OPT_HOLD_SENDS]		= "hold_sends",
	[VFAB_OPT_STRICT_SQ]		= "strict_sq",
	[VFAB_OPT_NO_CHAINS]		= "no_chains",
	[VFAB_OPT_RESERVED_TID]		= "reserved_tid",
	[VFAB_OPT_FAIL_SENDS]		= "fail_sends",
	[VFAB_OPT_FAIL_ONLY]		= "fail_only",
	[VFAB_OPT_FAIL_CALL]		= "fail_call",
};

static const char *const kinds[] = { "ib", "opa", "qp0-only", "qp1-only", NULL };
static const char *const contexts[] = { "hardirq", "softirq", "process", "locked", NULL };
static const char *const mad_modes[] = {
	"normal", "sleep", "post", "error", "failure", "consume", "pass", NULL
};

static const char *const calls[VFAB_CALL_COUNT + 1] = {
	"any", "alloc_pd", "create_cq", "create_qp", "modify_qp", "create_ah",
	"query_ah", "post_send", "post_recv", "modify_port", "process_mad",
};

/* An option takes one of its words, or a number up to its limit, or 0 or 1. */
static const struct {
	const char *const *words;
	uint32_t max;
} option_values[VFAB_OPT_COUNT] = {
	[VFAB_OPT_KIND]			= { .words = kinds },
	[VFAB_OPT_PROCESS_MAD]		= { .words = mad_modes },
	[VFAB_OPT_CQ_CONTEXT]		= { .words = contexts },
	[VFAB_OPT_FAIL_ONLY]		= { .words = calls },
	[VFAB_OPT_SLEEP_US]		= { .max = VFAB_MAX_DELAY_US },
	[VFAB_OPT_CQ_DELAY_US]		= { .max = VFAB_MAX_DELAY_US },
	[VFAB_OPT_SEND_DELAY_US]	= { .max = VFAB_MAX_DELAY_US },
	[VFAB_OPT_FAIL_SENDS]		= { .max = UINT32_MAX },
	[VFAB_OPT_FAIL_CALL]		= { .max = UINT32_MAX },
};

uint32_t parse_number(const char *what, const char *text, uint32_t min, uint32_t max)
{
	char *end;
	unsigned long long value = strtoull(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || value < min || value > max)
		errx(EXIT_USAGE, "%s must be a number from %u to %u, not \"%s\"", what, min, max, text);
	return value;
}

/* The index of @text in @words, which ends with NULL. */
unsigned int parse_word(const char *what, const char *text, const char *const *words)
{
	unsigned int i;

	for (i = 0; words[i]; i++)
		if (!strcasecmp(text, words[i]))
			return i;

	fprintf(stderr, "vfab: unknown %s \"%s\"; choose from:", what, text);
	for (i = 0; words[i]; i++)
		fprintf(stderr, " %s", words[i]);
	fputc('\n', stderr);
	exit(EXIT_USAGE);
}

/* Leaves NAME in @setting, and returns VALUE. */
char *split_setting(char *setting)
{
	char *value = strchr(setting, '=');

	if (!value)
		errx(EXIT_USAGE, "expected NAME=VALUE, not \"%s\"", setting);
	*value = '\0';
	return value + 1;
}

unsigned int parse_option(char *setting, uint32_t *value)
{
	const char *text = split_setting(setting);
	unsigned int option = parse_word("option", setting, option_names);

	if (option_values[option].words)
		*value = parse_word(setting, text, option_values[option].words);
	else
		*value = parse_number(setting, text, 0, option_values[option].max ?: 1);
	return option;
}

/* Prints those that are not at their default. */
void print_options(const uint32_t *options)
{
	for (int i = 0; i < VFAB_OPT_COUNT; i++) {
		if (!options[i])
			continue;
		if (option_values[i].words)
			printf(" %s=%s", option_names[i], option_values[i].words[options[i]]);
		else
			printf(" %s=%u", option_names[i], options[i]);
	}
}
