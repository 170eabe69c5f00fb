"""Path templates such as `/detail/{slug|id}/`, which both build a row's URL and match a request."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from sitecanon.urls.cells import Row
from sitecanon.urls.columns import Column, Date, Id, Probe, Slug
from sitecanon.urls.encoding import DELIMITERS, decode_stored, encode
from sitecanon.urls.stored import StoredUrl

TrailingSlash = Literal["always", "never", "exact"]

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_MAX_SPLITS = 32
_ESCAPED_DELIMITERS = {encode(character): character for character in DELIMITERS}


@dataclass(frozen=True)
class Placeholder:
    """A place in a template, such as `{a|b}`. Its first usable column builds a URL, and any of its columns matches."""

    columns: tuple[Column, ...]

    @property
    def regex(self) -> str:
        return "|".join(dict.fromkeys(column.type.regex for column in self.columns))

    @cached_property
    def decorative(self) -> bool:
        return all(column.decorative for column in self.columns)

    @property
    def segments(self) -> tuple[int, int | None]:
        fewest, most = zip(*(column.type.segments for column in self.columns), strict=True)
        return min(fewest), None if None in most else max(filter(None, most))

    def build(self, row: Row) -> str | None:
        for column in self.columns:
            piece = column.build(row)
            if piece:
                return piece
        return None

    def key(self, row: Row) -> str | None:
        """Build the row's piece of URL in the spelling of a parsed request, which has no respellings."""
        return next(filter(None, (column.key(row) for column in self.columns)), None)

    def probes(self, captured: str) -> list[Probe]:
        """Pair each column that could hold the captured text with the key to find in it."""
        return [(column, key) for column in self.columns if (key := column.type.requested(captured))]


PAGE_NUMBER = Placeholder((Column("{n}", Id()),))


class SharedSegment(NamedTuple):
    """Decorative placeholders beside one with a `pattern`, as in `{slug}-{sku}`. The numbers are groups, from 0."""

    key: int
    first: int
    last: int
    separator: re.Pattern[str]

    def candidates(self, match: re.Match[str]) -> list[str]:
        """List the texts that the key may be, the shortest first: its value may hold the separator too."""
        text = match.string[match.start(self.first + 1) : match.end(self.last + 1)]
        cuts = list(self.separator.finditer(text, 1))
        if self.key == self.first:
            return [text[: cut.start()] for cut in cuts[:_MAX_SPLITS]]
        return [text[cut.end(1) :] for cut in reversed(cuts[-_MAX_SPLITS:])]


Part = str | Placeholder
ColumnMaker = Callable[[Sequence[tuple[str, str | None]]], tuple[Column, ...]]
"""Gives the columns of one placeholder, from each alternative's name and date format."""


