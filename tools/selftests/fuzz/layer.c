// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Coverage-guided fuzzing of the running MAD layer.
 *
 * A libFuzzer input is a program of up to MAX_OPS operations on a fresh file:
 * packets from the wire, answers to what the layer sent, writes, ioctls and
 * reads. The kernel's checkers judge memory and locks. This program checks
 * that both QPs still answer, and that no MAD carries bytes it was not given:
 * the data of every MAD going in is a mark that follows from its TID, so the
 * data of every MAD coming out must be the mark of its own TID, or padding.
 */
#include <stdio.h>
#include <sys/param.h>

#include "kcov.h"
#include "madtest.h"

#define OP_SIZE		16
#define MAX_OPS		64
#define MAX_WRITE	(5 * OPA_MAD_SIZE)
#define NR_SENT		4
#define MARKED_FROM	40	/* the bytes before it are the fuzzer's */
#define MAX_PORT	7	/* paths are made of numbers up to this, anywhere in the data */
#define TID_MARK	(MAD_TID + 7)

/* One operation. Each takes from these fields what it needs. */
struct op {
	uint8_t kind;
	uint8_t class, method, attr_tid;
	uint8_t shape[4];	/* the route, or the RMPP header */
	uint8_t length;
	uint8_t address, timing;
	uint8_t patch_at, patch;
	uint8_t other_at, other;
	uint8_t agent;
};

_Static_assert(sizeof(struct op) == OP_SIZE, "an operation has no padding");

static struct port *port;
static bool is_opa;
static int fd;
static struct mad sent[NR_SENT];
static unsigned long nr_sent, nr_inputs, nr_ops;

#define PICK(n, ...)	((const uint32_t[]){ __VA_ARGS__ }			\
			 [(n) % ARRAY_SIZE(((const uint32_t[]){ __VA_ARGS__ }))])

static uint8_t mark_of(const uint8_t *mad)
{
	return 0x80 | mad[TID_MARK];
}

static void check_data(const char *where, const uint8_t *bytes, size_t len)
{
	uint16_t attr = get_be(bytes + MAD_ATTR, 2);

	/* The driver fills these in. */
	if (bytes[3] == GET_RESP && (attr == ATTR_NODE_INFO || attr == ATTR_CLASS_PORT_INFO))
		return;
	/* A class without RMPP has its data where the fuzzer's bytes are. */
	if (class_header_size(bytes[1]) < MARKED_FROM)
		len = MIN(len, is_opa && bytes[0] == OPA_VERSION ? OPA_MAD_SIZE : MAD_SIZE);
	for (size_t i = MARKED_FROM; i < len; i++)
		if (bytes[i] > MAX_PORT && bytes[i] != mark_of(bytes))
			FAIL("byte %zu of %zu %s is %#x: %s", i, len, where, bytes[i],
			     mad_describe((const struct mad *)bytes));
}

static void take_packet(const struct packet *packet)
{
	check_data("on the wire", packet->mad.b, packet->mad.len);
	sent[nr_sent++ % NR_SENT] = packet->mad;
}

static void settle(unsigned int qp)
{
	port->last_qp = qp;
	wire_drain(port, take_packet);
}

static uint32_t number(uint8_t choice)
{
	return choice < 0xe0 ? choice % 8 :
	       PICK(choice, 36, 63, 64, 65, 66, 129, 220, 221, 255, 2012, INT32_MAX, UINT32_MAX);
}

static void shape_route(struct mad *mad, const struct op *op)
{
	struct route route = {
		.returning = op->shape[0] & 1,
		.slid = PICK(op->shape[0] >> 1, 0, 0, FAR_LID, 0x10000),
		.dlid = PICK(op->shape[0] >> 3, 0, 0, 0, FAR_LID),
		.pointer = number(op->shape[1]),
		.count = number(op->shape[2]),
	};

	for (int hop = 1; hop < 4; hop++) {
		route.path[hop] = PICK(op->shape[3] >> 2 * hop, 1, 2, 0, MAX_PORT);
		route.return_path[hop] = route.path[hop];
	}
	mad_set_route(mad, &route);
}

static void shape_rmpp(struct mad *mad, const struct op *op)
{
	uint32_t segment = number(op->shape[1]);

	mad->b[RMPP_VERSION] = 1;
	mad->b[RMPP_TYPE] = PICK(op->shape[0], RMPP_DATA, RMPP_DATA, RMPP_DATA, RMPP_DATA,
				 RMPP_ACK, RMPP_ACK, RMPP_STOP, RMPP_ABORT);
	mad->b[RMPP_FLAGS] = PICK(op->shape[0] >> 3, RMPP_ACTIVE, RMPP_ACTIVE,
				  RMPP_ACTIVE | RMPP_LAST, 0) | (segment == 1 ? RMPP_FIRST : 0);
	mad->b[RMPP_STATUS] = PICK(op->shape[3], 0, 0, 0, 0, 0, 0, 1, 127);
	put32(mad, RMPP_SEGMENT, segment);
	put32(mad, RMPP_LENGTH, number(op->shape[2]));
}

