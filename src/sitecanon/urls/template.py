"""Path templates such as `/detail/{slug|id}/`, which both build a row's URL and match a request."""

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
    """`{a|b}`: the first of its columns that is usable builds, and any of them matches."""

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
            if piece := column.build(row):
                return piece
        return None

    def key(self, row: Row) -> str | None:
        """What `build` gives, in the spelling of a parsed request."""
        return next(filter(None, (column.key(row) for column in self.columns)), None)

    def probes(self, captured: str) -> list[Probe]:
        return [(column, key) for column in self.columns if (key := column.type.requested(captured))]


PAGE_NUMBER = Placeholder((Column("{n}", Id()),))


class SharedSegment(NamedTuple):
    """Decorative placeholders beside one with a `pattern`, as in `{slug}-{sku}`. The numbers are groups, from 0."""

    key: int
    first: int
    last: int
    separator: re.Pattern[str]

    def candidates(self, found: re.Match[str]) -> list[str]:
        """The texts that the key may be, the shortest first: its value may hold the separator too."""
        text = found.string[found.start(self.first + 1) : found.end(self.last + 1)]
        cuts = list(self.separator.finditer(text, 1))
        if self.key == self.first:
            return [text[: cut.start()] for cut in cuts[:_MAX_SPLITS]]
        return [text[cut.end(1) :] for cut in reversed(cuts[-_MAX_SPLITS:])]


Part = str | Placeholder
ColumnMaker = Callable[[Sequence[tuple[str, str | None]]], tuple[Column, ...]]
"""Gives the columns of one placeholder, from each alternative's name and date format."""


@dataclass(frozen=True)
class Template:
    """Literal parts are encoded. The path leaves out its trailing slash, so the root's is empty."""

    text: str
    path: tuple[Part, ...]
    slash: bool
    query: tuple[tuple[str, Part], ...] = ()
    later: "Template | None" = None
    """The template of later pages, where the route has `pages.path`."""

    @classmethod
    def parse(cls, text: str, columns: ColumnMaker, trailing_slash: TrailingSlash, lower: bool) -> "Template":
        """Raises ValueError with the fix."""
        if stored := _stored(text, columns, lower):
            return cls(text, (stored,), False)
        if not text.startswith("/") or "#" in text:
            raise ValueError(f'"{text}" is not a path. Start it with "/", and leave out the host and any fragment.')
        path, _, query = re.sub("//+", "/", text).partition("?")
        if {".", ".."} & set(path.split("/")):
            raise ValueError(f'"{text}" has a "." or ".." segment. Write the path that it leads to.')
        if foreign := re.search(r"/(:\w+|\[.+\]|<.+>|\*+)(?=/|\Z)", path):
            raise ValueError(f'"{text}": "{foreign[1]}" is not a placeholder here. Write a column in braces: {{slug}}.')
        parts = tuple(_parts(path.rstrip("/"), columns, lower))
        _refuse_ambiguity(text, parts)
        parameters = []
        for name, _, value in (pair.partition("=") for pair in query.split("&") if pair):
            value_parts = list(_parts(value, columns, lower))
            if len(value_parts) != 1 or not re.fullmatch(r"[\w.~-]+", name, re.ASCII):
                raise ValueError(f'"{text}": write each query parameter as name=value or name={{column}}.')
            parameters.append((name, _for_query(value_parts[0])))
        slash = _written_slash(path, trailing_slash)
        return cls(text, parts, trailing_slash == "always" if slash is None else slash, tuple(parameters))

    def under(self, prefix: str, root_slash: bool) -> "Template":
        """The same template below an encoded prefix, such as `/de`. `root_slash` makes `/` into `/de/`."""
        if not prefix:
            return self
        slash, later = self.slash or (not self.path and root_slash), self.later and self.later.under(prefix, root_slash)
        if self.is_stored:
            return replace(self, later=later)
        return Template(prefix + self.text, (prefix, *self.path), slash, self.query, later)

    @cached_property
    def is_stored(self) -> bool:
        """Whether it is one column of type `url`."""
        return any(isinstance(column.type, StoredUrl) for hole in self.placeholders for column in hole.columns)

    @cached_property
    def placeholders(self) -> tuple[Placeholder, ...]:
        """Those that hold columns, which the page number does not."""
        parts = (*self.path, *dict(self.query).values())
        return tuple(part for part in parts if isinstance(part, Placeholder) and part is not PAGE_NUMBER)

    @cached_property
    def shared_segments(self) -> tuple[SharedSegment, ...]:
        shared, before = [], 0
        for segment in _segments(self.path):
            places = [index for index, part in enumerate(segment) if isinstance(part, Placeholder)]
            free = [index for index in places if _is_free(segment[index])]
            for key in (index for index in free if len(free) > 1 and not _is_decorative(segment[index])):
                separator = literal_regex(str(segment[key + 1 if key == free[0] else key - 1]))
                own, first, last = (before + places.index(index) for index in (key, free[0], free[-1]))
                shared.append(SharedSegment(own, first, last, re.compile(f"(?=({separator}))")))
            before += len(places)
        return tuple(shared)

    @property
    def regex(self) -> str:
        """Matches the path, with one group for each placeholder, in the syntax that Python and RE2 share."""
        return "".join(literal_regex(part) if isinstance(part, str) else f"({part.regex})" for part in self.path)

    @cached_property
    def shape(self) -> tuple[str | Placeholder, ...]:
        """For each segment of the path, its literal text, or else its widest placeholder."""
        if self.is_stored:
            return self.path
        return tuple(
            max(found, key=lambda p: p.segments[1] or 1000)
            if (found := [part for part in segment if isinstance(part, Placeholder)])
            else "".join(map(str, segment))
            for segment in _segments(self.path)
        )

    def url_parts(self, suffix: "PageSuffix | None" = None, page: str | Placeholder = "") -> list[Part]:
        """The whole URL after the origin; with `suffix`, that of a later page whose number is written `page`."""
        if suffix and self.later:
            return [page if part is PAGE_NUMBER else part for part in self.later.url_parts()]
        path, query, slash = list(self.path), list(self.query), self.slash
        if suffix and (query or suffix.in_query):
            query.append((suffix.parameter, page))
        elif suffix:
            path += [suffix.before, page, suffix.after]
            slash = slash if suffix.slash is None else suffix.slash
        if slash or not path:
            path.append("/")
        for index, (name, value) in enumerate(query):
            path += [f"{'&' if index else '?'}{name}=", value]
        return path

    @cached_property
    def _first_page(self) -> list[Part]:
        return self.url_parts()

    def build(self, row: Row, suffix: "PageSuffix | None" = None, page: int = 1) -> str | None:
        """The URL after the origin, or None where the row has no usable value for a placeholder."""
        if suffix and page > 1 and self.is_stored and not self.later:
            first = self.build(row)
            return first and suffix.added_to(first, page)
        url = ""
        for part in self.url_parts(suffix, suffix.label(page)) if suffix and page > 1 else self._first_page:
            piece = part if isinstance(part, str) else part.build(row)
            if piece is None:
                return None
            url += piece
        return url

    def fill(self, pieces: Sequence[str]) -> str:
        """The URL with one of `pieces` for each of `placeholders`."""
        rest = iter(pieces)
        return "".join(p if isinstance(p, str) else "" if p is PAGE_NUMBER else next(rest) for p in self._first_page)


