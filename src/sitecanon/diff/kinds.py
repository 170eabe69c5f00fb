"""The ways in which a URL can change, and which of them lose search traffic."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from sitecanon.policy.decision import Decision

_TEMPORARY = (302, 307)
_MIN_MERGED = 3


@dataclass(frozen=True)
class ChangeKind:
    singular: str
    plural: str
    breaking: bool = False
    total: str = "changed"
    """Which of the totals `added`, `removed` and `changed` counts it."""
    nouns: tuple[str, str] | None = ("page", "pages")
    """What it counts, in the singular and the plural. None for a change of one setting."""


def _setting_change_kind(effect: str) -> ChangeKind:
    return ChangeKind(effect, effect, breaking=True, nouns=None)


_OLD_URL_NOUNS = ("old address", "old addresses")
_URL_NOUNS = ("address", "addresses")

KINDS = {
    "lost": ChangeKind("now ends in an error", "now end in an error", True, "removed"),
    "redirect_lost": ChangeKind(
        "no longer leads to a page", "no longer lead to a page", True, "removed", _OLD_URL_NOUNS
    ),
    "noindex": ChangeKind("now ends in noindex", "now end in noindex", True),
    "indexable": ChangeKind("was noindex, and is now indexable", "were noindex, and are now indexable", True),
    "canonical": ChangeKind("has a new canonical, with no redirect", "have a new canonical, with no redirect", True),
    "revived": ChangeKind("was gone, and is now a page", "were gone, and are now pages", True, "added"),
    "unlisted": ChangeKind("leaves the sitemap", "leave the sitemap", True),
    "disallowed": ChangeKind("is now forbidden by robots.txt", "are now forbidden by robots.txt", True),
    "hreflang_lost": ChangeKind("loses all its alternates", "lose all their alternates", True),
    "moved_temporarily": ChangeKind("moves, with a temporary redirect", "move, with a temporary redirect", True),
    "moved_away": ChangeKind(
        "now redirects to a URL that the rules do not know", "now redirect to URLs that the rules do not know", True
    ),
    "redirect_temporary": ChangeKind(
        "now redirects only temporarily", "now redirect only temporarily", True, nouns=_OLD_URL_NOUNS
    ),
    "merged": ChangeKind(
        "now redirects to the same page as others", "now redirect to the same page", True, nouns=_URL_NOUNS
    ),
    "closed": _setting_change_kind("now closes the site to search engines"),
    "opened": _setting_change_kind("no longer closes the site to search engines"),
    "hreflang_off": _setting_change_kind("is now empty, so every page loses its alternates"),
    "index_moved": _setting_change_kind("moves the index away from the URL that search engines have"),
    "include_dropped": _setting_change_kind("no longer names a sitemap"),
    "moved": ChangeKind("moves, and its old address redirects", "move, and their old addresses redirect"),
    "redirect_added": ChangeKind("now redirects", "now redirect", total="added", nouns=_OLD_URL_NOUNS),
    "redirect_changed": ChangeKind("redirects differently", "redirect differently", nouns=_OLD_URL_NOUNS),
    "listed": ChangeKind("joins the sitemap", "join the sitemap"),
    "added": ChangeKind("is added", "are added", total="added"),
    "removed": ChangeKind("is removed", "are removed", total="removed"),
    "changed": ChangeKind("changes", "change"),
}


@dataclass(frozen=True)
class Outcome:
    """The response to one URL under one rule file."""

    first: Decision
    last: Decision | None
    """The decision at the end of its redirects. None where they lead to a URL that the rules do not know."""
    target: str | None
    """Where its redirects end."""

    @property
    def is_error(self) -> bool:
        return self.last is not None and self.last.status != 200

    @property
    def is_noindex(self) -> bool:
        return self.last is not None and self.last.status == 200 and not self.last.indexable

    @property
    def is_temporary(self) -> bool:
        return self.first.status in _TEMPORARY

    @property
    def canonical(self) -> str | None:
        return self.last.canonical if self.last else self.target

    def __str__(self) -> str:
        return self._redirect_text() if self.first.redirect else self._page_text()

    def _redirect_text(self) -> str:
        """Describe a redirect by its status and final target, and say if that is an error or noindex."""
        text = f"{self.first.status} to {self.target}"
        if self.last and self.is_error:
            return f"{text} ({self.last.status})"
        if self.is_noindex:
            return f"{text} (noindex)"
        return text

    def _page_text(self) -> str:
        """Describe a response that is no redirect: its status, robots, canonical, hreflang and whether it is listed."""
        first = self.first
        facts = [str(first.status)]
        if first.robots:
            facts.append(first.robots)
        if first.canonical not in (None, first.url):
            facts.append(f"canonical {first.canonical}")
        if first.alternates:
            facts.append(f"hreflang {' '.join(first.alternates)}")
        if first.in_sitemap:
            facts.append("listed")
        return ", ".join(facts)


def describe_outcomes(old: Outcome, new: Outcome) -> tuple[str, str]:
    """Describe both outcomes in a few words. Where those are the same, the first alternate that differs stands in."""
    before = old.first.alternates
    after = new.first.alternates
    code = next((code for code in before if before[code] != after.get(code)), None)
    if code and str(old) == str(new):
        return f"hreflang {code} {before[code]}", f"hreflang {code} {after[code]}"
    return str(old), str(new)


def kind_of_change(old: Outcome, new: Outcome) -> str | None:
    """Name the change from one outcome to another by its key in KINDS. Give None where nothing changes."""
    before = old.first
    after = new.first
    if old.is_error:
        if not new.is_error:
            return _kind_for_former_error(before, after)
        return "changed" if before.status != after.status else None
    target_is_now_unknown = before.redirect and old.last and not new.last and old.target == new.target
    if new.is_error or target_is_now_unknown:
        if before.redirect:
            return "redirect_lost"
        return "removed" if old.is_noindex else "lost"
    if new.is_noindex and not old.is_noindex:
        return "noindex"
    if old.is_noindex and new.last and not new.is_noindex:
        return "indexable"
    if not after.redirect:
        return "canonical" if old.canonical != new.canonical else _kind_for_unmoved_page(before, after)
    return _kind_for_redirect(old, new)


def _kind_for_former_error(before: Decision, after: Decision) -> str:
    if after.redirect:
        return "redirect_added"
    return "revived" if before.status == 410 else "added"


def _kind_for_redirect(old: Outcome, new: Outcome) -> str | None:
    """Name the change of a URL that now redirects."""
    if (old.first.status, old.target) == (new.first.status, new.target):
        return None
    if not new.last and old.target != new.target:
        return "moved_away"
    if not old.first.redirect:
        return "moved_temporarily" if new.is_temporary else "moved"
    return "redirect_temporary" if new.is_temporary and not old.is_temporary else "redirect_changed"


def merged_urls(changes: Mapping[str, tuple[Outcome, Outcome]]) -> set[str]:
    """Find the URLs that led to several pages, and now lead to one. Google may take those for soft 404s.

    `changes` has the old and the new outcome of URLs that now redirect.
    """
    by_target: dict[str, dict[str, str]] = defaultdict(dict)
    for url, (old, new) in changes.items():
        if old.canonical and new.canonical:
            by_target[new.canonical][url] = old.canonical
    urls: set[str] = set()
    for old_canonicals in by_target.values():
        if len(set(old_canonicals.values())) >= _MIN_MERGED:
            urls.update(old_canonicals)
    return urls


def _kind_for_unmoved_page(before: Decision, after: Decision) -> str | None:
    """Name the change of a page that keeps its URL and its canonical."""
    if before.in_sitemap != after.in_sitemap:
        return "listed" if after.in_sitemap else "unlisted"
    if before.alternates and not after.alternates:
        return "hreflang_lost"
    old_tags = before.status, before.robots, dict(before.alternates)
    new_tags = after.status, after.robots, dict(after.alternates)
    return "changed" if old_tags != new_tags else None
