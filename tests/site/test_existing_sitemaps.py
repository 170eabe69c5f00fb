"""A sitemap, or a local index, as the list of URLs."""

import gzip
from xml.etree import ElementTree

import pytest

import sitecanon
from tests import running
from tests.audit.writing import index, url, urlset, write
from tests.sites import ORIGIN, SITEMAP, entries, every_shard, paths

OPENING = """<?xml version="1.0" encoding="UTF-8"?><?xml-stylesheet href="a.xsl"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:h="http://www.w3.org/1999/xhtml"
 xmlns:i="http://www.google.com/schemas/sitemap-image/1.1" xmlns:v="http://www.google.com/schemas/sitemap-video/1.1">"""
IMAGE = "<i:image><i:loc>https://cdn.example.com/a.jpg?w=1&amp;h=2</i:loc></i:image>"
RICH = f"""{OPENING}
<url><loc>{ORIGIN}/a?x=1&amp;y=2</loc><lastmod>2025-03-04T05:06:07Z</lastmod><priority>0.8</priority>{IMAGE}
  <v:video><v:thumbnail_loc>{ORIGIN}/t.jpg</v:thumbnail_loc><v:title><![CDATA[<Tea> & "cake"]]></v:title>
    <v:description>茶</v:description><v:player_loc allow_embed="yes">{ORIGIN}/player</v:player_loc></v:video>
  <h:link rel="alternate" hreflang="en" href="{ORIGIN}/a?x=1&amp;y=2"/>
  <h:link rel="alternate" hreflang="de" href="https://example.de/a"/></url>
<url><loc>{ORIGIN}/b</loc><lastmod>2025-03-04</lastmod></url></urlset>"""


def content(*documents):
    found = (entry for document in documents for entry in ElementTree.fromstring(document).iter(f"{SITEMAP}url"))
    return sorted([(e.tag, (e.text or "").strip(), sorted(e.items())) for e in entry.iter()] for entry in found)


@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: gzip.compress(text.encode()), lambda text: f"\ufeff\r\n  {text}".encode()],
    ids=["plain", "gzip", "blank line"],
)
def test_the_entries_come_out_the_same(tmp_path, out, saved):
    (tmp_path / "old").write_bytes(saved(RICH))
    assert not sitecanon.build_urls(tmp_path / "old", origin=ORIGIN, out=out).warnings
    assert content(*every_shard(out)) == content(RICH)


def test_an_index_joins_the_files_that_list_one_page(tmp_path, out):
    images = f"{OPENING}<url><loc>{ORIGIN}/a</loc>{IMAGE}<mobile/></url></urlset>"
    pages = urlset(f"<url><loc>{ORIGIN}/a</loc><lastmod>2025-03-04</lastmod></url>", url("https://example.org/"))
    children = {"pages.xml": pages, "media/images.xml": images}
    write(tmp_path, {"index.xml": index(*(f"{ORIGIN}/{name}" for name in [*children, "index.xml"])), **children})
    result = sitecanon.build_urls(tmp_path / "index.xml", origin=ORIGIN, out=out)
    assert (result.excluded, "<mobile>" in str(result.warnings)) == ({"other_host": 1}, True)
    assert entries(out)[f"{ORIGIN}/a"]["lastmod"] == "2025-03-04"
    assert b"a.jpg" in next(every_shard(out))


def test_a_sitemap_on_standard_input(out):
    running.sitecanon("build", "-", "--origin", ORIGIN, "--out", out, stdin=RICH)
    assert paths(out) == {"/a?x=1&y=2", "/b"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (RICH[:-20], "damaged"),
        (RICH.replace("&amp;", "&"), "line 4"),
        (index(f"{ORIGIN}/absent.xml"), "absent.xml"),
        ("<rss/>", "<rss>"),
    ],
    ids=["cut off", "bare ampersand", "missing child", "feed"],
)
def test_a_part_of_a_sitemap_is_never_published(tmp_path, out, text, cause):
    write(tmp_path, {"old.xml": text})
    done = running.sitecanon("build", tmp_path / "old.xml", "--origin", ORIGIN, "--out", out)
    assert (done.returncode, cause in done.stderr, (out / "public").exists()) == (3, True, False), done.stderr


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        lambda text: text.replace("<urlset", "<!DOCTYPE urlset>\n<urlset").encode(),
        lambda text: text.replace("<url>", '<url xmlns="">').encode(),
        lambda text: text.replace("http://www.sitemaps.org", "https://www.sitemaps.org").encode(),
        lambda text: text.replace("<url>", "<part><url>", 1).replace("</url>", "</url></part>", 1).encode(),
    ],
    ids=["Latin-1", "DOCTYPE", "no namespace", "wrong namespace", "nested"],
)
def test_a_sitemap_that_a_crawler_would_refuse_still_gives_its_urls(tmp_path, out, saved):
    write(tmp_path, {"old.xml": saved(urlset(url(f"{ORIGIN}/über"), url(f"{ORIGIN}/b")))})
    sitecanon.build_urls(tmp_path / "old.xml", origin=ORIGIN, out=out)
    assert paths(out) == {"/%C3%BCber", "/b"}
