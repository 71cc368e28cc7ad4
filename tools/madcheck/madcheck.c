// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * madcheck: does management traffic work through this port, and how fast?
 * It only reads (Get and GetTable), and works on any MAD layer.
 */
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sm.h>

#define ARRAY_SIZE(a)		(sizeof(a) / sizeof((a)[0]))
#define EXIT_USAGE		2
#define MAD_SIZE		256
#define PERMISSIVE_LID		0xffff
#define TIMEOUT_MS		1000
#define TABLE_TIMEOUT_MS	10000
#define RETRIES			2
#define MAX_COUNT		1000000
#define MAX_TABLES		3	/* each is work for the subnet manager */

#define PMA_ATTR_PORT_COUNTERS	0x0012
#define PMA_PORT_SELECT		65	/* from the start of the MAD */
#define NODE_INFO_PORT_GUID	20	/* from the start of the attribute */
#define NODE_RECORD_PORT_GUID	(4 + NODE_INFO_PORT_GUID)

enum port_state { PORT_INIT = 2, PORT_ACTIVE = 4 };

static umad_port_t port;
static int fd;

/* A buffer for umad_send() or umad_recv(), with a MAD of @length bytes. */
struct message {
	void *umad;
	int length;
	int room;
};

static void make_room(struct message *message, int room)
{
	free(message->umad);
	message->umad = calloc(1, umad_size() + room);
	if (!message->umad)
		err(EXIT_FAILURE, "calloc");
	message->length = room;
	message->room = room;
}

static bool is_our_guid(const uint8_t *guid)
{
	return !memcmp(guid, &port.port_guid, sizeof(port.port_guid));
}

static void address_local(void *umad)
{
	struct umad_smp *smp = umad_get_mad(umad);

	smp->dr_slid = htobe16(PERMISSIVE_LID);
	smp->dr_dlid = htobe16(PERMISSIVE_LID);
	umad_set_addr(umad, PERMISSIVE_LID, 0, 0, 0);
}

static void address_neighbour(void *umad)
{
	struct umad_smp *smp = umad_get_mad(umad);

	address_local(umad);
	smp->hop_cnt = 1;
	smp->initial_path[1] = port.portnum;
}

static void address_sm(void *umad)
{
	umad_set_addr(umad, port.sm_lid, 0, 0, 0);
}

static void address_sa(void *umad)
{
	umad_set_addr(umad, port.sm_lid, 1, port.sm_sl, UMAD_QKEY);
}

static void address_pma(void *umad)
{
	((uint8_t *)umad_get_mad(umad))[PMA_PORT_SELECT] = port.portnum;
	umad_set_addr(umad, port.base_lid, 1, 0, UMAD_QKEY);
}

static const char *verify_local(const struct message *answer)
{
	const struct umad_smp *smp = umad_get_mad(answer->umad);

	return is_our_guid(smp->data + NODE_INFO_PORT_GUID) ? NULL : "another port answered";
}

static const char *verify_neighbour(const struct message *answer)
{
	return verify_local(answer) ? NULL : "this port answered itself";
}

static const char *verify_table(const struct message *answer)
{
	const struct umad_sa_packet *sa = umad_get_mad(answer->umad);
	const uint8_t *bytes = umad_get_mad(answer->umad);
	int size = be16toh(sa->attr_offset) * 8, at = offsetof(struct umad_sa_packet, data);

	if (size < NODE_RECORD_PORT_GUID + 8 || (answer->length - at) % size)
		return "the table is not a whole number of records";
	for (; at < answer->length; at += size)
		if (is_our_guid(bytes + at + NODE_RECORD_PORT_GUID))
			return NULL;
	return "this port is not in the table";
}

