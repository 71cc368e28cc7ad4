// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Requests to the kernel's generic netlink family. */
#include <linux/genetlink.h>

#include "madctl.h"

static struct mnl_socket *sock;
static uint16_t family = GENL_ID_CTRL;

static int keep_attr(const struct nlattr *attr, void *data)
{
	struct attrs *attrs = data;

	if (mnl_attr_get_type(attr) <= IB_MAD_ATTR_MAX)
		attrs->at[mnl_attr_get_type(attr)] = attr;
	return MNL_CB_OK;
}

void parse_message(const struct nlmsghdr *message, struct attrs *attrs)
{
	*attrs = (struct attrs) {};
	mnl_attr_parse(message, GENL_HDRLEN, keep_attr, attrs);
}

void parse_nest(const struct nlattr *nest, struct attrs *attrs)
{
	*attrs = (struct attrs) {};
	mnl_attr_parse_nested(nest, keep_attr, attrs);
}

static struct nlmsghdr *new_request(uint8_t cmd)
{
	static uint64_t buffer[128];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *genl = mnl_nlmsg_put_extra_header(request, sizeof(*genl));

	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	genl->cmd = cmd;
	genl->version = IB_MAD_GENL_VERSION;
	return request;
}

void request_send(struct nlmsghdr *request)
{
	if (mnl_socket_sendto(sock, request, request->nlmsg_len) < 0)
		err(EXIT_FAILURE, "netlink");
}

/* Return: MNL_CB_OK, MNL_CB_STOP once a request is done, or MNL_CB_ERROR with errno. */
int receive_some(mnl_cb_t callback, void *data)
{
	static uint64_t buffer[8192];
	ssize_t length = mnl_socket_recvfrom(sock, buffer, sizeof(buffer));

	return length < 0 ? MNL_CB_ERROR : mnl_cb_run(buffer, length, 0, 0, callback, data);
}

static int talk(struct nlmsghdr *request, mnl_cb_t callback, void *data)
{
	int ret;

	request_send(request);
	do {
		ret = receive_some(callback, data);
	} while (ret == MNL_CB_OK);
	return ret;
}

static int take_family(const struct nlmsghdr *message, void *unused)
{
	struct attrs attrs;

	parse_message(message, &attrs);
	family = mnl_attr_get_u16(attrs.at[CTRL_ATTR_FAMILY_ID]);
	return MNL_CB_OK;
}

static void netlink_open(void)
{
	struct nlmsghdr *request = new_request(CTRL_CMD_GETFAMILY);

	sock = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!sock || mnl_socket_bind(sock, 0, MNL_SOCKET_AUTOPID))
		err(EXIT_FAILURE, "netlink");
	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, IB_MAD_GENL_NAME);
	if (talk(request, take_family, NULL) == MNL_CB_STOP)
		return;
	if (errno == ENOENT)
		errx(EXIT_FAILURE, "Madrigal is not loaded; the stock MAD layer has nothing to show");
	err(EXIT_FAILURE, "netlink");
}

/* The request lasts until the next one is started. */
struct nlmsghdr *request_start(enum ib_mad_cmd cmd)
{
	if (!sock)
		netlink_open();
	return new_request(cmd);
}

int netlink_fd(void)
{
	return mnl_socket_get_fd(sock);
}

static int collect(const struct nlmsghdr *message, void *list)
{
	json_object *item = decode_message(message);

	if ((opt.device && strcmp(get_text(item, "device"), opt.device)) ||
	    (opt.port != UNSET && get_number(item, "port") != (uint64_t)opt.port))
		json_object_put(item);
	else
		json_object_array_add(list, item);
	return MNL_CB_OK;
}

static int take_answer(const struct nlmsghdr *message, void *answer)
{
	*(json_object **)answer = decode_message(message);
	return MNL_CB_OK;
}

json_object *ask(struct nlmsghdr *request)
{
	json_object *answer = NULL;

	if (talk(request, take_answer, &answer) == MNL_CB_ERROR)
		err(EXIT_FAILURE, "the kernel refused the request");
	return answer;
}

static int compare_places(const void *left, const void *right)
{
	static const char *const keys[] = { "port", "qp", "hi_tid" };
	json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
	int order = strverscmp(get_text(a, "device"), get_text(b, "device"));

	for (size_t i = 0; i < ARRAY_SIZE(keys) && !order; i++)
		order = (int)get_number(a, keys[i]) - (int)get_number(b, keys[i]);
	return order;
}

/* Return: the items that are about the chosen device and port, in order. */
static json_object *dump(enum ib_mad_cmd cmd)
{
	struct nlmsghdr *request = request_start(cmd);
	json_object *list = json_object_new_array();

	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	if (talk(request, collect, list) == MNL_CB_ERROR)
		err(EXIT_FAILURE, "the kernel's listing failed");
	json_object_array_sort(list, compare_places);
	return list;
}

/* One item for each QP. It is an error if --device names nothing. */
json_object *list_ports(void)
{
	json_object *ports = dump(IB_MAD_CMD_GET_PORTS);

	if (opt.device && !json_object_array_length(ports))
		errx(EXIT_FAILURE, "%s: no such %s, or it has no MADs", opt.device,
		     opt.port == UNSET ? "device" : "device or port");
	return ports;
}

json_object *list_agents(void)
{
	return dump(IB_MAD_CMD_GET_AGENTS);
}