@dataclass(frozen=True)
class Template:
    """A parsed path template.

    Literal parts are encoded. The path leaves out its trailing slash, so the root's is empty.
    """

    text: str
    path: tuple[Part, ...]
    slash: bool
    query: tuple[tuple[str, Part], ...] = ()
    later: "Template | None" = None
    """The template of later pages, where the route has `pages.path`."""

    @classmethod
    def parse(cls, text: str, make_columns: ColumnMaker, trailing_slash: TrailingSlash, lower: bool) -> "Template":
        """Parse a template as the rule file writes it. Raises ValueError with the fix."""
        stored = _stored_placeholder(text, make_columns, lower)
        if stored:
            return cls(text, (stored,), slash=False)
        if not text.startswith("/") or "#" in text:
            raise ValueError(f'"{text}" is not a path. Start it with "/", and leave out the host and any fragment.')
        path, _, query = re.sub("//+", "/", text).partition("?")
        if {".", ".."} & set(path.split("/")):
            raise ValueError(f'"{text}" has a "." or ".." segment. Write the path that it leads to.')
        foreign = re.search(r"/(:\w+|\[.+\]|<.+>|\*+)(?=/|\Z)", path)  # Another router's placeholder.
        if foreign:
            raise ValueError(f'"{text}": "{foreign[1]}" is not a placeholder here. Write a column in braces: {{slug}}.')
        parts = tuple(_split_into_parts(path.rstrip("/"), make_columns, lower))
        _refuse_ambiguity(text, parts)
        parameters = []
        for pair in filter(None, query.split("&")):
            name, _, value = pair.partition("=")
            value_parts = list(_split_into_parts(value, make_columns, lower))
            if len(value_parts) != 1 or not re.fullmatch(r"[\w.~-]+", name, re.ASCII):
                raise ValueError(f'"{text}": write each query parameter as name=value or name={{column}}.')
            parameters.append((name, _for_query(value_parts[0])))
        slash = _written_slash(path, trailing_slash)
        if slash is None:
            slash = trailing_slash == "always"
        return cls(text, parts, slash, tuple(parameters))

    def under(self, prefix: str, root_slash: bool) -> "Template":
        """Put the template below an encoded prefix, such as `/de`. `root_slash` makes `/` into `/de/`."""
        if not prefix:
            return self
        slash = self.slash or (not self.path and root_slash)
        later = self.later.under(prefix, root_slash) if self.later else None
        if self.is_stored:
            return replace(self, later=later)
        return Template(prefix + self.text, (prefix, *self.path), slash, self.query, later)

    @cached_property
    def is_stored(self) -> bool:
        """Whether it is one column of type `url`."""
        return any(isinstance(column.type, StoredUrl) for column in self.columns)

    @property
    def columns(self) -> list[Column]:
        """The columns of all its placeholders."""
        return [column for placeholder in self.placeholders for column in placeholder.columns]

    @cached_property
    def placeholders(self) -> tuple[Placeholder, ...]:
        """The placeholders that hold columns, in the path and then the query. The page number is not one."""
        parts = (*self.path, *dict(self.query).values())
        return tuple(part for part in parts if isinstance(part, Placeholder) and part is not PAGE_NUMBER)

    @cached_property
    def shared_segments(self) -> tuple[SharedSegment, ...]:
        """The segments of the path in which a key stands beside decorative placeholders."""
        shared = []
        group_count = 0
        for segment in _segments(self.path):
            positions = [index for index, part in enumerate(segment) if isinstance(part, Placeholder)]
            group_at = {index: group for group, index in enumerate(positions, group_count)}
            group_count += len(positions)
            free = [index for index in positions if _matches_any_text(segment[index])]
            if len(free) < 2:
                continue
            for key in free:
                if _is_decorative(segment[key]):
                    continue
                neighbour = segment[key + 1] if key == free[0] else segment[key - 1]
                separator = re.compile(f"(?=({literal_regex(str(neighbour))}))")
                shared.append(SharedSegment(group_at[key], group_at[free[0]], group_at[free[-1]], separator))
        return tuple(shared)

    @property
    def regex(self) -> str:
        """The regex of the path, with one group for each placeholder, in the syntax that Python and RE2 share."""
        return "".join(literal_regex(part) if isinstance(part, str) else f"({part.regex})" for part in self.path)

    @cached_property
    def shape(self) -> tuple[str | Placeholder, ...]:
        """The path with one part for each segment: its literal text, or else its widest placeholder."""
        if self.is_stored:
            return self.path
        return tuple(_segment_shape(segment) for segment in _segments(self.path))

    def url_parts(self, suffix: "PageSuffix | None" = None, page: str | Placeholder = "") -> list[Part]:
        """List the parts of the whole URL after the origin.

        With `suffix`, the URL is that of a later page, whose number is written as `page`.
        """
        if suffix and self.later:
            return [page if part is PAGE_NUMBER else part for part in self.later.url_parts()]
        parts = list(self.path)
        query = list(self.query)
        slash = self.slash
        if suffix and (query or suffix.in_query):
            query.append((suffix.parameter, page))
        elif suffix:
            parts += [suffix.before, page, suffix.after]
            slash = slash if suffix.slash is None else suffix.slash
        if slash or not parts:
            parts.append("/")
        for index, (name, value) in enumerate(query):
            parts += [f"{'&' if index else '?'}{name}=", value]
        return parts

    @cached_property
    def _first_page_parts(self) -> list[Part]:
        return self.url_parts()

    def build(self, row: Row, suffix: "PageSuffix | None" = None, page: int = 1) -> str | None:
        """Build a row's URL after the origin. Return None where the row has no usable value for a placeholder."""
        parts = self._first_page_parts
        if suffix and page > 1:
            if self.is_stored and not self.later:
                first = self.build(row)
                return suffix.added_to(first, page) if first else None
            parts = self.url_parts(suffix, suffix.label(page))
        url = ""
        for part in parts:
            piece = part if isinstance(part, str) else part.build(row)
            if piece is None:
                return None
            url += piece
        return url

    def fill(self, pieces: Sequence[str]) -> str:
        """Build the URL with one of `pieces` for each of `placeholders`, and nothing for a page number."""
        remaining = iter(pieces)
        url = ""
        for part in self._first_page_parts:
            if isinstance(part, str):
                url += part
            elif part is not PAGE_NUMBER:
                url += next(remaining)
        return url


