// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What arrives at the mock device, and what is expected to leave it. */
#include "rig.h"

/* A packet as the peer would normally send it; a case may alter it first. */
struct mock_packet packet_of(struct rig *rig, const struct bytes *mad)
{
	u32 qpn = (mad->at[1] & 0x7f) != IB_MGMT_CLASS_SUBN_LID_ROUTED;

	return (struct mock_packet) {
		.mad = mad,
		.byte_len = sizeof(struct ib_grh) + IB_MGMT_MAD_SIZE,
		.qpn = qpn,
		.src_qp = qpn,
		.port = mock_first_port(rig->mock),
		.slid = PEER_LID,
	};
}

void arrive_packet(struct rig *rig, const struct mock_packet *packet)
{
	if (!wait_event_timeout(rig->mock->changed, mock_try_receive(rig->mock, packet), PATIENCE))
		KUNIT_FAIL_AND_ABORT(rig->test, "QP%u takes no packet", packet->qpn);
}

void arrive(struct rig *rig, const struct bytes *mad)
{
	struct mock_packet packet = packet_of(rig, mad);

	arrive_packet(rig, &packet);
}

struct mock_send *poll_sent(struct rig *rig)
{
	struct mock_send *send;

	while ((send = mock_take_sent(rig->mock))) {
		if (!rig->ignore_send || !rig->ignore_send(rig, send)) {
			list_add(&send->list, &rig->seen_sends);
			break;
		}
		kfree(send);
	}
	return send;
}

struct mock_send *next_sent(struct rig *rig)
{
	struct mock_send *send;

	wait_event_timeout(rig->mock->changed, (send = poll_sent(rig)), PATIENCE);
	if (!send)
		KUNIT_FAIL_AND_ABORT(rig->test, "nothing was sent");
	return send;
}

void expect_bytes(struct rig *rig, const void *actual, const struct bytes *expected, size_t len)
{
	const u8 *got = actual;

	for (size_t i = 0; i < len; i++)
		if (got[i] != expected->at[i])
			KUNIT_FAIL_AND_ABORT(rig->test,
					     "byte %zu is %02x, not %02x\n got: %40ph\nwant: %40ph",
					     i, got[i], expected->at[i], got, expected->at);
}

/* The next send is these 256 bytes. */
struct mock_send *expect_sent(struct rig *rig, const struct bytes *mad)
{
	struct mock_send *send = next_sent(rig);

	expect_bytes(rig, send->mad, mad, IB_MGMT_MAD_SIZE);
	KUNIT_EXPECT_EQ(rig->test, send->len, IB_MGMT_MAD_SIZE);
	return send;
}

void complete_send(struct rig *rig, u32 qpn, enum ib_wc_status status)
{
	KUNIT_ASSERT_TRUE_MSG(rig->test, mock_complete_send(rig->mock, qpn, status),
			      "no send is being held");
}
