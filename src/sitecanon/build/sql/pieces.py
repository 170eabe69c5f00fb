"""`Column.build` and `Column.keys` in SQL."""

import re
from collections.abc import Mapping
from dataclasses import replace

from sitecanon.build.sql.lastmod import CLOCK, DAY
from sitecanon.build.sql.values import Value
from sitecanon.build.workspace import Workspace
from sitecanon.quoting import literal
from sitecanon.urls.cells import MAX_ID
from sitecanon.urls.columns import Column, ColumnType, Date, Id, Path, Slug
from sitecanon.urls.listed import ListedUrl

Case = tuple[str, str]
"""A condition under which SQL agrees with Python, and the result."""

# Characters that trimming keeps and that `url_encode` writes as encodeURIComponent does.
_BEYOND_ASCII = (
    r"\x{A1}-\x{167F}\x{1681}-\x{1FFF}\x{2010}-\x{2027}\x{2030}-\x{205E}\x{3001}-\x{D7FF}\x{FF01}-\x{10FFFF}"
)
# Those of them that lowering leaves alone: small Latin, Greek and Cyrillic letters, and scripts without case.
_WITHOUT_CAPITALS = (
    r"\x{DF}-\x{FF}\x{3AC}-\x{3CE}\x{430}-\x{45F}\x{590}-\x{109F}\x{3001}-\x{9FFF}\x{AC00}-\x{D7A3}\x{FF01}-\x{FF20}"
)
# Regular expressions that Python and RE2 read alike, on text that has no line break.
_ATOM = r"(?:[A-Za-z0-9_ ./-]|\\[dw.-]|\[\^?(?:[A-Za-z0-9]-[A-Za-z0-9]|[A-Za-z0-9_ ./~]|\\[dw.-])+-?\])"
_PORTABLE = re.compile(rf"\^?(?:{_ATOM}(?:[*+?]|\{{[0-9]{{1,3}}(?:,[0-9]{{0,3}})?\}})?|\((?:\?:)?|\)[*+?]?|\|)*\$?")
# Where each directive's digits start in `2025-03-09 02:30:00`, and how many they are.
_DATE_SLICES = {"%Y": "1, 4", "%y": "3, 2", "%m": "6, 2", "%d": "9, 2", "%H": "12, 2", "%M": "15, 2", "%S": "18, 2"}


def piece(workspace: Workspace, column: Column, values: Mapping[str, Value]) -> str:
    """The column's piece of URL, or NULL."""
    names = [column.name, *([column.prefer] if column.prefer else [])]
    value = values[column.name]
    if column.is_list:
        cases = _list_cases(column.type, value, values[column.prefer] if column.prefer else None)
    else:
        cases = _cases(column.type, value)
    other = workspace.python(
        lambda *row: column.build(dict(zip(names, row, strict=True))), *(values[n].text for n in names)
    )
    return f"CASE {' '.join(f'WHEN {condition} THEN {result}' for condition, result in cases)} ELSE {other} END"


def keys(workspace: Workspace, column: Column, values: Mapping[str, Value]) -> str:
    """The list of the column's keys."""
    if column.is_list or isinstance(column.type, Date):
        joined = workspace.python(lambda text: "\n".join(column.keys(text)) or None, values[column.name].text)
        return f"string_split({joined}, chr(10))"
    # A key is the piece that the value would give if nothing made it unusable.
    lenient = replace(column.type, pattern=None, beside_id=False) if isinstance(column.type, Slug) else column.type
    return f"[{piece(workspace, replace(column, type=lenient), values)}]"


def _cases(kind: ColumnType, value: Value) -> list[Case]:
    text = value.text
    if isinstance(kind, Id) and value.is_integer:
        return [(f"{value.sql} BETWEEN 1 AND {MAX_ID}", f"{value.sql}::VARCHAR"), ("true", "NULL")]
    if isinstance(kind, Id):
        cases = [(value.matches("[1-9][0-9]{0,14}"), text)]
    elif isinstance(kind, Date):
        cases = _date_cases(kind, value)
    elif isinstance(kind, ListedUrl):
        cases = _url_cases(kind, value)
    else:
        cases = _slug_cases(kind, value)
    return [*cases, (f"{text} = ''", "NULL")]


