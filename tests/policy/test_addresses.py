"""Sub-paths, real URL schemes, and the keys that describe them."""

import pytest

import sitecanon
from tests import running
from tests.policy.routes import answer, page_route
from tests.sites import ORIGIN, entries, paths, write_rules


def test_a_base_path_holds_the_routes_and_the_sitemap(make_site, out):
    site = make_site(page_route("/{slug}/"), 'base_path = "/docs/"', rows=[{"slug": "a"}])
    assert site.build().index_url == f"{ORIGIN}/docs/sitemap.xml"
    assert list(entries(out)) == [site.url_for("page", slug="a")] == [f"{ORIGIN}/docs/a/"]
    assert (answer(site, "/docs/a/"), answer(site, "/a/")) == ((200, "/docs/a/"), (404, ""))


def test_a_stored_url_redirects_from_its_other_trailing_slash(make_site):
    old = '[routes.old]\npaths = ["{url}"]\ncolumns.url = "url"\nvalues.url = ["/old/"]\nredirect_to.url = "/a/"'
    rules = page_route("{url}", f'columns.url = "url"\n{old}')
    rows = [{"url": url} for url in ("/", "/a/", "/b.html", "/both", "/both/", "/q/?id=1")]
    site = make_site(rules, 'redirect = ["trailing_slash"]', rows=rows)
    assert [answer(site, url) for url in ("/a?x=1", "/b.html/", "/q?id=1", "/old")] == [
        (301, "/a/?x=1"),
        (301, "/b.html"),
        (301, "/q/?id=1"),
        (301, "/a/"),
    ]
    assert [answer(site, url) for url in ("/", "/both", "/both/")] == [(200, "/"), (200, "/both"), (200, "/both/")]
    assert site.decide("page", {"url": "/a/"}, "/a").redirect == f"{ORIGIN}/a/"
    assert answer(site, "/c/") == answer(make_site(rules, rows=rows), "/a") == (404, "")


def test_a_list_on_two_hosts_under_a_base_path(out):
    urls = ["/docs/a", "/docs/a/", "/docsx", "https://de.example.com/docs/b"]
    result = sitecanon.build_urls(urls, origin=[ORIGIN, "https://de.example.com"], base_path="/docs/", out=out)
    assert ([host.urls for host in result.origins.values()], result.excluded) == ([2, 1], {"outside_base_path": 1})
    assert "with and without a trailing slash" in str(result.warnings)


def test_a_stale_decorative_slug_is_an_alias(make_site):
    keys = 'columns = { id = "id", title = { decorative = true } }'
    site = make_site(
        page_route("/issues/{id}-{title}/", keys), 'redirect = ["alias"]', rows=[{"id": 7, "title": "new"}]
    )
    assert answer(site, "/issues/7-old-title/") == (301, "/issues/7-new/")


def test_later_pages_with_a_template_of_their_own_counted_from_0(make_site, out):
    pages = 'pages = { total = "n", size = 1, path = "/{slug}-{n}.html", first = 0, empty = "unlisted" }'
    site = make_site(page_route("/{slug}.html", pages), rows=[{"slug": "tea", "n": 2}, {"slug": "none", "n": 0}])
    site.build()
    assert paths(out) == {"/tea.html", "/tea-1.html"}
    assert (site.resolve("/tea-1.html").page, site.resolve("/none.html").indexable) == (2, True)
    suffixed = make_site(page_route("/{slug}.html", 'pages = { suffix = "-{n}.html" }'), rows=[])
    assert "pages.path" in str(suffixed.warnings)


@pytest.mark.parametrize(("suffix", "first", "beyond"), [("{n}/", "/a/1/", "/a/9/"), ("?p={n}", "/a/?p=1", "/a/?p=9")])
def test_a_number_on_the_first_page_may_redirect(make_site, suffix, first, beyond):
    pages = f'pages = {{ max = 2, suffix = "{suffix}", out_of_range = "first_page" }}'
    site = make_site(page_route("/{slug}/", pages), 'redirect = ["page_number"]', rows=[{"slug": "a"}])
    assert [answer(site, url) for url in (first, beyond, "/a/?x=1")] == [(301, "/a/"), (301, "/a/"), (200, "/a/")]


