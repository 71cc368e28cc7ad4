# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

FABRIC_TESTS := tools/selftests/fabric

TEST_PROGRAMS += $(BIN)/test-join
$(call program,test-join,$(FABRIC_TESTS)/join.c,-libmad -libumad)

# The fuzzers need clang, so they are built only for those who run them.
FUZZED_SOURCES := drivers/infiniband/sw/vfab/spec.c \
	$(addprefix tools/vfab/,generate.c parse.c print.c resolve.c scan.c topology.c)
FUZZER_FLAGS := -I$(FABRIC_TESTS)/fuzz/include -Iinclude -Idrivers/infiniband/sw/vfab -Itools/vfab \
	-fsanitize=fuzzer -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all -O1

$(call program,fuzz-topology,$(FABRIC_TESTS)/fuzz/topology.c $(FUZZED_SOURCES),,$(FUZZER_FLAGS))
$(call program,fuzz-control,$(FABRIC_TESTS)/fuzz/control.c $(FUZZED_SOURCES),,$(FUZZER_FLAGS))
$(BIN)/fuzz-topology $(BIN)/fuzz-control: CC = clang
