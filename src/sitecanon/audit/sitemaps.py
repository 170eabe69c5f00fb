"""`check`: gather the facts about any sitemaps and their pages, and report on them."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sitecanon.audit.report.files import ReportFiles
from sitecanon.audit.report.report import Report
from sitecanon.audit.report.reporter import Reporter
from sitecanon.crawl.access import CONCURRENCY, RATE, TIMEOUT, Access
from sitecanon.crawl.coverage import Coverage
from sitecanon.crawl.discovery import Discovery, Sitemap, Target, as_target
from sitecanon.crawl.facts import open_facts
from sitecanon.crawl.options import CrawlOptions
from sitecanon.errors import RuleError
from sitecanon.formats.maps.reading import is_map, read_map
from sitecanon.formats.maps.redirect_map import RedirectMap
from sitecanon.progress import Progress, quiet
from sitecanon.scratch import Scratch
from sitecanon.urls.keys import resolved

if TYPE_CHECKING:
    from sitecanon.crawl.server import Server


def check_sitemaps(
    *targets: str | os.PathLike[str],
    live: bool = False,
    crawl: bool = False,
    max_pages: int | None = None,
    moved: bool = False,
    map: str | os.PathLike[str] | None = None,
    sample: int | None = None,
    seed: int = 0,
    exclude: Sequence[str] = (),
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
    options = CrawlOptions(
        live, crawl, moved, sample, seed, max_pages, Path(map) if map else None, link_texts=bool(html)
    )
    if pages_csv and not options.requests_pages:
        raise RuleError("--pages-csv lists the pages that were requested, so it needs --live, --crawl or --moved.")
    if render and not options.requests_pages:
        raise RuleError("--render runs the scripts of the pages that are requested. Add --live, --crawl or --moved.")
    named = [as_target(target) for target in targets]
    named_urls = [target for target in named if isinstance(target, str)]
    named_maps = [target for target in named if moved and isinstance(target, Path) and is_map(target)]
    named_sitemaps = [target for target in named if target not in named_maps]
    maps = _read_maps([options.map, *named_maps], has_sitemaps=bool(named_sitemaps))
    access = Access(
        via,
        allow_hosts,
        headers,
        timeout,
        rate,
        concurrency,
        map_origins=[origin for redirect_map in maps for origin in redirect_map.origins],
        via_host=via_host,
        exclude=[exclude] if isinstance(exclude, str) else exclude,
        staging=staging,
        render=render,
    )
    reporter = Reporter(ignore, max_findings, ReportFiles(html, csv, pages_csv), baseline)
    scratch = Scratch(memory, threads, Path(temp) if temp else None).checked()

    with ExitStack() as stack:
        moment = (now or datetime.now(UTC)).astimezone(UTC)
        facts = stack.enter_context(open_facts(scratch, moment, staging, access.exclusions.screen))
        server = None
        if named_urls or options.requests_pages:
            from sitecanon.crawl.server import connect  # Only now, because aiohttp is slow to import.

            server = stack.enter_context(connect(named_urls, access, facts))
        discovery = Discovery(facts, server, threads, progress, with_media=live or crawl)
        sitemaps = discovery.read(named_sitemaps, optional=crawl)
        if server:
            reporter.identify_sites(facts, list(filter(server.public_url, server.sites.values())), server.named_roots)
        else:
            reporter.identify_sites(facts, [])
        coverage = _request_pages(server, sitemaps, maps, options, progress) if server else None
        progress("Comparing entries", 0, None)
        subjects = [_shown(target) for target in named]
        return reporter.report(facts, coverage, files=len(sitemaps), urls=facts.count("entries"), subjects=subjects)


def _read_maps(files: Sequence[Path | None], has_sitemaps: bool) -> list[RedirectMap]:
    """Read each map once. Raises RuleError if neither they nor a sitemap could name an old URL."""
    distinct = {file.resolve(): file for file in files if file}
    maps = [read_map(file) for file in distinct.values()]
    if not (has_sitemaps or any(redirect_map.old_urls for redirect_map in maps)):
        file = maps[0].path
        raise RuleError(f"{file} has no rule for a single URL. Name the old sitemap in its place, with --map {file}.")
    return maps


def _request_pages(
    server: "Server",
    sitemaps: Sequence[Sitemap],
    maps: Sequence[RedirectMap],
    options: CrawlOptions,
    progress: Progress,
) -> Coverage | None:
    """Request the pages that the options ask for. None where they ask for none."""
    from sitecanon.crawl.conditions import with_conditions
    from sitecanon.crawl.old_urls import crawl_old_urls
    from sitecanon.crawl.site_crawl import crawl_site, record_sitemaps_forbidden_so_far

    if options.moved:
        return with_conditions(crawl_old_urls(server, maps, options, progress), server)
    coverage = crawl_site(server, sitemaps, options, progress) if options.requests_pages else None
    record_sitemaps_forbidden_so_far(server, sitemaps)
    return coverage and with_conditions(coverage, server)


def _shown(target: Target) -> str:
    """Name a target without its password or query."""
    return str(target) if isinstance(target, Path) else (resolved(target, target) or "").partition("?")[0]
