# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

.PHONY: test test-all coverage test-packages
test test-all coverage: test-packages
test-packages:
	$(Q)tools/lab/fetch host host test

test: ## Run the tests in QEMU guests [T=regex of names and options]
	$(Q)tools/selftests/run $(if $(T),'$(T)')

test-all: ## The same with the slow tests: installing, packages, the latest kernel
	$(Q)tools/selftests/run --all $(if $(T),'$(T)')

coverage: T ?= ^(umad|drivers|kunit|madctl|clients)/
coverage: ## Run the suites on the debug kernel, and report the lines they reach [T=regex]
	$(Q)rm -rf $(BUILD)/coverage
	$(Q)tools/selftests/run --all --coverage $(BUILD)/coverage '$(T)'
	$(Q)tools/selftests/coverage $(BUILD)/coverage