static const struct check {
	const char *name;
	enum port_state needs;
	uint8_t mgmt_class, version, method;
	uint16_t attribute;
	void (*address)(void *umad);
	/* Optional. Return: what is wrong with an answer, or NULL. */
	const char *(*verify)(const struct message *answer);
} checks[] = {
	{ "SMP to this port", 0, UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1, UMAD_METHOD_GET,
	  UMAD_SM_ATTR_NODE_INFO, address_local, verify_local },
	{ "SMP to the neighbour", PORT_INIT, UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1, UMAD_METHOD_GET,
	  UMAD_SM_ATTR_NODE_INFO, address_neighbour, verify_neighbour },
	{ "SMP to the SM's LID", PORT_ACTIVE, UMAD_CLASS_SUBN_LID_ROUTED, 1, UMAD_METHOD_GET,
	  UMAD_SM_ATTR_NODE_INFO, address_sm, NULL },
	{ "SA node table", PORT_ACTIVE, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION,
	  UMAD_SA_METHOD_GET_TABLE, UMAD_SA_ATTR_NODE_REC, address_sa, verify_table },
	{ "Performance counters", PORT_ACTIVE, UMAD_CLASS_PERF_MGMT, 1, UMAD_METHOD_GET,
	  PMA_ATTR_PORT_COUNTERS, address_pma, NULL },
};

static bool is_table(const struct check *check)
{
	return check->method == UMAD_SA_METHOD_GET_TABLE;
}

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

/* Return: what went wrong, or NULL. */
static const char *exchange(const struct check *check, int agent, struct message *request,
			    struct message *answer)
{
	int timeout_ms = is_table(check) ? TABLE_TIMEOUT_MS : TIMEOUT_MS, ret;
	struct umad_hdr *sent = umad_get_mad(request->umad), *got;
	static char complaint[40];
	static uint32_t tid;

	sent->tid = htobe64(++tid);
	if (umad_send(fd, agent, request->umad, MAD_SIZE, timeout_ms, RETRIES))
		return strerror(errno);
	do {
		answer->length = answer->room;
		ret = umad_recv(fd, answer->umad, &answer->length, timeout_ms * (RETRIES + 2));
		if (ret == -ENOSPC)
			make_room(answer, answer->length);
	} while (ret == -ENOSPC);
	if (ret < 0)
		return ret == -ETIMEDOUT ? "neither an answer nor a timeout came" : strerror(errno);
	if (umad_status(answer->umad))
		return "no answer";

	got = umad_get_mad(answer->umad);
	if ((uint32_t)be64toh(got->tid) != tid || got->attr_id != sent->attr_id)
		return "the answer is to another request";
	if (be16toh(got->status) & ~UMAD_SMP_DIRECTION) {
		sprintf(complaint, "answered with status 0x%04x", be16toh(got->status));
		return complaint;
	}
	return check->verify ? check->verify(answer) : NULL;
}

