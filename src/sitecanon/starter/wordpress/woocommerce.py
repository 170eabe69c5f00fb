"""WooCommerce's products and their archives. They follow `WC_Post_Types` and `wc_product_post_type_link`."""

from dataclasses import dataclass

from sitecanon.starter.wordpress.content import PostType, Taxonomy
from sitecanon.starter.wordpress.installation import Installation, release_number
from sitecanon.starter.wordpress.permalinks import Permalinks, literal, path_template
from sitecanon.starter.wordpress.seo import Seo

_PRODUCT_TAGS = {"%product_cat%": "{category}", "%category%": "{category}", "%post_id%": "{id}"}
_MAX_PAGE_SIZE = 10**9


@dataclass(frozen=True)
class Shop:
    products: PostType
    taxonomies: list[Taxonomy]
    paths: list[str]
    """Those of the shop page. Empty where the theme leaves it an ordinary page."""
    page_size: int
    hidden: list[str]
    """The terms of `product_visibility` that keep a product out of the shop's lists."""
    prefers_deepest_category: bool
    notes: list[str]


def read_shop(site: Installation, permalinks: Permalinks, seo: Seo) -> Shop | None:
    """Read WooCommerce's settings. Return None if it is not active."""
    if "woocommerce" not in site.plugins:
        return None
    bases = site.settings("woocommerce_permalinks")
    grid = site.number("woocommerce_catalog_columns", 4) * site.number("woocommerce_catalog_rows", 4)
    page_size = min(grid, _MAX_PAGE_SIZE)

    def archive_paths(taxonomy: str, base: str) -> list[str]:
        start = "" if taxonomy in seo.without_base else literal(base.strip("/")) + "/"
        is_nested = taxonomy == "product_cat" and taxonomy not in seo.without_parents
        pretty = permalinks.root + start + ("{path}" if is_nested else "{slug}")
        return permalinks.paths(pretty, f"{taxonomy}={{slug}}", redirects=False)

    category_paths = archive_paths("product_cat", bases.text("category_base") or "product-category")
    tag_paths = archive_paths("product_tag", bases.text("tag_base") or "product-tag")
    shop_paths = permalinks.paths(permalinks.root + "{path}", "post_type=product", redirects=False)
    hides_sold_out = site.option("woocommerce_hide_out_of_stock_items") == "yes"
    version = release_number(site.option("woocommerce_version"))
    return Shop(
        products=_products(bases.text("product_base") or "product", permalinks, seo),
        taxonomies=[
            Taxonomy(
                name="product_cat",
                route="product_category",
                source="product_categories",
                paths=category_paths,
                post_type="product",
                page_size=page_size,
                hierarchical=True,
            ),
            Taxonomy("product_tag", "product_tag", "product_tags", tag_paths, "product", page_size),
        ],
        paths=[] if site.option("current_theme_supports_woocommerce") == "no" else shop_paths,
        page_size=page_size,
        hidden=["exclude-from-catalog", "outofstock"] if hides_sold_out else ["exclude-from-catalog"],
        prefers_deepest_category=version >= (10, 5) and not seo.keeps_old_product_category,
        notes=_notes(site),
    )


def _products(base: str, permalinks: Permalinks, seo: Seo) -> PostType:
    structure = f"/{base.strip('/')}/"
    if "product" in seo.without_base:
        fixed_part = structure.replace("%product_cat%", "").strip("/")
        structure = structure.replace(f"/{fixed_part}/", "/")
    start = path_template(structure, _PRODUCT_TAGS, "WooCommerce's product base")
    pretty = permalinks.root + start.removeprefix("/") + "{slug}"
    query = "p={id}" if permalinks.structure else "product={slug}"
    return PostType("product", permalinks.paths(pretty, query), "product_cat")


def _notes(site: Installation) -> list[str]:
    notes = []
    if site.option("woocommerce_coming_soon") == "yes":
        notes.append('WooCommerce shows visitors a "coming soon" page. Launch the store before you serve the sitemap.')
    others = _other_archives(site)
    if others:
        notes.append(f"These taxonomies of WooCommerce have archives, but no route yet: {', '.join(others)}.")
    return notes


def _other_archives(site: Installation) -> list[str]:
    """Name the brands and the public attributes, where products use them."""
    public = {"product_brand"}
    attributes = f"{site.prefix}woocommerce_attribute_taxonomies"
    if attributes in site.tables:
        rows = site.catalogue.query_rows(f"SELECT attribute_name FROM {attributes} WHERE attribute_public = 1")
        public |= {f"pa_{name}" for (name,) in rows}
    in_use = site.catalogue.query_rows(f"SELECT DISTINCT taxonomy FROM {site.prefix}term_taxonomy WHERE count > 0")
    return sorted(name for (name,) in in_use if name in public)
