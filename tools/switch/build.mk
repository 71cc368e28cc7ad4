# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

PROGRAMS += $(BIN)/madrigal-switch

$(BIN)/madrigal-switch: tools/switch/madrigal-switch
	$(Q)install -D $< $@
