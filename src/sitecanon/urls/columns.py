"""Column types. Each turns a stored value into its piece of a URL, and recognises that piece in a request.

A *key* is a piece in its one normal spelling: encoded as encodeURIComponent would, and lowered where case is
ignored. A request names a row when the key that it carries is among the keys of the row's stored value.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime, time
from urllib.parse import quote

from sitecanon.urls.cells import MAX_ID, Row, cell, read_integer, read_list
from sitecanon.urls.dateformat import DateFormat
from sitecanon.urls.encoding import CONTROLS, decode, decode_stored, encode, lower_escapes, trim
from sitecanon.urls.patterns import SlugPattern
from sitecanon.urls.times import Calendar

_PLAIN_SEGMENT = re.compile(r"[A-Za-z0-9_-]+")


def is_digits(text: str) -> bool:
    return text.isascii() and text.isdigit()


@dataclass(frozen=True)
class ColumnType:
    """The `text` type, which the others refine: trimmed, then encoded literally."""

    lower: bool = False

    @property
    def regex(self) -> str:
        """The regex of a piece in a request, in the syntax that Python and RE2 share, with no capturing group."""
        return "[^/]+"

    @property
    def segments(self) -> tuple[int, int | None]:
        """The fewest and the most path segments that a piece spans. None means no limit."""
        return 1, 1

    def build(self, text: str, column: str) -> str | None:
        """Build the piece of URL for a stored value. Return None where the value is not usable."""
        return self._encode_segment(trim(text))

    def keys(self, text: str, column: str) -> tuple[str, ...]:
        """List the keys by which a request may name a stored value."""
        key = self.build(text, column)
        return (key,) if key else ()

    def requested(self, captured: str) -> str | None:
        """Convert what `regex` captured to a key. Return None where it cannot be a value of this type."""
        return captured if "%" not in captured or trim(decode(captured)) else None

    def accepts(self, key: str) -> bool:
        """Tell whether a value with this key could be usable."""
        return True

    def spellings(self, key: str) -> tuple[str, ...]:
        """List the usual stored forms of `key`, which an index can find. The first stands for a value without a row."""
        return (decode(key),)

    def _encode_segment(self, text: str) -> str | None:
        """Encode text as one path segment. Return None where it cannot be one."""
        if _PLAIN_SEGMENT.fullmatch(text):
            return text.lower() if self.lower else text
        if text in ("", ".", "..") or CONTROLS.search(text):
            return None
        return encode(text.lower() if self.lower else text)


@dataclass(frozen=True)
class Slug(ColumnType):
    """One path segment, which may be stored percent-encoded."""

    pattern: SlugPattern | None = None
    beside_id: bool = False
    """Whether it shares a placeholder with an id, as in `{slug|id}`. A slug of digits alone is then not usable."""

    def build(self, text: str, column: str) -> str | None:
        text = trim(text)
        if self.pattern and not self.pattern.fullmatch(text):
            return None
        piece = self._encode_segment(decode_stored(text))
        return None if piece and self.beside_id and is_digits(piece) else piece

    def keys(self, text: str, column: str) -> tuple[str, ...]:
        key = self._encode_segment(decode_stored(trim(text)))
        return (key,) if key else ()

    def requested(self, captured: str) -> str | None:
        return None if self.beside_id and is_digits(captured) else captured

    def accepts(self, key: str) -> bool:
        """Tell whether each segment of the key matches `pattern`, in one of its stored forms."""
        pattern = self.pattern
        if not pattern:
            return True
        return all(
            any(pattern.fullmatch(form, any_case=self.lower) for form in self.spellings(slug))
            for slug in key.split("/")
        )

    def spellings(self, key: str) -> tuple[str, ...]:
        if _PLAIN_SEGMENT.fullmatch(key):
            return (key,)
        # WordPress stores its slugs encoded, in lower-case hex.
        decoded = decode(key)
        forms = (decoded, key, lower_escapes(key), quote(decoded))
        return tuple(form for form in dict.fromkeys(forms) if key in self.keys(form, ""))


@dataclass(frozen=True)
class Path(Slug):
    """Slugs joined by `/`."""

    @property
    def regex(self) -> str:
        return "[^/]+(?:/[^/]+)*"

    @property
    def segments(self) -> tuple[int, int | None]:
        return 1, None

    def build(self, text: str, column: str) -> str | None:
        path = _join_segments([Slug.build(self, slug, column) for slug in _split_slugs(text)])
        return path or None

    def keys(self, text: str, column: str) -> tuple[str, ...]:
        path = _join_segments([self._encode_segment(decode_stored(slug)) for slug in _split_slugs(text)])
        return (path,) if path else ()


def _split_slugs(path: str) -> list[str]:
    return [slug for slug in map(trim, path.split("/")) if slug]


def _join_segments(segments: list[str | None]) -> str:
    """Join segments with `/`. The path is empty if any segment is not usable."""
    return "/".join(filter(None, segments)) if all(segments) else ""


@dataclass(frozen=True)
class Id(ColumnType):
    @property
    def regex(self) -> str:
        return "[0-9]+"

    def build(self, text: str, column: str) -> str | None:
        number = read_integer(text)
        return str(number) if number and 0 < number <= MAX_ID else None

    def requested(self, captured: str) -> str | None:
        if not is_digits(captured):
            return None
        return captured.lstrip("0") or "0"

    def spellings(self, key: str) -> tuple[str, ...]:
        return (key,) if self.build(key, "") else ()


@dataclass(frozen=True)
class Date(ColumnType):
    formats: tuple[DateFormat, ...] = ()
    """The accepted formats. The first builds a URL, and all of them match a request."""
    calendar: Calendar = field(default_factory=Calendar)

    @property
    def regex(self) -> str:
        return f"(?:{'|'.join(date_format.regex for date_format in self.formats)})"

    @property
    def segments(self) -> tuple[int, int | None]:
        spans = [date_format.segments for date_format in self.formats]
        return min(spans), max(spans)

    def build(self, text: str, column: str) -> str | None:
        return next(iter(self._format(text, column, self.formats[:1])), None)

    def keys(self, text: str, column: str) -> tuple[str, ...]:
        return self._format(text, column, self.formats)

    def spellings(self, key: str) -> tuple[str, ...]:
        forms = []
        for date_format in self.formats:
            moment = date_format.read(key, self.calendar.zone)
            if moment:
                is_midnight = moment.time() == time()
                forms.append(str(moment.date() if is_midnight else moment.replace(tzinfo=None)))
        return tuple(form for form in dict.fromkeys(forms) if key in self.keys(form, ""))

    def _format(self, text: str, column: str, formats: tuple[DateFormat, ...]) -> tuple[str, ...]:
        """Write a stored date in each of `formats`. An unreadable date gives nothing."""
        # An archive's row may hold only what its path shows: a year, or a year and a month.
        partial = re.fullmatch(r"[0-9]{4}(-[0-9]{2})?", text)
        if partial and self.formats[0].needs_no_more_than_year(or_month=bool(partial[1])):
            text += "-01" if partial[1] else "-01-01"
        day = self.calendar.read(text, column)
        zone = self.calendar.zone
        if day is None:
            return ()
        moment = day.astimezone(zone) if isinstance(day, datetime) else datetime.combine(day, time(), zone)
        return tuple(form.write(moment).lower() if self.lower else form.write(moment) for form in formats)


@dataclass(frozen=True)
class Group(ColumnType):
    """The value that joins a page's versions. It never stands in a URL, so its key is plain text."""

    def build(self, text: str, column: str) -> str | None:
        return re.sub(r"\A([0-9]+)\.0+\Z", r"\1", trim(text)) or None

    def spellings(self, key: str) -> tuple[str, ...]:
        return (key,)


