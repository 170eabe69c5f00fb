"""Which pages `check` was asked to request."""

from dataclasses import dataclass
from pathlib import Path

from sitecanon.errors import RuleError


@dataclass(frozen=True)
class CrawlOptions:
    live: bool
    crawl: bool
    moved: bool
    sample: int | None
    seed: int
    max_pages: int | None
    map: Path | None
    link_texts: bool
    """Whether a report will show the text of links. Reading it slows a crawl down."""

    def __post_init__(self) -> None:
        if self.sample is not None and not (self.requests_pages and self.sample > 0):
            raise RuleError("A sample is a number of pages to fetch, so it must be above 0 and needs --live.")
        if self.max_pages is not None and not (self.crawl and self.max_pages > 0):
            raise RuleError("--max-pages bounds a crawl, so it must be above 0 and needs --crawl. Or use --sample.")
        if self.map and not self.moved:
            raise RuleError("--map says where old URLs have moved, so it needs --moved.")
        if self.moved and self.crawl:
            raise RuleError("--moved checks the old URLs, and --crawl the new site. Run them as two commands.")

    @property
    def requests_pages(self) -> bool:
        return self.live or self.crawl or self.moved
