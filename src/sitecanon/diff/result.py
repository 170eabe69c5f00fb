"""The result of `compare`, as values, JSON, text and Markdown."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from sitecanon.diff.kinds import KINDS

OnDifference = Callable[[str, str, str], None]
"""Takes the route, the kind of change and the URL."""

_EXAMPLES = 3
# GitHub refuses a comment of more than 65,536 characters.
_LONGEST_COMMENT, _LONGEST_VALUE = 60_000, 300


class Example(NamedTuple):
    url: str
    old: str
    new: str


@dataclass(frozen=True)
class Change:
    """The addresses of one route that change in one way."""

    route: str
    """For sitemaps, the first folder of the URLs. For a change of a setting, its key."""
    kind: str
    count: int
    sampled: bool
    """Whether these are aliases and parameters. Those are endless, so `count` is of a sample."""
    examples: tuple[Example, ...]
    accepted: bool = False
    """Whether it would be breaking, but `--accept` names its kind."""

    @property
    def breaking(self) -> bool:
        return KINDS[self.kind].breaking and not self.accepted

    @property
    def label(self) -> str:
        return "breaking" if self.breaking else "accepted" if self.accepted else ""

    @property
    def message(self) -> str:
        kind, route, is_one = KINDS[self.kind], _code(self.route), self.count == 1
        if not kind.nouns:
            return f"{route} {kind.singular}"
        nouns = ("sampled address", "sampled addresses") if self.sampled else kind.nouns
        return f"{self.count:,} {nouns[not is_one]} of {route} {kind.singular if is_one else kind.plural}"


@dataclass(frozen=True)
class Comparison:
    changes: tuple[Change, ...]
    """The breaking ones come first."""
    warnings: tuple[str, ...] = ()

    @property
    def breaking(self) -> bool:
        return any(change.breaking for change in self.changes)

    def accepting(self, kinds: Collection[str]) -> "Comparison":
        """Give this comparison with the changes of these kinds no longer breaking."""
        changes = (replace(c, accepted=True) if c.breaking and c.kind in kinds else c for c in self.changes)
        return replace(self, changes=tuple(sorted(changes, key=lambda change: not change.breaking)))

    def as_dict(self) -> dict[str, object]:
        totals = Counter(dict.fromkeys(("added", "removed", "changed"), 0))
        for change in self.changes:
            totals[KINDS[change.kind].total] += change.count if KINDS[change.kind].nouns and not change.sampled else 0
        changes = [
            asdict(change)
            | {"breaking": change.breaking, "message": change.message}
            | {"examples": [example._asdict() for example in change.examples]}
            for change in self.changes
        ]
        return {"breaking": self.breaking, **totals, "changes": changes, "warnings": list(self.warnings)}

    def text(self) -> str:
        lines = []
        for change in self.changes:
            lines.append(f"{change.label}: {change.message}" if change.label else change.message)
            lines += (f"  {url}: {old} -> {new}" for url, old, new in change.examples)
        return "\n".join([*lines, f"{self._verdict} {self._way_ahead}".rstrip()])

    def markdown(self) -> str:
        """A comment for a pull request."""
        comment = f"### sitecanon: {self._verdict}\n"
        for block in self._blocks():
            if len(comment) + len(block) > _LONGEST_COMMENT:
                return f"{comment}\nThe rest is left out. Run `sitecanon compare` to see it.\n"
            comment += f"\n{block}\n"
        return comment

    def _blocks(self) -> Iterator[str]:
        yield from (f"> Warning: {_code(warning)}" for warning in self.warnings)
        for change in self.changes:
            examples = (f"\n  - {_code(url)}: {_code(old)} → {_code(new)}" for url, old, new in change.examples)
            label = f"**{change.label.capitalize()}:** " if change.label else ""
            yield f"- {label}{change.message}{''.join(examples)}"
        if self.breaking:
            yield self._way_ahead

    @property
    def _way_ahead(self) -> str:
        kinds = dict.fromkeys(change.kind for change in self.changes if change.breaking)
        flags = " ".join(f"--accept {kind}" for kind in kinds)
        return f"If that is intended, pass `{flags}`." if kinds else ""

    @property
    def _verdict(self) -> str:
        breaking = sum(change.breaking for change in self.changes)
        if breaking:
            return f"{breaking:,} breaking change{'' if breaking == 1 else 's'}."
        return "No breaking change." if self.changes else "No address changes."


def _code(text: str) -> str:
    """A code span, in which a stranger's URL cannot be markup or a mention."""
    line = " ".join(text.replace("`", "%60").split())
    return f"`{line[:_LONGEST_VALUE]}{'…' * (len(line) > _LONGEST_VALUE)}`"


@dataclass
class ChangeTally:
    on_difference: OnDifference | None = None
    _counts: Counter[tuple[str, str, bool]] = field(default_factory=Counter)
    _examples: dict[tuple[str, str, bool], list[Example]] = field(default_factory=dict)

    def add(self, route: str, kind: str, example: Example, count: int = 1, sampled: bool = False) -> None:
        key = route, kind, sampled
        self._counts[key] += count
        self._examples[key] = sorted([*self._examples.get(key, ()), example])[:_EXAMPLES]
        if self.on_difference:
            self.on_difference(route, kind, example.url)

    def changes(self) -> tuple[Change, ...]:
        found = [
            Change(route, kind, count, sampled, tuple(self._examples[route, kind, sampled]))
            for (route, kind, sampled), count in self._counts.items()
        ]
        return tuple(sorted(found, key=lambda c: (not c.breaking, c.sampled, -c.count, c.route, c.kind)))
