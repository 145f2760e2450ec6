# `make demo` and `make test` each work alone in a fresh clone.
PYTHON ?= python3
BIN := .venv/bin
UV := .venv-tools/uv/bin/uv

.PHONY: demo test test-oldest test-newest lint

demo: .venv/installed
	$(BIN)/python jobs/summarize.py --input examples --output out/demo
	@$(BIN)/python -c "import pyarrow.parquet as pq; \
	[print(f'\n{row[\"id\"]} ({row[\"method\"]})\n{row[\"summary\"]}') \
	for row in pq.read_table('out/demo/summaries').to_pylist()]"

test: .venv/installed-dev
	$(BIN)/python -m pytest $(TESTS)

# The tests that use Ray or torch, at each end of what pyproject.toml allows. The pretend GPU
# imitates the torch of constraints.txt alone. Tests import Ray Train before a session can choose V2.
test-oldest test-newest: TESTS ?= tests/methods tests/decoding tests/nn tests/training --ignore=tests/methods/test_on_a_pretend_gpu.py \
	tests/test_guest.py tests/pipeline/cluster tests/pipeline/train tests/pipeline/summarize/test_on_ray.py
test-oldest: PYTHON = python3.11
test-oldest: RESOLUTION = lowest-direct
test-newest: RESOLUTION = highest
test-oldest test-newest: test-%: | $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) .venv-$*
	$(UV) pip install --quiet --python .venv-$* --resolution $(RESOLUTION) --editable .
	$(UV) pip install --quiet --python .venv-$* --compile-bytecode --editable '.[dev]'
	$(UV) pip list --quiet --python .venv-$* | grep -E '^(ray|torch|numpy|pyarrow|pandas) '
	RAY_TRAIN_V2_ENABLED=1 .venv-$*/bin/python -m pytest $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(UV):
	$(PYTHON) -m venv .venv-tools/uv
	.venv-tools/uv/bin/pip install --quiet uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/installed
