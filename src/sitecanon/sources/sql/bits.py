"""Flags read as the bits of one column, because a driver's time goes by the number of values."""

from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.sources.sql.database import BulkConnection

_MOST_BITS = 30


def with_packed_flags(
    connection: BulkConnection, query: str, columns: Sequence[str], bits: Mapping[int, str]
) -> Iterator[pa.RecordBatch]:
    """`columns`, of which those at the positions in `bits` are read by that SQL instead, as 0 or 1.

    It gives -1 for any other value, and ValueError is raised.
    """
    packed = list(bits)[:_MOST_BITS]
    plain = [column for position, column in enumerate(columns) if position not in packed]
    word = " | ".join(f"({bits[position]} << {shift})" for shift, position in enumerate(packed)) or "0"
    for batch in connection.batches(
        f"SELECT {', '.join([*plain, word] if packed or not plain else plain)} FROM {query}"
    ):
        arrays = batch.columns
        words = arrays.pop().cast(pa.int64()) if packed else None
        if words and pc.min(words).as_py() < 0:
            raise ValueError("a flag is neither 0 nor 1")
        for shift, position in enumerate(packed):
            arrays.insert(position, pc.bit_wise_and(pc.shift_right(words, shift), 1))
        yield pa.record_batch(arrays, names=list(map(str, range(len(arrays)))))
