"""What the command prints and writes."""

import csv
import re

import pytest

from sitecanon.check import check_sitemaps
from sitecanon.check.findings import KINDS
from tests.check.browser import opened
from tests.check.demo_site import write_shop
from tests.check.writing import NOW, SITE, checked, url, urlset, write
from tests.running import ROOT, sitecanon

RELATIVE = urlset(url(f"{SITE}/"), url(f"{SITE}/"), *(url(f"/{n}") for n in range(150)))


def test_every_defined_code_is_reported_somewhere():
    sources = (ROOT / "src" / "sitecanon").rglob("*.py")
    text = "".join(path.read_text("utf-8") for path in sources if path.name != "findings.py")
    assert [code for code in KINDS if not re.search(f"['\"]{code}['\"]", text)] == []


def test_json_has_complete_counts_and_capped_findings(tmp_path):
    done = sitecanon("check", "sitemap.xml", "--json", cwd=write(tmp_path, {"sitemap.xml": RELATIVE}))
    assert (done.returncode, done.stderr, done.json["files"], done.json["urls"]) == (1, "", 1, 152)
    assert done.json["counts"] == {"loc-not-absolute": 150, "duplicate-url": 1}
    assert len(done.json["findings"]) == 101
    assert done.json["findings"][-1] == {
        "code": "duplicate-url",
        "severity": "warning",
        "file": "sitemap.xml",
        "line": 4,
        "url": f"{SITE}/",
        "message": "The address is already listed at sitemap.xml:3.",
    }


def test_the_terminal_groups_by_code_and_warnings_pass(tmp_path):
    write(tmp_path, {"sitemap.xml": RELATIVE})
    text = sitecanon("check", "sitemap.xml", cwd=tmp_path).stdout
    for part in ("error loc-not-absolute (150)", "sitemap.xml:5  /0", "145 more", "152 URLs: 150 errors, 1 warning\n"):
        assert part in text
    done = sitecanon("check", tmp_path, "--ignore", "loc-not-absolute")
    assert done.returncode == 0
    assert "Ignored: loc-not-absolute (150)" in done.stdout


def test_a_sitemap_cannot_write_to_the_terminal(tmp_path):
    assert "/\\x1b]0;title" in sitecanon("check", write(tmp_path, {"sitemap.txt": f"{SITE}/\x1b]0;title\x07"})).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["www.example.com"], "a URL that starts with https://"),
        (["empty"], "holds no sitemap"),
        (["https://"], "not a valid address"),
        (["https://ann:[secret@exa mple.com/"], "not a valid address"),
        (["sitemap.xml", "--ignore", "duplicate-urls"], 'Did you mean "duplicate-url"?'),
        (["sitemap.xml", "--live", "--via", "localhost:3000"], "http://127.0.0.1:8080"),
        (["sitemap.xml", "--header", "secret"], "Name: value"),
        (["sitemap.xml", "--sample", "5"], "needs --live"),
        (["sitemap.xml", "--html", "sitemap.xml"], "would overwrite"),
        (["sitemap.xml", "--csv", "sitemap.txt"], "would overwrite"),
        (["sitemap.xml", "--csv", "report", "--html", "./report"], "a file of its own"),
        (["sitemap.xml", "--csv", "gone/report.csv"], "a folder that exists"),
        (["sitemap.xml", "--memory", "lots"], "400MiB"),
        (["sitemap.xml", "--temp", "gone"], "not a folder"),
    ],
)
def test_bad_usage(tmp_path, arguments, message):
    done = sitecanon("check", *arguments, cwd=write(tmp_path, {"sitemap.xml": RELATIVE, "empty/a.html": ""}))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "secret" not in done.stderr


def test_csv_holds_every_finding_and_no_formula(tmp_path):
    formulas = ['=HYPERLINK("a","b")', "+1", "-1", "@SUM(1)"]
    report = checked(tmp_path, RELATIVE.replace(url("/0"), "\n".join(map(url, formulas))), csv=tmp_path / "report.csv")
    with (tmp_path / "report.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == sum(report.counts.values()) > len(report.findings)
    assert [row["url"] for row in rows[:5]] == [*(f"'{formula}" for formula in formulas), "/1"]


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
        assert rows.count() == 3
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
