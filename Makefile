PYTHON ?= python3
OTHER ?= python3.13
VENV := .venv
BIN := $(VENV)/bin
SOURCE := agents capsule cli constraints hosts memory purge records schemas store sync trust web
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
EDITABLE := $(PIP) install --config-settings editable_mode=strict --no-build-isolation --no-compile

# Tests start hundreds of processes, each of which would otherwise compile what it imports.
unexport PYTHONDONTWRITEBYTECODE

# A strict editable install links each file, so it is made again when the list of files changes.
FILES := $(shell find $(SOURCE) -type f -not -path '*/__pycache__/*' | sort | cksum | cut -d' ' -f1)
LINKED := $(VENV)/linked-$(FILES)

PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal
# Together these would take `make test` past five minutes on a slow machine.
SLOW := tests/test_docs.py tests/examples tests/store/ledger/test_kills.py tests/store/ledger/test_concurrency.py \
	tests/store/format/test_releases.py tests/trust/test_refusals.py tests/trust/test_revoking.py \
	tests/web/test_browser.py tests/agents/graph/test_run.py \
	tests/agents/command/test_grants.py tests/memory/search/test_recall.py

.PHONY: demo test test-slow test-hosts test-windows test-pythons soak bench reference lint format setup clean

demo: $(LINKED)
	$(BIN)/t2a demo

test: $(VENV)/test $(LINKED)
	$(PYTEST) $(addprefix --ignore=,$(SLOW))

test-slow: $(VENV)/test $(LINKED)
	$(PYTEST) $(SLOW)

# Installs Claude Code, Codex and Gemini CLI from npm, and runs them against a scripted model. Linux only.
test-hosts: $(VENV)/test $(LINKED)
	tests/hosts/real/run build/hosts $(PYTEST) tests/hosts/real

# The store, memory, hook and install tests on a Windows Python under Wine. Debian or Ubuntu on x86-64, with micromamba.
test-windows: $(VENV)/ready
	PYTHON=$(BIN)/python tests/windows/run build/windows -q -n 2 --dist worksteal @tests/windows/selection.txt

# Validity must not depend on the interpreter. OTHER is a Python with another version of Unicode.
test-pythons: $(VENV)/test $(LINKED)
	$(OTHER) -m venv --clear $(VENV)/other
	$(VENV)/other/bin/python -m pip --quiet --disable-pip-version-check install . hypothesis pytest setuptools
	OTHER_PYTHON=$(abspath $(BIN)/python) $(VENV)/other/bin/pytest -q tests/store/format

soak: setup
	$(BIN)/pytest -q -m soak --durations=0 --durations-min=5 -o junit_logging=all -o junit_log_passing_tests=false \
		--junitxml=build/soak/$(shell date +%Y%m%d-%H%M%S).xml

bench: $(VENV)/bench $(LINKED)
	$(BIN)/python benchmarks/bench.py $(ONLY)

reference: setup
	$(BIN)/python tests/support/reference.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: setup
	$(BIN)/ruff check --fix --exit-zero --quiet .
	$(BIN)/ruff format .

setup: $(VENV)/dev $(LINKED)

clean:
	rm -rf $(VENV) build dist *.egg-info

$(VENV)/ready:
	$(PYTHON) -m venv $(VENV)
	$(PIP) install 'setuptools>=77'
	touch $@

$(VENV)/test $(VENV)/dev $(VENV)/bench: pyproject.toml | $(VENV)/ready
	$(EDITABLE) -e '.[$(@F)]'
	touch $@

$(LINKED): pyproject.toml | $(VENV)/ready
	$(EDITABLE) -e .
	rm -f $(VENV)/linked-*
	touch $@
