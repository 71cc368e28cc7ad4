# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

PROGRAMS += $(BIN)/madcheck
$(call program,madcheck,tools/madcheck/madcheck.c,-libumad)
