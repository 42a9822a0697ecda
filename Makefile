PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Python compiles the few modules that are used faster than pip compiles them all.
INSTALL := $(BIN)/pip install --quiet --no-compile --editable
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint docs

demo: $(VENV)/.base  ## Train a diagram on the breast cancer data and draw it.
	@mkdir -p build
	$(BIN)/oddmodels fit breast-cancer --time-limit 10 --output build/demo.json --plot build/demo.png

test: $(VENV)/.test
	$(BIN)/pytest -n auto --dist worksteal

test-slow: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist worksteal -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.dev
	$(BIN)/mkdocs build --strict

$(VENV)/.base: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	@touch $@

$(VENV)/.test: $(VENV)/.base
	$(INSTALL) ".[test]"
	@touch $@

$(VENV)/.dev: $(VENV)/.test
	$(INSTALL) ".[dev,scip,gurobi,explorer,distributed,examples]"
	@touch $@
