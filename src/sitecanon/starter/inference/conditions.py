"""The conditions that separate a table's listed rows from its others.

Each is general: it names a flag, a status or a missing value, and never lists rows. So it holds for new rows too.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sitecanon.starter import names
from sitecanon.starter.inference.tables import Value
from sitecanon.starter.inference.terms import Columns, Frame, Term
from sitecanon.starter.inference.times import holds_times, local_time
from sitecanon.urls.cells import FALSE_WORDS, TRUE_WORDS

STALE_SHARE = 0.02
"""So many of a sitemap's URLs may be of rows that have been withdrawn since it was made."""

_MAX_CONDITIONS = 6
_MAX_KINDS = 12
"""A column with more different values is not a status."""
_PLAIN_VALUE = re.compile(r"[\w .:/-]{0,40}")
_FLAG_WORDS = {*TRUE_WORDS, *FALSE_WORDS, "y", "n"}


@dataclass(frozen=True)
class Condition:
    term: Term
    sql: str
    """With `{0}` for the term."""
    rows: frozenset[int]
    """The rows for which it holds."""
    is_conventional: bool = False
    """Whether the column's name says what it means, as `is_published` does."""


@dataclass(frozen=True)
class Examples:
    listed: Sequence[frozenset[int]]
    """For each listed URL, the rows that build it."""
    unlisted: frozenset[int]

    def within(self, rows: frozenset[int]) -> "Examples":
        return Examples([group & rows for group in self.listed if not group.isdisjoint(rows)], self.unlisted & rows)

    @property
    def surplus(self) -> float:
        """The number of rows to get rid of. One that only repeats a URL counts less."""
        return len(self.unlisted) + sum(len(group) - 1 for group in self.listed) / 2


def find_conditions(frame: Frame, examples: Examples, in_path: Collection[Term]) -> list[Condition]:
    """Choose conditions one at a time, each the one that leaves out the most unlisted rows.

    A conventional one that holds for every listed row is taken in any case, for the day when a row is hidden.
    """
    offered = list(_offer(frame, frame.columns, examples, in_path))
    chosen = []
    for condition in offered:
        narrowed = examples.within(condition.rows)
        keeps_all = len(narrowed.listed) == len(examples.listed)
        is_new = all(other.term != condition.term for other in chosen)
        is_useful = narrowed.surplus < examples.surplus or not condition.term.links
        if condition.is_conventional and keeps_all and is_new and is_useful and len(condition.term.links) < 2:
            chosen.append(condition)
            examples = narrowed
    if examples.unlisted:
        offered += _offer(frame, frame.counts, examples, ())
    while examples.surplus and len(chosen) < _MAX_CONDITIONS:
        best = max(offered, key=lambda condition: _gain(examples, condition), default=None)
        if not best or _gain(examples, best) <= 0:
            break
        chosen.append(best)
        examples = examples.within(best.rows)
    return chosen


def _gain(examples: Examples, condition: Condition) -> float:
    lost = sum(map(condition.rows.isdisjoint, examples.listed))
    if lost > STALE_SHARE * len(examples.listed):
        return 0
    return examples.surplus - examples.within(condition.rows).surplus - 5 * lost


def _offer(frame: Frame, columns: Columns, examples: Examples, in_path: Collection[Term]) -> Iterator[Condition]:
    """Yield the conditions that hold for nearly all listed URLs, those first that a person would sooner write."""
    surely_listed = [row for group in examples.listed if len(group) == 1 for row in group]
    offers = []
    for term, values in columns.items():
        tests = _Tests(frame, term, values, Counter(values[row] for row in surely_listed))
        for preference, sql, kept in tests.all(is_in_path=term in in_path):
            rows = frozenset(row for row, value in enumerate(values) if value in kept)
            if sum(map(rows.isdisjoint, examples.listed)) <= STALE_SHARE * len(examples.listed):
                condition = Condition(term, sql, rows, is_conventional=preference == 0)
                offers.append(((preference > 0, term.complexity, preference), condition))
    return (condition for _, condition in sorted(offers, key=lambda offer: offer[0]))


Test = tuple[int, str, set[Value]]
"""A preference, in which 0 is for a conventional test; the SQL; and the values that pass."""


