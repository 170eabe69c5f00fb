"""Reading a table's URLs as the column `url`, whatever its header calls them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from sitecanon.formats.tables.header import HEAD_ROWS, URL_NAMES, folded, url_columns
from sitecanon.formats.tables.reader import Reader
from sitecanon.urls.cells import cell


def with_url_column(reader: Reader) -> Reader:
    """Rename the column that holds the URLs to `url`. Where that is unclear, the table is left as it is."""
    names = list(reader.columns() or ())
    if not names or "url" in map(folded, names):
        return reader
    loc_column = next((name for name in names if folded(name) == "loc"), None)
    column = loc_column or _find_url_column(reader, names)
    return _Renamed(reader, column) if column else reader


def _find_url_column(reader: Reader, names: Sequence[str]) -> str | None:
    """Find a column of URLs that is named for them or, as in Search Console's exports, is the first and only one."""
    batch = next(reader.batches(names), None)
    if batch is None:
        return None
    columns = (map(cell, column[:HEAD_ROWS].to_pylist()) for column in batch.columns)
    positions = url_columns(names, list(zip(*columns, strict=True)))
    if positions == [0] or (positions and folded(names[positions[0]]) in URL_NAMES):
        return names[positions[0]]
    return None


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
