"""The XML of sitemaps and of their index. It is well formed by construction.

A path is percent-encoded ASCII, so `&` and `'` are the only characters in it that need escaping.
"""

from collections.abc import Iterable

from sitecanon.manifest import Shard
from sitecanon.rules.model import Rules
from sitecanon.scratch import literal
from sitecanon.urls.hreflang import X_DEFAULT

FOOTER = b"</urlset>\n"

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
_GOOGLE = "http://www.google.com/schemas/sitemap"


def header(rules: Rules) -> bytes:
    routes = [route.rule for route in rules.routes.values()]
    namespaces = {
        'xmlns:xhtml="http://www.w3.org/1999/xhtml"': len(rules.locales) > 1 and "sitemap" in rules.languages.hreflang,
        f'xmlns:image="{_GOOGLE}-image/1.1"': any(route.images for route in routes),
        f'xmlns:video="{_GOOGLE}-video/1.1"': any(route.video for route in routes),
        f'xmlns:news="{_GOOGLE}-news/0.9"': any(route.news for route in routes),
    }
    declared = " ".join([_NAMESPACE, *(namespace for namespace, used in namespaces.items() if used)])
    return f"{_DECLARATION}<urlset {declared}>\n".encode()


def pack_links(members: str, x_default: str) -> str:
    """SQL that packs a list of (code, path) into a short text, which `entry` expands."""
    packed = f"array_to_string(list_transform({members}, lambda link: link[1] || chr(9) || link[2]), chr(10))"
    return _escaped(f"concat({packed}, chr(10) || '{X_DEFAULT}' || chr(9) || {x_default})")


def entry(origin: str, with_links: bool) -> str:
    """SQL for a `url` element, from the columns `path`, `lastmod`, `extensions` and `links`."""
    start = '<xhtml:link rel="alternate" hreflang="'
    href, between = literal(f'" href="{origin}'), literal(f'"/>{start}')
    links = f"""'{start}' || replace(replace(links, chr(9), {href}), chr(10), {between}) || '"/>'"""
    return f"""concat({literal(f"<url><loc>{origin}")}, {_escaped("path")}, '</loc>',
                      '<lastmod>' || lastmod || '</lastmod>', extensions, {links if with_links else "NULL"},
                      '</url>' || chr(10))"""


def index(origin: str, shards: Iterable[Shard]) -> str:
    entries = (f"<sitemap><loc>{origin}{s.path}</loc><lastmod>{s.changed}</lastmod></sitemap>\n" for s in shards)
    return f"{_DECLARATION}<sitemapindex {_NAMESPACE}>\n{''.join(entries)}</sitemapindex>\n"


def _escaped(text: str) -> str:
    return f"replace(replace({text}, '&', '&amp;'), '''', '&apos;')"
