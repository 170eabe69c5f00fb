"""Path templates such as `/detail/{slug|id}/`, which both build a row's URL and match a request."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sitecanon.urls.cells import Row
from sitecanon.urls.columns import Column, Date, Id, Probe
from sitecanon.urls.encoding import DELIMITERS, decode_stored, encode

TrailingSlash = Literal["always", "never", "exact"]

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_ESCAPED_DELIMITERS = {encode(character): character for character in DELIMITERS}


@dataclass(frozen=True)
class Placeholder:
    """`{a|b}`: the first of its columns that is usable builds, and any of them matches."""

    columns: tuple[Column, ...]

    @property
    def regex(self) -> str:
        return "|".join(dict.fromkeys(column.type.regex for column in self.columns))

    @property
    def segments(self) -> tuple[int, int | None]:
        fewest, most = zip(*(column.type.segments for column in self.columns), strict=True)
        return min(fewest), None if None in most else max(filter(None, most))

    def build(self, row: Row) -> str | None:
        for column in self.columns:
            if piece := column.build(row):
                return piece
        return None

    def probes(self, captured: str) -> list[Probe]:
        return [(column, key) for column in self.columns if (key := column.type.requested(captured))]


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

    @classmethod
    def parse(cls, text: str, columns: ColumnMaker, trailing_slash: TrailingSlash, lower: bool) -> "Template":
        """Raises ValueError with the fix."""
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
            parameters.append((name, value_parts[0]))
        slash = _written_slash(path, trailing_slash)
        return cls(text, parts, trailing_slash == "always" if slash is None else slash, tuple(parameters))

    def under(self, prefix: str, trailing_slash: TrailingSlash) -> "Template":
        """The same template below a locale's encoded prefix, such as `/de`."""
        if not prefix:
            return self
        slash = self.slash or (not self.path and trailing_slash == "always")
        return Template(prefix + self.text, (prefix, *self.path), slash, self.query)

    @cached_property
    def placeholders(self) -> tuple[Placeholder, ...]:
        return tuple(part for part in (*self.path, *dict(self.query).values()) if isinstance(part, Placeholder))

    @property
    def regex(self) -> str:
        """Matches the path, with one group for each placeholder, in the syntax that Python and RE2 share."""
        return "".join(literal_regex(part) if isinstance(part, str) else f"({part.regex})" for part in self.path)

    @cached_property
    def shape(self) -> tuple[str | Placeholder, ...]:
        """For each segment of the path, its literal text, or else its widest placeholder."""
        return tuple(
            max(found, key=lambda p: p.segments[1] or 1000)
            if (found := [part for part in segment if isinstance(part, Placeholder)])
            else "".join(map(str, segment))
            for segment in _segments(self.path)
        )

    def url_parts(self, suffix: "PageSuffix | None" = None, page: str | Placeholder = "") -> list[Part]:
        """The whole URL after the origin; with `suffix`, that of a later page whose number is `page`."""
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
        url = ""
        for part in self.url_parts(suffix, str(page)) if page > 1 else self._first_page:
            piece = part if isinstance(part, str) else part.build(row)
            if piece is None:
                return None
            url += piece
        return url


@dataclass(frozen=True)
class PageSuffix:
    """What marks a list's later pages: `page/{n}/` after a path, or `?page={n}`."""

    before: str = ""
    after: str = ""
    parameter: str = "page"
    slash: bool | None = None
    """None follows the template."""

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
        return not self.before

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
            yield Placeholder(columns([(name, form or None) for name, _, form in names]))
        elif "{" in piece or "}" in piece:
            raise ValueError(f'"{text}" has an unpaired brace. Write a placeholder as {{column}}.')
        elif piece:
            yield encode_literal(piece, lower)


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
        free = [hole for hole in holes if not all(isinstance(c.type, Id | Date) for c in hole.columns)]
        touching = re.search(r"\}[0-9]*\{", text)
        if len(free) > 1 or touching:
            raise ValueError(
                f'"{text}" has placeholders that cannot be told apart within one segment. Separate them with "/",'
                f' or give one the type "id" or "date" under [columns]. Or: {fix.lower()}'
            )
