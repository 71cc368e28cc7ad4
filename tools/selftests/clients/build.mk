# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

TEST_PROGRAMS += $(BIN)/rmpp-echo
$(call program,rmpp-echo,tools/selftests/clients/rmpp-echo.c,-libumad)
