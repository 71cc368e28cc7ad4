// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A capture as a pcap file. Wireshark takes InfiniBand only inside ERF records,
 * and wants whole packets, so each MAD gets the headers it had on the wire.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <pcap/pcap.h>

#include "madctl.h"

#define ERF_TYPE_INFINIBAND	21
#define ERF_VARIABLE_LENGTH	0x04
#define ERF_INTERFACE_OUT	0x01
#define LRH_NEXT_IS_BTH		0x02
#define MANAGEMENT_VL		15
#define OPCODE_UD_SEND_ONLY	0x64
#define ICRC_SIZE		4
#define VCRC_SIZE		2

struct record {
	struct {
		__le64 time;		/* seconds, with 32 bits of fraction */
		uint8_t type, flags;
		__be16 record_length, loss, wire_length;
	} erf;
	struct {
		uint8_t vl, sl_next;
		__be16 dlid, words, slid;
	} lrh;
	struct {
		uint8_t opcode, flags;
		__be16 pkey;
		__be32 dest_qp, psn;
	} bth;
	struct {
		__be32 qkey, source_qp;
	} deth;
	uint8_t mad[MAX_MAD_SIZE + ICRC_SIZE + VCRC_SIZE];
};

static pcap_dumper_t *dumper;
static const char *file_name;

static FILE *open_private(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return NULL;
	/* A file that was there before may have had a wider mode. */
	if (S_ISREG(status.st_mode) && (fchmod(fd, 0600) || ftruncate(fd, 0)))
		return NULL;
	return fdopen(fd, "w");
}

void pcap_file_open(const char *path)
{
	FILE *file = strcmp(path, "-") ? open_private(path) : stdout;
	pcap_t *format;

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	file_name = path;
	format = pcap_open_dead(DLT_ERF, sizeof(struct record));
	dumper = pcap_dump_fopen(format, file);
	if (!dumper)
		errx(EXIT_FAILURE, "%s: %s", path, pcap_geterr(format));
	pcap_close(format);
}

static void check_file(void)
{
	if (ferror(pcap_dump_file(dumper)))
		err(EXIT_FAILURE, "%s", file_name);
}

void pcap_file_flush(void)
{
	pcap_dump_flush(dumper);
	check_file();
}

static bool is_outbound(const struct packet *packet)
{
	if (packet->drop_reason)
		return !strncmp(packet->drop_reason, "send_", strlen("send_"));
	return packet->event == IB_MAD_EVENT_SEND || packet->event == IB_MAD_EVENT_RESEND;
}

void pcap_file_write(const struct packet *packet)
{
	uint64_t seconds = packet->time_ns / NS_PER_SECOND, ns = packet->time_ns % NS_PER_SECOND;
	size_t length = offsetof(struct record, mad) + (packet->length + 3) / 4 * 4 +
			ICRC_SIZE + VCRC_SIZE;
	size_t wire_length = length - offsetof(struct record, lrh);
	bool out = is_outbound(packet);
	struct record record = {
		.erf = {
			.time = htole64(seconds << 32 | (ns << 32) / NS_PER_SECOND),
			.type = ERF_TYPE_INFINIBAND,
			.flags = ERF_VARIABLE_LENGTH | (out ? ERF_INTERFACE_OUT : 0),
			.record_length = htobe16(length),
			.wire_length = htobe16(wire_length),
		},
		.lrh = {
			.vl = (packet->qp ? 0 : MANAGEMENT_VL) << 4,
			.sl_next = packet->sl << 4 | LRH_NEXT_IS_BTH,
			.dlid = htobe16(packet->dlid),
			.words = htobe16(wire_length / 4),
			.slid = htobe16(packet->slid),
		},
		.bth = {
			.opcode = OPCODE_UD_SEND_ONLY,
			.pkey = htobe16(packet->pkey),
			.dest_qp = htobe32(out ? packet->remote_qp : packet->qp),
		},
		.deth = {
			.qkey = htobe32(packet->qp ? UMAD_QKEY : 0),
			.source_qp = htobe32(out ? packet->qp : packet->remote_qp),
		},
	};
	struct pcap_pkthdr header = {
		.ts = { .tv_sec = seconds, .tv_usec = ns / 1000 },
		.caplen = length,
		.len = length,
	};

	memcpy(record.mad, packet->bytes, packet->length);
	pcap_dump((u_char *)dumper, &header, (const u_char *)&record);
	check_file();
}
