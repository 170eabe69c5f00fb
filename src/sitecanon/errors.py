"""The faults that sitecanon reports. Each message names the place, the value found and the next step."""

from collections.abc import Iterable
from difflib import get_close_matches


class SitecanonError(Exception):
    """The base of every fault that sitecanon raises on purpose."""


class RuleError(SitecanonError):
    """The rule file or an argument is wrong, so trying again will not help."""


class SourceError(SitecanonError):
    """A source could not be read whole, or holds a value that cannot be understood."""


class PublishError(SitecanonError):
    """Nothing was published, and the previous release stands."""


def suggest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that names the nearest of `known`, or else `otherwise`, or else all of them."""
    names = {name.lower(): name for name in known}
    if nearest := get_close_matches(word.lower(), names, n=1):
        return f'Did you mean "{names[nearest[0]]}"?'
    return otherwise or f"Choose from: {', '.join(names.values()) or '(none)'}."
