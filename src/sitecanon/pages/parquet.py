"""Writing Parquet files, and reading back those that are scratch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


@contextmanager
def parquet_writer(file: Path, schema: pa.Schema, **options: object) -> Iterator[pq.ParquetWriter]:
    """Open a Parquet file for writing, and close it whatever happens.

    Given a path, Arrow would leave the file open when the disk is full, and its space would stay taken.
    """
    with pa.OSFile(str(file), "w") as sink, pq.ParquetWriter(sink, schema, **options) as writer:
        yield writer


def write_parquet(file: Path, table: pa.Table, **options: object) -> None:
    with parquet_writer(file, table.schema, **options) as writer:
        writer.write_table(table)


def write_scratch(file: Path, table: pa.Table) -> None:
    """Write a file that is read a few times and deleted."""
    # Arrow is quicker with columns that are declared not null.
    fields = [field.with_nullable(column.null_count > 0) for field, column in zip(table.schema, table, strict=True)]
    table = pa.table(table.columns, schema=pa.schema(fields))
    write_parquet(file, table, compression="lz4", use_dictionary=False, write_statistics=False, write_batch_size=2**14)


def read_scratch(file: Path, schema: pa.Schema) -> pa.Table:
    """Read the columns of `schema` from a scratch file. One that the file lacks is null."""
    with pq.ParquetFile(file, pre_buffer=False) as part:
        present = [name for name in part.schema_arrow.names if name in schema.names]
        saved = part.read(present, use_threads=False)
    columns = [saved[field.name] if field.name in present else pa.nulls(len(saved), field.type) for field in schema]
    return pa.table(columns, schema=schema)
