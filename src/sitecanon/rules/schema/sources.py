"""The `[database]` and `[sources.*]` tables."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from sitecanon.rules.schema.table import TomlTable
from sitecanon.urls.times import DateOrder


class DatabaseRule(TomlTable):
    """The database that `sql` sources read."""

    url: str | None = Field(None, repr=False)
    """`sqlite:///file.db`, `postgresql://user:password@host/name` or `mysql://user:password@host/name`."""
    timeout: float = Field(1800, gt=0)
    """Seconds that a build may spend reading its sources."""
    lookup_timeout: float = Field(5, gt=0)
    """Seconds that a look-up waits for each response of a source."""
    lookup_connections: int = Field(4, ge=1, le=256)
    """The most connections that one process holds to a database for look-ups. A long scan may take one more."""
    mysql_timezone: str | None = None
    """The MySQL session's zone, such as `+08:00`, for an application that stores shifted times. Each TIMESTAMP is then
    read as that session shows it, and taken to be in `site.timezone`. Default: the stored instant is read."""


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f'"{name}" is not an encoding. Use one such as "cp1252", "gb18030" or "utf-16".') from None
    return name


def _check_python_name(text: str) -> str:
    module, _, name = text.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *name.split("."))):
        raise ValueError(f'"{text}" does not name an object in a module. Write it as "package.module:name".')
    return text


def _require_braces(text: str) -> str:
    if "{}" not in text:
        raise ValueError(f'"{text}" has no place for the key. Put {{}} in it, as in "gt.{{}}".')
    return text


class Cursor(TomlTable):
    """Paging by a cursor, which each response gives for the next request."""

    from_: str = Field(alias="from")
    """The dotted path to the next page's cursor, such as `meta.next`."""
    into: str
    """The query parameter or GraphQL variable that takes it."""


class Keyset(TomlTable):
    """Paging by a key range: each request asks for the rows after the last one read. `url` must sort by that key."""

    key: str
    """The dotted path, within a row, to a value that is unique and never changes."""
    into: str
    """The query parameter or GraphQL variable that selects greater keys, such as `filter[id][_gt]`."""
    format: Annotated[str, AfterValidator(_require_braces)] = "{}"
    """How that parameter is written, with `{}` for the key, such as `gt.{}`."""


class Api(TomlTable):
    """A JSON API. Without a paging key, a `Link` header with `rel="next"` is followed."""

    url: str = Field(repr=False)
    """The first page. Requests go to no other host."""
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    """Request headers, such as `{ Authorization = "Bearer ${API_TOKEN}" }`."""
    graphql: str | None = None
    """A GraphQL query, which is sent by POST. `page`, `offset` and `into` then name its variables."""
    variables: dict[str, Any] = Field(default_factory=dict, repr=False)
    """The query's other variables."""
    rows: str | None = None
    """The dotted path to a page's array of rows. Default: the body, or the one array that it holds."""
    page: str | None = None
    """The query parameter that numbers the pages, from 1 or from its value in `url`."""
    offset: str | None = None
    """The query parameter that counts the rows to skip, from 0 or from its value in `url`."""
    cursor: Cursor | None = None
    keyset: Keyset | None = None
    next: str | None = None
    """The dotted path to the next page's URL, or to an object that has it as `href`."""
    more: str | None = None
    """The dotted path to a flag that says whether there are more pages."""
    total: str | None = None
    """The dotted path to the total row count. A build must read exactly that many, or with `keyset` at least that."""
    total_header: str | None = None
    """The header that holds that number, such as `X-Total-Count`."""
    whole: bool = False
    """The first response holds every row. An API with no paging key or `Link` header needs this."""

    @property
    def parameter(self) -> str | None:
        """The query parameter or variable that says which page is wanted."""
        paging = self.cursor or self.keyset
        return paging.into if paging else self.page or self.offset

    @property
    def next_path(self) -> str | None:
        return self.cursor.from_ if self.cursor else self.next

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        ways = [way for way in ("page", "offset", "cursor", "keyset", "next") if getattr(self, way)]
        if len(ways) > 1 and ways != ["keyset", "next"]:  # A link leads past an empty page, which has no last key.
            raise ValueError(f"`{ways[0]}` and `{ways[1]}` are two ways to find the next page. Keep one of them.")
        if self.total and self.total_header:
            raise ValueError("`total` and `total_header` are two places for one number. Keep one of them.")
        if self.variables and not self.graphql:
            raise ValueError("`variables` belong to a `graphql` query. Add one, or put them in the query of `url`.")
        if self.graphql and self.parameter and f"${self.parameter}" not in re.findall(r"\$\w+", self.graphql):
            raise ValueError(f"`graphql` has no variable ${self.parameter}. Declare it, and pass it to the list.")
        return self


class Source(TomlTable):
    """Rows for routes. With none of `sql`, `file`, `api` and `python`, the caller passes an object of this name."""

    sql: str | None = None
    """One SELECT. With `file` or `api`, it is DuckDB SQL over the table `file` or `api`."""
    url: str | None = Field(None, repr=False)
    """The database for this source's `sql`, in place of `database.url`."""
    file: str | None = None
    """A CSV, TSV, JSON, JSON Lines, Parquet or xlsx file, or a list with one URL on each line."""
    encoding: Annotated[str, AfterValidator(_check_encoding)] | None = None
    """The encoding of a text `file`, such as `cp1252`, `gb18030` or `utf-16`. Default: UTF-8."""
    sheet: str | None = None
    """The sheet of an xlsx `file`. Default: the visible one with the most of the rules' columns."""
    api: Api | None = None
    python: Annotated[str, AfterValidator(_check_python_name)] | None = None
    """`package.module:name`: an iterable, a function that returns one, or Django `Sitemap` classes. This runs code."""
    order: str | None = None
    """The column that keeps shards stable, and that decides which of two rows owns a URL. Default: `id`, if any."""
    lists: tuple[str, ...] = ()
    """Columns that hold JSON arrays."""
    date_order: DateOrder | None = None
    """Whether a date such as 03/04/2025 has the day or the month first."""
    cache: float | None = Field(None, ge=0)
    """Seconds for which look-ups reuse a result. Default: 10 for an API or a Python object, and otherwise 0."""
    scan: bool = True
    """Whether look-ups in a database scan for values that no index finds, such as padded slugs, times and lists."""

    @property
    def in_database(self) -> bool:
        return bool(self.sql and not (self.file or self.api))

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if self.url and not self.in_database:
            raise ValueError(
                "`url` names the database for `sql`. Add `sql` and leave out `file` and `api`, or remove `url`."
            )
        if self.api and self.file:
            raise ValueError("`api` and `file` are two places for the rows. Keep one of them.")
        if self.python and (self.file or self.api or self.sql):
            raise ValueError("`python` gives the rows by itself. Remove `sql`, `file` and `api`, or remove `python`.")
        if (self.encoding or self.sheet) and not self.file:
            raise ValueError("`encoding` and `sheet` say how to read `file`. Add `file`, or remove them.")
        return self
