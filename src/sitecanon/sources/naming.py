"""From the column names in the rules to those in a source."""

from collections.abc import Sequence

from sitecanon.errors import RuleError, suggest
from sitecanon.rules.model import Rules
from sitecanon.urls.encoding import trim

PLACEHOLDER = "_"
"""The one column of a source that is read only for the number of its rows."""


def place_of(rules: Rules, source: str) -> str:
    return f"{rules.name}: sources.{source}"


def folded(name: str) -> str:
    """A column's name without the case and padding that do not count."""
    return trim(name).casefold()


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
