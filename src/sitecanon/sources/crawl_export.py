"""The columns in which a crawler's export, or any other list, says that a URL is not a page to list."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.errors import RuleError
from sitecanon.formats.directives import restrictions
from sitecanon.formats.tables.header import folded, joined, starts_like_url
from sitecanon.formats.tables.reader import Reader
from sitecanon.sources.listing import EXCLUSION_DETAIL, EXCLUSION_REASON, Listing
from sitecanon.urls.cells import cell
from sitecanon.urls.keys import page_key
from sitecanon.urls.listed import absolute_url
from sitecanon.urls.references import absolute

INDEXABILITY = re.compile(r"(is)?index(able(page|status)?|abili(ty|té|dad|dade)|ierbarkeit)?")

_URL = re.compile("url")
_STATUS = re.compile(r"(http)?(status|statuscode|responsecode)|httpcode")
_ROBOTS = re.compile(r"(meta|x)?robots(tag)?[0-9]*")
_CANONICAL = re.compile(r"canonical(url|linkelement)?[0-9]*")
_REDIRECT = re.compile(r"redirect(url|uri)?")
_CONTENT_TYPE = re.compile(r"content(type)?|inhaltstyp|typedecontenu|tipodecontenido")
_EXPLANATION = re.compile(r"(indexability)?status")
_INCOMPLETE = re.compile("incomplete")  # Where `check --pages-csv` says why it missed pages.
_READ = (_STATUS, INDEXABILITY, _ROBOTS, _CANONICAL, _REDIRECT, _CONTENT_TYPE, _EXPLANATION, _INCOMPLETE)

_STATUS_CODE = re.compile(r"\s*([1-5][0-9][0-9])\b")
_NOT_INDEXABLE = re.compile(r".*\b(non?|not|nicht)[- ]?index.*|none|false|no|0")

Judge = Callable[[str], str | None]
"""Gives the reason for which a folded cell keeps its row out of the sitemap, if it does."""


def table_listing(reader: Reader, name: str, origin: str) -> Listing:
    """Make the listing of a table, with a reason for each row that its own columns rule out."""
    header = list(dict.fromkeys(reader.columns() or ()))
    url_columns = _named(header, _URL)
    if not (url_columns and _named(header, _STATUS, INDEXABILITY, _ROBOTS)):
        return Listing(reader)
    samples = _first_values(reader, _named(header, *_READ))
    _refuse_robots_flags(samples, name)
    table = _JudgedTable(reader, origin, url_columns[0], _choose_judges(samples))
    warnings = [
        f"The crawl is incomplete, because {gap}. The pages that it missed are not listed."
        for column in _named(samples, _INCOMPLETE)
        for gap in samples[column] - {""}
    ]
    return Listing(table, (EXCLUSION_REASON, EXCLUSION_DETAIL), warnings=warnings)


def _first_values(reader: Reader, columns: Sequence[str]) -> dict[str, set[str]]:
    """Give each column's distinct values in the first batch of rows."""
    for batch in filter(len, reader.batches(columns)):
        return {column: set(map(cell, batch[column].unique().to_pylist())) for column in columns}
    return {}


def _refuse_robots_flags(samples: Mapping[str, set[str]], name: str) -> None:
    for column in _named(samples, _ROBOTS):
        for value in samples[column]:
            if folded(value) in ("false", "no", "0"):
                raise RuleError(
                    f'{name}: the column "{column}" holds "{value}", which may or may not mean noindex.'
                    ' Write "noindex" for the pages to leave out, and leave the other cells empty.'
                )


def _choose_judges(samples: Mapping[str, set[str]]) -> list[tuple[str, Judge | None]]:
    """Pair the columns with their judges, the most telling first. A canonical has none, since it needs its row's URL.

    Only in a crawl do a canonical, a redirect and a content type describe the row's own URL.
    """
    named = partial(_named, samples)
    codes = [column for column in named(_STATUS) if 200 in map(_status_code, samples[column])]
    flags = [column for column in named(INDEXABILITY) if not _has_row_numbers(column, samples[column])]
    types = [column for column in named(_CONTENT_TYPE) if any("html" in folded(text) for text in samples[column])]
    is_crawl = bool(codes or flags)
    return [
        *((column, _judge_explanation) for column in named(_EXPLANATION) if is_crawl),
        *((column, _judge_response if column in codes else _judge_status) for column in named(_STATUS)),
        *((column, _judge_redirect) for column in named(_REDIRECT) if is_crawl),
        *((column, _judge_content_type) for column in types if is_crawl),
        *((column, _judge_robots) for column in named(_ROBOTS)),
        *((column, None) for column in named(_CANONICAL) if is_crawl),
        *((column, _judge_indexability) for column in flags),
    ]


