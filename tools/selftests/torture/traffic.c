// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <sys/param.h>

#include "traffic.h"

#define CANCELLER	"/sys/module/mad_canceller/parameters/"
#define SHORT_MS	3000
#define REPORT_MS	60000
#define MAX_BATCH	24
#define MAX_DATA	(150 * VENDOR_DATA)
#define MAX_MESSAGE	(HDR + VENDOR_HEADER + MAX_DATA)
/* Stock does lose outcomes, and waiting long for each would leave no time for traffic. */
#define OUTCOME_MS	(on_stock() ? 5000 : 2 * PATIENCE_MS)

enum request_kind { GMP, UNCLAIMED, REMOTE_SMP, LOCAL_SMP, LOCAL_SM_INFO, TABLE, UPLOAD, NR_KINDS };
enum client_agent { SMP_AGENT, GMP_AGENT, RMPP_AGENT };
enum count { SOLICITED, ANSWERED, TIMED_OUT, CANCELLED, MISSING, NR_COUNTS };

static struct {
	atomic_bool stop;
	atomic_ulong counts[NR_CLIENTS][NR_COUNTS];
} *shared;

static pid_t pids[NR_WORKERS];
static unsigned int hazards, generation;
static uint64_t started, reported;

struct worker {
	struct rng rng;
	int fd;
	atomic_ulong *counts;
	uint32_t first_tid;		/* of the batch */
	bool waiting[MAX_BATCH];
	struct ib_user_mad_hdr *hdr;	/* of the entry just read */
	struct mad *mad;		/* longer than its type says */
};

struct rng seeded_rng(void)
{
	return (struct rng){ env_number("MADTEST_SEED", 1) };
}

bool long_form(void)
{
	return env_number("MADTEST_SECONDS", 0);
}

bool spared(void)
{
	return on_stock() && !getenv("MADTEST_STOCK_FAULTS");
}

void tally(const char *what, unsigned long count)
{
	note("%s %lu %s", __func__, count, what);
}

void send_to_nowhere(struct agent agent, uint32_t tid, uint32_t timeout_ms)
{
	agent_send(agent, MAD(.tid = tid, .len = RMPP_HEADER), .lid = htobe16(NOWHERE_LID),
		   .timeout_ms = timeout_ms);
}

static bool is_gone(long ret)
{
	return ret == -EIO || ret == -EPIPE || ret == -ENODEV || ret == -ENXIO || ret == -ENOENT;
}

/* Whether a call succeeded. An error that no hazard explains fails the case. */
static bool worked(long ret)
{
	if (ret < 0 && !(hazards & CALLS_FAIL) && !(hazards & DEVICES_VANISH && is_gone(ret)))
		FAIL("unexpected error: %s", strerror(-ret));
	return ret >= 0;
}

static bool open_agents(struct worker *worker, int end, const struct registration *regs, int count)
{
	worker->fd = sys(open(umad_path(&(struct port){ .index = end }), O_RDWR | O_NONBLOCK));
	if (!worked(worker->fd)) {
		sleep_ms(50);
		return false;
	}
	for (int id = 0; id < count; id++) {
		if (!worked(try_register(worker->fd, &regs[id]))) {
			close(worker->fd);
			return false;
		}
	}
	return true;
}

/* The length of the next MAD, 0 if none comes in time, or -EIO */
static long next_entry(struct worker *worker, int timeout_ms)
{
	long len;

	if (!poll_one(worker->fd, POLLIN, timeout_ms))
		return 0;
	len = sys(read(worker->fd, worker->hdr, MAX_MESSAGE));
	if (len == -EIO && !worked(len))
		return len;
	CHECK_GE(len, REPORT_SIZE);
	return len - HDR;
}

/* The TID says how long a message's data is, and which pattern it has. */
static size_t data_len(uint32_t tid)
{
	struct rng rng = { tid };

	return rng_below(&rng, rng_below(&rng, 8) ? 4 * VENDOR_DATA : MAX_DATA);
}

