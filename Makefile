PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint peers

demo: .venv/.base
	$(BIN)/swarmids demo

test: .venv/.all
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The benchmarks' peers. mealpy pins an old NumPy, so they get an environment of their own.
peers:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet mealpy niapy pandas scikit-learn sklearn-genetic-opt

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.all: .venv/.base
	$(BIN)/pip install --quiet --editable '.[cluster,test,lint]'
	$(BIN)/pip install --quiet --no-deps 'mealpy>=3.0.3'  # it pins an old NumPy, but runs on ours
	touch $@
