"""The running site as a check sees it: its robots.txt and its sitemaps, and why one could not be had."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sitecanon.audit import limits
from sitecanon.audit.access import Access
from sitecanon.audit.ledger import NOWHERE, Ledger, Place
from sitecanon.errors import RuleError
from sitecanon.formats.robots import AgentRules, PathRule, RobotsTxt
from sitecanon.net import Client, NetError, Response, TimedOut, TooLarge, authority_of, checked_address, without_secrets
from sitecanon.urls.keys import resolved, root_of, url_key

UNDECIDED = frozenset({408, 429, 502, 503, 504})
"""Statuses that speak of the server's state, and say nothing of the page."""

_REFUSED = (401, 403)
"""A staging site or a firewall keeps the check out, which does not show that a file is missing."""

_REDIRECTS = 5  # RFC 9309, 2.3.1.2.


class Server:
    def __init__(self, client: Client, ledger: Ledger, named: Sequence[str], via: str | None) -> None:
        """`named` are the URLs of the hosts that the user named."""
        self.client, self.ledger = client, ledger
        self.hosts = frozenset(host for url in named if (host := authority_of(url)))
        self._via_host = via and authority_of(via)
        keys = (url_key(resolved("/", url) or "") for url in named if self.public_address(url))
        self.roots = list(dict.fromkeys(key for key in keys if key))
        """Those of the named hosts, but for the `via` address."""
        self.sites: dict[str, str] = {}
        """The folder of each target that is a site's address and not a sitemap's."""
        self._robots: dict[str, RobotsTxt | None] = {}
        self._rules: dict[str, AgentRules] = {}
        self._robots_answers: dict[str, Response] = {}
        self._refusals: set[tuple[int | None, str]] = set()

    def public_address(self, url: str) -> str | None:
        """A file that was named by the `via` address has some other address in public."""
        return None if authority_of(url) == self._via_host else url_key(url)

    def robots(self, origin: str) -> RobotsTxt | None:
        """The origin's robots.txt, fetched once. None, with a finding, where it could not be had."""
        if origin not in self._robots:
            url = f"{origin}robots.txt"
            answer = self.fetch(url)
            if isinstance(answer, Response) and answer.status < 500:
                # RFC 9309, 2.3.1.3: a 4xx allows everything.
                robots = self._robots[origin] = RobotsTxt(answer.body if answer.status < 300 else b"")
                self._rules[origin] = robots.rules_for()
                if robots.warnings and all(other.url != answer.url for other in self._robots_answers.values()):
                    file = self.ledger.number(answer.url)
                    for line, doubt in robots.warnings:
                        self.ledger.report("robots-invalid", (file, line), answer.url, doubt, doubt)
                self._robots_answers[origin] = answer
            else:
                self.ledger.report("unreachable", NOWHERE, url, trouble(answer))
                self._robots[origin] = None
        return self._robots[origin]

    def robots_answer(self, origin: str) -> Response | None:
        return self._robots_answers[origin] if self.robots(origin) else None

    def robots_absence(self, origin: str) -> str:
        """The end of a sentence that says why the origin has no robots.txt, if it has none."""
        answer = self.robots_answer(origin)
        return f", because {trouble(answer)} for it" if answer and answer.status >= 300 else ""

    def forbidding(self, url: str, origin: str | None = None) -> PathRule | None:
        """The rule that keeps Googlebot from a URL, among those fetched so far."""
        rules = self._rules.get(origin or root_of(url))
        if not rules or not rules.rules:
            return None
        return rules.forbidding(url if url.isascii() else resolved(url, url) or url)

    def declared(self, origin: str) -> list[str]:
        robots = self.robots(origin)
        return [url for line in (robots.sitemaps if robots else ()) if (url := resolved(line, origin))]

    def all_declared(self) -> list[str]:
        """The sitemaps of every robots.txt that has been fetched."""
        return [url for origin in list(self._robots) for url in self.declared(origin)]

    def download(self, url: str, place: Place, written: str | None) -> bytes | None:
        """A sitemap's bytes, or None with a finding at `place`."""
        answer = self.fetch(url)
        if isinstance(answer, Response) and answer.status == 200:
            return answer.body
        if isinstance(answer, TooLarge):
            code = "file-too-large"
        elif isinstance(answer, Response) and answer.status < 500 and answer.status not in _REFUSED:
            code = "missing-sitemap"
        else:
            code = "unreachable"
        reason = trouble(answer)
        if isinstance(answer, Response) and answer.status in _REFUSED:
            reason += ". Send the site's password or token with --header, which goes only to the targets' own origins"
        if self.client.allows(url) or (place[0], reason) not in self._refusals:  # Once for an index and a host.
            self.ledger.report(code, place, written or without_secrets(url), reason)
        self._refusals.add((place[0], reason))
        return None

    def fetch(self, url: str) -> Response | NetError:
        """Follow redirects, as a crawler does for robots.txt and for a sitemap."""
        if not self.client.allows(url):
            return NetError(url, refusal(url))
        try:
            answer = self.client.fetch(url, redirects=_REDIRECTS)
        except NetError as error:
            return error
        if answer.redirect and authority_of(answer.redirect) and not self.client.allows(answer.redirect):
            return NetError(url, f"the target of its redirect, nor {refusal(answer.redirect)}")
        if answer.redirect:
            return NetError(url, f"its redirects lead nowhere within {_REDIRECTS} steps")
        return NetError(url, trouble(answer)) if answer.status in UNDECIDED else answer


def trouble(answer: Response | NetError) -> str:
    if isinstance(answer, TimedOut):
        return f"{answer.reason}. For a slow site, raise --timeout"
    if isinstance(answer, NetError):
        return answer.reason
    return f"the server answers {answer.status}" + (". Lower --rate" if answer.status == 429 else "")


def refusal(url: str, count: int | None = None) -> str:
    host = authority_of(url)
    what = f"{count:,} {'URL' if count == 1 else 'URLs'} on {host}" if count else f"anything on {host}"
    return (
        f"{what}, because requests go only to the hosts that you name. Add --allow-host {host}, or send the requests"
        " to a test server with --via"
    )


@contextmanager
def connect(urls: Sequence[str], access: Access, ledger: Ledger) -> Iterator[Server]:
    """Connect to the hosts of `urls`, which are the targets that the user named, and to those that `access` allows."""
    other_hosts = [host if "://" in host else f"https://{host}" for host in access.allow_hosts]
    allowed = [checked_address(url, "https://www.example.com/") for url in (*urls, *other_hosts, *access.map_origins)]
    recipients = urls or other_hosts  # A local file names no host.
    if access.headers and not (recipients or access.via):
        raise RuleError("--header would be sent to no host. Name the one that needs it with --allow-host or --via.")
    with Client(
        allowed,
        via=access.via,
        headers=access.headers,
        headers_to=recipients,
        timeout=access.timeout,
        max_bytes=limits.DOWNLOAD_BYTES,
        concurrency=access.concurrency,
        rate=access.rate,
    ) as client:
        yield Server(client, ledger, allowed, access.via)
