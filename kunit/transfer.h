/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* RMPP transfers of the SA class: 56 bytes of headers and 200 of data a segment. */
#ifndef MAD_KUNIT_TRANSFER_H
#define MAD_KUNIT_TRANSFER_H

#include "rig.h"

#define GET_MULTI	0x14
#define GET_MULTI_RESP	0x94
#define MANY_RETRIES	100	/* so that a slow machine does not end a transfer */

/* Every data byte of segment N has the value N. */
struct transfer {
	struct rig *rig;
	struct client *client;
	u8 method;
	u32 low_tid;
	int data_len;
	struct ib_mad_send_buf *buf;
};

struct client *sa_client(struct rig *rig, unsigned long methods);
struct transfer *transfer_of(struct client *client, u8 method, int data_len);
struct transfer *transfer_start(struct kunit *test, u8 method, int data_len);

struct bytes *sa_mad(const struct transfer *t, u8 method, const char *rmpp_header);
struct bytes *segment(const struct transfer *t, u32 number);
struct bytes *ack(const struct transfer *t, u32 number, u32 window_end);
struct bytes *abort_from(const struct transfer *t, u8 method, u8 status);

/* The layer sends. */
void transfer_create(struct transfer *t, int timeout_ms, int retries);
void transfer_post(struct transfer *t, int timeout_ms, int retries);
void expect_segments(const struct transfer *t, u32 first, u32 last);
void expect_resent(const struct transfer *t, u32 number);
struct transfer *transfer_resumed(struct kunit *test, int timeout_ms, int retries);

/* The layer receives. */
struct ib_mad_send_buf *transfer_request(const struct transfer *t, int timeout_ms);
void arrive_first(const struct transfer *t);
void arrive_segments(const struct transfer *t, u32 first, u32 last);
void expect_ack(const struct transfer *t, u32 number, u32 window_end);
struct event *expect_message(const struct transfer *t, const struct ib_mad_send_buf *request);
void expect_whole(const struct transfer *t, u32 window_end, const struct ib_mad_send_buf *request);

/* For rig->ignore_send: the protocol allows these, and the two layers differ. */
bool is_resent_data(struct rig *rig, const struct mock_send *send);
bool is_resent_data_or_abort(struct rig *rig, const struct mock_send *send);
bool is_repeat(struct rig *rig, const struct mock_send *send);

#endif
