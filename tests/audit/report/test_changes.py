"""A finding is fixed only if its page was seen again, and is sound."""

import json

import pytest

from sitecanon import RuleError
from sitecanon.audit import check_sitemaps
from tests.audit.test_crawl import MISSING, crawl, listing, page, redirect
from tests.audit.writing import SITE, checked, html_page, index, url, urlset, write
from tests.net.serving import serving
from tests.running import sitecanon

HOME = listing("/") | {"/": page("/", "/a")}
BROKEN_CANONICAL = html_page(f'<link rel="canonical" href="{SITE}/gone">')


def save(folder, report, without=None):
    document = report.as_dict()
    document.pop(without, None)
    (folder / "baseline.json").write_text(json.dumps(document))
    return folder / "baseline.json"


def outcome(report, code):
    return report.baseline.fixed.get(code, 0), report.baseline.unseen.get(code, 0)


@pytest.fixture(scope="module")
def dead_link(tmp_path_factory):
    return save(tmp_path_factory.mktemp("dead"), crawl(HOME | {"/a": page("/a", "/gone")})[0])


@pytest.mark.parametrize(
    ("now", "is_fixed"),
    [
        pytest.param({"/a": page("/a")}, True, id="link removed"),
        pytest.param({"/a": page("/a", "/gone"), "/gone": page("/gone")}, True, id="target restored"),
        pytest.param({"/a": html_page(status=500)}, False, id="500"),
        pytest.param({"/": page("/")}, False, id="deleted"),
        pytest.param({"/a": redirect("/")}, False, id="redirected"),
        pytest.param({"/a": html_page(body="")}, False, id="empty"),
        pytest.param({"/a": html_page(body="<script>start()</script>")}, False, id="shell"),
        pytest.param({"/a": page("/a", "/gone", X_Robots_Tag="nofollow")}, False, id="nofollow"),
        pytest.param({"/a": page("/a", '<a rel="nofollow" href="/gone">x</a>')}, False, id="nofollow link"),
        pytest.param({"/a": page("/a", "/gone"), "/gone": redirect("/gone")}, False, id="target loops"),
        pytest.param(listing("/", robots="Disallow: /a"), False, id="page forbidden"),
        pytest.param(listing("/", robots="Disallow: /gone") | {"/a": page("/a", "/gone")}, False, id="target hidden"),
    ],
)
def test_a_dead_link(dead_link, now, is_fixed):
    report, _ = crawl(HOME | now, baseline=dead_link)
    assert outcome(report, "link-broken") == ((1, 0) if is_fixed else (0, 1))


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("before", "now", "code", "is_fixed"),
    [
        (BROKEN_CANONICAL, page("/a"), "canonical-target-broken", True),
        (BROKEN_CANONICAL, page("/gone", X_Robots_Tag="noindex"), "canonical-target-broken", False),
        (BROKEN_CANONICAL, page("/also-gone"), "canonical-target-broken", False),
        (page("/a"), page("/a", X_Robots_Tag="noindex"), "page-not-listed", True),
        (page("/a"), MISSING, "page-not-listed", False),
        (redirect("/b"), redirect("/"), "redirect-chain", True),
    ],
)
def test_other_faults_of_a_page(tmp_path, before, now, code, is_fixed):
    pages = HOME | {"/b": redirect("/")}
    baseline = save(tmp_path, crawl(pages | {"/a": before})[0])
    assert outcome(crawl(pages | {"/a": now}, baseline=baseline)[0], code) == ((1, 0) if is_fixed else (0, 1))


@pytest.mark.parametrize(("without", "expected"), [(None, (129, 1)), ("snapshot", (100, 30))])
def test_every_page_is_judged_past_the_cap_where_the_baseline_names_it(tmp_path, without, expected):
    paths = [f"/p/{number:03}" for number in range(130)]
    home = listing("/", *paths) | {"/": page("/", *paths)}
    baseline = save(tmp_path, crawl(home | {path: page(path, "/gone") for path in paths})[0], without)
    report, _ = crawl(home | {path: page(path) for path in paths[:-1]}, baseline=baseline)
    assert outcome(report, "link-broken") == expected


@pytest.mark.heavy
def test_a_fault_that_only_went_out_of_sight_is_not_fixed(tmp_path):
    copies = {path: html_page(body="The same words. " * 9) for path in ("/p1", "/p2", "/p3")}
    pages = listing("/", "/a", *copies) | copies | {"/": page("/", "/a", *copies)}
    pages["/a"] = page("/a", X_Robots_Tag="noindex")
    baseline = save(tmp_path, crawl(pages)[0])
    assert outcome(crawl(pages | {"/p1": page("/p1")}, baseline=baseline)[0], "duplicate-content") == (0, 2)
    assert outcome(crawl(pages | {"/sitemap.xml": MISSING}, baseline=baseline)[0], "url-noindex") == (0, 1)

    closed = pages | listing("/", robots="Disallow: /")
    changes = crawl(closed, staging=True, baseline=save(tmp_path, crawl(closed)[0]))[0].baseline
    assert (changes.fixed, changes.unseen, changes.lost_pages) == ({}, {"site-closed": 1}, None)


