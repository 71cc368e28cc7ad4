// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os.h"
#include "umad.h"

const char *umad_path(const struct port *port)
{
	return format("/dev/infiniband/umad%u", port->index);
}

const char *issm_path(const struct port *port)
{
	return format("/dev/infiniband/issm%u", port->index);
}

int umad_open(const struct port *port)
{
	int fd = MUST(open(umad_path(port), O_RDWR | O_NONBLOCK));

	MUST(ioctl(fd, IB_USER_MAD_ENABLE_PKEY));
	return fd;
}

void set_blocking(int fd)
{
	MUST(fcntl(fd, F_SETFL, 0));
}

static uint32_t qp_to_register(const struct registration *reg)
{
	return reg->qp == QP_OF_CLASS ? qp_of_class(reg->class) : reg->qp;
}

long try_register(int fd, const struct registration *reg)
{
	struct ib_user_mad_reg_req2 req = {
		.qpn = qp_to_register(reg),
		.mgmt_class = reg->class,
		.mgmt_class_version = reg->version,
		.flags = reg->flags,
		.method_mask = { reg->methods, reg->high_methods },
		.oui = reg->oui,
		.rmpp_version = reg->rmpp,
	};

	return sys(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &req)) ?: (long)req.id;
}

long try_register_old(int fd, const struct registration *reg)
{
	const int bits = 8 * sizeof(long);
	struct ib_user_mad_reg_req req = {
		.qpn = qp_to_register(reg),
		.mgmt_class = reg->class,
		.mgmt_class_version = reg->version,
		.rmpp_version = reg->rmpp,
	};

	put_be(req.oui, sizeof(req.oui), reg->oui);
	for (int method = 0; method < 128; method++)
		if ((method < 64 ? reg->methods : reg->high_methods) & METHOD(method))
			req.method_mask[method / bits] |= 1UL << method % bits;
	return sys(ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &req)) ?: (long)req.id;
}

long try_unregister(int fd, uint32_t id)
{
	return sys(ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id));
}

struct agent agent_add(int fd, const struct registration *reg)
{
	long id = try_register(fd, reg);

	CHECK_GE(id, 0);
	return (struct agent){ fd, id };
}

struct ib_user_mad_hdr to_gid(struct ib_user_mad_hdr to)
{
	to.grh_present = 1;
	make_gid(to.gid, FAR_GUID + 1);
	return to;
}

long try_write(struct agent agent, const void *bytes, size_t len, struct ib_user_mad_hdr to)
{
	uint8_t small[HDR + OPA_MAD_SIZE];
	uint8_t *buf = len <= OPA_MAD_SIZE ? small : zalloc(HDR + len);
	long ret;

	to.id = agent.id;
	if (to.qpn == QP_OF_CLASS)
		to.qpn = htobe32(qp_of_class(((const uint8_t *)bytes)[1]));
	memcpy(buf, &to, HDR);
	memcpy(buf + HDR, bytes, len);
	ret = sys(write(agent.fd, buf, HDR + len));
	if (buf != small)
		free(buf);
	if (ret < 0)
		return ret;
	CHECK_EQ(ret, HDR + len);
	return 0;
}

long try_send_to(struct agent agent, const struct mad *mad, struct ib_user_mad_hdr to)
{
	return try_write(agent, mad->b, mad->len, to);
}

struct mad __send_request(struct port *port, struct agent agent, const struct mad *mad,
			  struct ib_user_mad_hdr to)
{
	struct packet packet;

	CHECK_EQ(try_send_to(agent, mad, to), 0);
	packet = __wire_recv(port);
	CHECK_EQ(tid_low(&packet.mad), tid_low(mad));
	return packet.mad;
}

void wait_readable(int fd)
{
	CHECK_EQ(poll_one(fd, POLLIN, PATIENCE_MS), POLLIN);
}

bool try_read(int fd, struct entry *entry, int timeout_ms)
{
	long len;

	if (!poll_one(fd, POLLIN, timeout_ms))
		return false;
	/* Like libibumad, this takes EAGAIN after a successful poll for an error. */
	len = MUST(read(fd, entry, HDR + OPA_MAD_SIZE));
	CHECK_GE(len, HDR);
	entry->mad.len = len - HDR;
	return true;
}

struct entry __agent_read(struct agent agent)
{
	struct entry entry;

	if (!try_read(agent.fd, &entry, PATIENCE_MS))
		FAIL("nothing became readable");
	CHECK_EQ(entry.hdr.id, agent.id);
	return entry;
}

static long poll_for_input(void *arg)
{
	const struct agent *agent = arg;

	return poll_one(agent->fd, POLLIN, -1);
}

struct task *start_blocked_poll(struct agent *agent)
{
	struct task *task = task_start(poll_for_input, agent);

	task_wait_blocked(task, SYS_poll);
	return task;
}

static long read_one_entry(void *arg)
{
	const struct agent *agent = arg;
	struct entry entry;

	return sys(read(agent->fd, &entry, HDR + OPA_MAD_SIZE));
}

struct task *start_blocked_read(struct agent *agent)
{
	struct task *task;

	set_blocking(agent->fd);
	task = task_start(read_one_entry, agent);
	task_wait_blocked(task, SYS_read);
	return task;
}

struct entry __expect_mad(struct agent agent, const struct mad *mad)
{
	struct entry entry = __agent_read(agent);

	CHECK_EQ(entry.hdr.status, 0);
	CHECK_EQ(entry.hdr.length, HDR + mad->len);
	CHECK_SAME_MAD(&entry.mad, mad);
	return entry;
}

struct entry __expect_timeout(struct agent agent, uint32_t tid)
{
	struct entry entry = __agent_read(agent);

	CHECK_EQ(entry.hdr.status, ETIMEDOUT);
	CHECK_EQ(entry.mad.len, MAD_HEADER);
	CHECK_EQ(tid_low(&entry.mad), tid);
	return entry;
}

void __expect_no_entry(struct agent agent)
{
	struct entry entry;

	if (try_read(agent.fd, &entry, QUIET_MS))
		FAIL("unexpected entry with status %u and %s", entry.hdr.status,
		     mad_describe(&entry.mad));
}

void __answer_request(struct port *port, struct agent agent, const struct mad *request)
{
	const struct mad *reply = REPLY(request);

	wire_send_from(port, reply, FROM());
	__expect_mad(agent, reply);
}

void __round_trip(struct port *port, struct agent agent, const struct mad *mad)
{
	struct mad request = __send_request(port, agent, mad, TO(.timeout_ms = LONG_MS));

	CHECK_SAME_REQUEST(&request, mad);
	__answer_request(port, agent, &request);
}

struct packet __expect_refusal(struct port *port, const struct mad *request)
{
	struct packet packet = __wire_recv(port);
	struct mad refusal = *request;

	refusal.method = 0x81;
	put16(&refusal, MAD_STATUS, 0x000c);
	CHECK_SAME_MAD(&packet.mad, &refusal);
	return packet;
}
