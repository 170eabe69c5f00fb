"""Polylang, on made tables."""

import pytest

from sitecanon.errors import RuleError
from tests.sites import ORIGIN

pytestmark = pytest.mark.heavy

SETTINGS = {"force_lang": 1, "hide_default": True, "rewrite": True, "redirect_lang": False, "default_lang": "en"}


class Languages:
    def __init__(self, made, locales=None, **settings):
        self.made = made
        locales = locales or {"de": "de_DE_formal", "en": "en_US"}
        made.activate("polylang/polylang.php")
        made.options(polylang=SETTINGS | settings)
        self.of_posts = {
            slug: made.term(slug, "language", description={"locale": locale, "rtl": 0, "flag_code": slug})
            for slug, locale in locales.items()
        }
        self.of_terms = {slug: made.term(f"pll_{slug}", "term_language") for slug in locales}

    def link(self, kind, **versions):
        """Give posts or terms their languages, and make them translations of each other."""
        languages = self.of_posts if kind == "post" else self.of_terms
        group = self.made.term("pll_6953a1b2c3d4e", f"{kind}_translations", description=versions)
        for slug, version in versions.items():
            self.made.relate(version, languages[slug], group)


def test_translations_homes_and_archives(made):
    languages = Languages(made)
    news = made.term("news")
    nachrichten = made.term("nachrichten")
    languages.link("term", en=news, de=nachrichten)
    languages.link("post", en=made.post("kettle", news), de=made.post("kessel", nachrichten, _wp_old_slug="alt"))
    made.post("nur-deutsch", languages.of_posts["de"])
    made.page("no-language")
    pairs = [
        ("/", "/de/"),
        ("/kettle/", "/de/kessel/"),
        ("/category/news/", "/de/category/nachrichten/"),
        ("/author/admin/", "/de/author/admin/"),
    ]
    expected = {path: {"en": pair[0], "de": pair[1]} for pair in pairs for path in pair}
    assert made.listed() == expected | {"/de/nur-deutsch/": {}, "/no-language/": {}}
    renamed, prefixed = made.decide("/de/alt/", "/en/kettle/")
    assert (renamed.redirect, prefixed.status) == (f"{ORIGIN}/de/kessel/", 404)
    assert made.notes() == []


def test_a_region_only_where_two_versions_share_a_language(made):
    languages = Languages(made, {"en": "en_US", "uk": "en_GB", "by": "bel", "ceb": "ceb"})
    languages.link("post", en=made.page("a"), uk=made.page("b"), ceb=made.page("c"))
    languages.link("post", uk=made.page("d"), by=made.page("e"))
    listed = made.listed()
    assert listed["/a/"] == {"en-US": "/a/", "en-GB": "/uk/b/"}
    assert listed["/uk/d/"] == {"en": "/uk/d/", "be": "/by/e/"}
    assert listed["/ceb/c/"] == {}
    assert made.notes() == ["These languages have no hreflang code of their own, so no alternates: ceb."]


@pytest.mark.parametrize(
    ("settings", "english", "german"),
    [
        ({"hide_default": False}, f"{ORIGIN}/en", f"{ORIGIN}/de"),
        ({"rewrite": False}, ORIGIN, f"{ORIGIN}/language/de"),
        ({"force_lang": 2}, ORIGIN, "https://de.example.com"),
        ({"force_lang": 2, "hide_default": False}, "https://en.example.com", "https://de.example.com"),
        ({"force_lang": 3, "domains": {"en": ORIGIN, "de": "https://example.org/"}}, ORIGIN, "https://example.org"),
    ],
)
def test_where_the_language_is(made, settings, english, german):
    Languages(made, **settings).link("post", en=made.page("about"), de=made.page("ueber"))
    with made.load() as site:
        site.build()
        assert site.resolve(f"{german}/ueber/").alternates == {"en": f"{english}/about/", "de": f"{german}/ueber/"}


def test_the_language_follows_the_sites_folder(made):
    languages = Languages(made)
    languages.link("post", en=made.page("about"), de=made.page("ueber"))
    made.options(home=f"{ORIGIN}/notes", permalink_structure="/%postname%")
    page, home = made.decide("/notes/about", "/notes/")
    assert (page.alternates["de"], home.alternates["de"]) == (f"{ORIGIN}/notes/de/ueber", f"{ORIGIN}/notes/de/")
    made.options(posts_per_page=1)
    made.post("eins", languages.of_posts["de"])
    made.post("zwei", languages.of_posts["de"])
    assert made.decide("/notes/de/page/2")[0].canonical == f"{ORIGIN}/notes/de/page/2"


@pytest.mark.parametrize(
    ("settings", "english", "german"),
    [
        ({}, "/", "/de/start/"),
        ({"redirect_lang": True}, "/", "/de/"),
        ({"hide_default": False}, "/en/front/", "/de/start/"),
    ],
)
def test_a_static_front_page(made, settings, english, german):
    languages = Languages(made, **settings)
    front = made.page("front")
    blog = made.page("blog")
    languages.link("post", en=front, de=made.page("start"))
    languages.link("post", en=blog, de=made.page("artikel"))
    made.options(show_on_front="page", page_on_front=front, page_for_posts=blog)
    listed = made.listed()
    assert (len(listed), listed[german]) == (4, {"en": english, "de": german})
    assert made.decide("/de/artikel/")[0].route == "posts_page"


@pytest.mark.parametrize(("post_types", "path"), [([], "/product/topf/"), (["product"], "/de/product/topf/")])
def test_products_have_a_language_only_if_they_are_translated(made, post_types, path):
    languages = Languages(made, post_types=post_types)
    made.activate("woocommerce/woocommerce.php")
    made.post("topf", languages.of_posts["de"], post_type="product")
    assert made.listed().keys() == {"/", "/de/", path}


@pytest.mark.parametrize(
    ("settings", "structure", "message"),
    [
        ({"force_lang": 0}, "/%postname%/", "set from content"),
        ({}, "", "neither plain nor"),
        ({}, "/index.php/%postname%/", "neither plain nor"),
        ({"force_lang": 3, "domains": {"en": ORIGIN}}, "/%postname%/", "domain for de is not valid"),
        ({"locales": {"e'n": "en_US"}}, "/%postname%/", "has the language code"),
    ],
)
def test_what_a_rule_file_cannot_say_stops_the_draft(made, settings, structure, message):
    Languages(made, **settings)
    made.options(permalink_structure=structure)
    with pytest.raises(RuleError, match=message):
        made.draft()
