"""The defects of one entry, by the sitemap protocol and Google's rules for images, video and news."""

import re
from collections.abc import Iterator

from sitecanon.formats.sitemap import limits
from sitecanon.formats.sitemap.dates import earliest_moment
from sitecanon.formats.sitemap.fields import CHANGEFREQ, PRIORITY
from sitecanon.formats.sitemap.records import Defect, DefectKind, Element, Entry
from sitecanon.urls.keys import url_key

_HINTS = {"changefreq": re.compile(CHANGEFREQ), "priority": re.compile(PRIORITY)}
_PLAYERS = ("video:content_loc", "video:player_loc")


def defects_of(entry: Entry) -> Iterator[Defect]:
    """Find an entry's defects, but for those of its URL and its date, which are judged as columns."""
    element = entry.element
    if element and element.name in ("url", "sitemap"):
        yield from _misspellings(element)
    if not entry.loc:
        yield Defect(DefectKind.NO_LOC)
    elif element:
        yield from _bad_values(element, entry.loc)


def _misspellings(entry: Element) -> Iterator[Defect]:
    """Find what a crawler skips silently, although it was meant to be read."""
    for child in entry.children:
        attributes = child.attributes
        if child.name == "xhtml:link":
            if "hreflang" in attributes and attributes.get("rel") != "alternate":
                yield Defect(DefectKind.FIELD, 'an hreflang link without rel="alternate"')
            elif "hreflang" not in attributes and _is_language_link(attributes):
                yield Defect(DefectKind.NO_HREFLANG, attributes.get("href", ""))
        elif child.name == "link":
            yield Defect(DefectKind.FIELD, "<link> in place of <xhtml:link>")
        elif ":" not in child.name and child.name not in ("loc", "lastmod", *_HINTS):
            yield Defect(DefectKind.FIELD, f"the unknown element <{child.name}>")


def _is_language_link(attributes: dict[str, str]) -> bool:
    """Tell a page's translation from other alternates.

    Mobile pages and feeds have `media` or `type`, and apps have a scheme of their own.
    """
    if attributes.get("rel", "alternate") != "alternate" or attributes.keys() & {"media", "type"}:
        return False
    href = attributes.get("href", "")
    return ":" not in href or url_key(href) is not None


def _bad_values(entry: Element, page: str) -> Iterator[Defect]:
    """Find repeated fields, invalid hints, and faulty images, videos and news."""
    names = [child.name for child in entry.children]
    for name in ("loc", "lastmod"):
        if names.count(name) > 1:
            yield Defect(DefectKind.FIELD, f"more than one {name}")
    images = names.count("image:image")
    if images > limits.MAX_IMAGES:
        yield Defect(DefectKind.IMAGE_COUNT, f"{images:,}")
    for child in entry.children:
        if child.name in _HINTS and not _HINTS[child.name].fullmatch(child.text):
            yield Defect(DefectKind.FIELD, f'the {child.name} "{child.text}"')
        elif child.name == "image:image":
            yield from (Defect(DefectKind.IMAGE, fault) for fault in _image_faults(child))
        elif child.name == "video:video":
            yield from (Defect(DefectKind.VIDEO, fault) for fault in _video_faults(child, page))
        elif child.name == "news:news":
            yield from (Defect(DefectKind.NEWS, fault) for fault in _news_faults(child))


def _image_faults(image: Element) -> Iterator[str]:
    yield from _missing(image, "image:loc")
    yield from _relative(image, "image:loc")


def _video_faults(video: Element, page: str) -> Iterator[str]:
    yield from _missing(video, "video:thumbnail_loc", "video:title", "video:description")
    if not any(map(video.find_text, _PLAYERS)):
        yield "has neither video:content_loc nor video:player_loc"
    yield from _relative(video, "video:thumbnail_loc", "video:player_loc")
    if "://" not in (video.find_text("video:content_loc") or ""):  # Google also fetches a video's file by FTP.
        yield from _relative(video, "video:content_loc")
    yield from (f"has the page's own address as its {name}" for name in _PLAYERS if video.find_text(name) == page)
    yield from _undated(video, "video:publication_date", "video:expiration_date")
    length = len(video.find_text("video:description") or "")
    if length > limits.MAX_VIDEO_DESCRIPTION:
        yield f"has a description of {length:,} characters, and the limit is {limits.MAX_VIDEO_DESCRIPTION:,}"
    seconds = video.find_text("video:duration")
    if seconds is not None and not _is_duration(seconds):
        yield f'has the duration "{seconds}", which is not 1 to {limits.MAX_VIDEO_SECONDS:,} seconds'
    tags = len(video.find_all("video:tag"))
    if tags > limits.MAX_VIDEO_TAGS:
        yield f"has {tags} tags, and the limit is {limits.MAX_VIDEO_TAGS}"


def _is_duration(seconds: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,9}", seconds)) and 0 < int(seconds) <= limits.MAX_VIDEO_SECONDS


def _news_faults(news: Element) -> Iterator[str]:
    publication = next(iter(news.find_all("news:publication")), Element("", {}, [], []))
    yield from _missing(publication, "news:name", "news:language")
    yield from _missing(news, "news:publication_date", "news:title")
    yield from _undated(news, "news:publication_date")


def _missing(element: Element, *names: str) -> Iterator[str]:
    return (f"has no {name}" for name in names if not element.find_text(name))


def _relative(element: Element, *names: str) -> Iterator[str]:
    for name in names:
        url = element.find_text(name)
        if url and not url_key(url):
            yield f'has the {name} "{url}", which is not an absolute URL'


def _undated(element: Element, *names: str) -> Iterator[str]:
    for name in names:
        text = element.find_text(name)
        if text and not earliest_moment(text):
            yield f'has the {name} "{text}", which is not a W3C date'
