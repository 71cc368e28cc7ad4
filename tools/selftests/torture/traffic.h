/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Random traffic between two local ports, with every outcome accounted for.
 *
 * A server process answers on the far port. Client processes on the near port
 * send batches of requests of every kind, and then either collect exactly one
 * outcome for each, or abandon the rest by unregistering or closing. A client in
 * the kernel, kmod/mad_canceller.c, cancels its requests one by one.
 */
#ifndef TORTURE_TRAFFIC_H
#define TORTURE_TRAFFIC_H

#include "madtest.h"

#define FAILSLAB	"/sys/kernel/debug/failslab/"
#define NOWHERE_LID	0x999

#define NR_CLIENTS	3
#define SERVER		NR_CLIENTS
#define NR_WORKERS	(NR_CLIENTS + 1)

enum hazard {
	DEVICES_VANISH	= 1,
	CALLS_FAIL	= 2,
};

/* MADTEST_SEED, or 1 */
struct rng seeded_rng(void);
/* Whether MADTEST_SECONDS asks for the long form */
bool long_form(void);
/* Whether to leave out what stock is known not to survive. MADTEST_STOCK_FAULTS says no. */
bool spared(void);
/* Prints a count, for the long form to add up. */
void tally(const char *what, unsigned long count);
/* Sends a request that will time out. */
void send_to_nowhere(struct agent agent, uint32_t tid, uint32_t timeout_ms);

/* Loads the fabric and starts the workers. @hazards says which errors they put up with. */
void traffic_start(unsigned int hazards);
pid_t traffic_pid(int worker);
void traffic_kill_and_restart(int worker);
/* Stops all clients where they are, or lets them go on. */
void traffic_pause(bool pause);
/* Returns once the clients have had @count more answers. */
void traffic_await_answers(unsigned int count);
/* Whether MADTEST_SECONDS, counted from traffic_start(), are not yet over */
bool traffic_goes_on(void);
/* Stops the workers, prints the totals and checks them. */
void traffic_stop(void);

#endif
