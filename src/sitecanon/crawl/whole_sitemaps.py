"""Reading a set of sitemaps to its end, for jobs in which a missing file would give a wrong result."""

from collections.abc import Sequence
from contextlib import ExitStack

from sitecanon.crawl.access import Access
from sitecanon.crawl.discovery import Discovery, as_target
from sitecanon.crawl.facts import Facts
from sitecanon.errors import SourceError
from sitecanon.progress import Progress

# The defect that ends a file's reading is its last.
_FIRST_UNREAD = """
SELECT name, redacted(reason) FROM (
    SELECT file, line, concat_ws(': ', nullif(url, name), reason) AS reason
    FROM fetch_failures LEFT JOIN files USING (file)
    UNION ALL
    SELECT NULL, NULL, format('{:,} more files were not read', files) FROM skipped_sitemaps
    UNION ALL
    SELECT file, line, concat('line ' || line || ': ', detail) FROM defects JOIN sitemaps USING (file)
    WHERE NOT is_whole AND kind IN ('malformed', 'unknown_format', 'oversized', 'encoding'))
LEFT JOIN files USING (file) ORDER BY file, line DESC LIMIT 1
"""


def read_whole_sitemaps(
    facts: Facts, names: Sequence[str], access: Access, progress: Progress, advice: str, with_extensions: bool = False
) -> None:
    """Read a set of sitemaps into the facts. Raises SourceError, with `advice`, unless each was read to its end."""
    targets = list(map(as_target, names))
    urls = [target for target in targets if isinstance(target, str)]
    with ExitStack() as stack:
        server = None
        if urls:
            from sitecanon.crawl.server import connect  # Only now, because aiohttp is slow to import.

            server = stack.enter_context(connect(urls, access, facts))
        Discovery(facts, server, None, progress, with_extensions).read(targets)
    for file, reason in facts.rows(_FIRST_UNREAD):
        place = f"{file}: " if file else ""
        raise SourceError(f"{place}{reason}. {advice} `sitecanon check` says more.")
