"""`Calendar.lastmod` in SQL, for ISO dates and times."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo

from sitecanon.build.sql.values import Value
from sitecanon.build.workspace import Workspace
from sitecanon.scratch import literal
from sitecanon.urls.encoding import trim
from sitecanon.urls.times import Calendar, write_time

UNUSABLE = "?"
"""Stands for a value that is set, but is unreadable, zero or in the future."""

DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
TIME = "[ T](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"

# Older times, which are rare, are left to Python, and so are zones' offsets from before then.
_FIRST_PLAIN_DAY = date(1990, 1, 1)


def lastmod(workspace: Workspace, value: Value, calendar: Calendar, now: datetime) -> str:
    text, zone = value.text, calendar.zone
    local, utc = (now.astimezone(where).replace(tzinfo=None) for where in (zone, UTC))
    day, clock = f"{text}[:10]", f"{text}[:10] || 'T' || {text}[12:19]"
    past = f"{text} < '{utc - timedelta(days=1):%Y-%m-%d}'"
    fraction = r"(?:\.[0-9]+)?"
    offset = _offset(f"{text}[:19]::TIMESTAMP", _offsets(zone, local))
    other = value.in_python(
        workspace, lambda v, column: calendar.lastmod(v, column, now) or (UNUSABLE if trim(v) else None)
    )
    return f"""
        CASE WHEN {text} = '' THEN NULL
             WHEN {text} < '{_FIRST_PLAIN_DAY}' OR try_cast({day} AS DATE) IS NULL THEN {other}
             WHEN strlen({text}) = 10 AND {value.matches(DAY)} AND {text} <= '{local:%Y-%m-%d}' THEN {text}
             WHEN {value.matches(DAY + TIME + fraction)}
                  AND ({past} OR try_cast({text}[:19] AS TIMESTAMP) < TIMESTAMP '{local - timedelta(hours=2)}')
                  THEN {clock} || {offset}
             WHEN {value.matches(DAY + TIME + fraction + "(?:Z|[+]00(?::00)?)")}
                  AND ({past} OR try_cast({text}[:19] AS TIMESTAMP) < TIMESTAMP '{utc}')
                  THEN {clock} || 'Z'
             WHEN {past} AND {value.matches(DAY + TIME + fraction + "[+-](?:0[1-9]|1[0-3])(?::[0-5][0-9])?")}
                  THEN {clock} || CASE WHEN {text}[-3] = ':' THEN {text}[-6:] ELSE {text}[-3:] || ':00' END
             ELSE {other} END"""


def _offsets(zone: tzinfo, until: datetime) -> list[tuple[datetime, str]]:
    """The wall-clock times from which the zone has each of its offsets.

    They come from Python's zone data, so that DuckDB's own copy, and its reading of a skipped hour, play no part.
    """

    def offset(at: datetime) -> timedelta | None:
        return zone.utcoffset(at)

    at, step = datetime.combine(_FIRST_PLAIN_DAY, datetime.min.time()), timedelta(days=4)
    starts = [at]
    while at < until:
        low, high = at, at + step
        if offset(low) != offset(high):
            while (gap := int((high - low).total_seconds())) > 1:
                middle = low + timedelta(seconds=gap // 2)
                low, high = (middle, high) if offset(middle) == offset(at) else (low, middle)
            starts.append(high)
        at = high
    return [(start, write_time(start.replace(tzinfo=zone))[19:]) for start in starts]


def _offset(moment: str, offsets: Sequence[tuple[datetime, str]]) -> str:
    """A binary search."""
    if len(offsets) == 1:
        return literal(offsets[0][1])
    half = len(offsets) // 2
    before, after = _offset(moment, offsets[:half]), _offset(moment, offsets[half:])
    return f"CASE WHEN {moment} < TIMESTAMP '{offsets[half][0]}' THEN {before} ELSE {after} END"
