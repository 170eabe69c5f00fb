"""Writing an alternate that comes from a file, and so may hold any character."""

from xml.sax.saxutils import quoteattr


def link_xml(code: str, url: str) -> str:
    """Write an alternate as an `xhtml:link` element."""
    return f'<xhtml:link rel="alternate" hreflang={quoteattr(code)} href={quoteattr(url)}/>'
