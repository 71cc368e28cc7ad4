// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "madtest.h"

/* More than a send queue holds */
#define BURST	150

static void exercise_class(struct port *port, uint8_t class)
{
	static struct mad requests[BURST];
	struct agent agent = agent_open(port, .class = class, .methods = METHOD(GET));
	struct mad *get = MAD(.class = class, .attr = ATTR_SM_INFO);
	struct mad *set = MAD(.class = class, .attr = ATTR_SM_INFO, .method = SET);

	wire_send(port, get);
	expect_mad(agent, get);
	wire_send(port, set);
	expect_refusal(port, set);

	for (uint32_t tid = 0; tid < BURST; tid++)
		agent_send(agent, MAD(.class = class, .method = TRAP, .tid = tid),
			   .timeout_ms = LONG_MS);
	/* Flow control may hold some back until others are answered. */
	for (uint32_t sent = 0, answered = 0; answered < BURST; answered++) {
		struct packet packet;

		while (wire_try_recv(port, &packet, sent > answered ? 0 : PATIENCE_MS)) {
			CHECK(sent < BURST);
			CHECK_SAME_REQUEST(&packet.mad,
					   MAD(.class = class, .method = TRAP, .tid = sent));
			requests[sent++] = packet.mad;
		}
		CHECK(sent > answered);
		answer_request(port, agent, &requests[answered]);
	}

	send_request(port, agent, get, .timeout_ms = 5, .retries = 1);
	wire_recv(port);
	expect_timeout(agent, 1);
	expect_silence(port);
	close(agent.fd);
}

void exercise_qp0(struct port *port)
{
	exercise_class(port, CLASS_SM);
}

void exercise_qp1(struct port *port)
{
	struct transfer *transfer = TRANSFER(2 * WINDOW);
	struct agent agent = rmpp_agent(port);

	exercise_class(port, CLASS_PLAIN);

	feed_transfer(port, transfer);
	expect_transfer(agent, transfer);
	start_transfer(port, agent, transfer);
	finish_transfer(port, transfer);
	expect_nothing_new(port, transfer);
	close(agent.fd);
	transfer_free(transfer);
}

void exercise_port(struct port *port)
{
	exercise_qp0(port);
	exercise_qp1(port);
}
