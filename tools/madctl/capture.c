// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* madctl capture: receives MADs from the kernel until a signal or a count stops it. */
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include <linux/genetlink.h>

#include "madctl.h"

#define SOCKET_BYTES		(16 << 20)
#define MIN_MESSAGE_BYTES	256
#define SIGNAL_CHECK_MS		1000
#define LAST_WORD_SECONDS	2

static atomic_bool interrupted;
static long captured;
static uint64_t lost;

static void interrupt(int signal)
{
	interrupted = true;
}

static bool wants_more(void)
{
	return captured != opt.count;
}

/* Not before the kernel has agreed, so that a refusal leaves an older file alone. */
static void start_output(void)
{
	static bool started;

	if (started)
		return;
	started = true;
	if (opt.file)
		pcap_file_open(opt.file);
	warnx("capturing");
}

static void flush_output(void)
{
	if (opt.file)
		pcap_file_flush();
	else if (fflush(stdout))
		err(EXIT_FAILURE, "standard output");
}

static void decode_packet(struct packet *packet, const struct nlattr *const *at)
{
	*packet = (struct packet) {
		.device = mnl_attr_get_str(at[IB_MAD_ATTR_DEVICE]),
		.port = mnl_attr_get_u32(at[IB_MAD_ATTR_PORT]),
		.time_ns = mnl_attr_get_u64(at[IB_MAD_ATTR_TIME]),
		.event = mnl_attr_get_u8(at[IB_MAD_ATTR_EVENT]),
		.slid = mnl_attr_get_u32(at[IB_MAD_ATTR_SLID]),
		.dlid = mnl_attr_get_u32(at[IB_MAD_ATTR_DLID]),
		.qp = mnl_attr_get_u8(at[IB_MAD_ATTR_QP]),
		.remote_qp = mnl_attr_get_u32(at[IB_MAD_ATTR_REMOTE_QP]),
		.pkey = mnl_attr_get_u16(at[IB_MAD_ATTR_PKEY]),
		.sl = mnl_attr_get_u8(at[IB_MAD_ATTR_SL]),
		.length = mnl_attr_get_payload_len(at[IB_MAD_ATTR_MAD]),
	};
	if (at[IB_MAD_ATTR_DROP_REASON])
		packet->drop_reason = mnl_attr_get_str(at[IB_MAD_ATTR_DROP_REASON]);
	if (packet->length > MAX_MAD_SIZE)
		packet->length = MAX_MAD_SIZE;
	memcpy(packet->bytes, mnl_attr_get_payload(at[IB_MAD_ATTR_MAD]), packet->length);
}

static int take_message(const struct nlmsghdr *message, void *unused)
{
	const struct genlmsghdr *genl = mnl_nlmsg_get_payload(message);
	struct packet packet;
	struct attrs attrs;

	parse_message(message, &attrs);
	if (attrs.at[IB_MAD_ATTR_LOST] && wants_more())
		lost = mnl_attr_get_u64(attrs.at[IB_MAD_ATTR_LOST]);
	if (genl->cmd != IB_MAD_CMD_PACKET || !wants_more())
		return MNL_CB_OK;

	start_output();
	decode_packet(&packet, attrs.at);
	/* The file has the MAD already, from when it arrived or was sent. */
	if (opt.file && packet.event == IB_MAD_EVENT_DROP && !opt.drops_only)
		return MNL_CB_OK;
	if (!opt.show_keys)
		blank_keys(&packet);
	if (opt.file)
		pcap_file_write(&packet);
	else
		print_packet(&packet);
	captured++;
	return MNL_CB_OK;
}

static void put_filters(struct nlmsghdr *request, long attribute)
{
	if (opt.device)
		mnl_attr_put_strz(request, IB_MAD_ATTR_DEVICE, opt.device);
	if (opt.port != UNSET)
		mnl_attr_put_u32(request, IB_MAD_ATTR_PORT, opt.port);
	if (opt.mgmt_class != UNSET)
		mnl_attr_put_u8(request, IB_MAD_ATTR_CLASS, opt.mgmt_class);
	if (attribute != UNSET)
		mnl_attr_put_u16(request, IB_MAD_ATTR_ATTR_ID, attribute);
	if (opt.lid != UNSET)
		mnl_attr_put_u32(request, IB_MAD_ATTR_LID, opt.lid);
	if (opt.drops_only)
		mnl_attr_put(request, IB_MAD_ATTR_DROPS_ONLY, 0, "");
}

/* Takes packets until the kernel has acknowledged @request. */
static int request_among_packets(struct nlmsghdr *request)
{
	int ret;

	request_send(request);
	do {
		ret = receive_some(take_message, NULL);
	} while (ret == MNL_CB_OK);
	return ret;
}

static void start_capture(void)
{
	long attribute = opt.attribute ? parse_attribute(opt.mgmt_class, opt.attribute) : UNSET;
	const int bytes = SOCKET_BYTES, on = 1;
	struct nlmsghdr *request;

	json_object_put(list_ports());
	/* Overruns are counted by the kernel, which says so in each packet. */
	setsockopt(netlink_fd(), SOL_NETLINK, NETLINK_NO_ENOBUFS, &on, sizeof(on));
	setsockopt(netlink_fd(), SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof(bytes));

	request = request_start(IB_MAD_CMD_START_CAPTURE);
	put_filters(request, attribute);
	if (request_among_packets(request) == MNL_CB_STOP)
		return;
	if (errno == EPERM)
		errx(EXIT_FAILURE, "capturing needs CAP_NET_ADMIN");
	err(EXIT_FAILURE, "cannot start the capture");
}

/* Return: false if nothing came within @timeout_ms, or a signal did. */
static bool take_next(int timeout_ms)
{
	struct pollfd socket = { .fd = netlink_fd(), .events = POLLIN };

	if (poll(&socket, 1, timeout_ms) <= 0)
		return false;
	if (receive_some(take_message, NULL) == MNL_CB_ERROR)
		err(EXIT_FAILURE, "netlink");
	return true;
}

/* The kernel's last word needs room in the socket, and is not sent twice. */
static void stop_capture(void)
{
	const struct timeval patience = { .tv_sec = LAST_WORD_SECONDS };

	for (int i = 0; i < SOCKET_BYTES / MIN_MESSAGE_BYTES && take_next(0); i++)
		;
	setsockopt(netlink_fd(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (request_among_packets(request_start(IB_MAD_CMD_STOP_CAPTURE)) == MNL_CB_ERROR)
		warnx("more MADs may have been lost than the kernel could report");
}

void cmd_capture(char **args)
{
	const struct sigaction action = { .sa_handler = interrupt, .sa_flags = SA_RESTART };

	if (opt.file && !strcmp(opt.file, "-") && isatty(STDOUT_FILENO))
		errx(EXIT_USAGE, "a pcap file is not written to a terminal");
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	start_capture();
	start_output();

	while (wants_more() && !interrupted) {
		if (take_next(0))
			continue;
		flush_output();
		take_next(SIGNAL_CHECK_MS);
	}
	if (wants_more())
		stop_capture();
	flush_output();
	warnx("%ld captured, %" PRIu64 " lost", captured, lost);
}
