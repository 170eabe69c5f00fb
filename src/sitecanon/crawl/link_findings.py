"""What only a crawl can find: faulty links, pages that no sitemap lists, and pages that no link leads to."""

from sitecanon.audit.ledger import Ledger
from sitecanon.crawl.frontier import Scope
from sitecanon.crawl.moves import CHAIN
from sitecanon.crawl.tables import find
from sitecanon.urls.keys import page_key

# Each requested URL, with the page at which a visitor to it ends.
_DESTINATIONS = f"""
CREATE TABLE destinations AS
SELECT pages.id, pages.url, steps, loops, {CHAIN} AS route,
    coalesce(final_url, pages.url) AS end_url, final.status AS end_status,
    if(final.status = 200 AND final.noindex_by IS NULL AND len(final.canonicals) = 1 AND final.canonical <> final.url,
       final.canonical, NULL) AS other_canonical
FROM pages LEFT JOIN redirects USING (url) LEFT JOIN pages final ON final.url = coalesce(final_url, pages.url)
"""

_FAULTY_LINKS = """
INSERT INTO findings BY NAME
WITH faulty AS (
    SELECT id AS target, url AS address,
        CASE WHEN end_status >= 400 THEN 'link-broken' WHEN steps > 0 THEN 'link-redirects'
             ELSE 'link-not-canonical' END AS code,
        CASE WHEN end_status >= 400 AND steps > 0
                 THEN format('which redirects to {}, which answers {}', end_url, end_status)
             WHEN end_status >= 400 THEN 'which answers ' || end_status
             WHEN loops THEN 'which redirects without end'
             WHEN steps > 0 THEN 'which redirects to ' || end_url
             ELSE 'whose canonical is ' || other_canonical END AS fault
    FROM destinations WHERE end_status >= 400 OR steps > 0 OR other_canonical IS NOT NULL)
SELECT code, pages.url, address || ', ' || fault AS detail, address AS target
FROM links JOIN faulty USING (target) JOIN pages ON pages.id = source
WHERE followed OR code = 'link-broken'
"""

# A chain is reported where something leads into it, and not again at each of its steps.
_ENTERED = "FROM destinations JOIN pages USING (id, url) WHERE (inbound > 0 OR listed OR url IN (FROM homes))"

_CHAINS = {
    "redirect-loop": f"SELECT url, route AS detail {_ENTERED} AND loops",
    "redirect-chain": f"""
        SELECT url, steps || ' steps: ' || route AS detail, end_url AS target {_ENTERED} AND steps > 1 AND NOT loops""",
}

_NOT_LISTED = """
WITH unlisted AS (
    SELECT id, url FROM pages WHERE indexable AND is_html AND NOT listed AND soft_404 IS NULL AND inside(url)),
linked AS (
    SELECT target AS id, min(pages.url) AS source_url
    FROM links SEMI JOIN unlisted ON unlisted.id = target JOIN pages ON pages.id = source GROUP BY target)
SELECT url, coalesce('. It is linked from ' || source_url, '') AS detail FROM unlisted LEFT JOIN linked USING (id)
"""

# A link to an alias, or to an address that redirects, leads to the page too.
_ORPHANS = """
WITH indirect AS (SELECT id, coalesce(other_canonical, end_url) AS page FROM destinations WHERE page <> url),
reached AS (
    SELECT page FROM links JOIN indirect ON indirect.id = target JOIN pages ON pages.id = source WHERE pages.url <> page
    UNION SELECT page FROM indirect JOIN pages USING (id) WHERE depth = 0)
SELECT file, line, url, '' AS detail FROM compared
WHERE listed AND indexable AND inbound = 0 AND depth IS NULL AND inside(own) AND own NOT IN (FROM reached)
"""


_SCOPE = """
CREATE MACRO inside(url) AS EXISTS (
    FROM folders WHERE starts_with(split_part(url, '://', 2), split_part(folder, '://', 2)))
"""


def find_link_faults(ledger: Ledger, scope: Scope, complete: bool) -> None:
    """`complete` says that every link in the scope was followed. Call it after `find_page_faults`."""
    database = ledger.database
    database.execute("CREATE TABLE folders AS SELECT unnest(?::VARCHAR[]) AS folder", [scope.folders])
    database.execute("CREATE TABLE homes AS SELECT unnest(?::VARCHAR[])", [list(map(page_key, scope.homes))])
    for query in (_SCOPE, _DESTINATIONS, _FAULTY_LINKS):
        database.execute(query)
    find(ledger, {**_CHAINS, "page-not-listed": _NOT_LISTED})
    if complete:
        find(ledger, {"page-orphan": _ORPHANS})
