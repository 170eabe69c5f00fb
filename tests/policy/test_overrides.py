"""An editor's own canonical is used verbatim, and warned about."""

import pytest

from tests.sites import ORIGIN, paths

RULES = '[routes.r]\npaths = ["/{slug}/", "/old/{slug}/"]\nsource = "rows"\ncanonical = "own"\nnoindex_if = ["off"]'
ROWS = [
    {"slug": "good", "own": None, "off": 0},
    {"slug": "hidden", "own": None, "off": 1},
    {"slug": "onward", "own": f"{ORIGIN}/good/", "off": 0},
    {"slug": "back", "own": f"{ORIGIN}/mine/", "off": 0},
]
CASES = [
    (f"{ORIGIN}/good/", []),
    ("https://Partner.example.org/Story?id=9&from=https://a.example", []),
    ("/good/", ["relative"]),
    ("//other.example.org/x", ["relative"]),
    ("/hidden/", ["relative", "noindex"]),
    ("https://a b.example/", ["malformed"]),
    ("htps://www.example.com/good/", ["malformed"]),
    (f"{ORIGIN}/{ORIGIN}/good/", ["malformed"]),
    (f"{ORIGIN}/nothing/", ["missing"]),
    (f"{ORIGIN}/hidden/", ["noindex"]),
    (f"{ORIGIN}/onward/", ["chain"]),
    (f"{ORIGIN}/old/good/", ["chain"]),
    ("http://www.example.com/good/", ["chain"]),
    (f"{ORIGIN}/back/", ["loop"]),
    (f"{ORIGIN}/mine", ["alias"]),
    ("http://www.example.com/mine/?utm=1", ["alias"]),
    ("/mine/", ["relative"]),
]


@pytest.mark.parametrize(("value", "codes"), CASES)
def test_a_form_can_ask_before_saving(make_site, value, codes):
    site = make_site(RULES, rows=[*ROWS, {"slug": "mine", "own": None, "off": 0}])
    assert [warning.code for warning in site.check_canonical(value, url="/old/mine/")] == codes


@pytest.mark.parametrize(("value", "codes"), CASES)
def test_a_build_warns_and_the_value_is_used_as_it_is(make_site, out, value, codes):
    site = make_site(RULES, rows=[*ROWS, {"slug": "mine", "own": value, "off": 0}])
    warnings = [warning for warning in site.build().warnings if "/mine/: " in warning]
    assert sorted(warning.split("`")[1] for warning in warnings) == sorted(codes)
    assert (site.resolve("/mine/").canonical, paths(out)) == (value, {"/good/"})


def test_a_canonical_that_is_the_pages_own_url_changes_nothing(make_site, out):
    site = make_site(RULES, rows=[{"slug": "mine", "own": f"{ORIGIN}/mine/", "off": 0}])
    assert (site.build().warnings, paths(out)) == ([], {"/mine/"})
    assert site.check_canonical(f"{ORIGIN}/mine/", url="/mine/") == []


def test_tags_and_headers_keep_it_text(make_site):
    decision = make_site(RULES, rows=[{"slug": "a", "own": '/"><script>ü\r\nSet-Cookie: a', "off": 0}]).resolve("/a/")
    assert decision.head_tags() == '<link rel="canonical" href="/&quot;&gt;&lt;script&gt;ü\r\nSet-Cookie: a" />'
    assert decision.headers() == [("Link", '</%22%3E%3Cscript%3E%C3%BC%0D%0ASet-Cookie:%20a>; rel="canonical"')]
