"""`Calendar.lastmod` in SQL, for ISO dates and times."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache

from sitecanon.build.sql.values import Value
from sitecanon.build.workspace import Workspace
from sitecanon.quoting import literal
from sitecanon.urls.encoding import trim
from sitecanon.urls.times import Calendar, write_time

UNUSABLE = "?"
"""Stands for a value that is set, but is unreadable, zero or in the future."""

# A day that exists, from 1990 to 2099. Older ones are rare, and are left to Python with their zones' offsets.
DAY = (
    "(?:(?:199|20[0-9])[0-9]-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
    "|(?:0[13578]|1[02])-31)|(?:199[26]|20[02468][048]|20[13579][26])-02-29)"
)
CLOCK = "(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"

_FIRST_PLAIN_TIME = datetime(1990, 1, 1)
_OFFSET = "[+-](?:0[1-9]|1[0-3])"


def lastmod(workspace: Workspace, value: Value, calendar: Calendar, now: datetime) -> str:
    """The first cases are the common spellings, which need one test and little or no rewriting."""
    text, offsets = value.text, _offsets(calendar.zone, now.year)
    local, utc = (now.astimezone(zone).replace(tzinfo=None) for zone in (calendar.zone, UTC))
    wall, written = (f"replace(left({text}, 19), '{old}', '{new}')" for old, new in ("T ", " T"))
    time = rf"{DAY}[ T]{CLOCK}(?:\.[0-9]+)?"
    # In any zone, a day before this one has ended. Two hours allow for the clocks being put forward.
    past, passed = f"{text} < '{utc - timedelta(days=1):%Y-%m-%d}'", f"< '{local - timedelta(hours=2)}'"

    def exactly(length: int, regex: str, condition: str) -> str:
        return f"strlen({text}) = {length} AND {condition} AND {value.matches(regex)}"

    def in_python(stored: str, column: str) -> str | None:
        return calendar.lastmod(stored, column, now) or (UNUSABLE if trim(stored) else None)

    return f"""
        CASE WHEN {exactly(20, f"{DAY}T{CLOCK}Z", past)} THEN {text}
             WHEN {exactly(19, f"{DAY} {CLOCK}", f"{text} {passed}")}
                  THEN replace({text}, ' ', 'T') || {_offset(text, offsets)}
             WHEN {exactly(10, DAY, f"{text} <= '{local:%Y-%m-%d}'")} THEN {text}
             WHEN {exactly(25, f"{DAY}T{CLOCK}{_OFFSET}:[0-5][0-9]", past)} THEN {text}
             WHEN {text} = '' THEN NULL
             WHEN {value.matches(time)} AND {wall} {passed} THEN {written} || {_offset(wall, offsets)}
             WHEN {value.matches(f"{time}(?:Z|[+]00(?::00)?)")} AND {wall} < '{utc}' THEN {written} || 'Z'
             WHEN {value.matches(f"{time}{_OFFSET}(?::[0-5][0-9])?")} AND {past}
                  THEN {written} || CASE WHEN {text}[-3] = ':' THEN right({text}, 6) ELSE right({text}, 3) || ':00' END
             ELSE {value.in_python(workspace, in_python)} END"""


@cache
def _offsets(zone: tzinfo, last_year: int) -> list[tuple[datetime, str]]:
    """The wall-clock times from which the zone has each of its offsets.

    They come from Python's zone data, so that DuckDB's own copy, and its reading of a skipped hour, play no part.
    """

    def offset(at: datetime) -> timedelta | None:
        return zone.utcoffset(at)

    at, step = _FIRST_PLAIN_TIME, timedelta(days=4)
    starts = [at]
    while at.year <= last_year + 1:
        low, high = at, at + step
        if offset(low) != offset(high):
            while (gap := int((high - low).total_seconds())) > 1:
                middle = low + timedelta(seconds=gap // 2)
                low, high = (middle, high) if offset(middle) == offset(at) else (low, middle)
            starts.append(high)
        at = high
    return [(start, write_time(start.replace(tzinfo=zone))[19:]) for start in starts]


def _offset(moment: str, offsets: Sequence[tuple[datetime, str]]) -> str:
    """A binary search. `moment` is text such as `2025-03-09 02:30:00`, which sorts as the times do."""
    if len(offsets) == 1:
        return literal(offsets[0][1])
    half = len(offsets) // 2
    before, after = _offset(moment, offsets[:half]), _offset(moment, offsets[half:])
    return f"CASE WHEN {moment} < '{offsets[half][0]}' THEN {before} ELSE {after} END"