@dataclass(frozen=True)
class _JudgedTable:
    """A reader that adds the columns for a reason and its detail."""

    reader: Reader
    origin: str
    url_column: str
    judges: Sequence[tuple[str, Judge | None]]

    def columns(self) -> Sequence[str] | None:
        return self.reader.columns()

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        own = [column for column in columns if column not in (EXCLUSION_REASON, EXCLUSION_DETAIL)]
        read = list(dict.fromkeys([*own, self.url_column, *(column for column, _ in self.judges)]))
        for batch in self.reader.batches(read):
            arrays = {column: batch[column] for column in own} | self._verdicts(batch)
            yield pa.record_batch([arrays[column] for column in columns], names=list(columns))

    def _verdicts(self, batch: pa.RecordBatch) -> dict[str, pa.Array]:
        """Give each row the reason of the first column that has one, and that column's value as its detail."""
        reason = pa.nulls(len(batch), pa.string())
        detail = reason
        for column, judge in self.judges:
            texts = batch[column].cast(pa.string()).fill_null("")
            found = _judge_distinct(texts, judge) if judge else self._judge_canonicals(texts, batch[self.url_column])
            explained = pc.binary_join_element_wise(column, texts, ": ")
            detail = pc.coalesce(detail, pc.if_else(found.is_valid(), explained, None))
            reason = pc.coalesce(reason, found)
        return {EXCLUSION_REASON: reason, EXCLUSION_DETAIL: detail}

    def _judge_canonicals(self, canonicals: pa.Array, urls: pa.Array) -> pa.Array:
        reasons = []
        for canonical, url in zip(canonicals.to_pylist(), map(cell, urls.to_pylist()), strict=True):
            is_other = canonical != url and starts_like_url(canonical) and not self._is_same(canonical, url)
            reasons.append("canonical_elsewhere" if is_other else None)
        return pa.array(reasons, pa.string())

    def _is_same(self, canonical: str, url: str) -> bool:
        page = absolute_url(url, self.origin)
        return page is None or page_key(absolute(canonical.strip(), page)) == page_key(page)


def _judge_distinct(texts: pa.Array, judge: Judge) -> pa.Array:
    encoded = texts.dictionary_encode()
    reasons = [judge(folded(text)) for text in encoded.dictionary.to_pylist()]
    return pa.array(reasons, pa.string()).take(encoded.indices)


def _judge_explanation(text: str) -> str | None:
    """Read a desktop crawler's "Blocked by robots.txt", beside which the status is 0."""
    return "disallowed" if "robots.txt" in text else None


def _judge_response(text: str) -> str | None:
    """Judge a cell of a column of status codes, in which anything else means that no answer came."""
    return _judge_status(text) if _status_code(text) else "unreachable"


def _judge_status(text: str) -> str | None:
    """Judge a cell of a column that may hold other states too, such as "published"."""
    code = _status_code(text)
    if code is None or code <= 200:
        return None
    if code >= 500 or code in (408, 429):
        return "unreachable"
    if code in (404, 410):
        return "not_found"
    return "redirect" if 300 <= code < 400 else "status"


def _judge_redirect(text: str) -> str | None:
    return "redirect" if starts_like_url(text) else None


def _judge_content_type(text: str) -> str | None:
    return "not_a_page" if text and "html" not in text else None


def _judge_robots(text: str) -> str | None:
    return "noindex" if "noindex" in restrictions(text.replace(";", ",")) else None


def _judge_indexability(text: str) -> str | None:
    return "not_indexable" if _NOT_INDEXABLE.fullmatch(text) else None


def _named(columns: Iterable[str], *patterns: re.Pattern[str]) -> list[str]:
    return [column for column in columns if any(pattern.fullmatch(joined(column)) for pattern in patterns)]


def _status_code(text: str) -> int | None:
    match = _STATUS_CODE.match(text)
    return int(match[1]) if match else None


def _has_row_numbers(column: str, values: set[str]) -> bool:
    """Tell whether this is the column in which a data frame saves its row numbers."""
    return joined(column) == "index" and any(map(str.isdecimal, values))
