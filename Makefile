# `make run ARGS="--port 9000"` passes options to `toolledger serve`.
PYTHON ?= python3
BIN := .venv/bin
NPM := $(BIN)/python scripts/npm.py
# One more process than cores, as tests spend part of their time waiting for servers.
PYTEST = $(BIN)/python -m pytest --numprocesses $$(($$(getconf _NPROCESSORS_ONLN) + 1)) --maxprocesses 6 --dist loadfile

# A virtual environment holds its own path, so a checkout that has moved is installed again.
PACKAGES := .venv/installed-$(firstword $(shell pwd -P | cksum))
MODULES := frontend/node_modules/.installed
CONSOLE := backend/toolledger/console/index.html
CONSOLE_SOURCES := schema.graphql $(shell find frontend/src -not -name '*.d.ts') $(wildcard frontend/*.*)

# The tests start hundreds of processes, and each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install run test test-all test-clients lint browser lock
.NOTPARALLEL:

install: $(PACKAGES) $(CONSOLE)

run: install
	@exec $(BIN)/toolledger serve $(ARGS)

# Servers time out when the parallel run starves them, so what fails is run once more, alone.
test: CHOICE := -m "not slow"
test test-all: lint browser
	$(NPM) test
	$(PYTEST) $(CHOICE) tests || $(BIN)/python -m pytest $(CHOICE) tests --last-failed
	$(PYTEST) $(CHOICE) e2e || $(BIN)/python -m pytest $(CHOICE) e2e --last-failed --tracing retain-on-failure

# The newest real clients, against mocks on loopback. `make test-clients ARGS="-k codex"` runs a part.
test-clients: $(PACKAGES)
	$(BIN)/python -m live.install
	$(BIN)/python -m pytest live $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run lint
	$(NPM) run typecheck

browser: $(PACKAGES)
	@if command -v chromium > /dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then \
		apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium fonts-liberation; \
	else $(BIN)/playwright install chromium; fi

# Run it after a change to the dependencies in pyproject.toml. It keeps the pins that still fit.
lock: $(PACKAGES)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev pyproject.toml --output-file requirements.lock

$(PACKAGES): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"toolledger needs Python 3.11 or later; name one with: make PYTHON=python3.13")'
	@echo "Installing Python packages into .venv"
	@test -e $@ || $(PYTHON) -m venv $(if $(wildcard .venv/installed-*),--clear) .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock uv
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --constraints requirements.lock --editable . --group dev
	@touch $@

$(MODULES): frontend/package-lock.json | $(PACKAGES)
	@echo "Installing the console's packages"
	@$(NPM) ci --no-audit --no-fund --loglevel error
	@touch $@

$(CONSOLE): $(MODULES) $(CONSOLE_SOURCES)
	@echo "Building the console"
	@$(NPM) run --silent build -- --logLevel warn
