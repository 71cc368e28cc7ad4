# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# ib_core.ko and ib_umad.ko. This file is read in the directory that
# tools/build/stage-core fills with the target kernel's RDMA core and our files.

include $(src)/Makefile.stock
include $(src)/Kbuild.objs

obj-m := ib_core.o ib_umad.o
ib_core-y := $(filter-out mad.o mad_rmpp.o smi.o agent.o,$(ib_core-y)) $(mad-objs) version.o
ib_umad-y := $(umad-objs)
CFLAGS_version.o := -DMADRIGAL_VERSION='"$(file <$(MADRIGAL)/VERSION)"'

# Our trace headers have the names of the kernel's, so ours must be found first.
LINUXINCLUDE := -I$(MADRIGAL)/include $(LINUXINCLUDE)

define own-object
CFLAGS_$(1) += -I$(src) -include $(MADRIGAL)/include/compat.h
GCOV_PROFILE_$(1) := y
KCOV_INSTRUMENT_$(1) := y
endef
$(foreach object,$(mad-objs) $(umad-objs),$(eval $(call own-object,$(object))))
