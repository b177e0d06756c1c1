PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make lock" pyproject.toml
TESTS ?= tests

.PHONY: run test lint install lock

run: install
	$(BIN)/secondkey demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	SECONDKEY_HOME=.mypy_cache/home $(BIN)/mypy
	cd client && ../$(BIN)/mypy --strict secondkey_client
	$(BIN)/lint-imports

install: .venv/installed

lock: $(BIN)/uv
	$(COMPILE) -o requirements.txt
	$(COMPILE) --extra dev -c requirements.txt -o requirements-dev.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/uv
	$(INSTALL) --compile-bytecode -r requirements.txt -e .
	touch $@

.venv/installed-dev: requirements-dev.txt client/pyproject.toml .venv/installed
	$(INSTALL) --compile-bytecode -r requirements-dev.txt -e client
	touch $@
