"""What a folder's robots.txt, `_redirects` and `_headers` say of its pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
    warnings: list[str]
    holds: list[str]

    def apply(self, pages: Sequence[HtmlFile], is_hosts_root: bool) -> None:
        """Leave out the pages that the three files rule out. robots.txt counts only at a host's root."""
        robots_file = self.folder / "robots.txt"
        headers_file = self.folder / headers.FILE_NAME
        redirects_file = self.folder / redirects.FILE_NAME
        header_rules = headers.HeadersFile(_lines_of(headers_file))
        self._warn_of_skipped(headers_file, header_rules.skipped)
        rules, skipped = redirects.parse_redirects(_lines_of(redirects_file))
        self._warn_of_skipped(redirects_file, skipped)
        # A role is the one condition that counts, because a visitor without it is refused.
        index = PatternIndex((rule.source, rule) for rule in rules if rule.conditions <= {"role"})
        if rules:
            _follow_to_clean_urls(pages, index)  # First, so that the other rules see the URL that would be listed.
        if is_hosts_root and robots_file.is_file():
            robots_rules = RobotsTxt(read_robots(robots_file)).rules_for()
            self._leave_out(pages, robots_file, partial(_robots_ban, robots_rules))
        if headers_file.is_file():
            self._leave_out(pages, headers_file, partial(_header_ban, header_rules, self.now))
        if any(rule.is_forced for rule in rules):
            self._leave_out(pages, redirects_file, partial(_forced_ban, index))
        elif rules and not any(rule.conditions or rule.status >= 400 for rule in rules):  # Only Netlify reads those.
            self._warn_of_unforced(pages, redirects_file, index)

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
    """Read a file's lines. One that is not there has none."""
    try:
        return read_lines(file) if file.is_file() else []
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
