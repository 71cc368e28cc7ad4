// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A program with an open umad file, which keeps account of the outcomes that it is owed. */
#include <linux/poll.h>
#include <rdma/ib_user_mad.h>

#include "fuzz.h"

#define MAX_AGENTS	32
#define MAX_MESSAGE	SZ_8M

/**
 * struct account - What an agent has sent and got
 * @registered: It exists.
 * @kernel_rmpp: The layer does RMPP for it.
 * @overhears: It has sent something without a timeout that may be answered all the same.
 * @may_wait: It has a send that waits for ever, and flow control may hold others behind it.
 * @tids: By TID: solicited sends, their outcomes, and responses that may or may not be one.
 */
static struct account {
	bool registered, kernel_rmpp, overhears, may_wait;
	struct {
		unsigned int sends, outcomes, doubtful;
	} tids[NR_TIDS];
} accounts[MAX_AGENTS];

static struct open_file umad, issm;
static size_t hdr_size;
static bool layout_fixed;

static union {
	struct ib_user_mad_hdr hdr;
	u8 bytes[MAX_MESSAGE];
} buf;

#define tid_account(account, mad)	(&(account)->tids[be64_to_cpu((mad)->hdr.tid) % NR_TIDS])

static long call_ioctl(unsigned int command, void *arg, size_t size)
{
	totals.ioctls++;
	user_memory_set(arg, size);
	return umad.file.f_op->unlocked_ioctl(&umad.file, command, (unsigned long)arg);
}

static void add_agent(struct ib_user_mad_reg_req2 reg, bool old_abi)
{
	struct ib_user_mad_reg_req old = {
		.method_mask = { reg.method_mask[0], reg.method_mask[1] },
		.qpn = reg.qpn,
		.mgmt_class = reg.mgmt_class,
		.mgmt_class_version = reg.mgmt_class_version,
		.oui = { reg.oui >> 16, reg.oui >> 8, reg.oui },
		.rmpp_version = reg.rmpp_version,
	};
	struct account *account;

	if (old_abi ? call_ioctl(IB_USER_MAD_REGISTER_AGENT, &old, sizeof(old)) :
		      call_ioctl(IB_USER_MAD_REGISTER_AGENT2, &reg, sizeof(reg)))
		return;

	account = &accounts[old_abi ? old.id : reg.id];
	CHECK(!account->registered);
	account->registered = true;
	account->kernel_rmpp = reg.rmpp_version && (old_abi || !reg.flags);
	if (!layout_fixed && !old_abi)
		hdr_size = sizeof(struct ib_user_mad_hdr);
	layout_fixed = true;
}

/* Its outstanding sends are cancelled. */
static void close_account(struct account *account)
{
	for (int i = 0; account->registered && i < NR_TIDS; i++) {
		unsigned int open = account->tids[i].sends - account->tids[i].outcomes;
		unsigned int answered = min(open, account->tids[i].doubtful);

		totals.answered += answered;
		totals.cancelled += open - answered;
	}
	*account = (struct account) {};
}

void user_open(const struct setup *setup)
{
	hdr_size = sizeof(struct ib_user_mad_hdr_old);
	layout_fixed = false;
	if (!node_open(NODE_UMAD, &umad))
		return;

	/* Their numbers are those of &enum class_index. On RoCE the first has to be on QP1. */
	for (enum class_index i = DR; i <= OTHER; i++) {
		bool has_class = i != OTHER && (i != DR || rdma_cap_ib_smi(hca, port_num));

		add_agent((struct ib_user_mad_reg_req2) {
			.qpn = i != DR || !has_class,
			.mgmt_class = has_class ? class_of(i) : 0,
			.mgmt_class_version = class_version(),
			.flags = i == DEVICE ? IB_USER_MAD_USER_RMPP : 0,
			.method_mask[0] = BIT(IB_MGMT_METHOD_GET) | BIT(IB_MGMT_METHOD_SEND),
			.oui = get_unaligned_be24(test_oui),
			.rmpp_version = i >= SA && i <= DEVICE,
		}, setup->old_abi & 1);
	}
}

void user_close(void)
{
	node_close(&issm);
	node_close(&umad);
	for (int id = 0; id < MAX_AGENTS; id++)
		if (accounts[id].registered)
			close_account(&accounts[id]);
}

static bool is_rmpp(const union mad *mad)
{
	return mad->rmpp.rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE;
}

void op_write(const struct op *op, unsigned int nth)
{
	union mad *mad = (void *)buf.bytes + hdr_size;
	struct account *account;
	size_t len;
	long ret;

	if (!umad.dev)
		return;
	buf.hdr = (struct ib_user_mad_hdr) {
		.id = op->agent < 0xc0 ? class_index(op) : op->agent < 0xf0 ? op->agent % 8 :
		      number(op->agent),
		.timeout_ms = timeout_of(op),
		.retries = op->timing / 8 % 3,
		.qpn = cpu_to_be32(class_index(op) != DR),
		.lid = cpu_to_be16(peer_of(op)),
		.sl = op->address >> 4 & 3,
		.path_bits = path_bits_of(op),
		.grh_present = is_global(op),
		.gid_index = op->address == 0xff,
		.gid[15] = peer_of(op),
	};
	len = mad_make(mad, op, nth);
	if (op->length % 2 && op->length < 0xc0) {
		len = op->length * (op->length > 0xb8 ? 400 : port_is_opa ? 64 : 12);
		if (len > IB_MGMT_MAD_SIZE)
			memset((void *)mad + IB_MGMT_MAD_SIZE, mark_of(mad), len - IB_MGMT_MAD_SIZE);
	}

	totals.writes++;
	user_memory_set(&buf, hdr_size + len);
	ret = umad.file.f_op->write(&umad.file, buf.bytes, hdr_size + len, NULL);
	if (ret < 0)
		return;

	account = &accounts[buf.hdr.id];
	CHECK(ret == hdr_size + len && account->registered);
	if (buf.hdr.timeout_ms) {
		tid_account(account, mad)->sends++;
		account->may_wait |= buf.hdr.timeout_ms > INT_MAX;
		totals.solicited++;
	} else {
		account->overhears |= is_rmpp(mad) ||
				      mad->hdr.mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	}
}