static int compare_times(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static bool measure(const struct check *check, int agent, long count)
{
	double *times = calloc(count, sizeof(*times));
	struct message request = {}, answer = {};
	const char *fault = NULL;

	if (!times)
		err(EXIT_FAILURE, "calloc");
	make_room(&request, MAD_SIZE);
	make_room(&answer, MAD_SIZE);
	*(struct umad_hdr *)umad_get_mad(request.umad) = (struct umad_hdr) {
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = check->mgmt_class,
		.class_version = check->version,
		.method = check->method,
		.attr_id = htobe16(check->attribute),
	};
	check->address(request.umad);

	for (long i = 0; i < count && !fault; i++) {
		times[i] = now_us();
		fault = exchange(check, agent, &request, &answer);
		times[i] = now_us() - times[i];
		if (fault)
			printf("FAILED   request %ld: %s\n", i + 1, fault);
	}
	if (!fault) {
		qsort(times, count, sizeof(*times), compare_times);
		printf("ok       %7ld %9d %11.1f %11.1f\n", count, answer.length, times[count / 2],
		       times[count - 1]);
	}
	free(answer.umad);
	free(request.umad);
	free(times);
	return !fault;
}

static const char *reason_to_skip(const struct check *check)
{
	if (!strcmp(port.link_layer, "Ethernet"))
		return "this is a RoCE port";
	if (port.state < check->needs)
		return port.state < PORT_INIT ? "the link is down" :
						"no subnet manager has made the port active";
	return NULL;
}

static bool run_check(const struct check *check, long count)
{
	const char *reason = reason_to_skip(check);
	bool passed;
	int agent;

	printf("%-22s ", check->name);
	fflush(stdout);
	if (reason) {
		printf("skipped  %s\n", reason);
		return false;
	}
	agent = umad_register(fd, check->mgmt_class, check->version,
			      is_table(check) ? UMAD_RMPP_VERSION : 0, NULL);
	if (agent < 0) {
		printf("FAILED   cannot register: %s\n", strerror(errno));
		return false;
	}
	passed = measure(check, agent, is_table(check) && count > MAX_TABLES ? MAX_TABLES : count);
	umad_unregister(fd, agent);
	return passed;
}

static void describe_host(void)
{
	FILE *file = fopen("/sys/module/ib_core/version", "r");
	char version[64] = "", ours[64];
	struct utsname system;
	umad_ca_t ca;

	if (file) {
		if (!fgets(version, sizeof(version), file))
			version[0] = '\0';
		fclose(file);
	}
	if (sscanf(version, "madrigal-%63s", ours) == 1)
		printf("MAD layer  Madrigal %s\n", ours);
	else
		printf("MAD layer  stock (Madrigal is not loaded)\n");

	uname(&system);
	printf("Kernel     %s %s\n", system.release, system.machine);
	printf("Port       %s/%d, LID %u, SM LID %u, %u Gb/s\n", port.ca_name, port.portnum,
	       port.base_lid, port.sm_lid, port.rate);
	if (!umad_get_ca(port.ca_name, &ca)) {
		printf("Adapter    %s, firmware %s\n", *ca.ca_type ? ca.ca_type : "unknown",
		       *ca.fw_ver ? ca.fw_ver : "unknown");
		umad_release_ca(&ca);
	}
}

static long argument(const char *what, long min, long max)
{
	char *end;
	long value = strtol(optarg, &end, 10);

	if (end == optarg || *end || value < min || value > max)
		errx(EXIT_USAGE, "%s '%s' is not a number from %ld to %ld", what, optarg, min, max);
	return value;
}

static const char usage[] =
	"Usage: madcheck [-C DEVICE] [-P PORT] [-n COUNT]\n"
	"Checks and times management traffic through one port. It changes nothing.\n\n"
	"  -C, --Ca DEVICE    the device (default: the first with an active port)\n"
	"  -P, --Port PORT    its port\n"
	"  -n, --count COUNT  requests for each check (default: 200)\n";

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "Ca", required_argument, NULL, 'C' },
		{ "Port", required_argument, NULL, 'P' },
		{ "count", required_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	long count = 200, port_number = 0;
	const char *device = NULL;
	bool passed = true;
	int c;

	while ((c = getopt_long(argc, argv, "C:P:n:h", options, NULL)) != -1) {
		if (c == 'C')
			device = optarg;
		else if (c == 'P')
			port_number = argument("port", 0, UINT8_MAX);
		else if (c == 'n')
			count = argument("count", 1, MAX_COUNT);
		else
			break;
	}
	if (c != -1 || optind < argc) {
		fputs(usage, c == 'h' ? stdout : stderr);
		return c == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
	}

	if (umad_get_port(device, port_number, &port))
		errx(EXIT_FAILURE, "no such InfiniBand port; 'ibstat' lists them");
	fd = umad_open_port(port.ca_name, port.portnum);
	if (fd < 0)
		errx(EXIT_FAILURE, "cannot open %s/%d: load ib_umad, and run this as root",
		     port.ca_name, port.portnum);

	describe_host();
	printf("\n%-22s %-8s %7s %9s %11s %11s\n", "Check", "Result", "Count", "Bytes",
	       "Median us", "Slowest us");
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		passed &= run_check(&checks[i], count);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
