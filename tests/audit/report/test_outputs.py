"""What the command prints and writes."""

import csv

import pytest

from tests.audit.test_crawl import MISSING, page, redirect
from tests.audit.writing import SITE, checked, url, urlset, write
from tests.net.serving import serving
from tests.running import sitecanon

RELATIVE = urlset(url(f"{SITE}/"), url(f"{SITE}/"), *(url(f"/{n}") for n in range(150)))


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


def test_the_terminal_names_every_cause_and_then_the_totals():
    dead = [f"/dead/{number:02}" for number in range(30)]
    pages = {"/": page("/", *dead, "/a", "/old"), "/a": page("/a", dead[0]), "/old": redirect("/a")}
    with serving(lambda request: pages.get(request.path, MISSING)) as server:
        text = sitecanon("check", SITE, "--crawl", "--via", server.url, "--rate", 0).stdout.replace(SITE, "")
    assert text.startswith(
        "error: Broken link: /dead/00\n"
        "  2 pages [link-broken]\n"
        "  The page links to /dead/00, which answers 404.\n"
        "    /\n"
        "    /a\n"
        "  Fix: On the linking page"
    )
    assert [line.split()[3] for line in text.splitlines() if line.startswith("error: ")] == dead
    assert "error: Broken link: /dead/29  1 page, such as /\n" in text
    assert "Fix: On the linking page, link to the final address." in text
    assert "No sitemap lists these pages. Following links led to 33 addresses; 33 answered.\n" in text
    assert text.endswith("33 URLs checked, none listed in a sitemap: 31 errors, 4 warnings\n")


def test_the_terminal_shows_a_few_findings_and_warnings_pass(tmp_path):
    write(tmp_path, {"sitemap.xml": RELATIVE})
    text = sitecanon("check", "sitemap.xml", cwd=tmp_path).stdout
    for part in ("150 pages [loc-not-absolute]", "sitemap.xml:5  /0", "147 more", "152 URLs: 150 errors, 1 warning\n"):
        assert part in text
    assert "and 30 more" in sitecanon("check", "sitemap.xml", "--max-findings", 120, cwd=tmp_path).stdout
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
        (["sitemap.xml", "--markdown", "--json"], "a format of its own"),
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
