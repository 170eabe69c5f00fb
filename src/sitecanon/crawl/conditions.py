"""Adding to a crawl's coverage the conditions under which it saw the site."""

from dataclasses import replace

from sitecanon.crawl.coverage import Coverage
from sitecanon.crawl.server import Server

_CLOSURES = {
    "robots.txt": "{root}robots.txt, {rule}",
    "meta": "the noindex meta tag of every page of {root}",
    "header": "the noindex header of every page of {root}",
}


def with_conditions(coverage: Coverage, server: Server) -> Coverage:
    access = server.access
    via = server.client.via
    closures = server.facts.rows("SELECT root, carrier, rule FROM closures ORDER BY ALL") if access.staging else ()
    return replace(
        coverage,
        via=via.server.origin if via else None,
        via_host=via.host if via else None,
        excluded=tuple(access.exclude),
        set_aside=tuple(_CLOSURES[carrier].format(root=root, rule=rule) for root, carrier, rule in closures),
        rendered=access.render,
        refused_hosts=tuple(host for (host,) in server.facts.rows("FROM refused_hosts ORDER BY host")),
    )
