"""What a folder's robots.txt, `_redirects` and `_headers` say of its pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sitecanon.errors import SourceError
from sitecanon.formats.directives import restrictions
from sitecanon.formats.hosting import headers, redirects
from sitecanon.formats.hosting.lines import SkippedLine, read_lines
from sitecanon.formats.hosting.patterns import PatternIndex
from sitecanon.formats.robots import AgentRules, RobotsTxt, read_robots
from sitecanon.plurals import counted
from sitecanon.sources.folder.files import refuse_file, without_suffix
from sitecanon.sources.folder.pages import HtmlFile

_MAX_SKIPPED_LINES_EXPLAINED = 10


class _Ban(NamedTuple):
    """A rule that keeps a page out of the sitemap."""

    reason: str
    verb: str
    rule: str


@dataclass
class HostRules:
    folder: Path
    now: datetime
    warnings: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)

    def apply_robots(self, pages: Sequence[HtmlFile]) -> None:
        file = self.folder / "robots.txt"
        if file.is_file():
            self._leave_out(pages, file, partial(_robots_ban, RobotsTxt(read_robots(file)).rules_for()))

    def apply_headers(self, pages: Sequence[HtmlFile]) -> None:
        file = self.folder / headers.FILE_NAME
        if file.is_file():
            rules = headers.HeadersFile(_lines_of(file))
            self._warn_of_skipped(file, rules.skipped)
            self._leave_out(pages, file, partial(_header_ban, rules, self.now))

    def apply_redirects(self, pages: Sequence[HtmlFile]) -> None:
        file = self.folder / redirects.FILE_NAME
        if not file.is_file():
            return
        rules, skipped = redirects.parse_redirects(_lines_of(file))
        self._warn_of_skipped(file, skipped)
        # A role is the one condition that counts, because a visitor without it is refused.
        index = PatternIndex((rule.source, rule) for rule in rules if rule.conditions <= {"role"})
        _follow_to_clean_urls(pages, index)
        self._leave_out(pages, file, partial(_forced_ban, index))
        is_for_netlify = any(rule.is_forced or rule.conditions or rule.status >= 400 for rule in rules)
        if not is_for_netlify:
            self._warn_of_unforced(pages, file, index)

    def _leave_out(self, pages: Sequence[HtmlFile], file: Path, ban_of: Callable[[str], _Ban | None]) -> None:
        """Leave out the listed pages that `file` bans. If that is all of them, add to `holds`."""
        bans = [(page, ban_of(page.url)) for page in pages if not page.reason]
        for page, ban in bans:
            if ban:
                page.leave_out(ban.reason, f"{file.name} {ban.verb} it ({ban.rule})")
        first_ban = bans[0][1] if bans else None
        if first_ban and all(ban for _, ban in bans):
            self.holds.append(f"{file} {first_ban.verb} every page ({first_ban.rule}). Remove that rule.")

    def _warn_of_unforced(
        self, pages: Sequence[HtmlFile], file: Path, index: PatternIndex[redirects.RedirectRule]
    ) -> None:
        """Warn of the listed pages that Cloudflare Pages would redirect, and Netlify would serve."""
        contested = []
        for page in pages:
            rule = None if page.reason else index.first(page.url)
            if rule and _moves_away(rule, page.url) and not rule.is_fallback(page.url):
                contested.append(f"{page.file} (line {rule.line})")
        if contested:
            self.warnings.append(
                f"{file} has a rule without ! for {counted(len(contested), 'listed page')}, such as {contested[0]}."
                " Netlify serves the page, and Cloudflare Pages redirects it. Remove the page or the rule."
            )

    def _warn_of_skipped(self, file: Path, skipped: Sequence[SkippedLine]) -> None:
        for line, reason in skipped[:_MAX_SKIPPED_LINES_EXPLAINED]:
            self.warnings.append(f"{file}:{line} is not applied, because {reason}.")
        others = [str(line) for line, _ in skipped[_MAX_SKIPPED_LINES_EXPLAINED:]]
        if others:
            self.warnings.append(f"{file} has more lines that are not understood: {', '.join(others)}.")


def _lines_of(file: Path) -> list[str]:
    try:
        return read_lines(file)
    except OSError as error:
        refuse_file(error)
    except UnicodeDecodeError:
        raise SourceError(f"{file} is not UTF-8 text. Save it in UTF-8.") from None


def _follow_to_clean_urls(pages: Sequence[HtmlFile], index: PatternIndex[redirects.RedirectRule]) -> None:
    """Give a page its URL without `.html` where a rule redirects it there, since the same file answers."""
    for page in pages:
        rule = None if page.reason or page.names_itself else index.first(page.url)
        if rule and rule.is_move and rule.destination(page.url) == without_suffix(page.url):
            page.url = without_suffix(page.url)


def _robots_ban(rules: AgentRules, url: str) -> _Ban | None:
    rule = rules.forbidding(url)
    return _Ban("disallowed", "forbids", str(rule)) if rule else None


def _header_ban(rules: headers.HeadersFile, now: datetime, url: str) -> _Ban | None:
    sent = rules.headers_of(url)
    for header in sent["x-robots-tag"]:
        if "noindex" in restrictions(header.value or "", now):
            return _Ban("noindex", "sets noindex on", f"line {header.line}")
    if sent["basic-auth"]:
        return _Ban("status", "sets a password on", f"line {sent['basic-auth'][0].line}")
    return None


def _forced_ban(index: PatternIndex[redirects.RedirectRule], url: str) -> _Ban | None:
    """Give the ban of the first rule that matches, if that one is forced and does not serve the page."""
    as_folder = f"{url.rstrip('/')}/"  # On Netlify, /blog/* also matches /blog.
    rule = index.first(as_folder)
    if not (rule and rule.is_forced):
        return None
    if rule.conditions:
        return None if rule.is_move else _Ban("status", "asks for a role to see", f"line {rule.line}")
    if _moves_away(rule, as_folder):
        return _Ban("redirect", "redirects", f"line {rule.line}")
    return _Ban("status", f"answers {rule.status} for", f"line {rule.line}") if rule.status >= 400 else None


def _moves_away(rule: redirects.RedirectRule, url: str) -> bool:
    """Tell whether a rule sends `url` to another page, and does not only add or drop its trailing slash."""
    return rule.is_move and rule.destination(url).rstrip("/") != url.rstrip("/")