@dataclass(frozen=True)
class PageSuffix:
    """What marks a list's later pages: `page/{n}/` after a path, or `?page={n}`."""

    before: str = ""
    after: str = ""
    parameter: str = "page"
    slash: bool | None = None
    """Whether a later page's path ends in a slash. None follows the template."""
    first: int = 1
    """The number that URLs give the first page."""
    whole: bool = False
    """Whether later pages have a template of their own, `Template.later`, so that nothing is added."""

    @classmethod
    def parse(cls, text: str, trailing_slash: TrailingSlash, lower: bool) -> "PageSuffix":
        """Parse a suffix such as `page/{n}/` or `?page={n}`. Raises ValueError with the fix."""
        in_query = re.fullmatch(r"\?([\w.~-]+)=\{n\}", text, re.ASCII)
        if in_query:
            return cls(parameter=in_query[1])
        in_path = re.fullmatch(r"/?([^{}?#]*)\{n\}([^{}?#]*?)/?", text)
        if not in_path:
            raise ValueError(f'"{text}" is not a page suffix. Write one such as "page/{{n}}/" or "?page={{n}}".')
        before = encode_literal(in_path[1], lower)
        after = encode_literal(in_path[2], lower)
        return cls("/" + before, after, slash=_written_slash(text, trailing_slash))

    @property
    def in_query(self) -> bool:
        return not (self.before or self.whole)

    def label(self, page: int) -> str:
        """Write a page's number as its URL shows it."""
        return str(page - 1 + self.first)

    def added_to(self, url: str, page: int) -> str:
        """Build the URL of a later page from the stored URL of the first."""
        if self.in_query or "?" in url:
            return f"{url}{'&' if '?' in url else '?'}{self.parameter}={self.label(page)}"
        slash = url.endswith("/") if self.slash is None else self.slash
        return f"{url.rstrip('/')}{self.before}{self.label(page)}{self.after}{'/' if slash else ''}"

    @property
    def regex(self) -> str:
        return f"{literal_regex(self.before)}([0-9]+){literal_regex(self.after)}"


def _written_slash(path: str, trailing_slash: TrailingSlash) -> bool | None:
    """Tell whether `path` ends in a slash, where it is taken as it is written. Return None where it is not.

    It is taken as written under `exact`, and where it ends in a file's name, which never gains a slash.
    """
    is_file = re.search(r"\.[A-Za-z]\w{1,4}\Z", path)
    return path.endswith("/") if trailing_slash == "exact" or is_file else None


def encode_literal(text: str, lower: bool) -> str:
    """Encode literal text as a slug is encoded, but keep the delimiters that its author wrote, as in `/@{name}`."""
    segments = (decode_stored(segment) for segment in text.split("/"))
    encoded = "/".join(encode(segment.lower() if lower else segment) for segment in segments)
    return re.sub("%..", lambda escape: _ESCAPED_DELIMITERS.get(escape[0], escape[0]), encoded)


def literal_regex(literal: str) -> str:
    """Make a regex for encoded literal text, in which each delimiter also matches its escape."""
    return "".join(
        f"(?:[{character}]|{encode(character)})" if character in DELIMITERS else re.escape(character)
        for character in literal
    )


def _split_into_parts(text: str, make_columns: ColumnMaker, lower: bool) -> Iterator[Part]:
    """Split template text into encoded literals and placeholders."""
    for index, piece in enumerate(_PLACEHOLDER.split(text)):
        if index % 2:
            alternatives = [alternative.strip().partition(":") for alternative in piece.split("|")]
            if not all(name for name, _, _ in alternatives):
                raise ValueError(f'"{{{piece}}}" names no column. Write {{column}} or {{column|other}}.')
            columns = make_columns([(name, date_format or None) for name, _, date_format in alternatives])
            yield PAGE_NUMBER if columns == PAGE_NUMBER.columns else Placeholder(columns)
        elif "{" in piece or "}" in piece:
            raise ValueError(f'"{text}" has an unpaired brace. Write a placeholder as {{column}}.')
        elif piece:
            yield encode_literal(piece, lower)


