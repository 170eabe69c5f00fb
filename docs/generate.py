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

Every key of `site.toml`. Unknown keys are errors. In any string, `${NAME}` and `${NAME:-default}` read the
environment, and `$${NAME}` stays as `${NAME}`. Relative paths start at the rule file's folder.
[site.schema.json](site.schema.json) gives the same to [an editor](starting.md#in-an-editor).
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
        lines += [f"## `{key}`" if key else "## Top level", "", _text(table), ""]
        lines += ["| Key | Type | Default | Meaning |", "|---|---|---|---|"]
        for name, field in table["properties"].items():
            default = "required" if name in table.get("required", ()) else ""
            if field.get("default") not in (None, "", []):
                default = f"`{json.dumps(field['default'])}`"
            meaning = _text(field) or " ".join(_text(tables[inner][1]) for _, inner in _references(field, ""))
            cells = (f"`{name}`", _type(field, keys), default, meaning)
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
        lines.append("")
    return "\n".join(lines)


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


def _type(field: Schema, keys: dict[str, str]) -> str:
    if "$ref" in field:
        anchor = "".join(c for c in keys[field["$ref"].rpartition("/")[2]].lower() if c.isalnum() or c in "_-")
        return f"[table](#{anchor})"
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
    bounds = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    limits = [f"{sign} {field[bound]:,}" for bound, sign in bounds.items() if bound in field]
    kind = field["format"] if field.get("format", "").startswith("date") else field["type"]
    return f"{kind} {', '.join(limits)}".strip()


def _text(described: Schema) -> str:
    return " ".join(described.get("description", "").split())


if __name__ == "__main__":
    for page, text in pages().items():
        Path(__file__).with_name(page).write_text(text, encoding="utf-8")
