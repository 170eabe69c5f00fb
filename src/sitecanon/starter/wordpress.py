"""A rule file for a WordPress site, from its own options. It follows `get_permalink` and `WP_Rewrite`."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from sitecanon.errors import RuleError, suggest
from sitecanon.starter.catalogue import open_catalogue
from sitecanon.starter.files import Starter, rule_file
from sitecanon.urls.origin import clean_origin, path_of

_OPTIONS = (
    *("home", "permalink_structure", "category_base", "tag_base", "posts_per_page"),
    *("show_on_front", "blog_public", "active_plugins", "wpseo_titles"),
)
_TAGS = {"%postname%": "{slug}", "%post_id%": "{id}", "%category%": "{category}", "%author%": "{author}"}
_DATE_TAGS = {"%year%": "%Y", "%monthnum%": "%m", "%day%": "%d", "%hour%": "%H", "%minute%": "%M", "%second%": "%S"}
_DATE_TAG = "|".join(_DATE_TAGS)
_CORE_POST_TYPES = r"post|page|attachment|nav_menu_item|custom_css|customize_changeset|oembed_cache|user_request|wp_\w+"


def for_wordpress(url: str, origin: str | None, prefix: str | None, folder: Path) -> Starter:
    """Write the rules for the WordPress site in the MySQL database at `url`."""
    if not re.match(r"\s*(mysql|mariadb)\b", url, re.IGNORECASE):
        raise RuleError("--wordpress: give its database, as mysql://user:password@host/name. wp-config.php names it.")
    with open_catalogue(url, "--wordpress", folder) as catalogue:
        prefix, users_prefix = _prefixes({table.name for table in catalogue.tables()}, prefix)
        query = f"SELECT option_name, option_value FROM {prefix}options WHERE option_name IN {_OPTIONS}"
        options = dict.fromkeys(_OPTIONS, "") | {row[0]: row[1] for row in catalogue.query_rows(query)}
        types = catalogue.query_rows(
            f"SELECT DISTINCT post_type FROM {prefix}posts WHERE post_status = 'publish' ORDER BY 1"
        )
        yoast_fields = catalogue.query_rows(
            f"SELECT 1 FROM {prefix}postmeta WHERE meta_key LIKE '_yoast_wpseo%' LIMIT 1"
        )
    base = urlsplit(options["home"]).path.rstrip("/")
    if path_of(origin or "") not in ("", base):
        raise RuleError(f"--origin: WordPress says that the site is in {base}/. Give that folder, or none.")
    notes = catalogue.notes
    others = [name for (name,) in types if not re.fullmatch(_CORE_POST_TYPES, name)]
    if others:
        notes.append(f"Plugins set the addresses of these post types, so they have no route yet: {', '.join(others)}.")
    closed = options["blog_public"] == "0"
    if closed:
        notes.append("WordPress is set to discourage search engines, so the rules close the site with robots.closed.")
    if yoast_fields and "wp-seo" not in options["active_plugins"]:
        notes.append("Yoast's fields are followed, but the plugin is not active. If it is gone, remove those columns.")
    # Yoast's settings are a serialized PHP array. These are the ones that are switched on.
    yoast = set(re.findall(r'"([\w-]+)";(?:b:1|i:1|s:1:"1"|s:2:"on");', options["wpseo_titles"]))
    has_page_size = re.fullmatch("[1-9][0-9]{0,8}", options["posts_per_page"])
    return rule_file(
        "wordpress.toml.jinja",
        origin or _origin(options["home"]),
        notes,
        url=catalogue.url,
        wp=prefix,
        wp_users=users_prefix,
        structure=options["permalink_structure"],
        paths=_paths(options, "stripcategorybase" in yoast),
        base=base,
        size=int(options["posts_per_page"]) if has_page_size else 10**9,
        static_front=options["show_on_front"] == "page",
        yoast=yoast,
        closed=closed,
    )


def _prefixes(tables: Collection[str], requested: str | None) -> tuple[str, str]:
    """Find the site's table prefix, and that of its users, which the sites of a network share.

    Raises RuleError if there is no site, if `requested` names none, or if it is None and there are several.
    """
    stems = sorted(name.removesuffix("postmeta") for name in tables if re.fullmatch(r"\w*postmeta", name, re.ASCII))
    sites = [stem for stem in stems if f"{stem}options" in tables]
    with_users = [stem for stem in sites if f"{stem}users" in tables]
    if not with_users:
        raise RuleError("--wordpress: this database has no WordPress tables. Check its name against wp-config.php.")
    if requested is None and len(with_users) > 1:
        raise RuleError(f"--wordpress: there are several sites. Add --table-prefix with one of: {', '.join(sites)}.")
    if requested is not None and requested not in sites:
        raise RuleError(f'--table-prefix: no site has the prefix "{requested}". {suggest(requested, sites)}')
    prefix = with_users[0] if requested is None else requested
    users_prefix = max(filter(prefix.startswith, with_users), key=len, default=with_users[0])
    return prefix, users_prefix


def _origin(home: str) -> str | None:
    try:
        return clean_origin(home)
    except ValueError:
        return None


def _paths(options: Mapping[str, str], no_category_base: bool) -> dict[str, list[str]]:
    """List each route's paths: its pretty path, if the site has those, and then its query path."""
    base = urlsplit(options["home"]).path.rstrip("/")
    structure = options["permalink_structure"]
    queries = {
        "page": "page_id={id}",
        "post": "p={id}",
        "category": "cat={id}",
        "tag": "tag={slug}",
        "author": "author={id}",
    }
    if not structure:
        return {route: [f"{base}/?{query}"] for route, query in queries.items()}
    front = structure.partition("%")[0]
    root = "/index.php/" if structure.lstrip("/").startswith("index.php") else "/"

    def archive(option: str, default: str) -> str:
        custom_base = options[option].strip("/")
        if custom_base and root == "/":
            return "/" + custom_base
        return front + (custom_base or default)

    pretty = {
        "page": root + "{path}/",
        "post": _template(structure),
        "category": root + "{path}/" if no_category_base else archive("category_base", "category") + "/{path}/",
        "tag": archive("tag_base", "tag") + "/{slug}/",
        "author": front + "author/{slug}/",
    }
    end = "/" if structure.endswith("/") else ""
    return {route: [base + pretty[route].rstrip("/") + end, f"{base}/?{query}"] for route, query in queries.items()}


def _template(structure: str) -> str:
    """Translate a permalink structure into a path template."""

    def placeholder(match: re.Match[str]) -> str:
        if match["date"]:
            date_format = re.sub(_DATE_TAG, lambda tag: _DATE_TAGS[tag[0]], match[0])
            return f"{{published:{date_format}}}"
        if match[0] not in _TAGS:
            raise RuleError(
                f"--wordpress: the permalink structure holds {match[0]}, which a plugin fills in."
                " Start from `sitecanon init --database` instead."
            )
        return _TAGS[match[0]]

    return re.sub(rf"(?P<date>(?:{_DATE_TAG})(?:[-/_.]?(?:{_DATE_TAG}))*)|%[a-z_]{{3,}}%", placeholder, structure)
