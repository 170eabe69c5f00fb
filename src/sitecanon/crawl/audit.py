"""The steps of `check --live`, `--crawl` and `--moved`, once the sitemaps are read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sitecanon.audit.coverage import Coverage, Mode
from sitecanon.audit.discovery import Sitemap
from sitecanon.audit.ledger import NOWHERE, Ledger
from sitecanon.crawl.crawler import Crawler, Plan
from sitecanon.crawl.declarations import confirm_allowed, confirm_declared
from sitecanon.crawl.frontier import MAX_PAGES, Scope
from sitecanon.crawl.link_findings import find_link_faults
from sitecanon.crawl.moves import add_map, find_move_faults
from sitecanon.crawl.options import AuditOptions
from sitecanon.crawl.page_findings import add_page_alternates, find_page_faults
from sitecanon.crawl.server import Server
from sitecanon.crawl.tables import create_tables
from sitecanon.formats.redirect_map import RedirectMap
from sitecanon.progress import Progress
from sitecanon.urls.keys import folder_of, page_key, root_of, url_key

# Where the user named a folder of a host, only the host's entries in that folder count.
_EXPECTED = r"""
INSERT INTO expected BY NAME
WITH own AS (
    SELECT regexp_replace(split_part(url, '#', 1), '^(https?://)[^/]*@', '\1') AS page,
        coalesce(written, url) AS spelling, file, line, link_set FROM entries
    WHERE absolute AND (
        split_part(url, '/', 3) NOT IN (SELECT split_part(unnest($folders::VARCHAR[]), '/', 3))
        OR len(list_filter($folders::VARCHAR[], lambda folder:
               starts_with(split_part(url, '://', 2) || '/', split_part(folder, '://', 2)))) > 0))
SELECT DISTINCT ON (page) page AS url, spelling AS written, file, line, true AS listed,
    200 AS status, page AS canonical, link_set
