/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The commands of vfab.  They and their helpers exit with a message on any error. */
#ifndef VFAB_VFAB_H
#define VFAB_VFAB_H

#include "topology.h"

#define EXIT_USAGE	2

/* Each takes its own name as argv[0]. */
void cmd_load(int argc, char **argv);
void cmd_unload(int argc, char **argv);
void cmd_gen(int argc, char **argv);
void cmd_dump(int argc, char **argv);
void cmd_dot(int argc, char **argv);
void cmd_list(int argc, char **argv);
void cmd_add(int argc, char **argv);
void cmd_remove(int argc, char **argv);
void cmd_set(int argc, char **argv);
void cmd_stats(int argc, char **argv);
void cmd_break_qp(int argc, char **argv);
void cmd_trap(int argc, char **argv);
void cmd_link(int argc, char **argv);
void cmd_node(int argc, char **argv);
void cmd_counter(int argc, char **argv);

/* main.c */
_Noreturn void usage_error(void);

/* kernel.c */
int control(unsigned long request, void *arg);
void read_running(struct topo *topo);

/* words.c */
extern const char *const node_states[];
uint32_t parse_number(const char *what, const char *text, uint32_t min, uint32_t max);
unsigned int parse_word(const char *what, const char *text, const char *const *words);
char *split_setting(char *setting);
unsigned int parse_option(char *setting, uint32_t *value);
void print_options(const uint32_t *options);

#endif
