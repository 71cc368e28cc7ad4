/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An RDMA device with no fabric behind it. The test says what arrives, when
 * each send completes and what process_mad does, and sees all that is sent.
 */
#ifndef MAD_KUNIT_MOCK_H
#define MAD_KUNIT_MOCK_H

#include <rdma/ib_mad.h>

#define MOCK_LID		0x0010
#define MOCK_GID_PREFIX		0xfe80000000000000ULL
#define MOCK_GIDS		2	/* interface ids MOCK_GUID + index */
#define MOCK_GUID		0x0002c90300000010ULL
#define MOCK_FULL_PKEY_INDEX	1	/* the table is 0x8001, 0xffff, 0x7fff */
#define MOCK_CA_PORTS		2
#define MOCK_SWITCH_PORTS	8
#define MOCK_VENDOR_ERR		0x77

enum mock_kind {
	MOCK_CA,
	MOCK_SWITCH,
	MOCK_OPA,
};

struct mock_config {
	enum mock_kind kind;
	u8 lmc;
	u32 without_caps;	/* RDMA_CORE_CAP_* */
	bool two_ports;
	bool no_process_mad;
	bool no_query_ah;
};

/* A send work request, as it was when the layer posted it. */
struct mock_send {
	struct list_head list;
	u32 qpn;
	u32 remote_qpn;
	u32 remote_qkey;
	u16 pkey_index;
	u32 port_num;
	struct rdma_ah_attr ah;
	size_t len;
	u8 mad[OPA_MGMT_MAD_SIZE];
};

struct mock_packet {
	const void *mad;
	u32 byte_len;		/* the 40 bytes for the GRH included */
	u32 qpn;
	u32 port;		/* on a switch, the port that it came in by */
	u32 slid;
	u32 src_qp;
	u8 sl;
	u8 path_bits;
	u16 pkey_index;
	const struct ib_grh *grh;
	enum ib_wc_status status;
};

/* The arguments of process_mad. */
struct mock_mad_call {
	int flags;
	u32 port;
	const struct ib_wc *wc;
	const struct ib_grh *grh;
	const void *in;
	void *out;
	size_t *out_size;
	u16 *out_pkey_index;
};

struct mock_qp;

struct mock_device {
	struct ib_device ib;
	struct mock_config config;

	/* Set by the test. Without a function, process_mad returns SUCCESS. */
	int (*process_mad)(void *context, const struct mock_mad_call *call);
	void *context;
	bool hold_sends;	/* until mock_complete_send() */
	int post_errno;		/* what post_send fails with, once posts_allowed is 0 */
	unsigned int posts_allowed;

	/* Woken at each send, posted receive and change of QP state. */
	wait_queue_head_t changed;
	atomic_t objects;	/* PDs, CQs, QPs and address handles alive */
	const char *violation;	/* the first rule of the verbs that was broken */

	/* Guards what follows, and all QPs and CQs. */
	spinlock_t lock;
	struct list_head sent;
	struct mock_qp *qps[MOCK_CA_PORTS + 1][2];
};

struct mock_device *mock_add(const struct mock_config *config);
const char *mock_remove(struct mock_device *mock);

static inline u32 mock_first_port(const struct mock_device *mock)
{
	return rdma_start_port(&mock->ib);
}

struct mock_send *mock_take_sent(struct mock_device *mock);
bool mock_try_receive(struct mock_device *mock, const struct mock_packet *packet);

/* These act on a QP of the first port. */
bool mock_complete_send(struct mock_device *mock, u32 qpn, enum ib_wc_status status);
void mock_break_qp(struct mock_device *mock, u32 qpn);
void mock_query_qp(struct mock_device *mock, u32 qpn, struct ib_qp_attr *attr);

void mock_release_sends(struct mock_device *mock);

/* Between the two halves of the mock. */
extern const struct ib_device_ops mock_queue_ops;

static inline struct mock_device *to_mock(struct ib_device *device)
{
	return container_of(device, struct mock_device, ib);
}

struct mock_ah {
	struct ib_ah ib;
	struct rdma_ah_attr attr;
};

#endif
