"""The changes that crawlers notice though no URL is decided differently: robots.txt, the index and hreflang."""

from collections.abc import Iterator
from itertools import chain

from sitecanon.diff.result import ChangeTally, Example
from sitecanon.diff.sides import Side
from sitecanon.formats.robots import AgentRules, RobotsTxt
from sitecanon.render.layout import Output
from sitecanon.render.robots import SEARCH_ENGINES, forbidden_pages, robots_txt
from sitecanon.rules.model import Rules
from sitecanon.rules.schema.robots import RobotsRule


def count_settings(old: Side, new: Side, tally: ChangeTally) -> None:
    """Add the changes of the site's settings to `tally`. A change that is no route's is counted under its key."""
    before = old.policy.rules
    after = new.policy.rules
    home = f"{new.layout.origins[0]}{after.base_path}/"
    if after.is_closed and not before.is_closed:
        tally.add("robots.closed", "closed", Example(home, "open", "closed"))
    elif before.is_closed and not after.is_closed:
        tally.add("robots.closed", "opened", Example(home, "closed", "open"))
    if before.robots != after.robots:
        _count_disallowed(old, new, tally)
    if len(after.locales) > 1 and before.languages.hreflang and not after.languages.hreflang:
        carriers = " and ".join(before.languages.hreflang)
        tally.add("locales.hreflang", "hreflang_off", Example(home, f"in {carriers}", "nowhere"))
    if before.sitemap.index != after.sitemap.index:
        tally.add("sitemap.index", "index_moved", Example(_index_url(old), "the index", f"now {_index_url(new)}"))
    for url in before.sitemap.include:
        if url not in (*after.sitemap.include, *(after.robots.sitemaps if after.robots else ())):
            tally.add("sitemap.include", "include_dropped", Example(url, "in the index", "named nowhere"))


def setting_warnings(old: Rules, new: Rules) -> Iterator[str]:
    """Describe the changes of settings that break nothing."""
    if old.robots != new.robots:
        yield "[robots] differs, so robots.txt changes."
    before = set(old.languages.hreflang)
    after = set(new.languages.hreflang)
    if after and after != before:
        yield f"locales.hreflang: the alternates were in {sorted(before)}, and are now in {sorted(after)}."


def _count_disallowed(old: Side, new: Side, tally: ChangeTally) -> None:
    """Count the listed pages and the sitemap files that robots.txt newly forbids to a search engine."""
    before = _robots(old.policy.rules)
    after = _robots(new.policy.rules)
    agent_rules = dict.fromkeys((before.rules_for(agent), after.rules_for(agent)) for agent in SEARCH_ENGINES)
    counted: list[tuple[AgentRules, AgentRules]] = []
    for earlier, later in agent_rules:
        pages = ((new.layout.routes[route], url) for route, url in forbidden_pages(new.workspace, new.pages, later))
        for route, url in chain(_sitemap_files(new), pages):
            rule = later.forbidding(url)
            is_counted = any(_is_newly_forbidden(url, *pair) for pair in counted)
            if rule and not earlier.forbidding(url) and not is_counted:
                tally.add(route, "disallowed", Example(url, "allowed", str(rule)))
        counted.append((earlier, later))


def _is_newly_forbidden(url: str, earlier: AgentRules, later: AgentRules) -> bool:
    return later.forbidding(url) is not None and earlier.forbidding(url) is None


def _robots(rules: Rules) -> RobotsTxt:
    """Give the robots.txt that the rules would write without `robots.closed`."""
    rule = (rules.robots or RobotsRule()).model_copy(update={"closed": False})
    return RobotsTxt(robots_txt(rule, []).encode())


def _sitemap_files(side: Side) -> Iterator[tuple[str, str]]:
    """Give the key and the URL of the index, of the included files, and of each section's first shard."""
    rules = side.policy.rules
    yield "sitemap.index", _index_url(side)
    yield from (("sitemap.include", url) for url in rules.sitemap.include)
    sections = {route.section for route in rules.routes.values() if route.listable}
    output = Output(rules.sitemap, rules.base_path)
    for series in sorted({output.series_name(section, side.layout.locales[0]) for section in sections}):
        yield "sitemap.files", side.layout.origins[0] + output.file_path(series, 1, content="0" * 64)


def _index_url(side: Side) -> str:
    rules = side.policy.rules
    return side.layout.origins[0] + Output(rules.sitemap, rules.base_path).index_path