@dataclass(frozen=True)
class PageSuffix:
    """What marks a list's later pages: `page/{n}/` after a path, or `?page={n}`."""

    before: str = ""
    after: str = ""
    parameter: str = "page"
    slash: bool | None = None
    """None follows the template."""
    first: int = 1
    """The number that URLs give the first page."""
    whole: bool = False
    """Later pages have a template of their own, `Template.later`, and nothing is added."""

    @classmethod
    def parse(cls, text: str, trailing_slash: TrailingSlash, lower: bool) -> "PageSuffix":
        if found := re.fullmatch(r"\?([\w.~-]+)=\{n\}", text, re.ASCII):
            return cls(parameter=found[1])
        if not (found := re.fullmatch(r"/?([^{}?#]*)\{n\}([^{}?#]*?)/?", text)):
            raise ValueError(f'"{text}" is not a page suffix. Write one such as "page/{{n}}/" or "?page={{n}}".')
        before, after = (encode_literal(part, lower) for part in found.groups())
        return cls("/" + before, after, slash=_written_slash(text, trailing_slash))

    @property
    def in_query(self) -> bool:
        return not (self.before or self.whole)

    def label(self, page: int) -> str:
        """The page's number as its URL shows it."""
        return str(page - 1 + self.first)

    def added_to(self, url: str, page: int) -> str:
        """A later page of a stored URL."""
        if self.in_query or "?" in url:
            return f"{url}{'&' if '?' in url else '?'}{self.parameter}={self.label(page)}"
        slash = url.endswith("/") if self.slash is None else self.slash
        return f"{url.rstrip('/')}{self.before}{self.label(page)}{self.after}{'/' if slash else ''}"

    @property
    def regex(self) -> str:
        return f"{literal_regex(self.before)}([0-9]+){literal_regex(self.after)}"


def _written_slash(path: str, trailing_slash: TrailingSlash) -> bool | None:
    """Whether `path` ends in a slash, where it is taken as it is written. A file's name never gains one."""
    return path.endswith("/") if trailing_slash == "exact" or re.search(r"\.[A-Za-z]\w{1,4}\Z", path) else None


