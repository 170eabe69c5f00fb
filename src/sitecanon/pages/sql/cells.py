"""`urls.cells` in SQL: flags, totals, lists, order, groups and locales."""

import re
from collections.abc import Callable, Iterable, Sequence

from sitecanon.pages.sql.query import Cell, literals
from sitecanon.quoting import literal
from sitecanon.urls import cells
from sitecanon.urls.columns import Group

# A JSON string whose escapes are neither NUL nor half of a surrogate pair.
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?i:00[1-9a-f][0-9a-f]|0[1-9a-f][0-9a-f]{2}|[1-9a-cef][0-9a-f]{3}))*"'


def flag(cell: Cell, read: Callable[[str, str], bool | None] = cells.read_flag) -> str:
    false, true = (
        literals(dict.fromkeys(spell(word) for spell in (str.lower, str.upper, str.title) for word in words))
        for words in (cells.FALSE_WORDS, cells.TRUE_WORDS)
    )
    return f"""
        CASE WHEN {cell} = '0' OR {cell} = '' THEN false WHEN {cell} = '1' THEN true
             WHEN {cell} IN ({false}) THEN false WHEN {cell} IN ({true}) THEN true
             ELSE {cell.python(read)}::BOOLEAN END"""


def total(cell: Cell) -> str:
    return (
        f"CASE WHEN {cell.matches('[0-9]{0,18}')} THEN '0' || {cell} ELSE {cell.python(cells.read_total)} END::BIGINT"
    )


def members(cell: Cell, read: Callable[[str, str], Sequence[str] | None] = cells.read_list) -> str:
    """The list that a JSON array holds."""

    def storable(text: str, column: str) -> list[str] | None:
        # Arrow cannot hold a lone surrogate. A control character is no more usable in a URL or in XML.
        found = read(text, column)
        return None if found is None else [re.sub("[\ud800-\udfff]", "\x02", member) for member in found]

    plain = cell.matches(rf"\[(?:{_STRING}(?:, ?{_STRING})*)?\]")
    return f"""
        CASE WHEN {cell} = '' THEN [] WHEN {plain} THEN from_json({cell}, '["VARCHAR"]')
             ELSE {cell.python_list(storable)} END"""


def order(cell: Cell | None) -> dict[str, str]:
    """`cells.order_key` as two columns, with infinity for "not a number"."""
    if cell is None:
        return {"order_number": "'inf'::DOUBLE", "order_text": "''"}
    small = cell.query.let(cell.matches("[0-9]{1,15}"))
    # Printable ASCII with no space at either end, and a character that no number has.
    word = f"{cell} = '' OR " + cell.matches(r"(?:[!-~][ -~]*)?(?:[!-,/:-~]|[0-9]-)(?:[ -~]*[!-~])?")
    number, text = (
        cell.python(lambda text, _: cells.order_key(text)[0]),
        cell.python(lambda text, _: cells.order_key(text)[1]),
    )
    return {
        "order_number": f"""
            CASE WHEN {small} THEN {cell}::BIGINT::DOUBLE WHEN {word} THEN 'inf'
                 ELSE coalesce({number}, 'inf')::DOUBLE END""",
        "order_text": f"CASE WHEN {small} THEN '' WHEN {word} THEN {cell} ELSE {text} END",
    }


def group(cell: Cell) -> str:
    plain = cell.matches(r"(?:[!-~][ -~]*)?[!-/1-~]|(?:[!-\-/-~][ -\-/-~]*)?0")  # It does not end as 12.0 does.
    return f"CASE WHEN {plain} THEN {cell} ELSE {cell.python(Group().build)} END"


def locale(cell: Cell, position: Callable[[str], int | None], usual: Iterable[str]) -> str:
    """The `position` of the locale that the cell names. `usual` are the spellings to test first."""
    known = " ".join(f"WHEN {literal(name)} THEN {position(name)}" for name in dict.fromkeys([*usual, ""]))
    return f"CASE {cell} {known} ELSE {cell.python(lambda text, _: position(text))}::INTEGER END"
