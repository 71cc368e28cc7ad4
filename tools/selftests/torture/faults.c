// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every allocation and every driver call, failing in turn. */
#include "traffic.h"

#define FAIL_PAGES	"/sys/kernel/debug/fail_page_alloc/"

/* A way to make the nth of some events fail, and to learn whether there were so many */
struct saboteur {
	void (*arm)(uint32_t nth);
	bool (*disarm)(void);
};

static int fail_nth;

static void arm_allocations(uint32_t nth)
{
	const char *text = format("%u", nth);

	MUST(pwrite(fail_nth, text, strlen(text), 0));
}

static bool disarm_allocations(void)
{
	char left[16] = {};
	/* These two copy to and from this process, which may be what fails. */
	bool struck = pread(fail_nth, left, sizeof(left) - 1, 0) < 0 || !atoi(left);

	while (pwrite(fail_nth, "0", 1, 0) < 0)
		;
	return struck;
}

static const struct saboteur *allocations(void)
{
	static const struct saboteur saboteur = { arm_allocations, disarm_allocations };

	if (!file_exists(FAILSLAB))
		skip("the kernel has no fault injection");
	setting_change(FAILSLAB "ignore-gfp-wait", "N");
	setting_change(FAILSLAB "verbose", "0");
	setting_change(FAIL_PAGES "ignore-gfp-wait", "N");
	setting_change(FAIL_PAGES "min-order", "0");
	setting_change(FAIL_PAGES "verbose", "0");
	setting_change("/sys/kernel/debug/fail_usercopy/verbose", "0");
	fail_nth = MUST(open("/proc/thread-self/fail-nth", O_RDWR));
	return &saboteur;
}

static uint64_t failed_before;

static void arm_driver(uint32_t nth)
{
	failed_before = dev_stat(NEAR, VFAB_STAT_CALLS_FAILED);
	dev_fail_call(NEAR, VFAB_CALL_ANY, nth);
}

static bool disarm_driver(void)
{
	dev_fail_call(NEAR, VFAB_CALL_ANY, 0);
	return dev_stat(NEAR, VFAB_STAT_CALLS_FAILED) > failed_before;
}

static const struct saboteur *driver_calls(void)
{
	static const struct saboteur saboteur = { arm_driver, disarm_driver };

	return &saboteur;
}

/* Waits for one outcome. A read that fails must leave it in the queue. */
static void take_one_outcome(int fd)
{
	static uint8_t buf[HDR + 32 * MAD_SIZE];
	struct pollfd pfd = { .fd = fd, .events = POLLIN };
	long ret;

	do {
		ret = sys(poll(&pfd, 1, PATIENCE_MS));
		CHECK(ret);
		if (ret > 0)
			ret = sys(read(fd, buf, sizeof(buf)));
	} while (ret == -ENOMEM || ret == -EFAULT);
	CHECK_GE(ret, REPORT_SIZE);
}

/* One use of each operation. Any may fail, but a write that succeeds has one outcome. */
static void use_everything(struct port *port, const struct transfer *transfer, uint32_t round)
{
	struct ib_user_mad_hdr to = TO(.timeout_ms = 5, .retries = 1, .lid = htobe16(round));
	int fd = open(umad_path(port), O_RDWR | O_NONBLOCK);
	struct agent smp = { fd, try_register(fd, REG(.class = CLASS_DR, .methods = METHOD(GET))) };
	struct agent gmp = { fd, try_register(fd, REG(.class = CLASS_VENDOR, .rmpp = 1,
						      .methods = METHOD(SET))) };
	struct mad *node_info = mad_set_route(SMP(.attr = ATTR_NODE_INFO), ROUTE());
	struct mad *get = MAD(.class = CLASS_VENDOR, .tid = 2);
	struct entry extra;

	close(open(issm_path(port), O_RDONLY | O_NONBLOCK));
	if (!try_send_to(smp, node_info, to))
		take_one_outcome(fd);
	if (!try_send_to(gmp, get, to))
		take_one_outcome(fd);
	if (!try_send_transfer(gmp, transfer, to))
		take_one_outcome(fd);
	CHECK(read(fd, &extra, sizeof(extra)) < 0);
	close(fd);
}

static const struct {
	const char *name, *what;
	const struct saboteur *(*setup)(void);
} saboteurs[] = {
	{ "allocation", "allocation", allocations },
	{ "driver_call", "driver call", driver_calls },
};

TEST_EACH(file_survives_each_failed, saboteurs)
{
	const struct saboteur *saboteur = row->setup();
	struct transfer *transfer = TRANSFER(25, .tid = 3);
	struct port *port = tapped_port();
	struct packet packet;
	uint32_t nth = 0;

	do {
		saboteur->arm(++nth);
		use_everything(port, transfer, nth);
	} while (saboteur->disarm());
	tally(format("failed %ss", row->what), nth - 1);
	CHECK_GE(nth, 5);

	while (wire_try_recv(port, &packet, QUIET_MS))
		;
	exercise_port(port);
}

/*
 * Early calls each have their own error path. Later ones are mostly receive buffers,
 * for which stock makes thousands of calls.
 */
static uint32_t next_place(uint32_t nth)
{
	return nth + ((long_form() && !spared()) || nth < 12 ? 1 : nth / 2);
}

static void expect_whole_or_absent(void)
{
	int first = umad_index("vfab0", 1), second = umad_index("vfab0", 2);

	CHECK_EQ(first >= 0, second >= 0);
	dev_remove(NEAR);
}

TEST(device_survives_each_failed_driver_call)
{
	uint32_t nth = 0, rounds = 0;
	bool struck;

	fabric_load(RIG(.ports = 2));
	dev_remove(NEAR);
	do {
		test_time_limit(PATIENCE_MS / 1000);
		nth = next_place(nth);
		rounds++;
		struck = dev_try_add(NEAR, RIG(.options[VFAB_OPT_FAIL_CALL] = nth));
		if (!struck) {
			struck = dev_stat(NEAR, VFAB_STAT_CALLS_FAILED);
			expect_whole_or_absent();
		}
	} while (struck);
	tally("failed driver calls", rounds - 1);
	CHECK_EQ(dev_try_add(NEAR, RIG()), 0);
	exercise_port(port_tap(NEAR, 2));
}

TEST(device_survives_each_failed_allocation)
{
	const struct saboteur *saboteur = allocations();
	uint32_t nth = 0, rounds = 0;
	bool struck;

	fabric_load(RIG());
	dev_remove(NEAR);
	do {
		long ret;

		test_time_limit(PATIENCE_MS / 1000);
		nth = next_place(nth);
		rounds++;
		saboteur->arm(nth);
		ret = dev_try_add(NEAR, RIG());
		struck = saboteur->disarm();
		/* What failed may have been copying the result out. */
		if (!ret || ret == -EFAULT)
			fabric_ioctl(VFAB_IOC_REMOVE_DEV, &(unsigned int){ NEAR });
	} while (struck);
	tally("failed allocations", rounds - 1);
	CHECK_EQ(dev_try_add(NEAR, RIG()), 0);
	exercise_port(port_tap(NEAR, 1));
}
