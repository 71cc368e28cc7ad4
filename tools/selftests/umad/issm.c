// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* issmN, and the IsSM bit that follows its holder. */
#include "madtest.h"

#define IS_SM	0x2

static bool is_sm(const struct port *port)
{
	return file_read_number(port_file(port, "cap_mask")) & IS_SM;
}

static long try_hold(const struct port *port, int flags)
{
	return sys(open(issm_path(port), flags));
}

static long wait_to_hold(void *port)
{
	return try_hold(port, O_RDONLY);
}

static struct task *start_waiter(struct port *port)
{
	struct task *task = task_start(wait_to_hold, port);

	task_wait_blocked(task, SYS_openat);
	return task;
}

static const struct {
	const char *name;
	int flags;
} modes[] = {
	{ "read_only", O_RDONLY },
	{ "write_only", O_WRONLY },
	{ "read_write", O_RDWR | O_NONBLOCK },
};

TEST_EACH(bit_follows_the_holder, modes)
{
	struct port *port = tapped_port(.ports = 2);
	int fd, copy;

	CHECK(!is_sm(port));
	fd = MUST(try_hold(port, row->flags));
	CHECK(is_sm(port));
	CHECK(!is_sm(port_find(NEAR, 2)));

	copy = MUST(dup(fd));
	close(fd);
	CHECK(is_sm(port));
	close(copy);
	CHECK(!is_sm(port));
}

TEST(registering_sets_no_bit)
{
	struct port *port = tapped_port();

	agent_open(port, .class = CLASS_SM, .methods = UINT64_MAX);
	agent_open(port, .class = CLASS_DR, .methods = UINT64_MAX);
	CHECK(!is_sm(port));
}

TEST(death_of_the_holder_clears_the_bit)
{
	struct port *port = tapped_port();
	pid_t holder = MUST(fork());

	if (!holder) {
		MUST(try_hold(port, O_RDONLY));
		pause();
	}
	WAIT_UNTIL(is_sm(port));
	MUST(kill(holder, SIGKILL));
	MUST(waitpid(holder, NULL, 0));
	CHECK(!is_sm(port));
}

TEST(second_holder_is_refused_or_waits)
{
	struct port *port = tapped_port();
	int fd = MUST(try_hold(port, O_RDONLY));
	struct task *first = start_waiter(port), *second = start_waiter(port);

	CHECK_EQ(try_hold(port, O_RDONLY | O_NONBLOCK), -EAGAIN);
	close(fd);
	WAIT_UNTIL(first->done || second->done);
	sleep_ms(QUIET_MS);
	CHECK(first->done != second->done);
	CHECK(is_sm(port));

	MUST(close(first->done ? first->result : second->result));
	CHECK_GE(task_finish(first), 0);
	CHECK_GE(task_finish(second), 0);
	CHECK(is_sm(port));
}

TEST(signal_interrupts_or_restarts_the_wait)
{
	struct port *port = tapped_port();
	struct task *waiter;

	MUST(try_hold(port, O_RDONLY));
	waiter = start_waiter(port);
	task_interrupt(waiter, SA_RESTART);
	task_wait_blocked(waiter, SYS_openat);
	task_interrupt(waiter, 0);
	CHECK_EQ(task_finish(waiter), -EINTR);
	CHECK(is_sm(port));
}

TEST(refusal_by_the_driver_leaves_it_free)
{
	struct port *port = tapped_port();

	dev_fail_call(NEAR, VFAB_CALL_MODIFY_PORT, 1);
	CHECK(try_hold(port, O_RDONLY) < 0);
	CHECK(!is_sm(port));
	CHECK_GE(try_hold(port, O_RDONLY | O_NONBLOCK), 0);
}

TEST(there_is_no_io)
{
	int fd = MUST(try_hold(tapped_port(), O_RDWR));
	char buf[HDR + MAD_SIZE] = {};

	CHECK_EQ(sys(read(fd, buf, sizeof(buf))), -EINVAL);
	CHECK_EQ(sys(write(fd, buf, sizeof(buf))), -EINVAL);
	CHECK_EQ(sys(ioctl(fd, IB_USER_MAD_ENABLE_PKEY)), -ENOTTY);
	CHECK_EQ(sys(lseek(fd, 0, SEEK_SET)), -ESPIPE);
}

TEST(holder_outlives_the_device)
{
	struct port *port = tapped_port();
	int old = MUST(try_hold(port, O_RDONLY));

	dev_remove(NEAR);
	CHECK_EQ(dev_try_add(NEAR, RIG()), 0);
	CHECK_GE(try_hold(port, O_RDONLY | O_NONBLOCK), 0);
	MUST(close(old));
	CHECK(is_sm(port));
}

TEST(waiter_fails_when_the_device_goes)
{
	struct task *waiter;
	struct port *port;
	int fd;

	stock_fault("oopses in a waiting open when the device goes");
	port = tapped_port();
	fd = MUST(try_hold(port, O_RDONLY));
	waiter = start_waiter(port);
	dev_remove(NEAR);
	close(fd);
	WAIT_UNTIL(waiter->done);
	CHECK_EQ(task_finish(waiter), -ENXIO);
}
