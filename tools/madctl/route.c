// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* madctl route */
#include "madctl.h"

struct query {
	uint8_t mgmt_class, class_version, method;
	long attribute;
};

static bool is_smp_class(uint8_t mgmt_class)
{
	return mgmt_class == UMAD_CLASS_SUBN_LID_ROUTED ||
	       mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
}

static void parse_query(struct query *query, char **args)
{
	bool needs_oui, response;

	query->mgmt_class = parse_class(args[0]);
	query->class_version = parse_number("version", args[1], 0, UINT8_MAX);
	query->method = parse_method(query->mgmt_class, args[2]);
	query->attribute = opt.attribute ? parse_attribute(query->mgmt_class, opt.attribute) : UNSET;

	response = query->method & UMAD_METHOD_RESP_MASK || query->method == UMAD_METHOD_TRAP_REPRESS;
	needs_oui = query->mgmt_class >= UMAD_CLASS_VENDOR_RANGE2_START &&
		    query->mgmt_class <= UMAD_CLASS_VENDOR_RANGE2_END;
	if (response && opt.hi_tid == UNSET)
		errx(EXIT_USAGE, "a response goes by the high half of its TID: give --hi-tid");
	if (!response && needs_oui && opt.oui == UNSET)
		errx(EXIT_USAGE, "a request of class 0x%02x goes by its OUI: give --oui",
		     query->mgmt_class);
}

static json_object *ask_route(json_object *port, const struct query *query)
{
	struct nlmsghdr *request = request_start(IB_MAD_CMD_GET_ROUTE);
	json_object *route;

	mnl_attr_put_strz(request, IB_MAD_ATTR_DEVICE, get_text(port, "device"));
	mnl_attr_put_u32(request, IB_MAD_ATTR_PORT, get_number(port, "port"));
	mnl_attr_put_u8(request, IB_MAD_ATTR_CLASS, query->mgmt_class);
	mnl_attr_put_u8(request, IB_MAD_ATTR_CLASS_VERSION, query->class_version);
	mnl_attr_put_u8(request, IB_MAD_ATTR_METHOD, query->method);
	if (query->attribute != UNSET)
		mnl_attr_put_u16(request, IB_MAD_ATTR_ATTR_ID, query->attribute);
	if (opt.oui != UNSET)
		mnl_attr_put_u32(request, IB_MAD_ATTR_OUI, opt.oui);
	if (opt.hi_tid != UNSET)
		mnl_attr_put_u32(request, IB_MAD_ATTR_HI_TID, opt.hi_tid);
	route = ask(request);
	copy_place(route, port);
	return route;
}

static void print_agent(json_object *agent)
{
	print_owner(get(agent, "owner"));
	printf(", hi-tid %" PRIu64 ": ", get_number(agent, "hi_tid"));
	print_registration(agent);
	putchar('\n');
}

/* Whoever asks has usually registered almost the right thing. */
static void print_near_misses(json_object *route, json_object *agents, uint8_t mgmt_class)
{
	json_object *agent;

	for_each_item(agent, agents) {
		uint8_t its_class = get_number(agent, "class");

		if (!get(agent, "class") || !same_port(agent, route) ||
		    (its_class != mgmt_class && !(is_smp_class(its_class) && is_smp_class(mgmt_class))))
			continue;
		printf("    not ");
		print_agent(agent);
	}
}

static void print_route(json_object *route, json_object *agents, const struct query *query)
{
	print_port(route);
	printf(": ");
	if (json_object_get_boolean(get(route, "driver_first")))
		printf("the driver sees it first; if that does not take it, ");

	if (get(route, "agent")) {
		printf("it goes to\n    ");
		print_agent(get(route, "agent"));
		return;
	}
	if (get(route, "drop_reason"))
		printf("nobody gets it (%s)\n", get_text(route, "drop_reason"));
	else
		printf("the MAD layer replies with an error\n");
	print_near_misses(route, agents, query->mgmt_class);
}

void cmd_route(char **args)
{
	json_object *routes, *ports, *agents, *item;
	struct query query;

	parse_query(&query, args);
	ports = list_ports();
	routes = json_object_new_array();
	for_each_item(item, ports)
		if (get_number(item, "qp") == !is_smp_class(query.mgmt_class))
			json_object_array_add(routes, ask_route(item, &query));
	if (!json_object_array_length(routes))
		errx(EXIT_FAILURE, "no port has a QP%d, which this class needs",
		     !is_smp_class(query.mgmt_class));

	agents = list_agents();
	if (opt.json)
		print_json(routes, true);
	else
		for_each_item(item, routes)
			print_route(item, agents, &query);
	json_object_put(agents);
	json_object_put(routes);
	json_object_put(ports);
}
