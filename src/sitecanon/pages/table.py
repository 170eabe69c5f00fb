"""The page table: a row for each listed page, and one for the first page of each row that is left out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sitecanon.pages.sql.query import RowQuery, literals
from sitecanon.pages.sql.urls import ENCODED_PATH, ORIGIN
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.quoting import literal
from sitecanon.rules.schema.locales import Locale
from sitecanon.sources.listing import Rejection
from sitecanon.urls.origin import host_of

SCHEMA = {
    # What the page is. The first three are positions in the lists of its `PageLayout`.
    "route": "SMALLINT",
    "locale": "SMALLINT",
    "host": "SMALLINT",
    "row_number": "BIGINT",  # The position of its row in its source.
    "number": "INTEGER",  # Its position in its list, from 1.
    "last_number": "BIGINT",
    # Where it is. With `origin`, which follows from `host`, the path identifies the page.
    "path": "VARCHAR",  # With the query. NULL where the row has no page.
    "first_path": "VARCHAR",  # For a later page, the path of the first.
    "url_hash": "UBIGINT",  # Of the host and the path, whether or not that has a trailing slash.
    "pattern": "INTEGER",  # The position in `Router.patterns` of the pattern that spells its URL. NULL for a redirect.
    # Why it is not listed. Both are NULL for a listed page.
    "reason": "VARCHAR",
    "detail": "VARCHAR",
    "is_withheld": "BOOLEAN",  # For a row with no path: whether its own flags would keep it out in any case.
    "target": "VARCHAR",  # An editor's canonical, or where an old URL redirects.
    # Its place among the others: the source's `order`, and the value that its versions share.
    "order_number": "DOUBLE",
    "order_text": "VARCHAR",
    "group_key": "VARCHAR",
    # What its entry holds.
    "lastmod": "VARCHAR",
    "extensions": "VARCHAR",  # As XML.
    "extensions_size": "INTEGER",  # In bytes. Planning the sort then need not read the XML.
    "is_news": "BOOLEAN",
    # The values that warnings quote.
    **dict.fromkeys(("faulty_lastmod", "faulty_extension", "digit_slug", "slash_in_slug", "uuid_as_id"), "VARCHAR"),
    "needs_scan": "VARCHAR",
}
"""The page table's columns. `ownership` adds `conflict`, which is `duplicate` or `shadowed` for a lost URL."""

IDENTITY = "route, locale, row_number, number"
UNGROUPED = " "
"""Starts the `group_key` of a row that has no group, but has pages in several locales. A real key is trimmed."""
IS_LISTED = "reason IS NULL AND conflict IS NULL"
IS_LIVE = "reason IS DISTINCT FROM 'gone'"


@dataclass(frozen=True)
class PageLayout:
    """What the numbers in a page table stand for."""

    routes: tuple[str, ...]
    sections: tuple[str, ...]
    """For each route, its section."""
    locales: tuple[Locale, ...]
    origins: tuple[str, ...]
    """The origin of each host. The site's own comes first."""
    x_default: Locale | str | None = None
    """The locale that `x-default` points at, or the URL of a language chooser."""
    short_codes: bool = False
    """Whether a code that is the only one of its language in a set is written as that language."""

    def host_number(self, origin: str) -> int:
        """Give the position of an origin, for the column `host`. An empty origin is the site's."""
        return self.origins.index(origin) if origin else 0

    @property
    def origin_sql(self) -> str:
        """SQL for the origin of a page, from its column `host`."""
        return literals(self.origins) if len(self.origins) == 1 else f"[{literals(self.origins)}][host + 1]"


@dataclass(frozen=True)
class Pages:
    """A page table whose ownership is settled."""

    table: Table
    saved: Table
    """The files beneath `table`: only the columns that some route fills, and no `conflict`."""
    layout: PageLayout
    now: datetime
    """The time that its dates were judged by."""
    namespaces: frozenset[str]
    """The XML namespaces that entries may use: `image`, `video`, `news`, and `xhtml` if they carry their alternates."""
    places: tuple[str, ...]
    """For each route, what messages call it."""
    link_header: bool = False
    """Whether responses carry the alternates in a header, whose size is then worth a warning."""
    warnings: tuple[str, ...] = ()
    rejections: Mapping[int, Sequence[Rejection]] = field(default_factory=dict)
    """By route, the rows that a fault keeps out, where their `reason` alone does not show that it is a fault."""
    page_per_row: frozenset[int] = frozenset()
    """The routes whose rows should each have a URL of their own. Others may be archives of another route's rows."""
    holds: tuple[str, ...] = ()
    """Reasons not to publish."""


def select_pages(query: RowQuery, columns: Mapping[str, str], where: str = "true") -> str:
    """Finish a query so that it gives those `columns` of the schema. The others are NULL."""
    with_slash = "CASE WHEN suffix(path, '/') THEN path ELSE path || '/' END"  # rtrim takes ten times as long.
    selected = {**columns, "url_hash": f"CASE WHEN path IS NOT NULL THEN hash(host, {with_slash}) END"}
    if "extensions" in columns:
        selected["extensions"] = query.let(columns["extensions"])
        selected["extensions_size"] = f"strlen({selected['extensions']})"
    return query.select({name: f"({value})::{SCHEMA[name]}" for name, value in selected.items()}, where)


def page_view(workspace: Workspace, saved: Table, layout: PageLayout) -> Table:
    """Make a view of the pages that `select_pages` gave, with every column of the schema."""
    present = workspace.columns(saved)
    columns = (name if name in present else f"NULL::{kind} AS {name}" for name, kind in SCHEMA.items())
    return workspace.view("pages", f"SELECT {', '.join(columns)}, {layout.origin_sql} AS origin FROM {saved}")


def is_on_another_site(url: str, layout: PageLayout) -> str:
    """Write SQL for whether `url` is a plain URL on another site. A host that differs only by `www.` is the same."""
    hosts = "|".join(re.escape(host_of(origin).removeprefix("www.")) for origin in layout.origins)
    return f"""
        regexp_full_match({url}, {literal(f"{ORIGIN}(?:{ENCODED_PATH})?")})
        AND NOT regexp_matches({url}, {literal(f"^https?://(?:www[.])?(?:{hosts})(?:/|$)|.https?:")})"""


def without_credentials(text: str) -> str:
    """Write SQL for `text` without the user name and password of a URL, so that a `detail` can show it."""
    return f"regexp_replace({text}, '//[^/]*@', '//', 'g')"
