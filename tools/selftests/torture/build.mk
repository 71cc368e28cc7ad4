# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

$(call madtest,test-torture,$(wildcard tools/selftests/torture/*.c))

.PHONY: torture
torture: ## Races, faults and storms on the debug kernel [DURATION=1800 SEED=1 STACK=stock]
	tools/lab/run --kernel debug --stack $(or $(STACK),madrigal) --timeout 900 -- \
		env MADTEST_SEED=$(or $(SEED),1) tools/selftests/torture/long $(or $(DURATION),1800)
