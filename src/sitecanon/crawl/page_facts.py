"""Reading what one response tells Googlebot, in its headers and its HTML."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TypedDict

from sitecanon.crawl.alternate_sets import AlternateSets
from sitecanon.formats.directives import read_refresh, restrictions
from sitecanon.formats.html import NOT_FOR_CANONICALS, Hreflang, PageTags
from sitecanon.formats.html_limits import MAX_BYTES
from sitecanon.net import Response
from sitecanon.urls.keys import page_key, url_key, valid_text

_PERMANENT = (301, 308)


class ResponseRow(TypedDict, total=False):
    """The columns of `responses` that a response fills. `schema.sql` explains them."""

    status: int
    redirect: str
    refresh: str
    permanent: bool
    is_html: bool
    canonicals: list[str]
    body_canonical: str | None
    noindex_by: str | None
    nofollow: bool
    soft_404: str | None
    truncated: str | None
    head_set: int | None
    header_set: int | None
    link_set: int | None
    body_set: int | None
    relative_alternates: list[str]


@dataclass(slots=True)
class PageFacts:
    """A response's row, and the URLs that it leads to, as the site spells them."""

    row: ResponseRow
    redirect: str | None = None
    links: list[str] = field(default_factory=list)
    nofollow_links: list[str] = field(default_factory=list)
    alternates: list[str] = field(default_factory=list)


def is_html(content_type: str) -> bool:
    return not content_type or "html" in content_type.lower()


def bytes_to_read(content_type: str) -> int:
    """Limit a body to one byte more than Googlebot reads, which shows that it goes on. Other files' do not matter."""
    return MAX_BYTES + 1 if is_html(content_type) else 0


def read_page(response: Response, tags: PageTags, sets: AlternateSets, now: datetime) -> PageFacts:
    """Combine a response's status and headers with the `tags` of its HTML."""
    headers = response.headers
    target = response.redirect
    if target:
        permanent = response.status in _PERMANENT
        return PageFacts(ResponseRow(status=response.status, redirect=page_key(target), permanent=permanent), target)

    row = ResponseRow(status=response.status, is_html=is_html(headers.get("Content-Type", "")))
    header_refresh = read_refresh(headers["Refresh"], response.url) if "Refresh" in headers else None
    refresh = header_refresh or tags.refresh
    if refresh and response.status == 200:
        row["redirect"] = page_key(refresh.url)
        row["refresh"] = "header" if header_refresh else "meta"
        row["permanent"] = refresh.permanent
        return PageFacts(row, refresh.url)

    header_robots = {rule for value in headers.getall("X-Robots-Tag", ()) for rule in restrictions(value, now)}
    row["noindex_by"] = _noindex_by(tags.robots, "meta") or _noindex_by(header_robots, "header")
    row["nofollow"] = "nofollow" in tags.robots or "nofollow" in header_robots
    row["canonicals"] = _canonicals(response, tags)
    row["body_canonical"] = page_key(tags.body_canonicals[0]) if tags.body_canonicals else None
    row["soft_404"] = "empty" if tags.empty else None
    row["truncated"] = tags.excess

    header_alternates = _header_alternates(response)
    alternates = tags.alternates + header_alternates
    row |= _alternate_sets(tags, header_alternates, sets)
    row["relative_alternates"] = [link.href for link in alternates if not url_key(link.href)]
    alternate_urls = [link.url for link in alternates]
    if "nofollow" in header_robots:
        return PageFacts(row, nofollow_links=tags.links + tags.nofollow_links, alternates=alternate_urls)
    return PageFacts(row, links=tags.links, nofollow_links=tags.nofollow_links, alternates=alternate_urls)


def _noindex_by(robots: set[str], carrier: str) -> str | None:
    if "unavailable_after" in robots:
        return f"{carrier}_date"
    return carrier if "noindex" in robots else None


def _canonicals(response: Response, tags: PageTags) -> list[str]:
    """List the keys of the head's and the header's canonicals. A single one that both give counts once."""
    in_head = [page_key(canonical) for canonical in tags.canonicals]
    if "Link" not in response.headers:
        return in_head
    links = response.links("canonical")
    in_header = [page_key(url) for url, parameters in links if not NOT_FOR_CANONICALS & parameters.keys()]
    return in_head if in_header == in_head and len(in_head) == 1 else in_head + in_header


def _header_alternates(response: Response) -> list[Hreflang]:
    if "Link" not in response.headers:
        return []
    return [
        Hreflang(valid_text(parameters["hreflang"]), response.absolute(href), valid_text(href))
        for href, parameters in response.written_links("alternate")
        if "hreflang" in parameters
    ]


def _alternate_sets(tags: PageTags, header_alternates: list[Hreflang], sets: AlternateSets) -> ResponseRow:
    """Store the page's sets of hreflang links, and give the columns that name them."""
    head = [(link.code, page_key(link.url)) for link in tags.alternates]
    header = [(link.code, page_key(link.url)) for link in header_alternates]
    body = {(link.code, page_key(link.url)) for link in tags.body_alternates}.difference(head, header)
    return ResponseRow(
        head_set=sets.store(head) if head else None,
        header_set=sets.store(header) if header else None,
        link_set=sets.store(head + header) if head or header else None,
        body_set=sets.store(body) if body else None,
    )
