# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

# What tools/lab/run builds before it boots.
.PHONY: lab-stock lab-madrigal
lab-stock: tools test-tools test-modules
lab-madrigal: lab-stock $(OUT)/ib_core.ko $(OUT)/ib_umad.ko
