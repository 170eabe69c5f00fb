"""The page table: one row for each listed page, and one for each excluded row, in Parquet files."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count, islice
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sitecanon.build.feeds import Feeds
from sitecanon.build.keys import KEY
from sitecanon.build.layout import Layout
from sitecanon.build.parquet import write_parquet
from sitecanon.build.rows import Feed, Piece
from sitecanon.build.sql.pages import COLUMNS, MAX_PAGES_OF_A_LIST, TOO_MANY_PAGES, PageQuery
from sitecanon.build.sql.values import Value
from sitecanon.build.workspace import Workspace
from sitecanon.errors import SourceError
from sitecanon.progress import Progress
from sitecanon.rules.model import Route
from sitecanon.urls.cells import CellError

SAMPLED = 256
"""One listed page in this many has its key in the sample."""

_IDENTITY = ("route", "locale", "row_number", "number")
# DuckDB fills small batches more quickly. A list's pages can make one piece of rows into several parts.
_BATCH_ROWS, _PART_BATCHES = 32_768, 16


@dataclass(frozen=True)
class Part:
    """One file of the table. It lacks the columns that are null throughout."""

    file: Path
    rows: int
    """How many of its pages have no `reason` to be left out."""
    has_versions: bool
    text_bytes: int
    sample: pa.RecordBatch
    lowest: tuple[int, float]
    highest: tuple[int, float]
    """Bounds on the series and the order number of its listed pages."""

    def claims(self, low: np.uint64, high: np.uint64) -> np.ndarray:
        """The hashes of its first pages' paths, from `low` to `high`."""
        claims = np.fromfile(self.file.with_suffix(".claims"), np.uint64)
        return claims[(low <= claims) & (claims <= high)]


