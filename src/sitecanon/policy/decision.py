"""The decision for one URL, and its rendering as tags, headers and JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape

from sitecanon.urls.cells import Row
from sitecanon.urls.encoding import encode_url

INDEXABLE = "index,follow"


@dataclass(frozen=True, slots=True)
class Decision:
    """What a crawler should be told about one URL."""

    url: str
    status: int
    route: str | None = None
    indexable: bool = False
    robots: str | None = None
    """The robots value, such as `noindex,follow`. It is None unless the status is 200."""
    canonical: str | None = None
    redirect: str | None = None
    alternates: Mapping[str, str] = field(default_factory=dict)
    """The URL for each hreflang code."""
    reasons: tuple[str, ...] = ()
    """Each rule that fired, for a person to read."""
    locale: str | None = None
    page: int | None = None
    """The page of a list. It counts from 1, whatever `pages.first` is."""
    in_sitemap: bool = False
    """Whether a build would list this very URL."""
    row: Row | None = field(default=None, repr=False, compare=False)
    matched: bool = False
    """Whether a page route's template fits the URL. A 404 without it is a URL that the rules do not know."""
    _carriers: tuple[str, ...] = field(default=(), repr=False)
    _own_url: str | None = field(default=None, repr=False)
    _steps: int = field(default=1, repr=False)
    """For an old URL, how many redirect rows its chain takes."""
    _dead_end: str | None = field(default=None, repr=False)
    """Why an old URL does not redirect: `loop`, or `dead` for a target that is 404 or 410."""
    _error: Exception | None = field(default=None, repr=False, compare=False)
    """The cause of a 500."""

    def as_dict(self) -> dict[str, object]:
        """Convert the decision to JSON values. The row stays out: it may hold what a visitor must not see."""
        return {
            "url": self.url,
            "status": self.status,
            "route": self.route,
            "indexable": self.indexable,
            "robots": self.robots,
            "canonical": self.canonical,
            "redirect": self.redirect,
            "alternates": dict(self.alternates),
            "reasons": list(self.reasons),
            "locale": self.locale,
            "page": self.page,
            "in_sitemap": self.in_sitemap,
            "matched": self.matched,
        }

    def head_tags(self) -> str:
        """Render the robots, canonical and hreflang tags as escaped HTML for the page's `head`."""
        tags = []
        robots = self._robots
        if robots:
            tags.append(f'<meta name="robots" content="{escape(robots)}" />')
        if self.canonical:
            tags.append(f'<link rel="canonical" href="{escape(self.canonical)}" />')
        for code, url in self._alternates_for("head"):
            tags.append(f'<link rel="alternate" hreflang="{code}" href="{escape(url)}" />')
        return "\n".join(tags)

    def headers(self) -> list[tuple[str, str]]:
        """Render `Location`, `Link` and `X-Robots-Tag`, as far as they apply. Every value is printable ASCII."""
        links = [f'<{encode_url(self.canonical)}>; rel="canonical"'] if self.canonical else []
        for code, url in self._alternates_for("header"):
            links.append(f'<{encode_url(url)}>; rel="alternate"; hreflang="{code}"')
        location = encode_url(self.redirect) if self.redirect else None
        headers = {"Location": location, "Link": ", ".join(links), "X-Robots-Tag": self._robots}
        return [(name, value) for name, value in headers.items() if value]

    @property
    def _robots(self) -> str | None:
        """The robots value, unless it is `index,follow`, which crawlers assume."""
        return None if self.robots == INDEXABLE else self.robots

    def _alternates_for(self, carrier: str) -> list[tuple[str, str]]:
        """List the alternates as pairs of code and URL, if the rules have `carrier` carry them."""
        return list(self.alternates.items()) if carrier in self._carriers else []
