"""Sites on which the sitemap and `resolve` are easily led apart."""

import re

import pytest

import sitecanon
from tests import running
from tests.sites import ORIGIN, entries, paths, shards, write_rules

POSTS = '[routes.post]\npaths = ["/{slug}/"]\nsource = "posts"\n'
ABOUT = '[routes.about]\npaths = ["/about/"]\n'


def agreed(site, out, **options):
    """Build, and confirm that each listed URL resolves to itself with the same alternates."""
    result = site.build(**options)
    for url, entry in entries(out).items():
        decision = site.resolve(url)
        assert (decision.in_sitemap, decision.canonical, decision.alternates) == (True, url, entry["alternates"])
    return result


def test_a_source_whose_only_row_is_shadowed(make_site, out):
    assert agreed(make_site(ABOUT + POSTS, posts=[{"slug": "about"}]), out).excluded == {"shadowed": 1}


def test_two_fixed_routes_with_one_path(make_site, out):
    result = agreed(make_site(ABOUT + ABOUT.replace("routes.about", "routes.again")), out)
    assert (result.urls, sum(result.excluded.values())) == (1, 1)


def test_a_duplicate_row_changes_nothing_else(make_site, tmp_path):
    """Without one, the saved pages are read by a shortcut."""
    rules = ABOUT + POSTS + 'lastmod = "day"\nimages = "image"\nnoindex_if = ["hide"]\n'
    rules += '[routes.tag]\npaths = ["/tag/{slug}/"]\nsource = "posts"\n[routes.cart]\npaths = ["/{slug}/cart/"]\n'
    rules += 'source = "posts"\nsitemap = false'
    rows = [
        {"id": n, "slug": f"p{n}", "day": "2020-01-02" * (n % 2), "image": f"/{n}.jpg" * (n % 3 == 0), "hide": n == 4}
        for n in range(12)
    ]
    built = []
    for name, posts in (("sound", rows), ("repeated", [*rows, {**rows[1], "id": 99}])):
        result = make_site(rules, posts=posts).build(out=tmp_path / name)
        built.append((result.urls, result.excluded.get("duplicate"), shards(tmp_path / name)))
    assert built == [(24, None, built[1][2]), (24, 2, built[0][2])]


@pytest.mark.heavy
def test_300000_rows_imported_twice(make_site, tmp_path):
    (tmp_path / "posts.csv").write_text("slug\n" + "".join(f"post-{n}\n" for n in range(300_000)) * 2)
    result = make_site(POSTS + '[sources.posts]\nfile = "posts.csv"').build()
    assert (result.urls, result.excluded) == (300_000, {"duplicate": 300_000})


def test_a_value_of_the_pages_own_url_that_indexable_query_forbids(make_site, out):
    rules = '[routes.rank]\npaths = ["/rank/?sort={sort}"]\nvalues = {sort = [1, 2]}\nindexable_query = {sort = ["1"]}'
    agreed(make_site(rules), out)
    assert paths(out) == {"/rank/?sort=1"}


def test_a_page_suffix_that_another_route_also_spells(make_site, out):
    rules = '[routes.home]\npaths = ["/"]\npages = { suffix = "?p={n}", max = 3 }\n' + POSTS.replace(
        "{slug}/", "?p={id}"
    )
    agreed(make_site(rules, posts=[{"id": 2}]), out)
    assert {"/", "/?p=2"} <= paths(out)


def test_two_paged_rows_of_one_group_and_locale(make_site, out):
    rules = POSTS + 'locale = "locale"\ngroup = "g"\npages = { max = 2 }\n[locales]\nlist = ["en", "de"]'
    rows = [{"slug": slug, "locale": locale, "g": 1} for slug, locale in (("a-b", "en"), ("a", "en"), ("c", "de"))]
    assert agreed(make_site(rules, posts=rows), out).urls == 6


def test_a_route_with_no_placeholder_over_many_rows(make_site, out):
    rows = [{"id": 1500 - n, "hidden": n < 1499} for n in range(1500)]
    assert agreed(make_site(POSTS.replace("{slug}", "all") + 'noindex_if = ["hidden"]', posts=rows), out).urls == 1


