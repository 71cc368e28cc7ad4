# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The front door. "make help" lists the targets: those marked ## here and in
# the fragments included below.

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
SHELL := /bin/bash

BUILD := build
BIN := $(BUILD)/bin
Q := $(if $(V),,@)
SAY := @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),:,echo)

CFLAGS ?= -O2 -g
TOOL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter \
	-Iinclude/uapi $(CPPFLAGS) $(CFLAGS)

.PHONY: all tools test-tools clean help
all: modules tools ## Build the modules and tools [KVER=release KDIR=headers KSRC=source]

# $(call program,NAME,SOURCES,LIBRARIES,FLAGS): the rules for $(BIN)/NAME.
define program-rules
$(BIN)/$(1): $(patsubst %.c,$(BUILD)/obj/$(1)/%.o,$(2))
	$(SAY) "  LD      $$@"
	@mkdir -p $$(@D)
	$(Q)$$(CC) $$(CFLAGS) $(4) $$(LDFLAGS) -o $$@ $$^ $(3)
$(BUILD)/obj/$(1)/%.o: %.c
	$(SAY) "  CC      $$<"
	@mkdir -p $$(@D)
	$(Q)$$(CC) $$(TOOL_CFLAGS) $(4) -MMD -MP -c -o $$@ $$<
-include $(patsubst %.c,$(BUILD)/obj/$(1)/%.d,$(2))
endef
program = $(eval $(call program-rules,$(1),$(2),$(3),$(4)))

include tools/build/modules.mk

# A fragment adds what users install to PROGRAMS, and the rest to TEST_PROGRAMS.
PROGRAMS :=
TEST_PROGRAMS :=
include $(sort $(shell find $(wildcard tools Documentation examples) -name build.mk))

tools: $(PROGRAMS) ## Build only the tools, into build/bin
test-tools: $(TEST_PROGRAMS)

clean: ## Remove build/, but not the lab's cache
	rm -rf $(BUILD)

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 16
