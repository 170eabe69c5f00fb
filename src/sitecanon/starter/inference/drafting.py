"""`init --database --sitemap`, from top to bottom: learn from a sample, compare with everything, and learn again."""

import shlex
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from sitecanon.crawl.access import Access
from sitecanon.crawl.discovery import as_target
from sitecanon.crawl.facts import open_facts
from sitecanon.crawl.whole_sitemaps import read_whole_sitemaps
from sitecanon.errors import RuleError, SourceError
from sitecanon.plurals import counted
from sitecanon.progress import Progress
from sitecanon.rules.loader import load_rules
from sitecanon.rules.model import Rules
from sitecanon.scratch import Scratch
from sitecanon.starter.catalogue import Catalogue, open_catalogue
from sitecanon.starter.files import BUILD_COMMAND, RULE_FILE, SAMPLE_ORIGIN, Starter, refuse_existing
from sitecanon.starter.inference.choice import too_many_added
from sitecanon.starter.inference.coverage import DraftCoverage, compare_draft
from sitecanon.starter.inference.document import DocumentWriter
from sitecanon.starter.inference.learning import RuleDraft, learn
from sitecanon.starter.inference.links import find_links
from sitecanon.starter.inference.routes import DraftRoute
from sitecanon.starter.inference.sitemap import PresentSitemap
from sitecanon.starter.inference.summary import summary_json, summary_lines
from sitecanon.starter.inference.tables import QUERY_SECONDS, TableReader
from sitecanon.starter.inference.terms import Schema
from sitecanon.urls.origin import host_of, is_local_host, path_of

_MAX_ROUNDS = 3
_UNREAD_ADVICE = (
    "Only a whole sitemap shows which rows are listed, so no file was written."
    " To do without one file of an index, name each of the others with --sitemap."
)


def draft_from_sitemap(
    url: str,
    targets: Sequence[str],
    origin: str | None,
    access: Access,
    scratch: Scratch,
    folder: Path,
    progress: Progress,
) -> Starter:
    """Draft the rules by which the database at `url` would give the sitemaps at `targets`."""
    refuse_existing(folder / RULE_FILE)
    with (
        open_catalogue(url, "--database", folder) as catalogue,
        open_facts(scratch, datetime.now(UTC)) as facts,
        closing(TableReader(catalogue)) as reader,
    ):
        read_whole_sitemaps(facts, targets, access, progress, _UNREAD_ADVICE)
        sitemap = PresentSitemap(facts, path_of(origin or ""))
        writer = DocumentWriter(sitemap, origin or _public_origin(sitemap))
        trial = _Trial(catalogue, writer, scratch, folder, progress)
        draft, coverage = trial.without_overreach(*_learn_in_rounds(reader, trial))
        text = writer.write(_with_additions_noted(draft, coverage), catalogue.url)
    return Starter(
        {RULE_FILE: text.encode()},
        [*_unread_notes(reader), *catalogue.notes],
        summary=list(summary_lines(draft.routes, coverage)),
        details=summary_json(draft.routes, coverage),
        next_step=_next_step(targets, access, coverage),
    )


@dataclass(frozen=True)
class _Trial:
    """Tries drafts with the code that will build them."""

    catalogue: Catalogue
    writer: DocumentWriter
    scratch: Scratch
    folder: Path
    progress: Progress

    def without_refused(self, draft: RuleDraft) -> RuleDraft:
        """Comment out the routes that a rule file cannot have."""
        return replace(draft, routes=[self._checked(draft, route) for route in draft.routes])

    def compare(self, draft: RuleDraft) -> DraftCoverage:
        coverage = compare_draft(self._load(draft), self.writer.sitemap, self.scratch, self.progress)
        return coverage.without_examples_of({route.name for route in draft.routes if route.has_private_path})

    def without_overreach(self, draft: RuleDraft, coverage: DraftCoverage) -> tuple[RuleDraft, DraftCoverage]:
        """Comment out the routes that add too much when all their rows are read, and then compare again."""
        older_shares = {route.name: route.older_share for route in draft.routes}
        doubts = {
            name: too_many_added(count.added, count.explained, older_shares.get(name, 0))
            for name, count in coverage.routes.items()
        }
        if not any(doubts.values()):
            return draft, coverage
        routes = [replace(route, doubt=doubts.get(route.name, route.doubt)) for route in draft.routes]
        cautious = replace(draft, routes=routes)
        return cautious, self.compare(cautious)

    def _checked(self, draft: RuleDraft, route: DraftRoute) -> DraftRoute:
        try:
            self._load(replace(draft, routes=[route]))
        except RuleError as error:
            place = f"{RULE_FILE}: routes.{route.name}"
            if not str(error).startswith(place):
                raise
            return replace(route, doubt=f"The rules refuse it: {str(error).splitlines()[0].partition(': routes.')[2]}")
        return route

    def _load(self, draft: RuleDraft) -> Rules:
        text = self.writer.write(draft, url=None)
        environment = {"DATABASE_URL": self.catalogue.given_url}
        return load_rules(Path(RULE_FILE), folder=self.folder, environment=environment, text=text)


