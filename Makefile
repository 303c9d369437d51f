PYTHON ?= python3
BIN = .venv/bin

.PHONY: book full save pdf verify test types pytest test-install bench

book: .venv/installed
	$(BIN)/roughlib build $(OPTIONS)

full: .venv/rivals
	$(BIN)/roughlib full $(OPTIONS)

save: .venv/installed
	$(BIN)/roughlib build --strict --save
	cp _build/html/_images/cbcf_fair_test-protocols.png _static/protocols.png

pdf: .venv/installed
	$(BIN)/roughlib build --pdf $(OPTIONS)

verify: .venv/installed
	$(BIN)/roughlib verify $(OPTIONS)

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(MAKE) --no-print-directory --jobs=2 types pytest

types: .venv/installed
	$(BIN)/mypy

# Neighbouring tests share a worker, and so their fixtures, until another worker runs out.
pytest: .venv/installed
	$(BIN)/pytest --numprocesses=auto --dist=worksteal

test-install: .venv/installed
	$(BIN)/pytest -m install --numprocesses=2

bench: .venv/installed .venv-peers/installed
	$(BIN)/python benchmarks/run.py --peers .venv-peers/bin/python

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

.venv/rivals: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[rivals]'
	touch $@

.venv-peers/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@
