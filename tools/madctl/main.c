// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* madctl: shows the MAD layer's agents, routes, counters and traffic. */
#include <getopt.h>
#include <limits.h>
#include <locale.h>

#include "madctl.h"

struct options opt = {
	.port = UNSET,
	.count = UNSET,
	.interval = 1,
	.mgmt_class = UNSET,
	.oui = UNSET,
	.hi_tid = UNSET,
	.lid = UNSET,
};

static const struct option long_options[] = {
	{ "attr", required_argument, NULL, 'a' },
	{ "class", required_argument, NULL, 'C' },
	{ "count", required_argument, NULL, 'c' },
	{ "device", required_argument, NULL, 'd' },
	{ "drops", no_argument, NULL, 'D' },
	{ "help", no_argument, NULL, 'h' },
	{ "hi-tid", required_argument, NULL, 't' },
	{ "interval", required_argument, NULL, 'i' },
	{ "json", no_argument, NULL, 'j' },
	{ "lid", required_argument, NULL, 'l' },
	{ "oui", required_argument, NULL, 'o' },
	{ "prometheus", no_argument, NULL, 'p' },
	{ "show-keys", no_argument, NULL, 'K' },
	{ "write", required_argument, NULL, 'w' },
	{}
};

static const struct command {
	const char *name;
	void (*run)(char **args);
	int arg_count;
	const char *options;	/* beyond -d and -j */
	const char *synopsis;
	const char *summary;
} commands[] = {
	{ "agents", cmd_agents, 0, "", "",
	  "List the agents, who owns each, and who holds issm" },
	{ "route", cmd_route, 3, "aot", " CLASS VERSION METHOD [--oui OUI] [--attr ATTR] [--hi-tid N]",
	  "Say who would get such a MAD" },
	{ "stats", cmd_stats, 0, "p", " [--prometheus]",
	  "Show each port's counters, drops by reason and response times" },
	{ "top", cmd_top, 0, "ci", " [-i SECONDS] [-c COUNT]",
	  "Show live rates, and the peers that time out most" },
	{ "capture", cmd_capture, 0, "aCcDlKw",
	  " [-w FILE] [-c COUNT] [--class CLASS] [--attr ATTR] [--lid LID] [--drops]\n"
	  "               [--show-keys]",
	  "Print each MAD, or write a pcap file for Wireshark" },
};

static void usage(FILE *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "madctl %s%s\n    %s\n", commands[i].name, commands[i].synopsis,
			commands[i].summary);
	fputs("\nEvery command takes:\n"
	      "  -d, --device DEVICE[/PORT]  only this device or port, such as mlx5_0/1\n"
	      "  -j, --json                  print JSON\n"
	      "\nClasses, methods and attributes are names or numbers, as in\n"
	      "'madctl route SubnDR 1 Get'. See madctl(8).\n", out);
}

static void parse_device(char *text)
{
	char *slash = strchr(text, '/');

	opt.device = text;
	if (slash) {
		*slash = '\0';
		opt.port = parse_number("port", slash + 1, 0, INT_MAX);
	}
}

static void parse_interval(const char *text)
{
	char *end;

	opt.interval = strtod(text, &end);
	if (*end || !(opt.interval >= 0.1 && opt.interval <= 86400))
		errx(EXIT_USAGE, "interval '%s' is not a number of seconds from 0.1 to 86400", text);
}

static void take_option(int letter)
{
	switch (letter) {
	case 'a':
		opt.attribute = optarg;
		break;
	case 'C':
		opt.mgmt_class = parse_class(optarg);
		break;
	case 'c':
		opt.count = parse_number("count", optarg, 1, LONG_MAX);
		break;
	case 'd':
		parse_device(optarg);
		break;
	case 'D':
		opt.drops_only = true;
		break;
	case 'h':
		usage(stdout);
		exit(EXIT_SUCCESS);
	case 'i':
		parse_interval(optarg);
		break;
	case 'j':
		opt.json = true;
		break;
	case 'K':
		opt.show_keys = true;
		break;
	case 'l':
		opt.lid = parse_number("LID", optarg, 0, 0xffffff);
		break;
	case 'o':
		opt.oui = parse_number("OUI", optarg, 1, 0xffffff);
		break;
	case 'p':
		opt.prometheus = true;
		break;
	case 't':
		opt.hi_tid = parse_number("hi-TID", optarg, 0, 0xffffff);
		break;
	case 'w':
		opt.file = optarg;
		break;
	default:
		errx(EXIT_USAGE, "try 'madctl --help'");
	}
}

static const struct command *find_command(const char *name)
{
	if (!name) {
		usage(stderr);
		exit(EXIT_USAGE);
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	errx(EXIT_USAGE, "unknown command '%s'; try 'madctl --help'", name);
}

int main(int argc, char **argv)
{
	bool given[UCHAR_MAX + 1] = {};
	const struct command *command;
	int letter;

	/* Names from the kernel are taken as UTF-8, which is what JSON needs. */
	setlocale(LC_CTYPE, "C.UTF-8");
	while ((letter = getopt_long(argc, argv, "c:d:hi:jw:", long_options, NULL)) != -1) {
		take_option(letter);
		given[letter] = letter != 'd' && letter != 'j';
	}

	command = find_command(argv[optind]);
	for (const struct option *option = long_options; option->name; option++)
		if (given[option->val] && !strchr(command->options, option->val))
			errx(EXIT_USAGE, "%s does not take --%s", command->name, option->name);
	if (argc - optind - 1 != command->arg_count)
		errx(EXIT_USAGE, "usage: madctl %s%s", command->name, command->synopsis);
	if (opt.json && (opt.prometheus || opt.file))
		errx(EXIT_USAGE, "--json cannot go with --%s", opt.file ? "write" : "prometheus");

	command->run(argv + optind + 1);
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "standard output");
	return EXIT_SUCCESS;
}
