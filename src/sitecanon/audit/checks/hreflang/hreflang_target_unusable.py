"""An hreflang link to a URL that cannot be indexed."""

from sitecanon.audit.check import SITE_MODES, SITEMAP_MODES, Check, Query, Values

# A language chooser may well redirect, so an x-default counts only where it is missing.
# What is wrong with a listed page itself is another check's, so its link to itself does not count.
_UNUSABLE_TARGETS = """
WITH carried AS (
    SELECT file, line, url, key, offered, unnest([link_set, expected_set]) AS carried_set
    FROM compared WHERE open_to_indexing),
faulty_links AS (
    SELECT link_set AS carried_set, href, code, unusable_pages.* EXCLUDE (url)
    FROM alternates JOIN unusable_pages ON url = href
    WHERE (status >= 400 OR lower(code) <> 'x-default') AND root_of(href) NOT IN (SELECT root FROM closed_sites))
SELECT file, line, url, href AS target, min(code) AS hreflang, redirect, status, noindex_by, rule, canonical
FROM carried JOIN faulty_links USING (carried_set) WHERE NOT (offered AND href = key)
GROUP BY ALL
"""
_LOCAL_TARGETS = """
SELECT file, line, url, href AS target, code AS hreflang FROM unlisted_pairs
WHERE leads_to_local_host AND NOT is_on_listed_host
"""


def _fault(values: Values) -> str:
    if values["redirect"]:
        return f"redirects to {values['redirect']}"
    if values["status"] not in (None, 200):
        return f"answers {values['status']}"
    if values["noindex_by"]:
        return "is marked noindex"
    if values["rule"]:
        return f"is forbidden by robots.txt, {values['rule']}"
    return f"has the canonical {values['canonical']}"


CHECK = Check(
    code="hreflang-target-unusable",
    severity="error",
    subject="tag",
    title="Language version that cannot be indexed",
    message="The alternate {}.",
    why="Google uses hreflang only between indexable, canonical pages, so it ignores this link.",
    fix="Point the link at the canonical URL of an indexable page, or drop it.",
    queries=[
        Query(
            modes=SITE_MODES,
            sql=_UNUSABLE_TARGETS,
            detail=lambda values: f"{values['target']} {_fault(values)}",
            cause="target",
            pattern="hreflang",
        ),
        Query(modes=SITEMAP_MODES, sql=_LOCAL_TARGETS, detail="{target} is on a local host", cause="root_of(target)"),
    ],
)
