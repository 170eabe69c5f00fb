"""Which of a URL list's columns have a meaning, however their names are spelled."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

from sitecanon.errors import RuleError
from sitecanon.formats.tables.header import folded
from sitecanon.formats.tables.reader import Reader
from sitecanon.pages.report import printable
from sitecanon.urls.cells import cell

OPTIONAL_COLUMNS = ("lastmod", "noindex", "locale", "group")

_KNOWN = ("url", "id", *OPTIONAL_COLUMNS)
_SYNONYMS = {"lastmodified": "lastmod", "isnoindex": "noindex"}
_ABOUT_INDEXING = re.compile(r"(is)?index(able|ability)?|(meta|x)?robots(tag)?[0-9]*")
_ABOUT_STATUS = re.compile(r"(http)?(status|statuscode|responsecode)|httpcode")
_FAILING_STATUS = re.compile(r"[345][0-9][0-9]")
_NOT_INDEXED = re.compile(r".*noindex.*|none|non-?indexable|false|no", re.IGNORECASE)


def known_columns(header: Sequence[str], place: str) -> dict[str, str]:
    """Give the header's own spelling of each known column that it has. Of two spellings, the plain one counts."""
    spellings: dict[str, list[str]] = {}
    for column in sorted(dict.fromkeys(header), key=lambda column: folded(column) not in _KNOWN):
        spellings.setdefault(_meaning(column), []).append(column)
    if "url" not in spellings:
        names = printable(", ".join(header)[:200])
        raise RuleError(f'{place}: the header has no column "url". Rename the one with the URLs: {names}.')
    _refuse_unclear_noindex(spellings, place)
    return {name: spellings[name][0] for name in _KNOWN if name in spellings}


def column_warnings(header: Sequence[str], known: Mapping[str, str]) -> Iterator[str]:
    """Warn of each column that seems meant to have an effect, and has none."""
    absent = [name for name in OPTIONAL_COLUMNS if name not in known]
    for column in header:
        meaning = _meaning(column)
        meant = get_close_matches(meaning, absent, n=1, cutoff=0.7)
        if meant and not _ABOUT_INDEXING.fullmatch(meaning):  # Its values mean the opposite.
            yield f'The column "{column}" is not used. If it stands for "{meant[0]}", give it that name.'
    if ("locale" in known) != ("group" in known):
        yield 'There is no hreflang, because that needs both of the columns "locale" and "group".'


def refuse_unread_directives(reader: Reader, place: str) -> None:
    """Refuse a list that keeps pages out by a column that is not read, such as `robots` or `Status Code`."""
    for column in reader.columns() or ():
        name = _meaning(column)
        is_status = bool(_ABOUT_STATUS.fullmatch(name))
        if not (is_status or _ABOUT_INDEXING.fullmatch(name)):
            continue
        values = (cell(value) for batch in reader.batches([column]) for value in batch.column(0).unique().to_pylist())
        for value in values:
            keeps_page_out = _FAILING_STATUS.fullmatch(value.strip()) if is_status else _means_noindex(name, value)
            if keeps_page_out:
                raise RuleError(
                    f'{place}: the column "{column}" holds {value!r:.80}, but only a column "noindex" keeps pages out.'
                    " Add one that is true for those rows, or remove the rows."
                )


def _means_noindex(column: str, value: str) -> bool:
    is_zero = value == "0" and column != "index"  # A data frame saves its row numbers as "index".
    return is_zero or bool(_NOT_INDEXED.fullmatch(value.strip()))


def _meaning(column: str) -> str:
    """Give a column's name in lower case, without the marks between its words. A leading mark stays, as in `_id`."""
    joined = re.sub(r"(?<=[^\W_])[\s_.-]+", "", folded(column)).rstrip("?")
    return _SYNONYMS.get(joined, joined)


def _refuse_unclear_noindex(spellings: Mapping[str, list[str]], place: str) -> None:
    """Refuse two noindex columns, or a misspelled one, since passing over it would publish those pages."""
    columns = spellings.get("noindex", [])
    if len(columns) > 1:
        raise RuleError(f'{place}: the columns "{columns[0]}" and "{columns[1]}" both mean noindex. Keep one of them.')
    if columns:
        return
    for name, (column, *_) in spellings.items():
        is_misspelled = name.startswith("n") and get_close_matches(name, ["noindex"], cutoff=0.8)
        if "noindex" in name or is_misspelled:
            raise RuleError(
                f'{place}: the column "{column}" seems to mark pages noindex, but would not be read.'
                ' Name it "noindex" or, if it means something else, take it out.'
            )
