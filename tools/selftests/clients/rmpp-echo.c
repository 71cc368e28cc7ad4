// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RMPP between two RoCE hosts, through libibumad.
 *
 *   rmpp-echo                      answer each request with its payload inverted
 *   rmpp-echo INDEX GID BYTES...   send requests of these sizes from the local GID
 *                                  with that index, and check the answers
 */
#include <arpa/inet.h>
#include <err.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEVICE		"rxe0"
#define CLASS		UMAD_CLASS_VENDOR_RANGE2_START
#define HEADER_SIZE	offsetof(struct umad_vendor_packet, data)
#define MAX_PAYLOAD	(4 << 20)
#define TIMEOUT_MS	30000
#define RETRIES		5

static uint8_t oui[3] = { 0x00, 0x14, 0x05 };
static int port, agent;
static void *umad;

static struct umad_vendor_packet *packet(void)
{
	return umad_get_mad(umad);
}

static uint8_t *payload(void)
{
	return (uint8_t *)umad_get_mad(umad) + HEADER_SIZE;
}

static uint8_t pattern(size_t offset)
{
	return offset % 251;
}

static void send_message(uint8_t method, size_t size, int timeout_ms)
{
	packet()->mad_hdr.method = method;
	packet()->rmpp_hdr = (struct umad_rmpp_hdr){ .rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE };
	if (umad_send(port, agent, umad, HEADER_SIZE + size, timeout_ms, RETRIES))
		err(1, "umad_send");
}

/* Returns the size of the payload. */
static size_t receive_message(void)
{
	int length = HEADER_SIZE + MAX_PAYLOAD;

	if (umad_recv(port, umad, &length, -1) < 0)
		err(1, "umad_recv");
	if (umad_status(umad))
		errx(1, "a send failed: %s", strerror(umad_status(umad)));
	return length - HEADER_SIZE;
}

static void serve(void)
{
	puts("ready");
	fflush(stdout);
	for (;;) {
		size_t size = receive_message();

		for (size_t i = 0; i < size; i++)
			payload()[i] ^= 0xff;
		send_message(UMAD_METHOD_GET_RESP, size, 0);
	}
}

static void ask(int gid_index, const char *gid, size_t size, uint64_t tid)
{
	ib_mad_addr_t *address = umad_get_mad_addr(umad);
	size_t answered;

	if (size > MAX_PAYLOAD)
		errx(2, "at most %d bytes", MAX_PAYLOAD);
	*address = (ib_mad_addr_t){
		.qpn = htobe32(1),
		.grh_present = 1,
		.gid_index = gid_index,
		.hop_limit = 64,
	};
	if (inet_pton(AF_INET6, gid, address->gid) != 1)
		errx(2, "%s is not a GID", gid);

	packet()->mad_hdr = (struct umad_hdr){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = CLASS,
		.class_version = 1,
		.tid = htobe64(tid),
	};
	memcpy(packet()->oui, oui, sizeof(oui));
	for (size_t i = 0; i < size; i++)
		payload()[i] = pattern(i);
	send_message(UMAD_METHOD_GET, size, TIMEOUT_MS);

	answered = receive_message();
	if (answered != size)
		errx(1, "sent %zu bytes, got %zu", size, answered);
	for (size_t i = 0; i < size; i++)
		if ((payload()[i] ^ pattern(i)) != 0xff)
			errx(1, "byte %zu of %zu is wrong", i, size);
}

int main(int argc, char **argv)
{
	/* Get, because that is also the method of the ACKs for a GetResp. */
	long methods[16 / sizeof(long)] = { argc == 1 ? 1L << UMAD_METHOD_GET : 0 };

	port = umad_open_port(DEVICE, 1);
	if (port < 0)
		errx(1, "%s: %s", DEVICE, strerror(-port));
	agent = umad_register_oui(port, CLASS, UMAD_RMPP_VERSION, oui, methods);
	if (agent < 0)
		errx(1, "register: %s", strerror(-agent));
	umad = umad_alloc(1, umad_size() + HEADER_SIZE + MAX_PAYLOAD);
	if (!umad)
		err(1, "umad_alloc");

	if (argc == 1)
		serve();
	for (int i = 3; i < argc; i++)
		ask(atoi(argv[1]), argv[2], strtoul(argv[i], NULL, 0), i);
	return 0;
}
