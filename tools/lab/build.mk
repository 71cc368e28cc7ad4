# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

# What tools/lab/run builds before it boots.
.PHONY: lab-stock lab-madrigal
lab-stock: tools test-tools test-modules
lab-madrigal: lab-stock $(OUT)/ib_core.ko $(OUT)/ib_umad.ko

TEST_PROGRAMS += $(BIN)/profile-mark $(BIN)/profile.so
$(call program,profile-mark,tools/lab/profile/mark.c,,-static)
$(call program,profile.so,tools/lab/profile/plugin.c,,-shared -fPIC)

.PHONY: demo
demo: ## Boot a guest, bring a fabric up with OpenSM on Madrigal, and show it
	$(Q)tools/lab/run --sm -- tools/lab/guest/demo
