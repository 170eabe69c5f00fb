"""Read `_headers`, in which a line with a URL pattern is followed by the headers that its URLs get."""

import re
from collections import defaultdict
from typing import NamedTuple

from sitecanon.formats.hosting.lines import SkippedLine, rule_lines
from sitecanon.formats.hosting.patterns import PatternError, PatternIndex, SplatPattern

FILE_NAME = "_headers"

_URL_LINE = re.compile(r"/|https?://", re.IGNORECASE)
_HEADER = re.compile(r"(?P<name>[-\w]+)\s*:\s*(?P<value>.*)|!\s*(?P<detached>[-\w]+)")


class Header(NamedTuple):
    line: int
    name: str
    """In lower case."""
    value: str | None
    """None for `! Name`, by which Cloudflare Pages drops what earlier rules have set."""


class HeadersFile:
    def __init__(self, lines: list[str]) -> None:
        self.skipped: list[SkippedLine] = []
        """The lines that are not understood."""
        self._rules: list[tuple[SplatPattern, list[Header]]] = []
        self._current: list[Header] | None = None
        for number, line in rule_lines(lines):
            if _URL_LINE.match(line):
                self._start_rule(number, line)
            else:
                self._add_header(number, line)
        self._index = PatternIndex(self._rules)

    def headers_of(self, url: str) -> dict[str, list[Header]]:
        """Gather the headers of every rule that matches a `url_key`, by name."""
        headers: dict[str, list[Header]] = defaultdict(list)
        for rule in self._index.matching(url):
            for header in rule:
                if header.value is None:
                    headers.pop(header.name, None)
                else:
                    headers[header.name].append(header)
        return headers

    def _start_rule(self, number: int, line: str) -> None:
        self._current = []
        try:
            self._rules.append((SplatPattern(line), self._current))
        except PatternError as error:
            self.skipped.append(SkippedLine(number, str(error)))

    def _add_header(self, number: int, line: str) -> None:
        parts = _HEADER.fullmatch(line)
        if not parts:
            self.skipped.append(SkippedLine(number, 'it is neither a URL that starts with / nor "Name: value"'))
            self._current = []  # It may be a mistyped URL, whose headers are not those of the rule above.
        elif self._current is None:
            self.skipped.append(SkippedLine(number, "no line with a URL comes before it"))
        else:
            self._current.append(Header(number, (parts["name"] or parts["detached"]).lower(), parts["value"]))
