# Each target makes the environment in .venv if it needs to. Only Python and make are required.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench pins

demo: .venv/core
	$(BIN)/earnest demo -o demo

test: .venv/dev
	$(BIN)/python -m pytest -n auto --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/bench
	$(BIN)/python -m benchmarks

pins: .venv/dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

INSTALL = $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
	--constraint constraints.txt --editable

.venv/core: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) .
	touch $@

.venv/dev .venv/bench: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) '.[$(@F)]'
	touch $@
