"""python writers.py NAME CSV FOLDER: other Python ways to write gzipped sitemaps, each at gzip's fastest level."""

import csv
import gzip
import sys
from datetime import datetime
from functools import partial
from pathlib import Path
from types import SimpleNamespace

ORIGIN = "https://www.example.com"


def rows(file):
    with Path(file).open() as lines:
        next(lines)
        yield from csv.reader(lines)


def xml_sitemap_writer(file, folder):
    import xml_sitemap_writer

    xml_sitemap_writer.gzip = SimpleNamespace(open=lambda *args, **kw: gzip.open(*args, **kw | {"compresslevel": 1}))  # noqa: SIM115
    with xml_sitemap_writer.XMLSitemap(folder, ORIGIN) as sitemap:
        for url, lastmod in rows(file):
            sitemap.add_url(url.removeprefix(ORIGIN), lastmod)


def django(file, folder):
    """Its Sitemap class and template, over a list in memory, with no ORM and no request."""
    import django
    from django.conf import settings
    from django.contrib.sitemaps import Sitemap
    from django.template.loader import get_template

    templates = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
    settings.configure(INSTALLED_APPS=["django.contrib.sitemaps"], TEMPLATES=templates, USE_I18N=False)
    django.setup()
    everything = list(rows(file))

    class Pages(Sitemap):
        def items(self):
            return everything

        def location(self, row):
            return row[0].removeprefix(ORIGIN)

        def lastmod(self, row):
            return datetime.fromisoformat(row[1])

    pages, template = Pages(), get_template("sitemap.xml")
    for number in pages.paginator.page_range:
        urls = pages.get_urls(number, SimpleNamespace(domain=ORIGIN.removeprefix("https://")), "https")
        Path(folder, f"{number}.xml.gz").write_bytes(gzip.compress(template.render({"urlset": urls}).encode(), 1))


def floor(finished, folder):
    """Compress and write finished XML files, on every core."""
    from concurrent.futures import ThreadPoolExecutor

    from isal import isal_zlib

    def pack(file):
        Path(folder, f"{file.name}.gz").write_bytes(compress(file.read_bytes()))

    compress = partial(isal_zlib.compress, level=1, wbits=31)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(pack, Path(finished).glob("*.xml")))


if __name__ == "__main__":
    {"xml-sitemap-writer": xml_sitemap_writer, "django": django, "floor": floor}[sys.argv[1]](*sys.argv[2:])