def test_a_python_boolean_in_a_path(make_site, out):
    site = make_site(POSTS, posts=[{"slug": True}])
    agreed(site, out)
    assert list(entries(out)) == [site.url_for("post", slug=True)] == [f"{ORIGIN}/true/"]


def test_an_unreadable_flag_in_an_unlisted_route_that_overlaps(tmp_path):
    (tmp_path / "posts.csv").write_text("slug,hidden\na,maybe\n")
    rules = POSTS.replace("routes.post", "routes.quiet") + 'sitemap = false\nnoindex_if = ["hidden"]\n' + POSTS
    write_rules(tmp_path, rules + '[sources.posts]\nfile = "posts.csv"\n[publish]\nmetrics = "build.prom"')
    done = running.sitecanon("build", "site.toml", "--json", cwd=tmp_path)
    assert (done.returncode, done.json["outcome"], "maybe" in done.stderr) == (3, "failed", True)
    assert "failed" in (tmp_path / "build.prom").read_text()


def test_lists_that_cannot_fit_in_an_index_are_refused_before_they_are_made(make_site):
    site = make_site(POSTS + 'pages = { total = "n", size = 1 }', posts=[{"slug": n, "n": 9**7} for n in range(1000)])
    with pytest.raises(sitecanon.NotPublishedError, match="do not fit in 50,000 files"):
        site.build()


@pytest.mark.parametrize(
    ("rules", "row", "advice"),
    [
        (POSTS, {"slug": "faq/products"}, 'type "path"'),
        (POSTS + 'columns.slug = "id"', {"slug": "0b9d3c5e-8f1a-4c2b-9d7e-6a5b4c3d2e1f"}, 'type "slug"'),
    ],
)
def test_a_value_that_wants_another_type(make_site, rules, row, advice):
    assert advice in str(make_site(ABOUT + rules, posts=[row, {"slug": 7}]).build().warnings)


def test_a_link_header_too_long_for_nginx(make_site):
    codes = [f"en-{region}" for region in re.findall("..", "USGBAUCAIEINNZSGZADEFRESITNLSENODKFIPLPT")]
    site = make_site(f'{POSTS}[locales]\nlist = {codes}\nhreflang = ["header"]', posts=[{"slug": "茶" * 20}])
    assert "proxy_buffer_size" in str(site.build().warnings)


def test_later_pages_of_a_stored_url_follow_their_own_template(make_site, out):
    rules = """[routes.list]
paths = ["{url}"]
columns = { url = "url", id = "id" }
source = "lists"
pages = { max = 2, path = "/list/{id}/{n}/" }"""
    agreed(make_site(rules, lists=[{"id": 4, "url": "/tea.html"}]), out)
    assert paths(out) == {"/tea.html", "/list/4/2/"}


GONE = 'gone_if = ["gone"]\n'


@pytest.mark.parametrize("template", ["/{slug}/", "{slug}"], ids=["slug", "stored URL"])
@pytest.mark.parametrize("order", [(1, 2), (2, 1)], ids=["gone first", "live first"])
def test_a_slug_that_is_used_again_belongs_to_the_live_row(make_site, out, template, order):
    is_stored = template == "{slug}"
    slug = "/tea/" if is_stored else "tea"
    rules = POSTS.replace("/{slug}/", template) + GONE + 'columns.slug = "url"\n' * is_stored
    site = make_site(
        rules, posts=[{"id": order[0], "slug": slug, "gone": 1}, {"id": order[1], "slug": slug, "gone": 0}]
    )
    assert (site.build().warnings, paths(out)) == ([], {"/tea/"})
    assert (site.resolve("/tea/").status, site.resolve("/tea/").in_sitemap) == (200, True)


def test_another_routes_live_page_takes_over_a_url_that_is_gone(make_site, out):
    others = '[routes.page]\npaths = ["/{slug}/"]\nvalues.slug = ["tea"]\n[routes.any]\npaths = ["/{word}/"]'
    site = make_site(POSTS + GONE + others, posts=[{"slug": "tea", "gone": 1}, {"slug": "old", "gone": 1}])
    assert (site.build().warnings, paths(out)) == ([], {"/tea/"})
    assert [site.resolve(url).route for url in ("/tea/", "/tea")] == ["page", "page"]
    assert site.resolve("/old/").status == 410
