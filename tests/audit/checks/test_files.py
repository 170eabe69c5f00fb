"""Formats, damage and limits, one file at a time."""

import gzip
import re

import pytest

from sitecanon.audit.checks import CHECKS
from sitecanon.formats.sitemap import limits
from tests.audit.writing import NAMESPACES, SITE, checked, url, urlset
from tests.net.serving import serving

TWO = urlset(url(f"{SITE}/a"), url(f"{SITE}/b"))
RSS = f"""<rss version="2.0"><channel><title>T</title><link>{SITE}/</link><image><url>{SITE}/i.png</url></image>
<item><link>{SITE}/a</link><pubDate>Tue, 03 Mar 2026 09:00:00 +0800</pubDate></item>
<item><link>{SITE}/b</link></item></channel></rss>"""
ATOM = f"""<feed xmlns="%s"><link href="{SITE}/"/>
<entry><link rel="edit" href="/edit"/><link href="{SITE}/a"/><updated>2026-03-03T09:00:00Z</updated></entry>
<entry><link rel="alternate" href="{SITE}/b"/></entry></feed>"""


@pytest.mark.parametrize(
    "content",
    [
        TWO,
        "\ufeff" + TWO.replace("\n", "\r\n"),
        gzip.compress(TWO.encode()),
        gzip.compress(TWO[:400].encode()) + gzip.compress(TWO[400:].encode()),
        TWO.replace("<urlset", '<?xml-stylesheet href="a.xsl"?><!-- <html> -->\n<urlset'),
        TWO.replace("<loc>", "<loc>\n <![CDATA[").replace("</loc>", "]]> </loc>"),
        re.sub("<(/?)(?=[ul])", r"<\1s:", TWO).replace("xmlns=", "xmlns:s="),
        RSS.replace("<rss ", '<rss xmlns:image="http://purl.org/rss/1.0/modules/image/" '),
        f'url,title\r\n{SITE}/a,"One, and\r\nmore"\r\n,\r\n"{SITE}/b",Two',
        f"Export of May\n\nImage;Address;Clicks\n{SITE}/i.png;{SITE}/a;1,5\n{SITE}/i.png;{SITE}/b;2\n",
        f"\ufeffClicks\tTop pages\n1\t{SITE}/a\n2\t{SITE}/b\n",
        f"URL\n{SITE}/a,b\n{SITE}/a,c\n",
        ATOM % "http://www.w3.org/2005/Atom",
        ATOM % "http://purl.org/atom/ns#",
        f"\ufeff{SITE}/a\r\n\r\n  {SITE}/b",
        f"{SITE}/a\r{SITE}/b\r",
        gzip.compress(f"{SITE}/a\n{SITE}/b\n".encode()),
    ],
    ids=lambda content: "",
)
def test_every_format_is_read_by_its_content(tmp_path, content):
    report = checked(tmp_path, content)
    assert (report.files, report.urls, report.counts) == (1, 2, {})


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        (urlset(url(f"{SITE}/a"), url(f"{SITE}/?a=1&b=2")), "xml-malformed", 4),
        ("\n" + TWO, "xml-malformed", 2),
        (TWO + "<p>Cached by a plug-in</p>", "xml-malformed", 6),
        (urlset(url(f"{SITE}/é")).encode("latin-1"), "xml-malformed", 3),
        (urlset(url(f"{SITE}/a", "<a>" * 100_000)), "xml-malformed", 3),
        (urlset(url(f"{SITE}/a", "<a/>" * 100_001)), "file-too-large", 3),
        ("<!doctype html><title>Not found</title>", "not-a-sitemap", None),
        ('<?xml version="1.0"?>\n<Error>AccessDenied</Error>', "not-a-sitemap", 2),
        ('{"error": "not found"}', "not-a-sitemap", None),
        (bytes(range(128, 256)), "not-a-sitemap", None),
        (TWO.replace("http://www.sitemaps", "https://www.sitemaps"), "wrong-namespace", 2),
        (TWO.replace("http://www.w3.org", "https://www.w3.org"), "wrong-namespace", 2),
        (TWO.replace("1999/xhtml", "TR/xhtml11/xhtml11_schema.html"), "wrong-namespace", 2),
        (TWO.replace(NAMESPACES, ""), "wrong-namespace", 2),
        (TWO.replace("UTF-8", "GBK"), "wrong-encoding", 1),
        (TWO.encode("utf-16"), "wrong-encoding", None),
        (urlset(), "empty-sitemap", None),
        ("", "empty-sitemap", None),
        (urlset("<url><loc> </loc></url>"), "loc-missing", 3),
        (f"{SITE}/a\n\n/b\n", "loc-not-absolute", 3),
        (RSS.replace("Tue, 03 Mar", "March"), "lastmod-invalid", 2),
    ],
    ids=lambda value: value if isinstance(value, str) and re.fullmatch("[-a-z]+", value) else "",
)
def test_a_faulty_file_gives_one_finding_with_its_line(tmp_path, content, code, line):
    (finding,) = checked(tmp_path, content).findings
    assert (finding.code, finding.severity, finding.line) == (code, "error", line)
    assert finding.file == str(tmp_path / "sitemap.xml")


