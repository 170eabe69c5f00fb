"""The URLs that a crawl knows, and the queue of those that it has yet to request."""

from array import array
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from sitecanon.formats.robots import AgentRules
from sitecanon.urls.keys import after_origin, page_key, url_key

MAX_PAGES = 10_000

_MAX_REPEATED_SEGMENTS = 3
_LONGEST_URL = 2047
_REMEMBERED_SKIPS = 200_000
_CLOUDFLARE_FOLDER = "/cdn-cgi/"
"""Cloudflare rewrites e-mail links to URLs in it, which its script turns back. They are not the site's."""


@dataclass(frozen=True)
class Scope:
    """Where a crawl may go by itself."""

    homes: Sequence[str] = ()
    """The pages from which depth is counted."""
    folders: Sequence[str] = ()
    """Links are followed into these. Each is a `url_key` that ends in a slash, and stands for both schemes."""

    def folder_of(self, url: str) -> str | None:
        """Find the folder of the scope that holds a URL."""
        rest = url.partition("://")[2]
        return next((folder for folder in self.folders if rest.startswith(folder.partition("://")[2])), None)

    def has_host(self, url: str) -> bool:
        return any(folder.split("/")[2] == url.split("/")[2] for folder in self.folders)


class EndlessSpaceGuard:
    """Tells URLs that seem to belong to an endless space: a calendar, facets, or a relative link that nests.

    Its limits grow with `max_pages`, so a real site that meets one can still be crawled whole.
    """

    def __init__(self, max_pages: int) -> None:
        self._max_steps = max(100, max_pages // 50)
        self._max_queries = max(100, max_pages // 10)
        self._queries = Counter[str]()

    def refuses(self, url: str, steps: int) -> bool:
        """Tell whether to leave out a URL that lies `steps` links from a listed page or the home page."""
        path, question_mark, _ = url.partition("?")
        segments = [segment for segment in path.split("/")[3:] if not segment.isdigit()]
        if steps > self._max_steps or len(url) > _LONGEST_URL:
            return True
        if len(segments) > _MAX_REPEATED_SEGMENTS and max(Counter(segments).values()) > _MAX_REPEATED_SEGMENTS:
            return True
        if question_mark:
            self._queries[path] += 1
        return bool(question_mark) and self._queries[path] > self._max_queries


class Frontier:
    """Gives each URL that is to be requested an id, which is its position in `urls`."""

    def __init__(self, scope: Scope, max_pages: int | None, exclusions: AgentRules) -> None:
        self.scope = scope
        self.max_pages = max_pages
        self.urls: list[str] = []
        self.queue = deque[int]()
        self.ids: dict[str, int] = {}
        """Each id, by its key and by every other spelling that has been met."""
        self.steps = array("i")
        """For each id, the links or redirects that led to it."""
        self.is_full = False
        """Whether a URL was left out for `max_pages`."""
        self.endless: str | None = None
        """The first URL that the guard refused."""
        self.has_excluded = False
        """Whether a URL was left out for the exclusions."""
        self.http_twins: set[int] = set()
        """The canonicals and alternates that are a known page over plain HTTP. Their links would double the site."""
        self._exclusions = exclusions
        self._spellings: dict[int, str] = {}
        self._skipped: set[str] = set()
        self._guard = EndlessSpaceGuard(max_pages or MAX_PAGES)

    def spelling(self, page: int) -> str:
        """Give the URL to request: the one that the site first wrote."""
        return self._spellings.get(page) or self.urls[page]

    def add(self, spelling: str, steps: int = 0, key: str | None = None) -> int | None:
        """Queue a URL, unless it is known. None where it is excluded, or `max_pages` leaves no room for it."""
        key = key or page_key(spelling)
        if key in self.ids:
            return self.ids[key]
        if self._is_excluded(key):
            return None
        if self.max_pages is not None and len(self.urls) >= self.max_pages:
            self.is_full = True
            return None
        page = len(self.urls)
        self.ids[key] = page
        self.urls.append(key)
        self.steps.append(steps)
        self.queue.append(page)
        if spelling != key:
            self._spellings[page] = spelling
        return page

    def add_target(self, url: str, steps: int, key: str) -> int | None:
        """Queue a canonical or an alternate, if it is on a host of the scope. Its folder does not matter."""
        if not url_key(key) or not self.scope.has_host(key):
            return None
        is_http_twin = key not in self.ids and key.replace("http://", "https://", 1) in self.ids
        page = self.add(url.partition("#")[0], steps, key)
        if page is not None and is_http_twin:
            self.http_twins.add(page)
        return page

    def add_links(self, links: Sequence[str], steps: int) -> set[int]:
        """Queue the links that may be followed, and give the ids of all that have one."""
        pages = set(map(self.ids.get, links))
        if None in pages:
            pages.update([self._add_link(url, steps) for url in links if url not in self.ids])
        pages.discard(None)
        return cast(set[int], pages)

    def _add_link(self, spelling: str, steps: int) -> int | None:
        """Queue a link unless it is out of scope or seems endless, and give its id if it has one."""
        if spelling in self._skipped:
            return None
        key = url_key(spelling)
        page = self.ids.get(key) if key else None
        if key and page is None and not self.is_full and self._may_follow(key):
            if self._guard.refuses(key, steps):
                self.endless = self.endless or key
            else:
                page = self.add(spelling, steps, key)
        if page is not None:
            self.ids[spelling] = page
        elif len(self._skipped) < _REMEMBERED_SKIPS:
            self._skipped.add(spelling)
        return page

    def _may_follow(self, key: str) -> bool:
        is_in_site = self.scope.folder_of(key) and not after_origin(key).startswith(_CLOUDFLARE_FOLDER)
        return bool(is_in_site) and not self._is_excluded(key)

    def _is_excluded(self, key: str) -> bool:
        is_excluded = bool(self._exclusions.rules and self._exclusions.forbidding(key))
        self.has_excluded |= is_excluded
        return is_excluded
