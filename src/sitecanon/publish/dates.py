"""The dates that a build carries over for unchanged files."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sitecanon.urls.times import write_time

_CLOCK_SKEW = timedelta(minutes=10)


def without_future_dates(dates: Mapping[str, str], now: datetime) -> dict[str, str]:
    """Replace the dates that a wrong clock gave. An unchanged file would keep such a date in the index for years."""
    return {
        content: write_time(now) if datetime.fromisoformat(date) > now + _CLOCK_SKEW else date
        for content, date in dates.items()
    }
