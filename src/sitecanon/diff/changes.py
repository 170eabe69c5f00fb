"""The one meaning of `added`, `removed` and `changed`, for `diff`, the guards, notification and `compare`.

Each side is given as URL lists: Parquet files with the columns of `manifest.URL_LIST_COLUMNS`.
"""

import glob
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sitecanon.errors import PublishError
from sitecanon.manifest import URL_LIST_COLUMNS
from sitecanon.quoting import literal
from sitecanon.scratch import Scratch

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

ListPair = tuple[Sequence[Path], Sequence[Path]]
"""Some of the earlier side's lists, and those of the later side that probably hold the same URLs."""

_UNMATCHED = """
SET TimeZone = 'UTC';
CREATE TABLE unmatched (is_later BOOLEAN, loc TEXT, lastmod TEXT, extras TEXT, section TEXT, locale TEXT);
CREATE VIEW earlier AS FROM unmatched WHERE NOT is_later;
CREATE VIEW later AS FROM unmatched WHERE is_later;
"""

_ADD_UNMATCHED = """
INSERT INTO unmatched
SELECT a.loc IS NULL, coalesce(a.loc, b.loc), coalesce(a.lastmod, b.lastmod), coalesce(a.extras, b.extras),
       coalesce(a.section, b.section), coalesce(a.locale, b.locale)
FROM ({earlier}) a FULL JOIN ({later}) b
  ON a.loc = b.loc AND a.lastmod IS NOT DISTINCT FROM b.lastmod AND a.extras IS NOT DISTINCT FROM b.extras
WHERE a.loc IS NULL OR b.loc IS NULL
"""

# A URL has changed when its alternates or extensions have, or its lastmod is another instant.
_CHANGES = """
CREATE VIEW changes AS
SELECT CASE WHEN earlier.loc IS NULL THEN 'added' WHEN later.loc IS NULL THEN 'removed' ELSE 'changed' END AS kind,
       coalesce(later.section, earlier.section) AS section,
       coalesce(later.locale, earlier.locale) AS locale,
       coalesce(later.loc, earlier.loc) AS loc
FROM earlier FULL JOIN later ON earlier.loc = later.loc
WHERE earlier.loc IS NULL OR later.loc IS NULL OR earlier.extras IS DISTINCT FROM later.extras
   OR (earlier.lastmod IS DISTINCT FROM later.lastmod
       AND (try_cast(earlier.lastmod AS TIMESTAMPTZ) = try_cast(later.lastmod AS TIMESTAMPTZ)) IS NOT TRUE)
"""


@contextmanager
def diff_database(scratch: Scratch) -> Iterator["DuckDBPyConnection"]:
    """Open a database for `define_changes`. A list that DuckDB cannot read raises PublishError."""
    import duckdb

    try:
        with scratch.database() as database:
            yield database
    except duckdb.Error as error:
        raise PublishError(f"The URL lists could not be compared: {str(error).splitlines()[0]}") from error


def define_changes(database: "DuckDBPyConnection", pairs: Iterable[ListPair], with_extras: bool = True) -> None:
    """Make the view `changes (kind, section, locale, loc)`, and `earlier` and `later` with the entries that differ.

    Dropping the equal entries of one pair at a time keeps each join in memory, and leaves little for the join across
    all pairs. Without `with_extras`, alternates and extensions are not compared.
    """

    def entries(lists: Sequence[Path]) -> str:
        columns = (name if with_extras or name != "extras" else "NULL::TEXT AS extras" for name in URL_LIST_COLUMNS)
        return f"SELECT {', '.join(columns)} {parquet_rows(lists) if lists else 'FROM unmatched LIMIT 0'}"

    database.execute(_UNMATCHED)
    for earlier, later in pairs:
        database.execute(_ADD_UNMATCHED.format(earlier=entries(earlier), later=entries(later)))
    database.execute(_CHANGES)


def parquet_rows(files: Sequence[Path]) -> str:
    """Write the FROM clause that reads exactly these files, whatever their folders are called."""
    names = ", ".join(literal(glob.escape(str(file.absolute()))) for file in files)
    return f"FROM read_parquet([{names}], hive_partitioning = false)"
