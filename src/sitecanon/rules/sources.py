"""The `[database]` and `[sources.*]` tables."""

from typing import Self

from pydantic import Field, model_validator

from sitecanon.rules.base import Table
from sitecanon.urls.times import DateOrder


class Database(Table):
    """The database that `sql` sources read."""

    url: str | None = Field(None, repr=False)
    """`sqlite:///file.db`, `postgresql://user:password@host/name` or `mysql://user:password@host/name`."""
    timeout: float = Field(1800, gt=0)
    """Seconds that a build may spend reading its sources."""


class Source(Table):
    """Rows for routes. With none of `sql`, `file` and `api`, the caller passes a Python object of this name."""

    sql: str | None = None
    """One SELECT. With `file`, it is DuckDB SQL over the table `file`."""
    url: str | None = Field(None, repr=False)
    """The database for this source's `sql`, in place of `database.url`."""
    file: str | None = None
    """A CSV, TSV, JSON, JSON Lines, Parquet or xlsx file."""
    order: str | None = None
    """The column that keeps shards stable, and that decides which of two rows owns a URL. Default: `id`, if any."""
    lists: tuple[str, ...] = ()
    """Columns that hold JSON arrays."""
    date_order: DateOrder | None = None
    """Whether a date such as 03/04/2025 has the day or the month first."""
    cache: float = Field(0, ge=0)
    """Seconds for which a look-up's answer is used again."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.url and (self.file or not self.sql):
            raise ValueError("`url` names the database for `sql`. Add `sql` and leave out `file`, or remove `url`.")
        return self
