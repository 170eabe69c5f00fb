"""hreflang clusters, in the sitemap and in decisions alike."""

import json
import random
import re

import pyarrow as pa
import pytest

from tests.sites import ORIGIN, entries, paths, shards

POSTS = """
[routes.post]
paths = ["/{slug}/"]
source = "posts"
locale = "locale"
group = "id"
noindex_if = ["off"]
[locales]
"""
ABOUT = '[routes.about]\npaths = ["/about/"]\n'


def posts(*rows):
    return [dict(zip(("id", "locale", "slug", "off"), (*row, 0), strict=False)) for row in rows]


def clusters(site, out):
    """Each listed path's alternates as paths, which its decision must give too."""
    site.build()
    listed = entries(out)
    assert {url: site.resolve(url).alternates for url in listed} == {u: e["alternates"] for u, e in listed.items()}
    return {
        url.removeprefix(ORIGIN): {code: href.removeprefix(ORIGIN) for code, href in entry["alternates"].items()}
        for url, entry in listed.items()
    }


def test_short_codes_keep_a_region_only_where_a_set_has_its_language_twice(make_site, out):
    rows = posts((1, "en-US", "a"), (1, "en-GB", "b"), (1, "de-DE", "c"), (2, "en-GB", "d"), (2, "de-DE", "e"))
    locales = 'list = ["en-US", "en-GB", "de-DE"]\nx_default = "en-GB"\nshort_codes = true'
    sets = clusters(make_site(POSTS + locales, posts=rows), out)
    assert sets["/a/"] == {"en-US": "/a/", "en-GB": "/en-GB/b/", "de": "/de-DE/c/", "x-default": "/en-GB/b/"}
    assert sets["/en-GB/d/"] == {"en": "/en-GB/d/", "de": "/de-DE/e/", "x-default": "/en-GB/d/"}


def test_a_slug_that_starts_like_a_prefix(make_site, out):
    make_site('[routes.a]\npaths = ["/french-press/"]\n[locales]\nlist = ["en", "fr"]').build()
    assert paths(out) == {"/french-press/", "/fr/french-press/"}


def test_a_noindex_or_missing_translation_is_in_no_set(make_site, out):
    site = make_site(
        POSTS + 'list = ["en", "de", "fr", "it"]', posts=posts((1, "en", "a"), (1, "de", "b"), (1, "fr", "c", 1))
    )
    both = {"en": "/a/", "de": "/de/b/"}
    assert clusters(site, out) == {"/a/": both, "/de/b/": both}


@pytest.mark.parametrize("seed", range(3))
def test_x_default_stays_with_its_own_item_in_any_order_of_rows(make_site, out, seed):
    rows = posts((1, "en", "a"), (1, "de", "a"), (2, "de", "b"), (2, "fr", "b"), (3, "en", "c"))
    random.Random(seed).shuffle(rows)
    found = clusters(make_site(POSTS + 'list = ["en", "de", "fr"]\nx_default = "en"', posts=rows), out)
    assert found["/de/a/"] == {"en": "/a/", "de": "/de/a/", "x-default": "/a/"}
    assert (found["/de/b/"], found["/c/"]) == ({"de": "/de/b/", "fr": "/fr/b/"}, {})


def test_code_prefix_and_data_value_are_apart(make_site, out):
    locales = 'list = ["en", "zh-CN", { code = "zh-Hant", prefix = "tw", value = "traditional" }]'
    site = make_site(POSTS + locales, posts=posts((1, "zh_CN", "a"), (1, " Traditional", "a"), (1, "xx", "a")))
    assert clusters(site, out)["/tw/a/"] == {"zh-CN": "/zh-CN/a/", "zh-Hant": "/tw/a/"}
    assert site.build().excluded == {"unknown_locale": 1}


def test_two_rows_for_one_group_and_locale_never_give_one_code_two_urls(make_site, out):
    site = make_site(POSTS + 'list = ["en", "de"]', posts=posts((1, "de", "z"), (1, "en", "a"), (1, "de", "y")))
    both = {"en": "/a/", "de": "/de/y/"}
    assert clusters(site, out) == {"/a/": both, "/de/y/": both, "/de/z/": {}}
    assert "share their group and locale with an earlier row" in site.build().warnings[0]


def test_an_unpublished_locale_is_noindex_and_in_no_set(make_site, out):
    site = make_site(ABOUT + '[locales]\nlist = ["en", "de", { code = "fr", published = false }]')
    assert clusters(site, out)["/about/"] == {"en": "/about/", "de": "/de/about/"}
    assert (site.resolve("/fr/about/").robots, paths(out)) == ("noindex,follow", {"/about/", "/de/about/"})


def test_a_chooser_page_is_every_sets_x_default(make_site, out):
    locales = '[locales]\nlist = ["en", "de"]\nprefix_default = true\nx_default = "choose"'
    found = clusters(make_site(ABOUT + '[routes.choose]\npaths = ["/"]\n' + locales), out)
    assert (found["/"], found["/de/about/"]["x-default"]) == ({}, "/")


