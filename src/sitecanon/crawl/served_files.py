"""Recording whether each host serves its files of the live release."""

import random
from collections.abc import Iterable, Sequence
from hashlib import sha256

from sitecanon.crawl.declarations import record_forbidden_sitemaps, record_if_undeclared
from sitecanon.crawl.facts import Place
from sitecanon.crawl.server import Server
from sitecanon.formats.robots import GOOGLEBOT, RobotsTxt
from sitecanon.formats.sitemap.reader import as_stream, guess_root, has_html_tag
from sitecanon.manifest import ROBOTS_PATH, Host, Release, Shard
from sitecanon.progress import Progress

_SHARDS_OF_A_LARGE_SITE = 10


def fetch_sitemaps(server: Server, release: Release, every: bool, seed: int, progress: Progress) -> None:
    """Fetch each host's index and a few of its shards, or `every` one, and record whether they are the release's.

    The first numbers of the facts' files must be those of the release's shards.
    """
    facts = server.facts
    digests: dict[int, set[str]] = {}
    for host in (host for host in release.hosts if host.index_xml):
        index = facts.add_file(host.origin + release.index_path)
        digests[index] = {sha256(host.index_xml.encode()).hexdigest()}
        # A server may send a .gz file with a Content-Encoding, and it then arrives unpacked.
        digests |= {file: {shard.digest, shard.content} for file, shard in _chosen_shards(release, host, every, seed)}
        for url in host.included:
            _fetch_included(server, index, url)
    for done, (file, published) in enumerate(digests.items()):
        progress("Fetching sitemaps", done, len(digests))
        url = facts.file_names[file]
        body = server.download(url, Place(file), url)
        if body is not None:
            facts.record("served_sitemaps", file=file, url=url, is_published=sha256(body).hexdigest() in published)


def fetch_robots(server: Server, release: Release, agents: Iterable[str]) -> None:
    """Fetch each host's robots.txt, and record how it differs from the release's. `agents` have rules of their own."""
    for host in release.hosts:
        root = f"{host.origin}/"
        server.sites[root] = f"{host.origin}{release.base_path}/"
        if release.closed:
            server.facts.record("closed_origins", origin=host.origin)
        served = server.robots(root)
        if served is None:
            continue
        server.facts.record(
            "served_robots",
            url=host.origin + ROBOTS_PATH,
            status=server.robots_status(root),
            opens_closed_site=release.closed and not served.rules_for().closing(f"{release.base_path}/"),
            differing_agent=_differing_agent(served, release, host, agents),
        )
        if host.index_xml and not release.closed:
            index = host.origin + release.index_path
            shards = (host.origin + shard.path for shard in release.shards_of(host.origin))
            record_if_undeclared(server, root, index, is_optional=bool(release.base_path))
            record_forbidden_sitemaps(server, dict.fromkeys([index, *shards, *host.included]))


def _chosen_shards(release: Release, host: Host, every: bool, seed: int) -> Sequence[tuple[int, Shard]]:
    shards = [(file, shard) for file, shard in enumerate(release.shards) if shard.origin == host.origin]
    return shards if every else random.Random(seed).sample(shards, min(len(shards), _SHARDS_OF_A_LARGE_SITE))


def _fetch_included(server: Server, index: int, url: str) -> None:
    body = server.download(url, Place(index), url)
    if body is not None:
        root = guess_root(as_stream(body))
        is_html = not root and has_html_tag(body)
        server.facts.record("included_sitemaps", file=index, url=url, is_index=root == "sitemapindex", is_html=is_html)


def _differing_agent(served: RobotsTxt, release: Release, host: Host, agents: Iterable[str]) -> str | None:
    """Find a crawler whose rules are not the published ones. Bytes may differ, as a CDN may add groups of its own."""
    if release.closed or host.robots_txt is None or release.base_path:
        return None
    published = RobotsTxt(host.robots_txt.encode())
    every_agent = (GOOGLEBOT, "*", *agents)
    return next((agent for agent in every_agent if _rules(served, agent) != _rules(published, agent)), None)


def _rules(robots: RobotsTxt, agent: str) -> set[tuple[bool, str]]:
    return {(rule.allows, rule.pattern) for rule in robots.rules_for(agent).rules}
