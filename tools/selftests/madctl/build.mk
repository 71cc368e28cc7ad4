# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

$(call madtest,test-drops,tools/selftests/madctl/drops.c)
