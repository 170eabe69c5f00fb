"""Locales that have the same `value`, and so read the same rows."""

import pytest

import sitecanon
from tests.pages.test_locales import POSTS, clusters, posts
from tests.sites import ORIGIN, run_sql, write_rules

GERMANY = '{ code = "de-DE", prefix = "de", value = "de" }'
AUSTRIA = '{ code = "de-AT", prefix = "at", value = "de" }'
SHARED = f'list = ["en", {GERMANY}, {AUSTRIA}]\n'
STORED = POSTS.replace('["/{slug}/"]', '["{slug}"]\ncolumns.slug = "url"')
AUSTRIAN_ORIGIN = "https://example.at"


def austria(keys):
    return POSTS + SHARED.replace('"at"', f'"at", {keys}')


@pytest.mark.parametrize("source", ['file = "posts.csv"', 'sql = "SELECT * FROM posts"'])
def test_a_row_is_a_page_in_each_locale_with_the_whole_set(make_site, tmp_path, out, source):
    (tmp_path / "posts.csv").write_text("id,locale,slug,off\n1,en,a,0\n1, DE,b,0\n2,xx,c,0\n")
    rows = "(1, 'en', 'a', 0), (1, ' DE', 'b', 0), (2, 'xx', 'c', 0)"
    run_sql(tmp_path / "site.db", f"CREATE TABLE posts (id, locale, slug, off); INSERT INTO posts VALUES {rows}")
    with make_site(f'{POSTS}{SHARED}[database]\nurl = "sqlite:///site.db"\n[sources.posts]\n{source}') as site:
        whole = {"en": "/a/", "de-DE": "/de/b/", "de-AT": "/at/b/"}
        assert clusters(site, out) == dict.fromkeys(whole.values(), whole)
        decision = site.resolve("/at/b/")
        assert (decision.locale, decision.canonical) == ("de-AT", f"{ORIGIN}/at/b/")
        assert site.resolve("/at/a/").status == 404
        assert site.build().excluded == {"unknown_locale": 1}


def test_a_code_is_shared_as_a_value_and_another_code_names_one_locale(make_site, out):
    site = make_site(POSTS + f'list = [{AUSTRIA}, "de"]', posts=posts((1, "de", "a"), (2, "de_AT", "b")))
    both = {"de-AT": "/a/", "de": "/de/a/"}
    assert clusters(site, out) == {"/a/": both, "/de/a/": both, "/b/": {}}
    assert site.url_for("post", slug="a", locale="de") == f"{ORIGIN}/de/a/"


def test_an_empty_value_is_the_default_locales_and_rows_without_a_group_stay_apart(make_site, out):
    site = make_site(POSTS + f'list = [{GERMANY}, {AUSTRIA}, "en"]', posts=posts((None, "", "a"), (None, "de", "b")))
    first = {"de-DE": "/a/", "de-AT": "/at/a/"}
    second = {"de-DE": "/b/", "de-AT": "/at/b/"}
    assert clusters(site, out) == {"/a/": first, "/at/a/": first, "/b/": second, "/at/b/": second}


@pytest.mark.parametrize(
    ("keys", "excluded", "status"), [("routes = []", {}, 307), ("published = false", {"unpublished_locale": 1}, 200)]
)
def test_each_locale_keeps_its_own_settings(make_site, out, keys, excluded, status):
    site = make_site(austria(keys), posts=posts((1, "en", "a"), (1, "de", "b")))
    both = {"en": "/a/", "de-DE": "/de/b/"}
    assert clusters(site, out) == {"/a/": both, "/de/b/": both}
    assert site.build().excluded == excluded
    assert site.resolve("/at/b/").status == status


def test_localized_paths_and_redirects_stay_in_the_requested_locale(make_site, out):
    old = '[routes.old]\npaths = ["/old/{id}/"]\nsource = "posts"\nlocale = "locale"\nredirect_to.route = "post"\n'
    rules = POSTS.replace("[locales]", 'localized.de-AT = "/beitrag/{slug}/"\n[locales]')
    site = make_site(old + rules + SHARED, posts=posts((1, "de", "b")))
    assert set(clusters(site, out)) == {"/de/b/", "/at/beitrag/b/"}
    targets = [site.resolve(f"{prefix}/old/1/").redirect for prefix in ("/de", "/at", "")]
    assert targets == [f"{ORIGIN}/de/b/", f"{ORIGIN}/at/beitrag/b/", None]


@pytest.mark.parametrize(
    ("locales", "owners"),
    [
        (SHARED, {"de-DE": "/b.html"}),
        (SHARED.replace('prefix = "de"', "published = false"), {"de-AT": "/b.html"}),
        (
            SHARED.replace('prefix = "at"', f'origin = "{AUSTRIAN_ORIGIN}"'),
            {"de-DE": "/b.html", "de-AT": f"{AUSTRIAN_ORIGIN}/b.html"},
        ),
    ],
)
def test_a_stored_url_is_one_page_on_each_host(make_site, out, locales, owners):
    site = make_site(STORED + locales, posts=posts((1, "en", "/a.html"), (1, "de", "/b.html")))
    whole = {"en": "/a.html", **owners}
    assert clusters(site, out) == dict.fromkeys(whole.values(), whole)
    result = site.build()
    assert (result.excluded, result.warnings) == ({}, [])


def test_many_pages_of_few_rows_do_not_hide_that_most_rows_are_rejected(make_site):
    swiss = '{ code = "de-CH", value = "de" }'
    rows = posts(*((n, "de" if n < 4 else "xx", f"p{n}") for n in range(10)))
    with pytest.raises(sitecanon.NotPublishedError, match="6 of 10 pages cannot be listed"):
        make_site(POSTS + f"list = [{GERMANY}, {AUSTRIA}, {swiss}]", posts=rows).build()


def test_compare_counts_and_samples_each_locale(tmp_path):
    aliased = POSTS.replace('"/{slug}/"', '"/{slug}/", "/alias/{slug}/"')
    old = write_rules(tmp_path, aliased + SHARED).rename(tmp_path / "old.toml")
    new = write_rules(tmp_path, POSTS + f'list = ["en", {GERMANY}]')
    lost = []
    sitecanon.compare(
        old, new, sources={"posts": posts((1, "de", "b"))}, on_difference=lambda *found: lost.append(found)
    )
    paths = {url.removeprefix(ORIGIN) for _, kind, url in lost if kind == "lost"}
    assert paths >= {"/at/b/", "/at/alias/b/", "/de/alias/b/"}
    assert "/de/b/" not in paths


def test_a_link_to_a_shared_row_takes_any_of_its_locales(make_site):
    [row] = posts((1, "de", "b"))
    site = make_site(POSTS + SHARED, posts=[row])
    links = [site.url_for("post", row, locale=code) for code in (None, "de-DE", "de-AT")]
    assert links == [f"{ORIGIN}/de/b/", f"{ORIGIN}/de/b/", f"{ORIGIN}/at/b/"]
    with pytest.raises(sitecanon.RuleError, match="the row is in locale"):
        site.url_for("post", row, locale="en")