@dataclass
class PageTable:
    """In SQL it is the view `pages`. The table `outranked` names the pages whose URL turns out to be another's."""

    workspace: Workspace
    layout: Layout
    origin: str
    now: datetime
    progress: Progress
    parts: list[Part] = field(default_factory=list)

    def fill(self, feeds: Feeds, looked_up: Collection[Route], read: Mapping[Feed, list[Piece]]) -> None:
        """`looked_up` are the routes whose rows are needed again; `read` has the pieces of feeds already read."""
        by_feed: dict[Feed, list[Route]] = {}
        for route in self.layout.routes:
            by_feed.setdefault(feeds.of(route), []).append(route)
        kept = {feeds.of(route) for route in looked_up}
        queries: dict[tuple[Route, tuple[Value, ...]], str] = {}
        numbers, done = count(), 0

        def jobs() -> Iterator[tuple[Feed, Piece, list[str], int]]:
            for feed, routes in by_feed.items():
                for piece in map(Piece.typed, read.get(feed) or feed.pieces(keep=feed in kept)):
                    kinds = [(route, tuple(piece.values.values())) for route in routes]
                    for route, values in set(kinds) - set(queries):
                        query = PageQuery(self.workspace, self.layout, route, piece.values, self.origin, self.now)
                        queries[route, values] = query.sql()
                    yield feed, piece, [queries[kind] for kind in kinds], next(numbers)

        with self.workspace.one_thread_a_query():
            for rows, parts in self.workspace.map(lambda job: self._run(*job), jobs()):
                self.parts += parts
                done += rows
                self.progress("Reading rows", done, None)
        nothing = self.workspace.query(
            f"SELECT {', '.join(f'NULL::{kind} AS {name}' for name, kind in COLUMNS.items())} LIMIT 0"
        )
        write_parquet(self.workspace.folder / "pages-schema.parquet", nothing)
        self.workspace.database.execute(f"""
            CREATE VIEW pages AS FROM {self.workspace.parquet("pages-*.parquet")};
            CREATE TABLE outranked (route SMALLINT, locale SMALLINT, row_number BIGINT, number INTEGER, verdict TEXT);
            CREATE VIEW listed AS FROM pages ANTI JOIN outranked USING ({", ".join(_IDENTITY)}) WHERE reason IS NULL""")

    def listed(self, part: Part, columns: Sequence[str], any_outranked: bool) -> pa.RecordBatch:
        """Those columns of the view `listed`, for one part."""
        with pq.ParquetFile(part.file, pre_buffer=False) as file:
            wanted = {*columns, "reason", *(_IDENTITY if any_outranked else ())}
            pages = file.read([name for name in file.schema_arrow.names if name in wanted], use_threads=False)
        if "reason" in pages.column_names:
            pages = pages.filter(pages["reason"].is_null())
        if any_outranked and pages.num_rows:
            low, high = pc.min_max(pages["row_number"]).values()
            near = f"FROM outranked WHERE row_number BETWEEN {low} AND {high}"
            pages = self.workspace.query(f"FROM part ANTI JOIN ({near}) USING ({', '.join(_IDENTITY)})", part=pages)
        present = {name: _whole(pages[name]) for name in pages.column_names}
        return pa.record_batch({name: present.get(name, pa.nulls(len(pages), pa.string())) for name in columns})

    def _run(self, feed: Feed, piece: Piece, queries: list[str], number: int) -> tuple[int, list[Part]]:
        parts: list[Part] = []
        try:
            with self.workspace.cursor(rows=piece.table) as cursor:
                for query in queries:
                    batches = iter(cursor.sql(query).to_arrow_reader(_BATCH_ROWS))
                    while some := list(islice(batches, _PART_BATCHES)):
                        parts.append(
                            self._save(pa.Table.from_batches(some), f"pages-{number:06}-{len(parts):04}.parquet")
                        )
        except CellError as fault:
            raise SourceError(f"{self.layout.rules.name}: {feed.name}{_place(piece, fault)}: {fault}") from None
        except (duckdb.Error, OSError) as error:
            if TOO_MANY_PAGES not in str(error):
                raise
            path = str(error).rpartition(f"{TOO_MANY_PAGES}: ")[2]
            fix = "Check its total, or set pages.max."
            raise SourceError(f"{feed.name}: {path} has over {MAX_PAGES_OF_A_LIST:,} pages. {fix}") from None
        return piece.table.num_rows, parts

    def _save(self, pages: pa.Table, name: str) -> Part:
        file = self.workspace.folder / name
        filled = [name for name in pages.column_names if pages[name].null_count < len(pages) and name != "claim"]
        with_statistics = [name for name in filled if name in ("form", "number", "reason")]
        write_parquet(
            file, pages.select(filled), compression="lz4", use_dictionary=False, write_statistics=with_statistics
        )
        pages["claim"].drop_null().to_numpy().tofile(file.with_suffix(".claims"))
        # At random, because a stride could fall on one locale every time. The output does not depend on it.
        random, samples = np.random.default_rng(), []
        for batch in pages.select([*KEY, "reason"]).to_batches():
            some = batch.take(random.integers(len(batch), size=random.binomial(len(batch), 1 / SAMPLED)))
            samples.append(some.filter(some["reason"].is_null()).select(KEY))
        text_bytes = sum(pages[name].nbytes for name in ("path", "extensions") if name in filled)
        series, order = (pc.min_max(pages[name]).as_py() for name in KEY[:2])
        bounds = ((series[end], order[end]) for end in ("min", "max"))
        sample = pa.concat_batches(samples)
        return Part(file, pages["reason"].null_count, "version_of" in filled, text_bytes, sample, *bounds)


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _place(piece: Piece, fault: CellError) -> str:
    if fault.column not in piece.values:
        return ""
    rows = piece.as_text()
    position = pc.index(rows[piece.values[fault.column].sql], fault.text).as_py()
    if position < 0:
        return ""
    row = rows.slice(position, 1).to_pylist()[0]
    named = f" (id {row[piece.values['id'].sql]})" if "id" in piece.values else ""
    return f", row {row['row_number'] + 1:,}{named}"
