// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Commands on local devices. */
#include <err.h>
#include <errno.h>
#include <string.h>

#include "vfab.h"

#define PREFIX	"vfab"

static const char *const stat_names[VFAB_STAT_COUNT + 1] = {
	[VFAB_STAT_TX_PACKETS]		= "tx_packets",
	[VFAB_STAT_RX_PACKETS]		= "rx_packets",
	[VFAB_STAT_RX_NO_BUFFER]	= "rx_no_buffer",
	[VFAB_STAT_RX_REFUSED]		= "rx_refused",
	[VFAB_STAT_RECVS_POSTED]	= "recvs_posted",
	[VFAB_STAT_SENDS_HELD]		= "sends_held",
	[VFAB_STAT_SQ_OVERRUNS]		= "sq_overruns",
	[VFAB_STAT_CQ_OVERRUNS]		= "cq_overruns",
	[VFAB_STAT_CQ_EVENTS]		= "cq_events",
	[VFAB_STAT_AH_CREATED]		= "ah_created",
	[VFAB_STAT_AH_ALIVE]		= "ah_alive",
	[VFAB_STAT_PROCESS_MAD]		= "process_mad",
	[VFAB_STAT_CALLS_FAILED]	= "calls_failed",
	[VFAB_STAT_TRAPS_POSTED]	= "traps_posted",
	[VFAB_STAT_TRAPS_COMPLETED]	= "traps_completed",
	[VFAB_STAT_TAP_OVERRUNS]	= "tap_overruns",
};

static uint32_t parse_device(const char *name)
{
	if (strncmp(name, PREFIX, strlen(PREFIX)))
		errx(EXIT_USAGE, "expected a device such as vfab0, not \"%s\"", name);
	return parse_number("the device's number", name + strlen(PREFIX), 0, VFAB_MAX_DEVS - 1);
}

static bool get_device(uint32_t dev, struct vfab_dev_info *info)
{
	*info = (struct vfab_dev_info){ .spec.dev = dev };
	return !control(VFAB_IOC_GET_DEV, info);
}

void cmd_list(int argc, char **argv)
{
	char text[VFAB_DESC_LEN + 1];
	struct topo topo = TOPO_INIT;
	struct vfab_dev_info info;

	read_running(&topo);
	for (uint32_t dev = 0; dev < VFAB_MAX_DEVS; dev++) {
		uint32_t node;

		if (!get_device(dev, &info) || info.spec.node >= topo.num_nodes)
			continue;
		node = info.spec.node;
		printf(PREFIX "%u 0x%016llx %s \"%s\"", dev, topo.specs[node].guid,
		       node_states[topo.nodes[node].state], topo_description(&topo, node, text));
		print_options(info.spec.options);
		putchar('\n');
	}
	topo_free(&topo);
}

void cmd_add(int argc, char **argv)
{
	struct vfab_dev_spec spec = { .dev = VFAB_NONE };
	struct topo topo = TOPO_INIT;
	uint32_t option, value;

	for (int i = 2; i < argc; i++) {
		option = parse_option(argv[i], &value);
		spec.options[option] = value;
	}
	read_running(&topo);
	spec.node = topo_find(&topo, argv[1]);
	if (topo.nodes[spec.node].dev != VFAB_NONE)
		errx(1, "%s is already local, as " PREFIX "%u", argv[1], topo.nodes[spec.node].dev);
	if (control(VFAB_IOC_ADD_DEV, &spec))
		err(1, "cannot add %s", argv[1]);
	printf(PREFIX "%u\n", spec.dev);
	topo_free(&topo);
}

void cmd_remove(int argc, char **argv)
{
	uint32_t dev = parse_device(argv[1]);

	if (control(VFAB_IOC_REMOVE_DEV, &dev))
		err(1, "cannot remove %s", argv[1]);
}

void cmd_set(int argc, char **argv)
{
	bool all = !strcmp(argv[1], "all");
	uint32_t first = all ? 0 : parse_device(argv[1]), last = all ? VFAB_MAX_DEVS - 1 : first;
	struct vfab_set_option requests[VFAB_OPT_COUNT];
	int count = argc - 2, i;

	/* A mistake in any setting keeps all of them from being made. */
	for (i = 0; i < count; i++) {
		requests[i].option = parse_option(argv[i + 2], &requests[i].value);
		if (requests[i].option < VFAB_OPT_FIRST_LIVE)
			errx(EXIT_USAGE, "%s can be given only to \"vfab load\" and \"vfab add\"",
			     argv[i + 2]);
	}
	for (uint32_t dev = first; dev <= last; dev++) {
		for (i = 0; i < count; i++) {
			requests[i].dev = dev;
			if (!control(VFAB_IOC_SET_OPTION, &requests[i]))
				continue;
			if (all && errno == ENODEV)
				break;
			err(1, "cannot set %s on " PREFIX "%u", argv[i + 2], dev);
		}
	}
}

void cmd_stats(int argc, char **argv)
{
	struct vfab_dev_info info;

	if (!get_device(parse_device(argv[1]), &info))
		err(1, "%s", argv[1]);
	if (argv[2]) {
		printf("%llu\n", info.stats[parse_word("counter", argv[2], stat_names)]);
		return;
	}
	for (int i = 0; i < VFAB_STAT_COUNT; i++)
		printf("%s %llu\n", stat_names[i], info.stats[i]);
}

static void act_on_qp(unsigned long request, char **argv)
{
	struct vfab_qp_id id = {
		.dev = parse_device(argv[1]),
		.port = parse_number("the port", argv[2], 0, VFAB_MAX_NODE_PORTS),
		.qp = argv[3] ? parse_number("the QP", argv[3], 0, 1) : 0,
	};

	if (control(request, &id))
		err(1, "QP%u of %s port %u", id.qp, argv[1], id.port);
}

void cmd_break_qp(int argc, char **argv)
{
	act_on_qp(VFAB_IOC_BREAK_QP, argv);
}

void cmd_trap(int argc, char **argv)
{
	act_on_qp(VFAB_IOC_SEND_TRAP, argv);
}
