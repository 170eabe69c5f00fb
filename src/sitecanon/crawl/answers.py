"""Read what one answer tells Googlebot, in its headers and its HTML."""

from dataclasses import dataclass, field
from datetime import datetime

from sitecanon.crawl.html_process import HtmlReader
from sitecanon.crawl.tables import AlternateSets, Answer
from sitecanon.formats.directives import read_refresh, restrictions
from sitecanon.formats.html import NOT_FOR_CANONICALS, Hreflang, PageTags
from sitecanon.formats.html_limits import MAX_BYTES
from sitecanon.net import Response
from sitecanon.urls.keys import page_key, url_key, valid_text

_PERMANENT = (301, 308)


def is_html(content_type: str) -> bool:
    return not content_type or "html" in content_type.lower()


def bytes_to_read(content_type: str) -> int:
    """One byte more than Googlebot reads shows that a page goes on. Of other files only the headers matter."""
    return MAX_BYTES + 1 if is_html(content_type) else 0


@dataclass(slots=True)
class Reading:
    """An answer's row, and what the crawler needs to go on from it."""

    answer: Answer
    tags: PageTags
    redirect: str | None = None
    """As the site spells it."""
    alternates: list[str] = field(default_factory=list)


async def read_tags(response: Response, reader: HtmlReader, links: bool) -> PageTags:
    """What the answer's HTML says, if it has any that counts. `links` asks for its links too."""
    if response.redirect or not is_html(response.headers.get("Content-Type", "")):
        return PageTags()
    return await reader.read(response.body, response.url, response.charset, links and response.status == 200)


def read_answer(page: int, url: str, response: Response, tags: PageTags, sets: AlternateSets, now: datetime) -> Reading:
    """`page` and `url` are the page's id and key."""
    status, headers = response.status, response.headers
    if target := response.redirect:
        answer = Answer(page, url, status, redirect=page_key(target), permanent=status in _PERMANENT)
        return Reading(answer, PageTags(), target)

    html = is_html(headers.get("Content-Type", ""))
    by_header = read_refresh(headers["Refresh"], response.url) if "Refresh" in headers else None
    if status == 200 and (refresh := by_header or tags.refresh):
        carrier = "a Refresh header" if by_header else "a meta refresh"
        answer = Answer(page, url, status, None, page_key(refresh.url), carrier, refresh.permanent, html)
        return Reading(answer, PageTags(), refresh.url)

    header_robots = {rule for value in headers.getall("X-Robots-Tag", ()) for rule in restrictions(value, now)}
    if "nofollow" in header_robots:
        tags.links, tags.nofollow_links = [], tags.links + tags.nofollow_links
    canonicals, header_alternates = [page_key(canonical) for canonical in tags.canonicals], []
    if "Link" in headers:
        given = [page_key(to) for to, named in response.links("canonical") if not NOT_FOR_CANONICALS & named.keys()]
        canonicals += given if given != canonicals or len(given) > 1 else []
        header_alternates = [
            Hreflang(valid_text(named["hreflang"]), response.absolute(href), valid_text(href))
            for href, named in response.written_links("alternate")
            if "hreflang" in named
        ]
    alternates = tags.alternates + header_alternates
    head = [(link.code, page_key(link.url)) for link in tags.alternates]
    header = [(link.code, page_key(link.url)) for link in header_alternates]
    body = {(link.code, page_key(link.url)) for link in tags.body_alternates}.difference(head, header)
    answer = Answer(
        page,
        url,
        status,
        is_html=html,
        canonicals=canonicals,
        body_canonical=page_key(tags.body_canonicals[0]) if tags.body_canonicals else None,
        noindex_by=_noindex_by(tags.robots, "a meta tag") or _noindex_by(header_robots, "its X-Robots-Tag header"),
        nofollow="nofollow" in tags.robots or "nofollow" in header_robots,
        soft_404="it is empty" if tags.empty else None,
        truncated=tags.excess,
        head_set=sets.name(head) if head else None,
        header_set=sets.name(header) if header else None,
        link_set=sets.name(head + header) if head or header else None,
        body_set=sets.name(body) if body else None,
        relative_alternates=[link.href for link in alternates if not url_key(link.href)],
    )
    return Reading(answer, tags, alternates=[link.url for link in alternates])


def _noindex_by(robots: set[str], carrier: str) -> str | None:
    if "unavailable_after" in robots:
        return f"a past unavailable_after date in {carrier}"
    return carrier if "noindex" in robots else None
