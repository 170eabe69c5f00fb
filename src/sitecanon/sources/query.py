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
    """Load a reader's rows into DuckDB as `table`, and yield a reader of what `sql` selects from them."""
    names = list({folded(name): name for name in reader.columns() or () if name.strip()}.values())
    if not names:
        yield reader
        return
    with rules.scratch.database() as database:
        with _reporting_query_errors(place, table):
            statement_types = [statement.type for statement in database.extract_statements(sql)]
            if statement_types != [duckdb.StatementType.SELECT]:
                raise RuleError(f"{place}: this is not one SELECT. Write one, such as SELECT * FROM {table} WHERE ...")
            database.execute("SET GLOBAL preserve_insertion_order = true")
            database.execute(f"SET GLOBAL TimeZone = {literal(rules.site.timezone)}")
            if isinstance(reader, Parquet):
                _create_table(database, table, reader.typed_batches(names))
            else:
                _load_text(database, table, reader, names)
            columns = database.sql(sql).columns
        yield _Query(database, sql, columns, place, table)


def _create_table(database: duckdb.DuckDBPyConnection, table: str, batches: Iterator[pa.RecordBatch]) -> None:
    """Create `table` in DuckDB, and insert all of `batches`, with the padding stripped from the column names."""
    for index, batch in enumerate(batches):
        names = [name.strip() for name in batch.schema.names]
        rows = database.from_arrow(pa.table(batch.rename_columns(names)))
        if index == 0:
            rows.create(table)
        else:
            rows.insert_into(table)


def _load_text(database: duckdb.DuckDBPyConnection, table: str, reader: Reader, names: Sequence[str]) -> None:
    """Store a reader's rows as text, and make `table` a view that gives each column its type."""

    def batches() -> Iterator[pa.RecordBatch]:
        yield pa.record_batch({name: pa.array([], pa.string()) for name in names})
        yield from reader.batches(names)

    _create_table(database, "stored_text", batches())
    columns = [identifier(name.strip()) for name in names]
    values = [f"CASE WHEN trim({column}) <> '' THEN {column} END" for column in columns]
    type_tests = ", ".join(map(_type_test_sql, values))
    kinds = database.sql(f"SELECT {type_tests} FROM stored_text").fetchall()[0]
    typed_columns = []
    for column, value, kind in zip(columns, values, kinds, strict=True):
        # A column with no values is a bare NULL, which compares with any type.
        typed_value = f"({value})::{kind}" if kind else "NULL"
        typed_columns.append(f"{typed_value} AS {column}")
    database.execute(f"CREATE VIEW {table} AS SELECT {', '.join(typed_columns)} FROM stored_text")


def _type_test_sql(value: str) -> str:
    """Write the SQL that names the type of a whole column, or gives NULL if the column has no values."""
    cases = " ".join(
        f"WHEN bool_and(regexp_full_match(trim({value}), '{form}')) THEN '{kind}'" for kind, form in _TYPES.items()
    )
    return f"CASE {cases} WHEN count({value}) > 0 THEN 'VARCHAR' END"


@contextmanager
def _reporting_query_errors(place: str, table: str) -> Iterator[None]:
    """Turn a syntax error in the source's `sql` into a RuleError, and any other failure of it into a SourceError."""
    try:
        yield
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        fix = f"The table is `{table}`. Its columns are text, whole numbers or true/false; CAST them as needed."
        fault = RuleError if isinstance(error, duckdb.ParserException) else SourceError
        first_paragraph = str(error).partition("\n\n")[0]
        reason = " ".join(first_paragraph.split()).rstrip(".")
        raise fault(f"{place}: {reason}. {fix}") from None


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
        with _reporting_query_errors(self.place, self.table), self.database.cursor() as cursor:
            for batch in cursor.sql(self.sql).to_arrow_reader(BATCH_ROWS):
                yield plain_batch(batch, columns)
