// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Traffic while links, processes, drivers and the allocator misbehave. */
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
		if (!spared() && !rng_below(rng, 3))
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

/*
 * Limits failures to allocations that a module asks for, directly or through
 * what it calls. The rest of the kernel is not under test.
 */
static void aim_at(const char *module)
{
	unsigned long start, size;

	if (!file_exists(FAILSLAB))
		skip("the kernel has no fault injection");
	start = strtoul(file_read(format("/sys/module/%s/sections/.text", module)), NULL, 0);
	size = file_read_number(format("/sys/module/%s/coresize", module));
	setting_change(FAILSLAB "ignore-gfp-wait", "N");
	setting_change(FAILSLAB "verbose", "0");
	setting_change(FAILSLAB "require-start", format("%#lx", start));
	setting_change(FAILSLAB "require-end", format("%#lx", start + size));
}

/* This reaches the allocations of interrupts and kernel threads, which faults.c cannot. */
TEST(allocations_fail_at_random)
{
	aim_at("ib_core");
	traffic_start(CALLS_FAIL);
	setting_change(FAILSLAB "times", "-1");
	setting_change(FAILSLAB "probability", "3");
	while (traffic_goes_on())
		sleep_ms(200);
	file_write(FAILSLAB "probability", "0");
	traffic_stop();
}
