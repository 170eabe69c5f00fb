"""Finished URLs, as a list or a media column holds them."""

import re

from ada_url import join_url

from sitecanon.urls.encoding import CONTROLS, tidy_escapes, trim

# sitemaps.org: a location is shorter than 2,048 characters.
MAX_URL_LENGTH = 2047

_WEB_URL = re.compile(r"(https?://)(?:[^/@]*@)?([a-z0-9_.:\[\]-]+)(/[^#]*)(?:#.*)?")
# A bare word, such as the "Total" under a spreadsheet's rows, is not taken for a relative path.
_URL_LIKE = re.compile(r"[^ ]*/|[^ ]+\.\w+\Z")
_BARE_HOST = re.compile(r"www\.[\w.-]+(?:/|\Z)|(?:[\w-]+\.)+[a-z]{2,}/", re.IGNORECASE | re.ASCII)


def absolute_url(text: str, origin: str) -> str | None:
    """Make a URL, or a path on `origin`, absolute: normalised and encoded once, without credentials or fragment.

    Return None where `text` is no http or https URL.
    """
    text = trim(text)
    if not text or CONTROLS.search(text):  # The URL parser would drop a tab without a word.
        return None
    if not _URL_LIKE.match(text):
        return None
    if _BARE_HOST.match(text) or text.lower() == origin.partition("//")[2]:
        text = "//" + text
    try:
        match = _WEB_URL.fullmatch(join_url(origin + "/", text))
    except ValueError:
        return None
    if not match:
        return None
    scheme, host, path_and_query = match.groups()
    return scheme + host + tidy_escapes(path_and_query.removesuffix("?"))
