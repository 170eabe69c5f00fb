"""Building from a list of finished URLs, with no rule file."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Unpack

from sitecanon.errors import RuleError, SourceError
from sitecanon.policy.origin import choose_origin
from sitecanon.rules.document import SiteRule
from sitecanon.rules.model import Rules
from sitecanon.rules.url_list import SOURCE, URL, plain_rules, with_columns
from sitecanon.site.building import BuildOptions, Clock, build_and_publish, system_clock
from sitecanon.urls.times import DateOrder

if TYPE_CHECKING:
    from sitecanon.publish import BuildResult


def build_urls(
    urls: str | PathLike[str] | Iterable[str] | Iterable[Mapping[str, object]],
    *,
    origin: str,
    out: str | PathLike[str] | None = None,
    timezone: str = "UTC",
    x_default: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    clock: Clock = system_clock,
    **options: Unpack[BuildOptions],
) -> "BuildResult":
    """Build and publish from a file, or from URLs or rows in hand. `out` defaults to `sitemaps` here."""
    from sitecanon.publish import BuildResult, NotPublishedError
    from sitecanon.sources.readers import open_reader

    settings = {"date_order": date_order, "encoding": encoding, "sheet": sheet}
    source: dict[str, object] = {key: value for key, value in settings.items() if value}
    try:
        origin = choose_origin(SiteRule(origin=origin), key="--origin")
        with _as_file(urls, plain_rules("urls", origin, {}, timezone)) as (name, file):
            rules = plain_rules(name, origin, {**source, "file": str(file)}, timezone)
            with open_reader(rules, SOURCE, {}) as reader:
                columns = {column.strip().lower(): column for column in reader.columns() or ()}
                batches = reader.batches([columns["locale"]]) if "locale" in columns else ()
                locales = {str(value or "") for batch in batches for value in batch.column(0).unique().to_pylist()}
            return build_and_publish(with_columns(rules, columns, locales, x_default), None, {}, clock, out, options)
    except SourceError as error:
        raise NotPublishedError(BuildResult("failed", "", error=str(error))) from error


@contextmanager
def _as_file(urls: object, rules: Rules) -> Iterator[tuple[str, Path]]:
    """A name for messages, and a file that can be read twice: first for its locales, then for its rows."""
    import pyarrow.parquet as pq

    from sitecanon.sources.readers import open_reader

    if isinstance(urls, str | PathLike):
        if "://" in fspath(urls):
            raise RuleError("A file's name or a list of URLs is needed here, not one URL. Put it in a list.")
        yield fspath(urls), Path(urls).absolute()
        return
    if isinstance(urls, Iterable) and not hasattr(urls, "__arrow_c_stream__"):
        urls = ({URL: item} if isinstance(item, str) else item for item in urls)
    with TemporaryDirectory(prefix="sitecanon-") as folder, open_reader(rules, SOURCE, {SOURCE: urls}) as reader:
        file = Path(folder) / "urls.parquet"
        batches = reader.batches(columns) if (columns := reader.columns()) else iter(())
        if (first := next(batches, None)) is None:
            raise SourceError("No URL was given, and an empty sitemap is never published.")
        with pq.ParquetWriter(file, first.schema) as writer:
            writer.write_batch(first)
            for batch in batches:
                writer.write_batch(batch)
        yield rules.name, file
