"""Recognising irregular values in a database's column.

A stored value is *irregular* if it gives a URL's key, but is not one of that key's usual spellings, which are all that
an indexed query asks for. ` Padded ` for `padded`, `12.0` for `12`, a time and a list are examples.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from sitecanon.sources.sql.database import Field, IrregularHints, Kind
from sitecanon.urls.cells import CellError, cell
from sitecanon.urls.columns import Column, Date, Group, Id, Path, Probe, Slug
from sitecanon.urls.stored import StoredUrl

# What `trim` removes and a little more, in fewer ranges, which SQLite tests faster.
_SPACES = "\t- \xa0\u1680\u2000-\u205f\u3000\ufeff"
_ONE_SPELLING = (Kind.INTEGER, Kind.DECIMAL, Kind.BOOLEAN, Kind.TIME, Kind.INSTANT, Kind.UUID)


def is_indexable(probes: Sequence[Probe]) -> bool:
    """Tell whether an index finds a placeholder's usual values. It finds no list's member, and no time by its day."""
    return not any(column.is_list or isinstance(column.type, Date) for column, _ in probes)


def is_regular(column: Column, field: Field) -> bool:
    """Tell whether the column's SQL type stores each value in one spelling only, so that it needs no scan."""
    return field.kind in _ONE_SPELLING and hints_of(column) is not None


def hints_of(column: Column) -> IrregularHints | None:
    """Give the hints by which a database can pick out irregular values. Return None where any value may be one."""
    column_type = column.type
    space = f"[{_SPACES}]"
    if column.is_list or isinstance(column_type, Date):
        return None
    if isinstance(column_type, Id):
        return IrregularHints("[^1-9]", "[^0-9]", ("[.]",))
    if isinstance(column_type, Group):
        return IrregularHints(space, space, ("[.]0",))
    if isinstance(column_type, StoredUrl):
        host = [column_type.origin.partition("//")[2].replace(".", "[.]")] if column_type.origin else []
        return IrregularHints(f"[{_SPACES}.]", f"[{_SPACES}?=]", (r"[%&#+:\\]", "/[./]", *host), column_type.lower)
    if isinstance(column_type, Path):
        edge = f"[{_SPACES}/]"
        return IrregularHints(edge, edge, ("%", f"/{edge}", f"{space}/"), column_type.lower)
    return IrregularHints(space, space, ("%",) if isinstance(column_type, Slug) else (), column_type.lower)


def irregular_keys(column: Column, stored: object) -> Iterator[str]:
    """Give the keys of a stored value from which an index would not find it."""
    with suppress(CellError):  # An unreadable value names no page.
        for key in column.keys(cell(stored)):
            if column.is_list or stored not in column.type.spellings(key):
                yield key
