"""Read a whole set of sitemaps for its entries alone, so that two sets can be compared."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime

from sitecanon.audit.access import CONCURRENCY, RATE, TIMEOUT, Access
from sitecanon.audit.discovery import Discovery, file_or_url
from sitecanon.audit.ledger import open_ledger
from sitecanon.audit.reading.entries import Setting
from sitecanon.errors import SourceError
from sitecanon.machine import thread_count
from sitecanon.progress import Progress
from sitecanon.quoting import literal

_ENTRIES = r"""
WITH sets AS (
    SELECT link_set, string_agg(DISTINCT lower(code), ' ' ORDER BY lower(code)) AS codes,
           bit_xor(DISTINCT hash(lower(code), href)) AS links
    FROM alternates GROUP BY link_set)
SELECT redacted(url) AS url,
       coalesce(nullif(regexp_extract(url, '^(?:https?://[^/]+)?(/[^/?]+/)', 1), ''), '/') AS section,
       concat_ws(', ', 'listed', 'lastmod ' || max(lastmod), 'hreflang ' || max(codes)) AS facts,
       hash(coalesce(max(try_cast(lastmod AS TIMESTAMPTZ))::VARCHAR, max(lastmod)), max(links)) AS digest
FROM entries LEFT JOIN sets USING (link_set) GROUP BY entries.url
"""
_UNREAD = """
SELECT file, code, redacted(concat_ws(': ', url, nullif(detail, ''))) FROM findings
WHERE code IN ('missing-sitemap', 'unreachable', 'too-many-files') OR list_contains(?, file) AND code IN (
    'xml-malformed', 'not-a-sitemap', 'file-too-large', 'wrong-encoding')
ORDER BY file, line DESC LIMIT 1
"""


def write_entry_list(
    target: str, parquet: str, via: str | None, allow_hosts: Sequence[str], now: datetime, progress: Progress
) -> None:
    """Write each URL with its `section`, `facts` and `digest`. Raises SourceError unless every file was read whole."""
    named = file_or_url(target)
    with ExitStack() as stack:
        ledger, server = stack.enter_context(open_ledger(None, None, None)), None
        if isinstance(named, str):
            from sitecanon.crawl.server import connect  # Only now, because aiohttp is slow to import.

            access = Access(via, allow_hosts, None, TIMEOUT, RATE, CONCURRENCY)
            server = stack.enter_context(connect([named], access, ledger))
        sitemaps = Discovery(Setting(ledger, now, ()), server, min(thread_count(), 4), progress).read([named])
        ledger.flush()
        for file, code, detail in ledger.rows(_UNREAD, [sitemap.number for sitemap in sitemaps if sitemap.cut_short]):
            place = "" if file is None else f"{ledger.files[file]}: "
            raise SourceError(f"{place}{code}: {detail}. A part cannot be compared. `sitecanon check` says more.")
        ledger.database.execute(f"SET TimeZone = 'UTC'; COPY ({_ENTRIES}) TO {literal(parquet)} (FORMAT parquet)")
