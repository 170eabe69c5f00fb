"""Path templates that explain a table's URLs: a row's values are found in a path, and the rest is literal."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property, lru_cache
from itertools import islice

from sitecanon.starter.inference.tables import LONG_TEXT, Value
from sitecanon.starter.inference.terms import Frame, Term
from sitecanon.starter.inference.times import holds_times, local_time
from sitecanon.urls.cells import MAX_ID
from sitecanon.urls.columns import is_digits
from sitecanon.urls.dateformat import DateFormat
from sitecanon.urls.encoding import decode_stored, trim

_DATE_FORMATS = {
    text: DateFormat(text)
    for text in (
        *("%Y", "%Y/%m", "%Y/%m/%d", "%Y/%-m", "%Y/%-m/%-d", "%Y/%b", "%Y/%b/%d", "%Y/%m%d"),
        *("%Y-%m", "%Y-%m-%d", "%Y%m", "%Y%m/%d", "%Y%m%d", "%d-%m-%Y", "%d/%m/%Y"),
    )
}
_YEAR = re.compile("(?<![0-9])(19|20)[0-9]{2}")
# A value starts after a separator, or where letters turn to digits, as in /p123. It ends before a separator.
_START = re.compile(r"(?<=[\W_])(?=[^/])|(?<=[a-z])(?=[0-9])")
_END = re.compile(r"(?<=[^/])(?=[\W_]|\Z)")
_ORIGIN = re.compile(r"\Ahttps?://[^/]+")
_MAX_WORDS = 40
_MAX_PATHS_PER_VALUE = 20
_MAX_TEMPLATES_PER_PATH = 64

Span = tuple[int, int]


@dataclass(frozen=True)
class Slot:
    """A placeholder, and the term that fills it."""

    term: Term
    date_format: str = ""
    is_url: bool = False
    """Whether the value is a whole path, with its slashes and query."""
    fallback: Term | None = None
    """The id that stands in where the value is not usable."""
    pattern: str = ""
    """What a usable value matches."""

    @property
    def is_text(self) -> bool:
        return not (self.term.is_integer or self.date_format)


Template = tuple[str | Slot, ...]


def slots_of(template: Template) -> list[Slot]:
    return [part for part in template if isinstance(part, Slot)]


def template_regex(template: Template) -> re.Pattern[str]:
    """Make a regex for the paths that look as if a template had built them."""
    regexes = []
    for part in template:
        if isinstance(part, str):
            regexes.append(re.escape(part))
        else:
            regexes.append(_DATE_FORMATS[part.date_format].regex if part.date_format else _slot_regex(part))
    return re.compile("".join(regexes))


def _slot_regex(slot: Slot) -> str:
    if slot.term.is_integer:
        return "[0-9]+"
    return "[^/?]+" if slot.term.is_column and not slot.is_url else ".+"


class PathIndex:
    """Every run of words in some paths, as any of them may be a stored value."""

    def __init__(self, paths: Collection[str]) -> None:
        self.spans = {path: _spans(path) for path in sorted(paths)}
        self.paths: defaultdict[str, list[str]] = defaultdict(list)
        for path, pieces in self.spans.items():
            for piece in pieces:
                self.paths[piece].append(path)


def _spans(path: str) -> dict[str, list[Span]]:
    starts = [match.start() for match in islice(_START.finditer(path), _MAX_WORDS)]
    ends = [match.start() for match in _END.finditer(path)][-_MAX_WORDS:]
    spans = {path: [(0, len(path))]}
    for start in starts:
        for end in ends:
            if start < end:
                spans.setdefault(path[start:end], []).append((start, end))
    return spans


@dataclass(frozen=True)
class Speller:
    """Writes a frame's values as a decoded path holds them."""

    frame: Frame
    zone: tzinfo
    is_lower_case: bool
    """Whether no listed URL has a capital, so that the site may lower its values."""

    def path(self, template: Template, row: int) -> str | None:
        pieces = [part if isinstance(part, str) else self.piece(part, row) for part in template]
        return "".join(filter(None, pieces)) if all(pieces) else None

    def piece(self, slot: Slot, row: int) -> str | None:
        return self.spell(slot, self.frame.columns[slot.term][row]) or self._fallback_piece(slot, row)

    def spell(self, slot: Slot, value: Value) -> str | None:
        if not value or value == LONG_TEXT:
            return None
        if slot.date_format:
            moment = local_time(value, self.zone)
            piece = _DATE_FORMATS[slot.date_format].write(moment) if moment else ""
        elif slot.term.is_integer:
            return value if is_digits(value) and 0 < int(value) <= MAX_ID else None
        elif slot.is_url:
            piece = _ORIGIN.sub("", _decoded(value))
        elif slot.fallback and (is_digits(value) or not re.fullmatch(slot.pattern or ".+", trim(value))):
            return None
        else:
            piece = _decoded(value).strip("/")
        return piece.lower() if self.is_lower_case else piece

    def _fallback_piece(self, slot: Slot, row: int) -> str | None:
        return self.piece(Slot(slot.fallback), row) if slot.fallback else None


