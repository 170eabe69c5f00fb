"""The running site as a crawl sees it: its robots.txt and its sitemaps, and why one could not be had."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sitecanon.crawl.access import Access
from sitecanon.crawl.facts import Facts, Place
from sitecanon.errors import RuleError
from sitecanon.formats.robots import AgentRules, PathRule, RobotsTxt
from sitecanon.formats.sitemap import limits
from sitecanon.net import (
    Challenged,
    Client,
    NetError,
    Response,
    TimedOut,
    TooLarge,
    authority_of,
    checked_url,
    without_secrets,
)
from sitecanon.plurals import counted
from sitecanon.urls.keys import after_origin, resolved, root_of, url_key

UNDECIDED = frozenset({408, 429, 502, 503, 504})
"""Statuses that speak of the server's state, and say nothing of the page."""

_REFUSED = (401, 403)
"""A staging site or a firewall keeps the crawl out, which does not show that a file is missing."""

SEND_CREDENTIALS = "Send the site's password or token with --header, which goes only to the targets' own origins"

_REDIRECTS = 5  # RFC 9309, 2.3.1.2.


class Failure(NamedTuple):
    """Why something was not seen."""

    reason: str
    firewall: str | None = None


class Server:
    """The hosts of one audit. A `root` is an origin with a slash."""

    def __init__(self, client: Client, facts: Facts, named_urls: Sequence[str], access: Access) -> None:
        self.client = client
        self.facts = facts
        self.access = access
        self._via_host = access.via and authority_of(access.via)
        self.named_hosts = set(map(authority_of, named_urls))
        roots = (url_key(resolved("/", url) or "") for url in named_urls if self.public_url(url))
        self.named_roots = list(dict.fromkeys(filter(None, roots)))
        """The roots of the hosts that the user named, but for `via`."""
        self.sites: dict[str, str] = {}
        """The folder of each target that is a site's home page, and not a sitemap."""
        self._robots: dict[str, RobotsTxt | None] = {}
        self._robots_responses: dict[str, Response] = {}
        self._googlebot_rules: dict[str, AgentRules] = {}
        self._failed_downloads: set[tuple[int | None, str]] = set()
        for host in self.named_hosts:
            facts.record("named_hosts", host=host)

    def public_url(self, url: str) -> str | None:
        """Give a URL's key. None for one on the `via` host, whose public URL is not known."""
        return None if authority_of(url) == self._via_host else url_key(url)

    def robots(self, root: str) -> RobotsTxt | None:
        """Give a host's robots.txt, which is fetched once. None where it could not be had."""
        if root not in self._robots:
            self._robots[root] = self._fetch_robots(root)
        return self._robots[root]

    def robots_status(self, root: str) -> int:
        """Give the status of a robots.txt that `robots` has given."""
        return self._robots_responses[root].status

    def forbidding(self, url: str, root: str | None = None) -> PathRule | None:
        """Find the rule that keeps Googlebot from a URL, in the robots.txt files fetched so far."""
        rules = self._googlebot_rules.get(root or root_of(url))
        if not rules or not rules.rules:
            return None
        return rules.forbidding(url if url.isascii() else resolved(url, url) or url)

    def may_fetch(self, url: str) -> bool:
        """Tell whether both robots.txt and `--exclude` allow a URL."""
        return not self.forbidding(url) and not self.access.exclusions.forbidding(url)

    def declared_sitemaps(self, root: str) -> list[str]:
        robots = self.robots(root)
        return list(filter(None, (resolved(line, root) for line in robots.sitemaps))) if robots else []

    def all_declared_sitemaps(self) -> list[str]:
        """List the sitemaps of every robots.txt that has been fetched."""
        return [url for root in list(self._robots) for url in self.declared_sitemaps(root)]

    def download(self, url: str, place: Place, written: str | None) -> bytes | None:
        """Fetch a sitemap. Where that fails, record the failure at `place`, under the URL as it is `written`."""
        result = self.fetch(url)
        if isinstance(result, Response) and result.status == 200:
            return result.body
        reason, firewall = describe_failure(result)
        cause = "too_large" if isinstance(result, TooLarge) else "unreachable"
        if isinstance(result, Response) and result.status in _REFUSED:
            reason += f". {SEND_CREDENTIALS}"
        elif isinstance(result, Response) and result.status < 500:
            cause = "missing"
        # A host that may not be requested is recorded once for each index.
        if self.client.allows(url) or (place.file, reason) not in self._failed_downloads:
            shown = written if written and not firewall else without_secrets(url)
            self.facts.record(
                "fetch_failures", **place._asdict(), url=shown, cause=cause, reason=reason, firewall=firewall
            )
        self._failed_downloads.add((place.file, reason))
        return None

    def fetch(self, url: str) -> Response | NetError:
        """Request a URL and follow its redirects, as a crawler does for robots.txt and for a sitemap."""
        if not self.client.allows(url):
            return NetError(url, describe_refusal(url))
        try:
            response = self.client.fetch(url, redirects=_REDIRECTS)
        except NetError as error:
            return error
        target = response.redirect
        if target and authority_of(target) and not self.client.allows(target):
            return NetError(url, f"the target of its redirect, nor {describe_refusal(target)}")
        if target:
            return NetError(url, f"its redirects lead nowhere within {_REDIRECTS} steps")
        return NetError(url, describe_failure(response).reason) if response.status in UNDECIDED else response

    def _fetch_robots(self, root: str) -> RobotsTxt | None:
        """Fetch and parse a host's robots.txt, and record its warnings, or why it could not be had."""
        url = f"{root}robots.txt"
        response = self.fetch(url)
        if not isinstance(response, Response) or response.status >= 500:
            self.facts.record("fetch_failures", url=url, cause="unreachable", **describe_failure(response)._asdict())
            return None
        robots = RobotsTxt(response.body if response.status < 300 else b"")  # RFC 9309, 2.3.1.3: a 4xx allows all.
        is_new = all(other.url != response.url for other in self._robots_responses.values())
        if robots.warnings and is_new:
            file = self.facts.add_file(response.url)
            for line, warning in robots.warnings:
                self.facts.record("robots_warnings", file=file, line=line, url=response.url, warning=warning)
        self._robots_responses[root] = response
        self._googlebot_rules[root] = self._note_closure(root, robots.rules_for())
        return robots

    def _note_closure(self, root: str, rules: AgentRules) -> AgentRules:
        """Record the rule that closes a host's whole site, if one does, and give the rules that the audit obeys."""
        site = next((folder for folder in self.sites.values() if folder.startswith(root)), None)
        closing = rules.closing(after_origin(site or root))
        if closing:
            self.facts.record("closures", root=root, carrier="robots.txt", rule=str(closing[0]), is_target=bool(site))
        return rules.without(closing) if self.access.staging else rules


