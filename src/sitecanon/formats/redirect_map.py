"""Read the CSV file that says where each old URL should lead."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sitecanon.errors import RuleError
from sitecanon.formats.tables.dialect import MalformedRow, sniff
from sitecanon.formats.tables.header import folded
from sitecanon.urls.keys import page_key, resolved, url_key
from sitecanon.whole_files import read_whole

_COLUMNS = ("old", "new")


@dataclass(frozen=True)
class MapRow:
    line: int
    old: str
    new: str | None
    """None where the page is meant to be gone."""


@dataclass(frozen=True)
class RedirectMap:
    path: Path
    rows: list[MapRow]
    """As they are written."""

    @property
    def origins(self) -> list[str]:
        """The origins that the map names, without any password."""
        urls = (url for row in self.rows for url in (row.old, row.new) if url and not url.startswith("/"))
        return list(dict.fromkeys(filter(None, (resolved("/", url) for url in urls))))

    def by_old_url(self, origins: list[str]) -> dict[str, MapRow]:
        """Resolve the rows to absolute URLs, and index them by the key of the old one.

        A path under `old` stands for that path on each of the old `origins`. One under `new` is on the old URL's host.
        Raises RuleError for an invalid old URL, or one with two targets.
        """
        found: dict[str, MapRow] = {}
        for row in self.rows:
            for origin in origins if row.old.startswith("/") else [row.old]:
                place = f"{self.path}:{row.line}"
                old = resolved(row.old, origin) or row.old
                new = row.new and (resolved(row.new, old) or row.new)
                if not url_key(old):
                    raise RuleError(f'{place}: old is "{row.old}", which is no valid address.')
                first = found.setdefault(page_key(old), MapRow(row.line, old, new))
                if page_key(first.new or "") != page_key(new or ""):
                    raise RuleError(f"{place}: line {first.line} gives {row.old} another target. Keep one of them.")
        return found


def read_map(path: Path) -> RedirectMap:
    """Read a CSV file of old and new URLs. Raise RuleError if it is unreadable, malformed or without rows."""
    try:
        text = read_whole(path, max_mib=256).decode("utf-8-sig")
        rows = list(_parse_rows(path, text))
        if not rows:
            raise RuleError(f"The map {path} has no rows below its header. Export it again, or leave --map out.")
        return RedirectMap(path, rows)
    except OSError as error:
        raise RuleError(f"The map {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise RuleError(f"The map {path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except MalformedRow as error:
        raise RuleError(f"The map {path} is not valid CSV ({error}). Look for a quote that is not closed.") from None


def _parse_rows(path: Path, text: str) -> Iterator[MapRow]:
    """Yield the map's rows, without blank ones and repeated headers. Raise RuleError for a faulty header or row."""
    lines = io.StringIO(text, newline=None).read().split("\n")
    dialect = sniff(lines, _COLUMNS)
    names = list(map(folded, dialect.names))
    if not names.count("old") == names.count("new") == 1:
        raise RuleError(f"The map {path} needs a header row that names the columns old and new, once each.")
    for line, cells in dialect.numbered_rows(enumerate(lines, 1)):
        row = dict(zip(names, map(str.strip, cells), strict=False))
        if any(cell.strip() for cell in cells[len(names) :]):
            raise RuleError(f'{path}:{line}: the row has too many cells. Quote a URL that holds "{dialect.delimiter}".')
        old = row.get("old", "")
        new = row.get("new", "")
        if (old.lower(), new.lower()) == _COLUMNS or not (old or new):
            continue
        for name, value in (("old", old), ("new", new or "/")):
            if not value.startswith("/") and not url_key(value):
                raise RuleError(
                    f'{path}:{line}: {name} is "{value}". Write a URL that starts with https://, or a path that starts'
                    " with /. Leave new empty for a page that is gone."
                )
        yield MapRow(line, old, new or None)
