"""Confirm that each host serves its files of the live release."""

import random
from collections.abc import Iterable, Sequence
from hashlib import sha256

from sitecanon.audit.ledger import NOWHERE
from sitecanon.crawl.declarations import confirm_allowed, confirm_declared, confirm_included
from sitecanon.crawl.server import Server
from sitecanon.formats.robots import GOOGLEBOT, RobotsTxt
from sitecanon.manifest import ROBOTS_PATH, Host, Release, Shard
from sitecanon.progress import Progress

_SHARDS_OF_A_LARGE_SITE = 10


def confirm_sitemaps(server: Server, release: Release, whole: bool, seed: int, progress: Progress) -> None:
    """The ledger's first files must be the release's shards. Unless `whole`, a few of each host are fetched."""
    ledger = server.ledger
    digests: dict[int, set[str]] = {}
    for host in (host for host in release.hosts if host.index_xml):
        index = ledger.number(host.origin + release.index_path)
        digests[index] = {sha256(host.index_xml.encode()).hexdigest()}
        # A server may send a .gz file with a Content-Encoding, and it then arrives unpacked.
        digests |= {n: {shard.digest, shard.content} for n, shard in _shards(release, host, whole, seed)}
        for url in host.included:
            confirm_included(server, (index, None), url)
    for done, (number, accepted) in enumerate(digests.items()):
        progress("Fetching sitemaps", done, len(digests))
        url = ledger.files[number]
        body = server.download(url, (number, None), url)
        if body is not None and sha256(body).hexdigest() not in accepted:
            ledger.report("release-differs", (number, None), url)


def _shards(release: Release, host: Host, whole: bool, seed: int) -> Sequence[tuple[int, Shard]]:
    shards = [(number, shard) for number, shard in enumerate(release.shards) if shard.origin == host.origin]
    return shards if whole else random.Random(seed).sample(shards, min(len(shards), _SHARDS_OF_A_LARGE_SITE))


def confirm_robots(server: Server, release: Release, agents: Iterable[str]) -> None:
    """Each host's robots.txt must lead to its sitemaps, or close the site. `agents` have rules of their own."""
    if release.base_path:  # The host's robots.txt may be in other hands.
        server.ledger.severities["sitemap-not-in-robots"] = "warning"
    for host in release.hosts:
        origin, index = f"{host.origin}/", host.origin + release.index_path
        if (served := server.robots(origin)) is None:
            continue
        if difference := _robots_difference(served, release, host, agents):
            detail = f": {difference}{server.robots_absence(origin)}"
            server.ledger.report("release-differs", NOWHERE, host.origin + ROBOTS_PATH, detail)
        if host.index_xml and not release.closed:
            confirm_declared(server, origin, index)
            shards = (host.origin + shard.path for shard in release.shards_of(host.origin))
            confirm_allowed(server, dict.fromkeys([index, *shards, *host.included], NOWHERE))


def _robots_difference(served: RobotsTxt, release: Release, host: Host, agents: Iterable[str]) -> str | None:
    """Rules are compared and not bytes, because a CDN may add comments and groups of its own."""
    if release.closed:
        folder, rules = f"{release.base_path}/", served.rules_for()
        exceptions = (rule for rule in rules.rules if rule.allows and rule.pattern.startswith((folder, "*")))
        is_open = not rules.forbidding(folder) or not rules.forbidding(f"{folder}page") or any(exceptions)
        return "the release is closed, but Googlebot may crawl the site" if is_open else None
    if host.robots_txt is None or release.base_path:
        return None
    published = RobotsTxt(host.robots_txt.encode())
    differing = (agent for agent in (GOOGLEBOT, "*", *agents) if _rules(served, agent) != _rules(published, agent))
    return next((f"it has other rules for {agent}" for agent in differing), None)


def _rules(robots: RobotsTxt, agent: str) -> set[tuple[bool, str]]:
    return {(rule.allows, rule.pattern) for rule in robots.rules_for(agent).rules}
