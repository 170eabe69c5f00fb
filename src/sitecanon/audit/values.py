"""What makes one address or date right.

Each has a PLAIN pattern, valid for both Python and RE2. A value that matches it has no fault of form, so columns are
screened with the pattern and only the rest come to the functions here.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from ada_url import join_url, normalize_url

from sitecanon.audit import limits
from sitecanon.urls.encoding import tidy_escapes

Fault = tuple[str, str]
"""A finding's code and detail."""

_NEEDED_ESCAPE = r"%(?:[0189A-F][0-9A-F]|2[0-689ABCF]|3[A-F]|40|5[B-E]|60|7[BCDF])"
PLAIN_URL = rf"https?://(?:[a-z0-9-]+\.)*[a-z]+/(?:[-A-Za-z0-9._~!$&'()*+,;=:@/?]|{_NEEDED_ESCAPE})*"

_OPENING, _CLOSING = r"(?:\[|%5B)", r"(?:\]|%5D)"
_SUSPICIONS = {
    "a user name or password": r"^https?://[^/?#]*@",
    "a fragment, which crawlers drop": "#",
    'a double slash, "//"': r"^https?://[^?#]*//",
    "an escape that is encoded twice": r"%25(?:2[0-9A-CF]|3[A-F]|40|5[B-E]|7[B-D]|[C-F][0-9A-F]%25[89AB][0-9A-F])",
    'an XML entity such as "&amp;", so it was escaped twice': r"&(?:amp|apos|quot|lt|gt);",
    "a template's placeholder": (
        rf"[/=](?:{_OPENING}{{1,2}}(?:[-a-z_.]|%20){{1,40}}{_CLOSING}{{1,2}}|:[a-z_]{{2,40}})(?:[/?&.]|$)"
        r"|(?:\{|%7B)(?:[-a-z_. ]|%20){1,40}(?:\}|%7D)"
    ),
    "a tracking or session parameter": (
        r"[?&;](?:utm_[a-z]{1,20}|[gdy]clid|fbclid|msclkid|mc_[ce]id|igshid|srsltid|_ga|_gl|phpsessid|jsessionid)="
    ),
}
SUSPICIOUS_URL = f"(?i){'|'.join(_SUSPICIONS.values())}"
"""Found in an address that is valid, but was probably not meant."""

_ZONE = r"(?:Z|[+-](?:0[0-9]|1[0-3]):[0-5][0-9]|[+-]14:00)"
_MINUTE = r"T(?:[01][0-9]|2[0-3]):[0-5][0-9]"
_SECOND = rf"{_MINUTE}:[0-5][0-9](?:\.[0-9]+)?"
_EVERY_YEARS_DAY = r"(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
PLAIN_DATE = rf"(?:199[0-9]|2[0-9]{{3}})-{_EVERY_YEARS_DAY}(?:{_SECOND}{_ZONE})?"

_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_SOUND_DATE = re.compile(rf"{_DAY}(?:{_SECOND}{_ZONE})?")
# W3C Datetime allows the first two and the schema the last two, but neither allows the other's.
_DOUBTFUL_DATE = re.compile(rf"[0-9]{{4}}(?:-[0-9]{{2}})?|{_DAY}(?:{_MINUTE}{_ZONE}|{_SECOND}|{_ZONE})")

_PLAIN_URL = re.compile(PLAIN_URL)
_HAS_HOST = re.compile(r"https?://[^/\\?#\s]", re.IGNORECASE | re.ASCII)
_UNENCODED = re.compile(r"[^-A-Za-z0-9._~!$&'()*+,;=:@/?#\[\]%]|%(?![0-9A-Fa-f]{2})")
_USERINFO = re.compile(r"(?:(?<=^http://)|(?<=^https://))[^/]*@")
_HOST_AND_REST = re.compile(r"(?:https?://(?:[^/?#]*@)?([^/?#]*))?(.*)", re.IGNORECASE | re.DOTALL)
_FIRST_YEAR = 1990


def url_key(url: str) -> str | None:
    """One spelling for all that name the same page (RFC 3986, 6.2.2); None unless `url` is absolute http(s)."""
    if _PLAIN_URL.fullmatch(url):
        return url
    if not _HAS_HOST.match(url):
        return None
    try:
        normal = normalize_url(url)
    except ValueError:
        return None
    origin = root_of(normal)
    # A browser escapes an apostrophe in a query, and leaves brackets and bars alone. Other programs do the opposite.
    return origin + tidy_escapes(normal[len(origin) :]).replace("%27", "'")


def page_key(url: str) -> str:
    """The `url_key` without a fragment or a password, or the text itself where it is no URL."""
    text = url.partition("#")[0]
    key = url_key(text) or valid_text(text)
    return _USERINFO.sub("", key) if "@" in key else key


def valid_text(text: str) -> str:
    """A header may hold bytes that are not UTF-8."""
    return text.encode(errors="replace").decode()


def resolved(reference: str, base: str) -> str | None:
    """`reference` as an absolute http(s) URL, with its escapes as written and without userinfo."""
    try:
        url = join_url(base, reference)
    except ValueError:
        return None
    return _USERINFO.sub("", url) if _HAS_HOST.match(url) else None


def root_of(key: str) -> str:
    """The scheme and host of a `url_key`, with the slash that follows them."""
    return key[: key.index("/", len("https://")) + 1]


def folder_of(key: str) -> str:
    """The folder that holds a `url_key`, with its slash."""
    return key.partition("?")[0].rpartition("/")[0] + "/"


def spelling_faults(url: str) -> Iterator[Fault]:
    host, rest = parts.groups("") if (parts := _HOST_AND_REST.match(url)) else ("", url)
    if not host.isascii() and (key := url_key(f"https://{host}/")):
        yield "loc-not-encoded", f'the host "{host}", which must be written in Punycode, as "{urlsplit(key).netloc}"'
    if unencoded := _UNENCODED.search(rest):
        character = "a space" if unencoded[0] == " " else f'"{unencoded[0]}"'
        yield "loc-not-encoded", f"{character}, which must be percent-encoded"
    if found := [what for what, pattern in _SUSPICIONS.items() if re.search(pattern, url, re.IGNORECASE | re.ASCII)]:
        yield "loc-suspicious", " and ".join(found)
    if len(url) > limits.MAX_URL_LENGTH:
        yield "loc-too-long", f"{len(url):,}"


def earliest_moment(text: str) -> datetime | None:
    """The first instant that a date may mean, or None where it is no date."""
    if not (_SOUND_DATE.fullmatch(text) or _DOUBTFUL_DATE.fullmatch(text)):
        return None
    if "T" not in text:
        text = f"{(text[:10] + '-01-01')[:10]}T00:00{text[10:]}"
    try:
        moment = datetime.fromisoformat(text)
        # Without a zone it may be meant in the zone that is furthest ahead.
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC) - timedelta(hours=14)
    except (ValueError, OverflowError):
        return None


def lastmod_faults(text: str, now: datetime) -> Iterator[Fault]:
    moment = earliest_moment(text)
    if not moment:
        yield "lastmod-invalid", text
        return
    if int(text[:4]) < _FIRST_YEAR:
        yield "lastmod-doubtful", f'"{text}" is older than the web, so it probably stands for a missing value'
    elif not _SOUND_DATE.fullmatch(text):
        yield "lastmod-doubtful", f'"{text}" is in a form that not every reader accepts'
    if moment > now + timedelta(minutes=5):  # Clocks differ.
        yield "lastmod-in-future", text