def _learn_in_rounds(reader: TableReader, trial: _Trial) -> tuple[RuleDraft, DraftCoverage]:
    """Learn a draft. Where the whole comparison shows URLs that the sample lacked, add those and learn again."""
    sitemap = trial.writer.sitemap
    tables = reader.catalogue.tables()
    schema = Schema(reader, find_links(reader, tables))
    paths = sitemap.sample()
    draft = None
    for _ in range(_MAX_ROUNDS):
        previous = draft
        draft = trial.without_refused(learn(schema, tables, sitemap, paths, trial.progress))
        if not draft.has_evidence:
            raise SourceError(_no_match_message(reader, sitemap, draft))
        if draft == previous:
            break
        coverage = trial.compare(draft)
        if coverage.counterexamples <= paths:
            break
        paths |= coverage.counterexamples
    assert draft
    return draft, coverage


def _with_additions_noted(draft: RuleDraft, coverage: DraftCoverage) -> RuleDraft:
    """Put a comment above each route that lists more than the sitemap does."""

    def noted(route: DraftRoute) -> DraftRoute:
        count = coverage.routes.get(route.name)
        if not (count and count.added):
            return route
        example = f", such as {count.added_example}" if count.added_example else ""
        note = f"This adds {counted(count.added, 'URL')}{example}. Check that they are public."
        return replace(route, comments=[*route.comments, note])

    return replace(draft, routes=list(map(noted, draft.routes)))


def _public_origin(sitemap: PresentSitemap) -> str:
    if is_local_host(host_of(sitemap.origin)):
        raise RuleError(
            f"--sitemap: its URLs are on {sitemap.origin}, which is not a public address."
            f" Give the site's, as in --origin {SAMPLE_ORIGIN}."
        )
    return sitemap.origin


def _next_step(targets: Sequence[str], access: Access, coverage: DraftCoverage) -> str:
    """Name the build and, where the draft differs from a sitemap, the command that lists every difference."""
    is_exact = coverage.explained == coverage.listed and not coverage.added
    if is_exact or len(targets) > 1 or access.via or access.headers or access.allow_hosts:
        return BUILD_COMMAND
    target = as_target(targets[0])
    if isinstance(target, str):
        from sitecanon.net.faults import without_secrets  # Only now, because aiohttp is slow to import.

        target = without_secrets(target)
    return f"{BUILD_COMMAND} && sitecanon compare {shlex.quote(str(target))} sitemaps/public --all"


def _no_match_message(reader: TableReader, sitemap: PresentSitemap, draft: RuleDraft) -> str:
    urls = f"{counted(sitemap.size, 'URL')} on {sitemap.origin}"
    sentences = [
        f"--sitemap: no table of {reader.catalogue.database.url} is shown to fill its {urls}, so no file was written."
    ]
    if any(route.table for route in draft.routes):
        sentences.append("Some hold numbers that a table has too, but neither a name nor lastmod confirms that table.")
    sentences += _unread_notes(reader)
    sentences.append("Check that the two are of the same site. Without --sitemap, `init` guesses routes from names.")
    return " ".join(sentences)


def _unread_notes(reader: TableReader) -> list[str]:
    if not reader.unread:
        return []
    names = ", ".join(sorted(table.name for table in reader.unread))
    return [f"These tables refused a query, took over {QUERY_SECONDS} seconds, or found no time left: {names}."]
