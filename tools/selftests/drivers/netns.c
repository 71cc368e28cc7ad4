// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Network namespaces, in the RDMA core's shared and exclusive modes. */
#include <sched.h>

#include "madtest.h"

static int home;

/* The mode can change only once every other namespace is gone, which takes a while. */
static void set_mode(const char *mode)
{
	WAIT_UNTIL(!system(format("rdma system set netns %s 2>/dev/null", mode)));
}

static void go_home(void)
{
	MUST(setns(home, CLONE_NEWNET));
	set_mode("shared");
}

static void leave_home(const char *mode)
{
	home = MUST(open("/proc/self/ns/net", O_RDONLY));
	set_mode(mode);
	atexit(go_home);
	MUST(unshare(CLONE_NEWNET));
}

TEST(shared_devices_open_anywhere)
{
	struct port *port = tapped_port();

	leave_home("shared");
	round_trip(port, agent_open(port), MAD());
	MUST(open(issm_path(port), O_RDONLY));
}

TEST(exclusive_devices_are_checked_at_open_only)
{
	struct port *port = tapped_port();
	int fd = umad_open(port);

	leave_home("exclusive");
	CHECK_EQ(sys(open(umad_path(port), O_RDWR)), -EPERM);
	CHECK_EQ(sys(open(issm_path(port), O_RDONLY)), -EPERM);
	CHECK_EQ(umad_index("vfab0", 1), port->index);
	round_trip(port, agent_add(fd, REG()), MAD());

	MUST(setns(home, CLONE_NEWNET));
	MUST(open(issm_path(port), O_RDONLY | O_NONBLOCK));
}