static void patch(struct mad *mad, uint8_t at, uint8_t value)
{
	/* The attribute stays one whose Set changes nothing in the fabric. */
	if (at < MARKED_FROM && at != TID_MARK && at != MAD_ATTR && at != MAD_ATTR + 1)
		mad->b[at] = value;
}

/* Gives a MAD that has its common header the rest of its bytes. */
static void finish_mad(struct mad *mad, const struct op *op)
{
	size_t full = mad->base == OPA_VERSION ? OPA_MAD_SIZE : MAD_SIZE;

	memset(mad->b + MARKED_FROM, mark_of(mad->b), OPA_MAD_SIZE - MARKED_FROM);
	if (mad->class == CLASS_DR)
		shape_route(mad, op);
	else
		shape_rmpp(mad, op);
	patch(mad, op->patch_at, op->patch);
	patch(mad, op->other_at, op->other);
	mad->len = op->length < 0x80 ? full : op->length < 0xf0 ? op->length & 0x7fU :
		   PICK(op->length, 175, 176, 255, 256, 257, 300, 2047, 2048);
}

static void new_mad(struct mad *mad, const struct op *op)
{
	uint8_t version = is_opa && op->class < 0xc0 ? OPA_VERSION : 1;

	mad_build(mad, &(struct mad_fields){
		.base = version, .version = version, .oui = TEST_OUI, .len = MARKED_FROM,
		.blank = true,
		.class = PICK(op->class, CLASS_DR, CLASS_DR, CLASS_SM, CLASS_SA, CLASS_SA,
			      CLASS_VENDOR, CLASS_DEVMGT, CLASS_PLAIN, CLASS_BM, CLASS_CM),
		.method = PICK(op->method, GET, GET, SET, GET_RESP, SEND, TRAP, TRAP_REPRESS),
		.attr = PICK(op->attr_tid >> 2, ATTR_SM_INFO, ATTR_SM_INFO, ATTR_NODE_INFO,
			     ATTR_CLASS_PORT_INFO),
		.tid = (nr_inputs * 4 + op->attr_tid % 4) & 0x7f,
	});
	finish_mad(mad, op);
}

static void inject(const struct mad *mad, const struct op *op)
{
	struct vfab_packet from = FROM(.slid = FAR_LID + (op->address & 1),
				       .path_bits = op->address >> 1 & 1);

	if (op->address >= 0xf8)
		from.dest_qp = !qp_of_class(mad->class);
	else if (op->address >= 0xe0)
		from = with_grh(from);
	wire_send_from(port, mad, from);
}

static void op_inject(const struct op *op)
{
	struct mad mad;

	new_mad(&mad, op);
	inject(&mad, op);
}

static void op_answer(const struct op *op)
{
	struct mad mad;

	settle(op->agent & 1);
	if (!nr_sent)
		return;
	memcpy(mad.b, sent[(nr_sent - 1 - op->class % MIN(nr_sent, NR_SENT)) % NR_SENT].b,
	       MARKED_FROM);
	mad.method ^= op->method < 0xe0 ? RESPONSE : 0;
	finish_mad(&mad, op);
	inject(&mad, op);
}

static void op_write(const struct op *op)
{
	static union {
		struct mad mad;
		uint8_t bytes[MAX_WRITE];
	} buf;
	struct ib_user_mad_hdr to = TO(.timeout_ms = PICK(op->timing, LONG_MS, LONG_MS, 0, 1),
				       .retries = op->timing >> 2 & 1,
				       .lid = htobe16(FAR_LID + (op->address & 1)),
				       .path_bits = op->address >> 1 & 1);
	struct agent agent = { fd, op->agent % 8 };
	size_t len;

	new_mad(&buf.mad, op);
	len = op->timing < 0x80 ? buf.mad.len : (size_t)op->length * (is_opa ? 40 : 8);
	memset(buf.bytes + OPA_MAD_SIZE, mark_of(buf.bytes), MAX_WRITE - OPA_MAD_SIZE);
	if (op->address >= 0xe0)
		to = to_gid(to);
	/* Any field but the retries, which would keep the wire busy for ever */
	if (op->other_at >= 0xc0 && op->other_at % HDR / 4 != 3)
		((uint8_t *)&to)[op->other_at % HDR] = op->other;
	if (op->agent >= 0xf8)
		agent.id = number(op->other);
	try_write(agent, buf.bytes, len, to);
}

static void op_ioctl(const struct op *op)
{
	struct registration reg = {
		.qp = PICK(op->address, 0, 1, 1, 1, 2), .class = op->class,
		.version = op->length < 0x80 ? op->length % 4 : op->length,
		.rmpp = op->timing % 3, .flags = PICK(op->attr_tid, 0, 0, 1, 2),
		.oui = get_be(op->shape, 4) >> op->patch_at % 32,
		.methods = op->method, .high_methods = op->other,
	};

	switch (op->agent % 4) {
	case 0:
		try_register(fd, &reg);
		break;
	case 1:
		try_register_old(fd, &reg);
		break;
	case 2:
		try_unregister(fd, number(op->other));
		break;
	default:
		ioctl(fd, PICK(op->patch, IB_USER_MAD_ENABLE_PKEY, IB_USER_MAD_REGISTER_AGENT,
			       IB_USER_MAD_REGISTER_AGENT2, _IO(IB_IOCTL_MAGIC, op->other)), NULL);
	}
}

