"""Comparing two sitemaps, whoever wrote them: files, folders or URLs."""

from datetime import datetime
from pathlib import Path

from sitecanon.crawl.access import Access
from sitecanon.crawl.facts import Facts, open_facts
from sitecanon.crawl.whole_sitemaps import read_whole_sitemaps
from sitecanon.diff.changes import define_changes, diff_database, parquet_rows
from sitecanon.diff.result import ChangeTally, Comparison, Example, OnDifference
from sitecanon.progress import Progress
from sitecanon.quoting import literal
from sitecanon.scratch import Scratch

# A URL list, with a `summary` of each entry for people. A URL's section is its first folder.
_URL_LIST = r"""
WITH sets AS (
    SELECT link_set, string_agg(DISTINCT lower(code), ' ' ORDER BY lower(code)) AS codes,
           bit_xor(DISTINCT hash(lower(code), href)) AS links
    FROM alternates GROUP BY link_set),
listed AS (
    SELECT url, coalesce(arg_max(lastmod, try_cast(lastmod AS TIMESTAMPTZ)), max(lastmod)) AS lastmod,
           max(codes) AS codes, max(links) AS links
    FROM entries LEFT JOIN sets USING (link_set) GROUP BY url),
extended AS (
    SELECT url, concat_ws(
        ', ', 'changefreq ' || max(changefreq), 'priority ' || max(priority),
        'media ' || string_agg(DISTINCT media, ' and ' ORDER BY media)) AS extensions
    FROM extensions WHERE coalesce(changefreq, priority, media) IS NOT NULL GROUP BY url)
SELECT redacted(url) AS loc, lastmod, concat(links, nullif(extensions, '')) AS extras, '' AS locale,
       coalesce(nullif(regexp_extract(url, '^(?:https?://[^/]+)?(/[^/?]+/)', 1), ''), '/') AS section,
       concat_ws(', ', 'listed', 'lastmod ' || lastmod, 'hreflang ' || codes, nullif(extensions, '')) AS summary
FROM listed LEFT JOIN extended USING (url)
"""

_UNREAD_ADVICE = "A part cannot be compared."

_EXAMPLES = """
SELECT changes.section, kind, loc, coalesce(old.summary, 'not listed'), coalesce(new.summary, 'not listed')
FROM changes LEFT JOIN ({old}) old USING (loc) LEFT JOIN ({new}) new USING (loc) ORDER BY 1, 2, 3
"""


def compare_sitemaps(
    old: str, new: str, access: Access, now: datetime, on_difference: OnDifference | None, progress: Progress
) -> Comparison:
    """Read the sitemaps at `old` and `new`, each a file, folder or URL, and find how their entries differ.

    Raises SourceError unless both can be read to their end.
    """
    tally = ChangeTally(on_difference)
    scratch = Scratch()
    with scratch.folder() as folder:
        old_list = folder / "old.parquet"
        new_list = folder / "new.parquet"
        for target, url_list in ((old, old_list), (new, new_list)):
            with open_facts(scratch, now) as facts:
                read_whole_sitemaps(facts, [target], access, progress, _UNREAD_ADVICE, with_extensions=True)
                _write_url_list(facts, url_list)
        with diff_database(scratch) as database:
            define_changes(database, [([old_list], [new_list])])
            database.execute(_EXAMPLES.format(old=parquet_rows([old_list]), new=parquet_rows([new_list])))
            while rows := database.fetchmany(2048):
                for section, kind, *example in rows:
                    tally.add(section, kind, Example(*example))
    return Comparison(tally.changes())


def _write_url_list(facts: Facts, file: Path) -> None:
    facts.execute(f"SET TimeZone = 'UTC'; COPY ({_URL_LIST}) TO {literal(str(file))} (FORMAT parquet)")
