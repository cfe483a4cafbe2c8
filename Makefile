PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
READY := .venv/.installed

.PHONY: bench test lint demo dev docs lock

test: lint
	$(BIN)/pytest -n auto --dist worksteal $(PYTEST_ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python docs/make_reference.py

demo: $(READY)
	$(BIN)/schemagate demo demo

dev: $(READY)
	$(BIN)/schemagate -C $(if $(wildcard demo/schemagate.yaml),demo,.) dev

bench: $(READY) .peers/.installed .bench/0.1.0
	$(BIN)/python -m compileall -q schemagate_dagster
	$(BIN)/python -m benchmarks.speed $(BENCH_ARGS)

# Release 0.1.0 runs beside today's code, so that a slower machine cannot hide a slower product.
.bench/0.1.0: | $(READY)
	git cat-file -e ea56567
	mkdir -p $@
	git archive ea56567 schemagate_dagster | tar -x -C $@
	$(BIN)/python -m compileall -q $@

# Other tools get a venv of their own, with the same DuckDB, pandas and pandera as ours.
.peers/.installed: $(UV) benchmarks/speed/peers.txt requirements.lock
	$(PYTHON) -m venv --without-pip .peers
	$(UV) pip install --quiet --python .peers/bin/python --compile-bytecode -c requirements.lock -r benchmarks/speed/peers.txt
	touch $@

lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra all --group dev pyproject.toml -o requirements.lock

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

$(READY): $(UV) requirements.lock pyproject.toml
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	$(BIN)/python -m compileall -q schemagate_dagster
	touch $@
