"""What every kind of source gives."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import pyarrow as pa


class Reader(Protocol):
    """One source's rows. A fault of any kind is a `SourceError`, never a shorter result."""

    def columns(self) -> Sequence[str] | None:
        """The names as the source spells them, found cheaply. None where there is no row to tell them from."""

    def batches(self, columns: Sequence[str]) -> Iterator["pa.RecordBatch"]:
        """Those columns, in that order.

        Each is `string` or `int64`. A string is what `urls.cells.cell` gives for the
        value, or text that is read the same way; null and empty mean the same.
        """