def test_pages_that_leave_the_index_without_a_finding_are_counted(tmp_path):
    baseline = save(tmp_path, crawl(HOME | listing("/", "/a") | {"/a": page("/a")})[0])
    report, _ = crawl(HOME | {"/a": page("/a", X_Robots_Tag="noindex")}, baseline=baseline)
    assert (report.counts, report.as_dict()["baseline"]["lost_pages"]) == ({}, 1)
    assert "1 page could be indexed then, and cannot now." in report.markdown()


def test_an_ignored_error_or_a_failed_request_hides_nothing(tmp_path):
    pages = listing("/a", "/b") | {"/a": redirect("/c", 302), "/b": page("/b"), "/c": page("/c")}
    with serving(lambda request: pages.get(request.path, MISSING)) as server:
        options = {"moved": True, "via": server.url, "rate": 0, "ignore": ["moved-lost"]}
        baseline = save(tmp_path, check_sitemaps(SITE, **options))
        pages |= {"/a": MISSING, "/b": (401, {}, "")}
        report = check_sitemaps(SITE, baseline=baseline, **options)
    assert (outcome(report, "redirect-temporary"), report.baseline.lost_pages) == ((0, 1), 0)


def test_a_page_outside_the_sample_is_not_fixed(tmp_path):
    paths = [f"/p/{number}" for number in range(10)]
    pages = listing(*paths)
    with serving(lambda request: pages.get(request.path, MISSING)) as server:
        baseline = save(tmp_path, check_sitemaps(SITE, live=True, via=server.url, rate=0))
        pages |= {path: page(path) for path in paths}
        report = check_sitemaps(SITE, live=True, sample=3, via=server.url, rate=0, baseline=baseline)
    assert outcome(report, "url-status") == (3, 7)


def test_an_entry_must_be_listed_again_and_its_file_be_read(tmp_path):
    undated = [url(f"{SITE}/{name}", "<lastmod>x</lastmod>") for name in "ab"]
    files = {"sitemap.xml": index(f"{SITE}/a.xml"), "a.xml": urlset(*undated, url("/relative"))}
    baseline = save(tmp_path, check_sitemaps(write(tmp_path, files) / "sitemap.xml"))
    write(tmp_path, {"a.xml": urlset(url(f"{SITE}/a"))})
    changes = check_sitemaps(tmp_path / "sitemap.xml", baseline=baseline).baseline
    assert (changes.fixed, changes.unseen) == ({"lastmod-invalid": 1, "loc-not-absolute": 1}, {"lastmod-invalid": 1})
    (tmp_path / "a.xml").unlink()
    changes = check_sitemaps(tmp_path / "sitemap.xml", baseline=baseline).baseline
    assert (changes.fixed, changes.unseen) == ({}, {"lastmod-invalid": 2, "loc-not-absolute": 1})


@pytest.mark.parametrize("without", [None, "snapshot"])
def test_another_sites_baseline_is_refused_before_any_page_is_requested(tmp_path, without):
    baseline = save(tmp_path, crawl(HOME)[0], without)
    with serving(lambda request: MISSING) as server:
        done = sitecanon("check", "https://shop.example.org/", "--crawl", "--via", server.url, "--baseline", baseline)
    assert (done.returncode, done.stdout) == (2, "")
    assert "is of www.example.com/, and this check is of shop.example.org/" in done.stderr
    assert "/sitecanon-no-such-page/" not in [request.path for request in server.requests]


def test_a_site_is_its_listed_hosts_or_its_folder(tmp_path):
    baseline = save(tmp_path, checked(tmp_path, urlset(url(f"{SITE}/"))))
    assert checked(tmp_path, urlset(url("http://localhost/")), baseline=baseline).new_errors == 1
    assert checked(tmp_path, urlset(url(f"{SITE}/"), url("https://de.example.com/")), baseline=baseline).errors == 0
    with pytest.raises(RuleError, match="is of www"):
        checked(tmp_path, urlset(url("https://shop.example.org/")), baseline=baseline)

    folders = {"/docs/": page("/docs/"), "/blog/": page("/blog/")}
    baseline = save(tmp_path, crawl(folders, f"{SITE}/docs/")[0])
    with pytest.raises(RuleError, match=r"is of www\.example\.com/docs/"):
        crawl(folders, f"{SITE}/blog/", baseline=baseline)


@pytest.mark.parametrize("damage", [{"findings": "AAAA"}, {"findings": ""}, {"pages": 7}, {"other": ""}])
def test_a_damaged_snapshot_is_refused(dead_link, tmp_path, damage):
    document = json.loads(dead_link.read_text())
    document["snapshot"] |= damage
    write(tmp_path, {"damaged.json": json.dumps(document)})
    with pytest.raises(RuleError, match="not a whole JSON report"):
        checked(tmp_path, urlset(), baseline=tmp_path / "damaged.json")
