"""A server's response, and the headers that take parsing."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from multidict import CIMultiDictProxy

from sitecanon.urls.references import absolute, with_escaped_bytes

# RFC 8288, section 3. aiohttp's own reader splits at a comma inside quotes.
_PARAMETER = re.compile(r';\s*([^\s=;,]+)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|([^;,]*)))?\s*')
_LINK = re.compile(rf"<([^<>]*)>\s*((?:{_PARAMETER.pattern})*)")
_CHALLENGE_HEADERS = {"cf-mitigated": "Cloudflare", "x-vercel-mitigated": "Vercel", "x-amzn-waf-action": "AWS WAF"}
_CLOUDFLARE_TITLE = re.compile(rb"<title>(Just a moment\.\.\.|Attention Required! \| Cloudflare)</title>")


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
        """Resolve a reference in a header against this response's URL. Text that is no URL stays as it is."""
        return absolute(with_escaped_bytes(reference), self.url)

    @property
    def redirect(self) -> str | None:
        """Where a redirect leads."""
        if self.status in (301, 302, 303, 307, 308) and "Location" in self.headers:
            return self.absolute(self.headers["Location"])
        return None

    @property
    def content_type(self) -> str:
        return self.headers.get("Content-Type", "")

    @property
    def firewall(self) -> str | None:
        """The name of the firewall that sent its own challenge or refusal in place of the site's response."""
        if self.status == 200:
            return None
        if self.headers.get("Server") == "cloudflare" and _CLOUDFLARE_TITLE.search(self.body, 0, 4096):
            return "Cloudflare"
        return next((name for header, name in _CHALLENGE_HEADERS.items() if header in self.headers), None)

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
