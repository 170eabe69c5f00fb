import json
import tomllib

import jsonschema
import pytest

from tests.running import ROOT, sitecanon
from tests.sites import EXAMPLES


@pytest.fixture(scope="module")
def validator():
    schema = sitecanon("init", "--schema").json
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def faults(validator, text):
    """An editor gives the schema TOML's dates as strings."""
    return [error.message for error in validator.iter_errors(json.loads(json.dumps(tomllib.loads(text), default=str)))]


@pytest.mark.parametrize("rules", sorted(EXAMPLES.glob("*/site.toml")), ids=lambda path: path.parent.name)
def test_the_examples_are_valid(validator, rules):
    assert faults(validator, rules.read_text()) == []


@pytest.mark.parametrize("route", ['a]\npaths = ["/"]\nlast_mod = "x"', 'a]\npaths = "/"', '"a b"]\npaths = ["/"]'])
def test_mistakes_are_not(validator, route):
    assert faults(validator, f"version = 1\n[routes.{route}")


def test_every_key_is_explained():
    rows = [line for line in (ROOT / "docs/rule-reference.md").read_text().splitlines() if line.startswith("| `")]
    assert rows
    assert [row for row in rows if row.endswith("|  |")] == []
