"""The dates of other people's sitemaps. Python and RE2 read these patterns alike."""

import re
from datetime import UTC, datetime, timedelta

_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ZONE = r"(?:Z|[+-](?:0[0-9]|1[0-3]):[0-5][0-9]|[+-]14:00)"
_MINUTE = r"T(?:[01][0-9]|2[0-3]):[0-5][0-9]"
_SECOND = rf"{_MINUTE}:[0-5][0-9](?:\.[0-9]+)?"
_EVERY_YEARS_DAY = r"(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"

STANDARD_DATE = rf"{_DAY}(?:{_SECOND}{_ZONE})?"
"""The forms that both W3C Datetime and the sitemap schema allow."""
PLAIN_DATE = rf"(?:199[0-9]|2[0-9]{{3}})-{_EVERY_YEARS_DAY}(?:{_SECOND}{_ZONE})?"
"""A standard date that surely exists, and is not older than the web."""

# After the standard forms: W3C Datetime allows a year, a month and minutes, and the schema a missing time or zone.
_ANY_DATE = re.compile(rf"{STANDARD_DATE}|[0-9]{{4}}(?:-[0-9]{{2}})?|{_DAY}(?:{_MINUTE}{_ZONE}|{_SECOND}|{_ZONE})")
_FURTHEST_AHEAD = timedelta(hours=14)


def earliest_moment(text: str) -> datetime | None:
    """Find the first instant that a date may mean. None where the text is no date."""
    if not _ANY_DATE.fullmatch(text):
        return None
    if "T" not in text:
        day = (text[:10] + "-01-01")[:10]
        text = f"{day}T00:00{text[10:]}"
    try:
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC) - _FURTHEST_AHEAD
    except (ValueError, OverflowError):
        return None
