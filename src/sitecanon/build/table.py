"""Filling the page table: one row for each listed page, and one for each excluded row."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import count

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.build.layout import Layout
from sitecanon.build.rows import Feed, Feeds
from sitecanon.build.sql.pages import MAX_PAGES_OF_A_LIST, TOO_MANY_PAGES, PageQuery
from sitecanon.build.workspace import Workspace
from sitecanon.errors import SourceError
from sitecanon.progress import Progress
from sitecanon.rules.model import Route
from sitecanon.scratch import literal
from sitecanon.urls.cells import CellError

# Small row groups keep the memory of a scan small, and let several threads share one file.
_PARQUET = """FORMAT parquet, ROW_GROUP_SIZE 61440,
              COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 512, WRITE_BLOOM_FILTER false"""


@dataclass
class PageTable:
    """Makes the view `pages`, the table `outranked` of pages whose URL is another's, and the view `listed`."""

    workspace: Workspace
    layout: Layout
    origin: str
    now: datetime
    progress: Progress

    def fill(self, feeds: Feeds, looked_up: Collection[Route], read: dict[Feed, list[pa.Table]]) -> None:
        """`looked_up` are the routes whose rows are needed again; `read` has the pieces of feeds already read."""
        folder = self.workspace.folder / "pages"
        folder.mkdir()
        by_feed: dict[Feed, list[Route]] = {}
        for route in self.layout.routes:
            by_feed.setdefault(feeds.of(route), []).append(route)
        kept = {feeds.of(route) for route in looked_up}
        files, done = count(), 0

        def jobs() -> Iterator[tuple[Feed, pa.Table, list[tuple[str, str]]]]:
            for feed, routes in by_feed.items():
                queries: list[str] = []
                for piece in read.get(feed) or feed.pieces(keep=feed in kept):
                    queries = queries or [self._query(route, feed) for route in routes]
                    yield feed, piece, [(query, str(folder / f"{next(files):06}.parquet")) for query in queries]

        for rows in self.workspace.map(lambda job: self._run(*job), jobs()):
            done += rows
            self.progress("Reading rows", done, None)
        self.workspace.database.execute(f"""
            CREATE VIEW pages AS FROM {self.workspace.parquet("pages/*.parquet")};
            CREATE TABLE outranked (route SMALLINT, locale SMALLINT, row_number BIGINT, number INTEGER, verdict TEXT);
            CREATE VIEW listed AS FROM pages ANTI JOIN outranked USING (route, locale, row_number, number)
                                  WHERE reason IS NULL""")

    def _query(self, route: Route, feed: Feed) -> str:
        return PageQuery(self.workspace, self.layout, route, feed.values, self.origin, self.now).sql()

    def _run(self, feed: Feed, piece: pa.Table, queries: list[tuple[str, str]]) -> int:
        try:
            with self.workspace.cursor(rows=piece) as cursor:
                for query, file in queries:
                    cursor.execute(f"COPY ({query}) TO {literal(file)} ({_PARQUET})")
        except CellError as fault:
            raise SourceError(f"{self.layout.rules.name}: {feed.name}{_place(feed, piece, fault)}: {fault}") from None
        except duckdb.InvalidInputException as error:
            if TOO_MANY_PAGES not in str(error):
                raise
            path = str(error).rpartition(f"{TOO_MANY_PAGES}: ")[2]
            mend = "Check its total, or set pages.max."
            raise SourceError(f"{feed.name}: {path} has over {MAX_PAGES_OF_A_LIST:,} pages. {mend}") from None
        return int(piece.num_rows)


def _place(feed: Feed, piece: pa.Table, fault: CellError) -> str:
    if fault.column not in feed.values:
        return ""
    position = pc.index(piece[feed.values[fault.column].sql].cast(pa.string()), fault.text).as_py()
    if position < 0:
        return ""
    row = piece.slice(position, 1).to_pylist()[0]
    named = f" (id {row[feed.values['id'].sql]})" if "id" in feed.values else ""
    return f", row {row['row_number'] + 1:,}{named}"
