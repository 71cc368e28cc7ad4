/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What madbench and the mad_bench module agree on. */
#ifndef MAD_BENCH_H
#define MAD_BENCH_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* A vendor class, with the OUI that umad_register() always uses. */
#define MAD_BENCH_CLASS	0x30
#define MAD_BENCH_OUI	{ 0x00, 0x14, 0x05 }
#define MAD_BENCH_ATTR	0xff10

struct mad_bench_port {
	char device[64];
	__u32 port;
};

/* Registers a requester and a responder, until the file is closed. */
struct mad_bench_attach {
	struct mad_bench_port client;
	struct mad_bench_port server;
	__u32 server_lid;
	__u32 handler_sleep_ms;		/* before each answer */
};

enum mad_bench_op {
	MAD_BENCH_EXCHANGE,		/* round trips */
	MAD_BENCH_PARK,			/* requests that are left waiting */
	MAD_BENCH_CANCEL,		/* requests cancelled once posted */
};

struct mad_bench_run {
	__u32 op;
	__u32 count;
	__u32 window;
};

#define MAD_BENCH_ATTACH	_IOW('B', 0xe0, struct mad_bench_attach)
#define MAD_BENCH_RUN		_IOW('B', 0xe1, struct mad_bench_run)

#endif
