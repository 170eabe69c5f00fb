"""Findings are grouped by what someone fixes, and ranked."""

import pytest

from sitecanon.audit import check_sitemaps
from tests.audit.test_crawl import MISSING, crawl, listing, page, redirect
from tests.audit.writing import SITE, checked, html_page, index, url, urlset, write
from tests.net.serving import serving

NOINDEX = '<meta name="robots" content="noindex">'


def causes(report, code=None):
    chosen = (cause for cause in report.causes if code in (None, cause.code))
    return [(cause.code, cause.target and cause.target.removeprefix(SITE), cause.pages) for cause in chosen]


def site(paths, make=page, robots=""):
    """A home page that links to `paths`, all of them listed."""
    return listing("/", *paths, robots=robots) | {"/": page("/", *paths)} | {path: make(path) for path in paths}


def numbered(folder, count):
    return [f"{folder}{number}" for number in range(count)]


def test_a_dead_footer_link_hides_no_other():
    paths = numbered("/p/", 305)
    pages = site(paths, lambda path: page(path, "/footer"))
    pages |= {paths[-1]: page(paths[-1], "/footer", "/a", "/b"), paths[-2]: page(paths[-2], "/footer", "/b")}
    report, _ = crawl(pages, max_findings=1)
    assert (report.counts, len(report.findings)) == ({"link-broken": 308}, 1)
    assert causes(report) == [("link-broken", "/footer", 305), ("link-broken", "/b", 2), ("link-broken", "/a", 1)]
    assert [cause.template for cause in report.causes] == [True, False, False]
    first = report.as_dict()["causes"][0]
    assert first.pop("id").startswith("link-broken-") and "template" in first.pop("fix")
    assert first == {
        "code": "link-broken",
        "severity": "error",
        "title": "Broken link",
        "target": f"{SITE}/footer",
        "pages": 305,
        "indexable": 305,
        "template": True,
        "findings": 305,
        "message": f"The page links to {SITE}/footer, which answers 404.",
        "examples": [f"{SITE}/p/{number}" for number in (0, 1, 10, 100, 101)],
    }


def test_dead_links_are_never_merged():
    dead = numbered("/dead/", 120)
    report, _ = crawl(listing("/") | {"/": page("/", *dead)})
    assert sorted(target for _, target, _ in causes(report)) == sorted(dead)


def test_errors_come_first_and_then_the_most_indexable_pages():
    hidden = numbered("/account/", 9)
    blocked = numbered("/private/", 4)
    pages = site(["/a", "/b", *blocked], lambda path: page(path, "/on-two", "/moved"))
    pages |= {path: html_page(NOINDEX, '<a href="/on-nine">x</a>') for path in hidden}
    pages |= {"/": page("/", "/a", "/b", "/moved", *hidden), "/moved": redirect("/a")}
    report, _ = crawl(pages)
    assert causes(report) == [
        ("blocked-by-robots", "Disallow: /private/", 4),
        ("link-broken", "/on-two", 2),
        ("link-broken", "/on-nine", 9),
        ("link-redirects", "/moved", 3),
    ]
    assert [cause.indexable for cause in report.causes] == [4, 2, 0, 3]


@pytest.mark.parametrize(
    ("canonical", "code", "target"),
    [
        ("http://localhost:3000{}", "canonical-target-broken", "http://localhost:3000"),
        (SITE + "{}/gone", "canonical-target-broken", None),
        (SITE + "/gone", "canonical-target-broken", "/gone"),
    ],
)
def test_one_templates_canonical_is_one_cause(canonical, code, target):
    posts = numbered("/blog/", 8)
    pages = site(numbered("/shop/", 20))
    pages |= {path: html_page(f'<link rel="canonical" href="{canonical.format(path)}">', path) for path in posts}
    pages["/shop/0"] = page("/shop/0", *posts)
    report, _ = crawl(pages)
    assert (causes(report), report.causes[0].template) == ([(code, target, 8)], True)


def test_a_few_dead_pages_are_a_cause_each_and_many_are_one():
    gone = numbered("/gone/", 12)
    report, _ = crawl(listing("/", *gone, "/a", "/b") | {"/": page("/"), "/a": (500, {}, ""), "/b": (500, {}, "")})
    assert causes(report) == [
        ("url-status", "404 in place of 200", 12),
        ("url-status", "/a", 1),
        ("url-status", "/b", 1),
    ]


