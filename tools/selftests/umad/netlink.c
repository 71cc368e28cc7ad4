// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Asking RDMA netlink which character device belongs to a port. */
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>

#include "madtest.h"

#define NONE	-1

struct answer {
	uint32_t dev_index;
	const char *name;
	uint64_t number, abi;
};

static int parse_answer(const struct nlmsghdr *msg, void *data)
{
	struct answer *answer = data;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, msg, 0) {
		switch (mnl_attr_get_type(attr)) {
		case RDMA_NLDEV_ATTR_DEV_INDEX:
			answer->dev_index = mnl_attr_get_u32(attr);
			break;
		case RDMA_NLDEV_ATTR_CHARDEV_NAME:
			answer->name = mnl_attr_get_str(attr);
			break;
		case RDMA_NLDEV_ATTR_CHARDEV:
			answer->number = mnl_attr_get_u64(attr);
			break;
		case RDMA_NLDEV_ATTR_CHARDEV_ABI:
			answer->abi = mnl_attr_get_u64(attr);
			break;
		}
	}
	return MNL_CB_STOP;
}

static struct nlmsghdr *request_new(int command, int flags)
{
	struct nlmsghdr *msg = mnl_nlmsg_put_header(zalloc(MNL_SOCKET_BUFFER_SIZE));

	msg->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	msg->nlmsg_flags = NLM_F_REQUEST | flags;
	return msg;
}

static long ask(struct nlmsghdr *msg, struct answer *answer)
{
	struct mnl_socket *sock = mnl_socket_open(NETLINK_RDMA);
	long len;

	CHECK(sock);
	MUST(mnl_socket_sendto(sock, msg, msg->nlmsg_len));
	len = MUST(mnl_socket_recvfrom(sock, msg, MNL_SOCKET_BUFFER_SIZE));
	return sys(mnl_cb_run(msg, len, 0, 0, parse_answer, answer));
}

static const struct {
	const char *name;
	const char *type;
	bool with_device;
	int port;
	long result;
	const char *node;
	uint64_t number;
} queries[] = {
	{ "umad", "umad", true, 2, 0, "umad1", 231 << 8 | 1 },
	{ "issm", "issm", true, 2, 0, "issm1", 231 << 8 | 65 },
	{ "no_port", "umad", true, NONE, -EINVAL },
	{ "port_0_of_a_ca", "umad", true, 0, -EINVAL },
	{ "missing_port", "umad", true, 3, -EINVAL },
	{ "no_device", "umad", false, NONE, -EOPNOTSUPP },
};

TEST_EACH(get_chardev, queries)
{
	struct nlmsghdr *msg = request_new(RDMA_NLDEV_CMD_GET_CHARDEV, 0);
	struct answer answer = {};

	if (!strcmp(row->type, "issm"))
		stock_fault("never finds issm through netlink");
	fabric_load(RIG(.ports = 2));
	CHECK_EQ(ask(request_new(RDMA_NLDEV_CMD_GET, NLM_F_DUMP), &answer), 0);

	mnl_attr_put_strz(msg, RDMA_NLDEV_ATTR_CHARDEV_TYPE, row->type);
	if (row->with_device)
		mnl_attr_put_u32(msg, RDMA_NLDEV_ATTR_DEV_INDEX, answer.dev_index);
	if (row->port != NONE)
		mnl_attr_put_u32(msg, RDMA_NLDEV_ATTR_PORT_INDEX, row->port);

	CHECK_EQ(ask(msg, &answer), row->result);
	if (!row->result) {
		CHECK_STR(answer.name, row->node);
		CHECK_EQ(answer.number, row->number);
		CHECK_EQ(answer.abi, 5);
	}
}
