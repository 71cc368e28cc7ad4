// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* vfab: builds and controls the software InfiniBand fabric. */
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "vfab.h"

static const struct command {
	const char *name;
	void (*run)(int argc, char **argv);
	int min_args;
	int max_args;
	const char *args;
	const char *summary;
} commands[] = {
	{ "load", cmd_load, 0, INT_MAX,
	  "[--local NODE|all|none]... [--active [--lmc N]] [-o OPTION=VALUE]... [FILE]",
	  "Replace the running fabric by an ibnetdiscover dump, or by a small fat tree" },
	{ "unload", cmd_unload, 0, 0, "", "Remove the fabric and its devices" },
	{ "gen", cmd_gen, 1, INT_MAX, "fattree [--hosts N] [--radix N] | pair [--ports N]",
	  "Print a made-up fabric" },
	{ "dump", cmd_dump, 0, 1, "[FILE]",
	  "Print the running fabric, or check a file and print it clean" },
	{ "dot", cmd_dot, 0, 1, "[FILE]", "Print the running fabric or a file for Graphviz" },
	{ "link", cmd_link, 1, INT_MAX,
	  "NODE:PORT|all [up|down] [loss|duplicate|reorder=PERCENT]... [delay_us=N] [seed=N]",
	  "Show or change a cable" },
	{ "node", cmd_node, 1, 2, "NODE [up|down|mute]",
	  "Show a node's state, power it on or off, or stop it answering" },
	{ "counter", cmd_counter, 2, INT_MAX, "NODE:PORT COUNTER=VALUE...",
	  "Set a port's error counters" },
	{ "list", cmd_list, 0, 0, "", "List the local devices" },
	{ "add", cmd_add, 1, INT_MAX, "NODE [OPTION=VALUE]...", "Make a node a local device" },
	{ "remove", cmd_remove, 1, 1, "DEVICE", "Remove a local device; its node stays" },
	{ "set", cmd_set, 2, 1 + VFAB_OPT_COUNT, "DEVICE|all OPTION=VALUE...",
	  "Change how a device's driver behaves" },
	{ "stats", cmd_stats, 1, 2, "DEVICE [COUNTER]", "Print a device's counters" },
	{ "break-qp", cmd_break_qp, 3, 3, "DEVICE PORT 0|1", "Put a QP in the error state" },
	{ "trap", cmd_trap, 2, 2, "DEVICE PORT", "Have the driver send a trap as a MAD client" },
};

static const struct command *command;

static void print_command(const struct command *c, FILE *out)
{
	fprintf(out, "vfab %s%s%s\n    %s\n", c->name, *c->args ? " " : "", c->args, c->summary);
}

static void print_usage(FILE *out)
{
	if (command) {
		print_command(command, out);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		print_command(&commands[i], out);
	fputs("\nNODE is a description, a GUID or a DEVICE, such as vfab0. FILE may be -. See vfab(8).\n",
	      out);
}

void usage_error(void)
{
	fputs("Usage:\n", stderr);
	print_usage(stderr);
	exit(EXIT_USAGE);
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h");
}

int main(int argc, char **argv)
{
	if (argc < 2)
		usage_error();
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			command = &commands[i];

	if (asks_for_help(argv[argc - 1]) || !strcmp(argv[1], "help")) {
		print_usage(stdout);
	} else if (command && argc - 2 >= command->min_args && argc - 2 <= command->max_args) {
		command->run(argc - 1, argv + 1);
	} else {
		if (!command)
			warnx("unknown command \"%s\"", argv[1]);
		usage_error();
	}
	if (fflush(stdout) || ferror(stdout))
		err(1, "cannot write the output");
	return 0;
}