@lru_cache(maxsize=2**16)
def _decoded(value: str) -> str:
    return decode_stored(trim(value))


@dataclass(frozen=True)
class TemplateSearch:
    """Finds the templates that build some of the indexed paths from a frame's rows."""

    speller: Speller
    index: PathIndex
    allows_stored_urls: bool
    is_translation: bool
    """Whether the rows have a locale, so that one parent's value tells them apart too."""

    def votes(self) -> dict[Template, set[str]]:
        """Give each template with the paths that suggested it."""
        votes: dict[Template, set[str]] = {}
        for anchor in self._anchors():
            for row, path, span in self._occurrences(anchor):
                others = list(self._slots_in(path, row))
                for template in islice(_templates(path, span, anchor, others), _MAX_TEMPLATES_PER_PATH):
                    votes.setdefault(template, set()).add(path)
        votes = {template: paths for template, paths in votes.items() if self._names_a_row(template)}
        return votes | dict(self._with_fallbacks(votes))

    def _names_a_row(self, template: Template) -> bool:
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
                yield from (Slot(term, text) for text in self._date_formats)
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
            for slot in [Slot(term, text) for text in self._date_formats] if is_date else [Slot(term)]:
                pieces = {value: self.speller.spell(slot, value) for value in distinct}
                if not self.index.paths.keys().isdisjoint(pieces.values()):
                    fillers.append((slot, [pieces[value] for value in values]))
        return fillers

    @cached_property
    def _date_formats(self) -> list[str]:
        return _date_formats_in(self.index)

    def _with_fallbacks(self, votes: dict[Template, set[str]]) -> Iterator[tuple[Template, set[str]]]:
        """Join two templates that differ only in a slug and an id, as `{slug|id}`."""
        by_frame: defaultdict[tuple[Template, Template], list[Slot]] = defaultdict(list)
        for template in votes:
            for position, part in enumerate(template):
                if isinstance(part, Slot):
                    by_frame[template[:position], template[position + 1 :]].append(part)
        for (before, after), slots in by_frame.items():
            slugs = [slot for slot in slots if slot.is_text and slot.term.is_column and not slot.is_url]
            ids = [slot for slot in slots if slot.term.is_integer]
            for slug in slugs:
                by_slug = votes[*before, slug, *after]
                for number in filter(lambda number: _is_id_of(number.term, slug.term), ids):
                    by_id = votes[*before, number, *after] - by_slug
                    if by_id:
                        joined = self._with_pattern(before, replace(slug, fallback=number.term), after, by_slug, by_id)
                        yield joined, by_slug | by_id

    def _with_pattern(
        self, before: Template, slot: Slot, after: Template, by_slug: set[str], by_id: set[str]
    ) -> Template:
        """Add the pattern of the slugs that are in use, if a row that has a slug is listed by its id all the same."""
        values = self.speller.frame.columns[slot.term]
        template = (*before, slot, *after)
        paths = [self.speller.path(template, row) for row in range(len(values))]
        if by_id.issubset(paths):
            return template
        slugs = [trim(value) for value, path in zip(values, paths, strict=True) if value and path in by_slug]
        return (*before, replace(slot, pattern=slug_pattern(slugs)), *after)


def slug_pattern(slugs: Sequence[str]) -> str:
    """Write a regex for slugs like these: plain ASCII, with the marks that they have. Give none for others."""
    if not all(slug.isascii() for slug in slugs):
        return ""
    other_marks = sorted({mark for slug in slugs for mark in slug if not (mark.isalnum() or mark in "_-")})
    body = f"[A-Za-z0-9{re.escape(''.join(other_marks))}_-]"
    return f"[A-Za-z0-9]{body}*" if all(slug[:1].isalnum() for slug in slugs) else f"{body}+"


def _is_id_of(number: Term, slug: Term) -> bool:
    """Tell whether two terms are the key and a column of the same row."""
    if slug.links:
        return (number.links, number.column) == (slug.links[:-1], slug.links[-1].column)
    return number.is_key and not number.links


@lru_cache(maxsize=1)
def _date_formats_in(index: PathIndex) -> list[str]:
    pieces = [piece for piece in index.paths if len(piece) <= len("2025/dec/31") and _YEAR.search(piece)]
    return [text for text, form in _DATE_FORMATS.items() if any(re.fullmatch(form.regex, piece) for piece in pieces)]


def _templates(path: str, span: Span, anchor: Slot, others: Sequence[tuple[Span, Slot]]) -> Iterator[Template]:
    """Yield each way to write a path with the anchor at `span`, and any of the other slots at theirs."""
    if anchor.is_url:
        yield (anchor,)
        return
    for before in _fillings(path, 0, span[0], others):
        for after in _fillings(path, span[1], len(path), others):
            yield (*before, anchor, *after)


def _fillings(path: str, start: int, end: int, slots: Sequence[tuple[Span, Slot]]) -> Iterator[Template]:
    yield (path[start:end],) if start < end else ()
    for (first, last), slot in slots:
        if start < first and last <= end - (end < len(path)):
            for rest in _fillings(path, last, end, slots):
                yield (path[start:first], slot, *rest)
