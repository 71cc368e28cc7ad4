// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Reads the output of ibnetdiscover, and the short form of it that ibsim takes:
 *
 *	caguid=0x100003
 *	Ca  1 "H-0000000000100003"	# "beta"
 *	[1](100004) "S-0000000000200000"[2]	# lid 5 lmc 0 "leaf1" lid 2 4xSDR
 *
 * Any other line is passed over, for saved files hold banners, prompts and
 * warnings.  That is safe because the lines that count vouch for each other:
 * resolve.c notices when one is missing.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "parse.h"
#include "scan.h"

#define BYTE_ORDER_MARK		"\xef\xbb\xbf"
#define MADE_UP_GUID		0x0200000010000000ULL
#define GUID_NAME_LEN		18
#define MAX_LMC			7

static const struct {
	const char *word;
	const char *guid_key;
	enum vfab_node_type type;
} node_kinds[] = {
	{ "switch", "switchguid =", VFAB_NODE_SWITCH },
	{ "ca", "caguid =", VFAB_NODE_CA },
	{ "hca", "hcaguid =", VFAB_NODE_CA },
	{ "rt", "rtguid =", VFAB_NODE_ROUTER },
	{ "router", "routerguid =", VFAB_NODE_ROUTER },
};

bool finish_error(struct parser *p, unsigned int line)
{
	p->error->line = line;
	for (char *c = p->error->text; *c; c++)
		if (iscntrl((unsigned char)*c))
			*c = '?';
	return false;
}

#define fail(p, ...)	parse_error(p, (p)->line, __VA_ARGS__)

static bool at_end(char *at)
{
	at = skip_blanks(at);
	return !*at || *at == '#';
}

static bool scan_node_name(char **at, struct name *name)
{
	char *end;

	if (!scan_name(at, &name->text, &name->len))
		return false;
	name->guid = 0;
	end = name->text + 2;
	if (name->len != GUID_NAME_LEN || name->text[1] != '-' ||
	    !strchr("SHRshr", name->text[0]) || !scan_number(&end, 16, &name->guid) ||
	    end != name->text + name->len)
		name->guid = 0;
	return true;
}

static bool parse_value(struct parser *p, char **at, uint64_t max, uint64_t *value)
{
	if (!scan_number(at, 16, value) || *value > max)
		return fail(p, "expected a hexadecimal number up to 0x%llx after \"=\"",
			    (unsigned long long)max);
	if (!p->next_line)
		p->next_line = p->line;
	return true;
}

static bool parse_guid_key(struct parser *p, char **at, enum vfab_node_type type)
{
	uint64_t guid;

	if (p->next.type)
		return fail(p, "a second GUID with no node line since line %u", p->next_line);
	if (!parse_value(p, at, UINT64_MAX, &guid))
		return false;
	if (!guid)
		return fail(p, "a node's GUID cannot be 0");
	p->next.type = type;
	p->next.guid = guid;
	scan_between(at, "(", 16, &p->next_port_guid, ")");
	return true;
}

/* Sets *@matched if the line has one of the keys. */
static bool parse_key(struct parser *p, char *at, bool *matched)
{
	uint64_t value = 0;
	bool ok = true;

	*matched = true;
	if (scan_text(&at, "vendid =")) {
		ok = parse_value(p, &at, 0xffffff, &value);
		p->next.vendor_id = value;
	} else if (scan_text(&at, "devid =")) {
		ok = parse_value(p, &at, UINT16_MAX, &value);
		p->next.device_id = value;
	} else if (scan_text(&at, "sysimgguid =")) {
		ok = parse_value(p, &at, UINT64_MAX, &value);
		p->next.system_guid = value;
	} else {
		size_t i = 0;

		while (i < ARRAY_SIZE(node_kinds) && !scan_text(&at, node_kinds[i].guid_key))
			i++;
		*matched = i < ARRAY_SIZE(node_kinds);
		if (!*matched)
			return true;
		ok = parse_guid_key(p, &at, node_kinds[i].type);
	}
	return ok && (at_end(at) || fail(p, "unexpected text after the value"));
}

/* Dumps show 0 or 65535 for a port that has no LID yet. */
static void parse_lid(char *text, struct vfab_port_spec *port)
{
	uint64_t lid, lmc = 0;

	find_number(text, "lmc", &lmc);
	if (!find_number(text, "lid", &lid) || lid > VFAB_MAX_LID || lmc > MAX_LMC || lid % (1 << lmc))
		return;
	port->lid = lid;
	port->lmc = lmc;
}

/*
 * Splits a comment at the description in it, which may itself hold quotes.
 * @comment is left with what is before it, and the rest is returned.
 */
static char *split_comment(char *comment, char **description)
{
	char *first = strchr(comment, '"'), *last = strrchr(comment, '"');

	*description = NULL;
	if (first == last)
		return comment;
	*first = '\0';
	*last = '\0';
	*description = first + 1;
	return last + 1;
}

