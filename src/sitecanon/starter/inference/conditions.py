"""Choosing the conditions that separate a table's listed rows from its others."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from sitecanon.starter.inference.predicates import Plausibility, Predicates
from sitecanon.starter.inference.terms import Frame, Term, TermValues

_MAX_LEARNED = 6
_COST_OF_A_LOST_URL = 2
# So many listed URLs may be of rows that have been withdrawn since the sitemap was made.
_STALE_SHARE = 0.05
_FEW_STALE = 3


@dataclass(frozen=True)
class RowCondition:
    term: Term
    sql: str
    """As in a `Predicate`."""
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

    def can_spare(self, lost: int) -> bool:
        """Tell whether so many listed URLs may be stale ones."""
        return lost <= max(_STALE_SHARE * len(self.listed), min(_FEW_STALE, len(self.listed) // 10))

    @property
    def repeats(self) -> int:
        """The number of rows that build a URL which another row builds too."""
        return sum(len(group) - 1 for group in self.listed)


def find_conditions(frame: Frame, examples: Examples, in_path: Collection[Term]) -> list[RowCondition]:
    """Choose conditions one at a time, each the one that leaves out the most unlisted rows.

    A conventional one is taken even before it hides a row, unless the sitemap lists most of those that it hides.
    """
    offered = list(_offer(frame, frame.columns, examples, in_path))
    chosen: list[RowCondition] = []
    conventional = [condition for condition in offered if condition.is_conventional]
    for condition in sorted(conventional, key=lambda condition: -_gain(examples, condition)):
        is_followed = examples.lost_to(condition.rows) <= len(examples.unlisted - condition.rows)
        is_new = all(other.term != condition.term for other in chosen)
        if is_followed and is_new and not condition.term.links:
            chosen.append(condition)
            examples = examples.within(condition.rows)
    if examples.unlisted:
        offered += _offer(frame, frame.counts, examples, ())
    for _ in range(_MAX_LEARNED):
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
    if not examples.can_spare(lost):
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
            if examples.can_spare(examples.lost_to(rows)):
                yield RowCondition(term, sql, rows, plausibility)
