"""Regular entries bypass the XML parser. That must change nothing, whatever the bytes."""

import random
from xml.etree import ElementTree

import pytest

from sitecanon.audit import check_sitemaps
from sitecanon.crawl import sitemap_loader
from sitecanon.formats.sitemap import reader, regular
from tests.audit.writing import NOW, SITE, url, urlset, write

ODD_BYTES = [
    *("&", "&amp;", "&apos;", "&amp;apos;", "&#38;", "&nbsp;", "<", ">", "]]>", '"', "'", "%", " ", "\r", "\n", "\0"),
    *("\x7f", "é", "\uffff", "<!--", "-->", "<![CDATA[", "<?a ", "?>", "</url>", "<url>", "<url/>", ' rel="alternate"'),
    *("</urlset>", "<lastmod>2020-01-01</lastmod>", "<priority>7</priority>", ' xmlns="other"', "<a>"),
]


def regular_entry(chance, name):
    def space():
        return chance.choice(["", "", " ", "\n\t", "\r\n"])

    def link(code):
        attributes = ['rel="alternate"', f'hreflang="{code}"', f'href="{SITE}/{code}/{name}?a&amp;href="']
        return f"<xhtml:link {(space() + ' ').join(chance.sample(attributes, 3))}{space()}/>"

    parts = [
        f"<lastmod>{chance.choice(['2024-05-06', '2024-02-30', '2031-01-01T00:00:00Z', 'it&apos;s'])}</lastmod>",
        *("<changefreq>daily</changefreq>", "<priority>0.5</priority>", *map(link, ("en", "de", "xx"))),
    ]
    start = (
        f"<url>{space()}<loc>{chance.choice([SITE, SITE, ''])}/{chance.choice(['en', 'de'])}/{name}?a&amp;href=</loc>"
    )
    return start + "".join(space() + part for part in chance.sample(parts, chance.randrange(7))) + f"{space()}</url>"


def damaged(chance, text):
    for _ in range(chance.choice([0, 1, 1, 2])):
        boundaries = [n + 1 for n, character in enumerate(text) if character in '>"' and n > 330]
        at = chance.choice([chance.choice(boundaries), chance.randrange(330, len(text))])
        text = text[:at] + chance.choice(ODD_BYTES) + text[at + chance.choice([0, 0, 1]) :]
    return text


def is_well_formed(text):
    try:
        ElementTree.fromstring(text)
    except ElementTree.ParseError:
        return False
    return True


@pytest.mark.parametrize(("seed", "chunk_bytes"), [(1, 400), (2, 1500), (3, 2**21)])
def test_both_paths_give_the_same_report(tmp_path, monkeypatch, seed, chunk_bytes):
    chance = random.Random(seed)
    files = {
        f"sitemap-{n}.xml": damaged(chance, urlset(*(regular_entry(chance, f"{n}-{k // 2}") for k in range(8))))
        for n in range(250)
    }
    write(tmp_path, files)
    monkeypatch.setattr(reader, "CHUNK_BYTES", chunk_bytes)
    blocks, read_regular = [], regular.read_regular
    monkeypatch.setattr(sitemap_loader, "read_regular", lambda *args: blocks.append(args) or read_regular(*args))
    fast = check_sitemaps(tmp_path, now=NOW, max_findings=10**6)
    monkeypatch.setattr(regular, "regular_run", lambda *args: None)
    assert len(blocks) > 50
    assert fast == check_sitemaps(tmp_path, now=NOW, max_findings=10**6)
    malformed = {finding.file for finding in fast.findings if finding.code == "xml-malformed"}
    assert malformed == {str(tmp_path / name) for name, text in files.items() if not is_well_formed(text)}


@pytest.mark.parametrize(("opening", "closing"), [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<old>", "</old>")])
def test_entries_that_are_not_entries(tmp_path, monkeypatch, opening, closing):
    monkeypatch.setattr(reader, "CHUNK_BYTES", 500)
    hidden = [url(f"/{n}") for n in range(200)]
    write(tmp_path, {"sitemap.xml": urlset(url(f"{SITE}/a"), opening, *hidden, closing, url(f"{SITE}/b"))})
    report = check_sitemaps(tmp_path)
    assert (report.urls, report.counts) == (2, {"field-invalid": 1} if opening == "<old>" else {})


def test_an_undeclared_prefix_is_malformed(tmp_path):
    text = urlset(url(f"{SITE}/a"), url(f"{SITE}/b", links={"en": f"{SITE}/b"})).replace("xmlns:xhtml", "xmlns:x")
    assert check_sitemaps(write(tmp_path, {"sitemap.xml": text})).counts == {"xml-malformed": 1}