class _Tests:
    """The tests that make sense for one term."""

    def __init__(self, frame: Frame, term: Term, values: Sequence[Value], listed: Counter[Value]) -> None:
        self.frame = frame
        self.term = term
        self.size = len(values)
        self.seen = set(values)
        self.present = {value for value in self.seen if value is not None}
        self.listed = listed
        self.is_identifier = frame.schema.is_identifier(term)
        self.is_flag = not self.is_identifier and all(value.lower() in _FLAG_WORDS for value in self.present)
        if term.links and not self.is_flag:
            # A parent's title repeats among its children, but a list of titles is a list of rows all the same.
            parents = frame.columns[Term(term.links[-1].table, term.links[-1].column, term.links[:-1])]
            self.is_identifier |= 2 * len(self.present) > len(set(parents) - {None})

    def all(self, is_in_path: bool) -> Iterator[Test]:
        if self.term.children:
            yield 3, "{0} > 0", self.seen - {"0"}
            yield 4, "{0} = 0", {"0"}
            return
        if not self.term.is_column:
            return
        yield from self._of_presence()
        yield from self._of_first_segment()
        if holds_times(self.present):
            yield from self._of_time()
        elif not is_in_path:
            yield from self._of_kind()

    def _of_presence(self) -> Iterator[Test]:
        yield (0 if names.is_named(self.term.column, names.DELETED) else 3), "{0} IS NULL", {None}
        if "" in self.seen:
            yield 3, "{0} <> ''", self.seen - {None, ""}
            yield 3, "coalesce({0}, '') = ''", {None, ""}
        elif None in self.seen:
            yield 3, "{0} IS NOT NULL", self.seen - {None}
        if self.term.is_integer and "0" in self.seen and not (self.is_flag or self.term.links):
            yield 2, "{0} > 0", {value for value in self.present if value.isdigit() and value != "0"}

    def _of_time(self) -> Iterator[Test]:
        if "-" not in next(iter(self.present)):  # A number cannot be compared with the database's clock.
            return
        now = datetime.now(UTC)
        moments = {value: local_time(value, UTC) for value in self.present}
        past: set[Value] = {value for value, moment in moments.items() if moment and moment.replace(tzinfo=UTC) <= now}
        if past != self.present:
            yield 2, "{0} <= CURRENT_TIMESTAMP", past
        yield 4, "({0} IS NULL OR {0} > CURRENT_TIMESTAMP)", self.seen - past | {None}

    def _of_first_segment(self) -> Iterator[Test]:
        folders = Counter(match[0] for value in self.listed if (match := re.match(r"/?[\w-]+/", value or "")))
        for folder, _ in folders.most_common(1):
            yield 4, f"{{0}} LIKE '{folder}%'", {value for value in self.present if value.startswith(folder)}

    def _of_kind(self) -> Iterator[Test]:
        """Test a flag, a status or another column whose few values repeat."""
        is_status = names.is_named(self.term.column, names.STATUS)
        repeats = 2 * len(self.present) <= self.size
        is_plain = all(_PLAIN_VALUE.fullmatch(value) for value in self.present)
        if len(self.present) > _MAX_KINDS or not is_plain or not (self.is_flag or is_status or repeats):
            return
        usual = {value for value, count in self.listed.items() if count > STALE_SHARE * self.listed.total()}
        choices = [set(self.listed), usual, *({value} for value in sorted(self.present))]
        longest = 2 if self.term.is_integer else _MAX_KINDS  # More numbers are likely to be amounts.
        for kept in filter(None, choices):
            named = kept - {None}
            dropped = self.present - kept
            is_short = len(kept) == 1 if self.is_identifier else min(len(named), len(dropped)) <= longest
            preference = self._preference(kept)
            if named and is_short and (dropped or preference == 0 or None in self.seen - kept):
                yield preference, self._among_sql(kept, dropped), kept

    def _preference(self, kept: set[Value]) -> int:
        column = self.term.column
        words = {(value or "").lower() for value in kept}
        if self.is_flag:
            is_shown = names.is_named(column, names.SHOWING) and words <= {*TRUE_WORDS, "y"}
            is_not_hidden = names.is_named(column, names.HIDING) and words <= {*FALSE_WORDS, "n"}
            return 0 if is_shown or is_not_hidden else 1
        if names.is_named(column, names.STATUS) and all(re.fullmatch(names.PUBLISHED, word) for word in words):
            return 0
        return 5 if self.is_identifier else 2

    def _among_sql(self, kept: set[Value], dropped: set[str]) -> str:
        """Name the values that pass or those that fail, whichever are fewer."""
        named = {value for value in kept if value is not None}
        if dropped and (None in kept or len(dropped) < len(named)):
            test = self._compare("<>", "NOT IN", dropped)
        else:
            test = self._compare("=", "IN", named)
        return f"({{0}} IS NULL OR {test})" if None in kept else test

    def _compare(self, operator: str, list_operator: str, values: Collection[str]) -> str:
        declared_type = self.term.table.types[self.term.column]
        literals = [self.frame.schema.reader.dialect.literal(value, declared_type) for value in sorted(values)]
        return f"{{0}} {operator} {literals[0]}" if len(literals) == 1 else f"{{0}} {list_operator} ({', '.join(literals)})"