static void set_description(struct vfab_node_spec *spec, const char *text, size_t len)
{
	memcpy(spec->description, text, len < VFAB_DESC_LEN ? len : VFAB_DESC_LEN);
}

static bool add_node(struct parser *p, enum vfab_node_type type, uint64_t num_ports,
		     const struct name *name, char *comment)
{
	struct vfab_node_spec spec = p->next;
	char *description, *rest = split_comment(comment, &description);
	uint32_t node;

	if (!num_ports || num_ports > VFAB_MAX_NODE_PORTS)
		return fail(p, "a node has 1 to %d ports", VFAB_MAX_NODE_PORTS);
	if (spec.type && spec.type != type)
		return fail(p, "the GUID line before this is for another kind of node");

	spec.type = type;
	spec.num_ports = num_ports;
	if (!spec.guid)
		spec.guid = name->guid ?: MADE_UP_GUID + p->topo->num_nodes * GUID_STEP;
	if (description)
		set_description(&spec, description, strlen(description));
	else
		set_description(&spec, name->text, name->len);
	if (type == VFAB_NODE_SWITCH && strcasestr(rest, "enhanced"))
		spec.flags = VFAB_NODE_ENHANCED_PORT0;

	node = topo_add_node(p->topo, &spec);
	if (node == VFAB_NONE)
		return fail(p, "too large: a fabric has at most %d nodes and %d ports",
			    VFAB_MAX_NODES, VFAB_MAX_PORTS);
	if (type == VFAB_NODE_SWITCH) {
		topo_port(p->topo, node, 0)->guid = p->next_port_guid;
		parse_lid(rest, topo_port(p->topo, node, 0));
	}

	name->text[name->len] = '\0';
	p->nodes = grow(p->nodes, &p->node_room, node + 1, sizeof(*p->nodes));
	p->nodes[node] = (struct node_line){ *name, node, p->line, p->next.type };
	memset(p->listed, 0, (num_ports + 1) * sizeof(p->listed[0]));
	p->next = (struct vfab_node_spec){};
	p->next_port_guid = 0;
	p->next_line = 0;
	return true;
}

/* A node line is a word, a number and a name.  Prose can start like one. */
static bool parse_node(struct parser *p, char *line)
{
	uint64_t num_ports;
	struct name name;
	char *at;

	for (size_t i = 0; i < ARRAY_SIZE(node_kinds); i++) {
		at = line;
		if (!scan_between(&at, node_kinds[i].word, 10, &num_ports, ""))
			continue;
		if (scan_node_name(&at, &name) && at_end(at))
			return add_node(p, node_kinds[i].type, num_ports, &name, at);
		if (p->next_line || strchr(line, '"') || at_end(at))
			return fail(p, "expected a node, like: Switch 36 \"name\"");
	}

	for (at = line; isalpha((unsigned char)*at); at++)
		;
	if (at > line && scan_number(&at, 10, &num_ports) && *skip_blanks(at) == '"' &&
	    scan_node_name(&at, &name) && at_end(at))
		return fail(p, "unknown kind of node; the kinds are Switch, Ca, Hca and Rt");
	return true;
}

static bool lanes_valid(uint64_t lanes)
{
	return lanes == 1 || lanes == 2 || lanes == 4 || lanes == 8 || lanes == 12;
}

/* "w=" and "s=" are PortInfo's masks of widths and speeds.  The best counts. */
static void parse_rate_masks(char *text, struct vfab_port_spec *port)
{
	uint64_t widths = 0, speeds = 0;

	find_number(text, "w =", &widths);
	find_number(text, "s =", &speeds);
	if (!widths && !speeds)
		return;
	port->lanes = widths & 8 ? 12 : widths & 4 ? 8 : widths & 2 || !widths ? 4 :
		      widths & 16 ? 2 : 1;
	port->speed = speeds & 4 ? VFAB_SPEED_QDR : speeds & 2 ? VFAB_SPEED_DDR : VFAB_SPEED_SDR;
}

/* Returns the text after a width such as "4x", or NULL. */
static char *find_width(char *text, uint64_t *lanes)
{
	for (char *c = text; *c; c++) {
		char *at = c;

		if (isdigit((unsigned char)*c) && (c == text || !isalnum((unsigned char)c[-1])) &&
		    scan_number(&at, 10, lanes) && lanes_valid(*lanes) && (*at == 'x' || *at == 'X'))
			return at + 1;
	}
	return NULL;
}

/* A rate is like "4xEDR".  ibnetdiscover prints "???" for what it does not know. */
static bool parse_rate(struct parser *p, char *text, struct vfab_port_spec *port)
{
	uint64_t lanes;
	char *speed = find_width(text, &lanes);

	if (!speed) {
		parse_rate_masks(text, port);
		return true;
	}
	port->lanes = lanes;
	for (int i = 0; i < VFAB_SPEED_COUNT; i++) {
		char *at = speed;

		if (scan_text(&at, speed_names[i]) && !isalnum((unsigned char)*at)) {
			port->speed = i;
			return true;
		}
	}
	return !isalpha((unsigned char)*speed) ||
	       fail(p, "unknown link speed \"%.8s\"; is the file cut off?", speed);
}

