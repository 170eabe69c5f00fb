"""Whole URLs that a source holds: the `url` column type, and redirect targets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice
from urllib.parse import quote, unquote, unquote_to_bytes

from ada_url import URL

from sitecanon.urls.columns import ColumnType
from sitecanon.urls.encoding import (
    CONTROLS,
    DELIMITERS,
    MARKS,
    decode_non_ascii,
    encode_url,
    lower_escapes,
    normal_path,
    tidy_escapes,
    trim,
)
from sitecanon.urls.listed import absolute_url
from sitecanon.urls.origin import host_of

MAX_PARAMETER_SETS = 255
"""A request is looked up by this many sets of its parameters, the smallest first. That is every set of eight."""

_PLAIN = re.compile(r"(?:/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*/?")
_ABSOLUTE = re.compile(r"(?:https?:)?//", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://|(?:javascript|data|mailto|tel):", re.IGNORECASE)
_NO_ORIGIN = "https://invalid"


@dataclass(frozen=True)
class StoredUrl(ColumnType):
    """A path with its query. Its keys hold its parameters in their stored order, and sorted."""

    origin: str = ""
    """The origin on whose host an absolute URL must be, to be usable."""
    base: str = ""
    """The folder within which a path must be, to be usable."""

    @property
    def regex(self) -> str:
        return ".*"

    @property
    def segments(self) -> tuple[int, int | None]:
        return 0, None

    def build(self, text: str, column: str) -> str | None:
        url = self._normalised(trim(text))
        return url if url and f"{url.partition('?')[0]}/".startswith(f"{self.base}/") else None

    def keys(self, text: str, column: str) -> tuple[str, ...]:
        url = self.build(text, column)
        if not url:
            return ()
        path, _, query = url.partition("?")
        return tuple(_stored_and_sorted_keys(normal_path(path), query_pairs(query)))

    def spellings(self, key: str) -> tuple[str, ...]:
        """List the usual stored forms of `key`: encoded or not, without its leading slash, and with the origin."""
        forms = [key]
        if "%" in key:
            readable = quote(unquote(key), safe=f"/?{MARKS}{DELIMITERS}")
            written = dict.fromkeys((readable, lower_escapes(readable), unquote(key)))
            forms += [form for form in written if form != key and key in self.keys(form, "")]
        relative = [form[1:] for form in forms if form[1:] and form[1] != "/" and ":" not in form]
        absolute = [self.origin + form for form in forms] if self.origin else []
        return (*forms, *relative, *absolute)

    def _normalised(self, text: str) -> str | None:
        """Reduce a stored URL to its path and query, in one spelling. Return None where it is not one of this host."""
        if not text or (_OTHER_SCHEME.match(text) and not _ABSOLUTE.match(text)):
            return None
        host = self.origin.partition("//")[2]
        if host and f"{text.lower()}/".startswith(f"{host}/"):
            text = "//" + text
        if not _ABSOLUTE.match(text):
            text = "/" + text.removeprefix("/")
        if _PLAIN.fullmatch(text):
            return text.lower() if self.lower else text
        url = absolute_url(text, _NO_ORIGIN)
        if not url or host_of(url) != host_of(self.origin if _ABSOLUTE.match(text) else _NO_ORIGIN):
            return None
        path_start = url.index("/", len("https://"))
        path, mark, query = url[path_start:].partition("?")
        try:
            normal_path(path)
        except ValueError:  # No request can name it.
            return None
        if self.lower:
            path = tidy_escapes(decode_non_ascii(path).lower())
        return None if path.startswith("//") else path + mark + query


def query_pairs(query: str) -> list[str]:
    """List each distinct parameter of a query as `name=value`, in one spelling."""
    return list(dict.fromkeys(query_pair(pair) for pair in query.split("&") if pair))


def query_pair(pair: str) -> str:
    """Normalise the encoding of one `name=value`. An empty value loses its `=`."""
    name, _, value = pair.replace("+", " ").partition("=")
    name = quote(unquote_to_bytes(name), safe=MARKS)
    value = quote(unquote_to_bytes(value), safe=MARKS)
    return f"{name}={value}" if value else name


def parameter_keys(path: str, pairs: Sequence[str]) -> list[str]:
    """List the keys of the stored URLs that have `path` and some of `pairs`."""
    subsets = chain.from_iterable(combinations(pairs, size) for size in range(1, len(pairs)))
    # Tracking parameters are added at the end, so the stored ones are most often a leading run.
    leading = (pairs[:size] for size in (len(pairs), *range(1, min(len(pairs), 16))))
    chosen = chain(leading, islice(subsets, MAX_PARAMETER_SETS))
    return list(dict.fromkeys(key for subset in chosen if subset for key in _stored_and_sorted_keys(path, subset)))


def _stored_and_sorted_keys(path: str, pairs: Sequence[str]) -> Iterator[str]:
    yield f"{path}?{'&'.join(pairs)}" if pairs else path
    in_order = sorted(pairs)
    if in_order != list(pairs):
        yield f"{path}?{'&'.join(in_order)}"


def redirect_target(text: str) -> str | None:
    """Encode a stored redirect target, which is a path or an absolute URL. Return None where it is neither."""
    text = trim(text)
    if not text or CONTROLS.search(text):
        return None
    if re.match(r"www\.[\w-]+\.[\w.-]+(?:/|\Z)", text, re.IGNORECASE):
        text = "https://" + text
    if not _ABSOLUTE.match(text):
        return None if _OTHER_SCHEME.match(text) else encode_url("/" + text.removeprefix("/"))
    try:
        url = URL(f"https:{text}" if text.startswith("//") else text)
    except ValueError:
        return None
    return url.origin + encode_url(re.sub(r"\A[^/]*/+[^/?#]*", "", text))
