"""The HTML report, in a real browser."""

import json

import pytest

from sitecanon.audit import check_sitemaps
from tests.audit.browser import opened
from tests.audit.demo_site import write_shop
from tests.audit.writing import NOW, SITE, checked, url, urlset, write
from tests.net.serving import serving

DOCS = f"{SITE}/docs/"


def chart(page, title):
    rows = page.locator("figure", has_text=title).locator("tr").all_inner_texts()
    return {" ".join(row.split()[:-1]): int(row.split()[-1].replace(",", "")) for row in rows}


def test_the_page_in_a_browser(tmp_path):
    report = check_sitemaps(write_shop(tmp_path / "shop"), html=tmp_path / "report.html", now=NOW)
    with opened(tmp_path / "report.html") as page:
        assert page.inner_text("h1") == f"{report.errors} errors to fix"
        sections, locales, months = (chart(page, f"URLs by {by}") for by in ("section", "locale", "last change"))
        assert {sum(bars.values()) for bars in (sections, locales, months)} == {report.urls}
        assert (sections["/categories/"], locales["en"], months["no date"]) == (486, 1195 + 3, 486 + 7)
        assert page.inner_text("#grid td[title^='ja to fr']") == "26"

        rows = page.locator("#findings tbody tr:visible")
        assert rows.count() == len(report.findings)
        page.select_option("select", "warning")
        assert rows.count() == sum(finding.severity == "warning" for finding in report.findings) == 103
        page.select_option("select", "")
        page.fill("input", "/DE/stores/6/")
        assert rows.all_inner_texts()[0].split("\t")[1] == 'The date "14.03.2026" cannot be read.'
        assert page.inner_text("output") == "1 shown"
        page.click("nav >> text=duplicate-url")
        assert page.is_visible("#duplicate-url")
        assert (page.requests, page.problems) == ([page.url.partition("#")[0]], [])


def test_text_from_a_sitemap_stays_text(tmp_path):
    markup = '"></script><img src=x onerror=alert(1)>{{7*7}}'
    escaped = markup.replace("<", "&lt;").replace('"', "&quot;")
    entry = url(
        f"/{escaped}/a", f"<lastmod>{escaped}</lastmod>", {escaped: f"/{escaped}/a", "en": "javascript:alert(1)"}
    )
    check_sitemaps(write(tmp_path / "<img src=y>", {"sitemap.xml": urlset(entry)}), html=tmp_path / "report.html")
    with opened(tmp_path / "report.html") as page:
        assert f'The date "{markup}"' in page.inner_text("#lastmod-invalid")
        assert page.locator("img, [onerror], a:not([href^='#'])").count() == 0
        assert (page.locator("script").count(), page.problems) == (1, [])


@pytest.mark.parametrize("content", [urlset(url(f"{SITE}/")), ""], ids=["sound", "empty"])
def test_a_page_with_little_to_show(tmp_path, content):
    checked(tmp_path, content, html=tmp_path / "report.html")
    with opened(tmp_path / "report.html") as page:
        assert (page.inner_text("h1"), page.problems) == ("Nothing to fix" if content else "1 error to fix", [])


def crawled(folder, broken, **options):
    """A site under /docs/, with 150 pages, a redirect chain and a broken link."""
    paths = [f"/docs/{'guide' if n % 3 else 'api'}/{n}" for n in range(150)]
    redirects = {"/docs/older": "/docs/old", "/docs/old": paths[0]}

    def answer(request):
        if request.path in redirects:
            return 301, {"Location": redirects[request.path]}, ""
        if request.path == "/docs/sitemap.xml":
            return 200, {}, urlset(*(url(SITE + path) for path in ("/docs/", *paths)))
        links = {"/docs/": [*paths[:-1], "/docs/older", broken], paths[0]: paths[-1:]}.get(request.path, [])
        canonical = "javascript:alert(1)</script>" if request.path == paths[1] else SITE + request.path
        page = f'<link rel="canonical" href="{canonical}">{request.path}' + "".join(
            f'<a href="{a}"></a>' for a in links
        )
        return 200 if request.path in ("/docs/", *paths) else 404, {"Content-Type": "text/html"}, page

    with serving(answer) as server:
        return check_sitemaps(DOCS, crawl=True, via=server.url, rate=0, html=folder / "report.html", now=NOW, **options)


def test_a_crawls_report_on_a_phone(tmp_path):
    (tmp_path / "earlier.json").write_text(json.dumps(crawled(tmp_path, "/docs/typo").as_dict()))
    crawled(tmp_path, "/docs/lost", baseline=tmp_path / "earlier.json")
    with opened(tmp_path / "report.html", width=360) as page:
        assert page.inner_text("time").startswith(f"{NOW:%Y-%m-%d}") and f"Scope: {DOCS}" in page.inner_text(
            "#coverage"
        )
        assert chart(page, "by status") == {"200": 151, "301": 2, "404": 1}
        assert chart(page, "by clicks") == {"0": 1, "1": 149, "2": 1}
        assert chart(page, "by section") == {"/guide/": 100, "/api/": 50, "top level": 1}
        assert page.locator(".chain").first.inner_text().split()[1::2] == ["301", "301", "200"]
        assert "1 new, 1 fixed" in page.inner_text("#baseline") and "typo" in page.inner_text("#baseline")
        page.select_option("#filter select", "new")
        assert ["lost" in text for text in page.locator("#findings tbody tr:visible").all_inner_texts()] == [True]

        rows = page.locator("#pages tbody tr")
        assert rows.count() == 100
        page.click("#more")
        assert (rows.count(), page.locator("a:not([href^='#'], [href^='https://'])").count()) == (154, 0)
        for _ in range(2):
            page.click("#pages th >> text=Depth")
        assert rows.first.locator("a").get_attribute("href") == f"{DOCS}guide/149"
        page.select_option("#pages select", "redirects")
        page.fill("#pages input", "OLDER")
        assert page.inner_text("#pages output") == "1 of 154"
        assert (page.evaluate("document.documentElement.scrollWidth"), page.problems) == (360, [])
