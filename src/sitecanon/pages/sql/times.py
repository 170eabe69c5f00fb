"""`urls.times` in SQL.

ISO times with a zone need no reading. Any other time is split at its clock: SQL reads the clock, and Python reads what
stands around it, which is the same for every row of one day.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from sitecanon.pages.sql.query import Cell
from sitecanon.quoting import literal
from sitecanon.urls.cells import CellError
from sitecanon.urls.encoding import trim
from sitecanon.urls.times import FIRST_DAY, Calendar, write_time

DAY = (
    "(?:(?:199|20[0-9])[0-9]-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
    "|(?:0[13578]|1[02])-31)|(?:199[26]|20[02468][048]|20[13579][26])-02-29)"
)
"""A day that exists, from 1990 to 2099."""
CLOCK = "(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"

_W3C = f"{DAY}(?:T{CLOCK}(?:Z|[+-](?:0[1-9]|1[0-3]):[0-5][0-9]))?"
# ASCII, in which the first colon is the clock's.
_SPELLED = (
    r"[ -9;-~]*[ T](?:[01]?[0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?(?: ?[AaPp][Mm])?(?:[ +Z-][ -~]*)?"
)


def w3c_datetime(cell: Cell, calendar: Calendar, read: Callable[[str, str], date | None]) -> str:
    """Add a column that holds the cell as a W3C datetime, or NULL, and give its name. `read` reads what SQL cannot."""

    def read_as_w3c(text: str, column: str) -> str | None:
        moment = read(text, column)
        return write_time(moment) if moment else None

    let = cell.query.let
    plain = let(f"""
        CASE WHEN {cell.matches(_W3C)} THEN {cell}
             WHEN {cell.matches(f"{DAY}[ T]{CLOCK}")} THEN {_zoneless_time_sql(cell, calendar)}
             WHEN {cell.matches(f"{DAY}[ T]{CLOCK}(?:[.][0-9]+)?(?:Z|[+]00(?::00)?)")}
                  THEN replace(left({cell}, 19), ' ', 'T') || 'Z'
             WHEN {cell.matches("1[0-9]{9}(?:[0-9]{3})?")}
                  THEN strftime(make_timestamp(left({cell}, 10)::BIGINT * 1000000), '%Y-%m-%dT%H:%M:%SZ') END""")
    spelled = _spelled_time_sql(cell.only_if(f"{plain} IS NULL AND {cell.matches(_SPELLED)}"), calendar)
    in_python = cell.python(read_as_w3c)
    return let(f"coalesce({plain}, {spelled}, CASE WHEN {cell} <> '' THEN {in_python} END)")


def lastmod(cell: Cell, calendar: Calendar, now: datetime) -> dict[str, str]:
    """Write SQL for the column `lastmod`, and for `faulty_lastmod`: a value that is unreadable, zero or future."""
    moment = w3c_datetime(cell, calendar, calendar.read)
    # In any zone, a day before this one has ended.
    ended = now.astimezone(UTC) - timedelta(days=1)
    usable = cell.query.let(f"""
        CASE WHEN {moment} IS NULL THEN NULL
             WHEN {moment} BETWEEN '{FIRST_DAY + timedelta(days=1)}' AND '{ended:%Y-%m-%d}' THEN {moment}
             WHEN {moment} > '2' AND {seconds(cell.holding(moment), calendar)} <= {now.timestamp()} THEN {moment}
             ELSE {cell.python(lambda text, column: calendar.lastmod(text, column, now))} END""")
    is_set = cell.python(lambda text, _: text if trim(text) else None)
    return {"lastmod": usable, "faulty_lastmod": f"CASE WHEN {usable} IS NULL AND {cell} <> '' THEN {is_set} END"}


def seconds(moment: Cell, calendar: Calendar) -> str:
    """Write SQL for the Unix time of a W3C datetime. A date stands for its first moment in the calendar's zone."""
    midnight = moment.python(
        lambda day, _: datetime.combine(date.fromisoformat(day), time(), calendar.zone).timestamp()
    )
    return f"""
        CASE WHEN strlen({moment}) > 10 THEN epoch({moment}::TIMESTAMPTZ)
             WHEN strlen({moment}) = 10 THEN {midnight}::DOUBLE END"""


def _zoneless_time_sql(cell: Cell, calendar: Calendar) -> str:
    """Write SQL that gives an ISO time with no zone the offset of its day."""

    def offset_of(day: str, _: str) -> str | None:
        day_and_offset = _day_and_offset(f"{day} #", calendar)
        return day_and_offset[10:] if day_and_offset else None

    offset = cell.holding(f"left({cell}, 10)").python(offset_of)
    is_utc = calendar.zone.utcoffset(None) == timedelta()
    return f"replace({cell}, ' ', 'T') || {literal('Z') if is_utc else offset}"


def _spelled_time_sql(cell: Cell, calendar: Calendar) -> str:
    """Write SQL that turns a time into a W3C datetime by splitting it at its clock.

    `cell` matches _SPELLED, or is empty.
    """

    def let(expression: str) -> str:
        return cell.query.let(f"CASE WHEN {cell} <> '' THEN {expression} END")

    colon = let(f"strpos({cell}, ':')")
    start = let(f"{colon} - CASE WHEN substr({cell}, {colon} - 2, 1) IN (' ', 'T') THEN 1 ELSE 2 END")
    rest = let(f"substr({cell}, {colon} + 3)")
    after = let(f"CASE WHEN prefix({rest}, ':') THEN ltrim(substr({rest}, 4), '.0123456789') ELSE {rest} END")
    am_pm = let(f"CASE WHEN {after} <> '' THEN lower(regexp_extract({after}, '^ ?[AaPp][Mm]')) ELSE '' END")
    around = cell.holding(f"left({cell}, {start} - 1) || '#' || substr({after}, strlen({am_pm}) + 1)")
    day = let(around.python(lambda text, _: _day_and_offset(text, calendar)))
    hour = f"substr({cell}, {start}, {colon} - {start})::INTEGER"
    hour_from_12 = f"{hour} % 12 + CASE WHEN suffix({am_pm}, 'pm') THEN 12 ELSE 0 END"
    hour = f"CASE WHEN {am_pm} = '' THEN {hour} ELSE {hour_from_12} END"
    second = f"CASE WHEN prefix({rest}, ':') THEN left({rest}, 3) ELSE ':00' END"
    clock = f"lpad(({hour})::VARCHAR, 2, '0'), substr({cell}, {colon}, 3), {second}"
    return f"CASE WHEN {day} IS NOT NULL THEN concat(left({day}, 10), 'T', {clock}, substr({day}, 11)) END"


def _day_and_offset(around: str, calendar: Calendar) -> str | None:
    """Read the date and offset of a time whose clock is replaced by `#`. Give None where they depend on the clock."""
    with suppress(CellError):  # The whole value is then read, and its error quotes it.
        first = calendar.read(around.replace("#", "00:00:00"), "")
        last = calendar.read(around.replace("#", "23:59:59"), "")
        if first and last:
            day, _, offset = write_time(first).partition("T00:00:00")
            if write_time(last) == f"{day}T23:59:59{offset}":
                return day + offset
    return None
