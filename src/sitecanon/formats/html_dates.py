"""When a page says that it last changed."""

import json
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser

_NOT_THE_PAGE = frozenset({"WebSite", "Organization", "Person", "ImageObject", "Comment", "Review"})
_NO_DATE = "0001-01-01"  # What Hugo writes for a page that has none.


def modified_time(document: LexborHTMLParser) -> str | None:
    """Give the first of `article:modified_time`, `dateModified` and `og:updated_time`, as it is written."""
    return next((date for date in _dates(document) if date and not date.startswith(_NO_DATE)), None)


def _dates(document: LexborHTMLParser) -> Iterator[str]:
    yield _meta_content(document, "meta[property='article:modified_time'], meta[name='article:modified_time' i]")
    yield _json_ld_date(document)
    # In the body, microdata may describe a teaser or a comment.
    yield _meta_content(document, "head > meta[itemprop=dateModified]")
    yield _meta_content(document, "meta[property='og:updated_time'], meta[name='og:updated_time' i]")


def _meta_content(document: LexborHTMLParser, selector: str) -> str:
    contents = (meta.attrs.sget("content").strip() for meta in document.css(selector))
    return next(filter(None, contents), "")


def _json_ld_date(document: LexborHTMLParser) -> str:
    """Give the `dateModified` of a node such as `WebPage`. Without one, give the date on which the others agree."""
    dates = set()
    for node in _json_ld_nodes(document):
        date = node.get("dateModified")
        types = {str(name) for name in _as_list(node.get("@type"))}
        if not isinstance(date, str) or types & _NOT_THE_PAGE:
            continue
        if any(name.endswith("Page") for name in types):
            return date.strip()
        dates.add(date.strip())
    return dates.pop() if len(dates) == 1 else ""


def _json_ld_nodes(document: LexborHTMLParser) -> Iterator[dict[str, Any]]:
    """Give the top-level nodes and their main entities. Deeper ones are other things, such as a list's posts."""
    for script in document.css("script[type='application/ld+json' i]"):
        try:
            data = json.loads(script.text(), strict=False)
        except (ValueError, RecursionError):
            continue  # As for a search engine.
        for node in _objects(data):
            yield node
            yield from _objects(node.get("@graph"))
            yield from _objects(node.get("mainEntity"))


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in _as_list(value) if isinstance(item, dict)]


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
