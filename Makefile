PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
READY := .venv/.installed

.PHONY: test lint demo dev lock

test: lint
	$(BIN)/pytest -n auto $(PYTEST_ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: $(READY)
	$(BIN)/schemagate demo demo

dev: $(READY)
	$(BIN)/schemagate -C $(if $(wildcard demo/schemagate.yaml),demo,.) dev

lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra all --group dev pyproject.toml -o requirements.lock

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

$(READY): $(UV) requirements.lock pyproject.toml
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	touch $@
