"""The hreflang checks: one set of queries, whether the links come from sitemaps, heads or headers.

They read `hreflang_pages`, which has a row for each set of links that a page carries, and `alternates`.
"""

import pyarrow as pa

from sitecanon.audit.ledger import Ledger
from sitecanon.urls.hreflang import X_DEFAULT, code_fault

_REPORT = "INSERT INTO findings (code, file, line, url, detail, hreflang, target)"

# A set is sound if its links are valid, no code repeats, and the pages that carry it are just those that it names.
# Sums of hashes show that in one pass, without holding any URL in memory. Only the other sets are looked at closely.
_DOUBTFUL_SETS = f"""
CREATE TABLE doubtful_sets AS
SELECT link_set FROM (
    SELECT link_set, if(lower(code) = '{X_DEFAULT}', 0, hash(href) >> 1)::BIGINT AS balance,
        1::UBIGINT << bit AS codes, reason IS NOT NULL OR NOT absolute AS invalid
    FROM alternates JOIN codes USING (code)
    UNION ALL
    SELECT link_set, -(hash(url) >> 1)::BIGINT, NULL, false FROM hreflang_pages WHERE link_set IS NOT NULL)
GROUP BY link_set HAVING sum(balance) <> 0 OR bool_or(invalid) OR bit_count(bit_or(codes)) < count(codes);

CREATE TABLE doubtful_links AS FROM alternates SEMI JOIN doubtful_sets USING (link_set);
CREATE TABLE doubtful_pages AS FROM hreflang_pages SEMI JOIN doubtful_sets USING (link_set);
"""

# These depend on a set of links alone, so they are found once for each set and then given to its pages.
_FAULTY_LINKS = f"""
{_REPORT}
WITH repeated_codes AS (
    SELECT link_set, lower(code) AS language FROM doubtful_links GROUP BY ALL HAVING count(*) > 1),
faults AS (
    SELECT link_set, 'hreflang-invalid-code' AS fault, reason AS detail, code, code AS target
    FROM doubtful_links JOIN codes USING (code) WHERE reason IS NOT NULL
    UNION
    SELECT link_set, 'hreflang-not-absolute', href, code, href FROM doubtful_links WHERE NOT absolute
    UNION
    SELECT link_set, 'hreflang-conflict', min(code) || ' is ' || min(href) || ' and ' || max(href), min(code), language
    FROM (SELECT *, lower(code) AS language FROM doubtful_links) SEMI JOIN repeated_codes USING (link_set, language)
    GROUP BY link_set, language HAVING min(href) <> max(href))
SELECT DISTINCT fault, file, line, coalesce(written, url), detail, code, target
FROM doubtful_pages JOIN faults USING (link_set)
"""

# A link is sound where its target carries the very same set and that set names the page. Only the others are followed.
# An x-default target is not: a language chooser need not be listed, nor link back.
_DOUBTFUL_PAIRS = f"""
CREATE TABLE selfless AS
FROM doubtful_pages p WHERE NOT EXISTS (FROM doubtful_links l WHERE l.link_set = p.link_set AND l.href = p.url);

{_REPORT} SELECT DISTINCT 'hreflang-missing-self', file, line, coalesce(written, url), '', NULL, NULL FROM selfless;

CREATE VIEW versions AS
FROM doubtful_links ANTI JOIN unchecked_alternates USING (link_set, href)
WHERE absolute AND lower(code) <> '{X_DEFAULT}';

CREATE TABLE strays AS
SELECT link_set, href, min(code) AS code FROM versions l
WHERE NOT EXISTS (FROM doubtful_pages p WHERE p.link_set = l.link_set AND p.url = l.href) GROUP BY ALL;

CREATE TABLE pairs AS
SELECT file, line, url, written, link_set, href, code
FROM doubtful_pages ANTI JOIN selfless USING (link_set, url) JOIN strays USING (link_set) WHERE absolute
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

CREATE TABLE unlisted_pairs AS FROM pairs ANTI JOIN targets USING (href);

CREATE TABLE listed_hosts AS
SELECT DISTINCT split_part(url, '/', 3) AS host FROM hreflang_pages WHERE absolute AND EXISTS (FROM unlisted_pairs);

{_REPORT}
SELECT DISTINCT if(split_part(href, '/', 3) IN (FROM listed_hosts), 'hreflang-unlisted-target', 'hreflang-other-host'),
    file, line, coalesce(written, url), href, code, href
FROM unlisted_pairs;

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
    languages = {language: number for number, language in enumerate({code.lower() for code in codes})}
    columns = {
        "code": pa.array(codes, pa.string()),
        "bit": pa.array([languages[code.lower()] % 64 for code in codes], pa.uint8()),
        "reason": pa.array([None if code.lower() == X_DEFAULT else code_fault(code) for code in codes], pa.string()),
    }
    ledger.database.register("codes", pa.table(columns))
    for query in (_DOUBTFUL_SETS, _FAULTY_LINKS, _DOUBTFUL_PAIRS, _FOLLOWED_PAIRS):
        ledger.database.execute(query)
