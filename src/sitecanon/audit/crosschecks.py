"""The checks that need every file at once: repeats, scope and dates."""

from collections.abc import Mapping
from datetime import timedelta

import pyarrow as pa

from sitecanon.audit.ledger import NOWHERE, Ledger
from sitecanon.audit.values import earliest_moment

# A few pages may well change on one day, and lists take the time of their newest item.
_FEWEST_SAME_DAYS, _FEWEST_SAME_TIMES = 10, 6

_REPORT = "INSERT INTO findings (code, file, line, url, detail)"

# Equal URLs and twins share a rough hash. Grouping by it alone keeps the text of all other URLs out of memory.
_SUSPECTS = """
CREATE MACRO rough_hash(url) AS hash(replace(replace(replace(lower(url), 'index.html', ''), 'index.htm', ''), '/', ''));
CREATE TABLE suspects AS
SELECT * FROM entries WHERE rough_hash(url) IN (SELECT rough_hash(url) FROM entries GROUP BY ALL HAVING count(*) > 1)
"""

# Google asks for recent articles in a news sitemap, though the main one lists them too.
_DUPLICATES = f"""
{_REPORT}
WITH repeated AS (
    SELECT *, row_number() OVER listing AS nth, first(file) OVER listing AS first_file,
           first(line) OVER listing AS first_line
    FROM suspects WINDOW listing AS (PARTITION BY url, file IN (FROM news_files) ORDER BY file, line, written))
SELECT 'duplicate-url', repeated.file, line, coalesce(written, url), name || ':' || first_line
FROM repeated JOIN file_names ON file_names.file = first_file WHERE nth > 1
"""

_NEAR_DUPLICATES = rf"""
{_REPORT}
WITH spellings AS (
    SELECT DISTINCT ON (url) file, line, coalesce(written, url) AS written,
        regexp_replace(lower(split_part(url, '?', 1)), '/(index\.html?)?$', '') || regexp_extract(url, '\?.*') AS twin
    FROM suspects WHERE absolute ORDER BY url, file, line)
SELECT 'near-duplicate-url', file, line, written, first(written) OVER twins
FROM spellings WINDOW twins AS (PARTITION BY twin ORDER BY file, line, written) QUALIFY row_number() OVER twins > 1
"""

_OUT_OF_SCOPE = f"""
{_REPORT}
WITH outside AS (
    SELECT scope, count(*) AS urls, min({{'file': file, 'line': line, 'url': coalesce(written, url)}}) AS first
    FROM entries JOIN scopes USING (file) WHERE absolute AND NOT starts_with(url, scope) GROUP BY scope)
SELECT 'out-of-scope', first.file, first.line, first.url, format('{{:,}} not under {{}}', urls, scope) FROM outside
"""


def cross_check(ledger: Ledger, scopes: Mapping[int, str | None]) -> None:
    """`scopes` gives, for a file's number, the prefix that its URLs should have."""
    database = ledger.database
    ledger.store_file_names()
    columns = {"file": pa.array(scopes, pa.int32()), "scope": pa.array(scopes.values(), pa.string())}
    database.register("scopes", pa.table(columns))
    for query in (_SUSPECTS, _DUPLICATES, _NEAR_DUPLICATES, _OUT_OF_SCOPE):
        database.execute(query)
    _check_build_time(ledger)


def _check_build_time(ledger: Ledger) -> None:
    """Report dates that are all equal, or only as far apart as readings of the clock during one build."""
    dated, first, last = next(ledger.rows("SELECT count(lastmod), min(lastmod), max(lastmod) FROM entries"))
    if dated < (_FEWEST_SAME_TIMES if "T" in (first or "") else _FEWEST_SAME_DAYS):
        return
    start, end = earliest_moment(first), earliest_moment(last)
    if first == last:
        ledger.report("lastmod-all-same", NOWHERE, detail=f"{first}, {dated:,} times")
    elif start and end and abs(end - start) <= timedelta(seconds=2, milliseconds=dated):
        ledger.report("lastmod-all-same", NOWHERE, detail=f"{dated:,} times from {first} to {last}")
