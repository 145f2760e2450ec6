# `make demo` and `make test` each work alone in a fresh clone.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/python jobs/summarize.py --input examples --output out/demo
	@$(BIN)/python -c "import pyarrow.parquet as pq; \
	[print(f'\n{row[\"id\"]} ({row[\"method\"]})\n{row[\"summary\"]}') \
	for row in pq.read_table('out/demo/summaries').to_pylist()]"

test: .venv/installed-dev
	$(BIN)/python -m pytest $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/installed
