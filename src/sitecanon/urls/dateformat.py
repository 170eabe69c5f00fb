"""Dates within a URL. The formats look like strftime's, but depend on neither the host's locale nor its zone."""

import re
from collections.abc import Callable
from datetime import datetime, tzinfo

from sitecanon.urls.times import MONTHS

_TWO_DIGITS = "[0-9]{2}"
_DIRECTIVES: dict[str, tuple[str, Callable[[datetime], str]]] = {
    "%Y": ("[0-9]{4}", lambda t: f"{t.year:04}"),
    "%y": (_TWO_DIGITS, lambda t: f"{t.year % 100:02}"),
    "%m": (_TWO_DIGITS, lambda t: f"{t.month:02}"),
    "%d": (_TWO_DIGITS, lambda t: f"{t.day:02}"),
    "%-m": ("[0-9]{1,2}", lambda t: str(t.month)),
    "%-d": ("[0-9]{1,2}", lambda t: str(t.day)),
    "%H": (_TWO_DIGITS, lambda t: f"{t.hour:02}"),
    "%M": (_TWO_DIGITS, lambda t: f"{t.minute:02}"),
    "%S": (_TWO_DIGITS, lambda t: f"{t.second:02}"),
    "%b": ("[A-Za-z]{3}", lambda t: MONTHS[t.month - 1][:3]),
    "%B": ("[A-Za-z]{3,9}", lambda t: MONTHS[t.month - 1]),
    "%s": ("-?[0-9]{1,11}", lambda t: str(int(t.timestamp()))),
}


class DateFormat:
    def __init__(self, text: str) -> None:
        self.parts: list[str] = re.findall(r"%-?.?|[^%]+", text)
        for part in self.parts:
            if part not in _DIRECTIVES and not re.fullmatch(r"[A-Za-z0-9/._~-]+", part):
                known = " ".join(_DIRECTIVES)
                raise ValueError(f'the date format "{text}" holds "{part}". Use letters, digits, - _ . / and {known}.')
        if "%" not in text:
            raise ValueError(f'"{text}" after the colon is not a date format. A type belongs under [columns].')
        if not all(text.split("/")):
            raise ValueError(f'the date format "{text}" has an empty segment. Write one such as "%Y/%m/%d".')
        self.segments = text.count("/") + 1
        self._pieces = [_DIRECTIVES[p][0] if p in _DIRECTIVES else f"(?i:{re.escape(p)})" for p in self.parts]
        self.regex = "".join(self._pieces)

    def shows_only(self, month: bool) -> bool:
        """Whether it needs no more than the year, or with `month` no more than the month."""
        return set(self.parts) & set(_DIRECTIVES) <= {"%Y", "%y", *(("%m", "%-m", "%b", "%B") if month else ())}

    def write(self, moment: datetime) -> str:
        return "".join([_DIRECTIVES[part][1](moment) if part in _DIRECTIVES else part for part in self.parts])

    def read(self, text: str, zone: tzinfo) -> datetime | None:
        """The first moment that is written as `text`."""
        found = re.fullmatch("".join(f"({piece})" for piece in self._pieces), text)
        if not found:
            return None
        got = {part.replace("-", ""): value for part, value in zip(self.parts, found.groups(), strict=True)}
        try:
            if "%s" in got:
                return datetime.fromtimestamp(int(got["%s"]), zone)
            if name := got.get("%b") or got.get("%B"):
                got["%m"] = str([month.lower().startswith(name.lower()) for month in MONTHS].index(True) + 1)
            year = int(got.get("%Y") or datetime.strptime(got.get("%y", "00"), "%y").year)
            hour, minute, second = (int(got.get(directive, 0)) for directive in ("%H", "%M", "%S"))
            return datetime(year, int(got.get("%m", 1)), int(got.get("%d", 1)), hour, minute, second, tzinfo=zone)
        except ValueError:
            return None
