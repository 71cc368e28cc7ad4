# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The kernel modules. Each directory is staged under $(OUT)/obj as symbolic
# links and built there by a kbuild run of its own, so a directory in which
# nothing changed costs nothing, and only the core sees the core's new exports.

# KERNEL names one of the lab's kernels in place of an installed one.
ifeq ($(origin KERNEL),command line)
LAB_KERNEL := $(shell tools/lab/fetch kernel $(KERNEL))
$(if $(LAB_KERNEL),,$(error could not get the lab kernel $(KERNEL)))
KDIR := $(LAB_KERNEL)/headers
KSRC := $(LAB_KERNEL)/source
endif

ifdef KDIR
KVER ?= $(or $(shell cut -sd'"' -f2 $(KDIR)/include/generated/utsrelease.h 2>/dev/null),unknown)
endif
KVER ?= $(shell uname -r)
KVER := $(KVER)
OUT := $(BUILD)/$(KVER)

# A build remembers KDIR and KSRC, so "sudo make install" need not repeat them.
REMEMBERED := $(file <$(OUT)/target)
ifneq ($(REMEMBERED),)
KDIR ?= $(word 1,$(REMEMBERED))
KSRC ?= $(word 2,$(REMEMBERED))
endif
KDIR ?= /lib/modules/$(KVER)/build
KSRC ?= /usr/src/linux-source-$(shell cut -d. -f1,2 <<<'$(KVER)').tar.xz

CORE := drivers/infiniband/core
VFAB := drivers/infiniband/sw/vfab
TEST_MODULE_DIRS := $(patsubst %/Kbuild,%,\
	$(shell find $(wildcard kunit tools Documentation examples) -name Kbuild))
MODULES := $(addprefix $(OUT)/,ib_core.ko ib_umad.ko ib_vfab.ko)
SHARED_HEADERS := $(shell find include -name '*.h')

# BTF would need pahole and the kernel's vmlinux, and no module depends on it.
KBUILD = $(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) -C $(KDIR) \
	M=$(abspath $(@D)) MADRIGAL=$(CURDIR) CONFIG_DEBUG_INFO_BTF_MODULES=
DIR_CPPFLAGS := $(addprefix -I$(CURDIR),/include /include/uapi /) -include $(CURDIR)/include/compat.h
STAGE_DIR = mkdir -p $(@D) && find $(@D) -xtype l -delete && cp -rsf $(CURDIR)/$*/. $(@D)
KBUILD_DIR = $(KBUILD) KCPPFLAGS='$(DIR_CPPFLAGS)' KBUILD_EXTRA_SYMBOLS='$(abspath \
	$(filter-out $(@D)/%,$(wildcard $(OUT)/obj/$(VFAB)/Module.symvers)))'

.PHONY: modules test-modules check-kernel
modules: $(MODULES) ## Build only the modules, into build/<release>
test-modules: $(patsubst %,$(OUT)/obj/%/.built,$(wildcard $(VFAB)) $(TEST_MODULE_DIRS))

check-kernel:
	$(Q)tools/build/check-kernel '$(KVER)' '$(KDIR)'

# Rewritten only when the target changes, which starts its objects afresh.
$(OUT)/target: check-kernel
	$(Q)target=$$(realpath -m '$(KDIR)' '$(KSRC)'; stat -Lc %Y '$(KDIR)/Module.symvers' '$(KSRC)' 2>&1); \
	[[ -e $@ && $$target == "$$(<$@)" ]] || { rm -rf $(OUT); mkdir -p $(OUT); echo "$$target" >$@; }

$(OUT)/stock/Makefile: $(OUT)/target
	$(Q)tools/build/get-source '$(KVER)' '$(KDIR)' '$(KSRC)' $(@D)

$(OUT)/obj/$(CORE)/.built: $(OUT)/stock/Makefile Kbuild VERSION $(wildcard $(CORE)/*) $(SHARED_HEADERS)
	$(Q)tools/build/stage-core $(OUT)/stock $(@D)
	+$(Q)$(KBUILD) modules
	$(Q)tools/build/check-exports '$(KDIR)/Module.symvers' $(@D)/Module.symvers
	@touch $@

# Test modules may use the fabric's exports, and include any file of the tree.
$(TEST_MODULE_DIRS:%=$(OUT)/obj/%/.built): $(patsubst %,$(OUT)/obj/%/.built,$(wildcard $(VFAB)))
$(OUT)/obj/kunit/.built: $(wildcard $(CORE)/*)

.SECONDEXPANSION:
$(OUT)/obj/%/.built: $(OUT)/target $$(shell find $$*) $(SHARED_HEADERS)
	$(Q)$(STAGE_DIR)
	+$(Q)$(KBUILD_DIR) modules
	@touch $@

$(OUT)/ib_core.ko $(OUT)/ib_umad.ko: $(OUT)/obj/$(CORE)/.built
$(OUT)/ib_vfab.ko: $(OUT)/obj/$(VFAB)/.built
$(MODULES):
	$(Q)objcopy --strip-debug $(<D)/$(@F) $@

# For tools/build/lint: compile our own objects with every warning and sparse.
LINT_FLAGS := W=1 C=2 CF=-D__CHECK_ENDIAN__ KCFLAGS=-Werror
-include $(CORE)/Kbuild.objs

$(OUT)/lint/$(CORE)/check: $(OUT)/stock/Makefile
	$(Q)tools/build/stage-core $(OUT)/stock $(@D)
	+$(Q)$(KBUILD) $(LINT_FLAGS) $(mad-objs) $(umad-objs)

$(OUT)/lint/%/check: $(OUT)/target
	$(Q)$(STAGE_DIR)
	+$(Q)$(KBUILD_DIR) $(LINT_FLAGS) ./

lint-module/%: $(OUT)/lint/%/check ;
