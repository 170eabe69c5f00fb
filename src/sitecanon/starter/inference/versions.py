"""Which column holds a row's locale, and which joins the versions of a page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from sitecanon.rules.schema.locales import locale_value
from sitecanon.starter.inference.locales import Locales
from sitecanon.starter.inference.sitemap import ListedEntry
from sitecanon.starter.inference.tables import SampledValue
from sitecanon.starter.inference.terms import Frame, Term

_MAX_LOCALES = 200


@dataclass(frozen=True)
class BuiltPage:
    """What a row builds in one locale."""

    row: int
    locale: str
    path: str
    entry: ListedEntry | None
    """None where the sitemap does not list it."""


@dataclass(frozen=True)
class LocaleColumn:
    term: Term
    codes: Mapping[SampledValue, str]
    """The locale of each value."""
    is_named: bool
    """Whether the values are spelled like their locales."""

    def keep(self, frame: Frame, pages: Iterable[BuiltPage]) -> list[BuiltPage]:
        """Keep the pages that are in their rows' own locales."""
        values = frame.columns[self.term]
        return [page for page in pages if self.codes.get(values[page.row]) == page.locale]


def has_locales(frame: Frame, locales: Locales) -> bool:
    """Tell whether a column of the table, or of a table of languages that it links to, names several locales."""
    for term, values in frame.columns.items():
        distinct = set(filter(None, values))
        is_near = not term.links or (len(term.links) == 1 and not frame.schema.to_parents[term.table])
        if is_near and len({_locale_named(value, locales) for value in islice(distinct, _MAX_LOCALES)} - {None}) > 1:
            return True
    return False


def find_locale_column(frame: Frame, pages: Sequence[BuiltPage], locales: Locales) -> LocaleColumn | None:
    """Find the term that best tells in which locale a listed row is. Return None if rows are in every locale."""
    listed_rows = {page.row for page in pages if page.entry}
    studied = [page for page in pages if page.row in listed_rows]
    entries = {page.entry for page in studied if page.entry}

    def mistakes(kept: Sequence[BuiltPage]) -> int:
        lost = entries.difference(page.entry for page in kept)
        return len(lost) + sum(not page.entry for page in kept)

    best = None
    best_rank = (mistakes(studied), 0.5)
    for term, values in frame.columns.items():
        if not term.is_column or term.is_private or len(set(values)) > 3 * len(locales.all):
            continue
        column = _as_locale_column(term, values, studied, locales)
        rank = (mistakes(column.keep(frame, studied)), float(not column.is_named))
        if rank < best_rank:
            best = column
            best_rank = rank
    return best


def find_group(frame: Frame, pages: Sequence[BuiltPage]) -> Term:
    """Find the term whose value two rows share when the sitemap makes their pages alternates, and only then.

    Without hreflang, that is the term which most rows share, though never two of one locale.
    """
    listed = {page.row: page.entry for page in pages if page.entry}
    sets = {row: entry.versions or row for row, entry in listed.items()}
    has_sets = len(set(sets.values())) < len(sets)

    def rank(term: Term) -> tuple[float, ...]:
        values = {row: frame.columns[term][row] or row for row in listed}
        groups = len(set(values.values()))
        is_own_identifier = frame.schema.is_identifier(term) and not term.links
        if has_sets:
            pairs = {(values[row], sets[row]) for row in listed}
            return min(groups, len(set(sets.values()))) / len(pairs), is_own_identifier
        places = {(values[row], entry.locale) for row, entry in listed.items()}
        return len(places), is_own_identifier, -groups

    return max((term for term in frame.columns if term.is_column), key=rank)


def _as_locale_column(
    term: Term, values: Sequence[SampledValue], pages: Sequence[BuiltPage], locales: Locales
) -> LocaleColumn:
    """Give each value the locale that it names, or else the one in which its rows are listed most."""
    named = {value: _locale_named(value, locales) for value in set(values)}
    codes = {value: code for value, code in named.items() if code}
    is_named = any(codes)
    votes: defaultdict[SampledValue, Counter[str]] = defaultdict(Counter)
    for page in pages:
        if page.entry and not named[values[page.row]]:
            votes[values[page.row]][page.locale] += 1
    for value, counts in sorted(votes.items(), key=lambda item: -item[1].total()):
        code = counts.most_common(1)[0][0]
        if code not in codes.values():
            codes[value] = code
    return LocaleColumn(term, codes, is_named)


def _locale_named(value: SampledValue, locales: Locales) -> str | None:
    """Find the locale with this code, or else with this prefix. An empty value means the default locale."""
    if not value:
        return locales.all[0].code
    spelled = locale_value(value)
    by_code = (locale for locale in locales.all if spelled in map(locale_value, (locale.code, *locale.extra_codes)))
    by_prefix = (locale for locale in locales.all if spelled == locale_value(locale.prefix))
    return next((locale.code for locale in (*by_code, *by_prefix)), None)
