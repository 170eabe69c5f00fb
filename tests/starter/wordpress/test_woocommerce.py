"""WooCommerce, on made tables."""

import pytest

pytestmark = pytest.mark.heavy


@pytest.fixture
def shop(made):
    made.activate("woocommerce/woocommerce.php")
    slugs = {"shop": "store", "cart": "cart", "checkout": "checkout", "myaccount": "my-account"}
    made.options(**{f"woocommerce_{name}_page_id": made.page(slug) for name, slug in slugs.items()})
    return made


def test_products_their_archives_and_the_customers_pages(shop):
    shop.page("about")
    kitchen = shop.term("kitchen", "product_cat")
    pots = shop.term("pots", "product_cat", kitchen)
    shop.post("pan", pots, shop.term("sale", "product_tag"), post_type="product", _wp_old_slug="old-pan")
    shop.post("pan-small", post_type="product_variation")
    invisible = shop.term("exclude-from-catalog", "product_visibility")
    shop.post("secret", invisible, shop.term("vault", "product_cat"), post_type="product")
    assert shop.listed().keys() == {
        *("/", "/about/", "/store/", "/product/pan/", "/product/secret/", "/product-tag/sale/"),
        *("/product-category/kitchen/", "/product-category/kitchen/pots/"),
    }
    *own_pages, renamed = shop.decide("/cart/", "/checkout/", "/my-account/", "/product/old-pan/")
    assert ([decision.robots for decision in own_pages], renamed.status) == (["noindex,follow"] * 3, 301)
    assert shop.notes() == []


@pytest.mark.parametrize(
    ("version", "yoast", "category"),
    [("10.4.3", "", "garden/tools"), ("10.5.0", "", "a/b/c"), ("10.5.0", "26.9", "garden/tools")],
)
def test_the_category_in_a_products_path(shop, version, yoast, category):
    shop.options(woocommerce_version=version, woocommerce_permalinks={"product_base": "/store/%product_cat%"})
    if yoast:
        shop.activate("wordpress-seo/wp-seo.php")
        shop.options(wpseo={"version": yoast})
    deepest = shop.term("c", "product_cat", shop.term("b", "product_cat", shop.term("a", "product_cat")))
    newest = shop.term("tools", "product_cat", shop.term("garden", "product_cat"))
    shop.post("bucket", deepest, newest, post_type="product")
    shop.post("loose", post_type="product")
    assert {f"/store/{category}/bucket/", "/store/uncategorized/loose/"} < shop.listed().keys()


def test_yoasts_settings_for_products(shop):
    shop.options(wpseo_titles={"noindex-product": True, "noindex-tax-product_cat": True})
    shop.post("pan", shop.term("pots", "product_cat"), post_type="product")
    shop.post("pot", post_type="product", **{"_yoast_wpseo_meta-robots-noindex": 2})
    assert shop.listed().keys() == {"/", "/store/", "/product/pot/"}


def test_bases_stay_text(shop):
    bases = {"product_base": "{id}'''${HOME}", "category_base": "κατηγορία", "tag_base": "a?b"}
    shop.options(woocommerce_permalinks=bases, permalink_structure="/blog/%postname%")
    shop.post("pan", shop.term("pots", "product_cat"), shop.term("sale", "product_tag"), post_type="product")
    decisions = shop.decide("/%7Bid%7D'''$%7BHOME%7D/pan", "/κατηγορία/pots", "/a%3Fb/sale")
    assert [decision.route for decision in decisions] == ["product", "product_category", "product_tag"]


def test_plain_permalinks_and_a_shop_that_lacks_its_pages(made):
    made.activate("woocommerce/woocommerce.php")
    made.options(permalink_structure="")
    about = made.page("about")
    made.post("pan", made.term("pots", "product_cat"), post_type="product")
    assert made.listed().keys() == {"/", f"/?page_id={about}", "/?product=pan", "/?product_cat=pots"}


def test_the_shop_as_the_front_page(shop):
    shop.options(show_on_front="page", page_on_front=1)
    assert shop.listed().keys() == {"/"}


def test_notes_on_a_closed_store_and_on_brands(shop):
    shop.options(woocommerce_coming_soon="yes")
    shop.post("pan", shop.term("acme", "product_brand"), shop.term("red", "pa_colour"), post_type="product")
    closed, brands = shop.notes()
    assert ("coming soon" in closed, brands.endswith("no route yet: product_brand.")) == (True, True)
