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
from sitecanon.urls.references import with_escaped_bytes

_PERMANENT = (301, 308)
_MAX_TITLE_LENGTH = 300


class ResponseRow(TypedDict, total=False):
    """The columns of `responses` that a response fills. `schema.sql` explains them."""

    status: int
    redirect: str
    refresh: str
    permanent: bool
    is_html: bool
    content_type: str
    canonicals: list[str]
    body_canonical: str | None
    noindex_in: list[str]
    nofollow_in: list[str]
    soft_404: str | None
    truncated: str | None
    head_set: int | None
    header_set: int | None
    link_set: int | None
    body_set: int | None
    relative_alternates: list[str]
    title: str
    language: str | None
    text_digest: int | None
    text_length: int
    is_shell: bool
    is_list: bool
    is_rendered: bool
    raw_canonicals: list[str]
    is_noindex_removed: bool
    is_noindex_added: bool
    script_problem: str
    script_problem_cause: str


@dataclass(slots=True)
class PageFacts:
    """A response's row, and the URLs that it leads to, as the site spells them."""

    row: ResponseRow
    redirect: str | None = None
    links: list[str] = field(default_factory=list)
    nofollow_links: list[str] = field(default_factory=list)
    alternates: list[str] = field(default_factory=list)
    canonicals: list[str] = field(default_factory=list)
    link_texts: dict[str, str] = field(default_factory=dict)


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

    row = ResponseRow(status=response.status, is_html=is_html(response.content_type))
    row["content_type"] = response.content_type.partition(";")[0].strip().lower()
    header_refresh = (
        read_refresh(with_escaped_bytes(headers["Refresh"]), response.url) if "Refresh" in headers else None
    )
    refresh = header_refresh or tags.refresh
    if refresh and response.status == 200:
        row["redirect"] = page_key(refresh.url)
        row["refresh"] = "header" if header_refresh else "meta"
        row["permanent"] = refresh.permanent
        return PageFacts(row, refresh.url)

    robots = {"meta": tags.robots, "header": header_robots(response, now)}
    row["noindex_in"] = [_noindex_carrier(carrier, rules) for carrier, rules in robots.items() if "noindex" in rules]
    row["nofollow_in"] = [carrier for carrier, rules in robots.items() if "nofollow" in rules]
    canonicals = _canonicals(response, tags)
    row["canonicals"] = list(map(page_key, canonicals))
    row["body_canonical"] = page_key(tags.body_canonicals[0]) if tags.body_canonicals else None
    row["soft_404"] = "empty" if tags.empty else None
    row["truncated"] = tags.excess
    row["title"] = tags.title[:_MAX_TITLE_LENGTH]
    row["language"] = tags.language
    row["text_digest"] = tags.text.digest
    row["text_length"] = tags.text.length
    row["is_shell"] = tags.text.is_shell
    row["is_list"] = tags.text.is_list

    header_alternates = _header_alternates(response)
    alternates = tags.alternates + header_alternates
    row |= _alternate_sets(tags, header_alternates, sets)
    row["relative_alternates"] = [link.href for link in alternates if not url_key(link.href)]
    alternate_urls = [link.url for link in alternates]
    return PageFacts(row, None, tags.links, tags.nofollow_links, alternate_urls, canonicals, tags.link_texts)


def header_robots(response: Response, now: datetime) -> set[str]:
    return {rule for value in response.headers.getall("X-Robots-Tag", ()) for rule in restrictions(value, now)}


def _noindex_carrier(carrier: str, rules: set[str]) -> str:
    return f"{carrier}_date" if "unavailable_after" in rules else carrier


def _canonicals(response: Response, tags: PageTags) -> list[str]:
    """List the head's and the header's canonicals. A single one that both give counts once."""
    in_head = tags.canonicals
    if "Link" not in response.headers:
        return in_head
    links = response.links("canonical")
    in_header = [url for url, parameters in links if not NOT_FOR_CANONICALS & parameters.keys()]
    is_repeated = len(in_head) == len(in_header) == 1 and page_key(in_head[0]) == page_key(in_header[0])
    return in_head if is_repeated else in_head + in_header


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
