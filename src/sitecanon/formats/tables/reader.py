"""What every kind of source gives."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import pyarrow as pa


class Reader(Protocol):
    """One source's rows. A fault of any kind is a `SourceError`, never a shorter result."""

    def columns(self) -> Sequence[str] | None:
        """List the column names as the source spells them, cheaply. Return None if no row is there to tell them."""

    def batches(self, columns: Sequence[str]) -> Iterator["pa.RecordBatch"]:
        """Yield the rows in batches that have `columns`, in that order.

        Each column is `string` or `int64`. A string is what `urls.cells.cell` gives for the value, or text that is
        read the same way; null and empty mean the same.
        """
