"""A head or a header whose hreflang links are not the expected ones, or links in a page's body."""

from sitecanon.audit.check import PAGE_MODES, Check, Query, Values

# A Link header stands in for the head, which a page that is cached for every query must leave bare.
# Where only the sitemap carries the sets, a URL that it does not list has none for its page to contradict.
_DIFFERING_SETS = """
WITH carried AS (
    SELECT file, line, url, if(listed OR head_required OR header_required, expected_set, NULL) AS expected_set,
        unnest(['head', 'header', 'body']) AS carrier,
        unnest([head_set, header_set, body_set]) AS found_set,
        unnest([head_required AND header_set IS NULL, header_required, false]) AS required
    FROM compared WHERE open_to_indexing AND (is_html OR header_set IS NOT NULL OR header_required)),
relevant AS (
    FROM carried
    WHERE (found_set IS NOT NULL OR required) AND (expected_set IS NOT NULL OR carrier = 'body')),
sets AS (
    SELECT link_set, list_sort(list(DISTINCT lower(code) || ' ' || href)) AS links FROM alternates
    WHERE link_set IN (SELECT expected_set FROM relevant UNION SELECT found_set FROM relevant)
    GROUP BY link_set)
SELECT file, line, url, carrier AS target,
    coalesce(found.links, []) AS found, coalesce(wanted.links, []) AS expected
FROM relevant LEFT JOIN sets wanted ON wanted.link_set = expected_set
LEFT JOIN sets found ON found.link_set = found_set
WHERE carrier = 'body' OR found.links IS DISTINCT FROM wanted.links
"""


def _describe(values: Values) -> str:
    found = values["found"]
    expected = values["expected"]
    if values["target"] == "body":
        return f"the body holds {', '.join(found)}, which Google reads only in the head"
    differences = {
        "lacks": [link for link in expected if link not in found],
        "adds": [link for link in found if link not in expected],
    }
    clauses = (f"{verb} {', '.join(links)}" for verb, links in differences.items() if links)
    return f"the {values['target']} {' and '.join(clauses)}"


CHECK = Check(
    code="hreflang-page-differs",
    severity="error",
    subject="tag",
    title="hreflang links that are not the expected ones",
    message="The page's alternates are not the expected ones: {}.",
    why="Two sets of hreflang links for one page contradict each other, and links in the body do not count.",
    fix="Make both from the same data, or keep hreflang in one place: the head, a Link header or the sitemap.",
    queries=[
        Query(
            modes=PAGE_MODES,
            sql=_DIFFERING_SETS,
            detail=_describe,
        ),
    ],
)
