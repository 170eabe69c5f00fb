"""The result of `compare`, as values, JSON, text and Markdown."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from sitecanon.diff.kinds import KINDS
from sitecanon.plain_text import MAX_COMMENT_LENGTH, code_span
from sitecanon.plurals import counted

OnDifference = Callable[[str, str, str], None]
"""A callback that takes the route, the kind of change and the URL."""

_MAX_EXAMPLES = 3


class Example(NamedTuple):
    url: str
    old: str
    new: str


@dataclass(frozen=True)
class Change:
    """The URLs of one route that change in one way."""

    route: str
    """The route's name. For sitemaps, the first folder of the URLs. For a change of a setting, its key."""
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
        if self.breaking:
            return "breaking"
        return "accepted" if self.accepted else ""

    @property
    def message(self) -> str:
        """The change as one sentence, with its count and its route in a code span."""
        kind = KINDS[self.kind]
        route = code_span(self.route)
        if not kind.nouns:
            return f"{route} {kind.singular}"
        singular_noun, plural_noun = ("sampled address", "sampled addresses") if self.sampled else kind.nouns
        if self.count == 1:
            return f"1 {singular_noun} of {route} {kind.singular}"
        return f"{self.count:,} {plural_noun} of {route} {kind.plural}"


@dataclass(frozen=True)
class Comparison:
    changes: tuple[Change, ...]
    """Every change, with the breaking ones first."""
    warnings: tuple[str, ...] = ()

    @property
    def breaking(self) -> bool:
        return any(change.breaking for change in self.changes)

    def accepting(self, kinds: Collection[str]) -> "Comparison":
        """Copy the comparison with the changes of these kinds accepted, and sort those still breaking to the front."""
        changes = (
            replace(change, accepted=True) if change.breaking and change.kind in kinds else change
            for change in self.changes
        )
        return replace(self, changes=tuple(sorted(changes, key=lambda change: not change.breaking)))

    def as_dict(self) -> dict[str, object]:
        """Convert the comparison to JSON values. The totals leave out sampled URLs and changes of settings."""
        totals = {"added": 0, "removed": 0, "changed": 0}
        for change in self.changes:
            kind = KINDS[change.kind]
            if kind.nouns and not change.sampled:
                totals[kind.total] += change.count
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
        return "\n".join([*lines, f"{self._verdict} {self._accept_hint}".rstrip()])

    def markdown(self) -> str:
        """Render the comparison as a comment for a pull request."""
        comment = f"### sitecanon: {self._verdict}\n"
        for block in self._markdown_blocks():
            if len(comment) + len(block) > MAX_COMMENT_LENGTH:
                return f"{comment}\nThe rest is left out. Run `sitecanon compare` to see it.\n"
            comment += f"\n{block}\n"
        return comment

    def _markdown_blocks(self) -> Iterator[str]:
        """Yield Markdown for each warning, each change with its examples, and the `--accept` hint if it applies."""
        yield from (f"> Warning: {code_span(warning)}" for warning in self.warnings)
        for change in self.changes:
            examples = (
                f"\n  - {code_span(url)}: {code_span(old)} → {code_span(new)}" for url, old, new in change.examples
            )
            label = f"**{change.label.capitalize()}:** " if change.label else ""
            yield f"- {label}{change.message}{''.join(examples)}"
        if self.breaking:
            yield self._accept_hint

    @property
    def _accept_hint(self) -> str:
        kinds = dict.fromkeys(change.kind for change in self.changes if change.breaking)
        flags = " ".join(f"--accept {kind}" for kind in kinds)
        return f"If that is intended, pass `{flags}`." if kinds else ""

    @property
    def _verdict(self) -> str:
        breaking = sum(change.breaking for change in self.changes)
        if breaking:
            return f"{counted(breaking, 'breaking change')}."
        return "No breaking change." if self.changes else "No address changes."


@dataclass
class ChangeTally:
    """Counts changes by route and kind, and keeps a few examples of each."""

    on_difference: OnDifference | None = None
    _counts: Counter[tuple[str, str, bool]] = field(default_factory=Counter)
    _examples: dict[tuple[str, str, bool], list[Example]] = field(default_factory=dict)

    def add(self, route: str, kind: str, example: Example, count: int = 1, sampled: bool = False) -> None:
        """Count `count` changes, keep the example if it sorts among the first, and call `on_difference` once."""
        key = route, kind, sampled
        self._counts[key] += count
        self._examples[key] = sorted([*self._examples.get(key, ()), example])[:_MAX_EXAMPLES]
        if self.on_difference:
            self.on_difference(route, kind, example.url)

    def changes(self) -> tuple[Change, ...]:
        changes = [
            Change(route, kind, count, sampled, tuple(self._examples[route, kind, sampled]))
            for (route, kind, sampled), count in self._counts.items()
        ]
        return tuple(sorted(changes, key=lambda c: (not c.breaking, c.sampled, -c.count, c.route, c.kind)))