static void check_data(const struct mad *mad, size_t len, size_t header, size_t want)
{
	static uint8_t pattern[MAX_DATA];

	CHECK_EQ(len, header + want);
	fill_pattern(pattern, want, tid_low(mad));
	CHECK_MEM((const uint8_t *)mad + header, pattern, want);
}

static long send_table(struct agent agent, const struct mad *head, struct ib_user_mad_hdr to)
{
	struct transfer *transfer = transfer_new(head, data_len(tid_low(head)));
	long ret = try_send_transfer(agent, transfer, to);

	transfer_free(transfer);
	return ret;
}

static void answer(struct worker *worker, size_t len)
{
	struct ib_user_mad_hdr to = TO(.lid = worker->hdr->lid, .retries = 3);
	struct agent agent = { worker->fd, worker->hdr->id };
	const struct mad *request = worker->mad;
	struct mad *reply = MAD(.class = request->class, .method = GET_RESP,
				.tid = tid_of(request));
	long ret;

	if (request->class == CLASS_PLAIN) {
		check_data(request, len, MAD_HEADER, MAD_SIZE - MAD_HEADER);
		ret = try_send_to(agent, reply, to);
	} else {
		if (request->method == SET)
			check_data(request, len, VENDOR_HEADER, data_len(tid_low(request)));
		ret = send_table(agent, reply, to);
	}
	/* The answer to an earlier copy of the request may still be under way. */
	if (ret != -EINVAL)
		worked(ret);
}

static void run_server(struct worker *worker)
{
	const struct registration regs[] = {
		*REG(.class = CLASS_PLAIN, .methods = METHOD(GET)),
		*REG(.class = CLASS_VENDOR, .rmpp = 1, .methods = METHOD(GET) | METHOD(SET)),
	};
	long len;

	if (!open_agents(worker, FAR, regs, ARRAY_SIZE(regs)))
		return;
	while (!shared->stop && (len = next_entry(worker, 100)) >= 0)
		if (len && !worker->hdr->status)
			answer(worker, len);
	close(worker->fd);
}

static long send_one(struct worker *worker, uint32_t tid)
{
	struct rng *rng = &worker->rng;
	/* The short timeouts run out at about the time that the answer comes. */
	uint32_t timeout_ms = 1 + rng_below(rng, rng_below(rng, 3) ? 200 : 20);
	struct ib_user_mad_hdr to = TO(.timeout_ms = timeout_ms, .retries = rng_below(rng, 3));
	struct agent smp = { worker->fd, SMP_AGENT }, gmp = { worker->fd, GMP_AGENT };
	struct agent rmpp = { worker->fd, RMPP_AGENT };
	struct mad *node_info = SMP(.attr = ATTR_NODE_INFO, .tid = tid);
	enum request_kind kind = rng_below(rng, NR_KINDS);

	/* Rare, since it takes its whole timeout */
	if (kind == LOCAL_SM_INFO && rng_below(rng, 30))
		kind = GMP;

	switch (kind) {
	case GMP:
		return try_send_to(gmp, MAD(.tid = tid), to);
	case UNCLAIMED:
		return try_send_to(gmp, MAD(.tid = tid, .method = SET), to);
	case TABLE:
		return try_send_to(rmpp, MAD(.class = CLASS_VENDOR, .tid = tid), to);
	case UPLOAD:
		return send_table(rmpp, MAD(.class = CLASS_VENDOR, .method = SET, .tid = tid), to);
	case REMOTE_SMP:
		to.lid = LID_PERMISSIVE;
		mad_set_route(node_info, ROUTE(.count = 1, .path = { 0, 1 }));
		return try_send_to(smp, node_info, to);
	case LOCAL_SMP:
		return try_send_to(smp, mad_set_route(node_info, ROUTE()), to);
	default:
		return try_send_to(smp, mad_set_route(SMP(.tid = tid), ROUTE()), to);
	}
}