@dataclass(frozen=True)
class Column:
    """A source's column, as one placeholder uses it."""

    name: str
    type: ColumnType
    is_list: bool = False
    prefer: str | None = None
    decorative: bool = False
    respellings: tuple[tuple[str, str], ...] = ()
    """Replacements that turn a key into its written form, such as `%40` by `@`."""

    def build(self, row: Row) -> str | None:
        """Build the row's piece of URL as it is written, which is its key with the respellings applied."""
        piece = self.key(row)
        if piece:
            for old, new in self.respellings:
                piece = piece.replace(old, new)
        return piece

    def key(self, row: Row) -> str | None:
        """Build the key of the row's own URL. Of a list, take the preferred member, or else the first by alphabet."""
        text = cell(row[self.name])
        if not self.is_list:
            return self.type.build(text, self.name)
        pieces = list(filter(None, (self.type.build(member, self.name) for member in read_list(text, self.name))))
        if self.prefer:
            preferred = self.type.build(cell(row[self.prefer]), self.prefer)
            if preferred in pieces:
                return preferred
        return min(pieces, key=lambda piece: (decode(piece).casefold(), piece), default=None)

    def keys(self, text: str) -> tuple[str, ...]:
        """List the keys by which a request may name a stored value, or any member of a list."""
        if not self.is_list:
            return self.type.keys(text, self.name)
        return tuple(key for member in read_list(text, self.name) for key in self.type.keys(member, self.name))


Probe = tuple[Column, str]
"""A column, and the key to find in it."""
