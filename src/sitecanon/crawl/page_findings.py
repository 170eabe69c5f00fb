"""Compare each answer with what was expected of it."""

from sitecanon.audit.ledger import Ledger
from sitecanon.crawl.tables import find

# 308 is 301 to Google, and 303 and 307 are 302. A 410 passes for a 404.
_COMPARED = """
CREATE MACRO status_class(status) AS CASE WHEN status = 308 THEN 301 WHEN status IN (303, 307) THEN 302 ELSE status END;

CREATE VIEW compared AS
SELECT pages.* EXCLUDE (url), pages.url AS own, file, line, coalesce(written, pages.url) AS url,
    expected.status AS wanted, expected.redirect AS wanted_redirect, expected.canonical AS wanted_canonical,
    expected.robots AS wanted_robots, expected.link_set AS wanted_set, head_required, header_required,
    concat(wanted, ' to ' || wanted_redirect) AS outcome,
    coalesce(wanted = 200 AND NOT contains(coalesce(wanted_robots, ''), 'noindex'), false) AS offered,
    pages.status = 200 AND pages.redirect IS NULL AS served,
    served AND noindex_by IS NULL AND (offered OR wanted IS NULL) AS open_to_indexing
FROM pages LEFT JOIN expected USING (url)
"""

_WHERE = "SELECT file, line, url"

_FINDINGS = {
    "unreachable": f"{_WHERE}, failure AS detail FROM compared WHERE failure IS NOT NULL",
    # Keeping crawlers from aliases and noindex pages is the site's own choice.
    "blocked-by-robots": """
        SELECT file, line, coalesce(written, url) AS url, rule AS detail
        FROM expected JOIN forbidden USING (url) WHERE canonical = url""",
    "url-redirects": f"""
        {_WHERE}, redirect AS target,
            format('{{}} with {{}}, and should answer {{}}', redirect, coalesce(refresh, status::VARCHAR), outcome)
                AS detail
        FROM compared WHERE redirect IS NOT NULL AND wanted IS NOT NULL
            AND (status_class(status) <> status_class(wanted) OR redirect IS DISTINCT FROM wanted_redirect)""",
    "url-status": f"""
        {_WHERE}, format('{{}}, and should answer {{}}', status, outcome) AS detail
        FROM compared WHERE redirect IS NULL AND status <> wanted AND (status, wanted) <> (410, 404)""",
    "url-noindex": f"{_WHERE}, noindex_by AS detail FROM compared WHERE served AND offered AND noindex_by IS NOT NULL",
    "robots-differs": f"""
        {_WHERE}, format('{{}}, and should be {{}}', robots, wanted_robots) AS detail
        FROM compared WHERE served AND wanted = 200 AND robots <> wanted_robots
            AND NOT (offered AND noindex_by IS NOT NULL)""",
    # On a page that should be indexed, the noindex is the fault, and a canonical to itself is right.
    "canonical-unexpected": f"""
        {_WHERE}, canonical AS detail FROM compared
        WHERE wanted IS NOT NULL AND canonical IS NOT NULL AND NOT (served AND noindex_by IS NULL)
            AND NOT (served AND offered AND canonical = wanted_canonical)""",
    "canonical-outside-head": f"""
        {_WHERE}, body_canonical AS detail FROM compared WHERE open_to_indexing AND body_canonical IS NOT NULL""",
    "canonical-multiple": f"""
        {_WHERE}, array_to_string(canonicals, ', ') AS detail
        FROM compared WHERE open_to_indexing AND len(canonicals) > 1""",
    "canonical-differs": f"""
        {_WHERE}, canonical AS target,
            concat(canonical, if(wanted_robots IS NULL, ', not the listed address',
                                 ', and should be ' || coalesce(wanted_canonical, 'left out'))) AS detail
        FROM compared
        WHERE open_to_indexing AND offered AND len(canonicals) = 1 AND canonical IS DISTINCT FROM wanted_canonical""",
    "canonical-missing": f"""
        {_WHERE}, '' AS detail FROM compared
        WHERE open_to_indexing AND wanted_canonical IS NOT NULL AND is_html AND canonical IS NULL
            AND body_canonical IS NULL AND (wanted_robots IS NOT NULL OR soft_404 IS NULL)""",
    # Where the rules give the status, a page that should be missing is url-status.
    "soft-404": f"""
        {_WHERE}, soft_404 AS detail FROM compared
        WHERE open_to_indexing AND wanted_robots IS NULL AND soft_404 IS NOT NULL""",
    "page-too-large": f"{_WHERE}, truncated AS detail FROM compared WHERE open_to_indexing AND truncated IS NOT NULL",
    "hreflang-not-absolute": """
        SELECT DISTINCT file, line, url, href AS detail, href AS target
        FROM compared, unnest(relative_alternates) AS written(href) WHERE open_to_indexing""",
    "hreflang-page-differs": """
        WITH carried AS (
            SELECT file, line, url, wanted_set, unnest(['head', 'header', 'body']) AS carrier,
                unnest([head_set, header_set, body_set]) AS found_set,
                unnest([head_required, header_required, false]) AS required
            FROM compared WHERE open_to_indexing AND (is_html OR header_set IS NOT NULL OR header_required)),
        relevant AS (
            FROM carried WHERE (found_set IS NOT NULL OR required) AND (wanted_set IS NOT NULL OR carrier = 'body')),
        sets AS (
            SELECT link_set, list_sort(list(DISTINCT lower(code) || ' ' || href)) AS links FROM alternates
            WHERE link_set IN (SELECT wanted_set FROM relevant UNION SELECT found_set FROM relevant) GROUP BY link_set),
        differences AS (
            SELECT file, line, url, carrier, found.links AS found_links,
                list_filter(wanted.links, lambda link: NOT list_contains(coalesce(found.links, []), link)) AS lacks,
                list_filter(found.links, lambda link: NOT list_contains(coalesce(wanted.links, []), link)) AS adds
            FROM relevant LEFT JOIN sets wanted ON wanted.link_set = wanted_set
            LEFT JOIN sets found ON found.link_set = found_set)
        SELECT file, line, url, carrier AS target, 'the ' || carrier || ' ' || if(
            carrier = 'body',
            'holds ' || array_to_string(found_links, ', ') || ', which Google reads only in the head',
            concat_ws(' and ', if(len(lacks) > 0, 'lacks ' || array_to_string(lacks, ', '), NULL),
                               if(len(adds) > 0, 'adds ' || array_to_string(adds, ', '), NULL))) AS detail
        FROM differences WHERE carrier = 'body' OR len(lacks) > 0 OR len(adds) > 0""",
}

