// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* libibumad calls that must succeed, and the processes at the other end. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "bench.h"

static int ready_pipe[2];

/* The pages are touched, so that no measurement pays for faulting them in. */
void *zalloc(size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		err(1, "malloc");
	explicit_bzero(memory, size);
	return memory;
}

void endpoint_open(struct endpoint *ep, const umad_port_t *port)
{
	ep->fd = umad_open_port(port->ca_name, port->portnum);
	if (ep->fd < 0)
		errx(1, "cannot open %s: %s", port->ca_name, strerror(-ep->fd));
}

/* A @method of 0 claims nothing: the agent only gets answers. */
void endpoint_register(struct endpoint *ep, uint8_t mgmt_class, uint8_t version,
		       uint8_t rmpp_version, uint8_t method)
{
	long mask[16 / sizeof(long)] = { method ? 1L << method : 0 };

	ep->agent = umad_register(ep->fd, mgmt_class, version, rmpp_version, mask);
	if (ep->agent < 0)
		err(1, "cannot register class 0x%02x", mgmt_class);
}

void endpoint_send(const struct endpoint *ep, void *umad, int length,
		   int timeout_ms, int retries)
{
	if (umad_send(ep->fd, ep->agent, umad, length, timeout_ms, retries))
		err(1, "umad_send");
}

void endpoint_recv(const struct endpoint *ep, struct packet *packet)
{
	int length = MAD_SIZE;

	if (umad_recv(ep->fd, packet, &length, -1) < 0)
		err(1, "umad_recv");
}

/* Runs @body in a child, and returns once that has called helper_ready(). */
pid_t helper_start(void (*body)(void *arg), void *arg)
{
	pid_t pid;
	char byte;

	if (pipe(ready_pipe))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		body(arg);
		exit(1);
	}
	close(ready_pipe[1]);
	if (read(ready_pipe[0], &byte, 1) != 1)
		errx(1, "the other end did not start");
	close(ready_pipe[0]);
	return pid;
}

void helper_ready(void)
{
	if (write(ready_pipe[1], "", 1) != 1)
		err(1, "pipe");
}

void helper_stop(pid_t pid)
{
	int status;

	kill(pid, SIGTERM);
	if (waitpid(pid, &status, 0) < 0 || !WIFSIGNALED(status) ||
	    WTERMSIG(status) != SIGTERM)
		errx(1, "the other end failed");
}