static void take_outcome(struct worker *worker, size_t len)
{
	const struct mad *mad = worker->mad;
	uint32_t slot = tid_low(mad) - worker->first_tid;

	if (slot >= MAX_BATCH || !worker->waiting[slot])
		FAIL("second outcome, with status %u: %s", worker->hdr->status, mad_describe(mad));
	worker->waiting[slot] = false;

	if (worker->hdr->status) {
		CHECK_EQ(worker->hdr->status, ETIMEDOUT);
		worker->counts[TIMED_OUT]++;
		return;
	}
	if (mad->class == CLASS_PLAIN)
		check_data(mad, len, MAD_HEADER, MAD_SIZE - MAD_HEADER);
	else if (mad->class == CLASS_VENDOR && !get16(mad, MAD_STATUS))
		check_data(mad, len, VENDOR_HEADER, data_len(tid_low(mad)));
	worker->counts[ANSWERED]++;
}

/* Returns whether the file is good for another batch. */
static bool run_batch(struct worker *worker)
{
	unsigned int size = 1 + rng_below(&worker->rng, MAX_BATCH), open = 0;
	unsigned int abandon = rng_below(&worker->rng, 5) ? 0 : 1 + rng_below(&worker->rng, size);
	long len = 1;

	worker->first_tid += MAX_BATCH;
	memset(worker->waiting, 0, sizeof(worker->waiting));
	for (unsigned int slot = 0; slot < size; slot++) {
		worker->waiting[slot] = worked(send_one(worker, worker->first_tid + slot));
		worker->counts[SOLICITED] += worker->waiting[slot];
		open += worker->waiting[slot];
	}
	if (!open)
		return false;

	for (; open > abandon && (len = next_entry(worker, OUTCOME_MS)) > 0; open--)
		take_outcome(worker, len);
	if (!len) {
		worker->counts[MISSING] += open;
		return false;
	}

	/* What was queued before the agents went must still be first outcomes. */
	if (open && len > 0 && rng_below(&worker->rng, 2)) {
		for (uint32_t id = SMP_AGENT; id <= RMPP_AGENT; id++)
			try_unregister(worker->fd, id);
		for (; (len = next_entry(worker, 0)) > 0; open--)
			take_outcome(worker, len);
		worker->counts[CANCELLED] += open;
		return false;
	}
	worker->counts[CANCELLED] += open;
	return !open;
}

static void run_client(struct worker *worker)
{
	const struct registration regs[] = {
		[SMP_AGENT] = *REG(.qp = 0), [GMP_AGENT] = *REG(), [RMPP_AGENT] = *REG(.rmpp = 1),
	};

	if (!open_agents(worker, NEAR, regs, ARRAY_SIZE(regs)))
		return;
	while (!shared->stop && run_batch(worker))
		;
	close(worker->fd);
}

static void start_worker(int index)
{
	struct worker worker = { .rng = seeded_rng() };

	worker.rng.state = rng_next(&worker.rng) + ++generation;
	pids[index] = MUST(fork());
	if (pids[index])
		return;

	worker.first_tid = rng_next(&worker.rng) >> 34;
	worker.hdr = zalloc(MAX_MESSAGE);
	worker.mad = (void *)worker.hdr + HDR;
	worker.counts = index == SERVER ? NULL : shared->counts[index];
	while (!shared->stop)
		(index == SERVER ? run_server : run_client)(&worker);
	_exit(0);
}

/* Workers inherit this as an exit handler, but it is the case's to do. */
static void unload_canceller(void)
{
	if (getpid() == getpgrp())
		shell("rmmod mad_canceller");
}

void traffic_start(unsigned int expected_hazards)
{
	hazards = expected_hazards;
	shared = shared_alloc(sizeof(*shared));
	fabric_load(RIG(.far_is_local = true));
	shell("modprobe mad_canceller device_name=vfab%d lid=%d", NEAR, FAR_LID);
	atexit(unload_canceller);
	for (int index = SERVER; index >= 0; index--)
		start_worker(index);
	started = now_us();
	reported = started;
}

