// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ask.h"

struct agent askers[2];

void open_askers(void)
{
	struct port *port = port_find(0, 1);

	askers[0] = agent_open(port, .qp = 0);
	askers[1] = agent_open(port, .qp = 1);
}

void load_tree(void)
{
	shell("vfab load --active -l host0 -l host1");
	open_askers();
}

static struct entry exchange(uint16_t lid, const struct mad *request, unsigned int timeout_ms)
{
	struct agent agent = askers[qp_of_class(request->class)];
	static uint32_t tid;
	struct mad mad = *request;

	set_tid(&mad, ++tid);
	agent_send(agent, &mad, AT(lid), .timeout_ms = timeout_ms);
	return agent_read(agent);
}

struct mad __ask(uint16_t lid, const struct mad *request)
{
	struct entry entry = exchange(lid, request, LONG_MS);

	CHECK_EQ(entry.mad.method, GET_RESP);
	return entry.mad;
}

void expect_no_answer(uint16_t lid, const struct mad *request)
{
	CHECK_EQ(exchange(lid, request, QUIET_MS).hdr.status, ETIMEDOUT);
}

uint32_t counter(uint16_t lid, uint8_t port, enum port_counter offset)
{
	struct mad mad = *PM();

	mad.b[SMP_DATA + 1] = port;
	mad = ask(lid, &mad);
	CHECK_EQ(get16(&mad, MAD_STATUS), 0);
	return get_be(mad.b + SMP_DATA + offset, offset < XMIT_DATA ? 2 : 4);
}

struct mad port_info_set(uint16_t lid, uint8_t port)
{
	struct mad mad = ask(lid, SM(.attr = ATTR_PORT_INFO, .modifier = port));

	mad.method = SET;
	mad.b[SMP_DATA + 32] = 0;	/* PortState */
	mad.b[SMP_DATA + 33] = 0;	/* PortPhysicalState */
	return mad;
}
