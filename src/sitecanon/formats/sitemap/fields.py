"""Where each XML format keeps an entry's URL, date and alternates."""

from datetime import UTC
from email.utils import parsedate_to_datetime

from sitecanon.formats.sitemap.records import XML_SPACE, Element, Entry

CHANGEFREQ = "always|hourly|daily|weekly|monthly|yearly|never"
PRIORITY = r"0(?:\.[0-9]*)?|\.[0-9]+|1(?:\.0*)?"


def entry_of(element: Element, line: int) -> Entry:
    """Read a sitemap's `url` or `sitemap`, an RSS `item` or an Atom `entry`."""
    if element.name == "item":
        loc = element.find_text("link")
        lastmod = _from_rfc_822(element.find_text("pubDate"))
    elif element.name == "entry":
        links = (link.attributes for link in element.find_all("link"))
        loc = next((link.get("href") for link in links if link.get("rel") in (None, "alternate")), None)
        lastmod = element.find_text("updated") or element.find_text("modified")
    else:
        loc = element.find_text("loc")
        lastmod = element.find_text("lastmod")
    return Entry(line, loc or "", lastmod, () if element.name == "sitemap" else _alternates(element), element)


def _from_rfc_822(text: str | None) -> str | None:
    try:
        moment = parsedate_to_datetime(text or "")
    except (ValueError, OverflowError):
        return text
    return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()


def _alternates(element: Element) -> tuple[tuple[str, str], ...]:
    links = (link.attributes for link in element.find_all("xhtml:link"))
    return tuple(
        (link["hreflang"], link.get("href", "").strip(XML_SPACE))
        for link in links
        if "hreflang" in link and link.get("rel") == "alternate"
    )
