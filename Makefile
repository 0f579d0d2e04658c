PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
OLDEST := .venv/oldest
TESTS ?= tests

.PHONY: demo test test-oldest lint

demo: .venv/.installed
	$(BIN)/fairpromote evaluate policies/company.yaml --report demo.html

test: .venv/.installed-test
	$(BIN)/python -m pytest --quiet --numprocesses 2 $(TESTS)

test-oldest: $(OLDEST)/.installed
	$(OLDEST)/bin/python -m pytest --quiet --numprocesses 2 $(TESTS)

# mypy reads the types of the optional libraries, so it needs the tests' environment.
lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.installed-test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[test,lint,deep,dask]'
	touch $@

# Every dependency at the lowest version that pyproject.toml allows.
$(OLDEST)/.installed: pyproject.toml
	$(PYTHON) -m venv $(OLDEST)
	sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\(.*\)",/\1==\2/p' pyproject.toml > $(OLDEST)/floors.txt
	$(OLDEST)/bin/python -m pip install --quiet --constraint $(OLDEST)/floors.txt --editable '.[test]'
	touch $@
