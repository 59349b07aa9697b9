# Each target makes its own environment in .venv, the C compiler included.
PYTHON ?= python3
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
else
BIN := .venv/bin
endif

.PHONY: demo test lint

demo: .venv/demo.done
	@echo "examples/clay.csv is SYNTHETIC: this model is a demonstration, not for design."
	$(BIN)/shearcast build examples/clay.csv --target su --group Site --recipe ssa-xgboost --name su -o out

test: .venv/test.done
	$(BIN)/python -m pytest -n auto

lint: .venv/test.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/demo.done: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e ".[compiler]"
	@echo done > $@

.venv/test.done: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e ".[compiler,dev]"
	@echo done > $@
