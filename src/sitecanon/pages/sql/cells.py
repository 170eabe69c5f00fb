"""`urls.cells` in SQL: flags, totals, lists, order, groups and locales."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from sitecanon.pages.sql.query import Cell, literals
from sitecanon.quoting import literal
from sitecanon.urls import cells
from sitecanon.urls.columns import Group

# A JSON string whose escapes are neither NUL nor half of a surrogate pair.
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?i:00[1-9a-f][0-9a-f]|0[1-9a-f][0-9a-f]{2}|[1-9a-cef][0-9a-f]{3}))*"'


def flag(cell: Cell, read: Callable[[str, str], bool | None] = cells.read_flag) -> str:
    """Write SQL for the cell as a boolean. `read` reads what SQL cannot."""
    false = _in_usual_cases(cells.FALSE_WORDS)
    true = _in_usual_cases(cells.TRUE_WORDS)
    return f"""
        CASE WHEN {cell} = '0' OR {cell} = '' THEN false WHEN {cell} = '1' THEN true
             WHEN {cell} IN ({false}) THEN false WHEN {cell} IN ({true}) THEN true
             ELSE {cell.python(read)}::BOOLEAN END"""


def _in_usual_cases(words: Collection[str]) -> str:
    """List the words as SQL literals, in lower, upper and title case."""
    return literals(dict.fromkeys(spell(word) for spell in (str.lower, str.upper, str.title) for word in words))


def total(cell: Cell) -> str:
    """Write SQL for the cell as the number of a list's items."""
    is_plain = cell.matches("[0-9]{0,18}")
    return f"CASE WHEN {is_plain} THEN '0' || {cell} ELSE {cell.python(cells.read_total)} END::BIGINT"


def members(cell: Cell, read: Callable[[str, str], Sequence[str] | None] = cells.read_list) -> str:
    """Write SQL for the list that the cell holds as a JSON array."""

    def storable(text: str, column: str) -> list[str] | None:
        # Arrow cannot hold a lone surrogate. A control character is no more usable in a URL or in XML.
        texts = read(text, column)
        return None if texts is None else [re.sub("[\ud800-\udfff]", "\x02", member) for member in texts]

    is_plain = cell.matches(rf"\[(?:{_STRING}(?:, ?{_STRING})*)?\]")
    return f"""
        CASE WHEN {cell} = '' THEN [] WHEN {is_plain} THEN from_json({cell}, '["VARCHAR"]')
             ELSE {cell.python_list(storable)} END"""


def order(cell: Cell | None) -> dict[str, str]:
    """Write SQL for `cells.order_key` as two columns, with infinity for "not a number"."""
    if cell is None:
        return {"order_number": "'inf'::DOUBLE", "order_text": "''"}
    is_small_number = cell.query.let(cell.matches("[0-9]{1,15}"))
    # Printable ASCII with no space at either end, and a character that no number has.
    is_word = f"{cell} = '' OR " + cell.matches(r"(?:[!-~][ -~]*)?(?:[!-,/:-~]|[0-9]-)(?:[ -~]*[!-~])?")
    number = cell.python(lambda value, _: cells.order_key(value)[0])
    text = cell.python(lambda value, _: cells.order_key(value)[1])
    return {
        "order_number": f"""
            CASE WHEN {is_small_number} THEN {cell}::BIGINT::DOUBLE WHEN {is_word} THEN 'inf'
                 ELSE coalesce({number}, 'inf')::DOUBLE END""",
        "order_text": f"CASE WHEN {is_small_number} THEN '' WHEN {is_word} THEN {cell} ELSE {text} END",
    }


def group(cell: Cell) -> str:
    """Write SQL for the key that the versions of a page share."""
    is_plain = cell.matches(r"(?:[!-~][ -~]*)?[!-/1-~]|(?:[!-\-/-~][ -\-/-~]*)?0")  # It does not end as 12.0 does.
    return f"CASE WHEN {is_plain} THEN {cell} ELSE {cell.python(Group().build)} END"


def locale(cell: Cell, position: Callable[[str], int | None], usual: Iterable[str]) -> str:
    """Write SQL for the `position` of the locale that the cell names. `usual` are the spellings to test first."""
    known = " ".join(f"WHEN {literal(name)} THEN {position(name)}" for name in dict.fromkeys([*usual, ""]))
    return f"CASE {cell} {known} ELSE {cell.python(lambda text, _: position(text))}::INTEGER END"