def test_page_n_pairs_with_page_n(make_site, out):
    rules = POSTS.replace("[locales]", 'pages = { total = "n", size = 1 }\n[locales]') + 'list = ["en", "de"]'
    rows = [row | {"n": n} for row, n in zip(posts((1, "en", "a"), (1, "de", "b")), (3, 2), strict=True)]
    found = clusters(make_site(rules, posts=rows), out)
    assert (found["/a/page/2/"], found["/a/page/3/"]) == ({"en": "/a/page/2/", "de": "/de/b/page/2/"}, {})


@pytest.mark.parametrize(
    ("settings", "url", "status", "target"),
    [
        ("prefix_default = true", "/about/?a=1&b=%20", 307, "/en/about/?a=1&b=%20"),
        ("prefix_default = true\nredirect_status = 308", "/about", 308, "/en/about/"),
        ("", "/en/about/", 307, "/about/"),
        ("", "/de/about/?x=1", 307, "/de/%C3%BCber-uns/?x=1"),
        ("", "/fr/about/", 307, "/about/"),
    ],
)
def test_redirects(make_site, settings, url, status, target):
    locales = f'[locales]\nlist = ["en", "de", {{ code = "fr", routes = [] }}]\n{settings}'
    decision = make_site(ABOUT + 'localized.de = "/über-uns"\n' + locales).resolve(url)
    assert (decision.status, decision.redirect, decision.canonical) == (status, ORIGIN + target, None)


def test_a_post_of_a_locale_that_does_not_serve_posts_leads_to_the_default_version(make_site):
    rows = posts((1, "en", "kettle"), (1, "de", "kessel"), (2, "de", "tee"))
    site = make_site(POSTS + 'list = ["en", { code = "de", routes = [] }]', posts=rows)
    redirects = [site.resolve(f"/de/{slug}/").redirect for slug in ("kessel", "kettle", "tee")]
    assert redirects == [f"{ORIGIN}/kettle/", f"{ORIGIN}/kettle/", None]


def test_locales_come_from_the_front_ends_own_file(make_site, tmp_path, out):
    config = {"defaultLocale": "de", "locales": ["en", "cn", "fr"], "customMapping": {"cn": {"code": "zh"}}}
    (tmp_path / "gt.config.json").write_text(json.dumps(config), encoding="utf-8-sig")
    site = make_site(ABOUT + '[locales]\nfile = "gt.config.json"\nlist = [{ code = "fr", published = false }]')
    assert clusters(site, out)["/about/"] == {"de": "/about/", "en": "/en/about/", "zh": "/cn/about/"}


@pytest.mark.parametrize("carrier", ["sitemap", "head", "header"])
def test_only_the_chosen_carrier_has_the_alternates(make_site, out, carrier):
    site = make_site(ABOUT + f'[locales]\nlist = ["en", "de"]\nhreflang = ["{carrier}"]')
    site.build()
    decision, german = site.resolve("/about/"), f"{ORIGIN}/de/about/"
    carried = {
        "sitemap": entries(out)[f"{ORIGIN}/about/"]["alternates"].get("de") == german,
        "head": f'<link rel="alternate" hreflang="de" href="{german}" />' in decision.head_tags(),
        "header": f'<{german}>; rel="alternate"; hreflang="de"' in dict(decision.headers())["Link"],
    }
    assert [name for name, has in carried.items() if has] == [carrier]


@pytest.mark.heavy
def test_20_locales_by_30000_pages_split_on_bytes_and_every_cluster_is_whole(make_site, out):
    codes = "en de fr es it pt nl sv da fi pl cs hu ro el tr ru uk ja ko".split()  # noqa: SIM905
    rules = f'[routes.a]\npaths = ["/articles/{{id}}/"]\nsource = "s"\n[locales]\nlist = {codes}\nprefix_default = true'
    table = pa.table({"id": [f"a-longer-slug-{n}" for n in range(30_000)]})
    result = make_site(rules + '\n[sitemap]\nfiles = "/sitemap-{locale}-{n}.xml"', s=table).build(gzip=True)
    assert (result.urls, result.files) == (600_000, 40)
    sets, seen = {}, set()
    for path in re.findall(r"/sitemap-[\w-]+\.xml\.gz", (out / "public/sitemap.xml").read_text()):
        document = shards(out, only=path)[path]
        assert len(document) <= 52_428_800
        for entry in document.split(b"<url><loc>")[1:]:
            location, _, links = entry.partition(b"</url>")[0].partition(b"</loc>")
            slug = location.split(b"/")[-2]
            assert sets.setdefault(slug, links) == links and location not in seen
            seen.add(location)
    for slug, links in sets.items():
        wanted = [(code.encode(), f"{ORIGIN}/{code}/articles/{slug.decode()}/".encode()) for code in codes]
        assert re.findall(rb'hreflang="(\w+)" href="([^"]+)"', links) == wanted
        assert seen.issuperset(href for _, href in wanted)
