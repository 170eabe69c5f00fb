"""Finding the templates that explain a table's URLs: a row's values are found in a path, and the rest is literal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from sitecanon.starter.inference.fallbacks import with_fallbacks
from sitecanon.starter.inference.path_index import PathIndex, Span
from sitecanon.starter.inference.speller import Speller
from sitecanon.starter.inference.templates import Slot, SlotTemplate, slots_of
from sitecanon.starter.inference.times import holds_times

_MAX_PATHS_PER_VALUE = 20
_MAX_TEMPLATES_PER_PATH = 64


@dataclass(frozen=True)
class TemplateSearch:
    """Finds the templates that build some of the indexed paths from a frame's rows."""

    speller: Speller
    index: PathIndex
    allows_stored_urls: bool
    is_translation: bool
    """Whether the rows have a locale, so that one parent's value tells them apart too."""

    def votes(self) -> dict[SlotTemplate, set[str]]:
        """Give each template with the paths that suggested it."""
        votes: dict[SlotTemplate, set[str]] = {}
        for anchor in self._anchors():
            for row, path, span in self._occurrences(anchor):
                others = list(self._slots_in(path, row))
                for template in islice(_templates(path, span, anchor, others), _MAX_TEMPLATES_PER_PATH):
                    votes.setdefault(template, set()).add(path)
        votes = {template: paths for template, paths in votes.items() if self._names_a_row(template)}
        return votes | dict(with_fallbacks(self.speller, votes))

    def _names_a_row(self, template: SlotTemplate) -> bool:
        """Tell whether a template is the table's own. With only one parent's values, it is that parent's."""
        terms = [slot.term for slot in slots_of(template)]
        parents = {term.links[0] for term in terms if term.links}
        return self.is_translation or len(parents) > 1 or not all(term.links for term in terms)

    def _anchors(self) -> Iterator[Slot]:
        """Yield the slots that could tell one page from another."""
        frame = self.speller.frame
        for term, values in (frame.columns if self.is_translation or frame.is_junction else frame.own).items():
            present = list(filter(None, values))
            if len(term.links) > 1 or not present:
                continue
            if term.is_integer:
                is_unique = len(set(present)) == len(values) > 2
                is_parent = self.is_translation and frame.schema.is_identifier(term)
                if not term.links and (term.is_key or is_unique or is_parent):
                    yield Slot(term)
            elif holds_times(present):
                yield from (Slot(term, text) for text in self.index.date_formats)
            else:
                yield Slot(term)
                if self.allows_stored_urls and any(value.startswith(("/", "http")) for value in present):
                    yield Slot(term, is_url=True)

    def _occurrences(self, anchor: Slot) -> Iterator[tuple[int, str, Span]]:
        """Yield each place where a path holds the anchor's value, with a row that has that value."""
        frame = self.speller.frame
        values = frame.own.get(anchor.term) or frame.columns[anchor.term]
        seen: Counter[str] = Counter()
        for row, value in enumerate(values):
            piece = self.speller.spell(anchor, value)
            if not piece or piece not in self.index.paths or seen[piece] >= _MAX_PATHS_PER_VALUE:
                continue
            seen[piece] += 1
            paths = sorted(self.index.paths[piece], key=len)[:_MAX_PATHS_PER_VALUE]
            for path in paths:
                for span in self.index.spans[path][piece]:
                    if anchor.is_url == (span[0] == 0) and (seen[piece] == 1 or not anchor.date_format):
                        yield row, path, span

    def _slots_in(self, path: str, row: int) -> Iterator[tuple[Span, Slot]]:
        spans = self.index.spans[path]
        for slot, pieces in self._fillers:
            for span in spans.get(pieces[row] or "", ()):
                if span[0]:
                    yield span, slot

    @cached_property
    def _fillers(self) -> list[tuple[Slot, list[str | None]]]:
        """The slots whose values are in any path, with their pieces. A constant of the row itself is a literal."""
        fillers = []
        for term, values in self.speller.frame.columns.items():
            distinct = set(values)
            is_date = holds_times(values)
            is_flag = distinct <= {None, "0", "1"} and not self.speller.frame.schema.is_identifier(term)
            if is_flag or (len(distinct) == 1 < len(values) and not (term.links or is_date)):
                continue
            for slot in [Slot(term, text) for text in self.index.date_formats] if is_date else [Slot(term)]:
                pieces = {value: self.speller.spell(slot, value) for value in distinct}
                if not self.index.paths.keys().isdisjoint(pieces.values()):
                    fillers.append((slot, [pieces[value] for value in values]))
        return fillers


def _templates(path: str, span: Span, anchor: Slot, others: Sequence[tuple[Span, Slot]]) -> Iterator[SlotTemplate]:
    """Yield each way to write a path with the anchor at `span`, and any of the other slots at theirs."""
    if anchor.is_url:
        yield (anchor,)
        return
    for before in _fillings(path, 0, span[0], others):
        for after in _fillings(path, span[1], len(path), others):
            yield (*before, anchor, *after)


def _fillings(path: str, start: int, end: int, slots: Sequence[tuple[Span, Slot]]) -> Iterator[SlotTemplate]:
    yield (path[start:end],) if start < end else ()
    for (first, last), slot in slots:
        if start < first and last <= end - (end < len(path)):
            for rest in _fillings(path, last, end, slots):
                yield (path[start:first], slot, *rest)
