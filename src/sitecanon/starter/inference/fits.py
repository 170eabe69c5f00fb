"""A candidate worked out into a route: its locale column, conditions, lastmod and paging, and how well it fits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sitecanon.starter.inference.candidates import Candidate
from sitecanon.starter.inference.conditions import Examples, RowCondition, find_conditions
from sitecanon.starter.inference.paging import Paging, find_paging
from sitecanon.starter.inference.sitemap import ListedEntry, PresentSitemap
from sitecanon.starter.inference.templates import SlotTemplate
from sitecanon.starter.inference.terms import Frame, Term
from sitecanon.starter.inference.times import Lastmod, find_lastmod, holds_times
from sitecanon.starter.inference.versions import BuiltPage, LocaleColumn, find_group, find_locale_column


@dataclass(frozen=True, eq=False)
class Fit:
    candidate: Candidate
    templates: dict[str, SlotTemplate]
    """For each locale that serves the route."""
    locale_column: LocaleColumn | None
    conditions: Sequence[RowCondition]
    pages: Sequence[BuiltPage]
    """Those of the rows that meet the conditions."""

    @property
    def frame(self) -> Frame:
        return self.candidate.speller.frame

    @cached_property
    def listed(self) -> list[tuple[int, ListedEntry]]:
        """Each listed page's row and entry."""
        return [(page.row, page.entry) for page in self.pages if page.entry]

    @cached_property
    def entries(self) -> frozenset[ListedEntry]:
        return frozenset(entry for _, entry in self.listed)

    @cached_property
    def added(self) -> int:
        """The number of URLs that the frame's rows would add to the sitemap."""
        return len({(page.locale, page.path) for page in self.pages if not page.entry})

    @cached_property
    def older_share(self) -> float:
        """Of the rows that would add URLs, the share that the sitemap must have left out on purpose."""
        adding = {page.row for page in self.pages if not page.entry}
        newer = _newer_rows(self.frame, {row for row, _ in self.listed})
        return len(adding - newer) / len(adding) if adding else 0

    @property
    def has_duplicates(self) -> bool:
        """Whether rows often share a URL, as those of an archive do."""
        return len(self.listed) > 1.1 * len(self.entries)

    @cached_property
    def lastmod(self) -> Lastmod | None:
        dated = [(row, entry.lastmod) for row, entry in self.listed if entry.lastmod]
        return find_lastmod(self.frame, dated, self.candidate.speller.zone) if dated else None

    @cached_property
    def group(self) -> Term | None:
        return find_group(self.frame, self.pages) if self.locale_column else None

    @cached_property
    def paging(self) -> Paging | None:
        return find_paging(self.frame, {row: entry.last_page for row, entry in self.listed})


def fit(candidate: Candidate, sitemap: PresentSitemap) -> Fit:
    """Find out which of a candidate's pages the whole sitemap lists, and what sets those apart."""
    frame = candidate.speller.frame
    templates = _for_every_locale(candidate, sitemap)
    pages = _build_pages(candidate, templates, sitemap)
    listing = {page.locale for page in pages if page.entry}
    locale_column = None
    if "" not in templates:
        locale_column = find_locale_column(frame, [page for page in pages if page.locale in listing], sitemap.locales)
    if locale_column:
        pages = locale_column.keep(frame, pages)
        listing = {page.locale for page in pages if page.entry}
    examples = _examples([page for page in pages if page.locale in listing])
    conditions = find_conditions(frame, examples, {slot.term for slot in candidate.slots})
    public = [page for page in pages if all(page.row in condition.rows for condition in conditions)]
    # A locale that has no rows yet serves the route, so that its first translation appears.
    unserved = {page.locale for page in public} - listing
    served = {locale: template for locale, template in templates.items() if locale not in unserved}
    return Fit(candidate, served, locale_column, conditions, [page for page in public if page.locale in served])


def _newer_rows(frame: Frame, listed: set[int]) -> set[int]:
    """Find the rows that come after all the listed ones, by their key or by any of their times."""
    newer = set()
    for term, values in frame.own.items():
        if term.is_column and ((term.is_key and term.is_integer) or holds_times(values)):
            # Within a column, a longer number is a greater one, and times are spelled alike.
            ranks = [(len(value or "") * term.is_integer, value or "") for value in values]
            last = max((ranks[row] for row in listed if values[row]), default=None)
            newer |= {row for row, rank in enumerate(ranks) if last and rank > last}
    return newer


def _for_every_locale(candidate: Candidate, sitemap: PresentSitemap) -> dict[str, SlotTemplate]:
    if "" in candidate.templates:
        return dict(candidate.templates)
    usual = next(iter(candidate.templates.values()))
    return {code: candidate.templates.get(code, usual) for code in sitemap.locales.codes}


def _build_pages(candidate: Candidate, templates: dict[str, SlotTemplate], sitemap: PresentSitemap) -> list[BuiltPage]:
    paths = {template: candidate.speller.paths(template) for template in set(templates.values())}
    entries = sitemap.find({path for built in paths.values() for path in built if path})
    return [
        BuiltPage(row, locale, path, entries.get(path, {}).get(locale))
        for locale, template in templates.items()
        for row, path in enumerate(paths[template])
        if path
    ]


def _examples(pages: Sequence[BuiltPage]) -> Examples:
    rows_of: defaultdict[ListedEntry, set[int]] = defaultdict(set)
    for page in pages:
        if page.entry:
            rows_of[page.entry].add(page.row)
    listed = list(dict.fromkeys(frozenset(rows) for rows in rows_of.values()))
    return Examples(listed, frozenset(page.row for page in pages).difference(*listed))
