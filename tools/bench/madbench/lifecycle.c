// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What is not a round trip: timeouts, registration, opening, whole programs. */
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>

#include "bench.h"

/* Time allowed for sending each request, before they all expire. */
#define SENDING_NS	150000ULL
#define METER_START_NS	(500 * NS_PER_MS)

static uint64_t deadline_ns;

static int until_deadline(void)
{
	uint64_t now = now_ns();

	if (now + METER_START_NS > deadline_ns)
		errx(1, "the requests could not be sent before they were due to expire");
	return (deadline_ns - now + NS_PER_MS - 1) / NS_PER_MS;
}

/* Elapsed time runs from the common deadline to the last report. */
void run_timeouts(const struct traffic *traffic)
{
	struct packet report;
	struct client client;

	client_open(&client, traffic);
	deadline_ns = now_ns() + 2 * METER_START_NS + opt.count * SENDING_NS;
	client_send_unanswered(&client, opt.count, until_deadline);
	sleep_ns(until_deadline() * NS_PER_MS - METER_START_NS);

	meter_start();
	for (unsigned int i = 0; i < opt.count; i++) {
		endpoint_recv(&client.ep, &report);
		if (umad_status(&report) != ETIMEDOUT)
			errx(1, "a request got an answer instead of a timeout");
	}
	meter_report(opt.count, deadline_ns);
}

static void register_agents(struct endpoint *ep, unsigned int count)
{
	while (count--) {
		endpoint_register(ep, MAD_BENCH_CLASS, 1, 0, UMAD_METHOD_GET);
		if (umad_unregister(ep->fd, ep->agent))
			err(1, "umad_unregister");
	}
}

void run_register(const struct traffic *traffic)
{
	struct endpoint ep;

	endpoint_open(&ep, &opt.client);
	register_agents(&ep, opt.count / 8);
	meter_start();
	register_agents(&ep, opt.count);
	meter_report(opt.count, 0);
}

static void open_files(const char *path, unsigned int count)
{
	while (count--) {
		int fd = open(path, O_RDWR | O_NONBLOCK);

		if (fd < 0 || close(fd))
			err(1, "%s", path);
	}
}

/* Not umad_open_port(), whose search of sysfs would hide the open itself. */
void run_open(const struct traffic *traffic)
{
	char link[32], path[PATH_MAX];
	struct endpoint ep;

	endpoint_open(&ep, &opt.client);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", ep.fd);
	if (!realpath(link, path))
		err(1, "%s", link);
	umad_close_port(ep.fd);

	open_files(path, opt.count / 8);
	meter_start();
	open_files(path, opt.count);
	meter_report(opt.count, 0);
}

/* The command is taken to do --count operations. Its output goes to stderr. */
void run_command(const struct traffic *traffic)
{
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	if (!opt.args[0])
		errx(2, "command: what shall be run?");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

	meter_start();
	errno = posix_spawnp(&pid, opt.args[0], &actions, NULL, opt.args, environ);
	if (errno)
		err(1, "%s", opt.args[0]);
	if (waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s failed", opt.args[0]);
	meter_report(opt.count, 0);
}
