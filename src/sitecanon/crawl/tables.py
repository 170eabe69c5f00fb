"""The tables that a crawl fills. Every finding about a running site is a query over them."""

from collections.abc import Collection
from typing import Any, NamedTuple, get_type_hints

import pyarrow as pa

from sitecanon.audit.ledger import Ledger

MAX_REDIRECTS = 10
"""Googlebot follows this many redirects."""

_TABLES = """
CREATE TABLE links (source INTEGER, target INTEGER, followed BOOLEAN);
CREATE TABLE depths (id INTEGER, depth INTEGER);
CREATE TABLE forbidden (url VARCHAR, rule VARCHAR);  -- by robots.txt, whether or not the URL was requested
"""

_PAGES = """
CREATE TABLE pages AS
SELECT answers.*, canonicals[1] AS canonical, depth,
    url IN (SELECT split_part(url, '#', 1) FROM entries UNION ALL SELECT url FROM expected WHERE listed) AS listed,
    if(status = 200 AND redirect IS NULL,
       if(noindex_by IS NULL, 'index', 'noindex') || if(nofollow, ',nofollow', ',follow'), NULL) AS robots,
    coalesce(status = 200 AND redirect IS NULL AND noindex_by IS NULL, false)
        AND list_has_all([url], coalesce(canonicals, [])) AND url NOT IN (SELECT url FROM forbidden) AS indexable,
    if($crawled, coalesce(inbound, 0), NULL)::INTEGER AS inbound
FROM answers LEFT JOIN depths USING (id)
LEFT JOIN (SELECT target AS id, count(*) AS inbound FROM links GROUP BY target) USING (id)
"""

_REDIRECTS = f"""
CREATE TABLE redirects AS
WITH RECURSIVE walks AS (
    SELECT url, [url] AS chain, [status] AS statuses, redirect AS next, permanent, false AS repeats
    FROM pages WHERE redirect IS NOT NULL
    UNION ALL
    SELECT walks.url, list_append(chain, next), list_append(statuses, pages.status), pages.redirect,
        walks.permanent AND coalesce(pages.permanent, true), list_contains(chain, next)
    FROM walks LEFT JOIN pages ON pages.url = next
    WHERE next IS NOT NULL AND NOT repeats AND len(chain) <= {MAX_REDIRECTS})
SELECT url, len(chain) - 1 AS steps, chain, statuses, permanent, next IS NOT NULL AS loops,
    chain[-1] AS final_url, statuses[-1] AS final_status
FROM walks WHERE len(chain) > 1 AND (next IS NULL OR repeats OR len(chain) > {MAX_REDIRECTS})
"""


class Expected(NamedTuple):
    """A row of `expected`: what a sitemap or the rules promise of a URL. Every URL but `written` is a `url_key`."""

    url: str
    written: str
    file: int | None
    line: int | None = None
    listed: bool = False
    status: int = 200
    redirect: str | None = None
    canonical: str | None = None
    robots: str | None = None
    """None for a sitemap's entry, where anything but noindex will do."""
    link_set: int | None = None
    """None where any alternates will do."""
    head_required: bool | None = None
    """Whether the head must carry the alternates. Where it need not, it still may."""
    header_required: bool | None = None


class Answer(NamedTuple):
    """A row of `pages` as it is recorded. Every URL in it is a `url_key`."""

    id: int
    url: str
    status: int | None = None
    failure: str | None = None
    """Why there is no status."""
    redirect: str | None = None
    refresh: str | None = None
    """What redirects a page that answers 200: a meta refresh or a Refresh header."""
    permanent: bool | None = None
    is_html: bool = False
    canonicals: list[str] | None = None
    """Those of the head and the header. One that both give counts once."""
    body_canonical: str | None = None
    noindex_by: str | None = None
    nofollow: bool = False
    soft_404: str | None = None
    truncated: str | None = None
    head_set: int | None = None
    """This and the next three name sets of rows in `alternates`."""
    header_set: int | None = None
    link_set: int | None = None
    """The head's and the header's links together."""
    body_set: int | None = None
    relative_alternates: list[str] | None = None


_TYPES: dict[Any, pa.DataType] = {str: pa.string(), int: pa.int64(), bool: pa.bool_(), list[str]: pa.list_(pa.string())}


def _schema(row: type) -> pa.Schema:
    """The columns for a row's fields. Any may be null."""
    types = {**_TYPES, **{plain | None: column for plain, column in _TYPES.items()}}
    return pa.schema({name: types[annotation] for name, annotation in get_type_hints(row).items()})


EXPECTED, ANSWERS = _schema(Expected), _schema(Answer)
_ALTERNATES = pa.schema({"link_set": pa.int64(), "code": pa.string(), "href": pa.string(), "absolute": pa.bool_()})
_ROWS_AT_ONCE = 10_000


def create_tables(ledger: Ledger) -> None:
    ledger.database.execute(_TABLES)
    ledger.database.from_arrow(EXPECTED.empty_table()).create("expected")
    ledger.database.from_arrow(ANSWERS.empty_table()).create("answers")


def derive_tables(ledger: Ledger, crawled: bool) -> None:
    """Make `pages` and `redirects` from the answers. `crawled` says whether links were read."""
    ledger.database.execute(_PAGES, {"crawled": crawled})
    ledger.database.execute("DROP TABLE answers")
    ledger.database.execute(_REDIRECTS)


def find(ledger: Ledger, queries: dict[str, str]) -> None:
    """Record each code's findings. A query names the columns of `findings` that it fills."""
    for code, query in queries.items():
        ledger.database.execute(f"INSERT INTO findings BY NAME SELECT '{code}' AS code, * FROM ({query})")


class RowBuffer:
    """Rows on their way into a table."""

    def __init__(self, ledger: Ledger, table: str, schema: pa.Schema) -> None:
        self._ledger, self._table, self._schema = ledger, table, schema
        self._rows: list[tuple[object, ...]] = []

    def append(self, row: tuple[object, ...]) -> None:
        self._rows.append(row)
        if len(self._rows) >= _ROWS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        rows, self._rows = self._rows, []
        if rows:
            self._ledger.add(self._table, pa.table(list(zip(*rows, strict=True)), schema=self._schema))


class AlternateSets(RowBuffer):
    """Stores each distinct set of hreflang links once."""

    def __init__(self, ledger: Ledger, kind: str) -> None:
        """Sets of different kinds, a sitemap's among them, never share a name."""
        super().__init__(ledger, "alternates", _ALTERNATES)
        self._kind = kind
        self._stored: set[int] = set()

    def name(self, links: Collection[tuple[str, str]]) -> int:
        """`links` are codes with absolute URLs."""
        distinct = frozenset(links)
        if (name := hash((self._kind, distinct))) not in self._stored:
            self._stored.add(name)
            for code, url in distinct:
                self.append((name, code, url, url.startswith(("https://", "http://"))))
        return name
