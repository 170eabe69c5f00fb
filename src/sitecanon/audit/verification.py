"""`verify`: the running site against a published release and the rules' decisions."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa

from sitecanon.audit.access import CONCURRENCY, RATE, TIMEOUT, Access
from sitecanon.audit.coverage import Coverage
from sitecanon.audit.ledger import Ledger, open_ledger
from sitecanon.audit.report.baseline import read_baseline
from sitecanon.audit.report.files import Outputs
from sitecanon.audit.report.report import MAX_FINDINGS, Report, known_codes, summarise, unless_interrupted
from sitecanon.crawl.crawler import Crawler, Plan
from sitecanon.crawl.expectations import Chosen, choose_addresses, expect_decisions
from sitecanon.crawl.page_findings import find_page_faults
from sitecanon.crawl.served_files import confirm_robots, confirm_sitemaps
from sitecanon.crawl.server import Server, connect
from sitecanon.crawl.tables import create_tables
from sitecanon.errors import RuleError
from sitecanon.manifest import URL_LIST_COLUMNS, Release
from sitecanon.policy.decision import Decision
from sitecanon.progress import Progress, quiet
from sitecanon.rules.model import Rules
from sitecanon.sampling import RowSample, sample_addresses

Batches = Callable[[str], Iterable[pa.RecordBatch]]
"""Gives a source's rows, by its name."""

SAMPLE = 1000

_PAGES = """
CREATE VIEW listed_pages AS SELECT loc AS written, lastmod, nullif(locale, '') AS locale, section FROM listed
"""


@dataclass(frozen=True)
class Subject:
    """What the facade hands over, since checking knows nothing of sources or stores."""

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
    via: str | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float = TIMEOUT,
    rate: float = RATE,
    concurrency: int = CONCURRENCY,
    ignore: Collection[str] = (),
    max_findings: int = MAX_FINDINGS,
    html: str | os.PathLike[str] | None = None,
    csv: str | os.PathLike[str] | None = None,
    pages_csv: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
    memory: str | None = None,
    threads: int | None = None,
    temp: str | os.PathLike[str] | None = None,
    progress: Progress = quiet,
) -> Report:
    release, rows = subject.release, _row_sample(subject.release, sample, all, seed)
    origins, robots = [host.origin for host in release.hosts], subject.rules.robots
    access = Access(via, (), headers, timeout, rate, concurrency)
    ignored, outputs, earlier = known_codes(ignore), Outputs(html, csv, pages_csv), read_baseline(baseline)

    with open_ledger(memory, threads, temp) as ledger, connect(origins, access, ledger) as server:
        chosen = _choose(ledger, subject, rows, progress)
        confirm_sitemaps(server, release, rows.share == 1, seed, progress)
        confirm_robots(server, release, robots.agents if robots else ())
        coverage = _request_pages(server, release, chosen, progress)
        files = sum(bool(host.index_xml) for host in release.hosts) + len(release.shards)
        report = summarise(ledger, files, release.urls, coverage, ignored, max_findings, earlier)
        outputs.write(report, ledger, [f"Release {release.id}", *origins], datetime.now(UTC))
    return unless_interrupted(report)


def _row_sample(release: Release, sample: int | None, every: bool, seed: int) -> RowSample:
    """Rows are sampled at the same rate as listed URLs, so that aliases get their share."""
    if every and sample is not None:
        raise RuleError("--all requests every address, and --sample some. Give one of them.")
    if sample is not None and sample < 1:
        raise RuleError("A sample is a number of pages to fetch, so it must be above 0.")
    most = min(sample or SAMPLE, 2**62)
    return RowSample(seed=seed) if every else RowSample(min(1, most / max(1, release.urls)), most, seed)


def _choose(ledger: Ledger, subject: Subject, rows: RowSample, progress: Progress) -> Chosen:
    """Fill the table `expected`."""
    progress("Choosing pages", 0, None)
    database, release, lists = ledger.database, subject.release, [str(path) for path in subject.url_lists]
    files = {path: ledger.number(shard.origin + shard.path) for path, shard in zip(lists, release.shards, strict=True)}
    create_tables(ledger)
    if lists:
        database.read_parquet(lists, filename=True, hive_partitioning=False).create_view("listed")
    else:
        database.execute(f"CREATE TABLE listed ({' VARCHAR, '.join(URL_LIST_COLUMNS)} VARCHAR, filename VARCHAR)")
    database.execute(_PAGES)
    with subject.open_sources() as batches:  # No transaction stays open while pages are fetched.
        addresses = sample_addresses(
            subject.rules, release.origin, lambda name: _load(ledger, batches(name)), database, rows
        )
        choose_addresses(ledger, addresses, rows.share, rows.seed)
    return expect_decisions(ledger, subject.decide, files, subject.rules.languages.hreflang, progress)


def _load(ledger: Ledger, batches: Iterable[pa.RecordBatch]) -> str | None:
    """Put a source in place of the last one, and give its table's name. None where it has no rows."""
    table = None
    with ledger.database.cursor() as cursor:
        cursor.execute("DROP TABLE IF EXISTS source_rows")
        for rows in (cursor.from_arrow(pa.table(batch)) for batch in batches):
            rows.insert_into(table) if table else rows.create(table := "source_rows")
    return table


def _request_pages(server: Server, release: Release, chosen: Chosen, progress: Progress) -> Coverage:
    ledger = server.ledger
    seeds = (url for (url,) in ledger.rows("SELECT written FROM expected ORDER BY url"))
    cut_short = Crawler(server, Plan(), datetime.now(UTC), progress).run(seeds)
    find_page_faults(ledger, release.closed)
    return Coverage(
        listed=release.urls,
        sampled=chosen.listed,
        unlisted=chosen.unlisted,
        answered=next(ledger.rows("SELECT count(status) FROM pages"))[0],
        aliases=round(chosen.aliases_in_all),
        aliases_sampled=chosen.aliases,
        cut_short=cut_short,
        mode="verify",
        scope=tuple(f"{host.origin}{release.base_path}/" for host in release.hosts),
    )
