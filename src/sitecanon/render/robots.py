"""Each host's robots.txt, and the listed URLs that it would forbid."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from sitecanon.formats.robots import AgentRules, RobotsTxt, read_robots
from sitecanon.manifest import ROBOTS_MARK, Release
from sitecanon.pages.table import IS_LISTED
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.quoting import literal
from sitecanon.rules.schema.robots import AgentRule, RobotsRule

# Keeping other crawlers out of listed pages, such as those that gather training data, is a choice and no fault.
SEARCH_ENGINES = ("*", "Googlebot", "Bingbot", "Baiduspider", "Yandex")


def robots_txt(rule: RobotsRule, index_urls: Sequence[str]) -> str:
    """Render the robots.txt of a host whose sitemap indexes are at `index_urls`."""
    if rule.closed:
        return f"{ROBOTS_MARK}User-agent: *\nDisallow: /\n"
    groups = [_group("*", rule, rule.crawl_delay)]
    for agent, own in rule.agents.items():
        # A crawler obeys one group alone, so one with just a delay would open every forbidden path to it.
        has_only_a_delay = own.model_fields_set == {"crawl_delay"}
        groups.append(_group(agent, rule if has_only_a_delay else own, own.crawl_delay))
    groups.append([f"Clean-param: {value}" for value in rule.clean_param])
    groups.append([f"Sitemap: {url}" for url in dict.fromkeys([*index_urls, *rule.sitemaps])])
    return ROBOTS_MARK + "\n".join("".join(f"{line}\n" for line in group) for group in groups if group)


def _group(agent: str, paths: RobotsRule | AgentRule, crawl_delay: float | None) -> list[str]:
    """Write the lines for one crawler. A group needs a rule, even an empty one, or Google joins it to the next."""
    rules = [*(f"Allow: {path}" for path in paths.allow), *(f"Disallow: {path}" for path in paths.disallow)]
    lines = [f"User-agent: {agent}", *(rules or ["Disallow:"])]
    if crawl_delay:
        lines.append(f"Crawl-delay: {crawl_delay:g}")
    return lines


def forbidden_pages(workspace: Workspace, pages: Table, rules: AgentRules) -> Iterator[tuple[int, str]]:
    """Give the route and the URL of each listed page that `rules` forbid."""
    if rules.screen is None:
        return
    may_match = f"regexp_full_match(path, {literal(rules.screen)})"
    for chunk in workspace.stream(f"SELECT route, origin || path FROM {pages} WHERE {IS_LISTED} AND {may_match}"):
        for route, url in zip(chunk[0].to_pylist(), chunk[1].to_pylist(), strict=True):
            if rules.forbidding(url):
                yield route, url


def forbidden_url_holds(workspace: Workspace, pages: Table, release: Release, own_file: Path | None) -> Iterator[str]:
    """Give a message for each robots.txt rule that forbids a listed page or a sitemap to a search engine.

    `own_file` is a robots.txt that the site has already. It counts where the release has none.
    """
    agents: Sequence[str]
    text = release.hosts[0].robots_txt  # Hosts differ only in their `Sitemap:` lines.
    if text:
        robots = RobotsTxt(text.encode())
        agents = SEARCH_ENGINES
        place = "under [robots]"
    elif own_file and own_file.is_file():
        robots = RobotsTxt(read_robots(own_file))
        agents = ["Googlebot"]  # As for the pages of a folder.
        place = f"in {own_file}"
    else:
        return
    sitemaps = [host.origin + release.index_path for host in release.hosts if host.index_xml]
    sitemaps += [url for host in release.hosts for url in host.included]
    sitemaps += [shard.origin + shard.path for shard in release.shards]
    seen = set()
    for agent in agents:
        rules = robots.rules_for(agent)
        if rules.screen is None or rules.screen in seen:
            continue
        seen.add(rules.screen)
        listed = (url for _, url in forbidden_pages(workspace, pages, rules))
        for what, urls in (("the sitemap", sitemaps), ("listed URLs such as", listed)):
            url = next(filter(rules.forbidding, urls), None)
            if url:
                who = "every crawler" if agent == "*" else agent
                yield (
                    f"robots.txt would forbid {what} {url} to {who} ({rules.forbidding(url)})."
                    f" Narrow that rule {place}, or keep those pages out of the sitemap."
                )
