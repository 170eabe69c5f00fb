"""Choosing the rows of a table to study: a sample, and of a large table also those that the sampled paths may name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from sitecanon.starter.catalogue import DatabaseTable
from sitecanon.starter.inference.path_index import PathIndex
from sitecanon.starter.inference.sitemap import PresentSitemap
from sitecanon.starter.inference.tables import LONG_TEXT, SampledRow
from sitecanon.starter.inference.terms import Frame, Schema
from sitecanon.starter.inference.times import holds_times
from sitecanon.urls.columns import is_digits
from sitecanon.urls.encoding import CONTROLS

_WORD = re.compile(r"[^\W\d_]+|\d+")
_VALUES_TO_JUDGE_BY = 200
_MIN_KNOWN_SHARE = 0.02


class FrameReader:
    def __init__(self, schema: Schema, sitemap: PresentSitemap, index: PathIndex) -> None:
        self._schema = schema
        self._sitemap = sitemap
        self._index = index
        self._named_rows = cache(self._find_named_rows)

    def read(self, table: DatabaseTable) -> Frame:
        sample = self._schema.reader.sample(table)
        named = [] if sample.is_whole else self._named_rows(table)
        return Frame(self._schema, table, list(dict.fromkeys([*sample.rows, *named])), sample.is_whole)

    def with_children_of_named(self, frame: Frame) -> Frame:
        """Add the rows of a large table whose parents the paths may name."""
        if frame.is_whole:
            return frame
        reader = self._schema.reader
        rows = list(frame.rows)
        for link in self._schema.to_parents[frame.table]:
            if not reader.sample(link.parent).is_whole:
                position = link.parent.columns.index(link.key)
                keys = set(filter(None, (row[position] for row in self._named_rows(link.parent))))
                rows += reader.find(frame.table, link.column, keys)
        return replace(frame, rows=list(dict.fromkeys(rows)))

    def _find_named_rows(self, table: DatabaseTable) -> list[SampledRow]:
        reader = self._schema.reader
        probes = _probes(table, reader.sample(table).rows, self._sitemap, self._index)
        return [row for column, values in probes for row in reader.find(table, column, values)]


def _probes(
    table: DatabaseTable, rows: Sequence[SampledRow], sitemap: PresentSitemap, index: PathIndex
) -> Iterator[tuple[str, set[str]]]:
    """Yield each column that is worth a query, with the values to look for.

    A column with no index costs the database a scan. So one is asked only if its values mostly differ, and some of
    them are made of the sitemap's words.
    """
    columns = {}
    for position, column in enumerate(table.columns):
        values = sorted({row[position] or LONG_TEXT for row in rows} - {LONG_TEXT})
        if table.is_integer(column):
            if column == table.single_key:
                yield column, {piece for piece in index.paths if is_digits(piece)}
        elif 20 * len(values) > len(rows) and not holds_times(values):
            columns[column] = values[:: len(values) // _VALUES_TO_JUDGE_BY + 1]
    words = {word for values in columns.values() for value in values for word in _words(value)}
    known = sitemap.known_words(words) if words else set()
    for column, values in columns.items():
        familiar = [value for value in values if known.issuperset(_words(value))]
        if len(familiar) >= _MIN_KNOWN_SHARE * len(values):
            yield column, _spelled_like(values, index)


def _words(value: str) -> list[str]:
    """List a value's words. Of a path, take only the last segment's, since the first may not be in the URL."""
    return _WORD.findall(value.rstrip("/").rpartition("/")[2].lower())


def _spelled_like(values: Sequence[str], index: PathIndex) -> set[str]:
    """Choose the runs of the paths that could be among a column's values, and give them the same outer parts."""
    marks = {character for value in values for character in value if not character.isalnum()}
    foreign = re.compile(f"[^\\w{re.escape(''.join(marks))}]")
    pieces = {piece for piece in index.paths if not (foreign.search(piece) or CONTROLS.search(piece))}
    if "/" not in marks:
        return pieces
    paths = {piece.strip("/") for piece in pieces if piece in index.spans}
    middle = values[len(values) // 2]
    start = re.match("https?://[^/]+/|/?", middle)
    first_segment = re.match("/?[^/]*/?", middle)
    assert start and first_segment
    stored = {
        f"{before}{path}{after}" for path in paths for before in (start[0], first_segment[0]) for after in ("", "/")
    }
    return pieces | stored
