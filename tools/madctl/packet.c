// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A captured MAD as one line, of text or of JSON. */
#include <time.h>

#include <infiniband/umad_sm.h>

#include "madctl.h"

#define OPA_BASE_VERSION	0x80
#define OPA_INITIAL_PATH	40
#define RMPP_FLAG_LAST		4

enum rmpp_type { RMPP_DATA = 1, RMPP_ACK, RMPP_STOP, RMPP_ABORT };

static const char *event_name(enum ib_mad_event event)
{
	static const char *const names[] = {
		[IB_MAD_EVENT_RECV] = "recv",
		[IB_MAD_EVENT_SEND] = "send",
		[IB_MAD_EVENT_RESEND] = "resend",
		[IB_MAD_EVENT_LOCAL] = "local",
		[IB_MAD_EVENT_DROP] = "drop",
	};

	return event < ARRAY_SIZE(names) ? names[event] : "other";
}

static bool is_directed(const struct packet *packet)
{
	return packet->hdr.mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
}

static unsigned int status_of(const struct packet *packet)
{
	return be16toh(packet->hdr.status) & ~(is_directed(packet) ? UMAD_SMP_DIRECTION : 0);
}

static const char *path_of(const struct packet *packet)
{
	const struct umad_smp *smp = (const void *)packet->bytes;
	const uint8_t *path = smp->base_version == OPA_BASE_VERSION ?
			      packet->bytes + OPA_INITIAL_PATH : smp->initial_path;

	return path_name(path + 1, smp->hop_cnt);
}

static bool is_rmpp(const struct packet *packet)
{
	switch (packet->hdr.mgmt_class) {
	case UMAD_CLASS_SUBN_ADM:
	case UMAD_CLASS_DEVICE_MGMT:
	case UMAD_CLASS_DEVICE_ADM:
	case UMAD_CLASS_BIS:
	case UMAD_CLASS_VENDOR_RANGE2_START ... UMAD_CLASS_VENDOR_RANGE2_END:
		return packet->rmpp.rmpp_hdr.rmpp_rtime_flags & UMAD_RMPP_FLAG_ACTIVE;
	default:
		return false;
	}
}

static void print_rmpp(const struct umad_rmpp_hdr *rmpp)
{
	switch (rmpp->rmpp_type) {
	case RMPP_DATA:
		printf(" segment %u%s", be32toh(rmpp->seg_num),
		       rmpp->rmpp_rtime_flags & RMPP_FLAG_LAST ? " last" : "");
		break;
	case RMPP_ACK:
		printf(" ack %u window %u", be32toh(rmpp->seg_num), be32toh(rmpp->paylen_newwin));
		break;
	case RMPP_STOP:
	case RMPP_ABORT:
		printf(" %s %u", rmpp->rmpp_type == RMPP_STOP ? "stop" : "abort", rmpp->rmpp_status);
		break;
	default:
		printf(" rmpp-type %u", rmpp->rmpp_type);
	}
}

static void print_line(const struct packet *packet)
{
	const struct umad_hdr *hdr = &packet->hdr;
	time_t seconds = packet->time_ns / NS_PER_SECOND;
	char clock[sizeof("23:59:59")];

	strftime(clock, sizeof(clock), "%T", localtime(&seconds));
	printf("%s.%06" PRIu64 " ", clock, packet->time_ns % NS_PER_SECOND / 1000);
	print_text(packet->device);
	printf("/%u %-6s ", packet->port, event_name(packet->event));
	if (is_directed(packet))
		printf("path %s", path_of(packet));
	else
		printf("%u > %u", packet->slid, packet->dlid);
	printf(" %s v%u %s(%s)", class_name(hdr->mgmt_class), hdr->class_version,
	       method_name(hdr->mgmt_class, hdr->method),
	       attribute_name(hdr->mgmt_class, be16toh(hdr->attr_id)));
	if (hdr->attr_mod)
		printf(" mod 0x%x", be32toh(hdr->attr_mod));
	printf(" tid %" PRIu64 ":0x%x", be64toh(hdr->tid) >> 32, (uint32_t)be64toh(hdr->tid));
	if (status_of(packet))
		printf(" status 0x%04x", status_of(packet));
	if (is_rmpp(packet))
		print_rmpp(&packet->rmpp.rmpp_hdr);
	if (packet->drop_reason)
		printf(" reason %s", packet->drop_reason);
	putchar('\n');
}

static void print_object(const struct packet *packet)
{
	json_object *object = json_object_new_object();
	const struct umad_hdr *hdr = &packet->hdr;
	char hex[2 * MAX_MAD_SIZE + 1] = "";

	put_number(object, "time_ns", packet->time_ns);
	put_text(object, "device", packet->device);
	put_number(object, "port", packet->port);
	put_number(object, "qp", packet->qp);
	put_text(object, "event", event_name(packet->event));
	if (packet->drop_reason)
		put_text(object, "drop_reason", packet->drop_reason);
	put_number(object, "slid", packet->slid);
	put_number(object, "dlid", packet->dlid);
	if (is_directed(packet))
		put_text(object, "path", path_of(packet));
	put_text(object, "class_name", class_name(hdr->mgmt_class));
	put_text(object, "method", method_name(hdr->mgmt_class, hdr->method));
	put_text(object, "attribute", attribute_name(hdr->mgmt_class, be16toh(hdr->attr_id)));
	put_number(object, "status", status_of(packet));
	put_number(object, "hi_tid", be64toh(hdr->tid) >> 32);
	put_number(object, "low_tid", (uint32_t)be64toh(hdr->tid));
	for (size_t i = 0; i < packet->length; i++)
		sprintf(hex + 2 * i, "%02x", packet->bytes[i]);
	json_object_object_add(object, "mad", json_object_new_string(hex));
	print_json(object, false);
	json_object_put(object);
}

void print_packet(const struct packet *packet)
{
	if (opt.json)
		print_object(packet);
	else
		print_line(packet);
}
