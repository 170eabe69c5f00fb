"""Django's `Sitemap` classes as rows. They are asked through `get_urls`, as Django's own view asks them."""

import sys
from collections.abc import Iterator, Mapping
from copy import copy
from itertools import islice
from types import SimpleNamespace
from typing import Any

from sitecanon.sources.objects import streamed

# Django wants a domain to put before each path. It is taken off again, because the rules give the origin.
_SITE = SimpleNamespace(domain="sitecanon.invalid", name="sitecanon.invalid")
_CHUNK_ITEMS = 2000


def sitemaps_in(value: object) -> list[Any]:
    """Give the `Sitemap` classes or instances that `value` is or holds, or none if it is anything else."""
    module = sys.modules.get("django.contrib.sitemaps")
    if not module:
        return []
    if isinstance(value, Mapping):
        members = list(value.values())
    elif isinstance(value, list | tuple):
        members = list(value)
    else:
        members = [value]
    classes = (member if isinstance(member, type) else type(member) for member in members)
    return members if any(issubclass(cls, module.Sitemap) for cls in classes) else []


def sitemap_rows(sitemaps: list[Any]) -> Iterator[dict[str, object]]:
    for class_or_instance in sitemaps:
        sitemap = class_or_instance() if callable(class_or_instance) else class_or_instance
        for part in _parts(_with_eager_location(sitemap)):
            for page in part.paginator.page_range:
                yield from (
                    _entry_as_row(part, entry) for entry in part.get_urls(page=page, site=_SITE, protocol="https")
                )


def _with_eager_location(sitemap: Any) -> Any:
    """Make an `i18n` sitemap give its locations as text.

    Django calls `location` in the item's language, but turns the result into text afterwards. That is too late for
    `reverse_lazy`, which would give one language's URL for all of them.
    """
    if not sitemap.i18n:
        return sitemap
    location = sitemap.location
    eager = copy(sitemap)
    eager.location = lambda item: str(location(item) if callable(location) else location)
    return eager


def _parts(sitemap: Any) -> Iterator[Any]:
    """Split a sitemap into copies with a few items each, so that one streamed query serves them all.

    Django itself would hold every item of an `i18n` sitemap in memory, and run the query again for each page.
    """
    stock = sys.modules["django.contrib.sitemaps"].Sitemap
    if any(getattr(type(sitemap), name) is not getattr(stock, name) for name in ("get_urls", "_urls", "paginator")):
        yield sitemap  # It has its own way from items to URLs, as Wagtail's has.
        return
    items = streamed(sitemap.items())
    while chunk := list(islice(items, _CHUNK_ITEMS)):
        part = copy(sitemap)
        part.items = chunk.copy
        yield part


def _entry_as_row(sitemap: Any, entry: Mapping[str, Any]) -> dict[str, object]:
    """Convert an entry of `get_urls` to a row. Language versions share the least of their URLs as `group`."""
    url = _without_domain(entry["location"])
    alternates = entry.get("alternates") or ()
    versions = {alternate["lang_code"]: _without_domain(alternate["location"]) for alternate in alternates}
    versions.pop("x-default", None)
    if sitemap.i18n and isinstance(entry.get("item"), tuple):
        locale = entry["item"][1]
    else:
        locale = next((code for code, version in versions.items() if version == url), None)
    return {
        "url": url,
        **{name: entry.get(name) for name in ("lastmod", "changefreq", "priority")},
        "locale": locale,
        "group": min(url, *versions.values()) if versions else None,
    }


def _without_domain(location: object) -> str:
    return str(location).removeprefix(f"https://{_SITE.domain}").removeprefix(f"http://{_SITE.domain}")