def test_flags_for_nofollow_and_for_staying_out_of_the_sitemap(make_site, out):
    rows = [{"slug": "a", "flag": 1}, {"slug": "b", "flag": 0}]
    site = make_site(page_route("/{slug}/", 'nofollow_if = ["flag"]\nunlisted_if = ["flag"]'), rows=rows)
    assert (site.build().excluded, paths(out), site.resolve("/a/").robots) == (
        {"unlisted": 1},
        {"/b/"},
        "index,nofollow",
    )


def test_a_slug_in_the_other_unicode_form_is_an_alias(make_site):
    assert answer(make_site(page_route("/{slug}/"), rows=[{"slug": "cafe\u0301"}]), "/caf%C3%A9/") == (
        200,
        "/cafe%CC%81/",
    )


def test_a_mistyped_column_is_bad_usage_for_resolve(tmp_path):
    (tmp_path / "rows.csv").write_text("slug\na\n")
    rules = write_rules(tmp_path, page_route("/{slg}/") + '[sources.rows]\nfile = "rows.csv"')
    done = running.sitecanon("resolve", rules, "/a/")
    assert (done.returncode, 'Did you mean "slug"' in done.stderr) == (2, True)
    assert sitecanon.load(rules).resolve("/a/").status == 500


MOVED = """
[routes.moved]
paths = ["{old}"]
columns.old = "url"
source = "moves"
redirect_to = { column = "new" }
"""
MOVES = {
    "/one": "/two",
    "/two": "/a/",
    "/a/": "/b/",
    "/?p=5": "/a/",
    "/removed/": "/a/",
    "/ping": "/pong",
    "/pong": "/ping",
    "/dead": "/none/",
    "/to-gone": "/gone/",
    "/guide": "/files/guide.pdf",
}


@pytest.fixture
def moved(make_site):
    rows = [{"slug": slug, "gone": slug != "a"} for slug in ("a", "gone", "removed")]
    rules = page_route("/{slug}/", 'gone_if = ["gone"]') + MOVED + '[routes.home]\npaths = ["/"]'
    return make_site(rules, rows=rows, moves=[{"old": old, "new": new} for old, new in MOVES.items()])


@pytest.mark.parametrize(
    ("url", "wanted"),
    [
        ("/one?x=1", (301, "/a/?x=1")),
        ("/a/", (200, "/a/")),
        ("/?p=5&x=1", (301, "/a/?x=1")),
        ("/removed/", (301, "/a/")),
        ("/gone/", (410, "")),
        ("/to-gone", (410, "")),
        ("/ping", (404, "")),
        ("/dead", (404, "")),
        ("/guide", (301, "/files/guide.pdf")),
    ],
)
def test_old_addresses(moved, url, wanted):
    assert answer(moved, url) == wanted


def test_a_build_warns_about_loops_and_dead_targets(moved):
    result = moved.build()
    assert (result.urls, result.excluded) == (2, {"gone": 2})
    assert sorted(("/ping" in text, "/dead" in text) for text in result.warnings) == [(False, True), (True, False)]


@pytest.mark.parametrize(("stored", "requested"), [("cafe\u0301", "caf%C3%A9"), ("caf\u00e9", "cafe%CC%81")])
def test_stored_urls_and_old_addresses_match_in_the_other_unicode_form(make_site, stored, requested):
    rules = """
        [routes.page]
        paths = ["{url}"]
        columns.url = "url"
        source = "pages"
        [routes.old]
        paths = ["{old}", "/by-slug/{slug}/"]
        columns.old = "url"
        source = "olds"
        redirect_to = { column = "new" }"""
    olds = [
        {"old": f"/old/{stored}", "slug": stored, "new": "/new"},
        {"old": f"/respelled/{stored}", "slug": "x", "new": f"/respelled/{requested}"},
    ]
    site = make_site(rules, 'redirect = ["trailing_slash"]', pages=[{"url": f"/{stored}/"}], olds=olds)
    paths = ["/{}/", "/{}", "/old/{}", "/old/{}/", "/by-slug/{}/", "/respelled/{}"]
    assert [site.resolve(path.format(requested)).status for path in paths] == [200, 301, 301, 301, 301, 404]
    assert site.resolve(f"/respelled/{stored}").redirect.endswith(f"/respelled/{requested}")  # It is no loop.
