// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From the kernel's description of an agent, a QP or a route to JSON. */
#include <wchar.h>

#include <infiniband/umad.h>

#include "madctl.h"

#define REPLACEMENT_CHARACTER	"\xef\xbf\xbd"

/* A process may call itself anything, but JSON must be valid UTF-8. */
json_object *new_text(const char *bytes)
{
	char *text = malloc(strlen(bytes) * strlen(REPLACEMENT_CHARACTER) + 1), *end = text;
	json_object *object;

	if (!text)
		err(EXIT_FAILURE, "malloc");
	while (*bytes) {
		mbstate_t state = {};
		wchar_t c;
		ssize_t length = mbrtowc(&c, bytes, strlen(bytes), &state);
		bool valid = length > 0 && c <= 0x10ffff;

		end = valid ? mempcpy(end, bytes, length) : stpcpy(end, REPLACEMENT_CHARACTER);
		bytes += valid ? length : 1;
	}
	object = json_object_new_string_len(text, end - text);
	free(text);
	return object;
}

static uint64_t number_of(const struct nlattr *attr)
{
	switch (mnl_attr_get_payload_len(attr)) {
	case sizeof(uint8_t):
		return mnl_attr_get_u8(attr);
	case sizeof(uint32_t):
		return mnl_attr_get_u32(attr);
	default:
		return mnl_attr_get_u64(attr);
	}
}

static void add_number(json_object *object, const char *key, const struct nlattr *attr)
{
	if (attr)
		put_number(object, key, number_of(attr));
}

static void add_text(json_object *object, const char *key, const struct nlattr *attr)
{
	if (attr)
		put_text(object, key, mnl_attr_get_str(attr));
}

static json_object *add_child(json_object *object, const char *key, json_object *child)
{
	json_object_object_add(object, key, child);
	return child;
}

static void add_counters(json_object *counters, json_object *gauges, const struct nlattr *nest)
{
	const struct nlattr *counter;
	struct attrs attrs;

	mnl_attr_for_each_nested(counter, nest) {
		parse_nest(counter, &attrs);
		if (mnl_attr_get_type(counter) == IB_MAD_ATTR_COUNTER)
			add_number(attrs.at[IB_MAD_ATTR_GAUGE] ? gauges : counters,
				   mnl_attr_get_str(attrs.at[IB_MAD_ATTR_NAME]),
				   attrs.at[IB_MAD_ATTR_VALUE]);
	}
}

static void add_owner(json_object *object, const char *key, const struct attrs *attrs)
{
	json_object *owner;

	if (!attrs->at[IB_MAD_ATTR_COMM] && !attrs->at[IB_MAD_ATTR_MODULE])
		return;
	owner = add_child(object, key, json_object_new_object());
	add_text(owner, "process", attrs->at[IB_MAD_ATTR_COMM]);
	add_number(owner, "pid", attrs->at[IB_MAD_ATTR_PID]);
	add_text(owner, "module", attrs->at[IB_MAD_ATTR_MODULE]);
}

static void add_registration(json_object *agent, const struct attrs *attrs)
{
	const uint32_t *mask = mnl_attr_get_payload(attrs->at[IB_MAD_ATTR_METHODS]);
	uint8_t mgmt_class = mnl_attr_get_u8(attrs->at[IB_MAD_ATTR_CLASS]);
	json_object *methods;

	put_number(agent, "class", mgmt_class);
	put_text(agent, "class_name", class_name(mgmt_class));
	add_number(agent, "class_version", attrs->at[IB_MAD_ATTR_CLASS_VERSION]);
	add_number(agent, "oui", attrs->at[IB_MAD_ATTR_OUI]);
	methods = add_child(agent, "methods", json_object_new_array());
	for (int method = 0; method < UMAD_METHOD_RESP_MASK; method++)
		if (mask[method / 32] & 1U << method % 32)
			json_object_array_add(methods, new_text(method_name(mgmt_class, method)));
}

static void add_agent(json_object *agent, const struct attrs *attrs)
{
	const char *rmpp = "none";

	add_number(agent, "hi_tid", attrs->at[IB_MAD_ATTR_HI_TID]);
	add_owner(agent, "owner", attrs);
	if (attrs->at[IB_MAD_ATTR_METHODS])
		add_registration(agent, attrs);
	if (number_of(attrs->at[IB_MAD_ATTR_AGENT_FLAGS]) & UMAD_USER_RMPP)
		rmpp = "user";
	else if (number_of(attrs->at[IB_MAD_ATTR_RMPP_VERSION]))
		rmpp = "kernel";
	put_text(agent, "rmpp", rmpp);
}

