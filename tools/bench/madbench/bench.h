/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MADBENCH_BENCH_H
#define MADBENCH_BENCH_H

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#include <infiniband/umad.h>
#include <infiniband/umad_types.h>

#include "../kmod/mad_bench.h"

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define NS_PER_MS	1000000ULL
#define MAD_SIZE	256
#define VENDOR_HDR_SIZE	40
#define VENDOR_DATA_SIZE (MAD_SIZE - VENDOR_HDR_SIZE)

struct options {
	umad_port_t client;	/* the port that asks */
	umad_port_t server;	/* the port that answers */
	unsigned int count;
	unsigned int window;
	unsigned int threads;
	unsigned int backlog;
	unsigned int size;
	unsigned int lids;
	bool shared_file;
	bool mixed;
	char **args;		/* what follows the workload's name */
};

extern struct options opt;

/* What umad_send() and umad_recv() take for a single MAD. */
struct packet {
	uint64_t umad[sizeof(struct ib_user_mad) / sizeof(uint64_t)];
	union {
		struct umad_hdr hdr;
		struct umad_vendor_packet vendor;
		uint8_t bytes[MAD_SIZE];
	};
};

/* An open umad file with one agent. */
struct endpoint {
	int fd;
	int agent;
};

/* One kind of request and what its answer must be. */
struct traffic {
	uint8_t mgmt_class;
	uint8_t class_version;
	uint8_t rmpp_version;
	bool needs_responder;
	/* Fills in the address and what follows the common header, once. */
	void (*prepare)(struct packet *request);
	/* Optional: makes request number @seq differ from the others. */
	void (*vary)(struct packet *request, uint32_t seq);
	bool (*is_right)(const struct packet *answer, uint32_t seq);
};

struct client {
	struct endpoint ep;
	const struct traffic *traffic;
	struct packet request;
	int timeout_ms;
	bool shared;		/* other threads read the same file */
};

/* meter.c */
uint64_t now_ns(void);
void sleep_ns(uint64_t ns);
void meter_start(void);
void meter_report(unsigned int operations, uint64_t since_ns);
int64_t free_memory(void);

/* endpoint.c */
void *zalloc(size_t size);
void endpoint_register(struct endpoint *ep, uint8_t mgmt_class, uint8_t version,
		       uint8_t rmpp_version, uint8_t method);
void endpoint_open(struct endpoint *ep, const umad_port_t *port);
void endpoint_send(const struct endpoint *ep, void *umad, int length,
		   int timeout_ms, int retries);
void endpoint_recv(const struct endpoint *ep, struct packet *packet);
pid_t helper_start(void (*body)(void *arg), void *arg);
void helper_ready(void);
void helper_stop(pid_t pid);

/* traffic.c */
extern const struct traffic smp_traffic, local_traffic, lid_traffic;
extern const struct traffic gmp_traffic, pma_traffic, path_traffic;
void find_lids(void);
void gmp_respond(void *unused);

/* client.c */
void client_open(struct client *client, const struct traffic *traffic);
void client_send(struct client *client, uint32_t seq);
void client_exchange(struct client *client, unsigned int count,
		     unsigned int window);
void client_send_unanswered(struct client *client, unsigned int count,
			    int (*timeout_ms)(void));
int long_timeout(void);

/* kernel.c */
int kernel_attach(unsigned int handler_sleep_ms);

/* The workloads. Only those that exchange single MADs use the argument. */
void run_exchange(const struct traffic *traffic);
void run_rmpp(const struct traffic *traffic);
void run_timeouts(const struct traffic *traffic);
void run_register(const struct traffic *traffic);
void run_open(const struct traffic *traffic);
void run_waiting_memory(const struct traffic *traffic);
void run_unread_memory(const struct traffic *traffic);
void run_kernel_exchange(const struct traffic *traffic);
void run_kernel_cancel(const struct traffic *traffic);
void run_latency(const struct traffic *traffic);
void run_command(const struct traffic *traffic);

#endif
