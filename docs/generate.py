"""`make docs`: writes the rule file's schema and reference, and the page of findings, from their definitions."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sitecanon.audit.check import Check
from sitecanon.audit.checks import GROUPS
from sitecanon.starter.schema import schema, schema_text

Schema = dict[str, Any]

OPENING = """\
# Rule file reference

<!-- Written by docs/generate.py from src/sitecanon/rules/. Edit the docstrings there. -->

Unknown keys in `site.toml` are errors. In any string, `${NAME}` and `${NAME:-default}` read the environment, and
`$${NAME}` stays as `${NAME}`. Relative paths start at the rule file's folder.
[An editor](starting.md#in-an-editor) can check the keys with [site.schema.json](site.schema.json).
"""

FINDINGS_OPENING = """\
# Findings

<!-- Written by docs/generate.py from src/sitecanon/audit/checks/. Edit the definitions there. -->

What [`check` and `verify`](checking.md) report, and why it matters. The report itself gives the fix for each.
An error gives exit status 1, and a warning does not. `--ignore CODE` leaves a code out.
"""


def pages() -> dict[str, str]:
    return {"site.schema.json": schema_text(), "rule-reference.md": _reference(schema()), "findings.md": _findings()}


def _findings() -> str:
    parts = [FINDINGS_OPENING]
    for title, checks in GROUPS.items():
        parts.append(f"## {title}\n")
        parts.append("".join(map(_finding, checks)))
    return "\n".join(parts)


def _finding(check: Check) -> str:
    severities = dict.fromkeys([check.severity, *(query.severity or check.severity for query in check.queries)])
    return f"- **`{check.code}`** ({' or '.join(severities)}): {check.title}. {check.why}\n"


def _reference(root: Schema) -> str:
    tables = {"": ("", root)}
    _collect(root, "", root["$defs"], tables)
    keys = {name: key for name, (key, _) in tables.items()}
    lines = [OPENING]
    for key, table in tables.values():
        lines += [f"## `{key}`" if key else "## Top level", "", _introduction(table, keys), ""]
        lines += ["| Key | Type | Meaning |", "|---|---|---|"]
        for name, field in table["properties"].items():
            if _has_own_section(field):
                continue
            cells = (f"`{name}`", _type(field, keys), _meaning(field, name in table.get("required", ())))
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
        lines.append("")
    return "\n".join(lines)


def _has_own_section(field: Schema) -> bool:
    """Tell whether a key holds one table, whose section says all that there is to say about it."""
    return "$ref" in field and "description" not in field


def _introduction(table: Schema, keys: dict[str, str]) -> str:
    """Describe a table, and link to those of its subtables that get no row."""
    fields = table["properties"].items()
    links = [f"[`{name}`](#{_anchor(field, keys)})" for name, field in fields if _has_own_section(field)]
    return f"{_text(table)} Subtables: {', '.join(links)}." if links else _text(table)


def _meaning(field: Schema, required: bool) -> str:
    if required:
        return f"{_text(field)} Required."
    if field.get("default") in (None, "", []):
        return _text(field)
    return f"{_text(field)} Default: `{json.dumps(field['default'])}`."


def _collect(table: Schema, key: str, definitions: Schema, found: dict[str, tuple[str, Schema]]) -> None:
    for name, field in table["properties"].items():
        for inner_key, inner in _references(field, f"{key}.{name}".lstrip(".")):
            if inner not in found:
                found[inner] = (inner_key, definitions[inner])
                _collect(definitions[inner], inner_key, definitions, found)


def _references(field: Schema, key: str) -> Iterator[tuple[str, str]]:
    if "$ref" in field:
        yield key, field["$ref"].rpartition("/")[2]
    for side in field.get("anyOf", ()):
        yield from _references(side, key)
    for inner, step in (("items", "[]"), ("additionalProperties", ".NAME")):
        if isinstance(field.get(inner), dict):
            yield from _references(field[inner], key + step)


def _anchor(field: Schema, keys: dict[str, str]) -> str:
    key = keys[field["$ref"].rpartition("/")[2]]
    return "".join(c for c in key.lower() if c.isalnum() or c in "_-")


def _type(field: Schema, keys: dict[str, str]) -> str:
    if "$ref" in field:
        return f"[table](#{_anchor(field, keys)})"
    if "anyOf" in field:
        return " or ".join(dict.fromkeys(_type(side, keys) for side in field["anyOf"]))
    if choices := field.get("enum") or ([field["const"]] if "const" in field else None):
        return ", ".join(f"`{json.dumps(choice)}`" for choice in choices)
    if field.get("additionalProperties") is True:
        return "table"
    if inner := field.get("items") or field.get("additionalProperties"):
        named = _type(inner, keys)
        several = " or " in named or "`, `" in named
        return f"{'list' if 'items' in field else 'table'} of {f'({named})' if several else named}"
    kind = field["format"] if field.get("format", "").startswith("date") else field["type"]
    if "minimum" in field and "maximum" in field:
        return f"{kind} ({field['minimum']:,}–{field['maximum']:,})"
    bounds = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    limits = [f"{sign} {field[bound]:,}" for bound, sign in bounds.items() if bound in field]
    return f"{kind} {', '.join(limits)}".strip()


def _text(described: Schema) -> str:
    """Give a description on one line. Raises KeyError for a key or a table that has no docstring."""
    return " ".join(described["description"].split())


if __name__ == "__main__":
    for page, text in pages().items():
        Path(__file__).with_name(page).write_text(text, encoding="utf-8")
