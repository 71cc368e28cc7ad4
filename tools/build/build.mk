# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

.PHONY: lint
lint: ## Run checkpatch, sparse, W=1, shellcheck, ruff and mypy [FILES=paths]
	$(Q)tools/build/lint $(FILES)
