"""Choosing the conditions that separate a table's listed rows from its others."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from sitecanon.starter.inference.predicates import STALE_SHARE, Plausibility, Predicates
from sitecanon.starter.inference.terms import Frame, Term, TermValues

_MAX_CONDITIONS = 6
_COST_OF_A_LOST_URL = 5


@dataclass(frozen=True)
class RowCondition:
    term: Term
    sql: str
    """With `{0}` for the term."""
    rows: frozenset[int]
    """The rows for which it holds."""
    plausibility: Plausibility

    @property
    def is_conventional(self) -> bool:
        return self.plausibility is Plausibility.CONVENTIONAL

    @property
    def weight(self) -> float:
        return self.plausibility.value / (1 + self.term.complexity)


@dataclass(frozen=True)
class Examples:
    listed: Sequence[frozenset[int]]
    """For each listed URL, the rows that build it."""
    unlisted: frozenset[int]

    def within(self, rows: frozenset[int]) -> "Examples":
        return Examples([group & rows for group in self.listed if not group.isdisjoint(rows)], self.unlisted & rows)

    def lost_to(self, rows: frozenset[int]) -> int:
        """Count the listed URLs that none of `rows` builds."""
        return sum(map(rows.isdisjoint, self.listed))

    @property
    def repeats(self) -> int:
        """The number of rows that build a URL which another row builds too."""
        return sum(len(group) - 1 for group in self.listed)


def find_conditions(frame: Frame, examples: Examples, in_path: Collection[Term]) -> list[RowCondition]:
    """Choose conditions one at a time, each the one that leaves out the most unlisted rows.

    A conventional one that holds for every listed row is taken in any case, for the day when a row is hidden.
    """
    offered = list(_offer(frame, frame.columns, examples, in_path))
    chosen: list[RowCondition] = []
    for condition in filter(lambda condition: condition.is_conventional, offered):
        keeps_all = not examples.lost_to(condition.rows)
        is_new = all(other.term != condition.term for other in chosen)
        if keeps_all and is_new and not condition.term.links:
            chosen.append(condition)
            examples = examples.within(condition.rows)
    if examples.unlisted:
        offered += _offer(frame, frame.counts, examples, ())
    while examples.unlisted and len(chosen) < _MAX_CONDITIONS:
        best = max(offered, key=lambda condition: _gain(examples, condition), default=None)
        if not best or _gain(examples, best) <= 0:
            break
        chosen.append(best)
        examples = examples.within(best.rows)
    return [*chosen, *_against_repeats(examples, offered)]


def _against_repeats(examples: Examples, offered: Sequence[RowCondition]) -> list[RowCondition]:
    """Find a condition that leaves one row for each URL, as a flag on the latest revision does."""
    if not examples.repeats:
        return []
    likely = (
        condition for condition in offered if not condition.term.links and condition.weight > Plausibility.ODD.value
    )
    exact = [
        condition
        for condition in likely
        if not examples.lost_to(condition.rows) and not examples.within(condition.rows).repeats
    ]
    return sorted(exact, key=lambda condition: -condition.weight)[:1]


def _gain(examples: Examples, condition: RowCondition) -> float:
    lost = examples.lost_to(condition.rows)
    if lost > STALE_SHARE * len(examples.listed):
        return 0
    left_out = len(examples.unlisted - condition.rows)
    return (left_out - _COST_OF_A_LOST_URL * lost) * condition.weight


def _offer(frame: Frame, columns: TermValues, examples: Examples, in_path: Collection[Term]) -> Iterator[RowCondition]:
    """Yield the conditions that hold for nearly all listed URLs."""
    surely_listed = [row for group in examples.listed if len(group) == 1 for row in group]
    for term, values in columns.items():
        predicates = Predicates(frame, term, values, Counter(values[row] for row in surely_listed))
        for plausibility, sql, kept in predicates.offer(in_path):
            rows = frozenset(row for row, value in enumerate(values) if value in kept)
            if examples.lost_to(rows) <= STALE_SHARE * len(examples.listed):
                yield RowCondition(term, sql, rows, plausibility)
