// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Nothing that a peer or a user can repeat may flood the kernel's log. */
#include "madtest.h"

#define REPEATS	300

static void bad_base_version(struct port *port, int fd)
{
	wire_send(port, MAD(.base = 9));
}

static void bad_route(struct port *port, int fd)
{
	struct agent sm = { fd, 0 };

	CHECK_EQ(try_send(sm, mad_set_route(SMP(), ROUTE(.count = 64))), -EINVAL);
}

static void method_conflict(struct port *port, int fd)
{
	CHECK_EQ(try_register(fd, REG(.class = CLASS_DR, .methods = METHOD(GET))), -EINVAL);
}

static void failed_reply(struct port *port, int fd)
{
	dev_fail_call(NEAR, VFAB_CALL_POST_SEND, 1);
	wire_send(port, MAD());
	wire_drain(port, NULL);
}

static const struct {
	const char *name;
	void (*provoke)(struct port *port, int fd);
} events[] = {
	{ "bad_base_version", bad_base_version },
	{ "bad_route", bad_route },
	{ "method_conflict", method_conflict },
	{ "failed_reply", failed_reply },
};

TEST_EACH(lines_are_limited_for, events)
{
	int log = MUST(open("/dev/kmsg", O_RDONLY | O_NONBLOCK)), lines = 0;
	struct port *port;
	struct agent sm;
	char line[2048];

	stock_fault("logs a line for each");
	port = tapped_port();
	sm = agent_open(port, .class = CLASS_DR, .methods = METHOD(GET));
	MUST(lseek(log, 0, SEEK_END));
	for (int i = 0; i < REPEATS; i++)
		row->provoke(port, sm.fd);
	expect_silence(port);
	while (read(log, line, sizeof(line)) > 0)
		lines++;
	CHECK_RANGE(lines, 0, REPEATS / 4);
}
