PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-native test-worker test-page test-site lint format peers test-tools

run: .venv/installed
	$(BIN)/tilewave serve

test: lint
	$(BIN)/python scripts/install_test_drivers.py
	$(MAKE) --jobs 3 --keep-going --no-print-directory test-native test-worker test-page test-site

# No part keeps two cores busy, so they run side by side.
test-native:
	$(BIN)/pytest --quiet --ignore tests/browser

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

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Tilewave needs Python 3.11 or newer. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-for-tests: pyproject.toml tests/requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable . --requirement tests/requirements.txt
	@touch $@ .venv/installed

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
