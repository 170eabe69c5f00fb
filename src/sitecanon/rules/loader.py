"""Reading a rule file, and filling in its variables."""

import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sitecanon.errors import RuleError
from sitecanon.rules.compiler import compile_rules
from sitecanon.rules.model import Rules
from sitecanon.rules.schema.document import Document, SiteRule
from sitecanon.rules.schema.locales import LocaleRule, LocalesRule
from sitecanon.rules.validation import validate
from sitecanon.urls.origin import is_same_folder, path_of
from sitecanon.whole_files import read_whole

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}")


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
