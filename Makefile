PYTHON ?= python3
BIN := .venv/bin

# Hundreds of tests start the command, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

SITES ?= 20000
# Three workers keep two cores busy, because many tests wait for a server or a timeout.
PARALLEL := --numprocesses 3 --dist loadfile
PYTEST := $(BIN)/pytest $(PARALLEL)
TEST_TOOLS := boto3 build django flask httpx hypothesis jsonschema lxml markdown-it-py "moto[s3]" flask-cors openpyxl \
  pandas playwright pytest pytest-xdist

# The tests in another environment: its folder, and options for pip. The committed schema is the pinned pydantic's.
define test-in
	$(PYTHON) -m venv $(1)
	$(1)/bin/pip install --quiet $(2) --editable ".[all]" $(TEST_TOOLS)
	$(1)/bin/pytest $(PARALLEL) -m "not heavy" --deselect tests/test_docs.py::test_the_generated_pages_are_current $(ONLY)
endef

.PHONY: demo test test-oldest test-newest trials fuzz lint docs bench clean

demo: .venv/.installed
	rm -rf demo && mkdir demo
	cd demo && ../$(BIN)/sitecanon init --example short-drama && ../$(BIN)/sitecanon build site.toml

test: .venv/.developing
	$(PYTEST) -m "not (heavy or external)"

test-oldest:
	mkdir -p .venv-oldest
	sed -nE 's/#.*//; /^dependencies/,/^all/p' pyproject.toml | grep -oE '"[^"]*>=[^",]*' \
	  | sed -E 's/"|\[.*\]//g; s/>=/==/' > .venv-oldest/constraints.txt
	$(call test-in,.venv-oldest,--constraint .venv-oldest/constraints.txt)

test-newest:
	$(call test-in,.venv-newest,--upgrade --upgrade-strategy eager)

trials: .venv/.developing
	$(PYTEST) -m "heavy or external"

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
	$(BIN)/pip install --quiet --constraint requirements-dev.txt scrapy==2.19.0
	$(BIN)/python -m benchmarks $(ONLY)

clean:
	rm -rf .venv .venv-* demo benchmarks/work

.venv/.installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --editable .
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@
