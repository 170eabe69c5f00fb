"""The one crawl engine, behind `--live`, `--crawl`, `--moved` and `verify`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from sitecanon.crawl.alternate_sets import AlternateSets
from sitecanon.crawl.coverage import INTERRUPTED
from sitecanon.crawl.error_page import ErrorPage, fetch_error_page
from sitecanon.crawl.facts import MAX_REDIRECTS
from sitecanon.crawl.frontier import Frontier, Scope
from sitecanon.crawl.graph import LinkGraph
from sitecanon.crawl.html_process import HtmlReader
from sitecanon.crawl.page_facts import PageFacts, bytes_to_read, is_html, read_page
from sitecanon.crawl.server import UNDECIDED, Server, describe_failure, describe_refusal
from sitecanon.formats.html import PageTags
from sitecanon.net import NetError, Response
from sitecanon.progress import Progress
from sitecanon.urls.keys import page_key, root_of, url_key

FAILURES_IN_A_ROW = 20
"""A host that fails this often gets no more requests: it is down, or it wants to be left alone."""


@dataclass(frozen=True)
class Plan:
    """What a crawl requests besides its seeds."""

    scope: Scope = field(default_factory=Scope)
    links: bool = False
    """Follow links and redirects within the scope. Then not even a seed is requested against robots.txt."""
    redirects: bool = False
    """Follow redirects to any host that was named."""
    alternates: bool = False
    """Request the pages that heads and headers name as alternates."""
    error_pages: bool = False
    """Request one URL that cannot exist on each origin, to learn its error page."""
    max_pages: int | None = None


class Crawler:
    """Requests seeds, and what the plan leads to from them, and records the responses and links.

    A `page` is an id from the frontier. The client asks the crawler, as an iterator, for the next one to request.
    """

    def __init__(self, server: Server, plan: Plan, progress: Progress) -> None:
        self._server = server
        self._facts = server.facts
        self._plan = plan
        self._progress = progress
        self._frontier = Frontier(plan.scope, plan.max_pages)
        self._graph = LinkGraph()
        self._html = HtmlReader(server.facts.now)
        self._alternate_sets = AlternateSets(server.facts, "page")
        self._error_pages: dict[str, ErrorPage] = {}
        """For the root of each host that is ready for requests."""
        self._parked: dict[str, list[int]] = defaultdict(list)
        """The pages that wait for their host's robots.txt."""
        self._recent_failures: dict[str, list[str]] = defaultdict(list)
        self._refused = Counter[str]()
        self._redirects_before: dict[int, int] = {}
        self._seed_count = 0
        """The first ids are those of the first batch of seeds."""
        self._done = 0
        self._unseen = 0

    def run(self, *batches: Iterable[str]) -> str | None:
        """Crawl from each batch of seeds in turn. Gives the reason why the crawl was cut short, if it was."""
        try:
            for seeds in batches:
                self._add_seeds(seeds)
                self._request_queue()
            cut_short = self._shortfall()
        except KeyboardInterrupt:
            cut_short = INTERRUPTED
        finally:
            self._html.close()
        for root, count in self._refused.items():
            self._facts.record("fetch_failures", url=root, cause="unreachable", reason=describe_refusal(root, count))
        self._progress("Comparing pages", 0, None)
        self._graph.store(self._facts, self._home_pages(), len(self._frontier.urls))
        return cut_short

    @property
    def is_at_limit(self) -> bool:
        """Whether `max_pages` left a URL out."""
        return self._frontier.is_full

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[str, int]:
        """Take the next URL that may be requested from the queue, with its id."""
        frontier = self._frontier
        while frontier.queue:
            page = frontier.queue.popleft()
            root = root_of(frontier.urls[page])
            if root in self._error_pages:
                if self._may_request(page, root):
                    return frontier.spelling(page), page
                self._done += 1
            elif root in self._parked or self._server.client.allows(root):
                self._parked[root].append(page)
            else:
                self._refused[root] += 1
        raise StopIteration

    def _add_seeds(self, seeds: Iterable[str]) -> None:
        for url in seeds:
            if self._frontier.add(url) is None:
                break
        self._seed_count = self._seed_count or len(self._frontier.urls)

    def _is_seed(self, page: int) -> bool:
        return page < self._seed_count

    def _request_queue(self) -> None:
        """Request pages until none is left. New hosts are prepared between rounds, as a handler cannot wait."""
        while self._frontier.queue:
            self._server.client.fetch_each(self, self._record, bytes_to_read)
            while self._parked:
                root, pages = next(iter(self._parked.items()))
                self._error_pages[root] = self._prepare_host(root, self._frontier.urls[pages[0]])
                self._frontier.queue += self._parked.pop(root)

    def _prepare_host(self, root: str, first_url: str) -> ErrorPage:
        """Fetch a host's robots.txt, and its error page if the plan asks for that."""
        folder = self._plan.scope.folder_of(first_url) or root
        if self._server.robots(root) is None or not self._plan.error_pages or not folder.startswith(root):
            return ErrorPage()
        return fetch_error_page(self._server, folder)

    def _may_request(self, page: int, root: str) -> bool:
        """Tell whether to request a page. Records one that robots.txt forbids, or whose host keeps failing."""
        obeys_robots = self._plan.links or (self._plan.alternates and not self._is_seed(page))
        rule = self._server.forbidding(self._frontier.spelling(page), root)
        if rule:
            self._facts.record("forbidden", url=self._frontier.urls[page], rule=str(rule))
            if obeys_robots:
                return False
        if obeys_robots and not self._is_seed(page) and self._server.robots(root) is None:
            self._unseen += 1  # RFC 9309, 2.3.1.4: while robots.txt is unreachable, everything is forbidden.
            return False
        failures = self._recent_failures[root]
        if len(failures) >= FAILURES_IN_A_ROW:
            self._record_failure(page, f"not requested, after {FAILURES_IN_A_ROW} failures in a row ({failures[-1]})")
            return False
        return True

    def _record_failure(self, page: int, reason: str) -> None:
        self._unseen += 1
        self._facts.record("responses", id=page, url=self._frontier.urls[page], is_html=False, failure=reason)

    async def _record(self, page: int, response: Response | NetError) -> None:
        """Record one response, and queue what it leads to."""
        url = self._frontier.urls[page]
        root = root_of(url)
        self._done += 1
        self._progress("Fetching pages", self._done, len(self._frontier.urls))
        if isinstance(response, NetError) or response.status in UNDECIDED:
            self._recent_failures[root].append(describe_failure(response))
            self._record_failure(page, describe_failure(response))
            return
        self._recent_failures[root].clear()
        tags = await self._read_tags(response)
        found = read_page(response, tags, self._alternate_sets, self._facts.now)
        if found.redirect:
            self._follow_redirect(page, found, found.redirect)
        elif response.status == 200:
            if found.row["is_html"] and self._error_pages[root].matches(response, tags.title):
                found.row["soft_404"] = "error_page"
            self._follow_links(page, found)
        self._facts.record("responses", id=page, url=url, **found.row)

    async def _read_tags(self, response: Response) -> PageTags:
        if response.redirect or not is_html(response.headers.get("Content-Type", "")):
            return PageTags()
        with_links = self._plan.links and response.status == 200
        return await self._html.read(response.body, response.url, response.charset, with_links)

    def _follow_redirect(self, page: int, found: PageFacts, target: str) -> None:
        """Queue a redirect's target if the plan asks for it, and add the redirect to the graph."""
        frontier = self._frontier
        key = found.row["redirect"]
        spelling = target.partition("#")[0]
        if not url_key(key):
            return
        if key == frontier.urls[page] and spelling != frontier.spelling(page):
            # The site only respells an escape. That is a redirect to another URL, and no loop.
            key = spelling if spelling != key else f"{key}#"
            found.row["redirect"] = key
        is_in_crawl = self._plan.links and (key in frontier.ids or self._plan.scope.folder_of(key))
        redirects = self._redirects_before.get(page, 0) + 1
        # Twice the limit, so that the chain from a URL in the middle of this one is known to its end too.
        if not (self._plan.redirects or is_in_crawl) or redirects > 2 * MAX_REDIRECTS:
            return
        next_page = frontier.add(spelling, frontier.steps[page], key)
        if next_page is not None:
            self._redirects_before.setdefault(next_page, 0 if self._is_seed(next_page) else redirects)
            self._graph.redirects[page] = next_page

    def _follow_links(self, page: int, found: PageFacts) -> None:
        """Queue a page's links and alternates, as far as the plan asks for them, and add its links to the graph."""
        frontier = self._frontier
        steps = frontier.steps[page] + 1
        if self._plan.links:
            followed = frontier.add_links(found.links, steps)
            self._graph.add(page, followed, self._seeds_among(found.nofollow_links))
        if self._plan.alternates and found.alternates and self._leads_to_alternates(page, found):
            for url in found.alternates:
                key = url_key(page_key(url))
                if key and self._plan.scope.has_host(key):
                    frontier.add(url.partition("#")[0], steps, key)

    def _leads_to_alternates(self, page: int, found: PageFacts) -> bool:
        """Tell whether a page's alternates are to be requested. Without a limit on pages, only a seed's are."""
        is_own_canonical = all(canonical == self._frontier.urls[page] for canonical in found.row["canonicals"])
        return is_own_canonical and not found.row["noindex_by"] and (self._plan.links or self._is_seed(page))

    def _seeds_among(self, links: Sequence[str]) -> set[int]:
        """Find the seeds among links. Whether any other page has an id yet depends on the order of responses."""
        pages = (self._frontier.ids.get(page_key(link)) for link in links)
        return {page for page in pages if page is not None and self._is_seed(page)}

    def _home_pages(self) -> list[int]:
        ids = self._frontier.ids
        return [ids[key] for key in map(page_key, self._plan.scope.homes) if key in ids and self._plan.links]

    def _shortfall(self) -> str | None:
        """Say why a crawl of links has not seen every page, if it has not."""
        frontier = self._frontier
        unseen = self._unseen + self._refused.total()
        if not self._plan.links:
            return None
        if frontier.is_full:
            reason = f"it reached --max-pages {frontier.max_pages}"
        elif frontier.endless:
            reason = f"the links around {frontier.endless} seem endless (a higher --max-pages follows more of them)"
        elif unseen:
            reason = f"{unseen:,} of the URLs could not be checked"
        else:
            return None
        return f"{reason}, so no page is called an orphan"
