"""The requests of `check --moved`: each old URL is followed to its end."""

from collections.abc import Iterator, Sequence

from sitecanon.crawl.coverage import Coverage
from sitecanon.crawl.crawler import Crawler, Plan
from sitecanon.crawl.facts import Facts
from sitecanon.crawl.listed_urls import expect_entries, host_spans, keep_chosen, seed_urls
from sitecanon.crawl.options import CrawlOptions
from sitecanon.crawl.server import Server
from sitecanon.formats.redirect_map import RedirectMap
from sitecanon.progress import Progress
from sitecanon.urls.keys import page_key

_EXPECT_UNLISTED_ROWS = """
INSERT INTO expected BY NAME
SELECT old AS url, written, ? AS file, line, false AS listed FROM map_rows
WHERE old NOT IN (FROM listed_olds UNION ALL SELECT mapped_as FROM respelled_olds)
"""


def crawl_old_urls(
    server: Server, redirect_map: RedirectMap | None, options: CrawlOptions, progress: Progress
) -> Coverage:
    """Request the old URLs of the sitemaps and of the map, and follow each one's redirects."""
    facts = server.facts
    listed = expect_entries(server)
    roots = [span.root for span in host_spans(facts)]
    if redirect_map:
        _add_map(facts, redirect_map, roots)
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


def _add_map(facts: Facts, redirect_map: RedirectMap, roots: Sequence[str]) -> None:
    """Record the map, and expect its old URLs too where the old sitemap lacks them."""
    for old, row in redirect_map.by_old_url(list(roots)).items():
        facts.record("map_rows", old=old, written=row.old, new=row.new and page_key(row.new), line=row.line)
    facts.execute(_EXPECT_UNLISTED_ROWS, [facts.add_file(str(redirect_map.path))])
