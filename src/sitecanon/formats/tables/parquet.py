"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa

from sitecanon.formats.tables.arrow import BATCH_ROWS, plain_batch
from sitecanon.formats.tables.file import File


@dataclass(frozen=True)
class Parquet:
    file: File

    def columns(self) -> Sequence[str]:
        with self._open_file() as parquet:
            return list(parquet.schema_arrow.names)

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        return (plain_batch(batch, columns) for batch in self.typed_batches(columns) if len(batch))

    def typed_batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Yield `columns` in the file's own types. There is always at least one batch, to carry the types."""
        with self._open_file() as parquet:
            yield pa.RecordBatch.from_pylist([], parquet.schema_arrow).select(list(columns))
            # One row group at a time: Arrow keeps what it has read of all the groups that it is asked for.
            for group in range(parquet.num_row_groups):
                yield from parquet.iter_batches(BATCH_ROWS, [group], list(dict.fromkeys(columns)))

    @contextmanager
    def _open_file(self) -> Iterator["pa.parquet.ParquetFile"]:
        """Open the Parquet file, and turn any failure to read it, within the block too, into a SourceError."""
        from pyarrow.parquet import ParquetFile

        try:
            with ParquetFile(self.file.path, buffer_size=2**20, page_checksum_verification=True) as parquet:
                yield parquet
        except (pa.ArrowException, OSError) as error:
            reason = str(error).splitlines()[0].rstrip(".")
            raise self.file.fault(f"this is not a whole Parquet file ({reason}). Export it again.") from None
