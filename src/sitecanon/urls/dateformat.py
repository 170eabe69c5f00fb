"""Dates within a URL. The formats look like strftime's, but depend on neither the host's locale nor its zone."""

import re
from collections.abc import Callable
from datetime import datetime, tzinfo

from sitecanon.urls.times import MONTHS, month_number

_TWO_DIGITS = "[0-9]{2}"
_DIRECTIVES: dict[str, tuple[str, Callable[[datetime], str]]] = {
    "%Y": ("[0-9]{4}", lambda moment: f"{moment.year:04}"),
    "%y": (_TWO_DIGITS, lambda moment: f"{moment.year % 100:02}"),
    "%m": (_TWO_DIGITS, lambda moment: f"{moment.month:02}"),
    "%d": (_TWO_DIGITS, lambda moment: f"{moment.day:02}"),
    "%-m": ("[0-9]{1,2}", lambda moment: str(moment.month)),
    "%-d": ("[0-9]{1,2}", lambda moment: str(moment.day)),
    "%H": (_TWO_DIGITS, lambda moment: f"{moment.hour:02}"),
    "%M": (_TWO_DIGITS, lambda moment: f"{moment.minute:02}"),
    "%S": (_TWO_DIGITS, lambda moment: f"{moment.second:02}"),
    "%b": ("[A-Za-z]{3}", lambda moment: MONTHS[moment.month - 1][:3]),
    "%B": ("[A-Za-z]{3,9}", lambda moment: MONTHS[moment.month - 1]),
    "%s": ("-?[0-9]{1,11}", lambda moment: str(int(moment.timestamp()))),
}


class DateFormat:
    def __init__(self, text: str) -> None:
        """Parse a format such as `%Y/%m/%d`, and build its regex. Raises ValueError with the fix."""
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
        self._part_regexes = [
            _DIRECTIVES[part][0] if part in _DIRECTIVES else f"(?i:{re.escape(part)})" for part in self.parts
        ]
        self.regex = "".join(self._part_regexes)

    def needs_no_more_than_year(self, or_month: bool) -> bool:
        """Tell whether a year is enough to write the format, or with `or_month` a year and a month."""
        available = {"%Y", "%y"}
        if or_month:
            available |= {"%m", "%-m", "%b", "%B"}
        return all(part in available for part in self.parts if part in _DIRECTIVES)

    def write(self, moment: datetime) -> str:
        return "".join([_DIRECTIVES[part][1](moment) if part in _DIRECTIVES else part for part in self.parts])

    def read(self, text: str, zone: tzinfo) -> datetime | None:
        """Find the first moment that is written as `text`. Return None if there is none."""
        match = re.fullmatch("".join(f"({regex})" for regex in self._part_regexes), text)
        if not match:
            return None
        fields = {part.replace("-", ""): value for part, value in zip(self.parts, match.groups(), strict=True)}
        try:
            if "%s" in fields:
                return datetime.fromtimestamp(int(fields["%s"]), zone)
            month_name = fields.get("%b") or fields.get("%B")
            return datetime(
                year=int(fields.get("%Y") or datetime.strptime(fields.get("%y", "00"), "%y").year),
                month=month_number(month_name) if month_name else int(fields.get("%m", 1)),
                day=int(fields.get("%d", 1)),
                hour=int(fields.get("%H", 0)),
                minute=int(fields.get("%M", 0)),
                second=int(fields.get("%S", 0)),
                tzinfo=zone,
            )
        except ValueError:
            return None
