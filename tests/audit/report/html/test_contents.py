"""The HTML report of hostile, empty, cut-off and oversized sites."""

import html
import json

import pytest

from sitecanon.audit import check_sitemaps
from sitecanon.audit.report.html import data
from tests.audit.browser import count_of, facts, go, rows, tab
from tests.audit.test_crawl import crawl, listing, page
from tests.audit.writing import SITE, alternates, checked, html_page, url, urlset, write

pytestmark = pytest.mark.heavy

MARKUP = "\"'></script></title><img src=x onerror=alert(1)>{{7*7}}<!--"
ESCAPED = html.escape(MARKUP)
FOREIGN = "img, [onerror], a:not([href^='#'], [href^='https://www.example.com/'])"


def visit_everything(shown):
    """Follow every link within the report, and give all the text that it shows."""
    views = ["#summary"]
    text = ""
    for view in views:
        text += go(shown, view).inner_text("body")
        assert (view, shown.locator(FOREIGN).count(), shown.problems) == (view, 0, [])
        links = shown.eval_on_selector_all("a[href^='#']", "(links) => links.map((link) => link.hash)")
        views += [link for link in dict.fromkeys(links) if link not in views]
    assert not any(word in text for word in ("undefined", "null", "NaN", "[object", "false"))
    return text


def test_a_crawled_sites_text_stays_text(tmp_path, browser):
    head = f'<link rel="canonical" href="javascript:alert(1)//{ESCAPED}">{alternates({ESCAPED: "javascript:alert(2)"})}'
    pages = listing("/", robots="Disallow: /no<img src=y>") | {
        "/": page("/", f'<a href="/a">Link {ESCAPED}</a>', f'<a href="/gone/{ESCAPED}">Dead {ESCAPED}</a>', "/b"),
        "/a": html_page(head, title=f"Title {ESCAPED}"),
        "/b": (302, {"Location": "javascript:alert(3)"}, ""),
    }
    write(tmp_path, {"before.json": json.dumps(crawl(pages | {"/b": page("/b", f"/old/{ESCAPED}")})[0].as_dict())})
    crawl(pages, html=tmp_path / "report.html", baseline=tmp_path / "before.json")
    with tab(browser, tmp_path / "report.html") as shown:
        text = visit_everything(shown)
    assert [start for start in ("Title", "Link", "Dead") if f"{start} {MARKUP}" not in text] == []


def test_a_sitemaps_text_stays_text(tmp_path, browser):
    links = {ESCAPED: f"/{ESCAPED}/a", "en": "javascript:alert(1)"}
    entries = [url(f"/{ESCAPED}/a", f"<lastmod>{ESCAPED}</lastmod>", links), url("javascript:alert(2)"), "<url/>"]
    check_sitemaps(write(tmp_path / "<img src=y>", {"sitemap.xml": urlset(*entries)}), html=tmp_path / "report.html")
    with tab(browser, tmp_path / "report.html") as shown:
        assert f'The date "{MARKUP}"' in visit_everything(shown)


@pytest.mark.parametrize(
    ("content", "heading"), [(urlset(url(f"{SITE}/")), "Nothing to fix in the sitemaps"), ("", "1 thing to fix")]
)
def test_a_report_with_little_to_show(tmp_path, browser, content, heading):
    checked(tmp_path, content, html=tmp_path / "report.html")
    with tab(browser, tmp_path / "report.html") as shown:
        assert shown.inner_text("h1") == heading
        assert "Only the sitemaps were read" in visit_everything(shown)


def test_a_crawl_that_was_cut_short_is_headed_as_incomplete(tmp_path, browser):
    crawl(listing("/") | {"/": page("/", "/a")}, max_pages=1, html=tmp_path / "report.html")
    with tab(browser, tmp_path / "report.html") as shown:
        assert shown.inner_text("h1").startswith("Incomplete") and "--max-pages 1" in shown.inner_text(
            ".notice:visible"
        )
        assert "Nothing to fix" not in visit_everything(shown)


def test_a_crawl_with_no_sitemap_counts_what_was_checked(tmp_path, browser):
    pages = {"/docs/": page("/docs/", "a/1", "a/2", "de/a/", "b/")}
    pages |= {path: page(path) for path in ("/docs/a/1", "/docs/a/2", "/docs/de/a/", "/docs/b/")}
    crawl(pages, f"{SITE}/docs/", html=tmp_path / "report.html")
    with tab(browser, tmp_path / "report.html") as shown:
        assert shown.locator(".tiles li").first.inner_text() == "5\nURLs checked"
        assert "0 URLs" not in shown.inner_text("main")
        sections = go(shown, "#structure").locator("#sections tbody tr").all_inner_texts()
        assert [row.split("\t")[:2] for row in sections] == [["/a/", "3"], ["Top level", "2"]]


def test_all_that_was_fixed_is_listed(tmp_path, browser):
    before = checked(tmp_path, urlset(*(url(f"/{number}") for number in range(150))))
    write(tmp_path, {"before.json": json.dumps(before.as_dict())})
    checked(tmp_path, urlset(url(f"{SITE}/")), baseline=tmp_path / "before.json", html=tmp_path / "report.html")
    with tab(browser, tmp_path / "report.html", "#changes?kind=fixed&rows=200") as shown:
        assert (shown.inner_text("#fixed b"), len({row[0] for row in rows(shown)})) == ("Fixed: 150 findings", 150)


def test_what_does_not_fit_is_counted(tmp_path, browser, monkeypatch):
    for limit, size in {"MAX_LINKS": 28, "MAX_FINDINGS": 11}.items():
        monkeypatch.setattr(data, limit, size)
    paths = [f"/p/{number}" for number in range(20)]
    pages = listing("/", *paths) | {path: page(path, "/footer") for path in paths}
    pages["/"] = page("/", *paths, "/footer", "/other")
    report, _ = crawl(pages, html=tmp_path / "report.html")
    with tab(browser, tmp_path / "report.html", f"#page?url={SITE}/footer") as shown:
        assert "keeps 7 of these 21 links" in shown.inner_text("#built .notice")
        assert (count_of(shown), rows(shown)[0][0].split()[0]) == (7, f"{SITE}/")
        assert "keeps 10 of its 21 findings" in go(shown, f"#cause?id={report.causes[0].id}").inner_text("#built")
        assert count_of(go(shown, f"#cause?id={report.causes[1].id}")) == 1
        assert "Findings: 1\n" in go(shown, f"#page?url={SITE}/p/9").inner_text("#built")
        assert "keeps 0 of them" in shown.inner_text("#built .notice")

    monkeypatch.setattr(data, "MAX_PAGES", 5)
    crawl(pages, html=tmp_path / "report.html")
    with tab(browser, tmp_path / "report.html", "#pages") as shown:
        assert "keeps 5 of the 23 URLs" in shown.inner_text("#built .notice")
        assert facts(go(shown, f"#cause?id={report.causes[0].id}"))["Target"] == f"{SITE}/footer"
        visit_everything(shown)
