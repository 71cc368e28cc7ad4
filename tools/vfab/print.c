// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Prints a fabric as ibnetdiscover does, or for Graphviz. */
#include "topology.h"

static const struct {
	char letter;
	const char *word;
	const char *key;
	const char *shape;
} kinds[] = {
	[VFAB_NODE_CA] = { 'H', "Ca", "caguid", "ellipse" },
	[VFAB_NODE_SWITCH] = { 'S', "Switch", "switchguid", "box" },
	[VFAB_NODE_ROUTER] = { 'R', "Rt", "rtguid", "diamond" },
};

static void print_name(const struct topo *topo, uint32_t node, FILE *out)
{
	fprintf(out, "\"%c-%016llx\"", kinds[topo->specs[node].type].letter, topo->specs[node].guid);
}

static void print_port_number(const struct topo *topo, uint32_t node, unsigned int num, FILE *out)
{
	fprintf(out, "[%u]", num);
	if (!topo_is_switch(topo, node))
		fprintf(out, "(%llx) ", topo_port(topo, node, num)->guid);
}

static void print_port(const struct topo *topo, uint32_t node, unsigned int num, FILE *out)
{
	const struct vfab_port_spec *port = topo_port(topo, node, num);
	uint32_t peer = port->peer_node;
	char text[VFAB_DESC_LEN + 1];

	print_port_number(topo, node, num, out);
	fputc('\t', out);
	print_name(topo, peer, out);
	print_port_number(topo, peer, port->peer_port, out);
	fputs("\t\t# ", out);
	if (!topo_is_switch(topo, node))
		fprintf(out, "lid %u lmc %u ", port->lid, port->lmc);
	fprintf(out, "\"%s\" lid %u %ux%s\n", topo_description(topo, peer, text),
		topo_port(topo, peer, topo_is_switch(topo, peer) ? 0 : port->peer_port)->lid,
		port->lanes, speed_names[port->speed]);
}

static void print_node(const struct topo *topo, uint32_t node, FILE *out)
{
	const struct vfab_port_spec *ports = topo_port(topo, node, 0);
	const struct vfab_node_spec *spec = &topo->specs[node];
	char text[VFAB_DESC_LEN + 1];

	fprintf(out, "\nvendid=0x%x\ndevid=0x%x\nsysimgguid=0x%llx\n%s=0x%llx", spec->vendor_id,
		spec->device_id, spec->system_guid, kinds[spec->type].key, spec->guid);
	if (topo_is_switch(topo, node))
		fprintf(out, "(%llx)", ports->guid);
	fprintf(out, "\n%s\t%u ", kinds[spec->type].word, spec->num_ports);
	print_name(topo, node, out);
	fprintf(out, "\t\t# \"%s\"", topo_description(topo, node, text));
	if (topo_is_switch(topo, node))
		fprintf(out, " %s port 0 lid %u lmc %u",
			spec->flags & VFAB_NODE_ENHANCED_PORT0 ? "enhanced" : "base",
			ports->lid, ports->lmc);
	fputc('\n', out);

	for (unsigned int i = 1; i <= spec->num_ports; i++)
		if (is_cabled(&ports[i]))
			print_port(topo, node, i, out);
}

void topo_print(const struct topo *topo, FILE *out)
{
	fputs("#\n# Topology file: written by vfab\n#\n", out);
	if (topo->origin != VFAB_NONE)
		fprintf(out, "# Initiated from node %016llx\n", topo->specs[topo->origin].guid);
	for (uint32_t node = 0; node < topo->num_nodes; node++)
		print_node(topo, node, out);
}

/* Graphviz gives a meaning to backslashes and to HTML entities in a label. */
static void print_label(const char *text, FILE *out)
{
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fputc('\\', out);
		fputc(*text, out);
		if (*text == '&')
			fputs("amp;", out);
	}
}

static void print_cables(const struct topo *topo, uint32_t node, FILE *out)
{
	for (unsigned int i = 1; i <= topo->specs[node].num_ports; i++) {
		const struct vfab_port_spec *port = topo_port(topo, node, i);

		if (!is_cabled(port) || topo_port(topo, port->peer_node, port->peer_port) < port)
			continue;
		fputc('\t', out);
		print_name(topo, node, out);
		fputs(" -- ", out);
		print_name(topo, port->peer_node, out);
		fprintf(out, " [taillabel=%u, headlabel=%u, tooltip=\"%ux%s\"];\n",
			i, port->peer_port, port->lanes, speed_names[port->speed]);
	}
}

void topo_print_dot(const struct topo *topo, FILE *out)
{
	char text[VFAB_DESC_LEN + 1];
	uint32_t node;

	fputs("graph fabric {\n\trankdir=BT;\n\tedge [fontsize=8];\n", out);
	for (node = 0; node < topo->num_nodes; node++) {
		fputc('\t', out);
		print_name(topo, node, out);
		fprintf(out, " [shape=%s, label=\"", kinds[topo->specs[node].type].shape);
		print_label(topo_description(topo, node, text), out);
		if (topo->nodes[node].dev != VFAB_NONE)
			fprintf(out, "\\nvfab%u\", style=\"bold", topo->nodes[node].dev);
		fputs("\"];\n", out);
	}
	for (node = 0; node < topo->num_nodes; node++)
		print_cables(topo, node, out);
	fputs("}\n", out);
}
