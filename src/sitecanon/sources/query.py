"""A source's `sql` over its file or API, whose rows DuckDB holds as a table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from sitecanon.errors import RuleError, SourceError
from sitecanon.formats.tables.arrow import BATCH_ROWS, plain_batch
from sitecanon.formats.tables.header import folded
from sitecanon.formats.tables.parquet import Parquet
from sitecanon.formats.tables.reader import Reader
from sitecanon.quoting import identifier, literal
from sitecanon.rules.model import Rules

# A column has a type only if every value is spelled so, which leaves 007 and 1.10 as they are.
_TYPES = {"BIGINT": "0|-?[1-9][0-9]{0,17}", "BOOLEAN": "(?i)true|false"}


@contextmanager
def queried(reader: Reader, table: str, sql: str, rules: Rules, place: str) -> Iterator[Reader]:
    names = list({folded(name): name for name in reader.columns() or () if name.strip()}.values())
    if not names:
        yield reader
        return
    with rules.scratch.database() as database:
        with _reporting(place, table):
            if [statement.type for statement in database.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
                raise RuleError(f"{place}: this is not one SELECT. Write one, such as SELECT * FROM {table} WHERE ...")
            database.execute("SET GLOBAL preserve_insertion_order = true")
            database.execute(f"SET GLOBAL TimeZone = {literal(rules.site.timezone)}")
            if isinstance(reader, Parquet):
                _load(database, table, reader.typed_batches(names))
            else:
                _load_text(database, table, reader, names)
            columns = database.sql(sql).columns
        yield _Query(database, sql, columns, place, table)


def _load(database: duckdb.DuckDBPyConnection, table: str, batches: Iterator[pa.RecordBatch]) -> None:
    for index, batch in enumerate(batches):
        rows = database.from_arrow(pa.table(batch.rename_columns([name.strip() for name in batch.schema.names])))
        (rows.insert_into if index else rows.create)(table)


def _load_text(database: duckdb.DuckDBPyConnection, table: str, reader: Reader, names: Sequence[str]) -> None:
    def batches() -> Iterator[pa.RecordBatch]:
        yield pa.record_batch({name: pa.array([], pa.string()) for name in names})
        yield from reader.batches(names)

    _load(database, "stored_text", batches())
    columns = [identifier(name.strip()) for name in names]
    values = [f"CASE WHEN trim({column}) <> '' THEN {column} END" for column in columns]
    kinds = ", ".join(
        "CASE "
        + " ".join(
            f"WHEN bool_and(regexp_full_match(trim({value}), '{form}')) THEN '{kind}'" for kind, form in _TYPES.items()
        )
        + f" WHEN count({value}) > 0 THEN 'VARCHAR' END"
        for value in values
    )
    # A column with no values is a bare NULL, which compares with any type.
    typed = ", ".join(
        f"{f'({value})::{kind}' if kind else 'NULL'} AS {column}"
        for column, value, kind in zip(
            columns, values, database.sql(f"SELECT {kinds} FROM stored_text").fetchall()[0], strict=True
        )
    )
    database.execute(f"CREATE VIEW {table} AS SELECT {typed} FROM stored_text")


@contextmanager
def _reporting(place: str, table: str) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        fix = f"The table is `{table}`. Its columns are text, whole numbers or true/false; CAST them as needed."
        fault = RuleError if isinstance(error, duckdb.ParserException) else SourceError
        raise fault(f"{place}: {' '.join(str(error).split(chr(10) * 2)[0].split()).rstrip('.')}. {fix}") from None


@dataclass(frozen=True)
class _Query:
    database: duckdb.DuckDBPyConnection
    sql: str
    names: Sequence[str]
    place: str
    table: str

    def columns(self) -> Sequence[str]:
        return self.names

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        with _reporting(self.place, self.table), self.database.cursor() as cursor:
            for batch in cursor.sql(self.sql).to_arrow_reader(BATCH_ROWS):
                yield plain_batch(batch, columns)
