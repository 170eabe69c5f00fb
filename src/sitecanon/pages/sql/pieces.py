"""`Column.build` and `Column.keys` in SQL."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from sitecanon.pages.sql.cells import members
from sitecanon.pages.sql.query import Cell, RowQuery, first_case
from sitecanon.pages.sql.times import CLOCK, DAY
from sitecanon.pages.sql.urls import BEYOND_ASCII, ENCODED_PATH, RAW_PATH, encode_path
from sitecanon.quoting import literal
from sitecanon.urls.columns import Column, ColumnType, Date, Group, Id, Path, Slug
from sitecanon.urls.encoding import MARKS, decode
from sitecanon.urls.stored import StoredUrl

Case = tuple[str, str]
"""A condition under which SQL agrees with Python, and the result."""

# The characters beyond ASCII that lowering leaves alone: small Latin, Greek and Cyrillic letters, and caseless scripts.
_WITHOUT_CAPITALS = (
    r"\x{DF}-\x{FF}\x{3AC}-\x{3CE}\x{430}-\x{45F}\x{590}-\x{109F}\x{3001}-\x{9FFF}\x{AC00}-\x{D7A3}\x{FF01}-\x{FF20}"
)
# Regular expressions that Python and RE2 read alike, on text that has no line break.
_ATOM = r"(?:[A-Za-z0-9_ ./-]|\\[dw.-]|\[\^?(?:[A-Za-z0-9]-[A-Za-z0-9]|[A-Za-z0-9_ ./~]|\\[dw.-])+-?\])"
_PORTABLE = re.compile(rf"\^?(?:{_ATOM}(?:[*+?]|\{{[0-9]{{1,3}}(?:,[0-9]{{0,3}})?\}})?|\((?:\?:)?|\)[*+?]?|\|)*\$?")
# Text in which each escape stands for a printable character other than a slash or a digit.
_WITH_ESCAPES = "(?i:(?:[^%]*%(?:2[0-9a-e]|3[a-f]|40|[89a-f][0-9a-f]))+[^%]*)"


def piece(query: RowQuery, column: Column) -> str:
    """Write SQL for the column's piece of URL, or NULL."""
    sql = _key_sql(query, column)
    for old, new in column.respellings:
        sql = f"replace({sql}, {literal(old)}, {literal(new)})"
    return sql


def _key_sql(query: RowQuery, column: Column) -> str:
    """Write SQL for the column's piece before respelling. A list gives its preferred member, or else its lowest."""
    cell = query.cell(column.name)
    if not column.is_list:
        return _value_piece_sql(column.type, cell)
    member_piece = _value_piece_sql(column.type, cell.holding("member"))
    pieces = query.let(f"list_filter([{member_piece} FOR member IN {members(cell)}], lambda p: p <> '')")
    folded = cell.holding("piece").python(lambda text, _: decode(text).casefold())
    key = f"CASE WHEN contains(piece, '%') THEN {folded} ELSE lower(piece) END"
    keyed = f"[{{'key': {key}, 'piece': piece}} FOR piece IN {pieces}]"
    first = f"CASE WHEN len({pieces}) < 2 THEN {pieces}[1] ELSE list_min({keyed}).piece END"
    if not column.prefer:
        return first
    preferred = query.let(_value_piece_sql(column.type, query.cell(column.prefer)))
    return f"CASE WHEN list_contains({pieces}, {preferred}) THEN {preferred} ELSE {first} END"


def every_piece(query: RowQuery, column: Column) -> str:
    """Write SQL for the list of the pieces that the column's value, or its members, would give."""
    return _flat_map_sql(query, column, lambda value: f"[{_value_piece_sql(column.type, value)}]")


def keys(query: RowQuery, column: Column) -> str:
    """Write SQL for the list of the column's keys."""
    kind = column.type

    def keys_of(value: Cell) -> str:
        if isinstance(kind, Date):
            return _without_clock(kind, value).python_list(kind.keys)
        if isinstance(kind, StoredUrl):
            plain, key = _stored_cases(kind, value)[0]
            return first_case([(plain, f"[{key}]")], value.python_list(kind.keys))
        # A key is the piece that the value would give if nothing made it unusable.
        lenient = replace(kind, pattern=None, beside_id=False) if isinstance(kind, Slug) else kind
        return f"[{_value_piece_sql(lenient, value)}]"

    return _flat_map_sql(query, column, keys_of)


def _flat_map_sql(query: RowQuery, column: Column, list_of: Callable[[Cell], str]) -> str:
    """Write SQL for the list that `list_of` makes of the column's value, or of all its members."""
    cell = query.cell(column.name)
    if not column.is_list:
        return list_of(cell)
    return f"flatten([{list_of(cell.holding('member'))} FOR member IN {members(cell)}])"


