"""Read what a page's HTML tells Googlebot. `check` and `build FOLDER` both use this, so they agree about a page."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ada_url import join_url
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from sitecanon.formats.directives import Refresh, read_refresh, restrictions
from sitecanon.formats.html_dates import modified_time
from sitecanon.formats.html_limits import MAX_BYTES, TOO_LONG, readable_part
from sitecanon.formats.main_text import MEDIA, UNSEEN_TAGS, MainText, read_main_text
from sitecanon.urls.references import absolute, with_encoded_query

NOT_FOR_CANONICALS = frozenset({"hreflang", "lang", "media", "type"})
"""The attributes with which Google does not use a canonical link."""

_UNFOLLOWED = frozenset({"nofollow", "ugc", "sponsored"})
_UTF_8_HTML = "text/html; charset=utf-8"
_MAX_LINK_TEXT = 100
_MAX_LINK_NODES = 40
_SHOWS_SOMETHING = f"script, body :is({MEDIA}), frameset"
# A path that a browser appends to the origin unchanged: no dot segment, and no character to escape.
_PLAIN_PATH = re.compile(r"(?=/)(?:/[-A-Za-z0-9_~][-A-Za-z0-9_~.%]*+)*+/?")


class Hreflang(NamedTuple):
    code: str
    url: str
    """The link's target, resolved against the page's base."""
    href: str
    """The target as it is written. Google wants it absolute."""


@dataclass(slots=True)
class PageTags:
    """What a page's HTML tells Googlebot. Every URL is absolute, unless what the page gives is no URL at all."""

    canonicals: list[str] = field(default_factory=list)
    alternates: list[Hreflang] = field(default_factory=list)
    body_canonicals: list[str] = field(default_factory=list)
    """The canonicals after the head, which ends at the first element that does not belong there.

    Google ignores these and `body_alternates`.
    """
    body_alternates: list[Hreflang] = field(default_factory=list)
    robots: set[str] = field(default_factory=set)
    """The restrictions of its robots tags, as `restrictions` gives them."""
    refresh: Refresh | None = None
    noscript_refresh: Refresh | None = None
    """A refresh inside `noscript`, which Googlebot does not follow."""
    modified: str | None = None
    """When the page says that it last changed, as it is written."""
    title: str = ""
    language: str | None = None
    """The primary subtag of the `lang` of its `html` element, in lower case."""
    sitemaps: list[str] = field(default_factory=list)
    """The targets of `<link rel="sitemap">`."""
    text: MainText = field(default_factory=MainText)
    links: list[str] = field(default_factory=list)
    """The distinct http and https targets of `a` elements, without fragments, in page order."""
    nofollow_links: list[str] = field(default_factory=list)
    """The targets that only `nofollow`, `ugc` or `sponsored` links name. They are not among `links`."""
    link_texts: dict[str, str] = field(default_factory=dict)
    """For each target of both kinds, the text of the first link to it that has one."""
    empty: bool = False
    """Whether the page has no text, and nothing else that could show, such as an image or a script."""
    excess: str | None = None
    """What the page has too much of, if only its start was read."""


class ParsedPage(NamedTuple):
    document: LexborHTMLParser
    encoding: str
    excess: str | None


def read_html(
    content: bytes,
    url: str,
    *,
    now: datetime,
    content_type: str | None = None,
    links: bool = False,
    link_texts: bool = False,
    text: bool = False,
    modified: bool = False,
    noscript_refresh: bool = False,
) -> PageTags:
    """Read the tags of the page at `url`. Each flag also fills the field of its name, which takes extra time."""
    document, encoding, excess = parse_html(content, url, content_type)
    _encode_queries(document, encoding)
    tags = PageTags(excess=excess, language=_language(document))
    base_element = document.css_first("base[href]")
    base = absolute(base_element.attrs.sget("href"), url) if base_element else url
    for node in document.css("link, meta"):
        if node.tag == "meta":
            _read_meta(node.attributes, tags, url, base, now)
        else:
            _read_link(node, tags, base)
    title = document.css_first("head > title")
    if title:
        tags.title = " ".join(title.text().split())
    if modified:
        tags.modified = modified_time(document)
    if noscript_refresh:
        refreshes = (_refresh_within(node.text(), url, base) for node in document.css("noscript"))
        tags.noscript_refresh = next(filter(None, refreshes), None)
    if links:
        _read_anchors(document, tags, base)
    if link_texts:
        tags.link_texts = _link_texts(document, base)
    tags.empty = not (tags.links or tags.refresh or tags.excess or _has_content(document))
    if text and not excess:
        tags.text = read_main_text(document)
    return tags


