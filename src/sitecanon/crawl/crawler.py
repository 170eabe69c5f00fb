"""The one crawl engine, behind `--live`, `--crawl`, `--moved` and `verify`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

import pyarrow as pa

from sitecanon.audit.coverage import INTERRUPTED
from sitecanon.audit.ledger import NOWHERE
from sitecanon.crawl.answers import Reading, bytes_to_read, read_answer, read_tags
from sitecanon.crawl.error_page import ErrorPage, fetch_error_page
from sitecanon.crawl.frontier import Frontier, Scope
from sitecanon.crawl.graph import LinkGraph
from sitecanon.crawl.html_process import HtmlReader
from sitecanon.crawl.server import UNDECIDED, Server, refusal, trouble
from sitecanon.crawl.tables import ANSWERS, MAX_REDIRECTS, AlternateSets, Answer, RowBuffer, derive_tables
from sitecanon.net import NetError, Response
from sitecanon.progress import Progress
from sitecanon.urls.keys import page_key, root_of, url_key

FAILURES_IN_A_ROW = 20
"""A host that fails this often gets no more requests: it is down, or it wants to be left alone."""

ERROR_PAGE = "it is the site's error page"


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
    """Request one address that cannot exist on each origin, to learn its error page."""
    max_pages: int | None = None


class Crawler:
    """Requests seeds, and what the plan leads to from them, into the tables of `tables.py`."""

    def __init__(self, server: Server, plan: Plan, now: datetime, progress: Progress) -> None:
        self._server, self._plan, self._now, self._progress = server, plan, now, progress
        self._frontier, self._graph = Frontier(plan.scope, plan.max_pages), LinkGraph()
        self._html = HtmlReader(now)
        self._answers = RowBuffer(server.ledger, "answers", ANSWERS)
        self._forbidden = RowBuffer(server.ledger, "forbidden", pa.schema({"url": pa.string(), "rule": pa.string()}))
        self._sets = AlternateSets(server.ledger, "page")
        self._error_pages: dict[str, ErrorPage] = {}
        """For each origin that is ready for requests."""
        self._parked: dict[str, list[int]] = defaultdict(list)
        """The pages that wait for their origin's robots.txt."""
        self._failures: dict[str, list[str]] = defaultdict(list)
        self._refused = Counter[str]()
        self._hops: dict[int, int] = {}
        self._seeds = self._done = self._unseen = 0

    def run(self, *batches: Iterable[str]) -> str | None:
        """Crawl from each batch of seeds in turn. Gives the reason why the crawl was cut short, if it was."""
        frontier, ledger, interrupted = self._frontier, self._server.ledger, False
        try:
            for seeds in batches:
                for address in seeds:
                    if frontier.add(address) is None:
                        break
                self._seeds = self._seeds or len(frontier.urls)
                self._drain()
        except KeyboardInterrupt:
            interrupted = True
        finally:
            self._html.close()
        for buffer in (self._answers, self._forbidden, self._sets):
            buffer.flush()
        for origin, count in self._refused.items():
            ledger.report("unreachable", NOWHERE, origin, refusal(origin, count))
        homes = [frontier.ids[key] for home in self._plan.scope.homes if (key := page_key(home)) in frontier.ids]
        self._progress("Comparing pages", 0, None)
        self._graph.store(ledger, homes if self._plan.links else (), len(frontier.urls))
        derive_tables(ledger, self._plan.links)
        return INTERRUPTED if interrupted else self._shortfall()

    @property
    def is_at_limit(self) -> bool:
        """Whether `max_pages` left a URL out."""
        return self._frontier.full

    def _shortfall(self) -> str | None:
        frontier = self._frontier
        if not self._plan.links:
            return None
        if frontier.full:
            reason = f"it reached --max-pages {frontier.max_pages}"
        elif frontier.endless:
            reason = f"the links around {frontier.endless} seem endless (a higher --max-pages follows more of them)"
        elif unseen := self._unseen + self._refused.total():
            reason = f"{unseen:,} of the URLs could not be checked"
        else:
            return None
        return f"{reason}, so no page is called an orphan"

    def _drain(self) -> None:
        """robots.txt is fetched between rounds, because a handler on the client's thread cannot wait for it."""
        while self._frontier.queue:
            self._server.client.fetch_each(self, self._record, bytes_to_read)
            while self._parked:
                origin = next(iter(self._parked))
                self._error_pages[origin] = self._prepare(origin, self._frontier.urls[self._parked[origin][0]])
                self._frontier.queue += self._parked.pop(origin)

    def _prepare(self, origin: str, first_url: str) -> ErrorPage:
        folder = self._plan.scope.folder_of(first_url) or origin
        if self._server.robots(origin) is None or not self._plan.error_pages or not folder.startswith(origin):
            return ErrorPage()
        return fetch_error_page(self._server, folder, self._now)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[str, int]:
        """The next address to request, and its id."""
        frontier = self._frontier
        while frontier.queue:
            page = frontier.queue.popleft()
            url = frontier.urls[page]
            origin = root_of(url)
            if origin in self._error_pages:
                if self._may_request(page, url, origin):
                    return frontier.address(page), page
                self._done += 1
            elif origin in self._parked or self._server.client.allows(origin):
                self._parked[origin].append(page)
            else:
                self._refused[origin] += 1
        raise StopIteration

    def _may_request(self, page: int, url: str, origin: str) -> bool:
        only_if_allowed = self._plan.links or (self._plan.alternates and page >= self._seeds)
        if rule := self._server.forbidding(self._frontier.address(page), origin):
            self._forbidden.append((url, str(rule)))
            if only_if_allowed:
                return False
        if only_if_allowed and page >= self._seeds and self._server.robots(origin) is None:
            self._unseen += 1  # RFC 9309, 2.3.1.4: while robots.txt is unreachable, everything is forbidden.
            return False
        if len(failures := self._failures[origin]) >= FAILURES_IN_A_ROW:
            self._fail(page, f"not requested, after {FAILURES_IN_A_ROW} failures in a row ({failures[-1]})")
            return False
        return True

    def _fail(self, page: int, reason: str) -> None:
        self._unseen += 1
        self._answers.append(Answer(page, self._frontier.urls[page], failure=reason))

    async def _record(self, page: int, response: Response | NetError) -> None:
        url = self._frontier.urls[page]
        origin = root_of(url)
        self._done += 1
        self._progress("Fetching pages", self._done, len(self._frontier.urls))
        if isinstance(response, NetError) or response.status in UNDECIDED:
            self._failures[origin].append(trouble(response))
            self._fail(page, trouble(response))
            return
        self._failures[origin].clear()
        tags = await read_tags(response, self._html, self._plan.links)
        reading = read_answer(page, url, response, tags, self._sets, self._now)
        answer = reading.answer
        if reading.redirect:
            answer = self._follow_redirect(answer, reading.redirect)
        elif answer.status == 200:
            if answer.is_html and self._error_pages[origin].matches(response, reading.tags.title):
                answer = answer._replace(soft_404=ERROR_PAGE)
            self._follow_links(page, reading)
        self._answers.append(answer)

    def _follow_redirect(self, answer: Answer, target: str) -> Answer:
        frontier, plan, page, key = self._frontier, self._plan, answer.id, answer.redirect
        address = target.partition("#")[0]
        if not (key and url_key(key)):
            return answer
        if key == answer.url and address != frontier.address(page):
            # The site only respells an escape. That is a redirect to another address, and no loop.
            answer = answer._replace(redirect=(key := address if address != key else f"{key}#"))
        # Twice the limit, so that the chain from a URL in the middle of this one is known to its end too.
        hops = self._hops.get(page, 0) + 1
        wanted = plan.redirects or (plan.links and (key in frontier.ids or plan.scope.folder_of(key)))
        if (
            wanted
            and hops <= 2 * MAX_REDIRECTS
            and (to := frontier.add(address, frontier.steps[page], key)) is not None
        ):
            self._hops.setdefault(to, hops if to >= self._seeds else 0)
            self._graph.redirects[page] = to
        return answer

    def _follow_links(self, page: int, reading: Reading) -> None:
        frontier, plan, steps = self._frontier, self._plan, self._frontier.steps[page] + 1
        if plan.links:
            followed = frontier.add_links(reading.tags.links, steps)
            self._graph.add(page, followed, self._seeds_among(reading.tags.nofollow_links))
        if plan.alternates and reading.alternates and self._leads_to_alternates(page, reading.answer):
            for address in reading.alternates:
                if (key := url_key(page_key(address))) and plan.scope.has_host(key):
                    frontier.add(address.partition("#")[0], steps, key)

    def _leads_to_alternates(self, page: int, answer: Answer) -> bool:
        """Without a limit on pages, only seeds do."""
        own_canonical = all(canonical == answer.url for canonical in answer.canonicals or ())
        return own_canonical and not answer.noindex_by and (self._plan.links or page < self._seeds)

    def _seeds_among(self, links: Sequence[str]) -> set[int]:
        """Only seeds are known from the start, so only for them does the result not depend on the order of answers."""
        pages = (self._frontier.ids.get(page_key(link)) for link in links)
        return {page for page in pages if page is not None and page < self._seeds}
