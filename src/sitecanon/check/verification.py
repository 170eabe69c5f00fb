"""`verify`: the running site against a published release and the rules' decisions."""

import os
import random
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import pyarrow as pa

from sitecanon.check.access import CONCURRENCY, RATE, TIMEOUT, Access
from sitecanon.check.baseline import read_baseline
from sitecanon.check.coverage import Coverage
from sitecanon.check.ledger import Ledger, open_ledger
from sitecanon.check.live.comparison import Expected
from sitecanon.check.live.probes import ROWS_IN_DEPTH, Batches, probe_paths
from sitecanon.check.live.server import Server, connect
from sitecanon.check.live.visit import visit
from sitecanon.check.output.files import Outputs
from sitecanon.check.report import MAX_FINDINGS, Report, known_codes, summarise
from sitecanon.errors import RuleError
from sitecanon.manifest import Release
from sitecanon.policy.decision import Decision
from sitecanon.progress import Progress, quiet
from sitecanon.rules.model import Rules

SAMPLE = 1000
_FEWEST_OF_A_GROUP = 5
_SHARDS_OF_A_LARGE_SITE = 10

_PAGES = """
CREATE VIEW listed_pages AS SELECT loc AS written, lastmod, nullif(locale, '') AS locale, section FROM listed
"""

# Each section in each locale gets its share of the sample. The filter spares the sort all but a few of its rows.
_SAMPLE = f"""
WITH groups AS (
    SELECT section, locale, count(*) AS urls,
           greatest({_FEWEST_OF_A_GROUP}, ceil(urls * $sample / $listed)) AS quota
    FROM listed GROUP BY section, locale),
drawn AS (
    SELECT *, md5_number_lower($seed || ':' || loc) / pow(2, 64) AS lot FROM listed JOIN groups USING (section, locale))
SELECT loc FROM drawn WHERE lot < (2 * quota + 50) / urls
QUALIFY row_number() OVER (PARTITION BY section, locale ORDER BY lot) <= quota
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
    sample: int = SAMPLE,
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
    baseline: str | os.PathLike[str] | None = None,
    memory: str | None = None,
    threads: int | None = None,
    temp: str | os.PathLike[str] | None = None,
    progress: Progress = quiet,
) -> Report:
    if sample < 1:
        raise RuleError("A sample is a number of pages to fetch, so it must be above 0.")
    release, origin = subject.release, subject.release.origin
    whole = release.urls <= sample
    access = Access(via, (), headers, timeout, rate, concurrency)
    ignored, outputs, earlier = known_codes(ignore), Outputs(html, csv), read_baseline(baseline)

    with open_ledger(memory, threads, temp) as ledger, connect([origin], access, ledger) as server:
        progress("Choosing pages", 0, None)
        with subject.open_sources() as batches:  # No transaction stays open while pages are fetched.
            probes = list(probe_paths(subject.rules, batches, ledger, sample if whole else ROWS_IN_DEPTH, seed))
        chosen = _chosen(ledger, subject, [origin + path for path in probes], sample, seed)
        pages = list(_expectations(ledger, subject, chosen, progress))
        _confirm_files(server, release, whole, seed, progress)
        server.confirm_declared(f"{origin}/", origin + release.index_path)
        answered = visit(server, [f"{origin}/"], pages, len(pages), progress)
        listed = sum(file is not None for file in chosen.values())
        coverage = Coverage(release.urls, listed, len(chosen) - listed, answered)
        report = summarise(ledger, 1 + len(release.shards), release.urls, coverage, ignored, max_findings, earlier)
        outputs.write(report, ledger, [f"{origin}, release {release.id}"])
    return report


def _chosen(ledger: Ledger, subject: Subject, probes: Iterable[str], sample: int, seed: int) -> dict[str, int | None]:
    """The URLs to ask for, each with the number of the file that lists it."""
    database, release = ledger.database, subject.release
    lists = [str(path) for path in subject.url_lists]
    numbers = {path: ledger.number(release.origin + s.path) for path, s in zip(lists, release.shards, strict=True)}
    database.read_parquet(lists, filename=True, hive_partitioning=False).create_view("listed")
    database.execute(_PAGES)
    drawn = database.execute(_SAMPLE, {"sample": sample, "listed": release.urls, "seed": str(seed)}).fetchall()
    database.register("wanted", pa.table({"loc": list({*probes, *(loc for (loc,) in drawn)})}))
    query = """
    WITH found AS (SELECT loc, filename FROM listed SEMI JOIN wanted USING (loc))
    SELECT loc, filename FROM wanted LEFT JOIN found USING (loc) ORDER BY loc"""
    return {url: numbers.get(path) for url, path in database.execute(query).fetchall()}


def _expectations(
    ledger: Ledger, subject: Subject, chosen: Mapping[str, int | None], progress: Progress
) -> Iterator[Expected]:
    for done, (url, file) in enumerate(chosen.items()):
        progress("Deciding", done, len(chosen))
        decision, place = subject.decide(url), (file, None)
        if decision.status == 500:
            ledger.report("unreachable", place, url, f"the rules give no decision ({decision.reasons[-1]})")
        elif file is not None and not decision.in_sitemap:
            ledger.report("release-stale", place, url, decision.reasons[-1])
            yield Expected(url, url, place=place)  # Crawlers are still sent to it.
        else:
            outcome = decision.canonical, decision.status, decision.redirect, decision.robots
            yield Expected(url, *outcome, decision.alternates.items(), subject.rules.languages.hreflang, place)


def _confirm_files(server: Server, release: Release, whole: bool, seed: int, progress: Progress) -> None:
    shards = list(enumerate(release.shards))
    if not whole and len(shards) > _SHARDS_OF_A_LARGE_SITE:
        shards = random.Random(seed).sample(shards, _SHARDS_OF_A_LARGE_SITE)
    index = server.ledger.number(release.origin + release.index_path)
    # A server may send a .gz file with a Content-Encoding, and it then arrives unpacked.
    files = [
        (index, {sha256(release.index_xml.encode()).hexdigest()}),
        *((n, {s.digest, s.content}) for n, s in shards),
    ]
    for done, (number, digests) in enumerate(files):
        progress("Fetching sitemaps", done, len(files))
        url = server.ledger.files[number]
        body = server.download(url, (number, None), url)
        if body is not None and sha256(body).hexdigest() not in digests:
            server.ledger.report("release-differs", (number, None), url)
