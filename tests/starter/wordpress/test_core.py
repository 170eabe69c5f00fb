import json
import re
import shutil
from urllib.parse import unquote

import httpx
import pytest

from tests.running import ROOT, sitecanon
from tests.servers import open_folder
from tests.servers.nginx import nginx
from tests.servers.wordpress import ORIGIN, ORPHAN, wordpress
from tests.sites import entries

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def blog():
    with wordpress(prefix="site7_") as site:
        yield site


def build(blog, folder):
    started = sitecanon("init", "--wordpress", blog.database.url, cwd=folder)
    assert "DATABASE_URL" in started.stdout, started.stderr
    assert blog.database.password not in started.stdout + (folder / "site.toml").read_text()
    built = sitecanon("build", "site.toml", cwd=folder, env={"DATABASE_URL": blog.database.url})
    assert built.returncode == 0, built.stderr
    return entries(folder / "sitemaps")


def resolve(blog, folder, *urls):
    done = sitecanon("resolve", "site.toml", "--json", *urls, cwd=folder, env={"DATABASE_URL": blog.database.url})
    return [json.loads(line) for line in done.stdout.splitlines()]


def spelled(urls):
    return {re.sub("%[0-9a-f]{2}", lambda escape: escape[0].upper(), url) for url in urls}


@pytest.mark.parametrize(
    ("structure", "bases", "orphan", "parent_only"),
    [
        ("/%category%/%postname%/", "", "/orphan/", "/category/parent-only/"),
        ("/blog/%year%/%monthnum%/%day%/%postname%.html", "", "/orphan", "/blog/category/parent-only"),
        ("/by/%author%/%post_id%-%postname%/", "on", "/orphan/", "/on-topic/parent-only/"),
        ("", "", None, "/?cat=10"),
    ],
)
def test_the_pages_are_those_that_wordpress_lists(blog, tmp_path, structure, bases, orphan, parent_only):
    blog.set_permalinks(structure, category_base=bases and "on-topic", tag_base=bases and "on-tag")
    ours, theirs = set(build(blog, tmp_path)), spelled(blog.listed())
    # WordPress lists a page that it cannot serve, and leaves out a category whose posts are all in its child.
    locked = spelled([blog.php("echo get_permalink(get_page_by_path('locked', OBJECT, 'post'));")])
    assert theirs - ours == locked | ({ORIGIN + orphan} if orphan else set())
    assert not orphan or blog.get(ORIGIN + orphan)[0] == 404
    assert ours - theirs == {ORIGIN + parent_only}
    singles = 0
    for decision in resolve(blog, tmp_path, *ours):
        url = decision["url"]
        status, html = blog.get(url)
        assert (status, decision["canonical"]) == (200, url)
        if decision["route"] in ("post", "page"):  # WordPress gives its archives no canonical.
            assert spelled(re.findall('<link rel="canonical" href="(.*?)"', html)) == {url}
            singles += 1
    assert singles == (19 if orphan else 20)


def test_with_plain_permalinks_the_pages_answer_as_the_rules_say(blog, tmp_path):
    blog.set_permalinks("", category_base="", tag_base="")
    build(blog, tmp_path)
    flags = "--all", "--via", blog.url, "--rate", 0, "--ignore", "canonical-missing", "--json"
    report = sitecanon("verify", "site.toml", *flags, cwd=tmp_path, env={"DATABASE_URL": blog.database.url}).json
    assert [
        (f["url"], f["message"]) for f in report["findings"] if not re.search(r"sitemap|robots\.txt", f["url"])
    ] == []


def test_dates_and_decisions(blog, tmp_path):
    blog.set_permalinks("/%category%/%postname%/", category_base="", tag_base="")
    listed = build(blog, tmp_path)
    assert listed[f"{ORIGIN}/news/plain/"]["lastmod"] == "2021-02-28T22:30:00Z"  # 00:30 in Athens.
    assert listed[f"{ORIGIN}/tag/red/"]["lastmod"] == listed[f"{ORIGIN}/zebra/two-cats/"]["lastmod"]
    assert f"{ORIGIN}/ελλάδα/新闻/你好世界/" in map(unquote, listed)
    urls = ["/apple/two-cats/", "/?p=1", "/news/plain", "/category/news/page/2/", "/category/news/page/3/", ORPHAN]
    decisions = resolve(blog, tmp_path, *urls)
    assert [decision["status"] for decision in decisions] == [blog.get(url)[0] for url in urls]
    assert decisions[0]["canonical"] == f"{ORIGIN}/zebra/two-cats/"


YOAST = """
function post($slug) { return get_page_by_path($slug, OBJECT, ['post', 'page'])->ID; }
function term($slug, $taxonomy = 'category') { return get_term_by('slug', $slug, $taxonomy)->term_id; }
update_post_meta(post('plain'), '_yoast_wpseo_meta-robots-noindex', '1');
update_post_meta(post('multi'), '_yoast_wpseo_meta-robots-noindex', '2');
update_post_meta(post('multi'), '_yoast_wpseo_meta-robots-nofollow', '1');
update_post_meta(post('locked'), '_yoast_wpseo_canonical', 'https://example.org/original');
update_post_meta(post('two-cats'), '_yoast_wpseo_primary_category', term('apple'));
update_post_meta(post('nested'), '_yoast_wpseo_primary_category', term('zebra'));
update_post_meta(post('sample-page'), '_yoast_wpseo_meta-robots-noindex', '1');
update_user_meta(get_user_by('login', 'maria')->ID, 'wpseo_noindex_author', 'on');
update_option('wpseo_titles', ['noindex-tax-post_tag' => true, 'noindex-post' => false]);
update_option('wpseo_taxonomy_meta', [
    'category' => [term('zebra') => ['wpseo_title' => '{Z} "茶" \\\\', 'wpseo_noindex' => 'noindex'],
                   term('news') => ['wpseo_noindex' => 'default'],
                   term('apple') => ['wpseo_canonical' => 'https://example.org/apple']],
    'post_tag' => [term('red', 'post_tag') => ['wpseo_noindex' => 'index']]]);
update_option('show_on_front', 'page'); update_option('page_on_front', post('about'));
"""


