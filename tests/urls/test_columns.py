"""Column types, and how their values are encoded."""

from tests.policy.routes import answer, page_route
from tests.sites import paths


def test_unescaped_characters_match_in_either_spelling(make_site, out):
    site = make_site(page_route("/{slug}/", 'columns.slug.unescaped = "@:+"'), rows=[{"slug": "@a:c++,"}])
    site.build()
    assert paths(out) == {"/@a:c++%2C/"}
    assert answer(site, "/%40a%3Ac%2B%2B,/") == (200, "/@a:c++%2C/")


def test_stored_urls_stay_as_they_are(make_site, out):
    stored = ["/", "kitchen/", "men/tops.html", "/?p=5"]
    site = make_site(page_route("{url}", 'columns.url = "url"'), rows=[{"url": url} for url in stored])
    site.build()
    assert paths(out) == {"/", "/kitchen/", "/men/tops.html", "/?p=5"}
    assert [answer(site, url) for url in ("/?utm=1&p=5", "/?p=6")] == [(200, "/?p=5"), (200, "/")]


def test_a_pattern_that_backtracks_is_named_and_cannot_freeze_a_request(make_site):
    site = make_site('[routes.any]\npaths = ["/{slug}/"]\ncolumns.slug.pattern = "([a-z0-9]+-?)+"')
    assert "pattern" in str(site.warnings)
    assert site.resolve(f"/{'a' * 200}_/").status in (404, 500)
