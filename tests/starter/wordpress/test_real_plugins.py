"""Real WordPress with the real plugins: the draft lists what their sitemaps list, and the site answers as it says."""

import re
import tempfile
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from tests.running import ROOT, corpus, sitecanon
from tests.servers.wordpress import ORIGIN, wordpress
from tests.servers.wordpress_plugins import add_polylang, add_rank_math, add_woocommerce, add_yoast, configure
from tests.sites import SITEMAP, every_shard

pytestmark = pytest.mark.heavy

PLUGIN_INDEX = f"{ORIGIN}/sitemap_index.xml"
# A category whose posts are all in its child, which WordPress and Rank Math leave out.
PARENT_ONLY = "/category/parent-only/"
# WordPress lists a protected post, and a page that it cannot serve. Polylang adds an author's empty archives.
CORE_ONLY = {"/news/locked/", "/orphan/"}
EMPTY_ARCHIVES = {"/de/author/maria/", "/uk/author/maria/"}
CUSTOMER_PAGES = {"/cart/", "/checkout/", "/my-account/"}

STATIC_FRONT = """
update_option('show_on_front', 'page');
update_option('page_on_front', post('about')); update_option('page_for_posts', post('blog'));
"""
CATEGORY_IN_PRODUCT_PATHS = "change('woocommerce_permalinks', ['product_base' => '/shop/%product_cat%']);"
RANK_MATH_SETTINGS = """
change('rank-math-options-general', ['strip_category_base' => 'on']);
change('rank-math-options-titles', [
    'pt_page_custom_robots' => 'on', 'pt_page_robots' => ['noindex'], 'tax_post_tag_custom_robots' => 'off',
    'noindex_archive_subpages' => 'on', 'noindex_password_protected' => 'on',
    'author_custom_robots' => 'off', 'url_author_base' => 'By Line']);
change('rank-math-options-sitemap', [
    'tax_post_tag_sitemap' => 'on', 'exclude_posts' => post('nested') . ', 999', 'exclude_terms' => term('local'),
    'exclude_roles' => ['subscriber']]);
update_user_meta(1, 'rank_math_robots', ['noindex']); update_user_meta(2, 'rank_math_permalink', 'mary');
"""


@pytest.fixture
def blog():
    corpus("wordpress/plugins")
    with wordpress() as site:
        yield site


@pytest.fixture
def trial(blog, tmp_path):
    """Draft, build, serve and verify. Give the paths that only we list, those that only the site does, and findings."""

    def run(*indexes, ignore=()):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        options = {"cwd": folder, "env": {"DATABASE_URL": blog.database.url}}
        for command in (["init", "--wordpress", blog.database.url], ["build", "site.toml"]):
            done = sitecanon(*command, **options)
            assert done.returncode == 0, done.stderr
        shards = map(ElementTree.fromstring, every_shard(folder / "sitemaps"))
        ours = paths(loc.text for shard in shards for loc in shard.iter(f"{SITEMAP}loc"))
        theirs = paths(url for index in indexes or [None] for url in blog.listed(index))
        blog.serve(folder / "sitemaps")
        flags = [flag for code in ignore for flag in ("--ignore", code)]
        report = sitecanon("verify", "site.toml", "--all", "--via", blog.url, "--rate", 0, "--json", *flags, **options)
        findings = {(finding["code"], finding["url"].removeprefix(ORIGIN)) for finding in report.json["findings"]}
        print(f"ours {len(ours)}, theirs {len(theirs)}, verify {report.returncode}")
        return ours - theirs, theirs - ours, findings

    return run


def paths(urls):
    return {unquote(url).removeprefix(ORIGIN) for url in urls}


def test_rank_math(blog, trial):
    add_rank_math(blog)
    assert trial(PLUGIN_INDEX) == ({PARENT_ONLY}, {"/orphan/"}, set())
    configure(blog, RANK_MATH_SETTINGS)
    assert trial(PLUGIN_INDEX) == ({"/parent-only/"}, set(), set())


def test_polylang(blog, trial):
    add_polylang(blog)
    assert trial(ignore=["canonical-missing"]) == ({PARENT_ONLY}, CORE_ONLY | EMPTY_ARCHIVES, set())
    configure(blog, STATIC_FRONT)
    # The front page has no British version, so Polylang links to that language's root.
    assert trial(ignore=["canonical-missing"]) == ({PARENT_ONLY, "/uk/"}, CORE_ONLY | EMPTY_ARCHIVES, set())


def test_polylang_on_several_domains(blog, trial):
    add_polylang(blog)
    domains = {"en": ORIGIN, "de": "https://de.example.org", "uk": "https://uk.example.net"}
    as_php = ", ".join(f"'{slug}' => '{origin}'" for slug, origin in domains.items())
    configure(blog, f"change('polylang', ['force_lang' => 3, 'hide_default' => 0, 'domains' => [{as_php}]]);")
    indexes = [f"{origin}/wp-sitemap.xml" for origin in domains.values()]
    empty_archives = {f"{domains[slug]}/author/maria/" for slug in ("de", "uk")}
    assert trial(*indexes, ignore=["canonical-missing"]) == ({PARENT_ONLY}, CORE_ONLY | empty_archives, set())


def test_woocommerce_alone_and_with_yoast(blog, trial):
    add_woocommerce(blog)
    # Without Rank Math, WooCommerce's noindex pages keep their canonicals.
    ours, theirs, findings = trial(ignore=["canonical-missing"])
    assert (ours, theirs) == ({PARENT_ONLY, "/product-category/garden/"}, CORE_ONLY | CUSTOMER_PAGES)
    assert {(code, url.partition("?")[0]) for code, url in findings} == {
        ("canonical-unexpected", "/cart/"),
        ("canonical-unexpected", "/my-account/"),
    }
    add_yoast(blog)
    configure(blog, CATEGORY_IN_PRODUCT_PATHS)
    assert trial(PLUGIN_INDEX, ignore=["canonical-unexpected"]) == (set(), {"/orphan/"} | CUSTOMER_PAGES, set())


def test_rank_math_polylang_and_woocommerce_with_the_guides_filter(blog, trial):
    add_woocommerce(blog)
    configure(blog, CATEGORY_IN_PRODUCT_PATHS)
    add_rank_math(blog)
    add_polylang(blog)
    [correction] = re.findall("```php\n(.*?)```", (ROOT / "docs/guides/wordpress.md").read_text(), re.DOTALL)
    (blog.folder / "wp-content/mu-plugins/homes.php").write_text(f"<?php {correction}")
    # Rank Math lists the home page and the terms of the default language only.
    translated = {"/de/", "/uk/", "/de/category/nachrichten/", "/uk/category/tidings/"}
    assert trial(PLUGIN_INDEX) == ({PARENT_ONLY} | translated, {"/orphan/"} | CUSTOMER_PAGES, set())