# A page that can be indexed takes part in the hreflang checks with its own links, beside those of its entry.
# A link to a page that cannot is settled here, and one to a page that was not seen is left unchecked.
_PAGE_ALTERNATES = """
CREATE OR REPLACE VIEW hreflang_pages AS
SELECT file, line, url, written, absolute, link_set FROM entries
UNION ALL
SELECT file, line, own, url, true, link_set FROM compared WHERE indexable;

CREATE VIEW page_alternates AS
SELECT * FROM alternates WHERE absolute AND link_set IN (SELECT link_set FROM pages)
    AND href NOT IN (SELECT url FROM entries WHERE link_set IS NOT NULL);

INSERT INTO unchecked_alternates
SELECT DISTINCT link_set, href FROM page_alternates
WHERE href NOT IN (SELECT url FROM pages WHERE indexable) AND split_part(href, '/', 3) IN (
    SELECT split_part(url, '/', 3) FROM (SELECT url FROM pages UNION ALL SELECT url FROM entries));
"""

_UNUSABLE_ALTERNATES = """
WITH unusable AS (
    SELECT url AS href, coalesce(status >= 400, false) AS missing, CASE
        WHEN redirect IS NOT NULL THEN 'it redirects to ' || redirect
        WHEN status <> 200 THEN 'it answers ' || status
        WHEN noindex_by IS NOT NULL THEN 'it is noindex'
        WHEN rule IS NOT NULL THEN 'robots.txt forbids it'
        ELSE 'its canonical is ' || canonical END AS reason
    FROM pages FULL JOIN forbidden USING (url) WHERE (status IS NOT NULL AND NOT indexable) OR rule IS NOT NULL)
SELECT file, line, url, format('{} ({})', href, reason) AS detail, min(code) AS hreflang, href AS target
FROM compared JOIN page_alternates USING (link_set) JOIN unusable USING (href)
WHERE indexable AND (missing OR lower(code) <> 'x-default')  -- a language chooser may well redirect
GROUP BY ALL
"""


def find_page_faults(ledger: Ledger, closed: bool = False) -> None:
    """`closed` says that robots.txt is meant to forbid everything."""
    ledger.database.execute(_COMPARED)
    find(ledger, {code: query for code, query in _FINDINGS.items() if not closed or code != "blocked-by-robots"})


def add_page_alternates(ledger: Ledger) -> None:
    """Hand the links of heads and headers to the hreflang checks. Call it after `find_page_faults`."""
    ledger.database.execute(_PAGE_ALTERNATES)
    find(ledger, {"hreflang-unlisted-target": _UNUSABLE_ALTERNATES})