/* After "[N]" come a chassis's own number for the port, and the port's GUID. */
static void scan_port_extras(char **at, uint64_t *guid)
{
	uint64_t external;

	scan_between(at, "[ ext", 10, &external, "]");
	scan_between(at, "(", 16, guid, ")");
}

static bool check_port(struct parser *p, uint64_t port, uint64_t peer_port)
{
	const struct vfab_node_spec *spec;

	if (!p->topo->num_nodes || p->next_line)
		return fail(p, "a port with no Switch, Ca or Rt line before it");
	spec = &p->topo->specs[p->topo->num_nodes - 1];
	if (!port || port > spec->num_ports)
		return fail(p, "there is no port %llu on a node with ports 1 to %u",
			    (unsigned long long)port, spec->num_ports);
	if (!peer_port || peer_port > VFAB_MAX_NODE_PORTS)
		return fail(p, "no node has a port %llu", (unsigned long long)peer_port);
	if (p->listed[port])
		return fail(p, "port %llu is cabled twice: it is also on line %u",
			    (unsigned long long)port, p->listed[port]);
	p->listed[port] = p->line;
	return true;
}

static bool parse_port(struct parser *p, uint64_t num, char *at, bool last)
{
	struct port_line entry = { .node = p->topo->num_nodes - 1, .line = p->line };
	uint64_t guid = 0, peer_port;
	struct vfab_port_spec *port;
	char *description, *rest;

	scan_port_extras(&at, &guid);
	if (!scan_node_name(&at, &entry.peer) || !scan_between(&at, "[", 10, &peer_port, "]"))
		return fail(p, "expected a link, like: [1] \"name\"[2]%s",
			    last ? "; is the file cut off?" : "");
	scan_port_extras(&at, &entry.peer_guid);
	if (!check_port(p, num, peer_port))
		return false;

	port = topo_port(p->topo, entry.node, num);
	rest = split_comment(at, &description);
	if (!topo_is_switch(p->topo, entry.node)) {
		port->guid = guid;
		parse_lid(at, port);
	}
	if (!parse_rate(p, rest, port))
		return false;
	/* A dump that gives rates gives one at the end of every port line. */
	if (last && p->nodes[entry.node].dumped && p->rates_seen &&
	    (!port->lanes || tolower((unsigned char)strchr(rest, '\0')[-1]) == 'x'))
		return fail(p, "the file is cut off in this line");
	p->rates_seen |= port->lanes;

	entry.peer.text[entry.peer.len] = '\0';
	entry.port = num;
	entry.peer_port = peer_port;
	p->ports = grow(p->ports, &p->port_room, p->num_ports + 1, sizeof(*p->ports));
	p->ports[p->num_ports++] = entry;
	return true;
}

/* A shell reports its jobs as "[1] 4242" and "[1]+ Done". */
static bool is_job_report(char *at)
{
	uint64_t pid;

	return *at == '+' || *at == '-' || (scan_number(&at, 10, &pid) && !*skip_blanks(at));
}

/* @last: the file ends in this line, with no newline. */
static bool parse_line(struct parser *p, char *at, bool last)
{
	uint64_t port;
	bool matched;

	at = skip_blanks(at);
	if (*at == '#') {
		scan_between(&at, "# initiated from node", 16, &p->origin_guid, "");
		return true;
	}
	if (scan_between(&at, "[", 10, &port, "]"))
		return is_job_report(at) || parse_port(p, port, at, last);
	if (!parse_key(p, at, &matched))
		return false;
	return matched || parse_node(p, at);
}

static bool parse_lines(struct parser *p, char *text, size_t len)
{
	char *end = text + len;

	if (memchr(text, '\0', len))
		return parse_error(p, 0, "not plain text; if it is UTF-16 or compressed, convert it first");
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);

	for (p->line = 1; text < end; text++) {
		char *line = text;
		bool newline;

		text += strcspn(text, "\r\n");
		newline = *text == '\n' || (*text && text[1] != '\n' && text[1] != '\r');
		*text = '\0';
		if (!parse_line(p, line, text == end))
			return false;
		p->line += newline;
	}
	if (p->next_line)
		return parse_error(p, p->next_line, "no node line follows this; is the file cut off?");
	if (!p->topo->num_nodes)
		return parse_error(p, 0, "no nodes; expected the output of ibnetdiscover, without -l or -p");
	return true;
}

/* @text has a NUL after its @len bytes, and is overwritten. */
bool topo_parse(struct topo *topo, char *text, size_t len, struct topo_error *error)
{
	struct parser p = { .topo = topo, .error = error };
	bool ok = parse_lines(&p, text, len) && resolve(&p);

	free(p.nodes);
	free(p.ports);
	return ok;
}