static bool read_entry(size_t room)
{
	static uint8_t buf[HDR + MAX_OPS * OPA_MAD_SIZE];
	long len = sys(read(fd, buf, room ?: sizeof(buf)));
	struct ib_user_mad_hdr hdr;

	if (len < 0) {
		CHECK(len == -EAGAIN || (room && (len == -EINVAL || len == -ENOSPC)));
		return false;
	}
	memcpy(&hdr, buf, HDR);
	if (hdr.status) {
		CHECK_EQ(len, REPORT_SIZE);
		return true;
	}
	CHECK_EQ(hdr.length, len);
	CHECK_ZERO(hdr.reserved, sizeof(hdr.reserved));
	if (!hdr.grh_present)
		CHECK_ZERO(&hdr.gid_index, 23);
	check_data("that were read", buf + HDR, len - HDR);
	return true;
}

static void op_read(const struct op *op)
{
	poll_one(fd, POLLIN, 0);
	read_entry(op->length * 4);
}

static void open_file(void)
{
	static const struct registration agents[] = {
		{ .qp = 0, .class = CLASS_DR },
		{ .qp = 1, .class = CLASS_SA, .rmpp = 1 },
		{ .qp = 1, .class = CLASS_VENDOR, .rmpp = 1 },
		{ .qp = 1, .class = CLASS_DEVMGT, .rmpp = 1, .flags = IB_USER_MAD_USER_RMPP },
		{ .qp = 1, .class = CLASS_CM },
	};

	fd = umad_open(port);
	for (size_t i = 0; i < ARRAY_SIZE(agents); i++) {
		struct registration reg = agents[i];

		reg.version = is_opa ? OPA_VERSION : 1;
		reg.oui = TEST_OUI;
		reg.methods = METHOD(GET) | METHOD(SEND) | METHOD(TRAP);
		agent_add(fd, &reg);
	}
}

static int run_input(const uint8_t *data, size_t size)
{
	static void (*const operations[])(const struct op *op) = {
		op_inject, op_inject, op_write, op_write, op_answer, op_answer, op_ioctl, op_read,
	};

	test_time_limit(4 * PATIENCE_MS / 1000);
	nr_inputs++;
	nr_sent = 0;
	open_file();
	for (; size >= OP_SIZE; data += OP_SIZE, size -= OP_SIZE, nr_ops++)
		operations[data[0] % ARRAY_SIZE(operations)]((const struct op *)data);

	settle(0);
	settle(1);
	while (read_entry(0))
		;
	close(fd);
	settle(1);
	kcov_collect();
	return 0;
}

static void print_totals(void)
{
	note("%lu inputs, with %lu packets, writes, ioctls and reads", nr_inputs, nr_ops);
}

/* libFuzzer grows its inputs slowly, so it starts from some that are long already. */
static void sow_corpus(const char *dir, uint64_t seed)
{
	struct rng rng = { seed };

	shell("mkdir -p '%s'", dir);
	for (int i = 0; i < 16; i++) {
		int file = MUST(creat(format("%s/seed%d", dir, i), 0644));
		uint64_t words[MAX_OPS * OP_SIZE / sizeof(uint64_t)];

		for (size_t j = 0; j < ARRAY_SIZE(words); j++)
			words[j] = rng_next(&rng);
		MUST(write(file, words, sizeof(words)));
		close(file);
	}
}

static const struct {
	const char *name;
	struct rig rig;
} targets[] = {
	{ "ca", { .ports = 1, .lmc = 1 } },
	{ "opa", { .ports = 1, .options[VFAB_OPT_KIND] = VFAB_KIND_OPA } },
};

TEST_EACH(fuzz, targets)
{
	unsigned long seed = env_number("MADTEST_SEED", 1);
	unsigned long runs = env_number("MADTEST_RUNS", 50) / ARRAY_SIZE(targets);
	char *corpus = strdup(format("/tmp/corpus-%s", row->name));
	char **argv = (char *[]){
		"test-fuzz", corpus, "-timeout=0", "-len_control=0", "-rss_limit_mb=0",
		"-artifact_prefix=build/fuzz-",
		strdup(format("-max_len=%d", MAX_OPS * OP_SIZE)),
		strdup(format("-seed=%lu", seed)),
		strdup(format("-runs=%lu", runs)),
		NULL,
	};
	int argc = 0;

	while (argv[argc])
		argc++;
	is_opa = row->rig.options[VFAB_OPT_KIND] == VFAB_KIND_OPA;
	port = kcov_setup(&row->rig);
	sow_corpus(corpus, seed);
	atexit(print_totals);
	CHECK_EQ(LLVMFuzzerRunDriver(&argc, &argv, run_input), 0);
}
