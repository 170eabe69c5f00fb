import random
import tracemalloc
from datetime import UTC, datetime
from html import escape
from random import Random
from urllib.parse import unquote_to_bytes

import pytest

from sitecanon.formats import html_limits
from sitecanon.formats.directives import Refresh, read_refresh, restrictions
from sitecanon.formats.html import Hreflang, read_html, visible_text
from sitecanon.formats.html_limits import MAX_BYTES, TOO_LONG
from sitecanon.urls.references import absolute

SITE = "https://www.example.com"
URL = f"{SITE}/guide/page?x=1"
NOW = datetime(2026, 6, 1, tzinfo=UTC)


def read(head="", body="Text", **options):
    return read_html(f"<!doctype html><head>{head}</head><body>{body}".encode(), URL, now=NOW, **options)


def test_tags_count_only_in_the_head():
    tags = read(
        '<title> A\n page </title><noscript><img src="p.gif"></noscript><link REL="Canonical" href="../a">'
        '<link rel="canonical" media="print" href="/print"><link rel="alternate" hreflang="de" href="./">'
        '<link rel="alternate" hreflang="de" type="application/rss+xml" href="/feed">'
        "<img>"
        '<link rel="canonical" href="/b"><link rel="alternate" hreflang="fr" href="/fr/">'
    )
    assert tags.title == "A page"
    assert (tags.canonicals, tags.body_canonicals) == ([f"{SITE}/a"], [f"{SITE}/b"])
    assert tags.alternates == [Hreflang("de", f"{SITE}/guide/", "./")]
    assert tags.body_alternates == [Hreflang("fr", f"{SITE}/fr/", "/fr/")]


def test_the_first_base_applies_to_every_url():
    head = '<link rel=canonical href=a><base href="/b/"><base href="/c/"><meta http-equiv=Refresh content="0;url=r">'
    tags = read(head, "<a href=l>", links=True)
    assert (tags.canonicals, tags.refresh.url, tags.links) == ([f"{SITE}/b/a"], f"{SITE}/b/r", [f"{SITE}/b/l"])


def test_links_are_distinct_and_split_by_nofollow():
    body = (
        '<a href="/a#one"><a href="/a#two" rel=nofollow><a href="b" rel="noopener UGC"><a href="mailto:a@b"><a name=c>'
        '<a href="http://["><!-- <a href="/comment"> --><script>"<a href=/script>"</script><a href="//other.example">'
    )
    tags = read(body=body, links=True)
    assert tags.links == [f"{SITE}/a", "https://other.example/"]
    assert tags.nofollow_links == [f"{SITE}/guide/b"]


def test_the_shortcuts_for_links_equal_a_browsers_resolution():
    rng = random.Random(1)
    pieces = [*"//..?#ab:%\\ \t'@&=;é", "%2e", "%2E", "https://", "http:", "https:", "x.example", "\x01", SITE]
    for url in (URL, f"{SITE}/", f"{SITE}:8443/a/b/#c"):
        references = ["".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(4000)]
        content = "".join(f'<a href="{escape(reference)}"></a>' for reference in references).encode()
        targets = (absolute(reference, url) for reference in references if absolute(reference, url) != reference)
        expected = {target.partition("#")[0] for target in targets if target.startswith(("http://", "https://"))}
        expected |= {r.partition("#")[0] for r in references if absolute(r, url) == r and is_url(r)}
        assert set(read_html(content, url, now=NOW, links=True).links) == expected


def is_url(text):
    return text.startswith(("http://", "https://")) and absolute("/", text) != "/"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("NONE", {"noindex", "nofollow"}),
        ("max-image-preview:none, max-snippet:-1,nofollow", {"nofollow"}),
        ("otherbot: noindex, nofollow, googlebot: nofollow", {"nofollow"}),
        ("unavailable_after: 2020-09-21, nofollow", {"noindex", "unavailable_after", "nofollow"}),
        ("unavailable_after: 2026-05-31T23:00:00+02:00", {"noindex", "unavailable_after"}),
        ("googlebot: unavailable_after: Friday, 25-Jun-10 15:00:00 PST", {"noindex", "unavailable_after"}),
        ("unavailable_after: Fri, 25 Jun 2010 15:00:00 GMT", {"noindex", "unavailable_after"}),
        ("unavailable_after: 25 Jun 2030 15:00:00 PST", set()),
        ("otherbot: unavailable_after: 2020-09-21", set()),
        ("unavailable_after: soon", set()),
    ],
)
def test_robots_values(value, expected):
    assert restrictions(value, NOW) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("0; url=/new/", Refresh(f"{SITE}/new/", "/new/", True)),
        (" 5 , URL = '/new/' x", Refresh(f"{SITE}/new/", "/new/", False)),
        ("0.5;new", Refresh(f"{SITE}/guide/new", "new", True)),
        ("300", None),
        ("30; url=page?x=1#top", None),
        ("url=/new/", None),
    ],
)
def test_refreshes(value, expected):
    assert read_refresh(value, URL) == expected


def test_nothing_past_googlebots_limit_is_read():
    canonical = '<link rel="canonical" href="/a">'
    near, far = (read(f"<style>{' ' * size}</style>{canonical}") for size in (MAX_BYTES - 200, 3_000_000))
    assert (near.canonicals, near.excess) == ([f"{SITE}/a"], None)
    assert (far.canonicals, far.excess, far.empty) == ([], TOO_LONG, False)


