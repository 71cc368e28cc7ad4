/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the kernel lists becomes JSON at once, in decode.c. Tables, metrics and
 * rates are all made from that, so they cannot disagree with --json.
 */
#ifndef MADCTL_H
#define MADCTL_H

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/umad_types.h>
#include <json-c/json.h>
#include <libmnl/libmnl.h>
#include <rdma/ib_mad_netlink.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define EXIT_USAGE	2
#define UNSET		(-1L)
#define MAX_MAD_SIZE	2048
#define NS_PER_SECOND	1000000000

struct options {
	const char *device;
	long port;
	bool json;
	bool prometheus;
	long count;
	double interval;
	long mgmt_class;
	const char *attribute;	/* a name means something only with a class */
	long oui;
	long hi_tid;
	long lid;
	const char *file;
	bool drops_only;
	bool show_keys;
};

extern struct options opt;

/* The commands, given their arguments after the options. */
void cmd_agents(char **args);
void cmd_route(char **args);
void cmd_stats(char **args);
void cmd_top(char **args);
void cmd_capture(char **args);

/* netlink.c */
struct attrs {
	const struct nlattr *at[IB_MAD_ATTR_MAX + 1];
};

int netlink_fd(void);
struct nlmsghdr *request_start(enum ib_mad_cmd cmd);
void request_send(struct nlmsghdr *request);
int receive_some(mnl_cb_t callback, void *data);
void parse_message(const struct nlmsghdr *message, struct attrs *attrs);
void parse_nest(const struct nlattr *nest, struct attrs *attrs);
json_object *ask(struct nlmsghdr *request);
json_object *list_ports(void);
json_object *list_agents(void);

/* decode.c */
json_object *decode_message(const struct nlmsghdr *message);
json_object *new_text(const char *bytes);

/* names.c: a name lasts until the next call of the same function. */
const char *class_name(uint8_t mgmt_class);
const char *method_name(uint8_t mgmt_class, uint8_t method);
const char *attribute_name(uint8_t mgmt_class, uint16_t attribute);
const char *path_name(const uint8_t *ports, size_t hops);
long parse_number(const char *what, const char *text, long min, long max);
uint8_t parse_class(const char *text);
uint8_t parse_method(uint8_t mgmt_class, const char *text);
uint16_t parse_attribute(long mgmt_class, const char *text);

/* output.c */
#define for_each_item(item, array)						\
	for (size_t item##_i = 0; ((item) = json_object_array_get_idx(array, item##_i)); \
	     item##_i++)

static inline json_object *get(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static inline uint64_t get_number(json_object *object, const char *key)
{
	return json_object_get_uint64(get(object, key));
}

static inline const char *get_text(json_object *object, const char *key)
{
	return json_object_get_string(get(object, key));
}

static inline void put_number(json_object *object, const char *key, uint64_t number)
{
	json_object_object_add(object, key, json_object_new_uint64(number));
}

static inline void put_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, new_text(text));
}

void copy_place(json_object *to, json_object *from);
bool same_port(json_object *a, json_object *b);
void print_json(json_object *object, bool pretty);
void print_text(const char *text);
void print_port(json_object *object);
void print_owner(json_object *owner);
void print_registration(json_object *agent);
void print_peer(json_object *peer);

/* prometheus.c */
void print_prometheus(json_object *ports);

/* One MAD of a capture. */
struct packet {
	const char *device;
	uint32_t port;
	uint64_t time_ns;
	enum ib_mad_event event;
	const char *drop_reason;
	uint32_t slid, dlid;
	uint32_t qp, remote_qp;
	uint16_t pkey;
	uint8_t sl;
	size_t length;
	union {
		struct umad_hdr hdr;
		struct umad_rmpp_packet rmpp;
		uint8_t bytes[MAX_MAD_SIZE];	/* zero beyond the length */
	};
};

void blank_keys(struct packet *packet);
void print_packet(const struct packet *packet);
void pcap_file_open(const char *path);
void pcap_file_write(const struct packet *packet);
void pcap_file_flush(void);

#endif
