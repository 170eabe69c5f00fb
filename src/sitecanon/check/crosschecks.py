"""The checks that need every file at once: repeats, scope and dates."""

from collections.abc import Mapping

import pyarrow as pa

from sitecanon.check.ledger import NOWHERE, Ledger

_FEWEST_SAME_DATES = 10

_DUPLICATES = """
INSERT INTO findings (code, file, line, url, detail)
WITH repeated AS (
    SELECT *, row_number() OVER listing AS nth, first(file) OVER listing AS first_file,
           first(line) OVER listing AS first_line
    FROM entries SEMI JOIN (SELECT url FROM entries GROUP BY url HAVING count(*) > 1) USING (url)
    WINDOW listing AS (PARTITION BY url ORDER BY file, line, written))
SELECT 'duplicate-url', repeated.file, line, coalesce(written, url), name || ':' || first_line
FROM repeated JOIN files ON files.file = first_file WHERE nth > 1
"""

_OUT_OF_SCOPE = """
INSERT INTO findings (code, file, line, url, detail)
WITH outside AS (
    SELECT scope, count(*) AS urls, min({'file': file, 'line': line, 'url': coalesce(written, url)}) AS first
    FROM entries JOIN files USING (file) WHERE absolute AND NOT starts_with(url, scope) GROUP BY scope)
SELECT 'out-of-scope', first.file, first.line, first.url, format('{:,} not under {}', urls, scope) FROM outside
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
