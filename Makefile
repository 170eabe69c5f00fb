PYTHON ?= python3
BIN := .venv/bin

SITES ?= 20000
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test trials fuzz lint docs bench clean

demo: .venv/.installed
	rm -rf demo && mkdir demo
	cd demo && ../$(BIN)/sitecanon init --example short-drama && ../$(BIN)/sitecanon build site.toml

test: .venv/.developing
	$(PYTEST) -m "not heavy"

trials: .venv/.developing
	$(PYTEST) -m heavy

fuzz: .venv/.developing
	SITECANON_FUZZ=$(SITES) $(BIN)/pytest --numprocesses auto tests/policy/test_agreement.py

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python docs/generate.py

bench: .venv/.developing
	$(BIN)/pip install --quiet --constraint requirements-dev.txt scrapy==2.19.0 frostwork==0.2.2
	$(BIN)/python -m benchmarks $(ONLY)

clean:
	rm -rf .venv demo benchmarks/work

.venv/.installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --editable .
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@
