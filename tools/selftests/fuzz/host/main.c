// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What libFuzzer calls: playing an input, and mutating one. */
#include <linux/module.h>

#include "fuzz.h"

/* The setup takes the place of the first operation, so that all stay aligned. */
#define OP_SIZE		sizeof(struct op)

struct totals totals;

static const struct {
	const char *name, *tight, *loose;
} limits[] = {
	{ "mad_max_outstanding", "1", "128" },
	{ "mad_max_outstanding_sa", "1", "16" },
	{ "mad_max_backlog", "2", "32768" },
	{ "mad_file_send_mib", "0", "320" },
	{ "mad_file_unread_mib", "0", "160" },
	{ "mad_peer_reassembly_mib", "0", "160" },
	{ "mad_port_reassembly_mib", "0", "384" },
};

static unsigned long tight_limits;

static void limit_toggle(unsigned int i)
{
	tight_limits ^= BIT(i);
	parameter_set(limits[i].name, tight_limits & BIT(i) ? limits[i].tight : limits[i].loose);
}

static void op_limit(const struct op *op, unsigned int nth)
{
	limit_toggle(op->method % ARRAY_SIZE(limits));
}

static void op_fail(const struct op *op, unsigned int nth)
{
	faults_set(1 + op->method % 16, PICK(op->timing, 1, 1, 2, 5));
}

static void op_wait(const struct op *op, unsigned int nth)
{
	jobs_run(JOB_TASK, PICK(op->timing, 1, 11, 30, 250, 2100, 11000, 41000) * NSEC_PER_MSEC);
}

static void play(const struct op *op)
{
	static void (*const operations[])(const struct op *op, unsigned int nth) = {
		op_inject, op_inject, op_inject, op_write, op_write, op_answer, op_answer, op_post,
		op_post, op_read, op_ioctl, op_modify, op_wait, op_limit, op_fail, op_upset_driver,
	};

	for (unsigned int nth = 0; nth < repeats_of(op); nth++) {
		operations[op->kind % ARRAY_SIZE(operations)](op, nth);
		/* Next come all that is due, only the interrupts, or nothing. */
		if (op->then % 4 != 3)
			jobs_run(op->then % 4 == 2 ? JOB_SOFTIRQ : JOB_TASK, NSEC_PER_USEC);
	}
}

static void finish(const struct setup *setup)
{
	switch (setup->ending % 8) {
	case 7:
		hca_remove();
		user_read_all();
		user_close();
		return;
	case 6:
		break;
	default:
		/* Reading can itself start something that needs time. */
		for (int round = 0; round < 2; round++) {
			jobs_run_all();
			user_read_all();
		}
		user_expect_outcomes();
		client_expect_outcomes();
	}
	user_close();
	hca_remove();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct setup *setup = size < OP_SIZE ? &(struct setup) {} : (const void *)data;

	totals.inputs++;
	jobs_reset();
	CHECK(!ib_mad_init() && !init_module());
	hca_add(setup);
	client_register();
	user_open(setup);
	for (size_t i = 1; i < size / OP_SIZE; i++)
		play((const struct op *)data + i);
	finish(setup);

	faults_set(0, 0);
	cleanup_module();
	ib_mad_cleanup();
	jobs_run_all();
	while (tight_limits)
		limit_toggle(__ffs(tight_limits));
	if (live_objects) {
		__lsan_do_recoverable_leak_check();
		panic("%ld objects have leaked", live_objects);
	}
	CHECK(totals.solicited == totals.answered + totals.failed + totals.cancelled);
	return 0;
}

/* An operation with only those fields set that say most about what it is */
static struct op op_invent(u64 random)
{
	u64 bits = random * GOLDEN_RATIO_64;

	return (struct op) {
		.kind = bits >> 56, .class = bits >> 48, .shape[0] = bits >> 40,
		.shape[2] = bits >> 32, .length = bits >> 24 & 0x7f & -(bits >> 31 & 1),
	};
}

/* libFuzzer's own mutations would shift the fields of all later operations. */
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t room, unsigned int seed)
{
	u64 random = hash_64(seed, 32) * GOLDEN_RATIO_64 >> 16;
	size_t count = size / OP_SIZE;
	struct op *ops = (void *)data, *op, copy;

	if (count < 2) {
		memset(ops + count, 0, (2 - count) * OP_SIZE);
		return 2 * OP_SIZE;
	}

	/* Long rows take most of the time, so few mutants keep them. */
	for (op = ops; random >> 40 & 15 && op < ops + count; op++)
		op->repeat -= op->repeat == LONG_ROW;

	op = ops + (u8)(random >> 8) % count;
	copy = random >> 32 & 1 ? ops[(u8)(random >> 16) % count] : op_invent(random);
	if (random % 8 < 2 && (count + 1) * OP_SIZE <= room) {
		memmove(op + 1, op, (ops + count++ - op) * OP_SIZE);
		op[1] = copy;
	} else if (random % 8 == 2 && op > ops) {
		memmove(op, op + 1, (ops + --count - op) * OP_SIZE);
	} else if (random % 8 == 3) {
		LLVMFuzzerMutate((u8 *)op, OP_SIZE, OP_SIZE);
	} else {
		((u8 *)op)[(u8)(random >> 16) % OP_SIZE] = random >> 24;
	}
	return count * OP_SIZE;
}

static void print_totals(void)
{
	dprintf(2, "Totals: %llu inputs; %llu packets in, %llu out; %llu writes, %llu ioctls, %llu reads\n",
		totals.inputs, totals.received, totals.sent, totals.writes, totals.ioctls,
		totals.reads);
	dprintf(2, "Totals: %llu solicited sends; %llu answered, %llu timed out or failed, %llu cancelled\n",
		totals.solicited, totals.answered, totals.failed, totals.cancelled);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	jobs_reset();
	radix_tree_init();
	/* The least, which is quickest to set up and soonest full */
	parameter_set("send_queue_size", "64");
	parameter_set("recv_queue_size", "64");
	atexit(print_totals);
	return 0;
}
