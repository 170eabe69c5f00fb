"""`check --moved`: where each old URL ends, and where it should."""

import pyarrow as pa

from sitecanon.audit.findings import GROUPS, KINDS
from sitecanon.audit.ledger import Ledger
from sitecanon.crawl.crawler import ERROR_PAGE
from sitecanon.crawl.tables import find
from sitecanon.formats.redirect_map import RedirectMap
from sitecanon.quoting import literal
from sitecanon.urls.keys import page_key

CHAIN = "array_to_string(list_transform(chain, lambda url, n: concat(url, ' (' || statuses[n] || ')')), ' -> ')"
"""SQL that spells out a row of `redirects`."""

_CODES = ["unreachable", *(kind.code for kind in GROUPS["Moved URLs and redirects"])]
# With one of these, some old URLs were not read. That must not pass for a sound migration.
_UNREAD = [
    *("xml-malformed", "not-a-sitemap", "wrong-encoding", "empty-sitemap", "file-too-large", "missing-sitemap"),
    *("too-many-files", "loc-missing", "loc-not-absolute"),
]

# A row also stands for a listed URL that differs only in its Unicode normalisation, unless that has a row of its own.
_MAP = """
CREATE MACRO composed(url) AS
    if(regexp_matches(url, '%[C-F]'), nfc_normalize(coalesce(try(url_decode(url)), url)), url);
CREATE VIEW listed_olds AS SELECT DISTINCT split_part(url, '#', 1) AS old FROM entries;
CREATE TABLE respelled_olds AS
SELECT DISTINCT ON (listed.old) listed.old, map_rows.old AS written_as, new
FROM (FROM listed_olds ANTI JOIN map_rows USING (old)) AS listed
JOIN map_rows ON composed(listed.old) = composed(map_rows.old) ORDER BY listed.old, line;
CREATE VIEW map AS SELECT old, new FROM map_rows UNION ALL SELECT old, new FROM respelled_olds;
"""

_MOVES = rf"""
CREATE MACRO path_of(url) AS regexp_replace(url, '^https?://[^/]*', '');
CREATE MACRO without_index(url) AS regexp_replace(url, '/((index|default)\.[a-z]+)?$', '', 'i');

CREATE TABLE moves AS
SELECT expected.file, expected.line, coalesce(written, expected.url) AS url, expected.url AS old,
    map.old IS NOT NULL AS mapped, map.new, mapped AND map.new IS NULL AS removed,
    coalesce(steps, 0) AS steps, coalesce(loops, false) AS loops, redirects.permanent, {CHAIN} AS route,
    coalesce(final_url, expected.url) AS end_url, final.status, final.failure, final.canonicals,
    if(steps > 0, 'ends at ' || end_url || ', which ', '') AS ends,
    CASE
        WHEN final.status <> 200 THEN 'answers ' || final.status
        WHEN final.status IS NULL THEN if(regexp_matches(end_url, '^https?://'), NULL, 'is no http address')
        WHEN final.noindex_by IS NOT NULL THEN 'is marked noindex by ' || final.noindex_by
        WHEN final.soft_404 = {literal(ERROR_PAGE)} THEN 'is the site''s error page'
        WHEN forbidden.rule IS NOT NULL THEN 'is forbidden by robots.txt, ' || forbidden.rule
    END AS loss
FROM expected JOIN pages start USING (url) LEFT JOIN redirects USING (url) LEFT JOIN map ON map.old = expected.url
LEFT JOIN pages final ON final.url = coalesce(final_url, expected.url)
LEFT JOIN forbidden ON forbidden.url = final.url;

-- An old home page is a host's root, a language's root, or the folder that holds all of the host's old URLs.
CREATE TABLE old_homes AS
WITH hosts AS (SELECT split_part(url, '/', 3) AS host, min(url) AS first, max(url) AS last FROM entries GROUP BY host)
SELECT old, end_url, path_of(without_index(old)) = '' OR (old = first AND first <> last AND starts_with(last, first)
                                                          AND ends_with(old, '/')) AS of_site
FROM moves LEFT JOIN hosts ON host = split_part(old, '/', 3)
WHERE of_site OR regexp_full_match(path_of(without_index(old)), '(?i)/(home|[a-z]{{2}}([-_]([a-z]{{2}}|han[st]))?)');
"""

