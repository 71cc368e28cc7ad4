# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# fuzz-layer: the files of the MAD layer as they are, in a program for the host.
# They are compiled against the headers of User Mode Linux, and linked with the
# kernel's own data structures, from the source of the lab's kernel.

FUZZ_DIR := tools/selftests/fuzz/host
FUZZ_OUT := $(BUILD)/fuzz-layer
FUZZ_LINUX := $(FUZZ_OUT)/linux
FUZZ_UM := $(FUZZ_OUT)/um

# Other flags or another copy of the layer get an object directory of their own.
FUZZ_OBJ ?= $(FUZZ_OUT)/obj
FUZZ_CORE ?= $(CORE)
FUZZ_PROGRAM ?= $(BIN)/fuzz-layer

FUZZ_OBJECTS := $(addprefix $(FUZZ_OBJ)/,\
	$(addprefix core/,$(filter-out mad_netlink.o mad_capture.o,$(mad-objs) $(umad-objs))) \
	$(addprefix lib/,$(addsuffix .o,bitmap find_bit hweight idr list_debug llist \
		radix-tree rbtree refcount timerqueue xarray)) \
	$(patsubst $(FUZZ_DIR)/%.c,%.o,$(wildcard $(FUZZ_DIR)/*.c)))

FUZZ_INCLUDES := -Iinclude -Iinclude/uapi $(addprefix -isystem ,\
	$(foreach dir,arch/um/include include arch/x86/um arch/x86/include,\
		$(FUZZ_LINUX)/$(dir) $(FUZZ_LINUX)/$(dir)/uapi $(FUZZ_LINUX)/$(dir)/shared \
		$(FUZZ_UM)/$(dir) $(FUZZ_UM)/$(dir)/generated $(FUZZ_UM)/$(dir)/generated/uapi) \
	$(FUZZ_LINUX)/arch/um/include/shared/skas $(FUZZ_LINUX)/$(CORE))

# The kernel relies on unaligned access, which is therefore not checked.
FUZZ_SANITIZE := -fsanitize=address,undefined -fno-sanitize=alignment -fno-sanitize-recover=all
FUZZ_CC := clang -std=gnu11 -nostdinc -O2 -g1 -Wall -Wno-pointer-sign -funsigned-char \
	-fno-strict-aliasing -fno-omit-frame-pointer -ftrivial-auto-var-init=pattern \
	-ffunction-sections -D__KERNEL__ -D__arch_um__ -DMODULE -DKBUILD_MODNAME='"ib_core"' \
	-DCONFIG_INFINIBAND_VIRT_DMA $(FUZZ_INCLUDES) $(FUZZ_SANITIZE) -MMD -MP

# Only the layer gives feedback. Tracing its comparisons costs more than it finds.
FUZZ_FEEDBACK ?= -fsanitize-coverage=inline-8bit-counters,pc-table

$(FUZZ_UM)/.prepared: $(FUZZ_DIR)/um.config
	$(SAY) "  PREPARE $(FUZZ_UM)"
	$(Q)mkdir -p $(@D) && kernel=$$(tools/lab/fetch kernel 6.12) && ln -sfn $$kernel/source $(FUZZ_LINUX)
	$(Q)MAKEFLAGS= make -sj$$(nproc) -C $(FUZZ_LINUX)/ O=$(abspath $(@D)) ARCH=um CC=clang \
		KCONFIG_ALLCONFIG=$(abspath $<) allnoconfig prepare
	@touch $@

$(FUZZ_OBJ)/prelude.pch: $(FUZZ_DIR)/prelude.h $(FUZZ_DIR)/build.mk $(FUZZ_UM)/.prepared
	@mkdir -p $(@D)/core $(@D)/lib
	$(Q)$(FUZZ_CC) -x c-header -o $@ $<

define fuzz-compile
$(SAY) "  CC      $@"
$(Q)$(FUZZ_CC) -include-pch $(FUZZ_OBJ)/prelude.pch -c -o $@ $(1)
endef

$(FUZZ_OBJ)/core/%.o: $(FUZZ_CORE)/%.c $(FUZZ_OBJ)/prelude.pch
	$(call fuzz-compile,-I$(FUZZ_CORE) $(FUZZ_FEEDBACK) $<)
$(FUZZ_OBJ)/lib/%.o: $(FUZZ_OBJ)/prelude.pch
	$(call fuzz-compile,-fno-sanitize=undefined $(FUZZ_LINUX)/lib/$*.c)
$(FUZZ_OBJ)/%.o: $(FUZZ_DIR)/%.c $(FUZZ_OBJ)/prelude.pch
	$(call fuzz-compile,$<)
-include $(FUZZ_OBJECTS:.o=.d) $(FUZZ_OBJ)/prelude.d

$(FUZZ_PROGRAM): $(FUZZ_OBJECTS)
	$(SAY) "  LD      $@"
	@mkdir -p $(@D)
	$(Q)clang -fsanitize=fuzzer $(FUZZ_SANITIZE) $(FUZZ_FEEDBACK) -Wl,--gc-sections -o $@ $^

FUZZ_RUNS = $(or $(RUNS),10000000)
FUZZ_ENV = RUNS=$(FUZZ_RUNS) SEED=$(SEED)

.PHONY: fuzz fuzz-layer fuzz-fabric fuzz-guest fuzz-coverage
fuzz: fuzz-layer fuzz-fabric fuzz-guest ## Run every fuzzer [RUNS=10000000 SEED=1]

fuzz-layer:
	$(Q)$(FUZZ_ENV) CORPUS=$(FUZZ_OUT)/corpus tools/selftests/fuzz/host.test

fuzz-fabric:
	$(Q)$(FUZZ_ENV) tools/selftests/fabric/fuzz.test

# This one takes ten thousand times as long for an input.
fuzz-guest:
	$(Q)tools/lab/run --kernel debug -- \
		env MADTEST_RUNS=$$(($(FUZZ_RUNS) / 10000)) MADTEST_SEED=$(or $(SEED),1) test-fuzz

fuzz-coverage: ## Report the lines of the MAD layer that "make fuzz" has reached (needs llvm)
	$(Q)$(MAKE) -s $(FUZZ_OUT)/counter FUZZ_PROGRAM=$(FUZZ_OUT)/counter FUZZ_OBJ=$(FUZZ_OUT)/counted \
		FUZZ_FEEDBACK='$(FUZZ_FEEDBACK) -fprofile-instr-generate -fcoverage-mapping'
	$(Q)cd $(FUZZ_OUT) && ./counter -runs=0 corpus 2>&1 | tail -n2 && \
		llvm-profdata merge -o default.profdata default.profraw
	$(Q)set -- $(FUZZ_OUT)/counter -instr-profile=$(FUZZ_OUT)/default.profdata $(CORE)/*.c; \
		llvm-cov show "$$@" >$(FUZZ_OUT)/lines.txt && llvm-cov report "$$@" | \
		awk '$$8 ~ /^[0-9]/ { printf "%-20s %5d lines %8s\n", $$1, $$8, $$10 }'
	@echo "$(FUZZ_OUT)/lines.txt has the count for each line."
