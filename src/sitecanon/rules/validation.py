"""Validating keys and flags against the schema, with errors that name the key and the fix."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sitecanon.errors import RuleError, suggest
from sitecanon.rules.schema.document import Document
from sitecanon.rules.schema.table import TomlTable

AnyTable = TypeVar("AnyTable", bound=TomlTable)

_SECRET_KEYS = {"url", "token", "key", "headers", "api"}
_EXPECTED = {"tuple_type": "a list, in square brackets", "dict_type": "a table", "model_type": "a table"}


def validate(table: type[AnyTable], written: Mapping[str, Any]) -> AnyTable:
    """Validate what was `written` as a `table`. Raises RuleError, with one line for each key that is wrong."""
    try:
        return table.model_validate(written)
    except ValidationError as error:
        raise RuleError("\n".join(_error_messages(written, error.errors()))) from None


def validate_flags(table: type[AnyTable], **flags: object) -> AnyTable:
    """Validate keys that were given as flags, such as `--base-path`. A flag that is None keeps its default."""
    try:
        return validate(table, {key: value for key, value in flags.items() if value is not None})
    except RuleError as error:
        key, _, message = str(error).partition(":")
        raise RuleError(f"--{key.replace('_', '-')}:{message}") from None


def _error_messages(written: Mapping[str, Any], errors: list[ErrorDetails]) -> Iterator[str]:
    """Yield one message for each key that pydantic refused, unless a key inside it has one."""
    by_key: dict[str, ErrorDetails] = {}
    # A value that fits no side of a union is blamed once for each; one that came near says the most.
    for error in sorted(errors, key=lambda error: (error["type"] != "value_error", error["type"].endswith("_type"))):
        by_key.setdefault(_dotted_key(written, error), error)
    for key, error in by_key.items():
        if not any(other.startswith((f"{key}.", f"{key}[")) for other in by_key):
            yield f"{key}: {_error_message(key, error)}"


def _dotted_key(written: Any, error: ErrorDetails) -> str:
    """Find the dotted key that an error is about, without the names that pydantic gives to a union's sides."""
    key = ""
    value = written
    for step in error["loc"]:
        if isinstance(step, int) and isinstance(value, list):
            key += f"[{step}]"
            value = value[step]
        elif isinstance(value, dict) and step in value:
            key += f".{step}"
            value = value[step]
    if error["type"] == "missing":
        key += f".{error['loc'][-1]}"
    return key.lstrip(".")


def _error_message(key: str, error: ErrorDetails) -> str:
    """Reword one pydantic error for the rule file's author, without quoting a value that may be a secret."""
    kind = error["type"]
    value = error["input"]
    if kind == "extra_forbidden":
        return f"unknown key. {suggest(str(error['loc'][-1]), _known_keys(error))}"
    if kind == "missing":
        return "missing. Start the file with version = 1." if key == "version" else "missing. Add it."
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if key == "version":
        return f"this sitecanon reads version 1, not {value!r}. Write version = 1, or upgrade sitecanon."
    if kind in _EXPECTED:
        expected = f"It should be {_EXPECTED[kind]}"
    else:
        expected = re.sub(r"^\w+ should", "It should", error["msg"]).replace(" after validation", "")
    if _is_safe_to_show(key, value):
        return f"found {value!r:.80}. {expected}."
    return f"{expected}."


def _is_safe_to_show(key: str, value: object) -> bool:
    """Tell whether a value is a scalar that is neither under a secret key nor a URL, which may hold a password."""
    return isinstance(value, str | int | float) and _SECRET_KEYS.isdisjoint(key.split(".")) and "://" not in str(value)


def _known_keys(error: ErrorDetails) -> list[str]:
    """List the keys of the table in which an error lies."""
    table: type[TomlTable] = Document
    for step in error["loc"][:-1]:
        if step in table.model_fields:
            table = next(_tables(table.model_fields[str(step)].annotation), table)
    return list(table.model_fields)


def _tables(annotation: Any) -> Iterator[type[TomlTable]]:
    """Yield the table classes that a field's type annotation mentions, at any depth."""
    if isinstance(annotation, type) and issubclass(annotation, TomlTable):
        yield annotation
    for argument in get_args(annotation):
        yield from _tables(argument)