FROM own ORDER BY page, link_set IS NULL, file, line
"""
_KEEP_SAMPLE = "DELETE FROM expected WHERE url NOT IN (SELECT url FROM expected ORDER BY md5(? || url) LIMIT ?)"
_SEEDS = "SELECT split_part(written, '#', 1) FROM expected ORDER BY file, line, url LIMIT ? OFFSET ?"
_SPANS = "SELECT regexp_extract(url, '^.*?//.*?/') AS origin, min(url), max(url) FROM expected GROUP BY 1 ORDER BY 1"
_HOME_FAULT = """
SELECT final_url, coalesce(final_status, if(final_url IS NULL, status, NULL)), rule, failure, noindex_by
FROM pages FULL JOIN forbidden USING (url) LEFT JOIN redirects USING (url) WHERE url = ?
"""


@dataclass(frozen=True)
class Audit:
    """One check of a running site."""

    server: Server
    options: AuditOptions
    now: datetime
    progress: Progress

    def run(self, sitemaps: Sequence[Sitemap], redirect_map: RedirectMap | None) -> Coverage | None:
        """None where no page was to be requested."""
        if self.options.moved:
            return self._moves(redirect_map)
        coverage = self._pages(sitemaps) if self.options.requests_pages else None
        places = {s.address: (s.number, None) for s in sitemaps if s.address}
        declared = (url for url in self.server.all_declared() if url_key(url) not in places)
        confirm_allowed(self.server, {**dict.fromkeys(declared, NOWHERE), **places})
        return coverage

    def _pages(self, sitemaps: Sequence[Sitemap]) -> Coverage:
        """Check the listed pages, and in a crawl also all that their links lead to."""
        server, ledger, crawl = self.server, self.server.ledger, self.options.crawl
        listed, scope, chosen = self._expect_entries(), self._scope(sitemaps), self._draw_sample()
        self._confirm_declared(sitemaps)
        ledger.severities["canonical-missing"] = "warning"  # It is optional. Only rules can promise one.
        limit = (self.options.max_pages or MAX_PAGES) if crawl else None
        plan = Plan(scope, links=crawl, alternates=crawl or chosen == listed, error_pages=True, max_pages=limit)
        homes = scope.homes if crawl else ()
        # Where the listed pages alone would pass the limit, half of it is kept for what their links lead to.
        first = limit // 2 if limit and chosen > limit else chosen
        crawler = Crawler(server, plan, self.now, self.progress)
        cut_short = crawler.run(self._seeds(first, 0, homes), self._seeds(chosen - first, first))
        find_page_faults(ledger)
        add_page_alternates(ledger)
        if crawl:
            if crawler.is_at_limit and not self.options.max_pages:
                ledger.report("crawl-incomplete", NOWHERE, next(iter(homes), ""), f"{MAX_PAGES:,}")
            if chosen < listed and not cut_short:
                cut_short = "it started from a sample, so no page is called an orphan"
            find_link_faults(ledger, scope, complete=not cut_short)
            for home in homes if not listed else ():
                _confirm_home(ledger, home)
        if cut_short:
            (chosen,) = next(ledger.rows("SELECT count(*) FROM expected SEMI JOIN pages USING (url)"))
        return _coverage(ledger, "crawl" if crawl else "live", scope.folders, listed, chosen, cut_short)

    def _moves(self, redirect_map: RedirectMap | None) -> Coverage:
        """Follow each old URL to its end."""
        ledger = self.server.ledger
        listed = self._expect_entries()
        origins = [origin for origin, _, _ in ledger.rows(_SPANS)]
        add_map(ledger, redirect_map, origins)
        total = self._draw_sample()
        crawler = Crawler(self.server, Plan(redirects=True, error_pages=True), self.now, self.progress)
        cut_short = crawler.run(self._seeds(total, 0))
        find_move_faults(ledger)
        (chosen,) = next(ledger.rows("SELECT count(*) FROM expected WHERE listed"))
        return _coverage(ledger, "moved", origins, listed, chosen, cut_short)

    def _expect_entries(self) -> int:
        create_tables(self.server.ledger)
        self.server.ledger.database.execute(_EXPECTED, {"folders": list(self.server.sites.values())})
        return self._expected()

    def _draw_sample(self) -> int:
        if self.options.sample:
            self.server.ledger.database.execute(_KEEP_SAMPLE, [f"{self.options.seed}:", self.options.sample])
        return self._expected()

    def _expected(self) -> int:
        return int(next(self.server.ledger.rows("SELECT count(*) FROM expected"))[0])

    def _seeds(self, count: int, offset: int, homes: Sequence[str] = ()) -> Iterator[str]:
        yield from homes
        yield from (address for (address,) in self.server.ledger.rows(_SEEDS, count, offset))

    def _scope(self, sitemaps: Sequence[Sitemap]) -> Scope:
        """The sites that the user named. On another host with listed pages, the folder that holds them."""
        server = self.server
        spans = list(server.ledger.rows(_SPANS))
        # The address of a staging server stands for the public site that its sitemaps list.
        sites = {home: folder for home, folder in server.sites.items() if server.public_address(home) or not spans}
        named = {folder.split("/")[2] for folder in sites.values()}
        given = [folder_of(sitemap.address) for sitemap in sitemaps if sitemap.address and not sitemap.named_at]
        for origin, first, last in spans:
            if origin.split("/")[2] not in named and server.client.allows(origin):
                common = folder_of(first)
                while not last.startswith(common):
                    common = folder_of(common[:-1])
                # A folder is the site where it holds the sitemap, or is itself listed.
                folders = [folder for folder in given if common.startswith(folder)] or [common] * (common == first)
                folder = min(folders, key=len, default=origin)
                sites[folder] = folder
                named.add(origin.split("/")[2])
        homes = list(sites)
        return Scope(homes, [*sites.values(), *(root for root in server.roots if root.split("/")[2] not in named)])

    def _confirm_declared(self, sitemaps: Sequence[Sitemap]) -> None:
        server = self.server
        given = (sitemap for sitemap in sitemaps if not sitemap.named_at and not sitemap.vouched_by)
        for origin, address in dict.fromkeys((sitemap.first_origin, sitemap.address) for sitemap in given):
            if origin and server.client.allows(origin):
                confirm_declared(server, origin, address)
        for sitemap in sitemaps:
            if sitemap.address and server.client.allows(sitemap.address):
                server.robots(root_of(sitemap.address))


def _confirm_home(ledger: Ledger, home: str) -> None:
    """Without a sitemap the whole crawl hangs on the home page, so one that cannot be indexed must not pass."""
    for final_url, status, rule, failure, noindex_by in ledger.rows(_HOME_FAULT, page_key(home)):
        if rule:
            ledger.report("blocked-by-robots", NOWHERE, home, rule)
        elif status is None and not failure:
            ledger.report("unreachable", NOWHERE, home, f"the home page redirects to {final_url}. Name that address")
        elif status and status >= 400:
            ledger.report("url-status", NOWHERE, home, f"{status}, and should answer 200")
        elif noindex_by:
            ledger.report("url-noindex", NOWHERE, home, noindex_by)


def _coverage(
    ledger: Ledger, mode: Mode, scope: Sequence[str], listed: int, chosen: int, cut_short: str | None
) -> Coverage:
    unlisted, answered = next(ledger.rows("SELECT count(*) FILTER (NOT listed), count(status) FROM pages"))
    return Coverage(listed, chosen, unlisted, answered, cut_short=cut_short, mode=mode, scope=tuple(scope))
