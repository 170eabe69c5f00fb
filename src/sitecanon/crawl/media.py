"""Requesting the images and video thumbnails that sitemaps give for the pages of a crawl."""

from collections import deque
from typing import NamedTuple, Self

from sitecanon.crawl.facts import MAX_REDIRECTS
from sitecanon.crawl.frontier import Scope
from sitecanon.crawl.server import Server, describe_failure
from sitecanon.crawl.streaks import FailureStreaks
from sitecanon.net import NetError, Response
from sitecanon.progress import Progress
from sitecanon.urls.keys import page_key, root_of, url_key

_OF_ANSWERED_PAGES = """
SELECT DISTINCT media.url FROM media SEMI JOIN (FROM responses WHERE status = 200) AS pages ON pages.url = page
ORDER BY media.url
"""


class _Hop(NamedTuple):
    """One request on the way from the URL that a sitemap gives."""

    listed_url: str
    url: str
    redirects: int = 0


class MediaFetcher:
    """Fills `media_faults`. The client asks it, as an iterator, for the next URL to request."""

    def __init__(self, server: Server, scope: Scope, progress: Progress) -> None:
        self._server = server
        self._scope = scope
        self._progress = progress
        self._listed = (_Hop(url, url) for (url,) in server.facts.rows(_OF_ANSWERED_PAGES))
        self._redirected = deque[_Hop]()
        self._streaks = FailureStreaks()
        self._done = 0

    def run(self) -> None:
        self._server.client.fetch_each(self, self._record, first_bytes=lambda _: 0)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[str, _Hop]:
        """Take the next URL that is on a named host, and may be requested."""
        while True:
            hop = self._redirected.popleft() if self._redirected else next(self._listed)
            key = url_key(page_key(hop.url))
            if not key or not self._scope.has_host(key) or not self._server.may_fetch(key):
                continue
            failure = self._streaks.reason_to_skip(root_of(key))
            if not failure:
                return hop.url, hop
            self._record_fault(hop, failure.reason)

    def _record(self, hop: _Hop, response: Response | NetError) -> None:
        """Record a response's fault, or queue its redirect."""
        self._done += 1
        self._progress("Fetching images", self._done, None)
        failure = self._streaks.note(root_of(page_key(hop.url)), response)
        if failure or isinstance(response, NetError):
            self._record_fault(hop, describe_failure(response).reason)
        elif response.redirect and hop.redirects < MAX_REDIRECTS:
            self._redirected.append(_Hop(hop.listed_url, response.redirect, hop.redirects + 1))
        elif response.status != 200:
            self._record_fault(hop, describe_failure(response).reason)
        elif "html" in response.content_type:
            self._record_fault(hop, "the server answers with an HTML page")

    def _record_fault(self, hop: _Hop, reason: str) -> None:
        self._server.facts.record("media_faults", url=hop.listed_url, reason=reason)
