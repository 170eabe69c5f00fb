"""Reading a rule file, with errors that name the key and the fix."""

import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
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
) -> Rules:
    """Read, validate and compile a rule file.

    `objects` names the sources that the caller passes. `origin` and `base_path` stand in for the keys of `[site]`.
    Relative paths start at `folder`, by default the file's own. A `locales.file` beside the rule file is used first.
    """
    given = {key: value for key, value in (("origin", origin), ("base_path", base_path)) if value is not None}
    site = validate(SiteRule, given)
    try:
        written = tomllib.loads(read_whole(path, most_mib=16).decode("utf-8-sig"))
    except OSError as error:
        raise RuleError(f"{path}: {error.strerror}. Check the path; `sitecanon init` writes a rule file.") from None
    except UnicodeDecodeError:
        raise RuleError(f"{path}: the file is not UTF-8. Save it as UTF-8, as TOML requires.") from None
    except (ValueError, RecursionError) as error:
        raise RuleError(f"{path}: not valid TOML: {error}. Fix the syntax there.") from None
    try:
        document = validate(Document, _expand(written, ""))
        _refuse_origin_paths(written, document, site.base_path)
        site = document.site.model_copy(update=site.model_dump(exclude_unset=True))
        own_folder = path.absolute().parent
        document = document.model_copy(update={"site": site, "locales": _with_own_file(document.locales, own_folder)})
        return compile_rules(document, str(path), folder or own_folder, objects)
    except RuleError as error:
        raise RuleError("\n".join(f"{path}: {line}" for line in str(error).splitlines())) from None


def _with_own_file(locales: LocalesRule | None, own_folder: Path) -> LocalesRule | None:
    """Make `locales.file` absolute if the rule file's folder has it. It is part of the rules, and not data."""
    if locales and locales.file and os.path.isfile(own_folder / locales.file):  # noqa: PTH113 (Path.is_file may raise)
        return locales.model_copy(update={"file": str(own_folder / locales.file)})
    return locales


def validate(table: type[AnyTable], written: Mapping[str, Any]) -> AnyTable:
    try:
        return table.model_validate(written)
    except ValidationError as error:
        raise RuleError("\n".join(_complaints(written, error.errors()))) from None


def validate_flags(table: type[AnyTable], **given: object) -> AnyTable:
    """Validate keys that were given as flags, such as `--base-path`. Those that are None keep their default."""
    try:
        return validate(table, {key: value for key, value in given.items() if value is not None})
    except RuleError as error:
        key, _, complaint = str(error).partition(":")
        raise RuleError(f"--{key.replace('_', '-')}:{complaint}") from None


def _refuse_origin_paths(written: Mapping[str, Any], document: Document, given_base_path: str) -> None:
    """Refuse an origin that the file itself writes with a path. One that comes from the environment is cut."""
    site = document.site
    base_paths = (site.base_path, given_base_path)
    if path := _stray_path(site.origin, written.get("site", {}).get("origin"), base_paths):
        raise RuleError(
            f"site.origin: it has the path {path}, but an origin is a scheme and a host."
            f' If the site lives in that folder, set base_path = "{path}/" under [site]. Otherwise take the path out.'
        )
    entries = document.locales.list if document.locales else ()
    for entry, written_entry in zip(entries, written.get("locales", {}).get("list", ()), strict=False):
        if not isinstance(entry, LocaleRule) or not isinstance(written_entry, dict):
            continue
        if path := _stray_path(entry.origin, written_entry.get("origin"), base_paths):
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


def _expand(value: Any, key: str) -> Any:
    """Fill in `${NAME}` and `${NAME:-default}` from the environment. `$${NAME}` stays as `${NAME}`."""

    def fill(found: re.Match[str]) -> str:
        escaped, name, default = found.groups()
        if escaped:
            return found[0][1:]
        if default is None and name not in os.environ:
            raise RuleError(f"{key}: the variable {name} is not set. Set it, or write ${{{name}:-default}}.")
        return os.environ.get(name) or default or ""

    if isinstance(value, dict):
        return {name: _expand(item, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
    if isinstance(value, list):
        return [_expand(item, key) for item in value]
    if isinstance(value, str) and "\0" in value:
        raise RuleError(f"{key}: it holds a NUL character. Remove it.")
    return _VARIABLE.sub(fill, value) if isinstance(value, str) else value


def _complaints(written: Mapping[str, Any], errors: list[ErrorDetails]) -> Iterator[str]:
    by_key: dict[str, ErrorDetails] = {}
    # A value that fits no side of a union is blamed once for each; one that came near says the most.
    for error in sorted(errors, key=lambda error: (error["type"] != "value_error", error["type"].endswith("_type"))):
        by_key.setdefault(_key(written, error), error)
    for key, error in by_key.items():
        if not any(other.startswith((f"{key}.", f"{key}[")) for other in by_key):
            yield f"{key}: {_complaint(key, error)}"


def _key(written: Any, error: ErrorDetails) -> str:
    """The dotted key that an error is about, without the names that pydantic gives to a union's sides."""
    key, value = "", written
    for step in error["loc"]:
        if isinstance(step, int) and isinstance(value, list):
            key, value = f"{key}[{step}]", value[step]
        elif isinstance(value, dict) and step in value:
            key, value = f"{key}.{step}", value[step]
    return (f"{key}.{error['loc'][-1]}" if error["type"] == "missing" else key).lstrip(".")


def _complaint(key: str, error: ErrorDetails) -> str:
    kind, found = error["type"], error["input"]
    if kind == "extra_forbidden":
        return f"unknown key. {suggest(str(error['loc'][-1]), _known_keys(error))}"
    if kind == "missing":
        return "missing. Start the file with version = 1." if key == "version" else "missing. Add it."
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if key == "version":
        return f"this sitecanon reads version 1, not {found!r}. Write version = 1, or upgrade sitecanon."
    expected = (
        f"It should be {_EXPECTED[kind]}" if kind in _EXPECTED else re.sub(r"^\w+ should", "It should", error["msg"])
    )
    shown = isinstance(found, str | int | float) and not _SECRET_KEYS & set(key.split(".")) and "://" not in str(found)
    return f"{f'found {found!r:.80}. ' if shown else ''}{expected.replace(' after validation', '')}."


def _known_keys(error: ErrorDetails) -> list[str]:
    table: type[TomlTable] = Document
    for step in error["loc"][:-1]:
        if step in table.model_fields and (inner := list(_tables(table.model_fields[str(step)].annotation))):
            table = inner[0]
    return list(table.model_fields)


def _tables(annotation: Any) -> Iterator[type[TomlTable]]:
    if isinstance(annotation, type) and issubclass(annotation, TomlTable):
        yield annotation
    for argument in get_args(annotation):
        yield from _tables(argument)