pid_t traffic_pid(int worker)
{
	return pids[worker];
}

void traffic_pause(bool pause)
{
	file_write(CANCELLER "paused", pause ? "Y" : "N");
	for (int client = 0; client < NR_CLIENTS; client++)
		MUST(kill(pids[client], pause ? SIGSTOP : SIGCONT));
}

static long unaccounted(const atomic_ulong *counts)
{
	return counts[SOLICITED] - counts[ANSWERED] - counts[TIMED_OUT] - counts[CANCELLED] -
	       counts[MISSING];
}

void traffic_kill_and_restart(int worker)
{
	int status;

	MUST(kill(pids[worker], SIGKILL));
	MUST(waitpid(pids[worker], &status, 0));
	CHECK_EQ(status, W_EXITCODE(0, SIGKILL));
	if (worker != SERVER)
		shared->counts[worker][CANCELLED] += unaccounted(shared->counts[worker]);
	start_worker(worker);
}

static unsigned long total(enum count count)
{
	unsigned long sum = 0;

	for (int client = 0; client < NR_CLIENTS; client++)
		sum += shared->counts[client][count];
	return sum;
}

static void report(void)
{
	note("%ld s: %lu solicited, %lu answered, %lu timed out, %lu cancelled, %lu lost",
	     ms_since(started) / 1000, total(SOLICITED), total(ANSWERED), total(TIMED_OUT),
	     total(CANCELLED), total(MISSING));
	reported = now_us();
}

static void watch_workers(void)
{
	if (waitpid(-1, NULL, WNOHANG) > 0)
		FAIL("a worker failed");
	if (ms_since(reported) > REPORT_MS)
		report();
	test_time_limit(10 * PATIENCE_MS / 1000);
}

void traffic_await_answers(unsigned int count)
{
	unsigned long goal = total(ANSWERED) + count;

	watch_workers();
	WAIT_UNTIL(total(ANSWERED) >= goal);
}

bool traffic_goes_on(void)
{
	watch_workers();
	return ms_since(started) < (long)MAX(SHORT_MS, env_number("MADTEST_SECONDS", 0) * 1000);
}

/* Whether each request of the kernel's client has had its outcome */
static bool canceller_is_idle(unsigned long *counts)
{
	int found = sscanf(file_read(CANCELLER "counts"), "%lu,%lu,%lu,%lu", &counts[SOLICITED],
			   &counts[ANSWERED], &counts[TIMED_OUT], &counts[CANCELLED]);

	CHECK_EQ(found, 4);
	return counts[SOLICITED] == counts[ANSWERED] + counts[TIMED_OUT] + counts[CANCELLED];
}

static void tally_traffic(void)
{
	static const char *const names[NR_COUNTS] = {
		"solicited sends", "answered", "timed out", "cancelled", "lost",
	};
	unsigned long kernel[NR_COUNTS] = {};

	file_write(CANCELLER "paused", "Y");
	WAIT_UNTIL(canceller_is_idle(kernel));
	note("in the kernel: %lu solicited, %lu answered, %lu timed out, %lu cancelled",
	     kernel[SOLICITED], kernel[ANSWERED], kernel[TIMED_OUT], kernel[CANCELLED]);
	for (enum count count = 0; count < NR_COUNTS; count++)
		tally(names[count], total(count) + kernel[count]);
}

void traffic_stop(void)
{
	traffic_await_answers(10);
	shared->stop = true;
	for (int index = 0; index < NR_WORKERS; index++) {
		int status;

		MUST(waitpid(pids[index], &status, 0));
		CHECK_EQ(status, 0);
	}
	report();
	tally_traffic();
	CHECK_EQ(total(MISSING), 0);
	CHECK_EQ(total(ANSWERED) + total(TIMED_OUT) + total(CANCELLED), total(SOLICITED));
}
