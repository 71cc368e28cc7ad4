// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Plays a random sequence of operations and prints all that can be seen of the
 * result, for comparison between two MAD layers. The sequence depends on
 * MADTEST_SEED alone, and keeps clear of the deliberate differences.
 */
#include "madtest.h"

#define NR_FILES	3
#define NR_IDS		4
#define NR_SEEN		16
#define FOREIGN		0x7f00000000000000ULL	/* a TID that is no agent's */
#define MAX_SEGMENTS	5

static struct port *port;
static struct rng rng;
static int files[NR_FILES];
static struct registration agents[NR_FILES][NR_IDS];
static bool live[NR_FILES][NR_IDS];
/* Requests that went out lately, to be answered now and then */
static struct mad seen[NR_SEEN];
static unsigned int nr_seen;
static uint32_t fresh_tid = 1000;

#define below(limit)	rng_below(&rng, limit)
#define one_of(...)	((const uint32_t[]){ __VA_ARGS__ }			\
			 [below(ARRAY_SIZE(((const uint32_t[]){ __VA_ARGS__ })))])

/* The layers number their agents differently, so these count in order of appearance. */
static uint32_t tid_alias(uint32_t high)
{
	static uint32_t known[1 << 16], count;
	uint32_t i = 0;

	if (high > 0xffffff || !high)
		return high;
	known[count] = high;
	while (known[i] != high)
		i++;
	count += i == count;
	CHECK(count < ARRAY_SIZE(known));
	return 1 + i;
}

static uint32_t digest(const void *bytes, size_t len)
{
	uint32_t hash = 2166136261U;

	for (const uint8_t *byte = bytes; len--; byte++)
		hash = (hash ^ *byte) * 16777619;
	return hash;
}

static const char *describe(const void *bytes, size_t len)
{
	struct mad head = { .len = len };

	memcpy(head.b, bytes, len < RMPP_HEADER ? len : RMPP_HEADER);
	put32(&head, MAD_TID, tid_alias(tid_high(&head)));
	return format("%s %08x", mad_describe(&head), digest(bytes + MAD_HEADER, len - MAD_HEADER));
}

static void show_packet(const struct packet *packet)
{
	const struct vfab_packet *head = &packet->head;
	const struct mad *mad = &packet->mad;

	if (tid_high(mad) <= 0xffffff && !(mad->b[RMPP_FLAGS] & RMPP_ACTIVE))
		seen[nr_seen++ % NR_SEEN] = *mad;
	note("  wire %x:%u>%x:%u sl %u pkey %x grh %u %s", head->slid, head->src_qp, head->dlid,
	     head->dest_qp, head->sl, head->pkey, head->flags,
	     describe(packet->mad.b, packet->mad.len));
}

static void show_wire(unsigned int qp)
{
	static struct packet packets[16];
	size_t count;

	port->last_qp = qp;
	count = wire_collect(port, packets, ARRAY_SIZE(packets));
	for (size_t i = 0; i < count; i++)
		show_packet(&packets[i]);
}

/* Returns the entry's status, or -errno. */
static long show_entry(int file, size_t room)
{
	static uint8_t buf[HDR + MAX_SEGMENTS * MAD_SIZE];
	struct ib_user_mad_hdr hdr;
	long len = sys(read(files[file], buf, room ?: sizeof(buf)));

	if (len < 0) {
		note("  read %d: %ld", file, len);
		return len;
	}
	memcpy(&hdr, buf, HDR);
	note("  read %d: id %u status %u header %08x %s", file, hdr.id, hdr.status,
	     digest(buf, HDR), describe(buf + HDR, len - HDR));
	return hdr.status;
}

static uint8_t random_class(unsigned int qp)
{
	return qp ? one_of(CLASS_SA, CLASS_BM, CLASS_CM, CLASS_PLAIN, CLASS_VENDOR, CLASS_VENDOR) :
		    CLASS_SM;
}

static struct mad *random_mad(struct mad *mad, unsigned int qp, uint64_t tid)
{
	struct mad_fields fields = { .base = 1, .attr = ATTR_SM_INFO, .len = MAD_SIZE, .tid = tid };

	fields.class = random_class(qp);
	fields.version = one_of(1, 1, 1, 2);
	fields.method = one_of(GET, GET, SET, SEND, TRAP, GET_RESP, TRAP_REPRESS);
	fields.modifier = below(2);
	fields.oui = one_of(TEST_OUI, TEST_OUI, 1);
	mad_build(mad, &fields)->b[RMPP_FLAGS] &= ~RMPP_ACTIVE;
	return mad;
}

