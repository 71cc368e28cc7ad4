# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

TEST_PROGRAMS += $(BIN)/madbench
$(call program,madbench,$(wildcard tools/bench/madbench/*.c),-libumad,-pthread)

.PHONY: bench
bench: ## Measure Madrigal beside the stock layer [BENCH=--help]
	$(Q)set -f; tools/bench/run $(BENCH)
