"""Reading a table's URLs as the column `url`, whatever its header calls them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from sitecanon.formats.tables.header import HEAD_ROWS, URL_NAMES, folded, url_columns
from sitecanon.formats.tables.reader import Reader
from sitecanon.urls.cells import cell

_FIGURE = re.compile(r"[-\d\s.,%]*")


def with_url_column(reader: Reader) -> Reader:
    """Rename the column that holds the URLs to `url`. Where that is unclear, the table is left as it is."""
    names = list(reader.columns() or ())
    if not names or "url" in map(folded, names):
        return reader
    loc_column = next((name for name in names if folded(name) == "loc"), None)
    column = loc_column or _find_url_column(reader, names)
    return _Renamed(reader, column) if column else reader


def _find_url_column(reader: Reader, names: Sequence[str]) -> str | None:
    """Find the column of the pages' URLs, where no other could be meant. A wrong guess would be published."""
    batch = next(reader.batches(names), None)
    if batch is None:
        return None
    columns = (map(cell, column[:HEAD_ROWS].to_pylist()) for column in batch.columns)
    rows = list(zip(*columns, strict=True))
    positions = url_columns(names, rows)
    if not positions:
        return None
    name = names[positions[0]]
    is_crawler_export = folded(name) == "address"  # Its other URLs are canonicals and redirects.
    is_only_one = len(positions) == 1 and folded(name) in URL_NAMES
    return name if is_crawler_export or is_only_one or all(map(_is_url_with_figures, rows)) else None


def _is_url_with_figures(row: Sequence[str]) -> bool:
    """Tell whether a row is one of Search Console's, whose headers are in the user's language."""
    return row[0].startswith(("http://", "https://")) and all(map(_FIGURE.fullmatch, row[1:]))


@dataclass(frozen=True)
class _Renamed:
    reader: Reader
    url_column: str

    def columns(self) -> Sequence[str]:
        return ["url" if name == self.url_column else name for name in self.reader.columns() or ()]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        original_names = [self.url_column if name == "url" else name for name in columns]
        for batch in self.reader.batches(original_names):
            yield batch.rename_columns(list(columns))