static struct ib_user_mad_hdr random_address(void)
{
	struct ib_user_mad_hdr to = TO();

	to.lid = htobe16(FAR_LID + below(2));
	to.sl = below(16);
	to.path_bits = !below(4);
	to.pkey_index = below(2);
	return below(6) ? to : to_gid(to);
}

static struct vfab_packet random_source(void)
{
	struct vfab_packet from = FROM();

	from.slid += below(2);
	from.sl = below(16);
	from.path_bits = !below(4);
	from.pkey_index = below(2);
	return below(6) ? from : with_grh(from);
}

struct choice {
	int file;
	struct agent agent;
	const struct registration *reg;
	bool kernel_rmpp;
};

static void reopen(const struct choice *choice)
{
	close(files[choice->file]);
	files[choice->file] = umad_open(port);
	memset(live[choice->file], 0, sizeof(live[0]));
}

static void add_agent(const struct choice *choice)
{
	struct registration reg = { .qp = !!below(4) };
	long id;

	reg.class = below(4) ? random_class(below(16) ? reg.qp : !reg.qp) : 0;
	reg.version = one_of(1, 1, 1, 2);
	reg.oui = one_of(TEST_OUI, TEST_OUI, 1);
	reg.rmpp = below(reg.class == CLASS_VENDOR || !reg.class ? 3 : 12) == 0 ||
		   reg.class == CLASS_SA;
	reg.flags = !below(8);
	reg.methods = below(256);
	id = (below(2) ? try_register : try_register_old)(choice->agent.fd, &reg);
	note("  class %#x: %ld", reg.class, id);

	if (id >= NR_IDS) {
		CHECK_EQ(try_unregister(choice->agent.fd, id), 0);
	} else if (id >= 0) {
		agents[choice->file][id] = reg;
		live[choice->file][id] = true;
	}
}

static void cancel(const struct choice *choice)
{
	note("  %ld", try_unregister(choice->agent.fd, choice->agent.id));
	live[choice->file][choice->agent.id] = false;
}

static void send_mad(const struct choice *choice)
{
	struct mad *mad = random_mad(&(struct mad){}, choice->reg->qp, FOREIGN + below(4));
	struct ib_user_mad_hdr to = random_address();

	mad->len = one_of(256, 256, 256, 256, 100, 50, 36, 35, 257);
	to.timeout_ms = one_of(0, LONG_MS, LONG_MS);
	note("  %ld", try_send_to(choice->agent, mad, to));
	show_wire(choice->reg->qp);
}

static void lose(const struct choice *choice)
{
	struct mad *mad = random_mad(&(struct mad){}, choice->reg->qp, FOREIGN + below(4));
	struct ib_user_mad_hdr to = random_address();
	long ret;

	to.timeout_ms = 1;
	to.retries = below(3);
	ret = try_send_to(choice->agent, mad, to);
	note("  %ld", ret);
	if (ret)
		return;
	do {
		wait_readable(choice->agent.fd);
	} while (show_entry(choice->file, 0) != ETIMEDOUT);
	show_wire(choice->reg->qp);
}

/* poll() does not wait for a worker that has taken the file's MADs in hand. */
static bool readable(int file)
{
	if (poll_one(files[file], POLLIN, 0))
		return true;
	wait_until_idle();
	return poll_one(files[file], POLLIN, 0);
}

static void read_all(int file)
{
	while (readable(file))
		show_entry(file, one_of(0, HDR + MAD_SIZE, HDR + 100, 10));
}

static void read_all_files(void)
{
	for (int file = 0; file < NR_FILES; file++)
		read_all(file);
}

static void read_file(const struct choice *choice)
{
	read_all(choice->file);
}

/* The MAD stays unread, so a layer that matches lazily meets the next move unprepared. */
static void inject(const struct mad *mad, struct vfab_packet from)
{
	/* An SMP may overtake what is unread. */
	if (mad->class == CLASS_SM)
		read_all_files();
	wire_send_from(port, mad, from);
	wire_drain(port, show_packet);
	wait_until_idle();
}

static void answer(const struct choice *choice)
{
	struct mad *reply = REPLY(&seen[(nr_seen - 1 - below(below(3) ? 2 : NR_SEEN)) % NR_SEEN]);

	if (!reply->len)
		return;
	if (!below(5))
		reply->b[one_of(2, 5, 15, 23)] ^= 1;
	inject(reply, below(2) ? FROM() : random_source());
}

