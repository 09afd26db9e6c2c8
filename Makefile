PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark

demo: .venv/has-base
	@$(BIN)/reticent demo

test: .venv/has-test
	$(BIN)/pytest

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/has-benchmark
	$(BIN)/python benchmarks/accuracy.py
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/news.py
	$(BIN)/python benchmarks/content.py
	PYTHONPATH=tests $(BIN)/python benchmarks/live.py
	PYTHONPATH=tests $(BIN)/python benchmarks/serving.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# The stem names an extra of pyproject.toml, or is "base" for none.
.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.$(if $(filter base,$*),,[$*])'
	@touch $@
