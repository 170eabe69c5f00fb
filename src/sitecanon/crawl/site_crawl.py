"""The requests of `check --live` and `--crawl`, once the sitemaps are read."""

from collections.abc import Sequence
from itertools import chain

from sitecanon.crawl.coverage import INTERRUPTED, Coverage
from sitecanon.crawl.crawler import Crawler, Plan
from sitecanon.crawl.declarations import record_forbidden_sitemaps, record_if_undeclared
from sitecanon.crawl.discovery import Sitemap
from sitecanon.crawl.facts import Facts
from sitecanon.crawl.frontier import MAX_PAGES, Scope
from sitecanon.crawl.listed_urls import (
    HostSpan,
    expect_entries,
    host_spans,
    keep_chosen,
    seed_urls,
    unlisted_alternates,
)
from sitecanon.crawl.media import MediaFetcher
from sitecanon.crawl.options import CrawlOptions
from sitecanon.crawl.server import Server
from sitecanon.progress import Progress
from sitecanon.urls.keys import folder_of, page_key, root_of, url_key


def crawl_site(server: Server, sitemaps: Sequence[Sitemap], options: CrawlOptions, progress: Progress) -> Coverage:
    """Request the listed pages and, for `--crawl`, all that their links lead to."""
    facts = server.facts
    listed = expect_entries(server)
    scope = _scope(server, sitemaps)
    chosen = keep_chosen(server, options)
    _fetch_robots(server, sitemaps)
    if options.crawl:
        is_sample = options.sample == chosen < listed
        cut_short = _crawl_links(server, scope, options, chosen, is_sample, progress)
    else:
        crawler = Crawler(server, Plan(scope, targets=True, error_pages=True), progress)
        cut_short = crawler.run(seed_urls(facts, chosen), unlisted_alternates(facts, scope))
    try:
        if cut_short != INTERRUPTED:
            MediaFetcher(server, scope, progress).run()
    except KeyboardInterrupt:
        cut_short = INTERRUPTED
    return Coverage(
        listed=listed,
        sampled=facts.count("expected SEMI JOIN pages USING (url)") if cut_short else chosen,
        unlisted=facts.count("pages ANTI JOIN expected USING (url)"),
        answered=facts.count("pages WHERE status IS NOT NULL"),
        cut_short=cut_short,
        mode="crawl" if options.crawl else "live",
        scope=tuple(scope.folders),
    )


def record_sitemaps_forbidden_so_far(server: Server, sitemaps: Sequence[Sitemap]) -> None:
    """Record the sitemaps, read or only declared, that the robots.txt files fetched so far forbid."""
    files: dict[str, int | None] = {sitemap.public_url: sitemap.file for sitemap in sitemaps if sitemap.public_url}
    unread = (url for url in server.all_declared_sitemaps() if url_key(url) not in files)
    record_forbidden_sitemaps(server, dict.fromkeys(unread) | files)


def _crawl_links(
    server: Server, scope: Scope, options: CrawlOptions, seeds: int, is_sample: bool, progress: Progress
) -> str | None:
    """Crawl from the home pages and the expected URLs. Gives the reason why the crawl was cut short, if it was."""
    facts = server.facts
    limit = options.max_pages or MAX_PAGES
    plan = Plan(scope, links=True, link_texts=options.link_texts, targets=True, error_pages=True, max_pages=limit)
    crawler = Crawler(server, plan, progress)
    # Where the listed pages alone would pass the limit, half of it is kept for what their links lead to.
    first_seeds = limit // 2 if seeds > limit else seeds
    first_batch = chain(scope.homes, seed_urls(facts, first_seeds))
    second_batch = seed_urls(facts, seeds - first_seeds, offset=first_seeds)
    cut_short = crawler.run(first_batch, second_batch, unlisted_alternates(facts, scope))
    if is_sample and not cut_short:
        cut_short = "it started from a sample, so no page is called an orphan"
    _record_scope(facts, scope)
    facts.record(
        "link_crawl",
        is_complete=not cut_short and not crawler.has_excluded,
        default_limit=MAX_PAGES if crawler.is_at_limit and not options.max_pages else None,
        first_home=next(iter(scope.homes), ""),
    )
    return cut_short


def _record_scope(facts: Facts, scope: Scope) -> None:
    for folder in scope.folders:
        facts.record("folders", folder=folder)
    for home in scope.homes:
        facts.record("homes", url=page_key(home), written=home)


def _scope(server: Server, sitemaps: Sequence[Sitemap]) -> Scope:
    """Choose where the crawl may go: the sites that the user named, and the listed pages' folder on each other host."""
    spans = host_spans(server.facts)
    # A staging server's URL stands for the public site that its sitemaps list.
    sites = {home: folder for home, folder in server.sites.items() if server.public_url(home) or not spans}
    covered_hosts = set(map(_host, sites.values()))
    given_folders = [folder_of(each.public_url) for each in sitemaps if each.public_url and not each.named_at]
    for span in spans:
        if _host(span.root) not in covered_hosts and server.client.allows(span.root):
            folder = _site_folder(span, given_folders)
            sites[folder] = folder
            covered_hosts.add(_host(span.root))
    other_roots = (root for root in server.named_roots if _host(root) not in covered_hosts)
    return Scope(homes=list(sites), folders=[*sites.values(), *other_roots])


def _site_folder(span: HostSpan, sitemap_folders: Sequence[str]) -> str:
    """Find the folder that is the site on one host: one that holds a sitemap or is itself listed, or else the root."""
    common = folder_of(span.first)
    while not span.last.startswith(common):
        common = folder_of(common[:-1])
    holding_all = [folder for folder in sitemap_folders if common.startswith(folder)]
    if holding_all:
        return min(holding_all, key=len)
    return common if common == span.first else span.root


def _host(key: str) -> str:
    return key.split("/")[2]


def _fetch_robots(server: Server, sitemaps: Sequence[Sitemap]) -> None:
    """Fetch the robots.txt of the sitemaps' hosts, and record the named sitemaps that they do not declare."""
    given = (sitemap for sitemap in sitemaps if not sitemap.named_at and not sitemap.declared_by)
    for root, url in dict.fromkeys((sitemap.first_root, sitemap.public_url) for sitemap in given):
        if root and server.client.allows(root):
            record_if_undeclared(server, root, url)
    for sitemap in sitemaps:
        if sitemap.public_url and server.client.allows(sitemap.public_url):
            server.robots(root_of(sitemap.public_url))