def encode_literal(text: str, lower: bool) -> str:
    """Literal text is encoded as a slug is, but keeps the delimiters that its author wrote, as in `/@{name}`."""
    segments = (decode_stored(segment) for segment in text.split("/"))
    encoded = "/".join(encode(segment.lower() if lower else segment) for segment in segments)
    return re.sub("%..", lambda escape: _ESCAPED_DELIMITERS.get(escape[0], escape[0]), encoded)


def literal_regex(literal: str) -> str:
    return "".join(f"(?:[{c}]|{encode(c)})" if c in DELIMITERS else re.escape(c) for c in literal)


def _parts(text: str, columns: ColumnMaker, lower: bool) -> Iterator[Part]:
    for index, piece in enumerate(_PLACEHOLDER.split(text)):
        if index % 2:
            names = [alternative.strip().partition(":") for alternative in piece.split("|")]
            if not all(name for name, _, _ in names):
                raise ValueError(f'"{{{piece}}}" names no column. Write {{column}} or {{column|other}}.')
            found = columns([(name, form or None) for name, _, form in names])
            yield PAGE_NUMBER if found == PAGE_NUMBER.columns else Placeholder(found)
        elif "{" in piece or "}" in piece:
            raise ValueError(f'"{text}" has an unpaired brace. Write a placeholder as {{column}}.')
        elif piece:
            yield encode_literal(piece, lower)


def _stored(text: str, columns: ColumnMaker, lower: bool) -> Placeholder | None:
    """The placeholder of a template that is one column of type `url`."""
    holes = [part for part in _parts(text, columns, lower) if isinstance(part, Placeholder)]
    stored = next((c.name for hole in holes for c in hole.columns if isinstance(c.type, StoredUrl)), None)
    if stored and text.removeprefix("/").replace(" ", "") != f"{{{stored.replace(' ', '')}}}":
        raise ValueError(f'"{text}": a column of type url is a whole path. Write "{{{stored}}}" and nothing else.')
    if not stored and _PLACEHOLDER.fullmatch(text):
        raise ValueError(f'"{text}" is not a path. Start it with "/", or give a whole stored path the type "url".')
    return holes[0] if stored else None


def _for_query(part: Part) -> Part:
    """`+` and `&` have a meaning in a query, so they stay escaped there."""
    if isinstance(part, str) or part is PAGE_NUMBER:
        return part
    kept = (tuple(pair for pair in column.respellings if pair[1] not in ("+", "&")) for column in part.columns)
    return Placeholder(tuple(replace(c, respellings=r) for c, r in zip(part.columns, kept, strict=True)))


def _is_free(part: Part) -> bool:
    """Whether it is a placeholder that matches any text."""
    return isinstance(part, Placeholder) and not all(isinstance(column.type, Id | Date) for column in part.columns)


def _is_decorative(part: Part) -> bool:
    return isinstance(part, Placeholder) and part.decorative


def _segments(path: Sequence[Part]) -> list[list[Part]]:
    segments: list[list[Part]] = [[]]
    for part in path:
        if isinstance(part, Placeholder):
            segments[-1].append(part)
        else:
            first, *rest = part.split("/")
            segments[-1].append(first)
            segments += [[piece] for piece in rest]
    return [[part for part in segment if part] for segment in segments[1:]]


def _refuse_ambiguity(text: str, path: Sequence[Part]) -> None:
    """A URL must split into its placeholders in one way only, or it could not be trusted to find its own row."""
    fix = "Join the values into one column in the source."
    if sum(isinstance(part, Placeholder) and part.segments[1] is None for part in path) > 1:
        raise ValueError(f'"{text}" has two columns of type path, so a URL could be split in several ways. {fix}')
    for segment in _segments(path):
        holes = [part for part in segment if isinstance(part, Placeholder)]
        free = [index for index, hole in enumerate(holes) if _is_free(hole)]
        if re.search(r"\}[0-9]*\{", text) or (len(free) > 1 and not _is_separable(holes[free[0] : free[-1] + 1])):
            raise ValueError(
                f'"{text}" has placeholders that cannot be told apart within one segment. Separate them with "/",'
                ' give one the type "id" or "date" under [columns], or make one `decorative` and give the other a'
                f" `pattern`. Or: {fix.lower()}"
            )


def _is_separable(holes: Sequence[Placeholder]) -> bool:
    """Whether all are decorative, but for one with a `pattern` at either end."""
    keys = [hole for hole in holes if not hole.decorative]
    types = [column.type for hole in keys for column in hole.columns]
    known = all(isinstance(kind, Id) or (type(kind) is Slug and kind.pattern) for kind in types)
    return known and keys in ([], [holes[0]], [holes[-1]])
