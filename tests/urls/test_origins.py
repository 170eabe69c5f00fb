"""Which origins are valid, and what becomes of a path in one."""

import pytest

import sitecanon
from tests.policy.routes import answer, page_route
from tests.sites import ORIGIN


@pytest.mark.parametrize("origin", [f"{ORIGIN}/docs/", "https://${HOST}/docs", f"${{UNSET:-{ORIGIN}/docs}}"])
def test_a_path_that_the_file_writes_in_its_origin_must_be_the_base_path(make_site, monkeypatch, origin):
    monkeypatch.setenv("HOST", "www.example.com")
    for other in ("", 'base_path = "/manual/"'):
        with pytest.raises(sitecanon.RuleError, match=r'site\.origin: .* set base_path = "/docs/"'):
            make_site(page_route("/{slug}/"), f'origin = "{origin}"\n{other}', rows=[])
    site = make_site(page_route("/{slug}/"), f'origin = "{origin}"\nbase_path = "/docs/"', rows=[{"slug": "a"}])
    assert (answer(site, "/docs/a/"), site.warnings) == ((200, "/docs/a/"), ())


def test_a_path_in_an_origin_from_the_environment_is_cut(make_site, monkeypatch):
    monkeypatch.setenv("SITE_URL", f"{ORIGIN}/login?next=1")
    site = make_site(page_route("/{slug}/"), 'origin = "${SITE_URL}"', rows=[{"slug": "a"}])
    assert (answer(site, "/a/"), "base_path" in site.warnings[0]) == ((200, "/a/"), True)


def test_a_path_in_a_locales_origin_is_refused(make_site):
    locales = '[locales]\nlist = ["en", { code = "de", origin = "https://example.ch/de/" }]'
    with pytest.raises(sitecanon.RuleError, match='prefix = "de"'):
        make_site(page_route("/{slug}/") + locales, rows=[])


@pytest.mark.parametrize(
    ("settings", "url", "wanted"),
    [
        ('origin = "//www.example.com"', "/a/", "//www.example.com/a/"),
        ('origin = "//www.example.com"', "//www.example.com/a/", "//www.example.com/a/"),
        ('origin = ""\nrequest_host = true', "http://Shop.example.org:8080/a", "//shop.example.org:8080/a/"),
        ('origin = ""\nrequest_host = true', 'http://a"b.example.org/a', None),
        ('origin = ""\nrequest_host = true', "http://localhost/a", None),
        ("request_host = true", "http://shop.example.org/a", f"{ORIGIN}/a/"),
        ('origin = ""', "http://shop.example.org/a", None),
    ],
)
def test_origins_for_tags(make_site, settings, url, wanted):
    decision = make_site('[routes.a]\npaths = ["/a/"]', settings).resolve(url)
    assert (decision.status, decision.indexable, decision.canonical) == (200, True, wanted)
