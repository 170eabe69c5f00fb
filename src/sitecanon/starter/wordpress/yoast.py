"""Yoast SEO's settings."""

from sitecanon.starter.wordpress.installation import Installation, release_number
from sitecanon.starter.wordpress.seo import POST_TYPES, TAXONOMIES, Seo

_INACTIVE = "Yoast's fields are followed, but the plugin is not active. If it is gone, remove those columns."


def has_yoast(site: Installation) -> bool:
    return any(folder.startswith("wordpress-seo") for folder in site.plugins)


def read_yoast(site: Installation) -> Seo:
    """Read Yoast's settings. Without the plugin they are empty, which is what WordPress does alone."""
    titles = site.settings("wpseo_titles")
    switches = {name: f"noindex-{name}" for name in POST_TYPES}
    switches |= {name: f"noindex-tax-{name}" for name in TAXONOMIES}
    switches["author"] = "noindex-author-wpseo"
    is_active = has_yoast(site)
    version = site.settings("wpseo").text("version") if is_active else ""
    return Seo(
        template="wordpress/yoast.jinja",
        noindex={kind for kind, switch in switches.items() if titles.is_on(switch)},
        primary_fields={"post": "_yoast_wpseo_primary_category"},
        without_base=["category"] if titles.is_on("stripcategorybase") else [],
        author_archives=not titles.is_on("disable-author"),
        keeps_old_product_category=release_number(version) >= (26, 9),
        notes=[_INACTIVE] if not is_active and _has_fields(site) else [],
    )


def _has_fields(site: Installation) -> bool:
    query = f"SELECT 1 FROM {site.prefix}postmeta WHERE meta_key LIKE '_yoast_wpseo%' LIMIT 1"
    return bool(site.catalogue.query_rows(query))
