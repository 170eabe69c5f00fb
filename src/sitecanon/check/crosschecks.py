"""The checks that need every file at once: repeats, scope, dates and hreflang clusters."""

from collections.abc import Mapping

import pyarrow as pa

from sitecanon.check.ledger import NOWHERE, Ledger
from sitecanon.urls.hreflang import X_DEFAULT, code_fault

_FEWEST_SAME_DATES = 10

_DUPLICATES = """
INSERT INTO findings
WITH repeated AS (
    SELECT *, row_number() OVER listing AS nth, first(file) OVER listing AS first_file,
           first(line) OVER listing AS first_line
    FROM entries SEMI JOIN (SELECT url FROM entries GROUP BY url HAVING count(*) > 1) USING (url)
    WINDOW listing AS (PARTITION BY url ORDER BY file, line, written))
SELECT 'duplicate-url', repeated.file, line, coalesce(written, url), name || ':' || first_line, NULL
FROM repeated JOIN files ON files.file = first_file WHERE nth > 1
"""

_OUT_OF_SCOPE = """
INSERT INTO findings
WITH outside AS (
    SELECT scope, count(*) AS urls, min({'file': file, 'line': line, 'url': coalesce(written, url)}) AS first
    FROM entries JOIN files USING (file) WHERE absolute AND NOT starts_with(url, scope) GROUP BY scope)
SELECT 'out-of-scope', first.file, first.line, first.url, format('{:,} not under {}', urls, scope), NULL FROM outside
"""

# These depend on a set of links alone, so they are found once for each set and then given to its entries.
_FAULTY_LINKS = """
INSERT INTO findings
WITH repeated_codes AS (
    SELECT link_set, lower(code) AS language FROM links GROUP BY ALL HAVING count(*) > 1),
faults AS (
    SELECT link_set, 'hreflang-invalid-code' AS fault, reason AS detail, code FROM links JOIN bad_codes USING (code)
    UNION
    SELECT link_set, 'hreflang-not-absolute', href, code FROM links WHERE NOT absolute
    UNION
    SELECT link_set, 'hreflang-conflict', min(code) || ' is ' || min(href) || ' and ' || max(href), min(code)
    FROM (SELECT *, lower(code) AS language FROM links) SEMI JOIN repeated_codes USING (link_set, language)
    GROUP BY link_set, language HAVING min(href) <> max(href))
SELECT fault, file, line, coalesce(written, url), detail, code FROM entries JOIN faults USING (link_set)
"""

# A link is sound where its target carries the very same set and that set names the entry. Only the others are followed.
# An x-default target is not: a language chooser need not be listed, nor link back.
_DOUBTFUL_PAIRS = f"""
CREATE TABLE selfless AS
SELECT * FROM entries e
WHERE link_set IS NOT NULL AND NOT EXISTS (FROM links l WHERE l.link_set = e.link_set AND l.href = e.url);

INSERT INTO findings SELECT 'hreflang-missing-self', file, line, coalesce(written, url), '', NULL FROM selfless;

CREATE VIEW versions AS FROM links WHERE absolute AND lower(code) <> '{X_DEFAULT}';

CREATE TABLE strays AS
SELECT link_set, href, min(code) AS code FROM versions l
WHERE NOT EXISTS (FROM entries e WHERE e.link_set = l.link_set AND e.url = l.href) GROUP BY ALL;

CREATE TABLE pairs AS
SELECT file, line, url, written, link_set, href, code
FROM entries ANTI JOIN selfless USING (link_set, url) JOIN strays USING (link_set) WHERE absolute
UNION ALL
SELECT file, line, url, written, link_set, href, code
FROM selfless JOIN (
    SELECT link_set, href, min(code) AS code FROM versions SEMI JOIN selfless USING (link_set) GROUP BY ALL
) USING (link_set) WHERE absolute;
"""

_FOLLOWED_PAIRS = """
CREATE TABLE targets AS  -- of a URL that is listed twice, the entry that has links
SELECT url AS href, arg_min(link_set, (file::BIGINT << 32) + line) AS target_set
FROM entries WHERE url IN (SELECT href FROM pairs) GROUP BY ALL;

INSERT INTO findings
SELECT if(split_part(href, '/', 3) IN (SELECT DISTINCT split_part(url, '/', 3) FROM entries WHERE absolute),
          'hreflang-unlisted-target', 'hreflang-other-host'), file, line, coalesce(written, url), href, code
FROM pairs ANTI JOIN targets USING (href);

CREATE TABLE meanings AS  -- equal for sets that differ only in order, spacing or the case of their codes
SELECT link_set, bit_xor(link) AS meaning
FROM (SELECT DISTINCT link_set, md5_number_lower(lower(code) || ' ' || href) AS link FROM links
      WHERE link_set IN (SELECT link_set FROM pairs UNION SELECT target_set FROM targets))
GROUP BY ALL;

CREATE TABLE followed AS
SELECT pairs.*, target_set, own.meaning IS DISTINCT FROM other.meaning AS differs
FROM pairs JOIN targets USING (href) JOIN meanings own USING (link_set)
LEFT JOIN meanings other ON other.link_set = target_set
WHERE differs OR link_set IN (SELECT link_set FROM selfless);

INSERT INTO findings
SELECT 'hreflang-missing-return', file, line, coalesce(written, url), href, code
FROM followed f WHERE NOT EXISTS (FROM links l WHERE l.link_set = f.target_set AND l.href = f.url);

INSERT INTO findings
SELECT 'hreflang-set-differs', file, line, coalesce(written, url), min(href), arg_min(code, href)
FROM followed f WHERE differs AND EXISTS (FROM links l WHERE l.link_set = f.target_set AND l.href = f.url)
GROUP BY file, line, written, url;
"""


def cross_check(ledger: Ledger, scopes: Mapping[int, str | None]) -> None:
    """`scopes` gives, for a file's number, the prefix that its URLs should have."""
    database = ledger.database
    numbers = range(len(ledger.files))
    files = {"file": pa.array(numbers, pa.int32()), "name": pa.array(ledger.files, pa.string())}
    database.register("files", pa.table(files | {"scope": pa.array(map(scopes.get, numbers), pa.string())}))
    database.execute(_DUPLICATES)
    database.execute(_OUT_OF_SCOPE)

    dated, earliest, latest = next(ledger.rows("SELECT count(lastmod), min(lastmod), max(lastmod) FROM entries"))
    if dated >= _FEWEST_SAME_DATES and earliest == latest:
        ledger.report("lastmod-all-same", NOWHERE, detail=f"{earliest}, {dated:,} times")

    if codes := [code for (code,) in ledger.rows("SELECT DISTINCT code FROM links")]:
        _check_hreflang(ledger, codes)


def _check_hreflang(ledger: Ledger, codes: list[str]) -> None:
    database = ledger.database
    faults = {code: fault for code in codes if code.lower() != X_DEFAULT and (fault := code_fault(code))}
    columns = {"code": pa.array(faults, pa.string()), "reason": pa.array(faults.values(), pa.string())}
    database.register("bad_codes", pa.table(columns))
    database.execute(_FAULTY_LINKS)
    database.execute(_DOUBTFUL_PAIRS)
    database.execute(_FOLLOWED_PAIRS)
