"""Read robots.txt as Google does: RFC 9309, with the leniencies of Google's open-source parser."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sitecanon.whole_files import read_start

MAX_BYTES = 512_000
"""How much of a robots.txt Google reads. It ignores the rest of a larger file."""
GOOGLEBOT = "Googlebot"

_MAX_LINE_LENGTH = 2083 * 8 - 1
_SPACES = " \t\n\v\f\r"
_PARTIAL_BOM = re.compile(rb"\xef(?:\xbb\xbf?)?")
_LINE_END = re.compile(r"\r\n|\r|\n")
_WITHOUT_COLON = re.compile(r"([^ \t]+)[ \t]+([^ \t]+)")
_PRODUCT_TOKEN = re.compile(r"\*(?=\s|\Z)|[A-Za-z_-]*", re.ASCII)
_TO_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}|[\x80-\xff]")
_PATH = re.compile(r"(?://)?(?:[^/?;#]*://)?[^/?;#]*([^#]*)")
_ABSOLUTE = re.compile(r"https?://[^/\s]", re.IGNORECASE)
_ASSET_FOLDERS = "css|js|img|images|fonts|assets|static|_next|wp-content|wp-includes"
_NO_PAGE = re.compile(
    rf"/\.|sitemap|admin-ajax|/({_ASSET_FOLDERS})(/|$)|\.(?!html?|php|aspx?)\w+\*?\$?$", re.IGNORECASE
)
"""Part of a pattern that allows no page: a hidden folder, a sitemap, a folder of assets, or another type of file."""
_ANY_PAGE = "0-any-page"
_HTML_TAG = re.compile(rb"<(?:!doctype|html|head|body)\b", re.IGNORECASE)

# Google takes any field name that starts with one of these spellings.
_SPELLINGS = {
    "user-agent": ("user-agent", "useragent", "user agent"),
    "allow": ("allow",),
    "disallow": ("disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw"),
    "sitemap": ("sitemap", "site-map"),
}
# Fields that Google ignores, and that are rightly there for other crawlers.
_FIELDS_FOR_OTHER_CRAWLERS = (
    *("crawl-delay", "host", "clean-param", "request-rate", "visit-time"),
    *("content-signal", "content-usage", "license"),
)


@dataclass(frozen=True)
class PathRule:
    """One `Allow` or `Disallow` line."""

    allows: bool
    pattern: str
    """The path pattern, percent-encoded. Its length is the rule's priority."""
    line: int
    text: str
    """The line as it is written, without its comment."""

    def __str__(self) -> str:
        return f'line {self.line}, "{self.text}"'

    @cached_property
    def literals(self) -> list[str]:
        """The text before, between and after the wildcards. A pattern without `$` ends in an implied wildcard."""
        anchored = self.pattern[:-1] if self.pattern.endswith("$") else f"{self.pattern}*"
        return anchored.split("*")

    def matches(self, path: str) -> bool:
        """Tell whether the pattern, with its `*` and `$`, matches a percent-encoded path and query."""
        # Taking each literal at its first occurrence needs no backtracking, however many wildcards there are.
        first, *others = self.literals
        if not others or not path.startswith(first):
            return path == first
        position = len(first)
        for literal in others[:-1]:
            start = path.find(literal, position)
            if start < 0:
                return False
            position = start + len(literal)
        return path.endswith(others[-1], position)


@dataclass(frozen=True)
class AgentRules:
    """The rules that one crawler obeys."""

    rules: tuple[PathRule, ...] = ()
    """The rules by precedence: the longest first, and `Allow` before `Disallow` (RFC 9309, 2.2.2)."""

    def deciding(self, url: str) -> PathRule | None:
        """Find the rule that decides a URL or a path, which must be percent-encoded. Give None where none matches."""
        path = path_and_query(url)
        return next((rule for rule in self.rules if rule.matches(path)), None)

    def forbidding(self, url: str) -> PathRule | None:
        """Find the rule that forbids a URL or a path. Give None where it may be fetched."""
        if not path_and_query(url).startswith(self._forbidden_prefixes):
            return None
        rule = self.deciding(url)
        return rule if rule and not rule.allows else None

    def closing(self, folder: str) -> list[PathRule]:
        """List the rules that forbid every page in a folder, which is a path. None do if any page is allowed."""
        exceptions = (rule.pattern for rule in self.rules if rule.allows and rule.pattern.startswith((folder, "*")))
        if not self.forbidding(folder) or not all(map(_NO_PAGE.search, exceptions)):
            return []
        return [rule for rule in self.rules if not rule.allows and rule.matches(f"{folder}{_ANY_PAGE}")]

    def without(self, rules: Collection[PathRule]) -> "AgentRules":
        return AgentRules(tuple(rule for rule in self.rules if rule not in rules))

    @cached_property
    def _forbidden_prefixes(self) -> tuple[str, ...]:
        return tuple({rule.literals[0] for rule in self.rules if not rule.allows})

    @property
    def screen(self) -> str | None:
        """An RE2 pattern that every forbidden path matches in full, to pick the paths that are worth testing."""
        patterns = (".*".join(map(re.escape, rule.literals)) for rule in self.rules if not rule.allows)
        return "|".join(patterns) or None


def read_robots(file: Path) -> bytes:
    """Read as much of a robots.txt as counts, and one byte more to show that it goes on."""
    return read_start(file, MAX_BYTES + 1)