def _value_piece_sql(kind: ColumnType, cell: Cell) -> str:
    """Write SQL for the piece of URL that one value gives, as `kind.build` does."""
    if isinstance(kind, Date):
        return _without_clock(kind, cell).python(kind.build)
    if isinstance(kind, Id | Group):
        cases = [(cell.matches("[1-9][0-9]{0,14}"), cell.sql)]
    elif isinstance(kind, StoredUrl):
        cases = _stored_cases(kind, cell)
    else:
        cases = _slug_cases(kind, cell)
    return first_case([*cases[:1], (f"{cell} = ''", "NULL"), *cases[1:]], cell.python(kind.build))


def _stored_cases(kind: StoredUrl, cell: Cell) -> list[Case]:
    """Write the SQL cases that build a stored URL's path without Python. The first is for one with no escapes."""
    rooted = [(f"prefix({cell}, '/')", cell.sql), (cell.matches("[A-Za-z0-9_-]+(?:/.*)?"), f"'/' || {cell}")]
    if kind.origin:
        rooted.append((f"prefix({cell}, {literal(kind.origin + '/')})", f"{cell}[{len(kind.origin) + 1}:]"))
    path = cell.holding(f"({first_case(rooted)})")
    cases = [(path.matches("/|(?:/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)+/?"), f"lower({path})" if kind.lower else path.sql)]
    if not kind.lower:
        cases.append((f"{path.matches(ENCODED_PATH)} AND try(url_decode({path})) IS NOT NULL", path.sql))
        cases.append((path.matches(RAW_PATH), encode_path(path)))
    if not kind.base:
        return cases
    return [(f"{plain} AND prefix({url}, {literal(kind.base + '/')})", url) for plain, url in cases]


def _slug_cases(kind: ColumnType, cell: Cell) -> list[Case]:
    """Write the SQL cases that build a slug, path or text without Python. A `pattern` may leave none."""
    text = f"lower({cell})" if kind.lower else cell.sql
    if isinstance(kind, Path):
        unreserved = cell.matches("{0}(?:/{0})*".format("[A-Za-z0-9_~-][A-Za-z0-9_~.-]*"))
    else:  # It starts in ASCII, though not with a dot, and needs no escape. A regular expression takes twice as long.
        unreserved = f"{cell} BETWEEN '0' AND '~' AND url_encode({cell}) = {cell}"
    cases = [(unreserved, text), _url_encode_case(kind, cell, ""), _url_encode_case(kind, cell, MARKS)]
    if not isinstance(kind, Slug):
        return cases
    decoded = cell.holding(f"CASE WHEN {cell.matches(_WITH_ESCAPES)} THEN try(url_decode({cell})) END")
    cases += [_url_encode_case(kind, decoded, ""), _url_encode_case(kind, decoded, MARKS)]
    usable = [f"({cell} >= ':' OR NOT {cell.matches('[0-9]+')})"] if kind.beside_id else []
    if kind.pattern:
        if isinstance(kind, Path) or not _PORTABLE.fullmatch(kind.pattern.pattern):
            return []
        usable.append(cell.matches(kind.pattern.pattern))
    if not usable:
        return cases
    is_usable = " AND ".join(usable)
    return [(plain, first_case([(is_usable, result)])) for plain, result in cases]


def _url_encode_case(kind: ColumnType, cell: Cell, marks: str) -> Case:
    """Write the SQL case for text that `url_encode` can escape, and in which the `marks` may occur.

    `url_encode` escapes the marks too, and putting them back is worth avoiding where there is none.
    """
    letter = f"A-Za-z0-9_~{marks}{_WITHOUT_CAPITALS if kind.lower else BEYOND_ASCII}"
    segment = f"[{letter}-](?:[{letter} &+,:;=?@.-]*[{letter}.-])?"
    text = f"lower({cell})" if kind.lower else cell.sql
    is_path = isinstance(kind, Path)
    encoded = encode_path(text) if is_path else f"url_encode({text})"
    for mark in marks:
        encoded = f"replace({encoded}, '%{ord(mark):X}', {literal(mark)})"
    return cell.matches(f"{segment}(?:/{segment})*" if is_path else segment), encoded


def _without_clock(kind: Date, cell: Cell) -> Cell:
    """Drop the cell's clock, where that changes nothing. Python then reads each day once."""
    if {"%H", "%M", "%S", "%s"} & {part for form in kind.formats for part in form.parts}:
        return cell
    zone = "(?:Z|[+]00(?::00)?)?" if kind.calendar.zone.utcoffset(None) == timedelta() else ""
    is_local = cell.matches(f"{DAY}[ T]{CLOCK}(?:[.][0-9]+)?{zone}")
    return cell.holding(f"CASE WHEN {is_local} THEN left({cell}, 10) ELSE {cell} END")