def _stored_placeholder(text: str, make_columns: ColumnMaker, lower: bool) -> Placeholder | None:
    """Find the placeholder of a template that is one column of type `url`. Return None for any other template."""
    placeholders = [part for part in _split_into_parts(text, make_columns, lower) if isinstance(part, Placeholder)]
    columns = [column for placeholder in placeholders for column in placeholder.columns]
    stored = next((column.name for column in columns if isinstance(column.type, StoredUrl)), None)
    if stored and text.removeprefix("/").replace(" ", "") != f"{{{stored.replace(' ', '')}}}":
        raise ValueError(f'"{text}": a column of type url is a whole path. Write "{{{stored}}}" and nothing else.')
    if not stored and _PLACEHOLDER.fullmatch(text):
        raise ValueError(f'"{text}" is not a path. Start it with "/", or give a whole stored path the type "url".')
    return placeholders[0] if stored else None


def _for_query(part: Part) -> Part:
    """Adapt a part to a query, where `+` and `&` have a meaning and so stay escaped."""
    if isinstance(part, str) or part is PAGE_NUMBER:
        return part
    columns = []
    for column in part.columns:
        respellings = tuple((old, new) for old, new in column.respellings if new not in ("+", "&"))
        columns.append(replace(column, respellings=respellings))
    return Placeholder(tuple(columns))


def _matches_any_text(part: Part) -> bool:
    """Tell whether a part is a placeholder that is not limited to ids and dates."""
    return isinstance(part, Placeholder) and not all(isinstance(column.type, Id | Date) for column in part.columns)


def _is_decorative(part: Part) -> bool:
    return isinstance(part, Placeholder) and part.decorative


def _segments(path: Sequence[Part]) -> list[list[Part]]:
    """Group the parts of a path by segment, splitting literals at their slashes."""
    segments: list[list[Part]] = [[]]
    for part in path:
        if isinstance(part, Placeholder):
            segments[-1].append(part)
        else:
            first, *rest = part.split("/")
            segments[-1].append(first)
            segments += [[piece] for piece in rest]
    return [[part for part in segment if part] for segment in segments[1:]]


def _segment_shape(segment: Sequence[Part]) -> Part:
    placeholders = [part for part in segment if isinstance(part, Placeholder)]
    if not placeholders:
        return "".join(map(str, segment))
    return max(placeholders, key=lambda placeholder: placeholder.segments[1] or math.inf)


def _refuse_ambiguity(text: str, path: Sequence[Part]) -> None:
    """Refuse a path that a URL could fit in several ways: that URL could not be trusted to find its own row."""
    fix = "Join the values into one column in the source."
    if sum(isinstance(part, Placeholder) and part.segments[1] is None for part in path) > 1:
        raise ValueError(f'"{text}" has two columns of type path, so a URL could be split in several ways. {fix}')
    for segment in _segments(path):
        placeholders = [part for part in segment if isinstance(part, Placeholder)]
        free = [index for index, placeholder in enumerate(placeholders) if _matches_any_text(placeholder)]
        run_together = re.search(r"\}[0-9]*\{", text)
        inseparable = len(free) > 1 and not _is_separable(placeholders[free[0] : free[-1] + 1])
        if run_together or inseparable:
            raise ValueError(
                f'"{text}" has placeholders that cannot be told apart within one segment. Separate them with "/",'
                ' give one the type "id" or "date" under [columns], or make one `decorative` and give the other a'
                f" `pattern`. Or: {fix.lower()}"
            )


def _is_separable(placeholders: Sequence[Placeholder]) -> bool:
    """Tell whether all the placeholders are decorative, but for one with a `pattern` at either end."""
    keys = [placeholder for placeholder in placeholders if not placeholder.decorative]
    types = [column.type for placeholder in keys for column in placeholder.columns]
    are_constrained = all(isinstance(kind, Id) or (type(kind) is Slug and kind.pattern) for kind in types)
    return are_constrained and keys in ([], [placeholders[0]], [placeholders[-1]])
