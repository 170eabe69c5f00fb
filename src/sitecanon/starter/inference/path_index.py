"""Every run of words in some paths, as any of them may be a stored value."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import islice

from sitecanon.starter.inference.templates import DATE_FORMATS

_YEAR = re.compile("(?<![0-9])(19|20)[0-9]{2}")
# A value starts after a separator, or where letters turn to digits, as in /p123. It ends before a separator.
_START = re.compile(r"(?<=[\W_])(?=[^/])|(?<=[a-z])(?=[0-9])")
_END = re.compile(r"(?<=[^/])(?=[\W_]|\Z)")
_MAX_WORDS = 40

Span = tuple[int, int]


class PathIndex:
    def __init__(self, paths: Collection[str]) -> None:
        self.spans = {path: _spans(path) for path in sorted(paths)}
        self.paths: defaultdict[str, list[str]] = defaultdict(list)
        for path, pieces in self.spans.items():
            for piece in pieces:
                self.paths[piece].append(path)

    @cached_property
    def date_formats(self) -> list[str]:
        """The formats in which some run could be a date."""
        pieces = [piece for piece in self.paths if len(piece) <= len("2025/dec/31") and _YEAR.search(piece)]
        return [text for text, form in DATE_FORMATS.items() if any(re.fullmatch(form.regex, run) for run in pieces)]


def _spans(path: str) -> dict[str, list[Span]]:
    starts = [match.start() for match in islice(_START.finditer(path), _MAX_WORDS)]
    ends = [match.start() for match in _END.finditer(path)][-_MAX_WORDS:]
    spans = {path: [(0, len(path))]}
    for start in starts:
        for end in ends:
            if start < end:
                spans.setdefault(path[start:end], []).append((start, end))
    return spans
