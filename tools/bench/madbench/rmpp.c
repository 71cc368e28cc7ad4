// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tables fetched as saquery fetches them from OpenSM: a one-MAD request, and an
 * RMPP answer in a single write, with no timeout and three retries. The reader
 * offers room for one MAD first and learns the length from ENOSPC.
 */
#include "bench.h"

#define TABLE_RETRIES		3
#define TABLE_TIMEOUT_MS	(600 * 1000)	/* outlasts any loss recovery */
#define WARM_UP_SIZE		(1 << 20)

static struct packet *new_table(void)
{
	return zalloc(sizeof(struct packet) + opt.size);
}

static uint8_t *table_data(struct packet *table)
{
	return (uint8_t *)table + sizeof(table->umad) + VENDOR_HDR_SIZE;
}

/* The attribute modifier of a request is the length that it asks for. */
static void serve_tables(void *table_arg)
{
	struct packet *table = new_table();
	struct packet request;
	struct endpoint ep;

	memcpy(table_data(table), table_data(table_arg), opt.size);
	endpoint_open(&ep, &opt.server);
	endpoint_register(&ep, MAD_BENCH_CLASS, 1, UMAD_RMPP_VERSION, UMAD_METHOD_GET);
	helper_ready();
	for (;;) {
		endpoint_recv(&ep, &request);
		memcpy(table, &request, sizeof(request.umad) + VENDOR_HDR_SIZE);
		table->hdr.method = UMAD_METHOD_GET_RESP;
		table->vendor.rmpp_hdr.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE;
		endpoint_send(&ep, table, VENDOR_HDR_SIZE + be32toh(request.hdr.attr_mod),
			      0, TABLE_RETRIES);
	}
}

static void fetch_table(struct client *client, uint32_t seq, unsigned int size,
			struct packet *answer, struct packet *expected)
{
	int length = MAD_SIZE;
	int ret;

	client->request.hdr.attr_mod = htobe32(size);
	client_send(client, seq);
	ret = umad_recv(client->ep.fd, answer, &length, -1);
	if (ret == -ENOSPC && length <= (int)(VENDOR_HDR_SIZE + size))
		ret = umad_recv(client->ep.fd, answer, &length, -1);
	if (ret < 0)
		err(1, "umad_recv");
	if (umad_status(answer))
		errx(1, "table %u: %s", seq, strerror(umad_status(answer)));
	if ((uint32_t)be64toh(answer->hdr.tid) != seq ||
	    length != (int)(VENDOR_HDR_SIZE + size) ||
	    memcmp(table_data(answer), table_data(expected), size))
		errx(1, "table %u arrived damaged", seq);
}

void run_rmpp(const struct traffic *traffic)
{
	struct traffic tables = *traffic;
	struct packet *expected = new_table();
	uint64_t word = 1, *data = (uint64_t *)table_data(expected);
	struct packet *answer;
	struct client client;
	pid_t responder;

	for (unsigned int i = 0; i <= opt.size / sizeof(word); i++) {
		word = word * 6364136223846793005ULL + 1;
		data[i] = word;
	}
	responder = helper_start(serve_tables, expected);
	answer = new_table();

	tables.rmpp_version = UMAD_RMPP_VERSION;
	client_open(&client, &tables);
	client.timeout_ms = TABLE_TIMEOUT_MS;
	fetch_table(&client, 0, opt.size < WARM_UP_SIZE ? opt.size : WARM_UP_SIZE,
		    answer, expected);

	meter_start();
	for (uint32_t seq = 1; seq <= opt.count; seq++)
		fetch_table(&client, seq, opt.size, answer, expected);
	meter_report(opt.count, 0);

	helper_stop(responder);
	free(answer);
	free(expected);
}
