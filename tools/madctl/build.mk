# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

PROGRAMS += $(BIN)/madctl
$(call program,madctl,$(wildcard tools/madctl/*.c),-lmnl -ljson-c -lpcap -libumad)
