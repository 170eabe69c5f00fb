"""`check_sitemaps`: the steps of a check, in order."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from sitecanon.check.access import CONCURRENCY, RATE, TIMEOUT, Access
from sitecanon.check.baseline import read_baseline
from sitecanon.check.coverage import Coverage
from sitecanon.check.crosschecks import cross_check
from sitecanon.check.discovery import Discovery, Sitemap
from sitecanon.check.hreflang import check_hreflang
from sitecanon.check.ledger import Ledger, open_ledger
from sitecanon.check.output.files import Outputs
from sitecanon.check.reading.entries import Setting
from sitecanon.check.report import MAX_FINDINGS, Report, known_codes, summarise
from sitecanon.check.values import resolved
from sitecanon.errors import RuleError
from sitecanon.machine import thread_count
from sitecanon.progress import Progress, quiet

if TYPE_CHECKING:
    from sitecanon.check.live.server import Server

_URL = re.compile(r"https?://", re.IGNORECASE)

# The locale is the code by which a URL is linked; the section is the first folder that is not a language's.
_PAGES = r"""
CREATE VIEW listed_pages AS
SELECT coalesce(written, url) AS written, lastmod, locale,
  regexp_extract(url, '^(?:https?://[^/]+)?(?:/[a-z]{2}(?:[-_][A-Za-z]{2}|-[Hh]an[st])?)?(/[^/?]+/)[^?]', 1) AS section
FROM entries LEFT JOIN (
    SELECT href AS url, min(code) AS locale FROM alternates WHERE lower(code) <> 'x-default' GROUP BY href) USING (url)
"""


def check_sitemaps(
    *targets: str | os.PathLike[str],
    live: bool = False,
    sample: int | None = None,
    seed: int = 0,
    via: str | None = None,
    allow_hosts: Sequence[str] = (),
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
    now: datetime | None = None,
    progress: Progress = quiet,
) -> Report:
    """Check files, folders, sitemap URLs and site addresses, as one set. The keywords are the options of `check`.

    A fault in a sitemap or a site is a finding. Only a wrong argument raises, as `RuleError`.
    """
    if not targets:
        raise RuleError("Name a sitemap file, a folder, a sitemap's URL or a site's address.")
    if sample is not None and not (live and sample > 0):
        raise RuleError("A sample is a number of pages to fetch, so it must be above 0 and needs --live.")
    named = [target if isinstance(target, str) and _URL.match(target) else Path(target) for target in targets]
    urls = [target for target in named if isinstance(target, str)]
    access = Access(via, allow_hosts, headers, timeout, rate, concurrency)
    ignored, outputs, earlier = known_codes(ignore), Outputs(html, csv), read_baseline(baseline)

    with ExitStack() as stack:
        ledger, server = stack.enter_context(open_ledger(memory, threads, temp)), None
        if urls or live:
            from sitecanon.check.live.server import connect  # Only now, because aiohttp is slow to import.

            server = stack.enter_context(connect(urls, access, ledger))
        setting = Setting(ledger, (now or datetime.now(UTC)).astimezone(UTC), server.hosts if server else ())
        sitemaps = Discovery(setting, server, threads or min(thread_count(), 4), progress).read(named)
        progress("Comparing entries", 0, None)
        cross_check(ledger, {sitemap.number: sitemap.scope for sitemap in sitemaps})
        coverage = _check_pages(server, ledger, sitemaps, sample, seed, progress) if server and live else None
        check_hreflang(ledger)
        (count,) = next(ledger.rows("SELECT count(*) FROM entries"))
        report = summarise(ledger, len(sitemaps), count, coverage, ignored, max_findings, earlier)
        ledger.database.execute(_PAGES)
        outputs.write(report, ledger, [_shown(target) for target in named])
    return report


def _check_pages(
    server: "Server", ledger: Ledger, sitemaps: list[Sitemap], sample: int | None, seed: int, progress: Progress
) -> Coverage:
    from sitecanon.check.live.visit import listed_pages, visit

    pages, chosen, listed = listed_pages(ledger, sample, seed)
    origins = [origin for (origin,) in ledger.rows("SELECT DISTINCT regexp_extract(url, '^.*?//.*?/') FROM chosen")]
    given = (sitemap for sitemap in sitemaps if not sitemap.named_at and not sitemap.vouched_by)
    for origin, address in dict.fromkeys((sitemap.first_origin, sitemap.address) for sitemap in given):
        if origin and server.client.allows(origin):
            server.confirm_declared(origin, address)
    return Coverage(listed, chosen, 0, visit(server, origins, pages, chosen, progress))


def _shown(target: Path | str) -> str:
    return str(target) if isinstance(target, Path) else (resolved(target, target) or "").partition("?")[0]
