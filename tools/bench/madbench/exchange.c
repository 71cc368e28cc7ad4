// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Round trips of single MADs, from one thread or several. */
#include <pthread.h>

#include "bench.h"

static unsigned int count_per_thread;

static void *exchange_thread(void *client)
{
	client_exchange(client, count_per_thread, opt.window);
	return NULL;
}

static void exchange_all(struct client *clients, unsigned int count)
{
	pthread_t *threads;

	count_per_thread = count / opt.threads;
	if (opt.threads == 1) {
		exchange_thread(clients);
		return;
	}

	threads = zalloc(opt.threads * sizeof(*threads));
	for (unsigned int i = 0; i < opt.threads; i++)
		if (pthread_create(&threads[i], NULL, exchange_thread, &clients[i]))
			errx(1, "cannot start a thread");
	for (unsigned int i = 0; i < opt.threads; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

void run_exchange(const struct traffic *traffic)
{
	struct client *clients = zalloc(opt.threads * sizeof(*clients));
	pid_t responder = 0;

	if (opt.count < opt.threads)
		errx(2, "--count must be at least --threads");
	if (traffic->needs_responder)
		responder = helper_start(gmp_respond, NULL);
	if (traffic == &lid_traffic)
		find_lids();

	for (unsigned int i = 0; i < opt.threads; i++) {
		if (i && opt.shared_file)
			clients[i] = clients[0];
		else
			client_open(&clients[i], traffic);
		clients[i].shared = opt.shared_file;
	}

	/* A mixed backlog expires after the measured requests, an equal one before. */
	if (opt.backlog) {
		if (traffic != &gmp_traffic)
			errx(2, "--backlog is for the gmp and kernel workloads");
		client_send_unanswered(clients, opt.backlog, long_timeout);
		if (!opt.mixed)
			clients->timeout_ms = long_timeout();
	}

	/* The scheduler takes some hundred round trips to settle into a pattern. */
	exchange_all(clients, opt.count / 2 + opt.window * opt.threads);
	meter_start();
	exchange_all(clients, opt.count);
	meter_report(count_per_thread * opt.threads, 0);

	if (responder)
		helper_stop(responder);
	free(clients);
}
