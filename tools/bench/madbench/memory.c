// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Kernel memory per MAD held, from the fall in the whole system's free pages. */
#include "bench.h"

/* Enough to fill whatever is allocated once, or kept for reuse. */
#define WARM_UP_COUNT	1000

static void report_memory(struct client *client, int (*timeout_ms)(void))
{
	int64_t before;

	client_send_unanswered(client, WARM_UP_COUNT, timeout_ms);
	before = free_memory();
	client_send_unanswered(client, opt.count, timeout_ms);
	printf("bytes=%.0f\n", (double)(before - free_memory()) / opt.count);
}

void run_waiting_memory(const struct traffic *traffic)
{
	struct client client;

	client_open(&client, traffic);
	report_memory(&client, long_timeout);
	if (umad_poll(client.ep.fd, 0) != -ETIMEDOUT)
		errx(1, "a request stopped waiting");
}

static int no_timeout(void)
{
	return 0;
}

void run_unread_memory(const struct traffic *traffic)
{
	struct endpoint reader;
	struct packet packet;
	struct client client;

	endpoint_open(&reader, &opt.server);
	endpoint_register(&reader, MAD_BENCH_CLASS, 1, 0, UMAD_METHOD_SEND);
	client_open(&client, traffic);
	report_memory(&client, no_timeout);

	for (unsigned int i = 0; i < WARM_UP_COUNT + opt.count; i++) {
		int length = MAD_SIZE;

		if (umad_recv(reader.fd, &packet, &length, 0) < 0 ||
		    !traffic->is_right(&packet, be64toh(packet.hdr.tid)))
			errx(1, "only %u MADs were kept", i);
	}
}
