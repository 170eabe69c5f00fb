"""The listed URLs that a crawl starts from, and what their being listed promises."""

from collections.abc import Iterator
from typing import NamedTuple

from sitecanon.crawl.facts import Facts
from sitecanon.crawl.frontier import Scope
from sitecanon.crawl.options import CrawlOptions
from sitecanon.crawl.server import Server
from sitecanon.errors import RuleError

# Where the user named a folder of a host, only the host's entries in that folder count.
_EXPECT_ENTRIES = r"""
INSERT INTO expected BY NAME
WITH wanted AS (
    SELECT regexp_replace(without_fragment(url), '^(https?://)[^/]*@', '\1') AS page,
        coalesce(written, url) AS spelling, file, line, link_set FROM entries
    WHERE absolute AND (
        host_of(url) NOT IN (SELECT host_of(unnest($folders::VARCHAR[])))
        OR len(list_filter($folders::VARCHAR[], lambda folder:
               starts_with(split_part(url, '://', 2) || '/', split_part(folder, '://', 2)))) > 0))
SELECT DISTINCT ON (page) page AS url, spelling AS written, file, line, true AS listed,
    200 AS status, page AS canonical, link_set
FROM wanted ORDER BY page, link_set IS NULL, file, line
"""
_KEEP_SAMPLE = "DELETE FROM expected WHERE url NOT IN (SELECT url FROM expected ORDER BY md5(? || url) LIMIT ?)"
_SEEDS = "SELECT without_fragment(written) FROM expected ORDER BY file, line, url LIMIT ? OFFSET ?"
_UNLISTED_ALTERNATES = """
SELECT DISTINCT href FROM (FROM alternates SEMI JOIN expected USING (link_set) WHERE absolute)
ANTI JOIN entries ON url = href ORDER BY href
"""
_SPANS = "SELECT regexp_extract(url, '^.*?//.*?/'), min(url), max(url) FROM expected GROUP BY 1 ORDER BY 1"


class HostSpan(NamedTuple):
    """The root of a host, and its first and last expected URLs in alphabetical order."""

    root: str
    first: str
    last: str


def expect_entries(server: Server) -> int:
    """Expect each listed URL to answer 200 as its own canonical, and count them."""
    server.facts.execute(_EXPECT_ENTRIES, {"folders": list(server.sites.values())})
    return server.facts.count("expected")


def keep_chosen(server: Server, options: CrawlOptions) -> int:
    """Drop the expected URLs that are excluded or outside the sample, and count those that remain."""
    facts = server.facts
    if server.access.exclude and facts.count("expected"):
        facts.execute("DELETE FROM expected WHERE is_excluded(url)")
        if not facts.count("expected"):
            raise RuleError("--exclude matches every listed URL, which leaves nothing to check. Narrow the patterns.")
    if options.sample:
        facts.execute(_KEEP_SAMPLE, [f"{options.seed}:", options.sample])
    return facts.count("expected")


def seed_urls(facts: Facts, count: int, offset: int = 0) -> Iterator[str]:
    """Give `count` of the expected URLs, in the order and the spelling of their files."""
    yield from (url for (url,) in facts.rows(_SEEDS, [count, offset]))


def unlisted_alternates(facts: Facts, scope: Scope) -> Iterator[str]:
    """Give the alternates of the expected entries that are on the scope's hosts, and have no entry of their own."""
    yield from (url.partition("#")[0] for (url,) in facts.rows(_UNLISTED_ALTERNATES) if scope.has_host(url))


def host_spans(facts: Facts) -> list[HostSpan]:
    return [HostSpan(*row) for row in facts.rows(_SPANS)]
