"""Find a site's sitemaps, and confirm that robots.txt leads to them and allows them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from io import BufferedReader, BytesIO

from sitecanon.audit.ledger import NOWHERE, Place, open_ledger
from sitecanon.audit.reading.entries import EntryChecker, Setting
from sitecanon.audit.reading.file import read_sitemap, root_name
from sitecanon.crawl.server import Server
from sitecanon.net import Response, without_secrets
from sitecanon.urls.keys import resolved, root_of, url_key

_DECLARED_TO_OPEN = 10
_MAY_BE_A_FOLDER = re.compile(r"([^?]*/)(?:(index\.html?)|((?:(?!sitemap)[^/?.])*))", re.IGNORECASE)
_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)


def sitemaps_at(server: Server, target: str, optional: bool) -> list[tuple[str, str | None]]:
    """The sitemaps that a URL stands for, each with the origin whose robots.txt led to it.

    A site's address is added to `server.sites`. With `optional`, such a site need not have a sitemap.
    """
    url = (resolved(target, target) or target).partition("#")[0]
    origin = root_of(url)
    if url in (origin, f"{origin}robots.txt"):
        url = folder = origin
    elif not (folder := _folder_at(server, url) or ""):
        return [(url, None)]
    server.sites[url] = url_key(folder) or folder
    if server.robots(origin) is None:
        return []
    declared, usual = server.declared(origin), f"{folder}sitemap.xml"
    inside = [sitemap for sitemap in declared if _path(sitemap).startswith(_path(folder))]
    if inside or (declared and not _exists(server, usual)):
        return [(sitemap, server.public_address(origin) or root_of(sitemap)) for sitemap in inside or declared]
    missing = optional and not _exists(server, usual)
    if missing or folder != origin:
        # A sitemap is then optional, or the host's robots.txt may be in other hands.
        server.ledger.severities["sitemap-not-in-robots"] = "warning"
    confirm_declared(server, origin, usual if declared else None)
    return [] if missing else [(usual, origin)]


def _path(url: str) -> str:
    return url[len(root_of(url)) - 1 :]


def _folder_at(server: Server, url: str) -> str | None:
    """The folder whose home page the URL is. None where it is a sitemap, which may have any address."""
    if not (parts := _MAY_BE_A_FOLDER.fullmatch(url)):
        return None
    answer = server.fetch(url)
    if not isinstance(answer, Response) or (answer.status == 200 and not _is_page(answer)):
        return None
    if parts[3]:
        return f"{url}/" if answer.status == 200 else None
    return parts[1]


def _is_page(answer: Response) -> bool:
    """The content decides where it can, because a script may send a sitemap as text/html."""
    start = answer.body[:4096].lstrip()
    labelled = "html" in answer.headers.get("Content-Type", "") and start.startswith(b"<")
    return not root_name(_stream(answer.body)) and (labelled or _HTML.search(start) is not None)


def _exists(server: Server, url: str) -> bool:
    """False only where the server says so, by a status or by an ordinary page."""
    answer = server.fetch(url)
    return not isinstance(answer, Response) or not (answer.status in (404, 410) or _is_page(answer))


def _stream(body: bytes) -> BufferedReader:
    return BufferedReader(BytesIO(body))


def confirm_declared(server: Server, origin: str, address: str | None) -> None:
    """robots.txt must lead to `address`, itself or by an index; or to any sitemap where the address is unknown."""
    if server.robots(origin) is None:
        return
    declared = server.declared(origin)
    if declared and (address is None or _leads_to(server, declared, address)):
        return
    detail = (without_secrets(address) if address else "any sitemap") + server.robots_absence(origin)
    server.ledger.report("sitemap-not-in-robots", NOWHERE, f"{origin}robots.txt", detail, address)


def _leads_to(server: Server, declared: list[str], address: str) -> bool:
    reached = set(map(url_key, declared))
    for url in declared[:_DECLARED_TO_OPEN]:
        if url_key(address) not in reached and isinstance(answer := server.fetch(url), Response):
            reached.update(map(url_key, [answer.url, *_children(answer.body)]))
    if url_key(address) in reached:
        return True
    return isinstance(answer := server.fetch(address), Response) and url_key(answer.url) in reached


def _children(body: bytes) -> list[str]:
    """The sitemaps that an index names. It is no part of the set, so its own faults are thrown away."""
    if root_name(_stream(body)) != "sitemapindex":
        return []
    with open_ledger(None, 1, None) as ledger:
        entries = EntryChecker(Setting(ledger, datetime.now(UTC), ()), ledger.number(""))
        read_sitemap(_stream(body), entries)
    return [address for _, address in entries.children]


def confirm_allowed(server: Server, sitemaps: Mapping[str, Place]) -> None:
    """Report each sitemap, by its address, that a robots.txt forbids. None is fetched for this alone."""
    for address, place in sitemaps.items():
        if rule := server.forbidding(address):
            server.ledger.report("sitemap-blocked", place, without_secrets(address), str(rule))


def confirm_included(server: Server, place: Place, url: str) -> None:
    """A sitemap that the index only names must exist, and must not be an index itself."""
    if (body := server.download(url, place, url)) is None:
        return
    if root_name(_stream(body)) == "sitemapindex":
        server.ledger.report("nested-index", place, url, f"{url}. List its own sitemaps under sitemap.include")
    elif not root_name(_stream(body)) and _HTML.search(body[:4096]):
        server.ledger.report("not-a-sitemap", place, url, "it is an HTML page")
