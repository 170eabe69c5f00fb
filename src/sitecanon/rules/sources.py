"""The `[database]` and `[sources.*]` tables."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from sitecanon.rules.base import Table
from sitecanon.urls.times import DateOrder


class Database(Table):
    """The database that `sql` sources read."""

    url: str | None = Field(None, repr=False)
    """`sqlite:///file.db`, `postgresql://user:password@host/name` or `mysql://user:password@host/name`."""
    timeout: float = Field(1800, gt=0)
    """Seconds that a build may spend reading its sources."""
    lookup_timeout: float = Field(5, gt=0)
    """Seconds for which deciding one URL waits for a source."""
    mysql_timezone: str | None = None
    """The zone in which MySQL shows TIMESTAMP columns, such as `+08:00`. Default: the server's own."""


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f'"{name}" is not an encoding. Use one such as "cp1252", "gb18030" or "utf-16".') from None
    return name


class Api(Table):
    """A JSON API. Without `page` or `next`, a `Link` header with `rel="next"` is followed."""

    url: str = Field(repr=False)
    """The first page. No other host is asked."""
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    """Request headers, such as `{ Authorization = "Bearer ${API_TOKEN}" }`."""
    rows: str | None = None
    """The dotted path to a page's array of rows. Default: the body, or the one array that it holds."""
    page: str | None = None
    """The query parameter that numbers the pages, from 1 or from its value in `url`."""
    next: str | None = None
    """The dotted path to the next page's URL."""
    total: str | None = None
    """The dotted path to the number of rows in all pages, which the rows read must equal."""
    total_header: str | None = None
    """The header that holds that number, such as `X-Total-Count`."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.page and self.next:
            raise ValueError("`page` and `next` are two ways to find the next page. Keep one of them.")
        if self.total and self.total_header:
            raise ValueError("`total` and `total_header` are two places for one number. Keep one of them.")
        return self


class Source(Table):
    """Rows for routes. With none of `sql`, `file` and `api`, the caller passes a Python object of this name."""

    sql: str | None = None
    """One SELECT. With `file`, it is DuckDB SQL over the table `file`."""
    url: str | None = Field(None, repr=False)
    """The database for this source's `sql`, in place of `database.url`."""
    file: str | None = None
    """A CSV, TSV, JSON, JSON Lines, Parquet or xlsx file, or a list with one URL on each line."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """The encoding of a text `file`, such as `cp1252`, `gb18030` or `utf-16`. Default: UTF-8."""
    sheet: str | None = None
    """The sheet of an xlsx `file`. Default: the first that has the columns."""
    api: Api | None = None
    """A JSON API."""
    order: str | None = None
    """The column that keeps shards stable, and that decides which of two rows owns a URL. Default: `id`, if any."""
    lists: tuple[str, ...] = ()
    """Columns that hold JSON arrays."""
    date_order: DateOrder | None = None
    """Whether a date such as 03/04/2025 has the day or the month first."""
    cache: float = Field(0, ge=0)
    """Seconds for which a look-up's answer is used again."""
    scan: bool = True
    """Whether look-ups in a database scan for values that no index finds, such as padded slugs, times and lists."""

    @property
    def in_database(self) -> bool:
        return bool(self.sql and not (self.file or self.api))

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.url and (self.file or not self.sql):
            raise ValueError("`url` names the database for `sql`. Add `sql` and leave out `file`, or remove `url`.")
        if self.api and (self.file or self.sql):
            raise ValueError("`api` gives the rows by itself. Remove `file` and `sql`, or remove `api`.")
        if (self.encoding or self.sheet) and not self.file:
            raise ValueError("`encoding` and `sheet` say how to read `file`. Add `file`, or remove them.")
        return self
