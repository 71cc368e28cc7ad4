# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

PREFIX ?= /usr/local
MODULE_DIR := updates/madrigal
# kmod reads only a few directories, so this one does not follow PREFIX.
MODPROBE_CONF := /etc/modprobe.d/madrigal.conf

MAN_PAGES := $(wildcard tools/*/*.8)
COMPLETIONS := $(wildcard tools/*/*.bash)
BIN_DIR = $(DESTDIR)$(PREFIX)/bin
MAN_DIR = $(DESTDIR)$(PREFIX)/share/man/man8
COMPLETION_DIR = $(DESTDIR)$(PREFIX)/share/bash-completion/completions
REFRESH = $(if $(DESTDIR),:,tools/packaging/refresh-modules)

.PHONY: install install-modules install-tools uninstall deb
install: install-modules install-tools ## Install modules and tools [PREFIX=/usr/local DESTDIR=]
	@echo "Madrigal is installed for Linux $(KVER) and loads at the next boot."
	@echo "To start it now: madrigal-switch madrigal"

# The tools are built first, so that a failure there installs nothing.
install-modules: modules tools
	install -Dm644 -t '$(DESTDIR)/lib/modules/$(KVER)/$(MODULE_DIR)' $(MODULES)
	install -Dm644 tools/packaging/modprobe.conf '$(DESTDIR)$(MODPROBE_CONF)'
	$(Q)$(REFRESH) '$(KVER)'

install-tools: tools
	install -D -t '$(BIN_DIR)' $(PROGRAMS)
	install -Dm644 -t '$(MAN_DIR)' $(MAN_PAGES)
	$(Q)for file in $(COMPLETIONS); do \
		install -Dm644 $$file '$(COMPLETION_DIR)'/$$(basename $$file .bash) || exit; \
	done

uninstall: ## Remove what "make install" put there, for every kernel
	$(Q)rm -fv '$(DESTDIR)$(MODPROBE_CONF)' \
		$(addprefix '$(BIN_DIR)'/,$(notdir $(PROGRAMS))) \
		$(addprefix '$(MAN_DIR)'/,$(notdir $(MAN_PAGES))) \
		$(addprefix '$(COMPLETION_DIR)'/,$(notdir $(COMPLETIONS:.bash=)))
	$(Q)for dir in '$(DESTDIR)'/lib/modules/*/$(MODULE_DIR); do \
		[[ -d $$dir ]] || continue; \
		rm -rv "$$dir" && rmdir --ignore-fail-on-non-empty "$${dir%/*}" && \
			$(REFRESH) "$$(basename "$${dir%/$(MODULE_DIR)}")" || exit; \
	done
	@if [[ -z '$(DESTDIR)' ]] && grep -qs ^madrigal /sys/module/ib_core/version; then \
		echo "Madrigal runs until the next boot, or: tools/switch/madrigal-switch stock"; \
	fi

deb: ## Build the Debian packages madrigal-dkms and madrigal-tools into build/
	$(Q)tools/lab/fetch host deb
	$(Q)tools/packaging/make-deb $(BUILD)
