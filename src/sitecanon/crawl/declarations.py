"""Finding a site's sitemaps, and recording whether robots.txt leads to them and allows them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain

from sitecanon.crawl.server import Server
from sitecanon.formats.html import read_html
from sitecanon.formats.sitemap.reader import SitemapReader, as_stream, guess_root, has_html_tag
from sitecanon.formats.sitemap.records import Entry, Unreadable
from sitecanon.net import NetError, Response, without_secrets
from sitecanon.urls.keys import after_origin, resolved, root_of, url_key

_DECLARED_TO_OPEN = 10
_OTHER_USUAL_NAMES = ("sitemap_index.xml", "sitemap-index.xml", "wp-sitemap.xml")
_MAY_BE_A_FOLDER = re.compile(r"(?P<folder>[^?]*/)(?:index\.html?|(?P<name>(?:(?!sitemap)[^/?.])*))", re.IGNORECASE)


def sitemaps_at(server: Server, target: str, optional: bool) -> list[tuple[str, str | None]]:
    """Find the sitemaps that a URL stands for, each with the root of the host whose robots.txt led to it.

    A site's home page is added to `server.sites`. With `optional`, such a site need not have a sitemap.
    """
    url = (resolved(target, target) or target).partition("#")[0]
    root = root_of(url)
    if url == f"{root}robots.txt":
        url = root
    folder = root if url == root else _site_folder_at(server, url)
    if not folder:
        return [(url, None)]
    server.sites[url] = url_key(folder) or folder
    if server.robots(root) is None:
        return []

    declared = server.declared_sitemaps(root)
    in_folder = [sitemap for sitemap in declared if after_origin(sitemap).startswith(after_origin(folder))]
    undeclared = None if in_folder else _find_undeclared(server, folder)
    if declared and not undeclared:
        return [(sitemap, server.public_url(root) or root_of(sitemap)) for sitemap in in_folder or declared]
    has_none = optional and not undeclared
    record_if_undeclared(server, root, undeclared if declared else None, is_optional=has_none or folder != root)
    return [] if has_none else [(undeclared or f"{folder}sitemap.xml", root)]


def record_if_undeclared(server: Server, root: str, sitemap: str | None, is_optional: bool = False) -> None:
    """Record a sitemap that the host's robots.txt does not lead to, itself or by an index.

    Where `sitemap` is None its URL is unknown, and any sitemap will do.
    """
    if server.robots(root) is None or server.robots_status(root) == 401:  # Behind a password, it was not seen.
        return
    declared = server.declared_sitemaps(root)
    if declared and (sitemap is None or _leads_to(server, declared, sitemap)):
        return
    server.facts.record(
        "undeclared_sitemaps",
        robots_url=f"{root}robots.txt",
        robots_status=server.robots_status(root),
        sitemap=sitemap,
        is_optional=is_optional,
    )


def record_forbidden_sitemaps(server: Server, files: Mapping[str, int | None]) -> None:
    """Record the sitemaps that a robots.txt forbids. `files` has each one's URL, and its number if it was read."""
    for url, file in files.items():
        rule = server.forbidding(url)
        if rule:
            server.facts.record("forbidden_sitemaps", file=file, url=without_secrets(url), rule=str(rule))


def _site_folder_at(server: Server, url: str) -> str | None:
    """Give the folder whose home page the URL is. None where it is a sitemap, which may have any URL."""
    parts = _MAY_BE_A_FOLDER.fullmatch(url)
    if not parts:
        return None
    response = server.fetch(url)
    if not isinstance(response, Response) or (response.status == 200 and not _is_page(response)):
        return None
    if parts["name"]:
        return f"{url}/" if response.status == 200 else None
    return parts["folder"]


def _is_page(response: Response) -> bool:
    """Tell an HTML page from a sitemap. The content decides first, because a script may send a sitemap as HTML."""
    if guess_root(as_stream(response.body)):
        return False
    start = response.body[:4096].lstrip()
    return has_html_tag(start) or (start.startswith(b"<") and "html" in response.content_type)


def _find_undeclared(server: Server, folder: str) -> str | None:
    """Look for a site's sitemap under the usual names, and then where its home page's `<link>` says."""
    usual = f"{folder}sitemap.xml"
    if _may_exist(server, usual):
        return usual
    others = chain((folder + name for name in _OTHER_USUAL_NAMES), _linked_sitemaps(server, folder))
    return next((url for url in others if _is_sitemap(server, url)), None)


def _linked_sitemaps(server: Server, home: str) -> Iterator[str]:
    """Give the sitemaps that a home page names. It may redirect once within the site, as to a language's."""
    if not server.may_fetch(home):
        return
    with suppress(NetError):
        response = server.client.fetch(home)
        if response.redirect and response.redirect.startswith(home) and server.may_fetch(response.redirect):
            response = server.client.fetch(response.redirect)
        tags = read_html(response.body, response.url, now=server.facts.now, content_type=response.content_type)
        yield from tags.sitemaps[:_DECLARED_TO_OPEN]


def _is_sitemap(server: Server, url: str) -> bool:
    response = server.fetch(url)
    return isinstance(response, Response) and response.status == 200 and bool(guess_root(as_stream(response.body)))


def _may_exist(server: Server, sitemap: str) -> bool:
    """Tell whether a sitemap may exist. Only the server can deny it, by a status or by an ordinary page."""
    response = server.fetch(sitemap)
    return not isinstance(response, Response) or not (response.status in (404, 410) or _is_page(response))


def _leads_to(server: Server, declared: list[str], sitemap: str) -> bool:
    """Tell whether a sitemap is declared, or named by a declared index, perhaps by way of a redirect."""
    key = url_key(sitemap)
    reached = set(map(url_key, declared))
    for url in declared[:_DECLARED_TO_OPEN]:
        if key in reached:
            break
        response = server.fetch(url)
        if isinstance(response, Response):
            reached.update(map(url_key, [response.url, *_children(response.body)]))
    if key in reached:
        return True
    response = server.fetch(sitemap)
    return isinstance(response, Response) and url_key(response.url) in reached


def _children(body: bytes) -> list[str]:
    """List the sitemaps that an index names. It is no part of the set, so its own defects do not matter."""
    locs: list[str] = []
    if guess_root(as_stream(body)) == "sitemapindex":
        with suppress(Unreadable):
            locs.extend(record.loc for record in SitemapReader(as_stream(body)).records() if isinstance(record, Entry))
    return locs
