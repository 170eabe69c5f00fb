"""Reading a rule file, with errors that name the key and the fix."""

import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sitecanon.errors import RuleError, suggest
from sitecanon.rules.compiler import compile_rules
from sitecanon.rules.model import Rules
from sitecanon.rules.schema.document import Document, SiteRule
from sitecanon.rules.schema.locales import LocaleRule, LocalesRule
from sitecanon.rules.schema.table import TomlTable
from sitecanon.urls.origin import is_same_folder, path_of
from sitecanon.whole_files import read_whole

AnyTable = TypeVar("AnyTable", bound=TomlTable)

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
_SECRET_KEYS = {"url", "token", "key", "headers", "api"}
_EXPECTED = {"tuple_type": "a list, in square brackets", "dict_type": "a table", "model_type": "a table"}


def load_rules(
    path: Path,
    objects: Collection[str] = (),
    *,
    origin: str | None = None,
    base_path: str | None = None,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    text: str | None = None,
) -> Rules:
    """Read, validate and compile a rule file.

    `objects` names the sources that the caller passes. `origin` and `base_path` stand in for the keys of `[site]`.
    Relative paths start at `folder`, by default the file's own. A `locales.file` beside the rule file is used first.
    Variables come from `environment`, by default the process's. `text` stands in for the file's content.
    """
    overrides = {key: value for key, value in (("origin", origin), ("base_path", base_path)) if value is not None}
    site = validate(SiteRule, overrides)
    try:
        written = tomllib.loads(text or read_whole(path, max_mib=16).decode("utf-8-sig"))
    except OSError as error:
        raise RuleError(f"{path}: {error.strerror}. Check the path; `sitecanon init` writes a rule file.") from None
    except UnicodeDecodeError:
        raise RuleError(f"{path}: the file is not UTF-8. Save it as UTF-8, as TOML requires.") from None
    except (ValueError, RecursionError) as error:
        raise RuleError(f"{path}: not valid TOML: {error}. Fix the syntax there.") from None
    try:
        expanded = _expand_variables(written, "", os.environ if environment is None else environment)
        document = validate(Document, expanded)
        _refuse_origin_paths(written, document, site.base_path)
        site = document.site.model_copy(update=site.model_dump(exclude_unset=True))
        rules_folder = path.absolute().parent
        document = document.model_copy(
            update={"site": site, "locales": _with_absolute_file(document.locales, rules_folder)}
        )
        rules = compile_rules(document, str(path), folder or rules_folder, objects)
        return replace(rules, variables=frozenset(_variable_names(written)))
    except RuleError as error:
        raise RuleError("\n".join(f"{path}: {line}" for line in str(error).splitlines())) from None


def _with_absolute_file(locales: LocalesRule | None, rules_folder: Path) -> LocalesRule | None:
    """Make `locales.file` absolute if the rule file's folder has it. It is part of the rules, and not data."""
    if locales and locales.file and os.path.isfile(rules_folder / locales.file):  # noqa: PTH113 (Path.is_file may raise)
        return locales.model_copy(update={"file": str(rules_folder / locales.file)})
    return locales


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


def _refuse_origin_paths(written: Mapping[str, Any], document: Document, base_path_override: str) -> None:
    """Refuse an origin that the file itself writes with a path. One that comes from the environment is cut."""
    site = document.site
    base_paths = (site.base_path, base_path_override)
    path = _stray_path(site.origin, written.get("site", {}).get("origin"), base_paths)
    if path:
        raise RuleError(
            f"site.origin: it has the path {path}, but an origin is a scheme and a host."
            f' If the site lives in that folder, set base_path = "{path}/" under [site]. Otherwise take the path out.'
        )
    entries = document.locales.list if document.locales else ()
    for entry, written_entry in zip(entries, written.get("locales", {}).get("list", ()), strict=False):
        if not isinstance(entry, LocaleRule) or not isinstance(written_entry, dict):
            continue
        path = _stray_path(entry.origin, written_entry.get("origin"), base_paths)
        if path:
            raise RuleError(
                f"locales.list: the origin of {entry.code} has the path {path}, but an origin is a scheme and a host."
                f' Take the path out, and give that locale prefix = "{path.strip("/")}".'
            )


def _stray_path(origin: object, written: object, base_paths: Collection[str]) -> str:
    """Give the origin's path, if it is no base path, and stood in the file before the variables were filled in."""
    path = path_of(origin) if isinstance(origin, str) else ""
    is_written = path in str(written).replace("//", "")
    is_base_path = any(is_same_folder(path, base_path) for base_path in base_paths)
    return path if is_written and not is_base_path else ""


def _variable_names(value: Any) -> Iterator[str]:
    """Yield the name of each variable that `_expand_variables` fills in."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _variable_names(item)
    elif isinstance(value, str):
        yield from (name for escaped, name, _ in _VARIABLE.findall(value) if not escaped)


def _expand_variables(value: Any, key: str, environment: Mapping[str, str]) -> Any:
    """Fill in `${NAME}` and `${NAME:-default}` from the environment. `$${NAME}` stays as `${NAME}`."""

    def fill(match: re.Match[str]) -> str:
        escaped, name, default = match.groups()
        if escaped:
            return match[0][1:]
        if default is None and name not in environment:
            raise RuleError(f"{key}: the variable {name} is not set. Set it, or write ${{{name}:-default}}.")
        return environment.get(name) or default or ""

    if isinstance(value, dict):
        return {name: _expand_variables(item, f"{key}.{name}".lstrip("."), environment) for name, item in value.items()}
    if isinstance(value, list):
        return [_expand_variables(item, key, environment) for item in value]
    if isinstance(value, str) and "\0" in value:
        raise RuleError(f"{key}: it holds a NUL character. Remove it.")
    return _VARIABLE.sub(fill, value) if isinstance(value, str) else value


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
