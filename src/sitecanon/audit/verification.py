"""`verify`: the running site against a published release and the rules' decisions."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import pyarrow as pa

from sitecanon.audit.expectations import Chosen, expect_decisions
from sitecanon.audit.report.files import ReportFiles
from sitecanon.audit.report.report import Report
from sitecanon.audit.report.reporter import Reporter
from sitecanon.crawl.access import CONCURRENCY, RATE, TIMEOUT, Access
from sitecanon.crawl.conditions import with_conditions
from sitecanon.crawl.coverage import Coverage
from sitecanon.crawl.crawler import Crawler, Plan
from sitecanon.crawl.facts import MAX_REDIRECTS, Facts, open_facts
from sitecanon.crawl.frontier import Scope
from sitecanon.crawl.served_files import fetch_robots, fetch_sitemaps
from sitecanon.crawl.server import Server, connect
from sitecanon.errors import RuleError
from sitecanon.manifest import URL_LIST_COLUMNS, Release
from sitecanon.policy.decision import Decision
from sitecanon.progress import Progress, quiet
from sitecanon.rules.model import Rules
from sitecanon.sampling import RowSample, sample_urls

Batches = Callable[[str], Iterable[pa.RecordBatch]]
"""Gives a source's rows, by its name."""

SAMPLE = 1000

# Such a redirect may still end as the rules say, as where a framework adds a slash before it answers 404.
_UNEXPECTED_REDIRECTS = """
SELECT DISTINCT responses.redirect FROM responses LEFT JOIN expected USING (url)
WHERE expected.status IS DISTINCT FROM 200 AND responses.redirect IS DISTINCT FROM expected.redirect
    AND regexp_matches(responses.redirect, '^https?://') AND host_of(responses.redirect) IN (FROM named_hosts)
ORDER BY ALL
"""


@dataclass(frozen=True)
class Subject:
    """What the facade hands over, since an audit knows nothing of sources or stores."""

    rules: Rules
    release: Release
    url_lists: Sequence[Path]
    """A Parquet file for each shard, in the shards' order."""
    open_sources: Callable[[], AbstractContextManager[Batches]]
    decide: Callable[[str], Decision]


def verify_site(
    subject: Subject,
    *,
    sample: int | None = None,
    all: bool = False,
    seed: int = 0,
    staging: bool = False,
    render: bool = False,
    via: str | None = None,
    via_host: Literal["site", "own"] | None = None,
    allow_hosts: Sequence[str] = (),
    headers: Mapping[str, str] | None = None,
    timeout: float = TIMEOUT,
    rate: float = RATE,
    concurrency: int = CONCURRENCY,
    ignore: Collection[str] = (),
    max_findings: int | None = None,
    html: str | os.PathLike[str] | None = None,
    csv: str | os.PathLike[str] | None = None,
    pages_csv: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
    progress: Progress = quiet,
) -> Report:
    """Request a release's files and a sample of its URLs, and report how they differ from the rules."""
    release = subject.release
    row_sample = _row_sample(release, sample, all, seed)
    access = Access(
        via, allow_hosts, headers, timeout, rate, concurrency, via_host=via_host, staging=staging, render=render
    )
    reporter = Reporter(ignore, max_findings, ReportFiles(html, csv, pages_csv), baseline)
    robots = subject.rules.robots

    with (
        open_facts(subject.rules.scratch, datetime.now(UTC), staging) as facts,
        connect(release.origins, access, facts) as server,
    ):
        reporter.identify_sites(facts, _folders(release))
        chosen = _expect_sample(facts, subject, row_sample, progress)
        fetch_sitemaps(server, release, row_sample.share == 1, seed, progress)
        fetch_robots(server, release, robots.agents if robots else ())
        coverage = with_conditions(_request_pages(server, release, chosen, progress), server)
        files = sum(bool(host.index_xml) for host in release.hosts) + len(release.shards)
        subjects = [f"Release {release.id}", *release.origins]
        return reporter.report(facts, coverage, files=files, urls=release.urls, subjects=subjects)


def _row_sample(release: Release, sample: int | None, every: bool, seed: int) -> RowSample:
    """Choose the rate at which to sample rows. It is that of the listed URLs, so that aliases get their share."""
    if every and sample is not None:
        raise RuleError("--all requests every address, and --sample some. Give one of them.")
    if sample is not None and sample < 1:
        raise RuleError("A sample is a number of pages to fetch, so it must be above 0.")
    most = min(sample or SAMPLE, 2**62)
    return RowSample(seed=seed) if every else RowSample(min(1, most / max(1, release.urls)), most, seed)


def _expect_sample(facts: Facts, subject: Subject, row_sample: RowSample, progress: Progress) -> Chosen:
    """Draw the URLs to request, and fill the table `expected` with what the rules decide for each."""
    progress("Choosing pages", 0, None)
    release = subject.release
    rules = subject.rules
    lists = list(map(str, subject.url_lists))
    shards = zip(lists, release.shards, strict=True)
    files = {url_list: facts.add_file(shard.origin + shard.path) for url_list, shard in shards}
    if lists:
        facts.database.read_parquet(lists, filename=True, hive_partitioning=False).create_view("release_urls")
    else:
        facts.execute(f"CREATE TABLE release_urls ({' VARCHAR, '.join(URL_LIST_COLUMNS)} VARCHAR, filename VARCHAR)")
    with subject.open_sources() as batches:  # No transaction stays open while pages are fetched.
        drawn = sample_urls(
            rules, release.origin, lambda name: _load_source(facts, batches(name)), facts.database, row_sample
        )
        for sampled in drawn:
            facts.record("sampled", **sampled._asdict())
    return expect_decisions(facts, row_sample, subject.decide, files, rules, progress)


def _load_source(facts: Facts, batches: Iterable[pa.RecordBatch]) -> str | None:
    """Put a source in place of the last one, and give its table's name. None where it has no rows."""
    table = None
    with facts.database.cursor() as cursor:
        cursor.execute("DROP TABLE IF EXISTS source_rows")
        for batch in batches:
            rows = cursor.from_arrow(pa.table(batch))
            if table:
                rows.insert_into(table)
            else:
                table = "source_rows"
                rows.create(table)
    return table


def _request_pages(server: Server, release: Release, chosen: Chosen, progress: Progress) -> Coverage:
    """Request every URL of `expected`, and count what was seen."""
    facts = server.facts
    folders = _folders(release)
    seeds = _urls(facts, "SELECT written FROM expected ORDER BY url")
    hops = (_urls(facts, _UNEXPECTED_REDIRECTS) for _ in range(MAX_REDIRECTS))
    cut_short = Crawler(server, Plan(Scope(folders=folders)), progress).run(seeds, *hops)
    return Coverage(
        listed=release.urls,
        sampled=chosen.listed,
        unlisted=chosen.unlisted,
        answered=facts.count("pages SEMI JOIN expected USING (url) WHERE status IS NOT NULL"),
        aliases=round(chosen.aliases_in_all),
        aliases_sampled=chosen.aliases,
        cut_short=cut_short,
        mode="verify",
        scope=folders,
    )


def _folders(release: Release) -> tuple[str, ...]:
    return tuple(f"{host.origin}{release.base_path}/" for host in release.hosts)


def _urls(facts: Facts, query: str) -> Iterator[str]:
    """Give a query's URLs. It runs only when the first one is asked for."""
    yield from (url for (url,) in facts.rows(query))
