"""Recognising a site's error page where it comes with status 200."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from sitecanon.crawl.page_facts import is_html
from sitecanon.crawl.server import Server
from sitecanon.formats.html import read_html, visible_text
from sitecanon.net import NetError, Response
from sitecanon.urls.keys import after_origin, page_key

_NO_SUCH_PAGE = "sitecanon-no-such-page/"
_ERROR_WORDS = re.compile(r"\b404\b|not found", re.IGNORECASE)
# The whole title, or its part before the site's name. An article about such errors has more to say.
_ERROR_TITLE = re.compile(r"((error )?404\W*(page )?not found|page not found)[.!]?( ?[-–—|:·] .*)?", re.IGNORECASE)


@dataclass(frozen=True)
class ErrorPage:
    """What a site shows for a URL that cannot exist."""

    title: str | None = None
    text: str = ""

    def matches(self, response: Response, title: str) -> bool:
        if _ERROR_TITLE.fullmatch(title):
            return True
        if title != self.title:
            return False
        return bool(_ERROR_WORDS.search(title) or (self.text and _text(response) == self.text))


def fetch_error_page(server: Server, folder: str, fetch: Callable[[str], Response | NetError]) -> ErrorPage:
    """Learn a site's error page by requesting a URL in `folder` that cannot exist."""
    url = folder + _NO_SUCH_PAGE
    response = fetch(url) if server.may_fetch(url) else None
    if not isinstance(response, Response) or not is_html(response.content_type):
        return ErrorPage()
    tags = read_html(response.body, response.url, now=server.facts.now, content_type=response.content_type)
    page = ErrorPage(tags.title, _text(response))
    if response.status in (404, 410):
        return page
    # Some sites show the home page at every URL, or one shell that scripts fill. That is no error page.
    if response.status != 200 or response.url != url or url in map(page_key, tags.canonicals):
        return ErrorPage()
    home = fetch(folder) if server.may_fetch(folder) else None
    return page if isinstance(home, Response) and _text(home) != page.text else ErrorPage()


def _text(response: Response) -> str:
    """Read the visible text, without the page's own path, which an error page may quote."""
    text = visible_text(response.body, response.url, response.content_type)
    path = after_origin(page_key(response.url))
    return text if path == "/" else text.replace(path, "").replace(unquote(path), "")
