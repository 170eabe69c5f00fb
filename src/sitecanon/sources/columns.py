"""From the column names in the rules to those in a source."""

from collections.abc import Sequence

from sitecanon.errors import RuleError, suggest
from sitecanon.formats.tables.header import folded
from sitecanon.rules.model import Rules

PLACEHOLDER = "_"
"""The one column of a source that is read only for the number of its rows."""


def place_of(rules: Rules, source: str) -> str:
    return f"{rules.name}: sources.{source}"


def attribute_names(rules: Rules, source: str) -> list[str]:
    """List the attributes to read from rows that are objects, which cannot list their own."""
    return list(dict.fromkeys([*rules.needs(source), *rules.wants(source)]))


def match_columns(rules: Rules, source: str, present: Sequence[str] | None) -> dict[str, str]:
    """Each column to read, as the rules spell it, with the source's own spelling.

    `present` is None for a source without rows, which cannot lack a column.
    """
    needs = rules.needs(source)
    if present is None:
        return {name: name for name in needs}
    loose = {folded(name): name for name in reversed(present)}
    matched = {}
    for name in [*needs, *rules.wants(source)]:
        found = name if name in present else loose.get(folded(name))
        if found is not None:
            matched[name] = found
        elif name in needs:
            raise RuleError(
                f'{rules.name}: {needs[name]}: source "{source}" has no column "{name}". {suggest(name, present)}'
            )
    return matched
