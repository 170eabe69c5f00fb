"""The hreflang checks: one set of queries, whether the links come from sitemaps, heads or headers.

They read `hreflang_pages`, which has a row for each set of links that a page carries, and `alternates`.
"""

import pyarrow as pa

from sitecanon.check.ledger import Ledger
from sitecanon.urls.hreflang import X_DEFAULT, code_fault

_REPORT = "INSERT INTO findings (code, file, line, url, detail, hreflang, target)"

# These depend on a set of links alone, so they are found once for each set and then given to its pages.
_FAULTY_LINKS = f"""
{_REPORT}
WITH repeated_codes AS (
    SELECT link_set, lower(code) AS language FROM alternates GROUP BY ALL HAVING count(*) > 1),
faults AS (
    SELECT link_set, 'hreflang-invalid-code' AS fault, reason AS detail, code, code AS target
    FROM alternates JOIN bad_codes USING (code)
    UNION
    SELECT link_set, 'hreflang-not-absolute', href, code, href FROM alternates WHERE NOT absolute
    UNION
    SELECT link_set, 'hreflang-conflict', min(code) || ' is ' || min(href) || ' and ' || max(href), min(code), language
    FROM (SELECT *, lower(code) AS language FROM alternates) SEMI JOIN repeated_codes USING (link_set, language)
    GROUP BY link_set, language HAVING min(href) <> max(href))
SELECT DISTINCT fault, file, line, coalesce(written, url), detail, code, target
FROM hreflang_pages JOIN faults USING (link_set)
"""

# A link is sound where its target carries the very same set and that set names the page. Only the others are followed.
# An x-default target is not: a language chooser need not be listed, nor link back.
_DOUBTFUL_PAIRS = f"""
CREATE TABLE selfless AS
SELECT * FROM hreflang_pages p
WHERE link_set IS NOT NULL AND NOT EXISTS (FROM alternates l WHERE l.link_set = p.link_set AND l.href = p.url);

{_REPORT} SELECT DISTINCT 'hreflang-missing-self', file, line, coalesce(written, url), '', NULL, NULL FROM selfless;

CREATE VIEW versions AS
FROM alternates ANTI JOIN unchecked_alternates USING (link_set, href) WHERE absolute AND lower(code) <> '{X_DEFAULT}';

CREATE TABLE strays AS
SELECT link_set, href, min(code) AS code FROM versions l
WHERE NOT EXISTS (FROM hreflang_pages p WHERE p.link_set = l.link_set AND p.url = l.href) GROUP BY ALL;

CREATE TABLE pairs AS
SELECT file, line, url, written, link_set, href, code
FROM hreflang_pages ANTI JOIN selfless USING (link_set, url) JOIN strays USING (link_set) WHERE absolute
UNION ALL
SELECT file, line, url, written, link_set, href, code
FROM selfless JOIN (
    SELECT link_set, href, min(code) AS code FROM versions SEMI JOIN selfless USING (link_set) GROUP BY ALL
) USING (link_set) WHERE absolute;
"""

# Google reads a page's entry, head and header alike, so the link back may be in any set that the target carries.
_FOLLOWED_PAIRS = f"""
CREATE TABLE targets AS
SELECT DISTINCT url AS href, link_set AS target_set FROM hreflang_pages WHERE url IN (SELECT href FROM pairs);

{_REPORT}
SELECT DISTINCT
    if(split_part(href, '/', 3) IN (SELECT DISTINCT split_part(url, '/', 3) FROM hreflang_pages WHERE absolute),
       'hreflang-unlisted-target', 'hreflang-other-host'), file, line, coalesce(written, url), href, code, href
FROM pairs ANTI JOIN targets USING (href);

CREATE TABLE compared_links AS
SELECT DISTINCT link_set, lower(code) AS language, href FROM alternates
WHERE link_set IN (SELECT link_set FROM pairs UNION SELECT target_set FROM targets);

CREATE TABLE meanings AS  -- equal for sets that differ only in order, spacing or the case of their codes
SELECT link_set, bit_xor(md5_number_lower(language || ' ' || href)) AS meaning FROM compared_links GROUP BY ALL;

CREATE TABLE followed AS
SELECT file, line, coalesce(written, url) AS page, pairs.link_set, href, code,
    bool_or(EXISTS (FROM compared_links l WHERE l.link_set = target_set AND l.href = pairs.url)) AS links_back,
    bool_and(own.meaning IS DISTINCT FROM other.meaning) AS differs
FROM pairs JOIN targets USING (href) JOIN meanings own USING (link_set)
LEFT JOIN meanings other ON other.link_set = target_set
GROUP BY ALL;

{_REPORT}
SELECT DISTINCT 'hreflang-missing-return', file, line, page, href, code, href FROM followed WHERE NOT links_back;

{_REPORT}
SELECT 'hreflang-set-differs', file, line, page, min(href), arg_min(code, href), NULL
FROM followed WHERE differs AND links_back GROUP BY file, line, page;
"""


def check_hreflang(ledger: Ledger) -> None:
    codes = [code for (code,) in ledger.rows("SELECT DISTINCT code FROM alternates")]
    if not codes:
        return
    database = ledger.database
    faults = {code: fault for code in codes if code.lower() != X_DEFAULT and (fault := code_fault(code))}
    columns = {"code": pa.array(faults, pa.string()), "reason": pa.array(faults.values(), pa.string())}
    database.register("bad_codes", pa.table(columns))
    database.execute(_FAULTY_LINKS)
    database.execute(_DOUBTFUL_PAIRS)
    database.execute(_FOLLOWED_PAIRS)
