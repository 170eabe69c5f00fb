"""Which requests carry the user's headers and passwords. Each goes only to the origin that it was given for."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from urllib.parse import unquote_to_bytes

from ada_url import URL

from sitecanon.errors import RuleError

_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Credentials:
    """The user's headers, by origin. Every one is treated as a secret, whatever its name."""

    def __init__(self) -> None:
        self._by_origin: dict[str, dict[str, str]] = {}

    def add_headers(self, headers: Mapping[str, str], recipients: Iterable[URL]) -> None:
        """Keep headers for the origins of `recipients`. Raises RuleError for one that cannot be sent."""
        for name, value in headers.items():
            if not _HEADER_NAME.fullmatch(name) or _CONTROL.search(value):
                raise RuleError(
                    "A request header has a bad name, or a line break in its value. Write it as Name: value."
                )
        if not headers:
            return
        for url in recipients:
            held = self._by_origin.setdefault(url.origin, {})
            held.update({name.title(): value for name, value in headers.items()})

    def add_password(self, url: URL) -> None:
        """Keep the password in `url`, if it has one, as Basic authentication (RFC 7617) for its origin."""
        if url.username or url.password:
            login = unquote_to_bytes(f"{url.username}:{url.password}")
            self.add_headers({"Authorization": f"Basic {b64encode(login).decode()}"}, [url])

    def headers_for(self, url: URL) -> dict[str, str]:
        """Give the headers of the URL's origin. What was given for plain HTTP also goes to that host over HTTPS."""
        if not self._by_origin:
            return {}
        return self._by_origin.get(f"http://{url.host}", {}) | self._by_origin.get(url.origin, {})
