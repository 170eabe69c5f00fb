"""The running site as a check sees it: its robots.txt and its sitemaps, and why one could not be had."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

from protego import Protego

from sitecanon.check import limits
from sitecanon.check.access import Access
from sitecanon.check.ledger import NOWHERE, Ledger, Place
from sitecanon.check.values import origin_of, resolved, url_key
from sitecanon.errors import RuleError
from sitecanon.net import Client, NetError, Response, TooLarge, host_of, without_secrets

UNDECIDED = frozenset({408, 429, 502, 503, 504})
"""Statuses that speak of the server's state, and say nothing of the page."""

_REFUSED = (401, 403)
"""A staging site or a firewall keeps the check out, which does not show that a file is missing."""

# RFC 9309, 2.3.1.2 and 2.5.
_REDIRECTS = 5
_ROBOTS_BYTES = 512_000


class Server:
    def __init__(self, client: Client, ledger: Ledger, hosts: frozenset[str], via: str | None) -> None:
        self.client, self.ledger = client, ledger
        self.hosts = hosts
        """Those that the user named."""
        self._via_host = via and host_of(via)
        self._robots: dict[str, Protego | None] = {}
        self._robots_faults: dict[str, str] = {}

    def public_address(self, url: str) -> str | None:
        """A file that was named by the `via` address has some other address in public."""
        return None if host_of(url) == self._via_host else url_key(url)

    def refusal(self, url: str) -> str:
        host = host_of(url)
        return f"{host} was not asked, because you did not name it. Add --allow-host {host}, or use --via"

    def sitemaps_at(self, target: str) -> list[tuple[str, str | None]]:
        """The sitemaps that a URL stands for, each with the origin whose robots.txt declared it."""
        url = resolved(target, target) or target
        origin = origin_of(url)
        if url not in (origin, f"{origin}robots.txt"):
            return [(url, None)]
        if self.robots(origin) is None:
            return []
        if not (declared := self.declared(origin)):
            self._report_undeclared(origin, None)
            return [(f"{origin}sitemap.xml", origin)]
        return [(sitemap, self.public_address(origin) or origin_of(sitemap)) for sitemap in declared]

    def robots(self, origin: str) -> Protego | None:
        """The origin's rules, fetched once. None, with a finding, where they could not be had."""
        if origin not in self._robots:
            url = f"{origin}robots.txt"
            answer = self._fetch(url)
            if isinstance(answer, Response) and answer.status < 500:
                # RFC 9309, 2.3.1.3: a 4xx allows everything. Protego does too after a byte-order mark.
                text = answer.body[:_ROBOTS_BYTES].decode("utf-8-sig", errors="replace")
                self._robots[origin] = Protego.parse(text if answer.status < 300 else "")
                if answer.status >= 300:
                    self._robots_faults[origin] = f", because {trouble(answer)} for it"
            else:
                self.ledger.report("unreachable", NOWHERE, url, trouble(answer))
                self._robots[origin] = None
        return self._robots[origin]

    def declared(self, origin: str) -> list[str]:
        rules = self.robots(origin)
        return [url for line in (rules.sitemaps if rules else ()) if (url := resolved(line, origin))]

    def confirm_declared(self, origin: str, address: str | None) -> None:
        """robots.txt must lead to `address`, itself or by an index; or to any sitemap where the address is unknown."""
        if self.robots(origin) is None:
            return
        declared = self.declared(origin)
        if declared and (address is None or address in map(url_key, declared)):
            return
        indexes = (self._fetch(url) for url in declared[:10])
        if not any(isinstance(index, Response) and f">{address}<".encode() in index.body for index in indexes):
            self._report_undeclared(origin, address)

    def _report_undeclared(self, origin: str, address: str | None) -> None:
        detail = (without_secrets(address) if address else "any sitemap") + self._robots_faults.get(origin, "")
        self.ledger.report("sitemap-not-in-robots", NOWHERE, f"{origin}robots.txt", detail)

    def download(self, url: str, place: Place, written: str | None) -> bytes | None:
        """A sitemap's bytes, or None with a finding at `place`."""
        answer = self._fetch(url)
        if isinstance(answer, Response) and answer.status == 200:
            return answer.body
        if isinstance(answer, TooLarge):
            code = "file-too-large"
        elif isinstance(answer, Response) and answer.status < 500 and answer.status not in _REFUSED:
            code = "missing-sitemap"
        else:
            code = "unreachable"
        self.ledger.report(code, place, written or without_secrets(url), trouble(answer))
        return None

    def _fetch(self, url: str) -> Response | NetError:
        if not self.client.allows(url):
            return NetError(url, self.refusal(url))
        try:
            answer = self.client.fetch(url, redirects=_REDIRECTS)
        except NetError as error:
            return error
        if answer.redirect and host_of(answer.redirect) and not self.client.allows(answer.redirect):
            return NetError(url, f"it redirects, and {self.refusal(answer.redirect)}")
        if answer.redirect:
            return NetError(url, f"its redirects lead nowhere within {_REDIRECTS} steps")
        return NetError(url, trouble(answer)) if answer.status in UNDECIDED else answer


def trouble(answer: Response | NetError) -> str:
    return answer.reason if isinstance(answer, NetError) else f"the server answers {answer.status}"


@contextmanager
def connect(urls: Sequence[str], access: Access, ledger: Ledger) -> Iterator[Server]:
    """`urls` are those that the user named. A password in one is sent as a header, and so reaches no report."""
    allowed = [*urls, *(host if "://" in host else f"https://{host}" for host in access.allow_hosts)]
    headers = dict(access.headers or {})
    for url in allowed:
        if not host_of(url):
            raise RuleError(f'"{without_secrets(url)}" is not a valid address. Write it as https://www.example.com/.')
        if (parts := urlsplit(url)).username:
            password = unquote(f"{parts.username}:{parts.password or ''}")
            headers["Authorization"] = f"Basic {b64encode(password.encode()).decode()}"
    with Client(
        allowed,
        via=access.via,
        headers=headers,
        timeout=access.timeout,
        max_bytes=limits.DOWNLOAD_BYTES,
        concurrency=access.concurrency,
        rate=access.rate,
    ) as client:
        yield Server(client, ledger, frozenset(host for url in allowed if (host := host_of(url))), access.via)
