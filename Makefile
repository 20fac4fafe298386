PYTHON ?= python3
BIN := .venv/bin
SIDE_BY_SIDE := --jobs --keep-going --no-print-directory
ALIGNING := tests/alignment tests/bench tests/similarity

# Modules are compiled when first imported, not when installed, and the bytecode is kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-native test-worker test-page test-site lint format peers
.PHONY: test-native-align test-native-rest test-tools test-drivers test-caches

run: .venv/installed
	$(BIN)/tilewave serve

# No step keeps two cores busy, so they run side by side.
test:
	$(MAKE) $(SIDE_BY_SIDE) test-drivers test-caches lint
	$(MAKE) $(SIDE_BY_SIDE) test-native test-worker test-page test-site

test-native: test-native-align test-native-rest

test-native-align:
	$(BIN)/pytest --quiet $(ALIGNING)

test-native-rest:
	$(BIN)/pytest --quiet $(addprefix --ignore ,tests/browser $(ALIGNING))

test-worker:
	$(BIN)/pytest --quiet tests/browser -m worker

test-page:
	$(BIN)/pytest --quiet tests/browser -m "not worker" --ignore tests/browser/site

test-site:
	$(BIN)/pytest --quiet tests/browser/site -m "not worker"

lint: test-tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	node_modules/.bin/biome ci --error-on-warnings

format: test-tools
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	node_modules/.bin/biome check --write

peers: test-tools
	$(BIN)/python tests/peers $(ARGS)

test-tools: .venv/installed-for-tests node_modules/.package-lock.json

test-drivers: .venv/installed-for-tests
	$(BIN)/python scripts/install_test_drivers.py

# Otherwise every part would fetch and compile the same files at the same time.
test-caches: .venv/installed-for-tests
	$(BIN)/tilewave build build/site
	$(BIN)/python -c "import scanpy"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Tilewave needs Python 3.11 or newer. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-for-tests: pyproject.toml tests/requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable . --requirement tests/requirements.txt
	@touch $@ .venv/installed

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
