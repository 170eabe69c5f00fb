"""Dates and times as databases and spreadsheets spell them, and as sitemaps need them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Literal

from sitecanon.urls.cells import CellError
from sitecanon.urls.encoding import trim

DateOrder = Literal["dmy", "mdy"]

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
# The first day after the value that programs store for "never".
FIRST_DAY = date(1970, 1, 2)
# A database's clock may run a little ahead of ours.
CLOCK_DRIFT = timedelta(minutes=1)

_CLOCK = (
    r"(?:(?:t|,? +|,? +at +)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? *(?P<half>[ap]m)?"
    r" *(?P<zone>z|utc|gmt|(?:utc|gmt)?(?P<sign>[+-])(?P<zone_hours>\d\d)(?::?(?P<zone_minutes>[0-5]\d))?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_SPELLINGS = [
    re.compile(day + _CLOCK, re.ASCII)
    for day in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<first>\d\d?)[-/.](?P<next>\d\d?)[-/.]{_YEAR}",
        rf"{_WEEKDAY}(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ -](?P<name>[a-z]{{3,9}})[.,]?[ -]{_YEAR}",
        rf"{_WEEKDAY}(?P<name>[a-z]{{3,9}})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}",
    )
]
# Days since 1899-12-30, from the years 1982 to 2091: a date cell that has lost its format.
_SPREADSHEET_DAY = re.compile(r"[3-6][0-9]{4}(?:\.[0-9]+)?")
_COMPACT_TIME = re.compile(r"\A([0-9]{8})t?([0-9]{2})([0-9]{2})([0-9]{2})?(?=[z+-]|\Z)")
_UNIX_TIME = re.compile(r"([0-9]{9,10}(?=\.|\Z)|[0-9]{10}(?=[0-9]{3}))(?:[0-9]{3}|\.[0-9]+)?")


@dataclass(frozen=True)
class Calendar:
    """How one source's dates are read."""

    zone: tzinfo = UTC
    order: DateOrder | None = None

    def read(self, text: str, column: str) -> date | None:
        """Read a date, or a time to the second. Return None where `text` is neither.

        A time with no zone gets the calendar's. Raises CellError, naming `column`, where the day and the month could
        be either way round and the calendar has no `order`.
        """
        spelled = trim(text).lower()
        unix = _UNIX_TIME.fullmatch(spelled)
        if unix:
            return datetime.fromtimestamp(int(unix[1]), UTC)
        if _SPREADSHEET_DAY.fullmatch(spelled):
            moment = datetime(1899, 12, 30, tzinfo=self.zone) + timedelta(seconds=round(float(spelled) * 86400))
            return moment if moment.time() != time() else moment.date()
        spelled = _COMPACT_TIME.sub(lambda parts: "{} {}:{}:{}".format(*parts.groups("00")), spelled)
        match = next(filter(None, (spelling.fullmatch(spelled) for spelling in _SPELLINGS)), None)
        if not match:
            return None
        parts = match.groupdict()
        if "first" in parts:
            parts["day"], parts["month"] = self._day_and_month(parts, text, column)
        with suppress(ValueError):
            day = _date_from_parts(parts)
            return (
                datetime.combine(day, _time_from_parts(parts), _zone_from_parts(parts) or self.zone)
                if parts["hour"]
                else day
            )
        return None

    def _day_and_month(self, parts: dict[str, str], text: str, column: str) -> tuple[str, str]:
        """Tell which of a date's first two numbers is the day, and give it first. Raises CellError if either may be."""
        first = parts["first"]
        second = parts["next"]
        if self.order:
            return (first, second) if self.order == "dmy" else (second, first)
        small, large = sorted((int(first), int(second)))
        if small and small != large and large <= 12:
            raise CellError(
                column,
                text,
                'could be day first or month first. Add date_order = "dmy" or "mdy" to the source'
                " (--date-order without a rule file).",
            )
        return str(large), str(small)

    def lastmod(self, text: str, column: str, now: datetime) -> str | None:
        """Convert `text` to a W3C datetime. Return None where it is unreadable, before FIRST_DAY or in the future.

        Raises CellError as `read` does.
        """
        moment = self.read(text, column)
        if moment is None:
            return None
        latest = now + CLOCK_DRIFT
        if isinstance(moment, datetime):
            is_plausible = moment.date() >= FIRST_DAY and moment <= latest
        else:
            is_plausible = FIRST_DAY <= moment <= latest.astimezone(self.zone).date()
        return write_time(moment) if is_plausible else None


def write_time(moment: date) -> str:
    """Write a date or a time in a form that both W3C Datetime and the sitemap schema accept."""
    if not isinstance(moment, datetime):
        return moment.isoformat()
    offset = moment.utcoffset() or timedelta()
    # The schema takes whole minutes, up to 14 hours.
    if offset.seconds % 60 or abs(offset) > timedelta(hours=14):
        moment = moment.astimezone(UTC)
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def month_number(name: str) -> int:
    """Give the number of the first month whose English name starts with `name`. Raises ValueError if none does."""
    name = name.lower()
    for number, month in enumerate(MONTHS, 1):
        if month.lower().startswith(name):
            return number
    raise ValueError("not the name of a month")


def _date_from_parts(parts: dict[str, str]) -> date:
    """Make a date from a spelling's groups. Raises ValueError if it does not exist, or has a year such as 9999."""
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # POSIX's rule for %y.
    if not 1000 <= year <= 9998:
        raise ValueError("a placeholder for no date")
    month = month_number(parts["name"]) if parts.get("name") else int(parts["month"])
    return date(year, month, int(parts["day"]))


def _time_from_parts(parts: dict[str, str]) -> time:
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    return time(hour, int(parts["minute"]), int(parts["second"] or 0))


def _zone_from_parts(parts: dict[str, str]) -> tzinfo | None:
    if not parts["sign"]:
        return UTC if parts["zone"] else None
    offset = timedelta(hours=int(parts["zone_hours"]), minutes=int(parts["zone_minutes"] or 0))
    return timezone(-offset if parts["sign"] == "-" else offset)
