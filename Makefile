PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
VENV ?= .venv
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := $(VENV)/$(SCRIPTS)
LOWEST := $(VENV)/lowest
NATIVE := $(wildcard oddmodels/native/src/*.cpp oddmodels/native/src/*/*)
# Python compiles the few modules that are used faster than pip compiles them all.
INSTALL := $(BIN)/pip install --quiet --no-compile --editable
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-native test-lowest lint lint-native docs

demo: $(VENV)/.base  ## Prove what it costs to miss no malignant tumour, and draw the diagrams.
	$(BIN)/python examples/demo.py

test: $(VENV)/.test
	$(BIN)/pytest -n auto --dist worksteal

test-slow: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist worksteal -m slow

test-native: $(VENV)/.dev  ## The C++ on each instruction set, and under the sanitizers.
	.ci/native $(abspath $(BIN))/python

test-lowest: $(VENV)/.lowest  ## The quick tests, on the oldest versions that setup.cfg allows.
	$(LOWEST)/$(SCRIPTS)/pytest -n auto --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-native: $(VENV)/.dev
	clang-format-16 --dry-run --Werror $(NATIVE)
	$(BIN)/python -m build_support.native --tidy clang-tidy-16

docs: $(VENV)/.dev
	$(BIN)/mkdocs build --strict

$(VENV)/.base: setup.cfg $(NATIVE)
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	@touch $@

$(VENV)/.test: $(VENV)/.base
	$(INSTALL) ".[test]"
	@touch $@

$(VENV)/.dev: $(VENV)/.test
	$(INSTALL) ".[dev,scip,gurobi,cplex,xpress,explorer,distributed,examples]"
	@touch $@

$(VENV)/.lowest: setup.cfg
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/$(SCRIPTS)/pip install --quiet uv
	$(LOWEST)/$(SCRIPTS)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--editable ".[test,scip,cplex,explorer]"
	@# The free licences in old builds of these two have expired.
	$(LOWEST)/$(SCRIPTS)/uv pip install --quiet --python $(LOWEST) gurobipy xpress
	@touch $@
