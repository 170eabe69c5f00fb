"""Resolving the references in a page or a header as a browser does."""

import re
from functools import partial
from urllib.parse import quote

from ada_url import join_url

_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_UP_TO_FRAGMENT = re.compile(r"([^?#]*)([^#]*)(.*)", re.DOTALL)
_TRAIL_BYTES = "@[\\]^`{|}"
"""The punctuation that may be the second byte of a character. A browser does not escape it in a query."""
_UTF_8_FOR_URLS = ("utf-8", "utf-16-be", "utf-16-le", "replacement", "x-user-defined")


def absolute(reference: str, base: str) -> str:
    """Resolve `reference` against `base`. A reference that is no URL stays as it is."""
    try:
        return join_url(base, reference)
    except ValueError:
        return reference


def with_encoded_query(reference: str, encoding: str) -> str:
    """Escape a reference's query in the encoding of its page. A path is always UTF-8 (URL Standard, "query state")."""
    if reference.isascii() or encoding in _UTF_8_FOR_URLS:
        return reference
    parts = _UP_TO_FRAGMENT.fullmatch(reference)
    assert parts
    path, query, fragment = parts.groups()
    return path + _NON_ASCII.sub(partial(_escape, encoding, "xmlcharrefreplace"), query) + fragment


def with_escaped_bytes(header: str) -> str:
    """Escape the bytes above ASCII in a header's value just as they were sent, whatever their encoding."""
    return _NON_ASCII.sub(partial(_escape, "utf-8", "surrogateescape"), header)


def _escape(encoding: str, errors: str, text: re.Match[str]) -> str:
    return quote(text[0], safe=_TRAIL_BYTES, encoding=encoding, errors=errors)
