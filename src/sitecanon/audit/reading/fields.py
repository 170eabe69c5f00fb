"""What the elements of one entry mean, in each XML format, and the faults of its images, videos and news."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from sitecanon.audit import limits
from sitecanon.audit.values import Fault, earliest_moment
from sitecanon.urls.keys import url_key

CHANGEFREQ = "always|hourly|daily|weekly|monthly|yearly|never"
PRIORITY = r"0(?:\.[0-9]*)?|\.[0-9]+|1(?:\.0*)?"

_HINTS = {"changefreq": re.compile(CHANGEFREQ), "priority": re.compile(PRIORITY)}
_XML_SPACE = " \t\r\n"


@dataclass(slots=True)
class Element:
    name: str
    """Bare in the root's namespace, and with its usual prefix in an extension's."""
    attributes: dict[str, str]
    children: list["Element"]
    pieces: list[str]

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip(_XML_SPACE)

    def all(self, name: str) -> list["Element"]:
        return [child for child in self.children if child.name == name]

    def first(self, name: str) -> str | None:
        """The text of the first child of that name."""
        for child in self.children:
            if child.name == name:
                return child.text
        return None


def address_and_date(entry: Element) -> tuple[str | None, str | None]:
    if entry.name == "item":
        return entry.first("link"), _from_rfc_822(entry.first("pubDate"))
    if entry.name == "entry":
        pages = (link.attributes for link in entry.all("link") if link.attributes.get("rel") in (None, "alternate"))
        return next(pages, {}).get("href"), entry.first("updated") or entry.first("modified")
    return entry.first("loc"), entry.first("lastmod")


def _from_rfc_822(text: str | None) -> str | None:
    try:
        moment = parsedate_to_datetime(text or "")
    except (ValueError, OverflowError):
        return text
    return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()


def alternates(entry: Element) -> tuple[tuple[str, str], ...]:
    links = (link.attributes for link in entry.all("xhtml:link"))
    return tuple(
        (link["hreflang"], link.get("href", "").strip(_XML_SPACE))
        for link in links
        if "hreflang" in link and link.get("rel") == "alternate"
    )


def misspellings(entry: Element) -> Iterator[Fault]:
    """What a crawler skips silently, although it was meant to be read."""
    for child in entry.children if entry.name in ("url", "sitemap") else ():
        given = child.attributes
        if child.name == "xhtml:link":
            if "hreflang" in given and given.get("rel") != "alternate":
                yield "field-invalid", 'an hreflang link without rel="alternate"'
            elif "hreflang" not in given and _is_language_link(given):
                yield "hreflang-invalid-code", f'the link to "{given.get("href", "")}" has no hreflang attribute.'
        elif child.name == "link":
            yield "field-invalid", "<link> in place of <xhtml:link>"
        elif ":" not in child.name and child.name not in ("loc", "lastmod", *_HINTS):
            yield "field-invalid", f"the unknown element <{child.name}>"


def _is_language_link(attributes: dict[str, str]) -> bool:
    """Other alternates are mobile pages and feeds, with `media` or `type`, and apps, with a scheme of their own."""
    href = attributes.get("href", "")
    other = attributes.get("rel", "alternate") != "alternate" or attributes.keys() & {"media", "type"}
    return not other and (":" not in href or url_key(href) is not None)


def entry_faults(entry: Element, page: str, now: datetime) -> Iterator[Fault]:
    names = [child.name for child in entry.children]
    for name in ("loc", "lastmod"):
        if names.count(name) > 1:
            yield "field-invalid", f"more than one {name}"
    if (images := names.count("image:image")) > limits.MAX_IMAGES:
        yield "too-many-images", f"{images:,}"
    for child in entry.children:
        if child.name in _HINTS and not _HINTS[child.name].fullmatch(child.text):
            yield "field-invalid", f'the {child.name} "{child.text}"'
        elif child.name == "image:image":
            for fault in (*_missing(child, "image:loc"), *_relative(child, "image:loc")):
                yield "image-invalid", fault
        elif child.name == "video:video":
            yield from (("video-invalid", fault) for fault in _video_faults(child, page))
        elif child.name == "news:news":
            yield from _news_faults(child, now)


def _missing(element: Element, *names: str) -> Iterator[str]:
    return (f"has no {name}" for name in names if not element.first(name))


def _relative(element: Element, *names: str) -> Iterator[str]:
    for name in names:
        if (url := element.first(name)) and not url_key(url):
            yield f'has the {name} "{url}", which is not an absolute URL'


def _undated(element: Element, *names: str) -> Iterator[str]:
    for name in names:
        if (text := element.first(name)) and not earliest_moment(text):
            yield f'has the {name} "{text}", which is not a W3C date'


def _video_faults(video: Element, page: str) -> Iterator[str]:
    players = ("video:content_loc", "video:player_loc")
    yield from _missing(video, "video:thumbnail_loc", "video:title", "video:description")
    if not any(map(video.first, players)):
        yield "has neither video:content_loc nor video:player_loc"
    yield from _relative(video, "video:thumbnail_loc", "video:player_loc")
    if "://" not in (video.first("video:content_loc") or "://"):  # Google also fetches a video's file by FTP.
        yield from _relative(video, "video:content_loc")
    yield from (f"has the page's own address as its {name}" for name in players if video.first(name) == page)
    yield from _undated(video, "video:publication_date", "video:expiration_date")
    if (length := len(video.first("video:description") or "")) > limits.MAX_VIDEO_DESCRIPTION:
        yield f"has a description of {length:,} characters, and the limit is {limits.MAX_VIDEO_DESCRIPTION:,}"
    seconds = video.first("video:duration")
    if seconds is not None and not (
        re.fullmatch("[0-9]{1,9}", seconds) and 0 < int(seconds) <= limits.MAX_VIDEO_SECONDS
    ):
        yield f'has the duration "{seconds}", which is not 1 to {limits.MAX_VIDEO_SECONDS:,} seconds'
    if (tags := len(video.all("video:tag"))) > limits.MAX_VIDEO_TAGS:
        yield f"has {tags} tags, and the limit is {limits.MAX_VIDEO_TAGS}"


def _news_faults(news: Element, now: datetime) -> Iterator[Fault]:
    publication = next(iter(news.all("news:publication")), Element("", {}, [], []))
    for fault in (
        *_missing(publication, "news:name", "news:language"),
        *_missing(news, "news:publication_date", "news:title"),
        *_undated(news, "news:publication_date"),
    ):
        yield "news-invalid", fault
    date = news.first("news:publication_date") or ""
    # A bare date may mean any time up to 50 hours after its earliest.
    allowed = timedelta(days=2, hours=0 if "T" in date else 50)
    if (moment := earliest_moment(date)) and now - moment > allowed:
        yield "news-too-old", date
