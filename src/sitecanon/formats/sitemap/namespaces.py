"""The XML namespaces of a sitemap and its extensions."""

from functools import lru_cache

NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
EXTENSIONS = {
    "xhtml": "http://www.w3.org/1999/xhtml",
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
}


@lru_cache(maxsize=256)
def extension_of(namespace: str) -> str | None:
    """Find the usual prefix of the extension that `namespace` names, even with a wrong scheme or version."""
    for prefix, known in EXTENSIONS.items():
        if known.removeprefix("http://www.").rstrip("/.0123456789") in namespace.lower():
            return prefix
    return None
