"""Sites for tests to work on, and a reader of published sitemaps that shares no code with the writer."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from tests.running import ROOT

EXAMPLES = ROOT / "examples"
ORIGIN = "https://www.example.com"
SITEMAP = "{http://www.sitemaps.org/schemas/sitemap/0.9}"
LINK = "{http://www.w3.org/1999/xhtml}link"


def example(name, folder):
    """Copy an example into `folder`, with its database, and give the rule file."""
    ignored = shutil.ignore_patterns("demo.db", "sitemaps", "web")
    shutil.copytree(EXAMPLES / name, folder, dirs_exist_ok=True, ignore=ignored)
    if (folder / "schema.sql").exists():
        run_sql(folder / "demo.db", (folder / "schema.sql").read_text() + (folder / "data.sql").read_text())
    return folder / "site.toml"


def expected(name, file):
    """The lines of an example's `sitemap.jsonl` or `decisions.jsonl`."""
    return [json.loads(line) for line in (EXAMPLES / name / file).read_text().splitlines()]


def run_sql(database, script):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(f"BEGIN; {script}; COMMIT")


def write_rules(folder, text, site=""):
    """A rule file for ORIGIN. `site` holds further keys of `[site]`."""
    path = Path(folder) / "site.toml"
    origin = "" if "origin =" in site else f'origin = "{ORIGIN}"'
    path.write_text(f"version = 1\n[site]\n{origin}\n{site}\n{text}")
    return path


def shards(out, only=None):
    """The XML of each file that the live index names, by its path."""
    public = Path(out) / "public"
    paths = [urlsplit(loc.text).path for loc in ElementTree.parse(public / "sitemap.xml").iter(f"{SITEMAP}loc")]
    return {path: _document(public, path) for path in paths if only in (None, path)}


def every_shard(out):
    """The XML of the files that every host's index names, apart from those of `sitemap.include`, which have no date."""
    for root in sorted(Path(out, "hosts").iterdir()):
        for index in root.rglob("sitemap.xml"):
            own = (entry for entry in ElementTree.parse(index).getroot() if entry.find(f"{SITEMAP}lastmod") is not None)
            yield from (_document(root, urlsplit(entry.findtext(f"{SITEMAP}loc")).path) for entry in own)


def _document(root, path):
    data = (root / unquote(path).lstrip("/")).read_bytes()
    return gzip.decompress(data) if path.endswith(".gz") else data


def entries(out):
    """Each listed URL's `lastmod` and `alternates`. No URL, and no code within an entry, may stand twice."""
    found = {}
    for document in every_shard(out):
        for url in ElementTree.fromstring(document):
            location, links = url.findtext(f"{SITEMAP}loc"), url.findall(LINK)
            alternates = {link.get("hreflang"): link.get("href") for link in links}
            assert location not in found and len(alternates) == len(links), location
            found[location] = {"lastmod": url.findtext(f"{SITEMAP}lastmod"), "alternates": alternates}
    return found


def paths(out):
    return {location.removeprefix(ORIGIN) for location in entries(out)}


def live_files(out):
    public = Path(out) / "public"
    return {str(file.relative_to(public)): file.read_bytes() for file in public.rglob("*") if file.is_file()}


def assert_lists_the_example(name, out):
    found, wanted = entries(out), expected(name, "sitemap.jsonl")
    assert set(found) == {line["loc"] for line in wanted}
    for line in wanted:
        entry = found[line["loc"]]
        assert entry["alternates"] == line.get("alternates", {}), line
        assert _instant(entry["lastmod"]) == _instant(line.get("lastmod")), line


def _instant(text):
    return text and datetime.fromisoformat(text)