_WHERE = "SELECT file, line, url, end_url AS target"

_FINDINGS = {
    "unreachable": f"""
        {_WHERE}, if(steps > 0, 'it ' || ends || 'failed: ', '') || failure AS detail
        FROM moves WHERE failure IS NOT NULL""",
    "redirect-loop": "SELECT file, line, url, route AS detail FROM moves WHERE loops",
    "redirect-chain": f"{_WHERE}, steps || ' steps: ' || route AS detail FROM moves WHERE steps > 1 AND NOT loops",
    "redirect-temporary": f"{_WHERE}, route AS detail FROM moves WHERE NOT permanent AND NOT loops",
    "moved-lost": f"""
        {_WHERE}, concat(
            coalesce(ends || loss,
                     'is forbidden by robots.txt, ' || rule || ', so Googlebot does not see its redirect'),
            '. The map expects ' || if(removed, '404 or 410', new)) AS detail
        FROM moves LEFT JOIN (SELECT url AS old, rule FROM forbidden) USING (old)
        WHERE NOT loops AND if(removed, status NOT IN (200, 404, 410), loss IS NOT NULL OR rule IS NOT NULL)""",
    "moved-wrong-target": f"""
        {_WHERE}, CASE
            WHEN removed THEN ends || 'answers 200, but the map expects 404 or 410'
            WHEN composed(new) <> composed(end_url)
                THEN if(steps > 0, 'ends at ' || end_url, 'does not redirect') || ', but the map says ' || new
            WHEN NOT list_has_all([end_url], canonicals)
                THEN ends || 'has the canonical ' || array_to_string(canonicals, ' and ')
            WHEN NOT mapped AND old NOT IN (SELECT old FROM old_homes)
                AND path_of(without_index(old)) <> path_of(without_index(end_url))
                AND (path_of(without_index(split_part(end_url, '?', 1))) = '' AND NOT contains(end_url, '?')
                     OR end_url IN (SELECT end_url FROM old_homes WHERE of_site))
                THEN 'ends at the home page, ' || end_url
            END AS detail
        FROM moves WHERE status = 200 AND NOT loops AND (removed OR loss IS NULL) AND detail IS NOT NULL""",
}


def add_map(ledger: Ledger, redirect_map: RedirectMap | None, origins: list[str]) -> None:
    """Store the map, and expect its old URLs too where the old sitemap lacks them."""
    rows = redirect_map.by_old_url(origins) if redirect_map else {}
    columns = {
        "old": pa.array(rows, pa.string()),
        "written": pa.array((row.old for row in rows.values()), pa.string()),
        "new": pa.array((row.new and page_key(row.new) for row in rows.values()), pa.string()),
        "line": pa.array((row.line for row in rows.values()), pa.int32()),
    }
    ledger.database.register("map_rows", pa.table(columns))
    ledger.database.execute(_MAP)
    if redirect_map:
        ledger.database.execute(
            """INSERT INTO expected BY NAME SELECT old AS url, written, ? AS file, line, false AS listed FROM map_rows
            WHERE old NOT IN (FROM listed_olds UNION ALL SELECT written_as FROM respelled_olds)""",
            [ledger.number(str(redirect_map.path))],
        )


def find_move_faults(ledger: Ledger) -> None:
    """These take the place of all other findings: the old sitemap's own faults no longer matter."""
    ledger.flush()
    for code in _UNREAD:
        before, _, after = KINDS[code].message.removesuffix(".").partition("{}")
        ledger.database.execute(
            "UPDATE findings SET code = 'unreachable', detail = concat(?, detail, ?) WHERE code = ?",
            [before[:1].lower() + before[1:], after, code],
        )
    ledger.database.execute("DELETE FROM findings WHERE NOT list_contains(?, code)", [_CODES])
    ledger.database.execute(_MOVES)
    find(ledger, _FINDINGS)
