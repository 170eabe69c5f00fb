"""Arrow columns of any type, and Python values, as the text and integers that a `Reader` gives."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from sitecanon.scratch import memory_database
from sitecanon.urls.cells import cell

BATCH_ROWS = 65_536


def plain_batch(batch: pa.RecordBatch, columns: Sequence[str]) -> pa.RecordBatch:
    """Select `columns` from a batch, each converted to `string` or `int64`."""
    names = batch.schema.names
    return pa.record_batch([plain(batch.column(names.index(name))) for name in columns], names=list(columns))


def plain(array: pa.Array) -> pa.Array:
    """Convert an array of any type to `string` or `int64`."""
    kind = array.type
    if types.is_dictionary(kind):
        return plain(array.dictionary_decode())
    if types.is_boolean(kind) or (types.is_integer(kind) and kind != pa.uint64()):
        return array.cast(pa.int64())
    if types.is_floating(kind):
        return _floats_as_text(array)
    if types.is_decimal(kind):
        return pc.replace_substring_regex(array.cast(pa.string()), r"^(-?\d+)\.0*$|^(0)E-\d+$", r"\1\2")
    if types.is_timestamp(kind):
        return _times_as_text(array)
    if types.is_nested(kind):
        with memory_database() as database:
            nested = database.from_arrow(pa.table({"nested": array}))
            return nested.select("to_json(nested)::VARCHAR").to_arrow_table()[0].combine_chunks()
    if isinstance(kind, pa.BaseExtensionType):
        return texts(array.to_pylist())
    try:
        return array.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return texts(array.to_pylist())


def _floats_as_text(array: pa.Array) -> pa.Array:
    """Write floating-point numbers as text: whole ones as integers, and NaN as null."""
    doubles = array.cast(pa.float64())
    is_whole = pc.and_(pc.equal(pc.floor(doubles), doubles), pc.less(pc.abs(doubles), 1e18))
    integers = pc.if_else(is_whole, doubles, 0.0).cast(pa.int64(), safe=False).cast(pa.string())
    spelled = pc.if_else(is_whole, integers, array.cast(pa.string()))
    return pc.if_else(pc.is_nan(doubles), None, spelled)


def _times_as_text(array: pa.Array) -> pa.Array:
    """Write timestamps as `datetime.isoformat` does, to the second."""
    zone = array.type.tz
    utc = pc.floor_temporal(array.cast(pa.timestamp(array.type.unit)), unit="second").cast(pa.timestamp("s"))
    if zone in (None, "UTC", "Etc/UTC", "+00:00"):  # Arrow writes a time with a zone twenty times as slowly.
        spelled = pc.binary_replace_slice(utc.cast(pa.string()), 10, 11, "T")
        return pc.binary_join_element_wise(spelled, "+00:00", "") if zone else spelled
    return pc.strftime(utc.cast(pa.timestamp("s", zone)), "%Y-%m-%dT%H:%M:%S%Ez")


def texts(values: Sequence[object]) -> pa.Array:
    """Convert Python values to an array of strings.

    A boolean is spelled out, as in a CSV file, so that a file's `sql` means the same for every format.
    """
    spelled = []
    for value in values:
        if value is True:
            spelled.append("true")
        elif value is False:
            spelled.append("false")
        else:
            spelled.append(cell(value))
    return pa.array(spelled, pa.string())
