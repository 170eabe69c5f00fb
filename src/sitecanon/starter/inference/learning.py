"""From a sample of the sitemap's paths to a draft's routes and settings."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from sitecanon.progress import Progress
from sitecanon.starter.catalogue import DatabaseTable
from sitecanon.starter.inference.candidates import Candidate, find_candidates
from sitecanon.starter.inference.choice import Choice, choose_routes
from sitecanon.starter.inference.fixed_routes import fixed_routes
from sitecanon.starter.inference.frames import FrameReader
from sitecanon.starter.inference.path_index import PathIndex
from sitecanon.starter.inference.routes import DraftRoute
from sitecanon.starter.inference.search import TemplateSearch
from sitecanon.starter.inference.sitemap import ListedEntries, PresentSitemap
from sitecanon.starter.inference.speller import Speller
from sitecanon.starter.inference.table_routes import table_routes
from sitecanon.starter.inference.terms import Schema
from sitecanon.starter.inference.times import fit_zone, written_offsets
from sitecanon.starter.inference.versions import has_locales


@dataclass(frozen=True)
class RuleDraft:
    routes: Sequence[DraftRoute]
    timezone: str
    lowers_case: bool
    has_evidence: bool
    """Whether any table is known to fill URLs."""


def learn(
    schema: Schema, tables: Sequence[DatabaseTable], sitemap: PresentSitemap, paths: Collection[str], progress: Progress
) -> RuleDraft:
    """Draft the routes that explain some paths. A path that the sitemap lacks leads to a row that must be left out."""
    sample = sitemap.find(paths)
    entries = [entry for versions in sample.values() for entry in versions.values()]
    listed_zone = fit_zone(written_offsets(entry.lastmod for entry in entries))
    frames = FrameReader(schema, sitemap, PathIndex(paths))
    search = _Search(frames, sitemap, sample, PathIndex(sample), ZoneInfo(listed_zone))
    candidates: list[Candidate] = []
    for done, table in enumerate(tables):
        progress("Matching tables", done, len(tables))
        candidates += search.candidates(table)
    progress("Choosing routes", 0, None)
    choices = choose_routes(candidates, entries, sitemap)
    lastmods = [choice.fit.lastmod for choice in choices if choice.fit.lastmod and not choice.doubt]
    stored_offsets = [offset for lastmod in lastmods for offset in lastmod.offsets]
    timezone = fit_zone(stored_offsets) if stored_offsets else listed_zone
    routes = table_routes(choices, sitemap, timezone)
    fixed = fixed_routes(entries, choices, sitemap, [route.name for route in routes])
    return RuleDraft(
        routes=[*fixed, *routes],
        timezone=timezone,
        lowers_case=sitemap.is_lower_case and any(map(_lists_capitals, choices)),
        has_evidence=not all(choice.is_chance for choice in choices),
    )


@dataclass(frozen=True)
class _Search:
    frames: FrameReader
    sitemap: PresentSitemap
    sample: ListedEntries
    index: PathIndex
    zone: ZoneInfo

    def candidates(self, table: DatabaseTable) -> Iterator[Candidate]:
        frame = self.frames.read(table)
        locales = self.sitemap.locales
        is_translation = bool(locales.all) and has_locales(frame, locales)
        if is_translation or frame.is_junction:
            frame = self.frames.with_children_of_named(frame)
        speller = Speller(frame, self.zone, self.sitemap.is_lower_case)
        # A stored URL is taken as it is, with no prefix before it.
        allows_stored_urls = not (self.sitemap.base or any(locale.prefix for locale in locales.all))
        votes = TemplateSearch(speller, self.index, allows_stored_urls, is_translation).votes()
        return find_candidates(speller, votes, self.sample)


def _lists_capitals(choice: Choice) -> bool:
    """Tell whether a listed row has a capital that its lower-case URL lacks."""
    fit = choice.fit
    exact = Speller(fit.frame, fit.candidate.speller.zone, is_lower_case=False)
    return any(exact.path(fit.templates[entry.locale], row) != entry.path for row, entry in fit.listed)
