PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test quick lint docs cassettes

run: .venv/installed
	$(BIN)/summarize examples/topics.json --model local

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist worksteal

# Leaves out the tests that are marked `slow`.
quick: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist worksteal -m "not slow"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Writes docs/commands.md from --help. The tests fail while it is outdated.
docs: .venv/installed-dev
	$(BIN)/python -m tests.record_commands

# Records the embedded model's replies to the examples again; downloads the model if need be.
cassettes: .venv/installed-dev
	$(BIN)/python -m tests.record_cassettes

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e '.[dev,dask]'
	touch $@ .venv/installed
