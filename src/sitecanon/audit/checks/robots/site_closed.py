"""A whole site that robots.txt or noindex keeps out of search results."""

from sitecanon.audit.check import ALL_MODES, Check, Query, Values

_CLOSED_SITES = """
SELECT root AS url, list(carrier ORDER BY carrier DESC) AS carriers, max(rule) AS rule,
    (SELECT count(*) FROM known_urls WHERE starts_with(known_urls.url, root)) AS urls
FROM closed_sites GROUP BY root
"""
_CAUSES = {
    "robots.txt": "robots.txt forbids every page ({rule})",
    "meta": "every page that was seen has a noindex meta tag",
    "header": "every page that was seen has noindex in its X-Robots-Tag header",
}


def _describe(values: Values) -> str:
    return ", and ".join(_CAUSES[carrier].format_map(values) for carrier in values["carriers"])


CHECK = Check(
    code="site-closed",
    severity="error",
    subject="file",
    title="Site closed to search engines",
    message="The whole site is closed: {}. To audit it as if it were open, add --staging.",
    why="No page of the site can be indexed. That is right for a staging site, and fatal for a public one.",
    fix="On a public site, remove that rule or that noindex now. On a staging site, add --staging.",
    queries=[Query(modes=ALL_MODES, sql=_CLOSED_SITES, detail=_describe, cause="url", pages="urls")],
)
