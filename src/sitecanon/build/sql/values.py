"""Flags, totals, order, groups and locales in SQL."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sitecanon.build.workspace import Workspace
from sitecanon.quoting import literal
from sitecanon.rules.model import Route
from sitecanon.urls import cells
from sitecanon.urls.columns import Group


@dataclass(frozen=True)
class Value:
    """A source's column in a query."""

    name: str
    sql: str
    """A BIGINT, which may be NULL, or text, which may not."""
    is_integer: bool = False

    @property
    def text(self) -> str:
        return f"coalesce({self.sql}::VARCHAR, '')" if self.is_integer else self.sql

    def matches(self, regex: str) -> str:
        return f"regexp_full_match({self.text}, {literal(regex)})"

    def in_python(self, workspace: Workspace, read: Callable[[str, str], object]) -> str:
        """The text of what `read` makes of the value and its column's name."""

        def as_text(text: str) -> str | None:
            return None if (result := read(text, self.name)) is None else cells.cell(result)

        return workspace.python(as_text, self.text)


def listed(items: Iterable[str]) -> str:
    return ", ".join(map(literal, items))


def flag(workspace: Workspace, value: Value) -> str:
    if value.is_integer:
        false, true = f"coalesce({value.sql}, 0) = 0", f"{value.sql} = 1"
    else:
        false, true = (
            f"{value.sql} IN ({listed(dict.fromkeys(f(w) for f in (str.lower, str.upper, str.title) for w in words))})"
            for words in (cells.FALSE_WORDS, cells.TRUE_WORDS)
        )
        false, true = f"{value.sql} = '0' OR {false}", f"{value.sql} = '1' OR {true}"
    other = value.in_python(workspace, cells.read_flag)
    return f"CASE WHEN {false} THEN false WHEN {true} THEN true ELSE {other} = '1' END"


def total(workspace: Workspace, value: Value) -> str:
    if value.is_integer:
        return f"greatest({value.sql}, 0)"
    other = value.in_python(workspace, cells.read_total)
    return f"CASE WHEN {value.matches('[0-9]{0,18}')} THEN '0' || {value.sql} ELSE {other} END::BIGINT"


def order(workspace: Workspace, value: Value | None) -> tuple[str, str]:
    """`cells.order_key` as two expressions, with infinity for "not a number"."""
    if value is None:
        return "'inf'::DOUBLE", "''"
    small = (
        f"{value.sql} BETWEEN -{cells.MAX_ID} AND {cells.MAX_ID}" if value.is_integer else value.matches("[0-9]{1,15}")
    )
    # Printable ASCII with no space at either end, and a character that no number has.
    word = f"{value.text} = '' OR " + value.matches(r"(?:[!-~][ -~]*)?(?:[!-,/:-~]|[0-9]-)(?:[ -~]*[!-~])?")
    number = value.in_python(workspace, lambda text, _: cells.order_key(text)[0])
    text = value.in_python(workspace, lambda text, _: cells.order_key(text)[1])
    return (
        f"CASE WHEN {small} THEN {value.sql}::DOUBLE WHEN {word} THEN 'inf' ELSE coalesce({number}, 'inf')::DOUBLE END",
        f"CASE WHEN {small} THEN '' WHEN {word} THEN {value.text} ELSE {text} END",
    )


def group(workspace: Workspace, value: Value) -> str:
    if value.is_integer:
        return f"{value.sql}::VARCHAR"
    plain = value.matches(r"(?:[!-~][ -~]*)?[!-/1-~]|(?:[!-\-/-~][ -\-/-~]*)?0")  # It does not end as 12.0 does.
    return f"CASE WHEN {plain} THEN {value.sql} ELSE {value.in_python(workspace, Group().build)} END"


def locale(workspace: Workspace, value: Value, route: Route) -> str:
    """The position of the row's locale in `route.locales`, or NULL."""

    def position(text: str, _: str = "") -> int | None:
        found = route.locale_of(text)
        return None if found is None else route.locales.index(found)

    names = [name for known in route.locales for name in (known.code, known.value)]
    usual = dict.fromkeys([*names, *(name.replace("-", "_") for name in names), ""])
    known = " ".join(f"WHEN {literal(name)} THEN {position(name)}" for name in usual)
    return f"CASE {value.text} {known} ELSE {value.in_python(workspace, position)}::INTEGER END"