static void ask(const struct choice *choice)
{
	struct mad *mad = random_mad(&(struct mad){}, below(4), FOREIGN + below(4));

	if (below(2) && choice->reg->class)
		mad = MAD(.class = choice->reg->class, .version = choice->reg->version,
			  .oui = choice->reg->oui, .method = mad->method, .attr = ATTR_SM_INFO);
	set_tid(mad, FOREIGN);
	mad->b[RMPP_FLAGS] &= ~RMPP_ACTIVE;
	inject(mad, random_source());
}

static struct packet early[4];
static unsigned int nr_early;

static void keep_early(const struct packet *packet)
{
	CHECK(nr_early < ARRAY_SIZE(early));
	early[nr_early++] = *packet;
}

/* A layer may put an ACK off until the file is read, so all ACKs are shown after that. */
static void feed(const struct transfer *transfer)
{
	struct vfab_packet from = FROM(.sl = below(16));

	for (uint32_t number = 1; number <= transfer->segments; number++) {
		nr_early = 0;
		wire_send_from(port, SEGMENT(transfer, number), from);
		wire_drain(port, keep_early);
		read_all_files();
		for (unsigned int i = 0; i < nr_early; i++)
			show_packet(&early[i]);
		show_wire(port->last_qp);
	}
}

static size_t random_length(void)
{
	return below(MAX_SEGMENTS * SA_DATA);
}

static void receive_transfer(const struct choice *choice)
{
	uint8_t class = one_of(CLASS_SA, CLASS_VENDOR), method = one_of(SEND, TRAP, SET);

	feed(transfer_new(MAD(.class = class, .method = method, .tid = FOREIGN + fresh_tid++),
			  random_length()));
}

static void fetch_table(const struct choice *choice)
{
	struct mad query;

	if (!live[choice->file][choice->agent.id] || !choice->reg->qp)
		return;
	query = send_request(port, choice->agent, MAD(.class = CLASS_VENDOR, .tid = fresh_tid++));
	feed(transfer_new(REPLY(&query), random_length()));
}

static void send_transfer(const struct choice *choice)
{
	struct transfer *transfer = transfer_new(MAD(.class = CLASS_SA, .tid = fresh_tid++),
						 random_length());

	if (!live[choice->file][choice->agent.id] || !choice->kernel_rmpp)
		return;
	/* These compare every segment with what it should be. */
	start_transfer(port, choice->agent, transfer);
	finish_transfer(port, transfer);
	expect_nothing_new(port, transfer);
	note("  %u segments", transfer->segments);
}

static const struct {
	const char *name;
	void (*play)(const struct choice *choice);
	unsigned int weight;
} moves[] = {
	{ "close", reopen, 1 },
	{ "register", add_agent, 14 },
	{ "unregister", cancel, 3 },
	{ "send", send_mad, 22 },
	{ "lose", lose, 3 },
	{ "answer", answer, 24 },
	{ "ask", ask, 16 },
	{ "receive transfer", receive_transfer, 4 },
	{ "fetch table", fetch_table, 4 },
	{ "send transfer", send_transfer, 3 },
	{ "read", read_file, 6 },
};

static void play_one(unsigned long step)
{
	struct choice choice = { .file = below(NR_FILES) };
	unsigned int roll = below(100), move = 0;

	choice.agent = (struct agent){ files[choice.file], below(NR_IDS) };
	choice.reg = &agents[choice.file][choice.agent.id];
	choice.kernel_rmpp = choice.reg->rmpp && !choice.reg->flags && choice.reg->qp;
	while (roll >= moves[move].weight)
		roll -= moves[move++].weight;
	note("step %lu: %s, file %d, id %u", step, moves[move].name, choice.file, choice.agent.id);
	moves[move].play(&choice);
}

TEST(random_sequence)
{
	unsigned long steps = env_number("MADTEST_STEPS", 1500);

	rng.state = env_number("MADTEST_SEED", 1);
	port = tapped_port(.lmc = 1);
	for (int file = 0; file < NR_FILES; file++)
		files[file] = umad_open(port);
	for (unsigned long step = 0; step < steps; step++) {
		test_time_limit(2 * PATIENCE_MS / 1000);
		play_one(step);
	}
	read_all_files();
}
