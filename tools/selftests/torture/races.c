// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Traffic while links, processes, drivers and devices misbehave. */
#include "traffic.h"

#define PERCENT		(VFAB_PPM / 100)

static void spoil_link(uint32_t ppm)
{
	struct vfab_link link = {
		.node = NEAR, .port = 1, .seed = seeded_rng().state,
		.loss_ppm = ppm, .duplicate_ppm = ppm, .reorder_ppm = ppm,
	};

	CHECK_EQ(fabric_ioctl(VFAB_IOC_SET_LINK, &link), 0);
}

TEST(loss_duplication_and_reordering)
{
	traffic_start(0);
	spoil_link(PERCENT);
	while (traffic_goes_on())
		sleep_ms(200);
	traffic_stop();
}

TEST(processes_are_stopped_and_killed)
{
	struct rng rng = seeded_rng();

	traffic_start(0);
	while (traffic_goes_on()) {
		int worker = rng_below(&rng, NR_WORKERS);

		sleep_ms(rng_below(&rng, 100));
		if (rng_below(&rng, 2)) {
			/* Wherever it stops, the others must go on. */
			MUST(kill(traffic_pid(worker), SIGSTOP));
			traffic_await_answers(20);
			MUST(kill(traffic_pid(worker), SIGCONT));
		} else {
			traffic_kill_and_restart(worker);
		}
	}
	traffic_stop();
}

static void upset_driver(struct rng *rng)
{
	unsigned int dev = rng_below(rng, 2);

	switch (rng_below(rng, 7)) {
	case 0:
		dev_set(dev, VFAB_OPT_CQ_CONTEXT, rng_below(rng, VFAB_CQ_LOCKED + 1));
		break;
	case 1:
		dev_set(dev, VFAB_OPT_CQ_DELAY_US, rng_below(rng, 2) * rng_below(rng, 2000));
		break;
	case 2:
		dev_set(dev, VFAB_OPT_SEND_DELAY_US, rng_below(rng, 2) * rng_below(rng, 2000));
		break;
	case 3:
		dev_set(dev, VFAB_OPT_HOLD_SENDS, 1);
		sleep_ms(rng_below(rng, 50));
		dev_set(dev, VFAB_OPT_HOLD_SENDS, 0);
		break;
	case 4:
		dev_set(dev, VFAB_OPT_FAIL_SENDS, 1 + rng_below(rng, 3));
		break;
	case 5:
		dev_fail_call(dev, rng_below(rng, VFAB_CALL_COUNT), 1 + rng_below(rng, 5));
		break;
	default:
		/* Stock would be deaf from here on. */
		if (!on_stock() && !rng_below(rng, 3))
			port_break_qp(&(struct port){ .dev = dev, .num = 1 }, rng_below(rng, 2));
	}
}

TEST(drivers_stall_fail_and_break)
{
	struct rng rng = seeded_rng();

	traffic_start(CALLS_FAIL);
	while (traffic_goes_on()) {
		upset_driver(&rng);
		sleep_ms(rng_below(&rng, 40));
	}
	traffic_stop();
}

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
	if (!on_stock()) {
		reader = start_blocked_read(&read);
		waiter = task_start(hold_issm, port);
		task_wait_blocked(waiter, SYS_openat);
	}
	dev_remove(dev);
	close(issm);

	CHECK_EQ(task_finish(poller), POLLERR);
	if (!on_stock()) {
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
	}
	note("%u removals and additions", rounds);
	traffic_stop();
}
