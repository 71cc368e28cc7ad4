// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Devices that come and go under traffic, and under threads that sleep on them. */
#include "traffic.h"

static long hold_issm(void *port)
{
	long fd = sys(open(issm_path(port), O_RDONLY));

	return fd < 0 ? fd : close(fd);
}

static void remove_under_sleepers(unsigned int dev)
{
	struct port *port = port_find(dev, 1);
	struct agent polled = agent_open(port), read = agent_open(port);
	int issm = MUST(open(issm_path(port), O_RDONLY));
	struct task *poller = start_blocked_poll(&polled), *reader = NULL, *waiter = NULL;

	/* Stock would hang in the one and oops in the other. */
	if (!spared()) {
		reader = start_blocked_read(&read);
		waiter = task_start(hold_issm, port);
		task_wait_blocked(waiter, SYS_openat);
	}
	dev_remove(dev);
	close(issm);

	CHECK_EQ(task_finish(poller), POLLERR);
	if (!spared()) {
		CHECK_EQ(task_finish(reader), -EIO);
		CHECK_EQ(task_finish(waiter), -ENXIO);
	}
	close(polled.fd);
	close(read.fd);
	free(port);
}

TEST(devices_come_and_go)
{
	unsigned int rounds = long_form() ? 200 : 4;
	struct rng rng = seeded_rng();

	traffic_start(DEVICES_VANISH);
	for (unsigned int round = 0; round < rounds; round++) {
		unsigned int dev = rng_below(&rng, 2);

		traffic_await_answers(1 + rng_below(&rng, 20));
		remove_under_sleepers(dev);
		CHECK_EQ(dev_try_add(dev, RIG(.options[VFAB_OPT_DMA] = rng_below(&rng, 2))), 0);
		if (round % 50 == 49)
			note("%u removals", round + 1);
	}
	tally("removals", rounds);
	traffic_stop();
}
