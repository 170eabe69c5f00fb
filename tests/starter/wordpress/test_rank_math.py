"""Rank Math, on made tables."""

import pytest

from sitecanon.errors import RuleError

pytestmark = pytest.mark.heavy

# What the plugin's installer writes, as far as it matters here.
TITLES = {
    "noindex_empty_taxonomies": "on",
    "noindex_search": "on",
    "url_author_base": "author",
    "author_custom_robots": "on",
    "author_robots": ["noindex"],
    "pt_post_custom_robots": "off",
    "pt_post_robots": ["index"],
    "pt_post_primary_taxonomy": "category",
    "tax_post_tag_custom_robots": "on",
    "tax_post_tag_robots": ["noindex"],
}
SITEMAP = {
    "exclude_roles": ["contributor", "subscriber"],
    "authors_sitemap": "on",
    "pt_post_sitemap": "on",
    "pt_page_sitemap": "on",
    "tax_category_sitemap": "on",
    "tax_post_tag_sitemap": "off",
}


def install(made, titles=None, sitemap=None, general=None):
    made.activate("seo-by-rank-math/rank-math.php")
    settings = {"titles": TITLES | (titles or {}), "sitemap": SITEMAP | (sitemap or {}), "general": general or {}}
    made.options(**{f"rank-math-options-{name}": values for name, values in settings.items()})
    made.options(rank_math_registration_skip=1, rank_math_modules=["sitemap", "woocommerce"])


def test_the_fields_of_posts_and_terms_and_none_of_yoast(made):
    install(made)
    made.options(wpseo_titles={"noindex-post": True})
    news = made.term("news")
    made.post("plain", news, made.term("red", "post_tag"), **{"_yoast_wpseo_meta-robots-noindex": 1})
    made.post("hidden", made.term("secret", rank_math_robots=["noindex"]), rank_math_robots=["noindex"])
    made.post("both", rank_math_robots=["index", "noindex"])
    made.post("no-images", rank_math_robots=["index", "noimageindex", "nofollow"])
    made.post("copy", rank_math_canonical_url="https://example.org/original")
    made.term("empty")
    assert made.listed().keys() == {"/", "/plain/", "/no-images/", "/category/news/"}
    decisions = made.decide("/no-images/", "/tag/red/", "/author/admin/", "/category/empty/")
    assert [decision.robots for decision in decisions] == ["index,nofollow", *["noindex,follow"] * 3]
    assert made.notes() == []


@pytest.mark.parametrize(
    "titles", [{"pt_post_custom_robots": "on", "pt_post_robots": ["noindex"]}, {"robots_global": ["noindex"]}]
)
def test_a_posts_own_robots_replace_the_default(made, titles):
    install(made, titles)
    made.post("none")
    made.post("emptied", rank_math_robots=[])
    made.post("index", rank_math_robots=["index"])
    made.post("nofollow", rank_math_robots=["nofollow"])
    assert made.listed().keys() - {"/"} == {"/index/"}
    decisions = made.decide("/emptied/", "/nofollow/", "/")
    assert [decision.indexable for decision in decisions] == [False, True, "robots_global" not in titles]


def test_the_sitemaps_exclusions_and_switches(made):
    left_out = made.term("left-out")
    excluded = made.post("excluded", left_out)
    made.post("kept")
    made.page("about")
    made.term("empty")
    sitemap = {"exclude_posts": f"{excluded}, 99", "exclude_terms": str(left_out), "pt_page_sitemap": "off"}
    install(made, {"noindex_empty_taxonomies": "off"}, sitemap | {"tax_category_include_empty": "on"})
    assert made.listed().keys() == {"/", "/kept/", "/category/empty/"}
    assert all(decision.indexable for decision in made.decide("/excluded/", "/about/", "/category/left-out/"))
    assert made.notes() == ["Rank Math's sitemap leaves these routes out, so they have sitemap = false: page."]


@pytest.mark.parametrize(("setting", "path"), [("category", "/second/post/"), ("off", "/first/post/")])
def test_the_primary_category_and_no_category_base(made, setting, path):
    install(made, {"pt_post_primary_taxonomy": setting}, general={"strip_category_base": "on"})
    made.options(permalink_structure="/%category%/%postname%/")
    first = made.term("first")
    second = made.term("second")
    made.post("post", first, second, rank_math_primary_category=second)
    assert made.listed().keys() == {"/", path, "/first/", "/second/"}


def test_authors(made):
    odd_role = "it's '''${HOME}\\"
    install(made, {"author_custom_robots": "off", "url_author_base": "By Line"}, {"exclude_roles": [odd_role]})
    made.options(permalink_structure="/blog/%postname%/")
    fields = [
        {},
        {"rank_math_permalink": "renamed"},
        {"rank_math_robots": ["noindex"]},
        {"wp_capabilities": {odd_role: 1}},
    ]
    for user, own_fields in enumerate(fields, start=1):
        made.insert("users", ID=user, user_nicename=f"user{user}")
        made.insert("posts", ID=100 + user, post_type="post", post_name=f"post{user}", post_author=user)
        made.fields("user", user, **own_fields)
    assert {path for path in made.listed() if "post" not in path} == {"/", "/by-line/user1/", "/by-line/renamed/"}
    install(made, {"disable_author_archives": "on"})
    assert made.decide("/author/user1/")[0].status == 404


def test_later_pages_and_protected_posts_can_be_noindex(made):
    install(made, {"noindex_archive_subpages": "on", "noindex_password_protected": "on"})
    made.options(posts_per_page=1)
    made.post("open")
    made.insert("posts", ID=100, post_type="post", post_name="locked", post_password="test-only")
    assert [decision.indexable for decision in made.decide("/", "/page/2/", "/locked/")] == [True, False, False]


def test_woocommerces_bases_can_be_removed(made):
    switches = "wc_remove_product_base", "wc_remove_category_base", "wc_remove_category_parent_slugs"
    sitemap = {"pt_product_sitemap": "on", "tax_product_cat_sitemap": "on"}
    install(made, {"pt_product_primary_taxonomy": "product_cat"}, sitemap, dict.fromkeys(switches, "on"))
    made.activate("woocommerce/woocommerce.php")
    made.options(woocommerce_permalinks={"product_base": "/shop/%product_cat%"})
    kitchen = made.term("kitchen", "product_cat")
    pots = made.term("pots", "product_cat", kitchen)
    made.post("pan", kitchen, pots, post_type="product", rank_math_primary_product_cat=kitchen)
    assert made.listed().keys() == {"/", "/kitchen/pan/", "/kitchen/", "/pots/"}


def test_it_is_not_followed_before_its_setup(made):
    install(made)
    made.options(rank_math_registration_skip="")
    made.post("shown", rank_math_robots=["noindex"])
    assert made.decide("/shown/")[0].indexable
    assert "setup wizard" in made.notes()[0]


def test_beside_an_active_yoast(made):
    install(made)
    made.activate("wordpress-seo/wp-seo.php")
    assert "both active" in made.notes()[0]


def test_a_damaged_option_stops_the_draft(made):
    install(made)
    made.options(**{"rank-math-options-titles": 'a:1:{s:3:"url";s:16:"https://longer.example.com";}'})
    with pytest.raises(RuleError, match="the option rank-math-options-titles in wp_options is damaged"):
        made.draft()