def visible_text(content: bytes, url: str, content_type: str | None = None) -> str:
    """Give the words of the page's body, with single spaces."""
    document = parse_html(content, url, content_type).document
    document.strip_tags(UNSEEN_TAGS)
    return " ".join(document.body.text(separator=" ").split()) if document.body else ""


def parse_html(content: bytes, url: str, content_type: str | None = None) -> ParsedPage:
    """Decode and parse as much of a page as is within the limits."""
    encoding, markup = html_to_unicode(content_type, content[:MAX_BYTES], url=url)
    part = readable_part(markup.encode())
    # As for a crawler that runs scripts, a tracking pixel in a noscript element does not end the head.
    document = LexborHTMLParser(part.content, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
    return ParsedPage(document, encoding, part.excess or (TOO_LONG if len(content) > MAX_BYTES else None))


def _encode_queries(document: LexborHTMLParser, encoding: str) -> None:
    """Escape the queries of the page's references in its own encoding, after which they resolve as in any page."""
    if encoding == "utf-8":
        return
    for node in document.css("[href*='?'], meta[http-equiv][content*='?']"):
        name = "content" if node.tag == "meta" else "href"
        node.attrs[name] = with_encoded_query(node.attrs.sget(name), encoding)


def _language(document: LexborHTMLParser) -> str | None:
    code = document.root.attrs.sget("lang") if document.root else ""
    return re.split("[-_]", code.strip().lower())[0] or None


def _read_meta(attributes: dict[str, str | None], tags: PageTags, url: str, base: str, now: datetime) -> None:
    """Record in `tags` the robots rules or the refresh that a `<meta>` gives."""
    content = attributes.get("content") or ""
    name = (attributes.get("name") or "").strip().lower()
    if name in ("robots", "googlebot"):
        tags.robots |= restrictions(content, now)
    elif (attributes.get("http-equiv") or "").strip().lower() == "refresh":
        tags.refresh = tags.refresh or read_refresh(content, url, base)


def _refresh_within(markup: str, url: str, base: str) -> Refresh | None:
    """Read the refresh in the text of a `noscript` element, which the parser has left as it is."""
    if "refresh" not in markup.lower():
        return None
    meta = parse_html(markup.encode(), url, _UTF_8_HTML).document.css_first("meta[http-equiv=refresh i]")
    return read_refresh(meta.attrs.sget("content"), url, base) if meta else None


def _read_link(node: LexborNode, tags: PageTags, base: str) -> None:
    """Record in `tags` the canonical, the hreflang alternate or the sitemap that a `<link>` gives."""
    attributes = node.attributes
    relations = (attributes.get("rel") or "").lower().split()
    href = (attributes.get("href") or "").strip()
    if "canonical" in relations and href and not NOT_FOR_CANONICALS & attributes.keys():
        canonicals = tags.canonicals if _in_head(node) else tags.body_canonicals
        canonicals.append(absolute(href, base))
    elif "alternate" in relations and "hreflang" in attributes and "href" in attributes:
        media_type = (attributes.get("type") or "").lower()
        if "xml" in media_type and "xhtml" not in media_type:
            return  # A feed's language, not a version of the page.
        link = Hreflang((attributes["hreflang"] or "").strip(), absolute(href, base), href)
        alternates = tags.alternates if _in_head(node) else tags.body_alternates
        alternates.append(link)
    elif "sitemap" in relations and href:
        tags.sitemaps.append(absolute(href, base))


def _in_head(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag == "head"


def _read_anchors(document: LexborHTMLParser, tags: PageTags, base: str) -> None:
    """Set `tags.links` and `tags.nofollow_links` from the page's `a` elements."""
    followed, unfollowed = _split_anchors(document)
    targets = dict.fromkeys(_targets(followed, base))
    tags.links = list(filter(None, targets))
    others = dict.fromkeys(_targets(unfollowed, base))
    tags.nofollow_links = [target for target in others if target and target not in targets]


def _link_texts(document: LexborHTMLParser, base: str) -> dict[str, str]:
    anchors = document.css("a[href]")
    texts: dict[str, str] = {}
    for anchor, target in zip(anchors, _targets(anchors, base), strict=True):
        if target and not texts.get(target):
            texts[target] = _link_text(anchor)
    return texts


def _link_text(anchor: LexborNode) -> str:
    """Give the start of a link's words, with its images' `alt`, or else its label."""
    parts = []
    for node in islice(anchor.traverse(include_text=True), _MAX_LINK_NODES):
        if node.tag == "img":
            parts.append(f" {node.attrs.sget('alt')} ")
        elif node.is_text_node and node.parent and node.parent.tag not in UNSEEN_TAGS:
            parts.append(node.text_content or "")
    text = "".join(parts).strip() or anchor.attrs.sget("aria-label") or anchor.attrs.sget("title")
    return " ".join(text.split(maxsplit=_MAX_LINK_TEXT))[:_MAX_LINK_TEXT]


def _split_anchors(document: LexborHTMLParser) -> tuple[list[LexborNode], list[LexborNode]]:
    """Split the page's `a` elements into those that may be followed, and the others."""
    anchors = document.css("a[href]")
    with_rel = document.css("a[rel][href]")
    unfollowed = [anchor for anchor in with_rel if _UNFOLLOWED & set(anchor.attrs.sget("rel").lower().split())]
    if not unfollowed:
        return anchors, []
    unfollowed_ids = {anchor.mem_id for anchor in unfollowed}
    return [anchor for anchor in anchors if anchor.mem_id not in unfollowed_ids], unfollowed


def _targets(anchors: list[LexborNode], base: str) -> list[str | None]:
    """Give the target of each anchor, or None where that is no http or https URL.

    Resolving is most of the cost of a link, so plain references are appended, and the others are cached.
    """
    if not anchors:
        return []
    references = [anchor.attributes.get("href") or "" for anchor in anchors]
    root = _link_target("/", base)
    if not root:
        return [_link_target(href, base) for href in references]
    origin = root[:-1]
    is_plain = _PLAIN_PATH.fullmatch
    return [origin + href if is_plain(href) else _target(href, base, root) for href in references]


def _target(reference: str, base: str, root: str) -> str | None:
    """Resolve against as little of `base` as matters, so that pages share the cache."""
    if reference.startswith(root) and _PLAIN_PATH.fullmatch(reference, len(root) - 1):
        return reference
    if reference.startswith(("/", "https://", "http://")):
        return _link_target(reference, root)
    folder = _link_target("./", base) or root
    if reference and _PLAIN_PATH.fullmatch(f"/{reference}"):
        return folder + reference
    if reference.startswith("."):
        return _link_target(reference, folder)
    return _link_target("" if reference.startswith("#") else reference, base)


@lru_cache(maxsize=2**15)
def _link_target(reference: str, base: str) -> str | None:
    try:
        target = join_url(base, reference)
    except ValueError:
        return None
    return target.partition("#")[0] if target.startswith(("https://", "http://")) else None


def _has_content(document: LexborHTMLParser) -> bool:
    nodes = document.body.traverse(include_text=True, skip_empty=True) if document.body else ()
    shown = (node for node in nodes if node.is_text_node and node.parent and node.parent.tag != "style")
    return next(shown, None) is not None or document.css_first(_SHOWS_SOMETHING) is not None
