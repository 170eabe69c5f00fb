"""Writing Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


@contextmanager
def parquet_writer(file: Path, schema: pa.Schema, **options: object) -> Iterator[pq.ParquetWriter]:
    """Given a path, Arrow would leave the file open when the disk is full, and its space would stay taken."""
    with pa.OSFile(str(file), "w") as sink, pq.ParquetWriter(sink, schema, **options) as writer:
        yield writer


def write_parquet(file: Path, table: pa.Table, **options: object) -> None:
    with parquet_writer(file, table.schema, **options) as writer:
        writer.write_table(table)
