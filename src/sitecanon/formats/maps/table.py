"""Read a redirect map from CSV: one written by hand, or a shop's or a redirect plugin's export."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from sitecanon.errors import RuleError
from sitecanon.formats.hosting.lines import SkippedLine
from sitecanon.formats.hosting.patterns import PatternError, SplatPattern
from sitecanon.formats.hosting.redirects import RedirectRule
from sitecanon.formats.maps.columns import map_columns
from sitecanon.formats.maps.redirect_map import GONE, MapRow, RedirectMap
from sitecanon.formats.tables.dialect import Dialect
from sitecanon.formats.tables.header import filled_cells, folded, starts_like_url
from sitecanon.urls.keys import url_key

_REGEX_SYNTAX = re.compile(r"\A\^|\$\Z|\.[*+]|\\[dw./?]|\[\^|\][*+]|\(\?|\([^()|]*\|[^()]*\)|/\?\Z")
_FIRST_GROUP = re.compile(r"\*|\$1")
_NO_TARGET = ("*", "/unknown")
"""What the Redirection plugin exports for an error, and for a target that depends on the request."""
_NOT_A_PLAIN_REDIRECT = {
    "regex": ("1", "true", "yes"),
    "format": ("regex",),
    "matching": ("regex", "contains", "end"),
    "type": ("pass", "random", "nothing"),
}
"""By column, the values with which the Redirection plugin, Yoast and Rank Math mark such a row."""
_SWITCHED_OFF = ("disabled", "inactive")


def read_table(path: Path, lines: list[str], dialect: Dialect) -> RedirectMap:
    """Read the rows below the header. Raises RuleError for a faulty header or row, and MalformedRow."""
    rows = []
    rules = []
    skipped = []
    for line, old, new, cells in _filled_rows(path, lines, dialect):
        if cells.get("status") in _SWITCHED_OFF or old.startswith("#"):
            continue
        old, new = _from_plugin(old, new, cells)
        reason = _reason_to_skip(old, new, cells)
        if reason:
            skipped.append(SkippedLine(line, reason))
            continue
        _require_urls(f"{path}:{line}", old, new)
        if "*" not in old:
            rows.append(MapRow(line, old, new or None))
            continue
        try:
            target = _FIRST_GROUP.sub(":splat", new)
            rules.append(RedirectRule(line, SplatPattern(old), target, 301 if new else 410, is_forced=True))
        except PatternError as error:
            skipped.append(SkippedLine(line, str(error)))
    return RedirectMap(path, rows, rules, skipped)


def _filled_rows(path: Path, lines: list[str], dialect: Dialect) -> Iterator[tuple[int, str, str, dict[str, str]]]:
    """Yield each row's line, old URL, new URL and folded cells by name. Blank rows and repeated headers are passed."""
    names = list(map(folded, dialect.names))
    columns = map_columns(names)
    if not columns:
        raise RuleError(_unclear_columns(path, dialect))
    for line, cells in dialect.numbered_rows(enumerate(lines, 1)):
        if any(cell.strip() for cell in cells[len(names) :]):
            raise RuleError(f'{path}:{line}: the row has too many cells. Quote a URL that holds "{dialect.delimiter}".')
        old, new = (cells[position].strip() if position < len(cells) else "" for position in columns)
        if (old or new) and [folded(old), folded(new)] != [names[position] for position in columns]:
            yield line, old, new, dict(zip(names, map(folded, cells), strict=False))


def _unclear_columns(path: Path, dialect: Dialect) -> str:
    if filled_cells(dialect.names) < 2:
        return f"The map {path} is neither CSV with the columns old and new, nor a _redirects file."
    if any(map(starts_like_url, dialect.names)):
        return f"The map {path} has no header. Add a first row that names the columns old and new."
    names = ", ".join(f'"{name.strip():.40}"' for name in dialect.names[:20] if name.strip())
    return (
        f"The map {path} does not show which of its columns holds the old URLs, and which the new: {names}."
        " Name one of them old, and one new."
    )


def _from_plugin(old: str, new: str, cells: Mapping[str, str]) -> tuple[str, str]:
    """Write a WordPress plugin's old and new URL as a plain map has them."""
    if new in _NO_TARGET and any(str(status) in cells.values() for status in GONE):
        return old, ""
    if cells.get("matching") not in ("exact", "start") and cells.get("format") != "plain":
        return old, new
    wildcard = "*" if cells.get("matching") == "start" else ""
    return _with_slash(old) + wildcard, new and _with_slash(new)


def _with_slash(url: str) -> str:
    """Add the leading slash without which Rank Math and Yoast store a path."""
    return url if starts_like_url(url) else f"/{url}"


def _reason_to_skip(old: str, new: str, cells: Mapping[str, str]) -> str | None:
    """Say why a row's URLs cannot be known, if that is so."""
    marks = [(name, cells[name]) for name, values in _NOT_A_PLAIN_REDIRECT.items() if cells.get(name) in values]
    if any("regex" in mark for mark in marks) or _REGEX_SYNTAX.search(old) or ("$1" in new and "*" not in old):
        return "it is a regular expression"
    if marks:
        return 'its {} is "{}"'.format(*marks[0])
    if not old or not (new or starts_like_url(old)):  # A page that is only new, or a heading.
        return "it has no old URL"
    return "its target depends on the request" if new in _NO_TARGET else None


def _require_urls(place: str, old: str, new: str) -> None:
    for name, value in (("old", old), ("new", new or "/")):
        if not value.startswith("/") and not url_key(value):
            raise RuleError(
                f'{place}: {name} is "{value}". Write a URL that starts with https://, or a path that starts'
                " with /. Leave new empty for a page that is gone."
            )
