"""A site that is closed as a whole, and `--staging`."""

import pytest

from sitecanon.audit import check_sitemaps
from tests.audit.test_crawl import FAULTY, MISSING, found, listing, page
from tests.audit.writing import SITE
from tests.net.serving import serving
from tests.running import sitecanon

NOINDEX = '<meta name="robots" content="noindex, nofollow">'
CLOSING_RULES = "\nUser-agent: *\nDisallow: /\nAllow: /sitemap.xml\nAllow: /css/"
SITE_PAGES = FAULTY | {
    "/unlisted": page("/unlisted", "/hidden", "/private/x"),
    "/hidden": page("/hidden", head='<meta name="robots" content="noindex">'),
}


def closed(path, ways):
    """The site's response, behind a staging server that closes it in these ways."""
    status, headers, body = SITE_PAGES.get(path, MISSING)
    if path == "/robots.txt":
        return status, headers, body + CLOSING_RULES * ("robots" in ways)
    if "header" in ways:
        headers = headers | {"X-Robots-Tag": "noindex, nofollow"}
    return status, headers, body.replace("<head>", f"<head>{NOINDEX}") if "meta" in ways else body


def audit(ways, **options):
    with serving(lambda request: closed(request.path, ways)) as server:
        report = check_sitemaps(SITE, via=server.url, rate=0, **options)
    assert "/private/x" not in [request.path for request in server.requests]
    return report


@pytest.fixture(scope="module")
def when_open():
    return found(audit("", crawl=True))


@pytest.mark.parametrize("ways", ["robots", "meta", "header", "robots header"])
@pytest.mark.heavy
def test_a_closed_site_is_one_error_and_with_staging_is_judged_as_the_open_one(when_open, ways):
    for mode in ("live", "crawl"):
        [finding] = audit(ways, **{mode: True}).findings
        assert (finding.code, finding.url, "--staging" in finding.message) == ("site-closed", f"{SITE}/", True)
    report = audit(ways, crawl=True, staging=True)
    # A noindex meta tag on every page hides which pages have one of their own.
    assert found(report) == sorted(when_open + [("page-not-listed", "/hidden")] * (ways == "meta"))
    assert len(report.coverage.set_aside) == len(ways.split())


def test_staging_changes_nothing_on_an_open_site(when_open):
    report = audit("", crawl=True, staging=True)
    assert (found(report), report.coverage.set_aside) == (when_open, ())


def test_a_sitemap_of_noindex_pages_does_not_make_a_closed_site():
    paths = [f"/{n}" for n in range(6)]
    pages = listing(*paths) | {path: page(path, head=NOINDEX) for path in paths} | {"/": page("/")}
    with serving(lambda request: pages.get(request.path, MISSING)) as server:
        assert check_sitemaps(SITE, live=True, staging=True, via=server.url, rate=0).counts == {"url-noindex": 6}


def test_the_command_says_what_it_set_aside():
    pages = listing("/") | {"/": page("/"), "/robots.txt": (200, {}, "User-agent: *\nDisallow: /")}
    with serving(lambda request: pages.get(request.path, MISSING)) as server:
        without = sitecanon("check", SITE, "--via", server.url, "--json")
        done = sitecanon("check", SITE, "--via", server.url, "--crawl", "--staging")
    assert (without.returncode, without.json["counts"], done.returncode) == (1, {"site-closed": 1}, 0)
    assert f'Set aside by --staging: {SITE}/robots.txt, line 2, "Disallow: /".' in done.stdout
