"""Building from a list of finished URLs, with no rule file."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedIOBase, BufferedReader
from itertools import chain
from os import PathLike, fspath
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, BinaryIO, Unpack

from sitecanon.errors import RuleError, SourceError
from sitecanon.policy.origin import choose_origin
from sitecanon.rules.document import SiteRule
from sitecanon.rules.url_list import (
    IN_HAND,
    SOURCE,
    in_list_terms,
    locale_codes,
    plain_rules,
    unused_columns,
    with_columns,
)
from sitecanon.site.building import BuildOptions, Clock, build_and_publish, system_clock
from sitecanon.urls.times import DateOrder

if TYPE_CHECKING:
    from sitecanon.publish import BuildResult


def build_urls(
    urls: str | PathLike[str] | BinaryIO | Iterable[str] | Iterable[Mapping[str, object]],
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
    from sitecanon.sources.naming import folded
    from sitecanon.sources.readers import open_reader

    name, settings = _name_of(urls), {"date_order": date_order, "encoding": encoding, "sheet": sheet}
    source = {key: value for key, value in settings.items() if value}
    with _speaking_of_a_list(name) as copy:
        origin = choose_origin(SiteRule(origin=origin), key="--origin")
        rules = plain_rules(name, origin, {**source, "file": _as_file(urls, copy)}, timezone)
        with open_reader(rules, SOURCE, {}) as reader:
            columns = {folded(column): column for column in reader.columns() or ()}
            batches = reader.batches([columns["locale"]]) if "locale" in columns else ()
            codes = locale_codes(name, (batch.column(0) for batch in batches))
        result = build_and_publish(with_columns(rules, columns, codes, x_default), None, {}, clock, out, options)
    return replace(result, warnings=[*unused_columns(columns), *result.warnings])


def _name_of(urls: object) -> str:
    if not isinstance(urls, str | PathLike):
        return "standard input" if isinstance(urls, BufferedReader) and urls.name == "<stdin>" else IN_HAND
    if "://" in fspath(urls):
        raise RuleError("A URL was given in place of a list. Give a file of URLs or, from Python, a list of them.")
    return fspath(urls)


@contextmanager
def _speaking_of_a_list(name: str) -> Iterator[Path]:
    """Gives a place for a copy of the list. Errors call that copy `name`, and name flags instead of keys."""
    from sitecanon.publish import BuildResult, NotPublishedError

    with TemporaryDirectory(prefix="sitecanon-") as folder:
        copy = Path(folder, "list")

        def reworded(error: Exception) -> str:
            return in_list_terms(str(error).replace(str(copy), name))

        try:
            yield copy
        except RuleError as error:
            raise RuleError(reworded(error)) from None
        except SourceError as error:
            raise NotPublishedError(BuildResult("failed", "", error=reworded(error))) from error
        except NotPublishedError as error:
            raise NotPublishedError(replace(error.result, error=reworded(error))) from error.__cause__


def _as_file(urls: object, copy: Path) -> str:
    """A file that can be read twice: first for its locales, then for its rows. All else is saved as `copy`."""
    if isinstance(urls, str | PathLike) and not Path(urls).is_fifo():
        return fspath(urls)
    try:
        if isinstance(urls, str | PathLike):
            with Path(urls).open("rb") as pipe:
                return _as_file(pipe, copy)
        if isinstance(urls, BufferedIOBase):
            with copy.open("wb") as file:
                copyfileobj(urls, file)
        else:
            _save_rows(urls, copy)
    except OSError as error:
        raise SourceError(f"{copy} could not be saved for reading: {error.strerror}. Check TMPDIR.") from None
    return str(copy)


def _save_rows(urls: object, file: Path) -> None:
    from sitecanon.build.parquet import parquet_writer
    from sitecanon.sources.objects import open_object

    with open_object(f'source "{SOURCE}"', urls, None) as reader:
        batches = reader.batches(columns) if (columns := reader.columns()) else iter(())
        if (first := next(batches, None)) is None:
            raise SourceError("No URL was given, and an empty sitemap is never published.")
        with parquet_writer(file, first.schema) as writer:
            for batch in chain([first], batches):
                writer.write_batch(batch)