def test_yoast_fields_and_a_static_front_page(tmp_path):
    with wordpress() as blog:
        blog.php(YOAST)
        ours, theirs = set(build(blog, tmp_path)), spelled(blog.listed())
        overridden = resolve(blog, tmp_path, "/news/locked/", "/category/apple/")
        assert resolve(blog, tmp_path, "/news/multi/2/")[0]["robots"] == "index,nofollow"
    assert {unquote(url.removeprefix(ORIGIN)) for url in theirs - ours} == {
        *("/news/plain/", "/news/locked/", "/zebra/two-cats/", "/sample-page/", "/orphan/"),
        *("/author/maria/", "/tag/中文/", "/category/zebra/", "/category/apple/"),
    }
    assert ours - theirs == {f"{ORIGIN}/apple/two-cats/", f"{ORIGIN}/category/parent-only/"}
    assert [d["canonical"] for d in overridden] == ["https://example.org/original", "https://example.org/apple"]


STATIC_FRONT = """
function page($title, $text = '') {
    return wp_insert_post(['post_title' => $title, 'post_content' => $text, 'post_type' => 'page',
        'post_status' => 'publish']);
}
page('Long', 'One.<!--nextpage-->Two.');
update_option('show_on_front', 'page'); update_option('page_on_front', page('Front'));
update_option('page_for_posts', page('Blog'));
"""


def test_verify_finds_only_the_canonicals_that_wordpress_leaves_out(tmp_path):
    with wordpress() as blog:
        blog.php(STATIC_FRONT)
        build(blog, tmp_path)
        decisions = resolve(blog, tmp_path, "/blog/page/2/", "/news/multi/2/", "/long/2/", "/news/old-name/")
        assert [decision["status"] for decision in decisions] == [200, 200, 200, 301]
        section = (ROOT / "docs/guides/wordpress.md").read_text().split("```nginx\n")[1].partition("```")[0]
        with open_folder() as root:
            shutil.copytree(tmp_path / "sitemaps/public", root / "public")
            upstream = f"location / {{ proxy_pass {blog.url}; proxy_set_header Host $host; }}"
            with nginx(
                server=f"server {{ listen LISTEN; {section.replace('/srv/sitemaps', str(root))} {upstream} }}"
            ) as via:
                flags = "--all", "--via", via, "--rate", 0, "--json"
                report = sitecanon("verify", "site.toml", *flags, cwd=tmp_path, env={"DATABASE_URL": blog.database.url})
                earlier = httpx.get(f"{via}/sitemap_index.xml", trust_env=False)
    assert (earlier.status_code, earlier.headers["location"].endswith("/sitemap.xml")) == (301, True)
    assert report.json["counts"].keys() == {"canonical-missing", "sitemap-not-in-robots"}, report.json["findings"]
    archives = [finding["url"] for finding in report.json["findings"] if finding["code"] == "canonical-missing"]
    assert {url.split("/")[3].partition("?")[0] for url in archives} == {"category", "tag", "author", "blog"}


def test_a_site_in_a_folder_beside_another_site(blog, tmp_path):
    database = blog.database.create("shared")
    for (table,) in blog.database.run("SHOW TABLES"):
        for prefix in ("a_", "b_"):
            database.run(f"CREATE TABLE {table.replace('site7_', prefix)} AS SELECT * FROM site.{table}")
    database.run(
        "UPDATE b_options SET option_value = 'https://example.org/notes' WHERE option_name = 'home';"
        "UPDATE b_options SET option_value = '/%postname%' WHERE option_name = 'permalink_structure'"
    )
    assert "--table-prefix with one of: a_, b_" in sitecanon("init", "--wordpress", database.url, cwd=tmp_path).stderr
    sitecanon("init", "--wordpress", database.url, "--table-prefix", "b_", cwd=tmp_path)
    sitecanon("build", "site.toml", cwd=tmp_path, env={"DATABASE_URL": database.url})
    expected = {f"https://example.org/notes{path}" for path in ("/", "/plain", "/about/team", "/author/maria")}
    assert expected < set(entries(tmp_path / "sitemaps"))


def test_a_local_site_needs_the_origin_and_one_that_discourages_search_engines_is_closed(tmp_path):
    with wordpress() as blog:
        blog.php("update_option('blog_public', '0');")
        blog.database.run("UPDATE wp_options SET option_value = 'http://localhost:8080' WHERE option_name = 'home'")
        unknown = sitecanon("init", "--wordpress", blog.database.url, cwd=tmp_path)
        assert (unknown.returncode, "--origin" in unknown.stderr, list(tmp_path.iterdir())) == (2, True, [])
        sitecanon("init", "--wordpress", blog.database.url, "--origin", ORIGIN, cwd=tmp_path)
        sitecanon("build", "site.toml", cwd=tmp_path, env={"DATABASE_URL": blog.database.url})
        assert resolve(blog, tmp_path, "/")[0]["robots"] == "noindex,follow"
    assert (tmp_path / "sitemaps/public/robots.txt").read_text().endswith("User-agent: *\nDisallow: /\n")


def test_a_database_that_is_not_wordpress(blog, tmp_path):
    done = sitecanon("init", "--wordpress", blog.database.create("other").url, cwd=tmp_path)
    assert (done.returncode, "no WordPress tables" in done.stderr) == (2, True)
