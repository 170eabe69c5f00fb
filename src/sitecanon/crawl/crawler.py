"""The one crawl engine, behind `--live`, `--crawl`, `--moved` and `verify`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from sitecanon.crawl.canonical_trail import CanonicalTrail
from sitecanon.crawl.closure import SiteWideNoindex
from sitecanon.crawl.coverage import INTERRUPTED
from sitecanon.crawl.error_page import ErrorPage
from sitecanon.crawl.facts import MAX_REDIRECTS
from sitecanon.crawl.frontier import Frontier, Scope
from sitecanon.crawl.graph import LinkGraph
from sitecanon.crawl.page_facts import PageFacts, bytes_to_read
from sitecanon.crawl.page_reader import PageReader
from sitecanon.crawl.server import SEND_CREDENTIALS, Failure, Server, describe_failure, describe_refusal
from sitecanon.crawl.streaks import FailureStreaks
from sitecanon.net import NetError, Response
from sitecanon.progress import Progress
from sitecanon.urls.keys import page_key, root_of, url_key

_UNAUTHORIZED = Failure(f"the server answers 401. {SEND_CREDENTIALS}, or leave the page out with --exclude")


@dataclass(frozen=True)
class Plan:
    """What a crawl requests besides its seeds."""

    scope: Scope = field(default_factory=Scope)
    links: bool = False
    """Follow links and redirects within the scope. Then not even a seed is requested against robots.txt."""
    link_texts: bool = False
    """Record the text of those links too."""
    redirects: bool = False
    """Follow redirects to any host that was named."""
    targets: bool = False
    """Request the URLs that pages name as their canonicals and alternates, on the hosts of the scope."""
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
        self._frontier = Frontier(plan.scope, plan.max_pages, server.access.exclusions)
        self._graph = LinkGraph()
        self._reader = PageReader(server, plan.links, plan.link_texts)
        self._trail = CanonicalTrail(self._frontier)
        self._noindex = SiteWideNoindex(plan.scope)
        self._streaks = FailureStreaks()
        self._error_pages: dict[str, ErrorPage] = {}
        """For the root of each host that is ready for requests."""
        self._parked: dict[str, list[int]] = defaultdict(list)
        """The pages that wait for their host's robots.txt."""
        self._refused = Counter[str]()
        self._redirects_before: dict[int, int] = {}
        self._seed_count = 0
        """The first ids are those of the first batch of seeds."""
        self._done = 0
        self._unseen = 0

    def run(self, *batches: Iterable[str]) -> str | None:
        """Crawl from each batch of URLs in turn. Gives the reason why the crawl was cut short, if it was.

        A batch is read only once those before it are done, so a generator may look at their responses.
        """
        try:
            with self._reader:
                for urls in batches:
                    self._request(urls)
                self._request(self._noindex.homes_to_request())
            cut_short = self._shortfall()
        except KeyboardInterrupt:  # What was seen is still reported. A second Ctrl-C is not caught, and skips that.
            cut_short = INTERRUPTED
        self._noindex.record(self._facts)
        for root, count in self._refused.items():
            self._facts.record("fetch_failures", url=root, cause="unreachable", reason=describe_refusal(root, count))
        self._progress("Comparing pages", 0, None)
        self._graph.store(self._facts, self._home_pages(), len(self._frontier.urls))
        return cut_short

    @property
    def is_at_limit(self) -> bool:
        """Whether `max_pages` left a URL out."""
        return self._frontier.is_full

    @property
    def has_excluded(self) -> bool:
        """Whether `--exclude` left out a URL that the crawl met."""
        return self._frontier.has_excluded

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

    def _is_seed(self, page: int) -> bool:
        return page < self._seed_count

    def _request(self, urls: Iterable[str]) -> None:
        """Request URLs and what they lead to. New hosts are prepared between rounds, as a handler cannot wait."""
        for url in urls:
            if self._frontier.add(url) is None and self._frontier.is_full:
                break
        self._seed_count = self._seed_count or len(self._frontier.urls)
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
        return self._reader.fetch_error_page(folder)

    def _may_request(self, page: int, root: str) -> bool:
        """Tell whether to request a page. Records one that robots.txt forbids, or whose host keeps failing."""
        obeys_robots = self._plan.links or (self._plan.targets and not self._is_seed(page))
        rule = self._server.forbidding(self._frontier.spelling(page), root)
        if rule:
            self._facts.record(
                "forbidden", id=page, url=self._frontier.urls[page], rule=str(rule), pattern=rule.pattern
            )
            if obeys_robots:
                return False
        if obeys_robots and not self._is_seed(page) and self._server.robots(root) is None:
            self._unseen += 1  # RFC 9309, 2.3.1.4: while robots.txt is unreachable, everything is forbidden.
            return False
        failure = self._streaks.reason_to_skip(root)
        if failure:
            self._record_failure(page, failure)
        return not failure

    def _record_failure(self, page: int, failure: Failure) -> None:
        self._unseen += 1
        url = self._frontier.urls[page]
        self._facts.record(
            "responses", id=page, url=url, is_html=False, failure=failure.reason, firewall=failure.firewall
        )

    async def _record(self, page: int, response: Response | NetError) -> None:
        """Record one response, and queue what it leads to."""
        url = self._frontier.urls[page]
        found = await self._read(root_of(url), response)
        self._done += 1
        self._progress("Fetching pages", self._done, len(self._frontier.urls))
        if isinstance(found, Failure):
            self._record_failure(page, found)
            return
        if found.redirect:
            self._follow_redirect(page, found, found.redirect)
        elif found.row["status"] == 200:
            if found.row["is_html"]:
                self._noindex.add_page(url, found.row)
            self._follow_links(page, found)
            self._follow_targets(page, found)
        self._facts.record("responses", id=page, url=url, **found.row)

    async def _read(self, root: str, response: Response | NetError) -> PageFacts | Failure:
        """Give a response's facts, or why it says nothing of the page."""
        failure = self._streaks.note(root, response)
        if failure or isinstance(response, NetError):
            return describe_failure(response)
        if response.status == 401:
            return _UNAUTHORIZED
        try:
            return await self._reader.read(response, self._error_pages[root])
        except NetError as error:
            return describe_failure(error)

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
        if self._plan.targets:
            self._trail.add_redirect(page, spelling, key)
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
        """Queue a page's links if the plan asks for them, and add them to the graph."""
        if not self._plan.links or page in self._frontier.http_twins:
            return
        if self._is_nofollow(page, found):
            followed = set()
            unfollowed = list(map(page_key, found.links + found.nofollow_links))
        else:
            followed = self._frontier.add_links(found.links, self._frontier.steps[page] + 1)
            unfollowed = list(map(page_key, found.nofollow_links))
        self._graph.add(page, followed, self._seeds_among(unfollowed))
        if unfollowed:
            self._facts.record("unfollowed_links", url=self._frontier.urls[page], targets=unfollowed)
        if found.link_texts:
            self._record_link_texts(page, found.link_texts)

    def _record_link_texts(self, page: int, link_texts: dict[str, str]) -> None:
        ids = self._frontier.ids
        texts: dict[int, str] = {}
        for link, text in link_texts.items():
            target = ids[link] if link in ids else ids.get(page_key(link))
            if text and target is not None:
                texts.setdefault(target, text)
        self._facts.record("link_texts", source=page, targets=list(texts), texts="\n".join(texts.values()))

    def _is_nofollow(self, page: int, found: PageFacts) -> bool:
        carriers = set(found.row["nofollow_in"])
        if self._server.access.staging:
            carriers -= self._noindex.nofollow_carriers(self._frontier.urls[page])
        return bool(carriers)

    def _follow_targets(self, page: int, found: PageFacts) -> None:
        """Queue a page's canonicals and alternates. Without a limit on pages, only a seed's alternates are queued."""
        if not self._plan.targets or (found.row["noindex_in"] and not self._server.access.staging):
            return
        for canonical, key in zip(found.canonicals, found.row["canonicals"], strict=True):
            self._trail.add_canonical(page, canonical, key)
        if self._plan.links or self._is_seed(page):
            for url in found.alternates:
                self._frontier.add_target(url, self._frontier.steps[page] + 1, page_key(url))

    def _seeds_among(self, keys: Sequence[str]) -> set[int]:
        """Find the seeds among URLs. Whether any other page has an id yet depends on the order of responses."""
        pages = map(self._frontier.ids.get, keys)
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