def describe_failure(result: Response | NetError) -> Failure:
    if isinstance(result, Challenged):
        return Failure(result.reason, result.firewall)
    if isinstance(result, TimedOut):
        return Failure(f"{result.reason}. For a slow site, raise --timeout")
    if isinstance(result, NetError):
        return Failure(result.reason)
    return Failure(f"the server answers {result.status}" + (". Lower --rate" if result.status == 429 else ""))


def describe_refusal(url: str, count: int | None = None) -> str:
    """Say that the URL's host was not requested, for `count` URLs or for any, and how to allow it."""
    host = authority_of(url)
    what = counted(count, "URL") if count else "anything"
    return (
        f"{what} on {host}, because requests go only to the hosts that you name. Add --allow-host {host}, or send the"
        " requests to a test server with --via"
    )


@contextmanager
def connect(urls: Sequence[str], access: Access, facts: Facts) -> Iterator[Server]:
    """Connect to the hosts of `urls`, which are the targets that the user named, and to those that `access` allows."""
    other_hosts = access.allowed_origins
    allowed = [checked_url(url, "https://www.example.com/") for url in (*urls, *other_hosts, *access.map_origins)]
    recipients = urls or other_hosts  # A local file names no host.
    if access.headers and not (recipients or access.via):
        raise RuleError("--header would be sent to no host. Name the one that needs it with --allow-host or --via.")
    with Client(
        allowed,
        via=access.via,
        via_host=access.via_host,
        headers=access.headers,
        headers_to=recipients,
        timeout=access.timeout,
        max_bytes=limits.DOWNLOAD_BYTES,
        concurrency=access.concurrency,
        rate=access.rate,
    ) as client:
        yield Server(client, facts, allowed, access)
