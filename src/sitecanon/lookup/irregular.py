"""Stored values that an index cannot find from a request's key, such as ` Padded `, `12.0`, a time or a list.

One scan maps keys to them. The database filters out the usual spellings, so those cost little time and no memory.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from sitecanon.sources.sql.database import Field, IrregularValues, Kind
from sitecanon.urls.cells import CellError, cell
from sitecanon.urls.columns import Column, Date, Group, Id, Path, Slug

# What `trim` removes and a little more, in fewer ranges, which SQLite tests faster.
_SPACES = "\t- \xa0\u1680\u2000-\u205f\u3000\ufeff"
_ONE_SPELLING = (Kind.INTEGER, Kind.DECIMAL, Kind.BOOLEAN, Kind.TIME, Kind.UUID)


def is_regular(column: Column, field: Field) -> bool:
    """Whether the column's type rules irregular values out."""
    return field.kind in _ONE_SPELLING and signs_of(column) is not None


def signs_of(column: Column) -> IrregularValues | None:
    """None where any value may be irregular."""
    kind, space = column.type, f"[{_SPACES}]"
    if column.is_list or isinstance(kind, Date):
        return None
    if isinstance(kind, Id):
        return IrregularValues("[^1-9]", "[^0-9]", ("[.]",))
    if isinstance(kind, Group):
        return IrregularValues(space, space, ("[.]0",))
    if isinstance(kind, Path):
        edge = f"[{_SPACES}/]"
        return IrregularValues(edge, edge, ("%", f"/{edge}", f"{space}/"), kind.lower)
    return IrregularValues(space, space, ("%",) if isinstance(kind, Slug) else (), kind.lower)


def map_irregular(column: Column, found: Iterable[tuple[Any, Any]]) -> dict[str, tuple[Any, ...]]:
    """`found` pairs each stored value with the value by which its row can be asked for."""
    handles: dict[str, Any] = {}
    for stored, handle in found:
        for key in _keys(column, stored):
            handles.setdefault(key, []).append(handle)
    for key, listed in handles.items():
        handles[key] = tuple(dict.fromkeys(listed))
    return handles


def _keys(column: Column, stored: object) -> Iterator[str]:
    with suppress(CellError):  # An unreadable value names no page.
        for key in column.keys(cell(stored)):
            if column.is_list or stored not in column.type.spellings(key):
                yield key
