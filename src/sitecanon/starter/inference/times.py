"""Which column gives a sitemap's `lastmod`, and in which time zone."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from sitecanon.starter.inference.tables import SampledValue
from sitecanon.starter.inference.terms import Frame, Term
from sitecanon.starter.names import LASTMOD, is_named
from sitecanon.urls.times import Calendar

Offset = tuple[datetime, timedelta]
"""An instant, and how far the site's clock was ahead of UTC then."""

# ISO 8601, the same in 14 digits, or a Unix time.
_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9].*)?|(19|20)[0-9]{12}|1[0-9]{9}([0-9]{3})?")
_NO_ZONE = timezone(timedelta(), "none")
_MAX_OFFSET = timedelta(hours=14)
_OFFSET_STEP = timedelta(minutes=15)
_MAX_OFFSETS = 50
_WELL_KNOWN_ZONES = {
    *("America/Los_Angeles", "America/Denver", "America/Chicago", "America/New_York", "Australia/Sydney"),
    *("Europe/London", "Europe/Berlin", "Europe/Athens", "Asia/Kolkata", "Pacific/Auckland"),
}


@dataclass(frozen=True)
class Lastmod:
    term: Term
    distinct: int
    """How many different dates it gives rightly. Rows that were all imported at once prove little."""
    offsets: tuple[Offset, ...]
    """For a column that has no zone, the offsets that make its times the sitemap's."""


def holds_times(values: Iterable[SampledValue]) -> bool:
    first = next(filter(None, values), "")
    return bool(_TIME.fullmatch(first))


@lru_cache(maxsize=2**16)
def read_time(text: SampledValue) -> date | None:
    """Read a stored or listed time. One that has no zone is marked as such."""
    return Calendar(_NO_ZONE).read(text, "") if text and _TIME.fullmatch(text) else None


def has_zone(text: str) -> bool:
    moment = read_time(text)
    return isinstance(moment, datetime) and moment.tzinfo is not _NO_ZONE


def is_past(text: str) -> bool:
    """Tell whether a time has passed. For one with no zone, it is enough that it has passed somewhere."""
    moment = local_time(text, UTC)
    margin = timedelta() if has_zone(text) else _MAX_OFFSET
    return bool(moment and moment.replace(tzinfo=UTC) <= datetime.now(UTC) + margin)


def standard_offset(zone: str) -> int:
    """Give the minutes by which a zone is ahead of UTC in winter. By that clock, nothing is published early."""
    year = datetime.now(UTC).year
    offsets = (datetime(year, month, 1, tzinfo=ZoneInfo(zone)).utcoffset() or timedelta() for month in (1, 7))
    return min(offsets) // timedelta(minutes=1)


def local_time(text: SampledValue, zone: tzinfo) -> datetime | None:
    moment = read_time(text)
    if moment is None:
        return None
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time())
    return moment if moment.tzinfo is _NO_ZONE else moment.astimezone(zone)


def find_lastmod(frame: Frame, listed: Sequence[tuple[int, str]], zone: tzinfo) -> Lastmod | None:
    """Find the term that gives most of the `listed` dates, which are paired with their rows."""
    best = None
    best_rank = (len(listed) // 2, True, 0)
    for term, values in frame.columns.items():
        if not (term.is_column and holds_times(values)):
            continue
        agreeing = [(values[row], lastmod) for row, lastmod in listed if _agree(values[row], lastmod, zone)]
        rank = (len(agreeing), is_named(term.column, LASTMOD), -len(term.column) - 100 * len(term.links))
        if rank > best_rank:
            offsets = tuple(filter(None, (_offset(stored, lastmod) for stored, lastmod in agreeing)))
            best = Lastmod(term, len({lastmod for _, lastmod in agreeing}), offsets)
            best_rank = rank
    return best


def written_offsets(lastmods: Iterable[SampledValue]) -> list[Offset]:
    moments = (moment for moment in map(read_time, lastmods) if isinstance(moment, datetime))
    return [(moment, moment.utcoffset() or timedelta()) for moment in moments]


def fit_zone(offsets: Sequence[Offset]) -> str:
    """Name a zone that has these offsets, and a fixed one if that does. Give UTC if none fits."""
    ordered = sorted(offsets)
    spread = ordered[:: len(ordered) // _MAX_OFFSETS + 1]
    if not any(offset for _, offset in spread):
        return "UTC"

    def hits(name: str) -> int:
        zone = ZoneInfo(name)
        return sum(instant.astimezone(zone).utcoffset() == offset for instant, offset in spread)

    names = sorted(name for name in available_timezones() if "/" in name)
    best = max(names, key=lambda name: (hits(name), name.startswith("Etc/"), name in _WELL_KNOWN_ZONES))
    return best if 10 * hits(best) >= 9 * len(spread) else "UTC"


def _agree(stored: SampledValue, lastmod: str, zone: tzinfo) -> bool:
    """Tell whether a stored time is a listed one. One with no zone may be in any."""
    listed = read_time(lastmod)
    local = local_time(stored, zone)
    if not (listed and local):
        return False
    if not isinstance(listed, datetime):
        return listed == local.date()
    difference = local.replace(tzinfo=local.tzinfo or UTC) - listed
    return abs(difference) <= _MAX_OFFSET and difference % _OFFSET_STEP < timedelta(minutes=1)


def _offset(stored: SampledValue, lastmod: str) -> Offset | None:
    moment = read_time(stored)
    listed = read_time(lastmod)
    if isinstance(moment, datetime) and moment.tzinfo is _NO_ZONE and isinstance(listed, datetime):
        return listed, (moment - listed) // _OFFSET_STEP * _OFFSET_STEP
    return None