def _slug_cases(kind: ColumnType, value: Value) -> list[Case]:
    text = f"lower({value.text})" if kind.lower else value.text
    letter = "A-Za-z0-9_~" + (_WITHOUT_CAPITALS if kind.lower else _BEYOND_ASCII)
    escaped, encoded = f"[{letter}-](?:[{letter} &+,:;=?@.-]*[{letter}-])?", f"url_encode({text})"
    if isinstance(kind, Path):
        unreserved, escaped = (f"{one}(?:/{one})*" for one in ("[A-Za-z0-9_~-][A-Za-z0-9_~.-]*", escaped))
        cases = [(value.matches(unreserved), text), (value.matches(escaped), f"replace({encoded}, '%2F', '/')")]
    else:
        # It starts in ASCII, though not with a dot, and needs no escape. A regular expression takes twice as long.
        unreserved = f"{value.text} BETWEEN '0' AND '~' AND url_encode({value.text}) = {value.text}"
        cases = [(unreserved, text), (value.matches(escaped), encoded)]
    if not isinstance(kind, Slug):
        return cases
    usable = [f"({value.text} >= ':' OR NOT {value.matches('[0-9]+')})"] if kind.beside_id else []
    if kind.pattern:
        if isinstance(kind, Path) or not _PORTABLE.fullmatch(kind.pattern.pattern):
            return []
        usable.append(value.matches(kind.pattern.pattern))
    return (
        [(plain, f"CASE WHEN {' AND '.join(usable)} THEN {result} END") for plain, result in cases] if usable else cases
    )


def _list_cases(kind: ColumnType, value: Value, prefer: Value | None) -> list[Case]:
    cases = [(f"{value.text} IN ('', '[]')", "NULL")]
    if kind not in (Slug(kind.lower), Path(kind.lower), ColumnType(kind.lower)):
        return cases
    member = "[a-z0-9_-]+(?:/[a-z0-9_-]+)*" if isinstance(kind, Path) else "[a-z0-9_-]+"
    plain = value.matches(rf'\["{member}"(?:, ?"{member}")*\]')
    first = f"list_min(regexp_extract_all({value.text}, '[a-z0-9_/-]+'))"
    if prefer:
        plain += f" AND {prefer.matches(f'(?:{member})?')}"
        first = f"""CASE WHEN contains({value.text}, '"' || {prefer.text} || '"') THEN {prefer.text} ELSE {first} END"""
    return [*cases, (plain, first)]


def _date_cases(kind: Date, value: Value) -> list[Case]:
    parts, text = kind.formats[0].parts, value.text
    if any(part.startswith("%") and part not in _DATE_SLICES for part in parts):
        return []
    written = (
        f"substr({text} || ' 00:00:00', {_DATE_SLICES[part]})" if part in _DATE_SLICES else literal(part)
        for part in parts
    )
    joined = f"concat({', '.join(written)})"
    return [(value.matches(f"{DAY}(?:[ T]{CLOCK})?"), f"lower({joined})" if kind.lower else joined)]


def _url_cases(kind: ListedUrl, value: Value) -> list[Case]:
    def path(first: str, other: str) -> str:
        """No segment is empty or starts with a dot."""
        return f"(?:/|(?:/{first}{other}*)+/?)"

    # With escapes that are already in upper case, of characters that need one.
    settled = "(?:[A-Za-z0-9_~!$&()*+,;=:@-]|%(?:[89A-F][0-9A-F]|2[0-9A-CF]|3[A-F]))"
    finished = path(settled, f"(?:{settled}|[.])") + f"(?:[?](?:{settled}|[./])+)?"
    raw = path(f"[A-Za-z0-9_~{_BEYOND_ASCII}-]", f"[A-Za-z0-9_~{_BEYOND_ASCII}.-]")
    # RE2 passes over a literal after ^ far more quickly than over an optional one.
    starts = {f"^{re.escape(kind.origin)}": f"substr({value.text}, {len(kind.origin) + 1})", "": value.text}
    return [
        (value.matches(start + shape), written.format(rest))
        for shape, written in ((finished, "{}"), (raw, "replace(url_encode({}), '%2F', '/')"))
        for start, rest in starts.items()
    ]
