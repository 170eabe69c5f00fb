"""Rank Math's settings. They are read as its `Paper` classes, sitemap providers and `Rewrite` read them."""

import re

from sitecanon.starter.wordpress.installation import Installation
from sitecanon.starter.wordpress.seo import POST_TYPES, TAXONOMIES, Seo
from sitecanon.starter.wordpress.settings import Settings

FOLDER = "seo-by-rank-math"
TEMPLATE = "wordpress/rank_math.jinja"

# How the names of each kind's settings start.
_STEMS = {
    **{name: f"pt_{name}" for name in POST_TYPES},
    **{name: f"tax_{name}" for name in TAXONOMIES},
    "author": "author",
    "home": "homepage",
}
_CATEGORIES = {"post": "category", "product": "product_cat"}


def is_set_up(site: Installation) -> bool:
    """Tell whether an account was connected, or that step skipped. Until then Rank Math writes no tag."""
    main_site = FOLDER in site.network_plugins
    answers = [site.option(name, main_site) for name in ("rank_math_registration_skip", "rank_math_connect_data")]
    return any(answer not in ("", "0") for answer in answers)


def read_rank_math(site: Installation) -> Seo:
    """Read the settings of an active Rank Math."""
    general = site.settings("rank-math-options-general")
    titles = site.settings("rank-math-options-titles")
    sitemap = site.settings("rank-math-options-sitemap")
    shop = general if "woocommerce" in site.settings("rank_math_modules").texts() else Settings({})
    removes_base = {
        "category": general.is_on("strip_category_base"),
        "product": shop.is_on("wc_remove_product_base"),
        "product_cat": shop.is_on("wc_remove_category_base"),
    }
    noindex = {kind for kind in _STEMS if "noindex" in _default_robots(titles, kind)}
    return Seo(
        template=TEMPLATE,
        noindex=noindex,
        nofollow={kind for kind in _STEMS if "nofollow" in _default_robots(titles, kind)},
        unlisted=_unlisted(titles, sitemap),
        listed_when_empty={name for name in TAXONOMIES if sitemap.is_on(f"tax_{name}_include_empty")},
        noindex_later_pages=_noindex_later_pages(titles),
        noindex_empty_terms=titles.is_on("noindex_empty_taxonomies"),
        noindex_protected=titles.is_on("noindex_password_protected"),
        noindex_search=titles.is_on("noindex_search"),
        excluded={name: sitemap.ids(f"exclude_{name}") for name in ("posts", "terms", "users")},
        excluded_roles=[_sql_string(f'"{role}"') for role in sitemap.nested("exclude_roles").texts()],
        primary_fields={
            post_type: f"rank_math_primary_{taxonomy}"
            for post_type, taxonomy in _CATEGORIES.items()
            if titles.is_on(f"pt_{post_type}_primary_taxonomy")
        },
        without_base={kind for kind, is_removed in removes_base.items() if is_removed},
        without_parents=["product_cat"] if shop.is_on("wc_remove_category_parent_slugs") else [],
        author_archives=not titles.is_on("disable_author_archives"),
        author_base=_slug(titles.text("url_author_base")),
    )


def _default_robots(titles: Settings, kind: str) -> list[str]:
    """List the robots directives of a page that has none of its own."""
    stem = _STEMS[kind]
    key = f"{stem}_robots" if titles.is_on(f"{stem}_custom_robots") else "robots_global"
    robots = titles.nested(key).texts()
    if kind == "home" and not robots:
        return titles.nested("robots_global").texts()
    return robots


def _unlisted(titles: Settings, sitemap: Settings) -> set[str]:
    """Find the kinds that have no sitemap. One that was never switched on has none."""
    kinds = {kind for kind in (*POST_TYPES, *TAXONOMIES) if not sitemap.is_on(f"{_STEMS[kind]}_sitemap")}
    authors_are_noindex = titles.is_on("author_custom_robots") and "noindex" in _default_robots(titles, "author")
    if authors_are_noindex or not sitemap.is_on("authors_sitemap"):
        kinds.add("author")
    return kinds


def _noindex_later_pages(titles: Settings) -> set[str]:
    if titles.is_on("noindex_archive_subpages"):
        return set(_STEMS)
    if titles.is_on("noindex_paginated_pages"):
        return {"home", "page"}
    return set()


def _slug(text: str) -> str:
    """Tidy a base as `sanitize_title_with_dashes` does."""
    dashed = re.sub(r"[\s./-]+", "-", text.lower())
    return re.sub(r"[^\w%-]", "", dashed).strip("-")


def _sql_string(text: str) -> str:
    """Write text as an SQL string that is also safe within the rule file's own quotes."""
    return f"'{text}'" if re.fullmatch(r'[\w" -]+', text, re.ASCII) else f"0x{text.encode().hex()}"
