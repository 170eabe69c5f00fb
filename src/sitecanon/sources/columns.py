"""From the column names in the rules to those in a source."""

from collections.abc import Sequence

from sitecanon.errors import RuleError, suggest
from sitecanon.formats.tables.header import folded
from sitecanon.rules.model import Rules

PLACEHOLDER = "_"
"""The one column of a source that is read only for the number of its rows."""


def place_of(rules: Rules, source: str) -> str:
    """Name a source's table in the rule file, for the start of a message."""
    return f"{rules.name}: sources.{source}"


def attribute_names(rules: Rules, source: str) -> list[str]:
    """List the attributes to read from rows that are objects, which cannot list their own."""
    return list(dict.fromkeys([*rules.needs(source), *rules.wants(source)]))


def match_columns(rules: Rules, source: str, present: Sequence[str] | None) -> dict[str, str]:
    """Map each column to read from its spelling in the rules to its spelling in the source.

    `present` is None for a source without rows, which cannot lack a column.
    """
    needs = rules.needs(source)
    if present is None:
        return {name: name for name in needs}
    by_folded_name = {folded(name): name for name in reversed(present)}
    matched = {}
    for name in [*needs, *rules.wants(source)]:
        spelling = name if name in present else by_folded_name.get(folded(name))
        if spelling is not None:
            matched[name] = spelling
        elif name in needs:
            raise RuleError(
                f'{rules.name}: {needs[name]}: source "{source}" has no column "{name}". {suggest(name, present)}'
            )
    return matched
