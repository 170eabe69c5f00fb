"""Read the values that a page may give either in a meta tag or in a header: robots directives and refreshes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time
from email.utils import parsedate_to_datetime

from ada_url import join_url

from sitecanon.urls.cells import CellError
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
    permanent: bool
    """Google takes an instant refresh for a permanent redirect, and a delayed one for a temporary one."""


def restrictions(value: str, now: datetime | None = None) -> set[str]:
    """Which of `noindex` and `nofollow` a robots value gives Googlebot.

    With `now`, an `unavailable_after` date that has passed gives both `noindex` and `unavailable_after`.
    """
    found = set()
    for rule in _googlebot_rules(value):
        name, colon, argument = rule.partition(":")
        if not colon:
            found |= {name for name in ("noindex", "nofollow") if {name, "none"} & set(rule.split())}
        elif now and name.strip() == "unavailable_after" and (end := _moment(argument.strip())) and end < now:
            found |= {"noindex", "unavailable_after"}
    return found


def _googlebot_rules(value: str) -> Iterator[str]:
    """In a header, `agent:` holds until the next one."""
    applies = True
    for rule in _RULE_END.split(value.lower()):
        if (named := _NAMED.match(rule)) and named[1] not in _RULES_WITH_VALUES:
            applies, rule = named[1] == "googlebot", named[2]
        if applies:
            yield rule


def _moment(text: str) -> datetime | None:
    """Google takes any common format, RFC 822, RFC 850 and ISO 8601 among them, and ignores what it cannot read."""
    with suppress(CellError):
        if moment := Calendar().read(text, "unavailable_after"):
            return moment if isinstance(moment, datetime) else datetime.combine(moment, time(), UTC)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return None


def read_refresh(value: str, url: str, base: str | None = None) -> Refresh | None:
    """Where a refresh of the page at `url` leads. None where it is malformed, or only reloads the page."""
    found = _REFRESH.match(value)
    if not found or not (reference := (found[2] or found[3] or found[4] or "").strip()):
        return None
    target = absolute(reference, base or url)
    if target.partition("#")[0] == absolute("", url):
        return None
    return Refresh(target, permanent=not found[1].strip("0"))


def absolute(reference: str, base: str) -> str:
    """`reference` resolved against `base` as a browser does it, or as it is where it is no URL."""
    try:
        return join_url(base, reference)
    except ValueError:
        return reference
