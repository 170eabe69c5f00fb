"""A whole section that the site links to, and that one rule of robots.txt forbids."""

from sitecanon.audit.check import Check, Query

# A few forbidden links, as to a cart or a login, are normal. So is any number with a query, as for facets.
_BLOCKED_SECTIONS = """
WITH found AS (
    SELECT root_of(url) AS root, count(*) AS total FROM (SELECT url FROM pages UNION SELECT url FROM forbidden)
    WHERE NOT contains(url, '?') GROUP BY root),
blocked AS (
    SELECT root_of(url) AS root, pattern, rule, count(*) AS urls, min(url) AS example
    FROM forbidden ANTI JOIN expected USING (url)
    WHERE id IN (SELECT target FROM links) AND NOT contains(url, '?') GROUP BY ALL)
SELECT root || 'robots.txt' AS url, pattern AS target, rule, urls, example
FROM blocked JOIN found USING (root) ANTI JOIN closed_sites USING (root)
WHERE urls >= 10 AND 10 * urls >= total
"""

CHECK = Check(
    code="linked-but-blocked",
    severity="warning",
    subject="file",
    title="Linked section that robots.txt forbids",
    message="robots.txt forbids a section that the site links to: {}.",
    why="Google cannot read those pages. A rule that was meant for a few URLs often matches more.",
    fix="If the pages should be found, narrow or remove the rule. If not, add its pattern to --exclude.",
    queries=[
        Query(
            modes={"crawl"},
            sql=_BLOCKED_SECTIONS,
            detail="{rule} matches {urls:,} linked URLs, such as {example}",
            cause="rule_text(rule)",
            pages="urls",
        )
    ],
)