def test_a_link_in_a_few_pages_text_is_in_no_template():
    paths = numbered("/p/", 20)
    report, _ = crawl(site(paths) | {path: page(path, "/gone") for path in paths[:6]})
    assert [(cause.pages, cause.template) for cause in report.causes] == [(6, False)]


def test_a_parameter_on_every_pages_own_link_is_one_cause():
    paths = numbered("/p/", 6)
    pages = site(paths, lambda path: page(path, f"{path}?reply=1")) | {f"{path}?reply=1": page(path) for path in paths}
    assert causes(crawl(pages)[0]) == [("link-not-canonical", "?reply=", 6)]


def test_a_relative_link_in_a_template_is_one_cause():
    paths = [f"{path}/" for path in numbered("/p/", 6)]
    pages = site(paths, lambda path: page(path, "share", "/footer")) | {"/": page("/", *paths, "/footer")}
    assert causes(crawl(pages)[0]) == [("link-broken", "/footer", 7), ("link-broken", "…/share", 6)]


def test_links_that_lack_a_slash_are_one_cause_but_for_those_on_many_pages():
    paths = [f"{path}/" for path in numbered("/p/", 30)]
    pages = site(paths) | {path[:-1]: redirect(path) for path in paths} | {"/": page("/", *(p[:-1] for p in paths))}
    pages |= {path: page(path, "/p/0") for path in paths[1:6]}
    assert causes(crawl(pages)[0]) == [("link-redirects", "/p/0", 6), ("link-redirects", "trailing slash", 1)]


def test_faults_with_different_mechanisms_are_not_merged():
    pages = site(numbered("/meta/", 6), lambda path: page(path, head=NOINDEX))
    others = {path: page(f"{path}?x=1") for path in numbered("/query/", 6)}
    others |= {"/header": page("/header", X_Robots_Tag="noindex"), "/odd": page("/")}
    pages |= others | listing("/", *numbered("/meta/", 6), *others)
    with serving(lambda request: pages.get(request.path.partition("?")[0], MISSING)) as server:
        report = check_sitemaps(SITE, live=True, via=server.url, rate=0)
    assert causes(report, "url-noindex") == [("url-noindex", "meta tag", 6), ("url-noindex", "/header", 1)]
    assert causes(report, "canonical-differs") == [("canonical-differs", "?x=", 6), ("canonical-differs", "/", 1)]


def test_a_chain_is_one_cause_wherever_links_enter_it():
    steps = {
        "/a": redirect("/b"),
        "/b": redirect("/c"),
        "/c": redirect("/"),
        "/x": redirect("/y"),
        "/y": redirect("/x"),
    }
    report, _ = crawl(listing("/") | {"/": page("/", *steps)} | steps)
    assert causes(report, "redirect-chain") == [("redirect-chain", "/a", 2)]
    assert causes(report, "redirect-loop") == [("redirect-loop", "/x", 2)]


def test_a_closed_site_comes_first():
    pages = site(numbered("/p/", 3), robots="Disallow: /")
    pages["/sitemap.xml"] = (200, {}, pages["/sitemap.xml"][2].replace("</loc>", "</loc><lastmod>x</lastmod>"))
    report, _ = crawl(pages)
    assert causes(report) == [("site-closed", "/", 4), ("lastmod-invalid", None, 4)]
    assert report.markdown().startswith("### sitecanon: The site is closed")


def test_a_fault_of_a_file_touches_the_pages_that_it_lists(tmp_path):
    entries = [url(SITE + path) for path in numbered("/p/", 7)]
    files = {
        "sitemap.xml": index(f"{SITE}/a.xml", f"{SITE}/b.xml", f"{SITE}/gone.xml"),
        "a.xml": urlset(*entries).replace("http://www.sitemaps", "https://www.sitemaps"),
        "b.xml": urlset(url("/relative"), url("/other")),
    }
    report = check_sitemaps(write(tmp_path, files) / "sitemap.xml")
    assert causes(report) == [
        ("wrong-namespace", str(tmp_path / "a.xml"), 7),
        ("loc-not-absolute", None, 2),
        ("missing-sitemap", "/gone.xml", 0),
    ]


def test_an_ignored_code_is_no_cause_and_an_id_outlasts_other_changes(tmp_path):
    dated = url(f"{SITE}/a", "<lastmod>x</lastmod>")
    [alone] = checked(tmp_path, urlset(dated, url("/b")), ignore=["loc-not-absolute"]).causes
    later = checked(tmp_path, urlset(url("/b"), url("/c"), url("/d"), dated, dated.replace("/a", "/e"))).causes
    assert (alone.code, later[1].id) == ("lastmod-invalid", alone.id)
