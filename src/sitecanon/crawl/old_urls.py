"""The requests of `check --moved`: each old URL is followed to its end."""

from collections.abc import Iterator, Sequence

from sitecanon.crawl.coverage import Coverage
from sitecanon.crawl.crawler import Crawler, Plan
from sitecanon.crawl.facts import Facts
from sitecanon.crawl.listed_urls import expect_entries, host_spans, keep_chosen, seed_urls
from sitecanon.crawl.options import CrawlOptions
from sitecanon.crawl.server import Server
from sitecanon.errors import RuleError
from sitecanon.formats.maps.redirect_map import RedirectMap
from sitecanon.progress import Progress
from sitecanon.urls.keys import page_key, resolved

_EXPECT_UNLISTED_ROWS = """
INSERT INTO expected BY NAME
SELECT old AS url, written, file, line, false AS listed FROM map_rows
WHERE old NOT IN (FROM listed_olds UNION ALL SELECT mapped_as FROM respelled_olds)
"""


def crawl_old_urls(server: Server, maps: Sequence[RedirectMap], options: CrawlOptions, progress: Progress) -> Coverage:
    """Request the old URLs of the sitemaps and of the maps, and follow each one's redirects."""
    facts = server.facts
    listed = expect_entries(server)
    roots = [span.root for span in host_spans(facts)] or _first_allowed_root(server)
    if maps:
        _add_maps(facts, maps, roots)
    chosen = keep_chosen(server, options)
    crawler = Crawler(server, Plan(redirects=True, error_pages=True), progress)
    cut_short = crawler.run(seed_urls(facts, chosen), _new_home_pages(facts))
    return Coverage(
        listed=listed,
        sampled=facts.count("expected WHERE listed"),
        unlisted=facts.count("pages WHERE NOT listed"),
        answered=facts.count("pages WHERE status IS NOT NULL"),
        cut_short=cut_short,
        mode="moved",
        scope=tuple(roots),
    )


def _new_home_pages(facts: Facts) -> Iterator[str]:
    """Give the home page of each host on which an old URL has ended, to compare its text with theirs."""
    roots = "SELECT DISTINCT root_of(url) FROM responses WHERE status = 200 AND text_digest IS NOT NULL ORDER BY ALL"
    yield from (root for (root,) in facts.rows(roots))


def _first_allowed_root(server: Server) -> list[str]:
    return [resolved("/", origin) or origin for origin in server.access.allowed_origins[:1]]


def _add_maps(facts: Facts, maps: Sequence[RedirectMap], roots: Sequence[str]) -> None:
    """Record the maps, and expect their old URLs too where the old sitemap lacks them. The first map's row wins."""
    mapped: set[str] = set()
    for redirect_map in maps:
        if not roots and any(old.startswith("/") for old in redirect_map.old_urls):
            raise RuleError(
                f"The map {redirect_map.path} has paths, and no old URL names their site."
                " Add it, as in --allow-host www.example.com."
            )
        file = facts.add_file(str(redirect_map.path))
        rows, skipped = redirect_map.expand(roots, (old for (old,) in facts.rows("FROM listed_olds")))
        for old, row in rows.items():
            if old not in mapped:
                new = row.new and page_key(row.new)
                facts.record("map_rows", old=old, written=row.old, new=new, file=file, line=row.line)
        mapped.update(rows)
        for line, reason in skipped:
            facts.record("unchecked_map_rules", file=file, line=line, reason=reason)
    facts.execute(_EXPECT_UNLISTED_ROWS)
