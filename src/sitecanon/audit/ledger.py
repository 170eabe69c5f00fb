"""The tables in which one check gathers entries and findings. They spill to disk, so a site of any size fits."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from sitecanon.audit.findings import KINDS
from sitecanon.scratch import Scratch

_TABLES = r"""
CREATE TABLE entries (
    file INTEGER, line INTEGER,
    url VARCHAR,        -- the url_key, or the address as written where it has none
    written VARCHAR,    -- the address as written, where that is not `url`
    absolute BOOLEAN, lastmod VARCHAR,
    link_set BIGINT);   -- entries with the same hreflang links share one set of rows in `alternates`
CREATE TABLE alternates (link_set BIGINT, code VARCHAR, href VARCHAR, absolute BOOLEAN);
-- A live check adds the sets of heads and headers to this view, and names the links whose targets it did not see.
CREATE VIEW hreflang_pages AS SELECT file, line, url, written, absolute, link_set FROM entries;
CREATE TABLE unchecked_alternates (link_set BIGINT, href VARCHAR);
CREATE TABLE news_files (file INTEGER);
CREATE TABLE findings (
    code VARCHAR, file INTEGER, line INTEGER, url VARCHAR, detail VARCHAR,
    hreflang VARCHAR,   -- the code of the link at fault
    target VARCHAR);    -- what tells the finding from others of its code and URL, such as a link's target
CREATE MACRO redacted(text) AS regexp_replace(text, '://[^/?#\s]*@', '://***@', 'g');
"""
_BUFFERED_FINDINGS = 20_000
_LONGEST_TEXT = 2500

Place = tuple[int | None, int | None]
"""A file's number and a line in it."""
NOWHERE: Place = (None, None)


class Ledger:
    """Safe to fill from several threads."""

    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self.database = database
        self.files: list[str] = []
        self.severities = {code: kind.severity for code, kind in KINDS.items()}
        """A check may change one, as `verify` does where a page lacks what the rules promise."""
        self._findings: list[tuple[object, ...]] = []
        self._lock = threading.Lock()
        database.execute(_TABLES)

    def number(self, name: str) -> int:
        """Add a file. Findings are reported in the order of these numbers."""
        self.files.append(_storable(name))
        return len(self.files) - 1

    def store_file_names(self) -> None:
        """Make the table `file_names(file, name)`."""
        self.database.execute("CREATE OR REPLACE TABLE file_names (file INTEGER, name VARCHAR)")
        numbers = pa.array(range(len(self.files)), pa.int32())
        self.add("file_names", pa.table({"file": numbers, "name": pa.array(self.files, pa.string())}))

    def add(self, table: str, rows: pa.Table) -> None:
        with self.database.cursor() as cursor:
            cursor.from_arrow(rows).insert_into(table)

    def report(
        self, code: str, place: Place, url: str | None = None, detail: str = "", target: str | None = None
    ) -> None:
        row = (code, *place, url and _storable(url), _storable(detail), None, target and _storable(target))
        with self._lock:
            self._findings.append(row)
        if len(self._findings) >= _BUFFERED_FINDINGS:
            self.flush()

    def flush(self) -> None:
        with self._lock:
            findings, self._findings = self._findings, []
        if findings:
            self.add("findings", pa.table({str(n): column for n, column in enumerate(zip(*findings, strict=True))}))

    def rows(self, query: str, *parameters: object) -> Iterator[tuple[Any, ...]]:
        """A query's rows, streamed, so that findings can be reported meanwhile."""
        with self.database.cursor() as cursor:
            cursor.execute(query, parameters)
            while rows := cursor.fetchmany(2048):
                yield from rows


@contextmanager
def open_ledger(memory: str | None, threads: int | None, temp: str | os.PathLike[str] | None) -> Iterator[Ledger]:
    with Scratch(memory, threads, Path(temp) if temp else None).checked().database() as database:
        yield Ledger(database)


def _storable(text: str) -> str:
    """File names and headers may hold bytes that are not UTF-8, and a field may be megabytes long."""
    cut = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
    return cut.encode(errors="replace").decode()
