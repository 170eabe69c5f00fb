"""A column's `pattern`, matched under a time limit."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_TIMEOUT_SECONDS = 0.02

_ATOM = r"(?:\[(?:\\.|[^\]\\])+\]|\\.|[^\\()\[|?*+{])"
_OPTIONAL = rf"(?:{_ATOM}(?:[?*]|\{{0?,[0-9]*\}})\??)"
_REPEAT = r"(?:[+*]|\{[0-9]*,\})"
# A repeated group, one of whose alternatives is a repeat with nothing but optional parts around it.
_NESTED_REPEAT = re.compile(
    rf"(?:\((?:\?:)?|\|){_OPTIONAL}*{_ATOM}{_REPEAT}\??{_OPTIONAL}*(?:\|[^()]*)?\)(?:[+*]|\{{[0-9]*,[0-9]*\}})"
)


@dataclass(frozen=True)
class SlugPattern:
    pattern: str

    def fullmatch(self, text: str, any_case: bool = False) -> bool:
        """Tell whether the whole of `text` matches.

        A value that exceeds the time limit does not match. Backtracking takes that long only to fail.
        """
        compiled = _compiled(self.pattern, any_case)
        # The limit counts the whole process's time, so other threads can use up one attempt.
        for _ in range(3):
            with suppress(TimeoutError):
                return bool(compiled.fullmatch(text, concurrent=False, timeout=_TIMEOUT_SECONDS))
        return False

    @property
    def has_nested_repeat(self) -> bool:
        """Whether it has the usual cause of catastrophic backtracking, as `([a-z]+-?)+` does."""
        return bool(_NESTED_REPEAT.search(self.pattern))


@cache
def _compiled(pattern: str, any_case: bool) -> "regex.Pattern[str]":
    import regex

    # ASCII makes \d, \w and (?i) mean what they do in JavaScript.
    return regex.compile(pattern, regex.ASCII | (regex.IGNORECASE if any_case else 0))
