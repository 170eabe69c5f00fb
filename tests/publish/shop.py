"""A small site whose rows and clock a test sets, and a crawler's reading of what it published."""

import gzip
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest

import sitecanon
from sitecanon.publish.result import NotPublishedError
from tests import running

ORIGIN = "https://www.example.com"
STABLE, HASHED = "/sitemap-{section}-{n}.xml", "/sitemaps/{section}-{n}-{hash}.xml"
START = datetime(2026, 6, 1, tzinfo=UTC)
GERMAN, FRENCH = "https://de.example.com", "https://example.fr"
THREE_HOSTS = f"""
[locales]
list = ["en", {{ code = "de", origin = "{GERMAN}" }}, {{ code = "fr", origin = "{FRENCH}" }}]
[robots]
disallow = ["/cart"]
"""

RULES = """
version = 1
site = {{ origin = "{origin}", trailing_slash = "never" }}
sitemap = {{ index = "{index}", files = "{files}", max_urls = {max_urls} }}
columns.id = "id"
sources.items.file = "items.csv"

[routes.item]
paths = ["{path}"]
source = "items"
section = "{section}"
lastmod = "updated"

{more}
"""


class Shop:
    def __init__(self, folder):
        self.folder, self.rules, self.out = folder, folder / "site.toml", folder / "out"
        self.now = START
        self._settings = {"origin": ORIGIN, "index": "/sitemap.xml", "files": STABLE, "max_urls": 40}
        self.configure(path="/item/{id}", section="items", more="")
        self.stock(range(1, 101))

    @property
    def public(self):
        return self.out / "public"

    def configure(self, **settings):
        self._settings |= settings
        self.rules.write_text(RULES.format(**self._settings))

    def stock(self, ids, updated=()):
        rows = (f"{id},2026-01-0{2 if id in updated else 1}\n" for id in ids)
        (self.folder / "items.csv").write_text("id,updated\n" + "".join(rows))

    def wait(self, **time):
        self.now += timedelta(**time)

    def site(self):
        return sitecanon.load(self.rules, clock=lambda: self.now)

    def build(self, ids=None, **options):
        if ids is not None:
            self.stock(ids)
        self.wait(minutes=1)
        return self.site().build(out=str(self.out), **options)

    def refused(self, ids=None, **options):
        with pytest.raises(NotPublishedError) as refusal:
            self.build(ids, **options)
        assert str(refusal.value) == refusal.value.result.error
        return refusal.value.result

    def releases(self):
        return self.site().releases(str(self.out))

    def run(self, command, *args, **options):
        return running.sitecanon(command, self.rules, "--out", self.out, *args, **options)

    def read(self, path):
        return (self.public / path.lstrip("/")).read_bytes()

    def stored(self, key):
        return (self.out / key).read_bytes()

    def listed(self):
        return crawl(self.read, self._settings["index"])


def urls(ids, origin=ORIGIN):
    return sorted(f"{origin}/item/{id}" for id in ids)


def locs(xml):
    root = ElementTree.fromstring(gzip.decompress(xml) if xml.startswith(b"\x1f\x8b") else xml)
    return [loc.text for loc in root.iterfind("*/{*}loc")]


def shard_paths(index):
    return [urlsplit(url).path for url in locs(index)]


def crawl(read, index="/sitemap.xml"):
    """Every URL that the index leads to. A missing or partial file raises."""
    return sorted(url for path in shard_paths(read(index)) for url in locs(read(path)))


def files(folder):
    return {f"/{file.relative_to(folder)}": file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def on_every_host(read, origins=(ORIGIN, GERMAN, FRENCH)):
    """Each host's listed paths. `read` takes a key such as `hosts/example.fr/sitemap.xml`."""
    roots = {origin: f"hosts/{urlsplit(origin).hostname}" for origin in origins}
    listed = {origin: crawl(lambda path, root=root: read(root + path)) for origin, root in roots.items()}
    assert all(url.startswith(origin) for origin in origins for url in listed[origin])
    return [[url.removeprefix(origin) for url in listed[origin]] for origin in origins]
