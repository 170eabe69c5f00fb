"""Reading a site and its plugins, and filling in the rule file's template."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from sitecanon.errors import RuleError
from sitecanon.starter.catalogue import open_catalogue
from sitecanon.starter.files import Starter, rule_file
from sitecanon.starter.wordpress import content, rank_math
from sitecanon.starter.wordpress.installation import Installation, find_installation
from sitecanon.starter.wordpress.notes import unread_plugins, unrouted_post_types
from sitecanon.starter.wordpress.permalinks import Permalinks, literal
from sitecanon.starter.wordpress.polylang import read_polylang
from sitecanon.starter.wordpress.seo import Seo
from sitecanon.starter.wordpress.woocommerce import read_shop
from sitecanon.starter.wordpress.yoast import has_yoast, read_yoast
from sitecanon.urls.origin import clean_origin, path_of

_ONE_PAGE = 10**9
_CLOSED = "WordPress is set to discourage search engines, so the rules close the site with robots.closed."
_NOT_SET_UP = (
    "Rank Math is active, but writes no tags until its setup wizard is started, so it is not followed."
    " After that, run `sitecanon init` again."
)
_ONE_HOME = (
    "Rank Math gives the home page of every language the same canonical, which `verify` will report."
    " The guide to WordPress has a filter that corrects it."
)
_BOTH = "Rank Math and Yoast are both active, and each writes tags. The rules follow Rank Math. Switch one off."


def for_wordpress(url: str, origin: str | None, prefix: str | None, folder: Path) -> Starter:
    """Write the rules for the WordPress site in the MySQL database at `url`."""
    if not re.match(r"\s*(mysql|mariadb)\b", url, re.IGNORECASE):
        raise RuleError("--wordpress: give its database, as mysql://user:password@host/name. wp-config.php names it.")
    with open_catalogue(url, "--wordpress", folder) as catalogue:
        return _draft(find_installation(catalogue, prefix), origin)


def _draft(site: Installation, origin: str | None) -> Starter:
    home = site.option("home")
    base = urlsplit(home).path.rstrip("/")
    if path_of(origin or "") not in ("", base):
        raise RuleError(f"--origin: WordPress says that the site is in {base}/. Give that folder, or none.")
    public_origin = _public_origin(origin or home)
    permalinks = Permalinks(site.option("permalink_structure"), literal(base))
    # Without a public origin, `rule_file` says what to do.
    polylang = read_polylang(site, permalinks, public_origin) if public_origin else None
    if polylang:  # A language's prefix follows the site's folder, so the folder becomes `base_path`.
        permalinks = replace(permalinks, base="")
    seo = _read_seo(site)
    shop = read_shop(site, permalinks, seo)
    page_size = site.number("posts_per_page", _ONE_PAGE)
    post_types = [content.posts(permalinks)]
    taxonomies = content.post_taxonomies(site, permalinks, seo, page_size)
    if shop:
        post_types.append(shop.products)
        taxonomies += shop.taxonomies
    closed = site.option("blog_public") == "0"

    notes = site.catalogue.notes
    notes += unrouted_post_types(site, ["page", *(post_type.name for post_type in post_types)])
    notes += [_CLOSED] if closed else []
    notes += [note for plugin in (seo, polylang, shop) if plugin for note in plugin.notes]
    notes += [_ONE_HOME] if polylang and seo.template == rank_math.TEMPLATE else []
    notes += _unlisted_notes(seo, post_types, taxonomies)
    notes += unread_plugins(site)
    return rule_file(
        "wordpress/site.toml.jinja",
        origin or public_origin,
        notes,
        url=site.catalogue.url,
        wp=site.prefix,
        wp_network=site.network_prefix,
        structure=permalinks.structure,
        folder=base,
        base=permalinks.base,
        page_size=page_size,
        static_front=site.option("show_on_front") == "page",
        closed=closed,
        page_paths=content.page_paths(permalinks),
        author_paths=content.author_paths(permalinks, seo),
        post_types=post_types,
        taxonomies=taxonomies,
        seo=seo,
        polylang=polylang,
        shop=shop,
    )


def _public_origin(address: str) -> str | None:
    try:
        return clean_origin(address)
    except ValueError:
        return None


def _read_seo(site: Installation) -> Seo:
    """Read the settings of the plugin that writes the site's tags."""
    if rank_math.FOLDER not in site.plugins:
        return read_yoast(site)
    if not rank_math.is_set_up(site):
        seo = read_yoast(site)
        return replace(seo, notes=[*seo.notes, _NOT_SET_UP])
    return replace(rank_math.read_rank_math(site), notes=[_BOTH] if has_yoast(site) else [])


def _unlisted_notes(seo: Seo, post_types: list[content.PostType], taxonomies: list[content.Taxonomy]) -> list[str]:
    """Name the routes that may be indexed, and that the SEO plugin's sitemap leaves out all the same."""
    routes = {"page": "page"}
    routes |= {post_type.name: post_type.name for post_type in post_types}
    routes |= {taxonomy.name: taxonomy.route for taxonomy in taxonomies}
    names = [route for kind, route in routes.items() if kind in seo.unlisted and kind not in seo.noindex]
    if not names:
        return []
    return [f"Rank Math's sitemap leaves these routes out, so they have sitemap = false: {', '.join(names)}."]
