"""What one answer tells a crawler, in its headers and its HTML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecanon.check import limits
from sitecanon.net import Response

_WORDS_THAT_MATTER = (b"canonical", b"hreflang", b"robots", b"googlebot", b"<base")
_NOT_FOR_CANONICALS = {"hreflang", "lang", "media", "type"}
_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_AGENT = re.compile(r"\s*([-\w]+)\s*:(.*)", re.DOTALL)


@dataclass
class Page:
    is_html: bool
    canonicals: dict[str, list[str]] = field(default_factory=lambda: {"head": [], "header": [], "body": []})
    alternates: dict[str, set[tuple[str, str]]] = field(default_factory=lambda: {"head": set(), "header": set()})
    robots: dict[str, str] = field(default_factory=dict)
    """`noindex` and `nofollow`, where they are given, and what gives them."""


def read_page(response: Response) -> Page:
    content_type = response.headers.get("Content-Type", "text/html")
    page = Page(is_html="html" in content_type.lower())
    if "Link" in response.headers:
        links = response.links("canonical")
        page.canonicals["header"] += (url for url, given in links if not _NOT_FOR_CANONICALS & given.keys())
        links = response.links("alternate")
        page.alternates["header"] |= {(given["hreflang"], url) for url, given in links if "hreflang" in given}
    for header in response.headers.getall("X-Robots-Tag", ()):
        page.robots |= dict.fromkeys(restrictions(header), "its X-Robots-Tag header")
    if page.is_html and response.body:
        _read_html(response, page)
    return page


def restrictions(value: str) -> Iterator[str]:
    """Which of `noindex` and `nofollow` a robots value gives Googlebot. `agent:` holds until the next one."""
    applies = True
    for rules in value.lower().split(","):
        if (named := _AGENT.match(rules)) and named[1] not in _RULES_WITH_VALUES:
            applies, rules = named[1] == "googlebot", named[2]
        for rule in rules.split() if applies and ":" not in rules else ():
            yield from (name for name in ("noindex", "nofollow") if rule in (name, "none"))


def _read_html(response: Response, page: Page) -> None:
    # As for a crawler that runs scripts, a tracking pixel in a noscript element does not end the head.
    document = LexborHTMLParser(_worth_parsing(response.body), encoding=True, scripting=True)
    base = response
    for node in document.css("link[rel][href], meta[name], base[href]"):
        given = {name: value or "" for name, value in node.attributes.items()}
        if node.tag == "meta":
            if given["name"].strip().lower() in ("robots", "googlebot"):
                page.robots |= dict.fromkeys(restrictions(given.get("content", "")), "a meta tag")
        elif node.tag == "base":
            base = replace(response, url=response.absolute(given["href"])) if base is response else base
        else:
            relations = given["rel"].lower().split()
            if "canonical" in relations and given["href"].strip() and not _NOT_FOR_CANONICALS & given.keys():
                page.canonicals["head" if _in_head(node) else "body"].append(base.absolute(given["href"]))
            elif "alternate" in relations and "hreflang" in given and _in_head(node):
                page.alternates["head"].add((given["hreflang"], base.absolute(given["href"])))


def _worth_parsing(markup: bytes) -> bytes:
    """The page up to the first closing tag after the last word that could matter, which is seldom past the head."""
    lower = markup.lower()
    last = max(lower.rfind(word) for word in _WORDS_THAT_MATTER)
    if last >= 0 and (end := lower.find(b"</", last)) >= 0:
        markup = markup[:end]
    if markup.count(b"<") > limits.PAGE_TAGS:  # Parsing takes time with the square of the depth of nesting.
        markup = markup[: -len(markup.split(b"<", limits.PAGE_TAGS)[-1]) - 1]
    return markup


def _in_head(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag == "head"
