"""A server's response, and the headers that take parsing."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from ada_url import join_url
from multidict import CIMultiDictProxy

# RFC 8288, section 3. aiohttp's own reader splits at a comma inside quotes.
_PARAMETER = re.compile(r';\s*([^\s=;,]+)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|([^;,]*)))?\s*')
_LINK = re.compile(rf"<([^<>]*)>\s*((?:{_PARAMETER.pattern})*)")
_CHARSET = re.compile(r';\s*charset="?([-\w]+)', re.IGNORECASE)


@dataclass(frozen=True)
class Response:
    url: str
    """The URL that gave this response, after any redirects that were followed. It is never on the `via` host."""
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes

    def __repr__(self) -> str:
        return f"<Response {self.status}>"

    def absolute(self, reference: str) -> str:
        """Resolve `reference` against this response's URL. Text that is no URL is given back as it is."""
        try:
            return join_url(self.url, reference)
        except ValueError:
            return reference

    @property
    def redirect(self) -> str | None:
        """Where a redirect leads."""
        if self.status in (301, 302, 303, 307, 308) and "Location" in self.headers:
            return self.absolute(self.headers["Location"])
        return None

    @property
    def charset(self) -> str | None:
        found = _CHARSET.search(self.headers.get("Content-Type", ""))
        return found[1] if found else None

    def links(self, relation: str) -> list[tuple[str, dict[str, str]]]:
        """Give the absolute target and the parameters of each `Link` header entry with that `rel`."""
        return [(self.absolute(target), parameters) for target, parameters in self.written_links(relation)]

    def written_links(self, relation: str) -> list[tuple[str, dict[str, str]]]:
        """Give the same as `links`, but with the targets as they are written."""
        found = []
        for link in _LINK.finditer(", ".join(self.headers.getall("Link", ()))):
            pairs = reversed(_PARAMETER.findall(link[2]))  # The first of a repeated parameter counts.
            parameters = {name.lower(): quoted or bare.strip() for name, quoted, bare in pairs}
            if relation in parameters.get("rel", "").lower().split():
                found.append((link[1], parameters))
        return found

    @property
    def retry_after(self) -> float | None:
        """The seconds that `Retry-After` asks for, whether it gives a number or a date."""
        value = self.headers.get("Retry-After", "").strip()
        if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", value):  # Shopify writes "2.0".
            return float(value)
        try:
            moment = parsedate_to_datetime(value)
        except ValueError:
            return None
        return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
