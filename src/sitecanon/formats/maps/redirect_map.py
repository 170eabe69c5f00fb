"""A redirect map, and where it sends each old URL."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from sitecanon.errors import RuleError
from sitecanon.formats.hosting.lines import SkippedLine
from sitecanon.formats.hosting.patterns import PatternIndex
from sitecanon.formats.hosting.redirects import RedirectRule
from sitecanon.urls.keys import page_key, resolved, url_key

GONE = (404, 410)

_MAX_STEPS = 10
_UNUSED = "no old URL matches it, or an earlier rule matches first"


@dataclass(frozen=True)
class MapRow:
    line: int
    old: str
    new: str | None
    """None where the page is meant to be gone."""


@dataclass(frozen=True)
class RedirectMap:
    path: Path
    rows: Sequence[MapRow]
    """The rows of a table that name one old URL each, as they are written."""
    rules: Sequence[RedirectRule]
    """The rules of `_redirects`, or a table's rows with `*`. For a URL without a row, the first match counts."""
    skipped: Sequence[SkippedLine]

    @property
    def origins(self) -> list[str]:
        """The origins that the map names, without any password."""
        targets = [*(row.new for row in self.rows), *(rule.target for rule in self.rules if rule.is_move)]
        urls = (url for url in (*self.old_urls, *targets) if url and not url.startswith("/"))
        return list(dict.fromkeys(filter(None, (resolved("/", url) for url in urls))))

    @property
    def old_urls(self) -> list[str]:
        """The URLs and paths that the map names one by one, as they are written."""
        return [*(row.old for row in self.rows), *(rule.source.text for rule in self._exact_rules)]

    def expand(self, origins: Sequence[str], listed: Iterable[str]) -> tuple[dict[str, MapRow], list[SkippedLine]]:
        """Give a row of absolute URLs for each old URL, by its key, and the lines that are not checked.

        The old URLs are the map's own, and the `listed` ones that a rule matches. A path stands for that path on
        each of the `origins`. Raises RuleError for an invalid old URL, or one with two targets.
        """
        rows = self._resolve_rows(origins)
        unused = {rule.line for rule in self.rules if rule.is_move or rule.status == 410}
        index = PatternIndex((rule.source, rule) for rule in self.rules)
        own_urls = (url for rule in self._exact_rules for url in _on_origins(rule.source.text, origins))
        for url in chain(own_urls, listed) if self.rules else ():
            key = page_key(url)
            rules = index.matching(key) if key not in rows and url_key(key) else []
            if not rules:
                continue
            first, *others = rules
            new = _new_url(first, key)
            # A later rule that agrees is no mistake: files for Cloudflare Pages have one for /a and one for /a/.
            unused -= {first.line, *(rule.line for rule in others if _new_url(rule, key) == new)}
            if _is_move_or_gone(first) and not first.is_fallback(key):
                rows[key] = MapRow(first.line, url, new)
        skipped = sorted([*self.skipped, *(SkippedLine(line, _UNUSED) for line in unused)])
        return {key: _at_chain_end(row, rows) for key, row in rows.items()}, skipped

    @property
    def _exact_rules(self) -> Iterator[RedirectRule]:
        return (rule for rule in self.rules if rule.source.is_exact and _is_move_or_gone(rule))

    def _resolve_rows(self, origins: Sequence[str]) -> dict[str, MapRow]:
        """Index the rows by the key of their old URL. A path under `new` is on the old URL's host."""
        found: dict[str, MapRow] = {}
        for row in self.rows:
            for old in _on_origins(row.old, origins):
                place = f"{self.path}:{row.line}"
                new = row.new and (resolved(row.new, old) or row.new)
                if not url_key(old):
                    raise RuleError(f'{place}: old is "{row.old}", which is no valid address.')
                first = found.setdefault(page_key(old), MapRow(row.line, old, new))
                if page_key(first.new or "") != page_key(new or ""):
                    raise RuleError(f"{place}: line {first.line} gives {row.old} another target. Keep one of them.")
        return found


def _on_origins(url: str, origins: Sequence[str]) -> list[str]:
    """Make a path absolute on each of the `origins`. An absolute URL stands for itself."""
    return [resolved(url, base) or url for base in (origins if url.startswith("/") else [url])]


def _is_move_or_gone(rule: RedirectRule) -> bool:
    return rule.is_move or rule.status in GONE


def _new_url(rule: RedirectRule, url: str) -> str | None:
    return rule.destination(url) if rule.is_move else None


def _at_chain_end(row: MapRow, rows: dict[str, MapRow]) -> MapRow:
    """Give the row its last target, where the map sends its new URL on to another."""
    new = row.new
    for _ in range(_MAX_STEPS):
        onward = rows.get(page_key(new)) if new else None
        if not onward or not onward.new or onward.new == new:
            return MapRow(row.line, row.old, new)
        new = onward.new
    return row
