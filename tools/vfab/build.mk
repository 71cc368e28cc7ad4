# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

PROGRAMS += $(BIN)/vfab
$(call program,vfab,$(wildcard tools/vfab/*.c))

$(call madtest,test-fabric,$(wildcard tools/selftests/fabric/cases/*.c))
