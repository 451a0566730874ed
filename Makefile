PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test lint benchmarks

run: .venv/for-running
	$(BIN)/whichmetric $(OPTIONS)

# A third process works while another waits for a browser. Each has one thread, since idle ones spin.
test: .venv/for-developing
	$(BIN)/python -m compileall -q elicitation metrics
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=3 --dist=loadgroup --no-loadscope-reorder

lint: .venv/for-developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/for-developing
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/for-running: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/for-developing: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
