// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The two header layouts, and how a file comes to use one. */
#include "madtest.h"

enum step { END, ENABLE, REFUSED_ENABLE, FIRST_IOCTL, SECOND_IOCTL, FAILED_SECOND, UNREGISTER };

static const struct {
	const char *name;
	enum step steps[5];
	size_t header;
} histories[] = {
	{ "first_ioctl", { FIRST_IOCTL }, OLD_HDR },
	{ "enable", { ENABLE, FIRST_IOCTL }, HDR },
	{ "enable_twice", { ENABLE, ENABLE, FIRST_IOCTL }, HDR },
	{ "second_ioctl", { SECOND_IOCTL }, HDR },
	{ "second_then_first", { SECOND_IOCTL, FIRST_IOCTL, REFUSED_ENABLE }, HDR },
	{ "first_then_second", { FIRST_IOCTL, SECOND_IOCTL, REFUSED_ENABLE }, OLD_HDR },
	{ "failed_second_then_first", { FAILED_SECOND, FIRST_IOCTL }, OLD_HDR },
	{ "failed_second_then_enable", { FAILED_SECOND, ENABLE, FIRST_IOCTL }, HDR },
	{ "unregistering", { FIRST_IOCTL, UNREGISTER, REFUSED_ENABLE, SECOND_IOCTL }, OLD_HDR },
};

static void take_step(int fd, enum step step)
{
	switch (step) {
	case ENABLE:
	case REFUSED_ENABLE:
		CHECK_EQ(sys(ioctl(fd, IB_USER_MAD_ENABLE_PKEY)), step == ENABLE ? 0 : -EINVAL);
		break;
	case FIRST_IOCTL:
		CHECK_GE(try_register_old(fd, REG()), 0);
		break;
	case SECOND_IOCTL:
		CHECK_GE(try_register(fd, REG()), 0);
		break;
	case FAILED_SECOND:
		CHECK_EQ(try_register(fd, REG(.class = 0x50)), -EINVAL);
		break;
	default:
		CHECK_EQ(try_unregister(fd, 0), 0);
	}
}

TEST_EACH(header_size_after, histories)
{
	struct ib_user_mad_hdr hdr = TO(.qpn = htobe32(1), .timeout_ms = LONG_MS, .pkey_index = 1);
	size_t header = row->header, size = header + MAD_SIZE;
	struct port *port = tapped_port();
	int fd = MUST(open(umad_path(port), O_RDWR));
	uint8_t buf[HDR + MAD_SIZE];
	struct packet packet;

	for (const enum step *step = row->steps; *step; step++)
		take_step(fd, *step);

	memcpy(buf, &hdr, header);
	memcpy(buf + header, MAD()->b, MAD_SIZE);
	CHECK_EQ(sys(write(fd, buf, header + 35)), -EINVAL);
	CHECK_EQ(sys(write(fd, buf, size)), size);
	packet = wire_recv(port);
	CHECK_SAME_REQUEST(&packet.mad, MAD());
	CHECK_EQ(packet.head.pkey, header == HDR ? 0x8001 : 0xffff);

	wire_send(port, REPLY(&packet.mad));
	CHECK_EQ(sys(read(fd, buf, header - 1)), -EINVAL);
	CHECK_EQ(sys(read(fd, buf, size)), size);
	CHECK_MEM(buf + header, REPLY(&packet.mad)->b, MAD_SIZE);
	memcpy(&hdr, buf, header);
	CHECK_EQ(hdr.length, size);

	hdr = TO(.qpn = htobe32(1), .timeout_ms = 1);
	memcpy(buf, &hdr, header);
	memcpy(buf + header, MAD(.tid = 2)->b, MAD_SIZE);
	CHECK_EQ(sys(write(fd, buf, header + 36)), header + 36);
	CHECK_EQ(sys(read(fd, buf, size)), header + 24);
	CHECK_HEX(buf + header, "01 09 01 01");
}

TEST(old_layout_carries_rmpp_messages)
{
	struct ib_user_mad_hdr hdr = TO(.qpn = htobe32(1));
	const size_t size = OLD_HDR + VENDOR_HEADER + 3 * VENDOR_DATA;
	struct transfer *transfer = TRANSFER(3);
	struct port *port = tapped_port();
	int fd = MUST(open(umad_path(port), O_RDWR));
	uint8_t *buf = zalloc(size);
	struct packet first;

	CHECK_EQ(try_register_old(fd, REG(.class = CLASS_VENDOR, .rmpp = 1, .methods = ~0ULL)), 0);
	feed_transfer(port, transfer);
	CHECK_EQ(sys(read(fd, buf, size - 1)), -ENOSPC);
	CHECK_EQ(sys(read(fd, buf, size)), size);
	CHECK_MEM(buf + OLD_HDR + VENDOR_HEADER, transfer->data, transfer->len);

	memcpy(buf, &hdr, OLD_HDR);
	CHECK_EQ(sys(write(fd, buf, size)), size);
	first = wire_recv(port);
	CHECK_SAME_REQUEST(&first.mad, SEGMENT(transfer, 1));
}
