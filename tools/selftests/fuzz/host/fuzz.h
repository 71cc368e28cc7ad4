/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The fuzzer of the MAD layer. An input is a &struct setup and a row of &struct op.
 * It is played on a newly loaded layer with a mock driver below, and an open umad file
 * and a kernel client above. Bytes of zero always ask for something valid.
 */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <rdma/ib_mad.h>
#include <rdma/opa_smi.h>

#include "host.h"

#define PICK(n, ...)	(((const u32[]){ __VA_ARGS__ })[(n) % COUNT_ARGS(__VA_ARGS__)])

#define PEER_LID	2
#define NR_TIDS		8
#define LONG_ROW	0xff	/* in op.repeat: more than fills a queue */
#define SWITCH_PORTS	4
/* The bytes of a MAD that the input may choose. The rest is marked: see mad_check(). */
#define FREE_BYTES	40

/* Each operation takes from these fields what it needs. */
struct op {
	u8 kind, then, repeat;
	u8 class, method, tid, attr;
	u8 shape[4];	/* the route, or the RMPP header */
	u8 length, address, timing, agent;
	u8 patch_at[2], patch[2];
	u8 version;
};

struct setup {
	u8 port_kind, quirks, ending, fail_nth;
	u8 old_abi;
};

enum port_kind { PORT_CA, PORT_OPA, PORT_SWITCH, PORT_ROCE, PORT_OPA_SWITCH };
enum quirk { NO_PROCESS_MAD = 1, NO_QUERY_AH = 2, NO_AH_QUOTA = 4, HAS_LMC = 8, ONE_CQ = 16 };

/* The classes that the file or the kernel client has an agent for come first. */
enum class_index { DR, SA, VENDOR, DEVICE, CM, OTHER };

union mad {
	struct ib_mad_hdr hdr;
	struct ib_smp smp;
	struct opa_smp opa;
	struct ib_rmpp_mad rmpp;
	struct ib_vendor_mad vendor;
	u8 bytes[OPA_MGMT_MAD_SIZE];
};

struct totals {
	u64 inputs, received, sent, writes, ioctls, reads;
	u64 solicited, answered, failed, cancelled;
};

extern struct totals totals;

/* What the rest of ib_core calls in the layer */
int ib_mad_init(void);
void ib_mad_cleanup(void);

/* libFuzzer's interface */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t room, unsigned int seed);
size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t room);

/* mads.c */
extern const u8 test_oui[3];
u32 number(u8 choice);
u8 class_of(unsigned int index);
u8 class_version(void);
enum class_index class_index(const struct op *op);
u32 timeout_of(const struct op *op);
unsigned int repeats_of(const struct op *op);
u8 mark_of(const void *mad);
/* These two make the @nth of a row of MADs, and return its length. */
size_t mad_make(union mad *mad, const struct op *op, unsigned int nth);
size_t mad_make_answer(union mad *mad, const void *asked, const struct op *op, unsigned int nth);
void mad_check(const char *where, const void *mad, size_t len);

/* verbs.c */
extern struct ib_device *hca;
extern const struct ib_gid_attr port_gid;
extern u32 port_num;
extern bool port_is_opa;
void hca_add(const struct setup *setup);
void hca_remove(void);

static inline u16 peer_of(const struct op *op)
{
	return PEER_LID + (op->address & 1) + (op->address & 0x40);
}

static inline u8 path_bits_of(const struct op *op)
{
	return op->address >> 1 & 1;
}

static inline bool is_global(const struct op *op)
{
	return rdma_protocol_roce(hca, port_num) || (op->address & 0x0c) == 0x0c;
}

/* queues.c */
void queues_init(bool one_cq);
void op_inject(const struct op *op, unsigned int nth);
void op_answer(const struct op *op, unsigned int nth);
void op_upset_driver(const struct op *op, unsigned int nth);

/* user.c */
void user_open(const struct setup *setup);
void user_read_all(void);
void user_expect_outcomes(void);
void user_close(void);
void op_write(const struct op *op, unsigned int nth);
void op_read(const struct op *op, unsigned int nth);
void op_ioctl(const struct op *op, unsigned int nth);

/* client.c */
void client_register(void);
void client_expect_outcomes(void);
void client_unregister(void);
void op_post(const struct op *op, unsigned int nth);
void op_modify(const struct op *op, unsigned int nth);

#endif
