"""Notes on what a site has and its rule file does not follow."""

import re
from collections.abc import Collection

from sitecanon.starter.wordpress import rank_math
from sitecanon.starter.wordpress.installation import Installation

# The plugins that change URLs, canonicals or robots, by their folders.
_UNREAD_PLUGINS = {
    "all-in-one-seo-pack": "All in One SEO",
    "all-in-one-seo-pack-pro": "All in One SEO",
    "autodescription": "The SEO Framework",
    "custom-permalinks": "Custom Permalinks",
    "custom-post-type-permalinks": "Custom Post Type Permalinks",
    "edit-author-slug": "Edit Author Slug",
    "eps-301-redirects": "301 Redirects",
    "fv-top-level-cats": "FV Top Level Categories",
    "multilingualpress": "MultilingualPress",
    "no-category-base-wpml": "No Category Base",
    "page-links-to": "Page Links To",
    "permalink-manager": "Permalink Manager",
    "permalink-manager-pro": "Permalink Manager",
    "polylang-pro": "Polylang Pro",
    "polylang-wc": "Polylang for WooCommerce",
    "qtranslate-xt": "qTranslate-XT",
    "redirection": "Redirection",
    "remove-category-url": "Remove Category URL",
    "safe-redirect-manager": "Safe Redirect Manager",
    "seo-by-rank-math-pro": "Rank Math PRO",
    "simple-301-redirects": "Simple 301 Redirects",
    "sitepress-multilingual-cms": "WPML",
    "slim-seo": "Slim SEO",
    "smartcrawl-seo": "SmartCrawl",
    "squirrly-seo": "Squirrly SEO",
    "surerank": "SureRank",
    "translatepress-multilingual": "TranslatePress",
    "weglot": "Weglot",
    "woo-permalink-manager": "Premmerce Permalink Manager",
    "wordpress-seo-premium": "Yoast SEO Premium",
    "wp-no-category-base": "No Category Base",
    "wp-seopress": "SEOPress",
    "wp-seopress-pro": "SEOPress",
    "wpglobus": "WPGlobus",
    "wpmu-dev-seo": "SmartCrawl",
    "wpseo-woocommerce": "Yoast WooCommerce SEO",
}
# The post types that have no pages of their own, in WordPress and in the plugins that are read.
_INTERNAL_POST_TYPES = (
    r"attachment|nav_menu_item|custom_css|customize_changeset|oembed_cache|user_request|wp_\w+"
    r"|product_variation|shop_\w+|woo_email|patterns_ai_data|polylang_mo|rank_math_schema|rm_content_editor"
)


def unread_plugins(site: Installation) -> list[str]:
    """Name the active plugins whose changes the rules lack."""
    names = sorted({name for folder, name in _UNREAD_PLUGINS.items() if folder in site.plugins})
    if "redirections" in site.settings("rank_math_modules").texts() and _has_rank_math_redirects(site):
        names.append("Rank Math's Redirections")
    if not names:
        return []
    return [
        f"These plugins can change URLs or robots, and the rules do not follow them: {', '.join(names)}."
        " Run `sitecanon verify` before you serve the sitemap."
    ]


def unrouted_post_types(site: Installation, routed: Collection[str]) -> list[str]:
    """Name the post types that have published posts and no route."""
    query = f"SELECT DISTINCT post_type FROM {site.prefix}posts WHERE post_status = 'publish' ORDER BY 1"
    published = [name for (name,) in site.catalogue.query_rows(query)]
    others = [name for name in published if name not in routed and not re.fullmatch(_INTERNAL_POST_TYPES, name)]
    if not others:
        return []
    return [f"Plugins set the addresses of these post types, so they have no route yet: {', '.join(others)}."]


def _has_rank_math_redirects(site: Installation) -> bool:
    table = f"{site.prefix}rank_math_redirections"
    if rank_math.FOLDER not in site.plugins or table not in site.tables:
        return False
    return bool(site.catalogue.query_rows(f"SELECT 1 FROM {table} WHERE status = 'active' LIMIT 1"))
