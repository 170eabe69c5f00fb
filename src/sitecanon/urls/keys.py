"""Keys for other people's URLs: one spelling for all that name the same page, so that they can be compared."""

import re

from ada_url import join_url, normalize_url

from sitecanon.urls.encoding import tidy_escapes

_NEEDED_ESCAPE = r"%(?:[0189A-F][0-9A-F]|2[0-689ABCF]|3[A-F]|40|5[B-E]|60|7[BCDF])"
PLAIN_URL = rf"https?://(?:[a-z0-9-]+\.)*[a-z]+/(?:[-A-Za-z0-9._~!$&'()*+,;=:@/?]|{_NEEDED_ESCAPE})*"
"""A URL that is its own key, with nothing to escape. Python and RE2 read the pattern alike."""

_PLAIN_URL = re.compile(PLAIN_URL)
_HAS_HOST = re.compile(r"https?://[^/\\?#\s]", re.IGNORECASE | re.ASCII)
_USERINFO = re.compile(r"(?:(?<=^http://)|(?<=^https://))[^/]*@")


def url_key(url: str) -> str | None:
    """Normalise a URL as RFC 3986, 6.2.2 describes. None unless it is an absolute http(s) URL."""
    if _PLAIN_URL.fullmatch(url):
        return url
    if not _HAS_HOST.match(url):
        return None
    try:
        normal = normalize_url(url)
    except ValueError:
        return None
    root = root_of(normal)
    # A browser escapes an apostrophe in a query, and leaves brackets and bars alone. Other programs do the opposite.
    return root + tidy_escapes(normal[len(root) :]).replace("%27", "'")


def page_key(url: str) -> str:
    """Give the `url_key` without a fragment or a password, or the text itself where it is no URL."""
    text = url.partition("#")[0]
    key = url_key(text) or valid_text(text)
    return _USERINFO.sub("", key) if "@" in key else key


def valid_text(text: str) -> str:
    """Replace the bytes that are not UTF-8, which a header or a file name may hold."""
    return text.encode(errors="replace").decode()


def resolved(reference: str, base: str) -> str | None:
    """Resolve `reference` to an absolute http(s) URL, with its escapes as written and without userinfo."""
    try:
        url = join_url(base, reference)
    except ValueError:
        return None
    return _USERINFO.sub("", url) if _HAS_HOST.match(url) else None


def root_of(key: str) -> str:
    """Cut a `url_key` down to its origin and the slash that follows."""
    return key[: key.index("/", len("https://")) + 1]


def after_origin(key: str) -> str:
    """Cut a `url_key` down to its path and query."""
    return key[len(root_of(key)) - 1 :]


def folder_of(key: str) -> str:
    """Cut a `url_key` down to the folder that holds it, with its slash."""
    return key.partition("?")[0].rpartition("/")[0] + "/"
