"""Telling a crawler from a visitor."""

import re

# Crawlers by their own names, and by the custom of giving an address after a plus sign. CUBOT makes phones.
# The Next.js client has the same pattern.
_CRAWLER = re.compile(
    r"(?<!cu)bot|crawl|spider|slurp|archiver|\+https?:"
    r"|-google|google-|googleother|preview|lighthouse|whatsapp|^sitecanon",
    re.IGNORECASE,
)


def is_crawler(user_agent: str) -> bool:
    return bool(_CRAWLER.search(user_agent))