@pytest.mark.parametrize("before", ["\n", "<br />\n<b>Warning</b>: in functions.php "])
def test_entries_are_checked_though_something_precedes_the_declaration(tmp_path, before):
    report = checked(tmp_path, before + urlset(url(f"{SITE}/a"), url("/b")))
    assert [(finding.code, finding.line) for finding in report.findings] == [
        ("xml-malformed", 2),
        ("loc-not-absolute", 5),
    ]
    assert "&" not in report.findings[0].message + CHECKS["xml-malformed"].fix


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_truncated_file_is_never_a_shorter_success(tmp_path, pack):
    whole = pack(urlset(*(url(f"{SITE}/{n}") for n in range(20))).rstrip().encode())
    for length in (len(whole) // 2, len(whole) - len("</urlset>"), len(whole) - 1):
        assert checked(tmp_path, whole[:length]).counts == {"xml-malformed": 1}


def test_no_dtd_or_entity_is_loaded(tmp_path):
    (tmp_path / "private.txt").write_text("private words")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    with serving(lambda request: (200, {}, "")) as server:
        for doctype in (
            f'[<!ENTITY e12 SYSTEM "{(tmp_path / "private.txt").as_uri()}">]',
            f'SYSTEM "{server.url}/a.dtd"',
            f'[<!ENTITY e0 "ha">{laughs}]',
        ):
            report = checked(tmp_path, urlset(url("&e12;")).replace("<urlset", f"<!DOCTYPE urlset {doctype}><urlset"))
            assert report.counts == {"xml-malformed": 1}
            assert "private words" not in repr(report)
    assert server.requests == []


@pytest.mark.parametrize(("count", "counts"), [(50_000, {}), (50_001, {"too-many-urls": 1})])
def test_the_url_limit(tmp_path, count, counts):
    report = checked(tmp_path, urlset(*(url(f"{SITE}/{n}") for n in range(count))))
    assert (report.urls, report.counts) == (count, counts)


@pytest.mark.parametrize(("size", "counts"), [(52_428_800, {}), (52_428_801, {"file-too-large": 1})])
def test_the_byte_limit_holds_before_compression(tmp_path, size, counts):
    report = checked(tmp_path, gzip.compress(TWO.encode().ljust(size), 1))
    assert (report.urls, report.counts) == (2, counts)


@pytest.mark.parametrize("start", [TWO.removesuffix("</urlset>\n"), f"{SITE}/a\n"], ids=["xml", "text"])
def test_reading_stops_in_a_file_that_unpacks_to_gigabytes(tmp_path, start):
    bomb = gzip.compress(start.encode()) + gzip.compress((b" " * 1023 + b"\n") * 2**14) * 1000
    (finding,) = checked(tmp_path, bomb).findings
    assert finding.code == "file-too-large"
    assert f"{limits.READ_BYTES:,}" in finding.message or f"{limits.MAX_BYTES:,}" in finding.message


def test_lines_are_exact_in_a_long_file(tmp_path):
    entries = [url(f"{SITE}/{n}", "\n" * 3) for n in range(45_000)]
    entries[44_000] = url("/late", "\n" * 3)
    entries[44_999] = "<url></loc>"
    lines = {finding.code: finding.line for finding in checked(tmp_path, urlset(*entries)).findings}
    assert lines == {"loc-not-absolute": 3 + 4 * 44_000, "xml-malformed": 3 + 4 * 44_999}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n" + TWO, "before its XML declaration"),
        (urlset(url(f"{SITE}/?a=1&b=2")), "a bare &"),
        (urlset(url(f"{SITE}/a&nbsp;b")), "&nbsp;"),
        (urlset(url(f"{SITE}/a", "<mobile:mobile/>")), "no xmlns declaration"),
        (TWO + "<script></script>", "follows the closing tag"),
        (gzip.compress(gzip.compress(TWO.encode())), "compressed twice"),
    ],
    ids=lambda value: "",
)
def test_a_common_fault_is_named_by_its_cause(tmp_path, content, cause):
    (finding,) = checked(tmp_path, content).findings
    assert cause in finding.message


def test_a_single_column_below_a_title_and_a_header(tmp_path):
    report = checked(tmp_path, f'My export\n"Page URL"\n\n{SITE}/a,b\n{SITE}/a,c\n')
    assert (report.urls, report.counts) == (2, {})
