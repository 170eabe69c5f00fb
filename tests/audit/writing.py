"""Sitemaps written by hand, sound or faulty."""

import gzip
import io
import re
from base64 import b64decode
from datetime import UTC, datetime

import pyarrow.parquet as pq

from sitecanon.audit import check_sitemaps

SITE = "https://www.example.com"
NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)
NAMESPACES = (
    'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xhtml="http://www.w3.org/1999/xhtml"'
    ' xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"'
    ' xmlns:video="http://www.google.com/schemas/sitemap-video/1.1"'
    ' xmlns:news="http://www.google.com/schemas/sitemap-news/0.9"'
)


def url(loc, extra="", links=()):
    """`links` maps codes to URLs, or is a list of such pairs."""
    pairs = links.items() if isinstance(links, dict) else links
    alternates = "".join(f'<xhtml:link rel="alternate" hreflang="{code}" href="{href}"/>' for code, href in pairs)
    return f"<url><loc>{loc}</loc>{extra}{alternates}</url>"


def urlset(*entries):
    """The first entry is on line 3."""
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', f"<urlset {NAMESPACES}>", *entries, "</urlset>\n"])


def index(*locs):
    entries = (f"<sitemap><loc>{loc}</loc></sitemap>" for loc in locs)
    return "\n".join(['<?xml version="1.0"?>', f"<sitemapindex {NAMESPACES}>", *entries, "</sitemapindex>\n"])


def alternates(links):
    return "".join(f'<link rel="alternate" hreflang="{code}" href="{href}">' for code, href in links.items())


def html_page(head="", body="Text", status=200, title="T", **headers):
    """An answer for `serving`. In a header's name, `_` stands for `-`."""
    headers = {"Content-Type": "text/html"} | {name.replace("_", "-"): value for name, value in headers.items()}
    return status, headers, f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def checked(folder, content, **options):
    """The report on one file."""
    return check_sitemaps(write(folder, {"sitemap.xml": content}) / "sitemap.xml", now=NOW, **options)


def all_text(report, page):
    """All that a report and its HTML `page` hold, with their packed tables unpacked."""
    html = page.read_text()
    tables = [gzip.decompress(b64decode(packed)).decode() for packed in re.findall(r'id="table-\w+">([^<]*)', html)]
    packed = filter(None, (report.snapshot.findings, report.snapshot.pages))
    snapshot = [pq.read_table(io.BytesIO(b64decode(each))).to_pylist() for each in packed]
    assert tables
    return repr((report, report.as_dict(), report.markdown(), html, tables, snapshot))