static void take_entry(size_t len)
{
	struct account *account = &accounts[buf.hdr.id];
	const union mad *mad = (void *)buf.bytes + hdr_size;
	typeof(&account->tids[0]) tid = tid_account(account, mad);

	totals.reads++;
	CHECK(account->registered && !memchr(&buf, POISON, offsetof(typeof(buf.hdr), length)));
	CHECK(!memchr(&buf.hdr.qpn, POISON, hdr_size - offsetof(typeof(buf.hdr), qpn)));
	mad_check("at the reader", mad, len - hdr_size);

	if (buf.hdr.status) {
		CHECK(buf.hdr.status == ETIMEDOUT && len == hdr_size + IB_MGMT_MAD_HDR);
		tid->outcomes += !!buf.hdr.timeout_ms;
		totals.failed += !!buf.hdr.timeout_ms;
	} else if (ib_response_mad(&mad->hdr)) {
		bool doubtful = account->overhears ||
				(!account->kernel_rmpp && (len < hdr_size + IB_MGMT_RMPP_HDR ||
							   is_rmpp(mad)));

		tid->doubtful += doubtful;
		tid->outcomes += !doubtful;
		totals.answered += !doubtful;
	}
	CHECK(buf.hdr.status || buf.hdr.length == len);
	if (tid->outcomes > tid->sends)
		panic("a file has had more outcomes than it has sent requests");
}

static long call_read(size_t room)
{
	long len;

	memset(&buf, POISON, room);
	user_memory_set(&buf, room);
	len = umad.file.f_op->read(&umad.file, buf.bytes, room, NULL);
	if (len >= 0)
		take_entry(len);
	return len;
}

/* As libibumad does it */
static long read_message(void)
{
	long len = call_read(hdr_size + rdma_max_mad_size(hca, port_num));

	return len == -ENOSPC ? call_read(buf.hdr.length) : len;
}

void user_read_all(void)
{
	long len = 0;

	while (umad.dev && len != -EAGAIN && len != -EIO) {
		len = read_message();
		CHECK(len > 0 || len == -EAGAIN || len == -EIO || len == -EFAULT);
	}
}

/* Every timer has run out, and all has been read. */
void user_expect_outcomes(void)
{
	for (struct account *account = accounts; account < accounts + MAX_AGENTS; account++)
		for (int i = 0; account->registered && !account->may_wait && i < NR_TIDS; i++)
			if (account->tids[i].outcomes + account->tids[i].doubtful <
			    account->tids[i].sends)
				panic("a file's request has had no outcome");
}

void op_read(const struct op *op, unsigned int nth)
{
	if (!umad.dev)
		return;

	switch (op->method % 4) {
	case 0:
		if (umad.file.f_op->poll(&umad.file, NULL) & EPOLLIN)
			CHECK(read_message() != -EAGAIN);
		break;
	case 1:
		call_read(op->length * 4);
		break;
	case 2:
		user_read_all();
		break;
	default:
		umad.file.f_flags = 0;
		if (read_message() > 0 && sleep_interrupted)
			panic("a reader was not woken");
		umad.file.f_flags = O_NONBLOCK;
		sleep_interrupted = false;
	}
}

static void remove_agent(u32 id)
{
	if (call_ioctl(IB_USER_MAD_UNREGISTER_AGENT, &id, sizeof(id)))
		return;
	user_read_all();
	close_account(&accounts[id]);
}

void op_ioctl(const struct op *op, unsigned int nth)
{
	if (!umad.dev)
		return;

	switch (op->agent % 8) {
	case 0 ... 3:
		add_agent((struct ib_user_mad_reg_req2) {
			.qpn = PICK(op->address, class_index(op) != DR, 0, 1, 2),
			.mgmt_class = op->patch[0] ?: op->tid & 1 ? 0 : class_of(op->class),
			.mgmt_class_version = class_version() + op->version,
			.flags = PICK(op->attr, 0, 0, IB_USER_MAD_USER_RMPP, 2),
			.method_mask = { op->method, op->patch[1] },
			.oui = get_unaligned_be24(test_oui) * (op->length != 0xff) ^
			       get_unaligned_be32(op->shape),
			.rmpp_version = op->timing % 3,
		}, op->agent & 1);
		break;
	case 4 ... 5:
		remove_agent(number(op->class) + nth);
		break;
	case 6:
		if (!call_ioctl(op->method ? _IO(IB_IOCTL_MAGIC, op->method) :
					     IB_USER_MAD_ENABLE_PKEY, NULL, 0))
			hdr_size = sizeof(struct ib_user_mad_hdr);
		break;
	default:
		if (issm.dev)
			node_close(&issm);
		else
			node_open(NODE_ISSM, &issm);
	}
}
