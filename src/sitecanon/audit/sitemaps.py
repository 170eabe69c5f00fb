"""`check_sitemaps`: the steps of a check, in order."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from sitecanon.audit.access import CONCURRENCY, RATE, TIMEOUT, Access
from sitecanon.audit.crosschecks import cross_check
from sitecanon.audit.discovery import Discovery, file_or_url
from sitecanon.audit.hreflang import check_hreflang
from sitecanon.audit.ledger import Ledger, open_ledger
from sitecanon.audit.reading.entries import Setting
from sitecanon.audit.report.baseline import read_baseline
from sitecanon.audit.report.files import Outputs
from sitecanon.audit.report.report import MAX_FINDINGS, Report, known_codes, summarise, unless_interrupted
from sitecanon.crawl.options import AuditOptions
from sitecanon.errors import RuleError
from sitecanon.formats.redirect_map import read_map
from sitecanon.machine import thread_count
from sitecanon.progress import Progress, quiet
from sitecanon.urls.keys import resolved

# The locale is the code by which a URL is linked. The section is the first folder within the site's that is not a
# language's.
_PAGES = r"""
CREATE VIEW listed_pages AS
SELECT coalesce(written, url) AS written, lastmod, locale, regexp_extract(
    url[%d:], '^(?:https?://[^/]+)?(?:/[a-z]{2}(?:[-_][A-Za-z]{2}|-[Hh]an[st])?)?(/[^/?]+/)[^?]', 1) AS section
FROM entries LEFT JOIN (
    SELECT href AS url, min(code) AS locale FROM alternates WHERE lower(code) <> 'x-default' GROUP BY href) USING (url)
"""


def check_sitemaps(
    *targets: str | os.PathLike[str],
    live: bool = False,
    crawl: bool = False,
    max_pages: int | None = None,
    moved: bool = False,
    map: str | os.PathLike[str] | None = None,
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
    pages_csv: str | os.PathLike[str] | None = None,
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
    plan = AuditOptions(live, crawl, moved, sample, seed, max_pages, Path(map) if map else None)
    if pages_csv and not plan.requests_pages:
        raise RuleError("--pages-csv lists the pages that were requested, so it needs --live, --crawl or --moved.")
    named = [file_or_url(target) for target in targets]
    urls = [target for target in named if isinstance(target, str)]
    redirect_map = read_map(plan.map) if plan.map else None
    map_origins = redirect_map.origins if redirect_map else ()
    access = Access(via, allow_hosts, headers, timeout, rate, concurrency, map_origins)
    ignored, outputs, earlier = known_codes(ignore), Outputs(html, csv, pages_csv), read_baseline(baseline)

    with ExitStack() as stack:
        ledger, server = stack.enter_context(open_ledger(memory, threads, temp)), None
        if urls or plan.requests_pages:
            from sitecanon.crawl.server import connect  # Only now, because aiohttp is slow to import.

            server = stack.enter_context(connect(urls, access, ledger))
        setting = Setting(ledger, (now or datetime.now(UTC)).astimezone(UTC), server.hosts if server else ())
        sitemaps = Discovery(setting, server, threads or min(thread_count(), 4), progress).read(named, optional=crawl)
        progress("Comparing entries", 0, None)
        cross_check(ledger, {sitemap.number: sitemap.scope for sitemap in sitemaps})
        coverage = None
        if server:
            from sitecanon.crawl.audit import Audit

            coverage = Audit(server, plan, setting.now, progress).run(sitemaps, redirect_map)
        if not moved:
            check_hreflang(ledger)
        (count,) = next(ledger.rows("SELECT count(*) FROM entries"))
        report = summarise(ledger, len(sitemaps), count, coverage, ignored, max_findings, earlier)
        if html:
            ledger.database.execute(_PAGES % max(1, len(_site_folder(ledger))))
        outputs.write(report, ledger, [_shown(target) for target in named], setting.now)
    return unless_interrupted(report)


def _shown(target: Path | str) -> str:
    return str(target) if isinstance(target, Path) else (resolved(target, target) or "").partition("?")[0]


def _site_folder(ledger: Ledger) -> str:
    """The URL of the folder that holds every listed URL. Empty where they are on several hosts."""
    first, last = next(ledger.rows("SELECT coalesce(min(url), ''), coalesce(max(url), '') FROM entries"))
    shared = next((n for n, (one, other) in enumerate(zip(first, last, strict=False)) if one != other), len(first))
    folder = re.match(r"https?://[^?]*/", first[:shared])
    return folder[0] if folder else ""
