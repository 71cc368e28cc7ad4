// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A QEMU plugin that counts the instructions executed in each translated block
 * between the last start mark and the stop mark after it. Unlike sampling in
 * the guest, it sees code that runs with interrupts off. For one CPU only.
 */
#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mark.h"
#include "qemu.h"

struct block {
	struct block *next;
	uint64_t address;
	uint64_t count;
};

int qemu_plugin_version = 1;

static struct block *blocks;
static bool counting;
static char *path;

static void start(unsigned int cpu, void *data)
{
	for (struct block *block = blocks; block; block = block->next)
		block->count = 0;
	counting = true;
}

static void stop(unsigned int cpu, void *data)
{
	FILE *out;

	if (!counting)
		return;
	counting = false;

	out = fopen(path, "w");
	if (!out)
		err(1, "%s", path);
	for (struct block *block = blocks; block; block = block->next)
		if (block->count)
			fprintf(out, "%016" PRIx64 " ~ %" PRIu64 "\n", block->address,
				block->count);
	if (fclose(out))
		err(1, "%s", path);
}

static void watch_for_mark(struct qemu_plugin_insn *insn)
{
	uint64_t code;

	if (qemu_plugin_insn_size(insn) != sizeof(code))
		return;
	memcpy(&code, qemu_plugin_insn_data(insn), sizeof(code));
	if (code == PROFILE_START || code == PROFILE_STOP)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, code == PROFILE_START ? start : stop,
						       QEMU_PLUGIN_CB_NO_REGS, NULL);
}

static void translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	size_t length = qemu_plugin_tb_n_insns(tb);
	struct block *block = malloc(sizeof(*block));

	if (!block)
		err(1, "profile");
	*block = (struct block){ .next = blocks, .address = qemu_plugin_tb_vaddr(tb) };
	blocks = block;

	qemu_plugin_register_vcpu_tb_exec_inline(tb, QEMU_PLUGIN_INLINE_ADD_U64, &block->count,
						 length);
	for (size_t i = 0; i < length; i++)
		watch_for_mark(qemu_plugin_tb_get_insn(tb, i));
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	if (argc != 1 || sscanf(argv[0], "out=%m[^\n]", &path) != 1) {
		warnx("the profile plugin takes out=FILE");
		return -1;
	}
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return 0;
}
