"""Read `_redirects`, whose lines are `from [key=value] to [status[!]] [Condition=value]`."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sitecanon.formats.hosting.lines import SkippedLine, rule_lines
from sitecanon.formats.hosting.patterns import PatternError, SplatPattern
from sitecanon.urls.keys import page_key, resolved

FILE_NAME = "_redirects"

_COMMENT = re.compile(r"(?<=\s)#.*")
_RULE = re.compile(
    r"""(?P<source>\S+)
        (?P<query>(?:\s+[^\s=/]+=\S*)*+)
        (?:\s+(?P<target>(?:/|https?://)\S*))?
        (?:\s+(?P<status>[2-5][0-9][0-9])(?P<force>!?))?
        (?P<conditions>(?:\s+\w+=\S*)*+)""",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_A_RULE = 'it does not have the form "from to status", with a / or https:// at the start of each URL'
_LIKE_A_RULE = re.compile(r"(?:/|https?://)\S*(?<![,;|])(?:\s+\w+=\S*)*\s+(?:/|https?://)", re.IGNORECASE)
_MOVES = (301, 302, 303, 307, 308)
_SNIFFED_RULES = 100


@dataclass(frozen=True)
class RedirectRule:
    line: int
    source: SplatPattern
    target: str
    status: int = 301
    is_forced: bool = False
    """Whether it has a `!`. Without one, a file at the URL wins on Netlify, and the rule wins on Cloudflare Pages."""
    conditions: frozenset[str] = frozenset()
    """What a request must have for the rule to apply, such as `query`, `country` or `role`."""

    @property
    def is_move(self) -> bool:
        return self.status in _MOVES

    def destination(self, url: str) -> str:
        """Give the absolute URL to which the rule sends a `url_key` that it matches."""
        target = self.source.fill(self.target, url)
        return resolved(target, url) or target

    def is_fallback(self, url: str) -> bool:
        """Tell whether a rule that matches `url` is only for the URLs that have no file.

        Such a rule shows a 404 page, or it would redirect in a loop if no file won over it.
        """
        if self.is_forced or self.source.is_exact:
            return False
        return self.status == 404 or (self.is_move and self.source.matches(page_key(self.destination(url))))


def are_redirect_rules(file: Path, lines: list[str]) -> bool:
    """Tell whether a file is `_redirects`: by its name, or by two URLs on its first line and on most of the next."""
    rules = [bool(_LIKE_A_RULE.match(line)) for _, line in islice(rule_lines(lines), _SNIFFED_RULES)]
    return file.name == FILE_NAME or (2 * sum(rules) > len(rules) and rules[0])


def parse_redirects(lines: list[str]) -> tuple[list[RedirectRule], list[SkippedLine]]:
    """Give the rules in their order, and the lines that are not understood."""
    rules = []
    skipped = []
    for number, line in rule_lines(lines):
        try:
            rules.append(_parse_rule(number, _COMMENT.sub("", line).strip()))
        except PatternError as error:
            skipped.append(SkippedLine(number, str(error)))
    return rules, skipped


def _parse_rule(number: int, line: str) -> RedirectRule:
    parts = _RULE.fullmatch(line)
    if not parts:
        raise PatternError(_NOT_A_RULE)
    conditions = {pair.partition("=")[0].lower() for pair in parts["conditions"].split()} - {"sign"}
    if parts["query"]:
        conditions.add("query")
    status = int(parts["status"] or 301)
    if status // 100 == 3 and not (status in _MOVES and parts["target"]):
        raise PatternError(_NOT_A_RULE)
    source = SplatPattern(parts["source"])
    return RedirectRule(number, source, parts["target"] or "", status, bool(parts["force"]), frozenset(conditions))
