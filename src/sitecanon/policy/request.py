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
    """Each parameter's values, still encoded, so that a faulty one matters only to a rule that reads it."""

    @property
    def slash(self) -> bool:
        return self.spelled[-1] == "/"

    def with_other_slash(self) -> "Request":
        """Give the same request with its trailing slash added or taken off. The root keeps its own."""
        spelled = self.spelled.removesuffix("/") if self.slash else f"{self.spelled}/"
        return replace(self, spelled=spelled or "/")

    def values(self, name: str) -> list[str]:
        """Decode the values of one parameter. Raises BadRequestError for a faulty escape."""
        if name not in self.parameters:
            return []
        return [_decode_value(value.replace("+", " ")) for value in self.parameters[name]]

    def is_spelled(self, url: str) -> bool:
        """Tell whether the request's path is that of `url`, escapes and trailing slash aside."""
        return self.spelled.rstrip("/") == _normal_path(url.partition("?")[0], lower=False).rstrip("/")

    def is_exactly(self, url: str) -> bool:
        """Tell whether the request has the path and the query of `url`, the path's escapes aside."""
        path, _, query = url.partition("?")
        return query == self.query and (path == self.spelled or _normal_path(path, lower=False) == self.spelled)


def parse_request(url: str, lower: bool) -> Request:
    """Split and tidy a requested URL or path. Raises BadRequestError with the status 400 or 414."""
    if len(url) > MAX_REQUEST_LENGTH:
        raise BadRequestError(414, f"the URL is longer than {MAX_REQUEST_LENGTH:,} characters")
    if CONTROLS.search(url):
        raise BadRequestError(400, "the URL holds a control character, or a byte that is not UTF-8")
    target = url.partition("#")[0]
    host = ""
    authority = _AUTHORITY.match(target)
    if authority:
        target = target[authority.end() :]
        host = authority[1] or authority[2] or ""
    path, _, query = target.partition("?")
    spelled = _normal_path(path if path.startswith("/") else "/" + path, lower=False)
    path = _normal_path(spelled, lower=True) if lower else spelled
    if "//" in path:
        path = _SLASHES.sub("/", path)
    parameters: dict[str, list[str]] = {}
    if query:
        for pair in query.split("&"):
            name, _, value = pair.partition("=")
            parameters.setdefault(unquote(name), []).append(value)
    return Request(host, spelled, path.rstrip("/"), query, parameters)


def _normal_path(path: str, lower: bool) -> str:
    try:
        return normal_path(path, lower)
    except ValueError as error:
        raise BadRequestError(400, f"the URL holds {error}") from None


def _decode_value(escaped: str) -> str:
    try:
        return decode_text(escaped)
    except ValueError as error:
        raise BadRequestError(400, f"the URL holds {error}") from None
