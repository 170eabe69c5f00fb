"""Read the values that a page may give either in a meta tag or in a header: robots directives and refreshes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time
from email.utils import parsedate_to_datetime

from sitecanon.urls.cells import CellError
from sitecanon.urls.references import absolute
from sitecanon.urls.times import Calendar

_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_NAMED = re.compile(r"\s*([-\w]+)\s*:(.*)", re.DOTALL)
# A comma separates rules, but not the one in "Fri, 25 Jun 2010" or "June 25, 2010".
_RULE_END = re.compile(r",(?!\s*[0-9]+\b(?!\s*:))")
# HTML Standard, "shared declarative refresh steps".
_REFRESH = re.compile(
    r"""\s*(?=[0-9.])([0-9]*)[0-9.]*(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


@dataclass(frozen=True)
class Refresh:
    """A redirect by `<meta http-equiv="refresh">` or by a `Refresh` header."""

    url: str
    reference: str
    """The URL as it is written."""
    permanent: bool
    """Google takes an instant refresh for a permanent redirect, and a delayed one for a temporary one."""


def restrictions(value: str, now: datetime | None = None) -> set[str]:
    """Find which of `noindex` and `nofollow` a robots value gives Googlebot.

    With `now`, an `unavailable_after` date that has passed gives both `noindex` and `unavailable_after`.
    """
    restricted = set()
    for rule in _googlebot_rules(value):
        name, colon, argument = rule.partition(":")
        if not colon:
            words = rule.split()
            restricted |= {word for word in ("noindex", "nofollow") if word in words or "none" in words}
        elif now and name.strip() == "unavailable_after":
            end = _parse_expiry_date(argument.strip())
            if end and end < now:
                restricted |= {"noindex", "unavailable_after"}
    return restricted


def _googlebot_rules(value: str) -> Iterator[str]:
    """Give the rules of a robots value that apply to Googlebot. In a header, `agent:` holds until the next one."""
    applies = True
    for rule in _RULE_END.split(value.lower()):
        named = _NAMED.match(rule)
        if named and named[1] not in _RULES_WITH_VALUES:
            agent, rule = named.groups()
            applies = agent == "googlebot"
        if applies:
            yield rule


def _parse_expiry_date(text: str) -> datetime | None:
    """Read the date of an `unavailable_after` rule, in UTC if it has no zone, or give None.

    Google takes any common format, RFC 822, RFC 850 and ISO 8601 among them, and ignores what it cannot read.
    """
    with suppress(CellError):
        moment = Calendar().read(text, "unavailable_after")
        if moment:
            return moment if isinstance(moment, datetime) else datetime.combine(moment, time(), UTC)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return None


def read_refresh(value: str, url: str, base: str | None = None) -> Refresh | None:
    """Read where a refresh of the page at `url` leads. Give None where it is malformed, or only reloads the page."""
    match = _REFRESH.match(value)
    if not match:
        return None
    delay, double_quoted, single_quoted, unquoted = match.groups()
    reference = (double_quoted or single_quoted or unquoted or "").strip()
    if not reference:
        return None
    target = absolute(reference, base or url)
    if target.partition("#")[0] == absolute("", url):
        return None
    return Refresh(target, reference, permanent=not delay.strip("0"))