static void add_response_times(json_object *port, const struct attrs *attrs)
{
	json_object *times = add_child(port, "response_times", json_object_new_object());
	json_object *buckets = add_child(times, "buckets", json_object_new_array());
	uint64_t counts[IB_MAD_LATENCY_BUCKETS];

	memcpy(counts, mnl_attr_get_payload(attrs->at[IB_MAD_ATTR_LATENCY]), sizeof(counts));
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		json_object *bucket = json_object_new_object();

		if (i < ARRAY_SIZE(counts) - 1)
			put_number(bucket, "below_us", 1ULL << i);
		put_number(bucket, "count", counts[i]);
		json_object_array_add(buckets, bucket);
	}
	add_number(times, "sum_ns", attrs->at[IB_MAD_ATTR_LATENCY_SUM]);
}

static void add_timeout_peers(json_object *port, const struct nlattr *nest)
{
	json_object *peers = add_child(port, "timeout_peers", json_object_new_array());
	const struct nlattr *attr, *path;
	struct attrs attrs;

	mnl_attr_for_each_nested(attr, nest) {
		json_object *peer;

		if (mnl_attr_get_type(attr) != IB_MAD_ATTR_PEER)
			continue;
		parse_nest(attr, &attrs);
		peer = json_object_new_object();
		path = attrs.at[IB_MAD_ATTR_PATH];
		if (path)
			put_text(peer, "path", path_name(mnl_attr_get_payload(path),
							 mnl_attr_get_payload_len(path)));
		add_number(peer, "lid", attrs.at[IB_MAD_ATTR_LID]);
		add_number(peer, "timeouts", attrs.at[IB_MAD_ATTR_VALUE]);
		json_object_array_add(peers, peer);
	}
}

static void add_port(json_object *port, const struct attrs *attrs)
{
	json_object *drops = add_child(port, "drops", json_object_new_object());

	add_counters(drops, drops, attrs->at[IB_MAD_ATTR_DROPS]);
	add_response_times(port, attrs);
	add_timeout_peers(port, attrs->at[IB_MAD_ATTR_TIMEOUT_PEERS]);
	add_owner(port, "issm", attrs);
}

static void add_all_counters(json_object *object, const struct nlattr *nest)
{
	json_object *counters = add_child(object, "counters", json_object_new_object());

	add_counters(counters, add_child(object, "gauges", json_object_new_object()), nest);
}

/* Return: where the agent's attributes belong. */
static json_object *add_route(json_object *route, const struct attrs *attrs)
{
	static const char *const names[] = {
		[IB_MAD_ROUTE_AGENT] = "agent",
		[IB_MAD_ROUTE_ERROR_REPLY] = "error_reply",
		[IB_MAD_ROUTE_DROP] = "drop",
	};
	uint8_t kind = mnl_attr_get_u8(attrs->at[IB_MAD_ATTR_ROUTE]);

	add_child(route, "driver_first",
		  json_object_new_boolean(!!attrs->at[IB_MAD_ATTR_HAS_DRIVER_AGENT]));
	put_text(route, "route", kind < ARRAY_SIZE(names) ? names[kind] : "unknown");
	add_text(route, "drop_reason", attrs->at[IB_MAD_ATTR_DROP_REASON]);
	return kind == IB_MAD_ROUTE_AGENT ? add_child(route, "agent", json_object_new_object()) :
					    route;
}

json_object *decode_message(const struct nlmsghdr *message)
{
	json_object *object = json_object_new_object(), *subject = object;
	struct attrs attrs;

	parse_message(message, &attrs);
	add_text(object, "device", attrs.at[IB_MAD_ATTR_DEVICE]);
	add_number(object, "port", attrs.at[IB_MAD_ATTR_PORT]);
	add_number(object, "qp", attrs.at[IB_MAD_ATTR_QP]);
	if (attrs.at[IB_MAD_ATTR_ROUTE])
		subject = add_route(object, &attrs);
	if (attrs.at[IB_MAD_ATTR_AGENT_FLAGS])
		add_agent(subject, &attrs);
	if (attrs.at[IB_MAD_ATTR_COUNTERS])
		add_all_counters(subject, attrs.at[IB_MAD_ATTR_COUNTERS]);
	if (attrs.at[IB_MAD_ATTR_DROPS])
		add_port(object, &attrs);
	return object;
}
