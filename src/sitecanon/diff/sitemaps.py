"""Compare two sitemaps, whoever wrote them: files, folders or URLs."""

from collections.abc import Sequence
from datetime import datetime

from sitecanon.audit.entry_list import write_entry_list
from sitecanon.diff.result import ChangeTally, Comparison, Example, OnDifference
from sitecanon.progress import Progress
from sitecanon.scratch import Scratch

_DIFFERENCES = """
SELECT coalesce(new.section, old.section),
       CASE WHEN old.url IS NULL THEN 'added' WHEN new.url IS NULL THEN 'removed' ELSE 'changed' END,
       url, coalesce(old.facts, 'not listed'), coalesce(new.facts, 'not listed')
FROM read_parquet($old) AS old FULL JOIN read_parquet($new) AS new USING (url)
WHERE old.digest IS DISTINCT FROM new.digest ORDER BY 1, 2, 3
"""


def compare_sitemaps(
    old: str,
    new: str,
    via: str | None,
    allow_hosts: Sequence[str],
    now: datetime,
    on_difference: OnDifference | None,
    progress: Progress,
) -> Comparison:
    tally = ChangeTally(on_difference)
    with Scratch().folder() as folder:
        files = {side: str(folder / f"{side}.parquet") for side in ("old", "new")}
        for side, target in (("old", old), ("new", new)):
            write_entry_list(target, files[side], via, allow_hosts, now, progress)
        with Scratch().database() as database:
            database.execute(_DIFFERENCES, files)
            while rows := database.fetchmany(2048):
                for section, kind, *example in rows:
                    tally.add(section, kind, Example(*example))
    return Comparison(tally.changes())