def test_endless_nesting_is_cut_but_a_long_page_is_not():
    assert "nested" in read(body="<div></b>" * 200_000).excess
    long = read(body="<li><a href=/a>a</a><br>" * 20_000 + "<a href=/last>", links=True)
    assert (long.excess, long.links[-1]) == (None, f"{SITE}/last")


def test_the_text_of_nested_headings_is_held_once():
    tracemalloc.start()
    text = read(body=f"<h1><div>{'word ' * 40}" * 1000 + "x" * 100_000, text=True).text
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (text.length, peak < 20 * 2**20) == (260_000, True)


@pytest.mark.parametrize(
    ("body", "empty"),
    [("", True), (" <div> </div><style>a{}</style>", True), ("<p>a", False), ("<img>", False), ("<script>", False)],
)
def test_empty_pages(body, empty):
    assert read("<title>A</title>", body).empty == empty


def test_the_headers_charset_outranks_the_pages():
    content = '<meta charset="utf-8"><title>目录</title><p>一<script>a</script> <b>二</b>'.encode("gbk")
    assert read_html(content, URL, now=NOW, content_type="text/html; charset=gbk").title == "目录"
    assert (
        read_html(content.replace(b"utf-8", b"gbk"), URL, now=NOW, content_type="text/html; charset=nonsense").title
        == "目录"
    )
    assert visible_text(content, URL, "text/html;charset=gbk") == "一 二"


def numbered(markup, times):
    return "".join(markup.replace("N", str(number)) for number in range(times))


@pytest.mark.parametrize(
    "body",
    [
        numbered("<p><font color=#N>row", 2000),
        numbered("<P><FOnT color=#N>row</b></td>", 2000) + "</font>" * 2000,
        numbered("<p><b id=N><b>row</b><table><td></table>", 1200),
        f"<p><a href='/{'x' * 500_000}'>" + "<p>row" * 1000,
    ],
    ids=["unclosed", "closed too late", "with tables", "one long tag"],
)
def test_formatting_that_a_parser_would_copy_without_end_is_read_only_so_far(body):
    tags = read('<link rel="canonical" href="/a">', body)
    assert (tags.canonicals, "unclosed formatting" in tags.excess) == ([f"{SITE}/a"], True)


@pytest.mark.parametrize(
    "body",
    [
        "<table>" + numbered("<tr><td><font color=#N>row", 4000) + "</table>",
        "<p><font color=red>row" * 4000,
        numbered("<p><a href=/N>row", 4000),
        numbered(f"<code class=cN>{'<span>x</span>' * 50}</code>", 500),
    ],
    ids=["within cells", "all alike", "links", "long but closed"],
)
def test_untidy_pages_that_cost_a_parser_little_are_read_whole(body):
    tags = read(body=f'{body}<a href="/last">last</a>', links=True)
    assert (tags.excess, tags.links[-1]) == (None, f"{SITE}/last")


def test_the_quick_test_passes_over_no_page_that_a_scan_would_cut(monkeypatch):
    pieces = ["<p>", "<font color=N>", "<b title=N>", "</font>", "</b>", "<a href=/N>", "</a>", "<td>", "<table>", "x"]
    random = Random(1)
    pages = [numbered("".join(random.choices(pieces, k=5)), random.choice([200, 1500])).encode() for _ in range(60)]
    quickly = list(map(html_limits.readable_part, pages))
    monkeypatch.setattr(html_limits, "_may_pass_a_limit", lambda content: True)
    assert quickly == list(map(html_limits.readable_part, pages))
    assert 5 < sum(bool(part.excess) for part in quickly) < 55


LEGACY = [
    ("Shift_JIS", "cp932", "①"),
    ("gb2312", "gbk", "镕"),
    ("euc-kr", "cp949", "똠"),
    ("windows-874", "cp874", "ก…"),
]


@pytest.mark.parametrize(("label", "codec", "text"), [*LEGACY, ("iso-8859-1", "cp1252", "€")])
@pytest.mark.parametrize("place", ["header", "meta", "late meta"])
def test_a_label_means_what_it_means_to_a_browser(label, codec, text, place):
    comment = f"<!--{' ' * 5000}-->" * (place == "late meta")
    meta = f'<meta charset="{label}">' * (place != "header")
    content = f'<head>{comment}{meta}<link rel="canonical" href="/{text}?q={text}">'.encode(codec)
    tags = read_html(content, URL, now=NOW, content_type="text/html" + f"; charset={label}" * (place == "header"))
    path, query = tags.canonicals[0].removeprefix(f"{SITE}/").split("?q=")
    assert (unquote_to_bytes(path), unquote_to_bytes(query)) == (text.encode(), text.encode(codec))


def test_a_links_text_is_its_words_or_its_images_or_its_label():
    links = {
        "/a": ('<a href="/a"> Green\n <b>tea</b>s </a><a href="/a#x">Later</a>', "Green teas"),
        "/b": ('<a href="/b"><img src="b.png"></a><a href="/b" rel="nofollow"><img alt="Logo">Home</a>', "Logo Home"),
        "/c": ('<a href="/c" aria-label="Cart"><svg><style>a{}</style></svg></a>', "Cart"),
        "/d": (f'<a href="/d">{"word " * 9999}</a>', "word " * 20),
        "/e": ('<a href="/e"></a><a href="mailto:a@example.com">Mail</a>', ""),
    }
    body = "".join(markup for markup, _ in links.values())
    texts = read_html(body.encode(), "https://example.com/", now=NOW, link_texts=True).link_texts
    assert texts == {f"https://example.com{path}": text for path, (_, text) in links.items()}
