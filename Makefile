PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo studio test test-slow test-cluster lint eval-seed-build eval-scorecard bench docs constraints

demo: .venv/installed
	$(BIN)/greenroom demo

studio: .venv/installed
	$(BIN)/greenroom demo --json > /dev/null
	$(BIN)/greenroom serve --plugin greenroom-demo --open

# Bytecode is always kept, or each process that a test starts would compile the source again.
PYTEST = PYTHONDONTWRITEBYTECODE= \
	$(1) $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile -rfEs

test: .venv/installed-dev
	$(call PYTEST) -m "not slow"

# Browsers, servers, other frameworks' processes, crashes and long runs; see tests/conftest.py.
test-slow: .venv/installed-dev
	$(call PYTEST) -m slow

# Starts a PostgreSQL and a Temporal server. Without them, the other targets skip these tests.
test-cluster: .venv/installed-dev
	$(call PYTEST,$(BIN)/python -m tests.services) tests/cluster tests/store

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

eval-seed-build: .venv/installed
	$(BIN)/greenroom corpus matrix --root examples/eval

eval-scorecard: .venv/installed
	$(BIN)/greenroom corpus variants validate --root examples/eval
	$(BIN)/greenroom corpus variants coverage --root examples/eval
	$(BIN)/greenroom corpus scorecard --root examples/eval --include-variants --out dist/scorecard
	$(BIN)/greenroom report verify dist/scorecard/scorecard.json

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

docs: .venv/installed
	$(BIN)/python -m greenroom.cli.reference > docs/commands.md
	$(BIN)/greenroom plugin schemas > /dev/null

constraints:
	uv pip compile --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--quiet pyproject.toml --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Greenroom needs Python 3.11 or later: make PYTHON=python3.11"; exit 2; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/installed
