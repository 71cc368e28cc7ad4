// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A requester: keeps a window of requests outstanding and checks each answer. */
#include <infiniband/umad_sm.h>

#include "bench.h"

#define REQUEST_TIMEOUT_MS	5000
#define HOUR_MS			(3600 * 1000)

/* Well below the receive queue, so that a burst cannot overrun the peer. */
#define UNANSWERED_BURST	64

/*
 * Requests are numbered across all threads, and the number is the low half of
 * the TID. Each must be answered once; the window is far smaller than the table.
 */
static uint32_t next_seq;
static bool outstanding[1 << 16];

static uint32_t take_seq(void)
{
	return __atomic_fetch_add(&next_seq, 1, __ATOMIC_RELAXED);
}

void client_open(struct client *client, const struct traffic *traffic)
{
	*client = (struct client) {
		.traffic = traffic,
		.timeout_ms = REQUEST_TIMEOUT_MS,
		.request.hdr = {
			.base_version = UMAD_BASE_VERSION,
			.mgmt_class = traffic->mgmt_class,
			.class_version = traffic->class_version,
			.method = UMAD_METHOD_GET,
		},
	};
	endpoint_open(&client->ep, &opt.client);
	endpoint_register(&client->ep, traffic->mgmt_class,
			  traffic->class_version, traffic->rmpp_version, 0);
	traffic->prepare(&client->request);
}

void client_send(struct client *client, uint32_t seq)
{
	client->request.hdr.tid = htobe64(seq);
	if (client->traffic->vary)
		client->traffic->vary(&client->request, seq);
	endpoint_send(&client->ep, &client->request, MAD_SIZE, client->timeout_ms, 0);
}

static void send_request(struct client *client)
{
	uint32_t seq = take_seq();

	outstanding[seq % ARRAY_SIZE(outstanding)] = true;
	client_send(client, seq);
}

static void take_answer(struct client *client)
{
	struct packet answer;
	int length = MAD_SIZE;
	uint32_t seq;

	/* Only another reader of the same file may make readiness stale. */
	while (umad_recv(client->ep.fd, &answer, &length, -1) < 0) {
		if (errno != EAGAIN || !client->shared)
			err(1, "umad_recv");
		length = MAD_SIZE;
	}

	seq = be64toh(answer.hdr.tid);
	if (umad_status(&answer))
		errx(1, "request %u: %s", seq, strerror(umad_status(&answer)));
	if (!outstanding[seq % ARRAY_SIZE(outstanding)])
		errx(1, "request %u is not waiting for an answer", seq);
	outstanding[seq % ARRAY_SIZE(outstanding)] = false;
	if (answer.hdr.method != UMAD_METHOD_GET_RESP ||
	    be16toh(answer.hdr.status) & ~UMAD_SMP_DIRECTION ||
	    !client->traffic->is_right(&answer, seq))
		errx(1, "request %u: wrong answer, with status 0x%04x", seq,
		     be16toh(answer.hdr.status));
}

void client_exchange(struct client *client, unsigned int count,
		     unsigned int window)
{
	unsigned int sent = 0;

	for (unsigned int done = 0; done < count; done++) {
		for (; sent < count && sent - done < window; sent++)
			send_request(client);
		take_answer(client);
	}
}

/* Longer than any run; with --mixed, spread over a day. */
int long_timeout(void)
{
	return 24 * HOUR_MS + (opt.mixed ? random() % (24 * HOUR_MS) : 0);
}

/*
 * Sends @count MADs of method Send, which nobody answers. A performance query
 * follows each burst on the same QP, and its answer shows that the burst has
 * arrived.
 */
void client_send_unanswered(struct client *client, unsigned int count,
			    int (*timeout_ms)(void))
{
	struct client sender = *client, barrier;

	client_open(&barrier, &pma_traffic);
	sender.request.hdr.method = UMAD_METHOD_SEND;
	for (unsigned int i = 1; i <= count; i++) {
		sender.timeout_ms = timeout_ms();
		client_send(&sender, take_seq());
		if (i % UNANSWERED_BURST == 0 || i == count)
			client_exchange(&barrier, 1, 1);
	}
	umad_close_port(barrier.ep.fd);
}
