"""Which of a URL list's columns have a meaning, however their names are spelled."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

from sitecanon.errors import RuleError
from sitecanon.formats.tables.header import folded, joined
from sitecanon.pages.report import printable
from sitecanon.sources.crawl_export import INDEXABILITY

OPTIONAL_COLUMNS = ("lastmod", "noindex", "locale", "group")

_KNOWN = ("url", "id", *OPTIONAL_COLUMNS)
_SYNONYMS = {"lastmodified": "lastmod", "isnoindex": "noindex"}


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
        if meant and not INDEXABILITY.fullmatch(meaning):  # Its values mean the opposite.
            yield f'The column "{column}" is not used. If it stands for "{meant[0]}", give it that name.'
    if ("locale" in known) != ("group" in known):
        yield 'There is no hreflang, because that needs both of the columns "locale" and "group".'


def _meaning(column: str) -> str:
    name = joined(column)
    return _SYNONYMS.get(name, name)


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