class RobotsTxt:
    def __init__(self, content: bytes) -> None:
        """Parse a robots.txt. No content raises: what Google would ignore or misread goes into `warnings`."""
        self.sitemaps: list[str] = []
        """The values of the `Sitemap:` lines, as they are written."""
        self.warnings: list[tuple[int, str]] = []
        """Each line that Google ignores or reads unexpectedly: its number, and a sentence that says how."""
        self._rules: dict[str, list[PathRule]] = {}
        self._group: dict[str, str] = {}
        """For each product token of the current group, the line that names it."""
        self._group_has_rules = False
        self._ignored_line = ""
        for number, line in _lines(content[:MAX_BYTES]):
            self.warnings += ((number, warning) for warning in self._add_line(number, line))
        if _HTML_TAG.search(content[:1024].lstrip()) and not self._rules:
            self.warnings = [(1, "The file is an HTML page, so Google finds no rule in it")]
        if len(content) > MAX_BYTES:
            last = len(_LINE_END.findall(content[:MAX_BYTES].decode("latin-1"))) + 1
            self.warnings.append((last, "Google reads only the first 500 KiB, which end in this line"))

    def rules_for(self, agent: str = GOOGLEBOT) -> AgentRules:
        """Gather the rules of all groups that name the crawler, or else of those for `*` (RFC 9309, 2.2.1)."""
        rules = self._rules.get(agent.lower(), self._rules.get("*", []))
        return AgentRules(tuple(sorted(rules, key=lambda rule: (-len(rule.pattern), not rule.allows, rule.line))))

    def _add_line(self, number: int, line: str) -> Iterator[str]:
        """Record one line's agent, rule or sitemap, and yield the warnings about it."""
        text = _shown(line)
        name, colon, value = _split_line(line)
        field = next((field for field, spellings in _SPELLINGS.items() if name.startswith(spellings)), None)
        if not field or not (colon or value):
            if name not in _FIELDS_FOR_OTHER_CRAWLERS:
                yield f'Google ignores "{text}"'
            self._ignored_line = text
            return
        if name != field or not colon:
            yield f'Google reads "{text}" as "{field.capitalize()}: {_shown(value)}", but other crawlers may not'
        if field == "user-agent":
            yield from self._add_agent(value, text)
        elif field == "sitemap":
            self.sitemaps.append(_decoded(value))
            if not _ABSOLUTE.match(value):
                yield f'Google ignores "{text}", because a sitemap needs an absolute URL'
        else:
            yield from self._add_rule(PathRule(field == "allow", _TO_ESCAPE.sub(_escape, value), number, text))

    def _add_agent(self, value: str, text: str) -> Iterator[str]:
        """Add a `User-agent` to the current group, or to a new one if that has rules, and yield any warnings."""
        if self._group_has_rules:
            self._group = {}
            self._group_has_rules = False
        elif self._group and self._ignored_line:
            yield (
                f'For Google, "{self._ignored_line}" does not end a group, so the rules under "{text}"'
                f' also apply to "{next(iter(self._group.values()))}"'
            )
        self._ignored_line = ""
        match = _PRODUCT_TOKEN.match(value)
        token = match[0].lower() if match else ""
        self._group.setdefault(token, text)
        self._rules.setdefault(token, [])
        if token in ("*", "googlebot") and token != value.lower():
            yield f'Google reads "{text}" as "User-agent: {value[: len(token)]}"'
        elif token == "google" or (not token.startswith("googlebot") and "googlebot" in value.lower()):
            yield f'Googlebot ignores the rules under "{text}", because the name must start with "Googlebot"'

    def _add_rule(self, rule: PathRule) -> Iterator[str]:
        """Add a rule for every agent of the current group, and yield any warnings. An empty pattern adds none."""
        if not self._group:
            yield f'Google ignores "{rule.text}", because no User-agent line comes before it'
            return
        self._group_has_rules = True
        if not rule.pattern:
            return
        rules = [rule]
        folder, slash, name = rule.pattern.rpartition("/")
        if rule.allows and slash and name.startswith("index.htm"):  # Google then allows the folder's own URL too.
            rules.append(PathRule(True, f"{folder}/$", rule.line, rule.text))
        for token in self._group:
            self._rules[token] += rules
        if not rule.pattern.startswith(("/", "*")):
            yield f'"{rule.text}" matches no URL, because a path must start with "/" or "*"'
        elif " " in rule.pattern or "\t" in rule.pattern:
            yield f'"{rule.text}" matches no URL: a line holds one path, and a space in it is written as %20'


def path_and_query(url: str) -> str:
    """Give a URL's path and query, which is what rules are matched against."""
    match = _PATH.match(url)
    path = match[1] if match else ""
    return path if path.startswith("/") else f"/{path}"


def _lines(content: bytes) -> Iterator[tuple[int, str]]:
    """Give the number and text of each line that holds more than a comment, with one character for each byte."""
    bom = _PARTIAL_BOM.match(content)
    start = bom.end() if bom else 0
    for number, whole_line in enumerate(_LINE_END.split(content[start:].decode("latin-1")), 1):
        before_nul = whole_line[:_MAX_LINE_LENGTH].partition("\0")[0]
        line = before_nul.partition("#")[0].strip(_SPACES)
        if line:
            yield number, line


def _split_line(line: str) -> tuple[str, str, str]:
    """Split a line into its lower-case field name, its colon if any, and its value. Two words need no colon."""
    name, colon, value = line.partition(":")
    if not colon:
        words = _WITHOUT_COLON.fullmatch(line)
        if words:
            name, value = words.groups()
    return name.strip(_SPACES).lower(), colon, value.strip(_SPACES)


def _escape(match: re.Match[str]) -> str:
    text = match[0]
    return text.upper() if text.startswith("%") else f"%{ord(text):02X}"


def _decoded(text: str) -> str:
    return text.encode("latin-1").decode(errors="replace")


def _shown(text: str) -> str:
    return _decoded(text[:200]) + ("…" if len(text) > 200 else "")
