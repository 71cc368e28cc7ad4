// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Any bytes as a topology file.  One that is refused gets a message and a line
 * that exists.  One that is taken is taken by the kernel too, and printing and
 * reading it again changes nothing.
 */
#include <assert.h>
#include <string.h>

#include <linux/slab.h>

#include "spec.h"
#include "topology.h"

static void check_kernel_accepts(const struct topo *topo)
{
	struct vfab_spec spec = {
		.nodes = topo->specs,
		.ports = topo->ports,
		.num_nodes = topo->num_nodes,
		.num_ports = topo->num_ports,
	};

	assert(!vfab_check_spec(&spec));
}

static char *print(const struct topo *topo, void (*printer)(const struct topo *, FILE *))
{
	char *text;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	printer(topo, out);
	fclose(out);
	return text;
}

static void check_round_trip(const struct topo *topo)
{
	char *first = print(topo, topo_print), *scratch = strdup(first), *second;
	struct topo again = TOPO_INIT;
	struct topo_error error;

	assert(topo_parse(&again, scratch, strlen(scratch), &error));
	second = print(&again, topo_print);
	assert(!strcmp(first, second));
	topo_free(&again);
	free(first);
	free(scratch);
	free(second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = memcpy(calloc(size + 1, 1), data, size);
	struct topo topo = TOPO_INIT;
	struct topo_error error = {};

	if (topo_parse(&topo, text, size, &error)) {
		check_kernel_accepts(&topo);
		check_round_trip(&topo);
		free(print(&topo, topo_print_dot));
		if (topo_assign_lids(&topo, (int)(size % 9) - 1))
			check_kernel_accepts(&topo);
	} else {
		assert(error.text[0] && error.line <= size);
	}
	topo_free(&topo);
	free(text);
	return 0;
}
