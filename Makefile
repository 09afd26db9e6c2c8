PYTHON ?= $(or $(shell command -v python$(shell cat .python-version)),python3)
BIN := .venv/bin

.PHONY: demo test lint web benchmark
NODE_MODULES := web/node_modules/.package-lock.json

demo: .venv/has-base
	@$(BIN)/reticent demo

test: .venv/has-test $(NODE_MODULES)
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

lint: .venv/has-lint $(NODE_MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix web run --silent check

web: $(NODE_MODULES)
	npm --prefix web run --silent build

benchmark: .venv/has-benchmark
	$(BIN)/python benchmarks/accuracy.py
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/methods.py
	$(BIN)/python benchmarks/rivals.py
	$(BIN)/python benchmarks/news.py
	$(BIN)/python benchmarks/content.py
	$(BIN)/python benchmarks/exposure.py
	$(BIN)/python benchmarks/anonymity.py
	$(BIN)/python benchmarks/shilling.py
	$(BIN)/python benchmarks/defences.py
	$(BIN)/python benchmarks/audit.py
	$(BIN)/python benchmarks/protocols.py
	PYTHONPATH=tests $(BIN)/python benchmarks/calls.py
	PYTHONPATH=tests $(BIN)/python benchmarks/live.py
	PYTHONPATH=tests $(BIN)/python benchmarks/serving.py
	PYTHONPATH=tests $(BIN)/python benchmarks/browser.py
	PYTHONPATH=tests $(BIN)/python benchmarks/split.py
	PYTHONPATH=tests $(BIN)/python benchmarks/prio3.py
	PYTHONPATH=tests $(BIN)/python benchmarks/two_servers.py
	PYTHONPATH=tests $(BIN)/python benchmarks/soak.py

$(NODE_MODULES): web/package-lock.json
	npm --prefix web ci --silent --ignore-scripts --no-audit

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# The stem names an extra of pyproject.toml, or is "base" for none.
.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.$(if $(filter base,$*),,[$*])'
	@touch $@
