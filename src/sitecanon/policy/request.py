"""A requested URL, tidied for matching."""

import re
from dataclasses import dataclass, replace
from urllib.parse import unquote

from sitecanon.urls.encoding import CONTROLS, decode_text, normal_path

# The length that nginx and Apache accept by default.
MAX_REQUEST_LENGTH = 8192

_AUTHORITY = re.compile(
    r"(?:https?://(?:[^/?]*@)?([^/?]*)|//((?:[\w-]+\.)+[a-z][a-z0-9-]+(?::[0-9]+)?)(?=/))", re.IGNORECASE | re.ASCII
)
_SLASHES = re.compile("//+")


class BadRequestError(ValueError):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(slots=True)
class Request:
    host: str
    spelled: str
    """The path with each segment in its normal encoding, but otherwise as it was asked for."""
    path: str
    """What templates match: `spelled` with slashes merged, no trailing slash, and lowered where case is ignored."""
    query: str
    parameters: dict[str, list[str]]
    """Values are still encoded, so that a faulty one matters only to a rule that reads it."""

    @property
    def slash(self) -> bool:
        return self.spelled[-1] == "/"

    def with_other_slash(self) -> "Request":
        """Give the same request with its trailing slash added or taken off. The root keeps its own."""
        spelled = self.spelled.removesuffix("/") if self.slash else f"{self.spelled}/"
        return replace(self, spelled=spelled or "/")

    def values(self, name: str) -> list[str]:
        return [_decoded(value.replace("+", " ")) for value in self.parameters[name]] if name in self.parameters else []

    def is_spelled(self, url: str) -> bool:
        """Whether the path is that of `url`, escapes and trailing slash aside."""
        return self.spelled.rstrip("/") == _normal(url.partition("?")[0], lower=False).rstrip("/")

    def is_exactly(self, url: str) -> bool:
        path, _, query = url.partition("?")
        return query == self.query and (path == self.spelled or _normal(path, lower=False) == self.spelled)


def parse_request(url: str, lower: bool) -> Request:
    if len(url) > MAX_REQUEST_LENGTH:
        raise BadRequestError(414, f"the URL is longer than {MAX_REQUEST_LENGTH:,} characters")
    if CONTROLS.search(url):
        raise BadRequestError(400, "the URL holds a control character, or a byte that is not UTF-8")
    target, host = url.partition("#")[0], ""
    if authority := _AUTHORITY.match(target):
        target, host = target[authority.end() :], authority[1] or authority[2] or ""
    path, _, query = target.partition("?")
    spelled = _normal(path if path.startswith("/") else "/" + path, lower=False)
    path = _normal(spelled, lower=True) if lower else spelled
    parameters: dict[str, list[str]] = {}
    for pair in query.split("&") if query else ():
        name, _, value = pair.partition("=")
        parameters.setdefault(unquote(name), []).append(value)
    return Request(host, spelled, (_SLASHES.sub("/", path) if "//" in path else path).rstrip("/"), query, parameters)


def _normal(path: str, lower: bool) -> str:
    try:
        return normal_path(path, lower)
    except ValueError as error:
        raise BadRequestError(400, f"the URL holds {error}") from None


def _decoded(escaped: str) -> str:
    try:
        return decode_text(escaped)
    except ValueError as error:
        raise BadRequestError(400, f"the URL holds {error}") from None
