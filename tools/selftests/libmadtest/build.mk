# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# $(call madtest,NAME,SOURCES,LIBRARIES,FLAGS): a test program with this library.
# Its tables and macros give defaults that a later initializer may replace.

MADTEST_DIR := tools/selftests/libmadtest
MADTEST_FLAGS := -I$(MADTEST_DIR) -pthread -Wno-override-init -Wno-missing-field-initializers

madtest = $(eval TEST_PROGRAMS += $(BIN)/$(1)) \
	$(call program,$(1),$(sort $(2)) $(wildcard $(MADTEST_DIR)/*.c),$(3),$(MADTEST_FLAGS) $(4))

UMAD_TESTS := $(wildcard tools/selftests/umad/*.c)

$(call madtest,test-umad,$(UMAD_TESTS),-lmnl,-DREUSE_FABRIC)
$(call madtest,test-umad32,$(filter-out %/netlink.c,$(UMAD_TESTS)),,-DREUSE_FABRIC -m32 -static)
$(call madtest,test-drivers,$(wildcard tools/selftests/drivers/*.c))
$(call madtest,test-play,tools/selftests/umad/differential/play.c)
LIBFUZZER = $(firstword $(wildcard /usr/lib/llvm-*/lib/clang/*/lib/linux/libclang_rt.fuzzer_no_main-x86_64.a))
$(call madtest,test-fuzz,$(wildcard tools/selftests/fuzz/*.c),$$(LIBFUZZER) -lstdc++ -lm)
