"""`compare` for two rule files."""

import re

import pytest

import sitecanon
from tests import running
from tests.sites import ORIGIN, example, run_sql, write_rules

PRODUCT = 'paths = ["/p/{slug}-{sku}.html"]'
NEW_PRODUCT = 'paths = ["/shop/{slug}-{sku}"]'
REDIRECT = f"""
[routes.earlier]
{PRODUCT}
source = "products"
locale = "market"
redirect_to = {{ route = "product" }}
"""
POSTS = '[routes.post]\npaths = [%s]\nsource = "posts"\n'


@pytest.fixture
def shop(tmp_path):
    """Gives the two files for an edit of the shop's rules. The old one is in another folder, as a CI job keeps it."""

    def edited(old="", new="", added=""):
        rules = example("shop", tmp_path / "checkout")
        run_sql(rules.with_name("demo.db"), "UPDATE products SET hidden = 1 WHERE id = 12")
        (tmp_path / "old.toml").write_text(text := rules.read_text())
        assert re.search(old, text)
        rules.write_text(re.sub(old, lambda _: new, text, count=1) + added)
        return tmp_path / "old.toml", rules

    return edited


def literally(text):
    return re.escape(text)


def counts(comparison, sampled=False):
    return {(c.route, c.kind): c.count for c in comparison.changes if c.sampled == sampled}


def test_the_same_rules_differ_in_nothing(shop):
    done = running.sitecanon("compare", *shop())
    assert (done.returncode, done.stdout, done.stderr) == (0, "No address changes.\n", "")


@pytest.mark.parametrize(
    ("edit", "added"),
    [(NEW_PRODUCT, REDIRECT), ('paths = ["/shop/{slug}-{sku}", "/p/{slug}-{sku}.html"]', "")],
    ids=["redirect route", "alias"],
)
def test_a_move_that_redirects_passes(shop, edit, added):
    comparison = sitecanon.compare(*shop(literally(PRODUCT), edit, added))
    assert not comparison.breaking, comparison.text()
    assert re.search("pages of `product` move, and their old addresses redirect", comparison.text())
    assert ("product", "added") not in counts(comparison)


@pytest.mark.parametrize(
    ("old", "new", "route", "kind"),
    [
        (literally(PRODUCT), NEW_PRODUCT, "product", "lost"),
        (r"\[routes.old_product\](?:\n.+)+", "", "old_product", "redirect_lost"),
        (r"\[routes.moved\](?:\n.+)+", "", "moved", "redirect_lost"),
        (r"noindex_if = .*", "", "product", "indexable"),
        (r'robots = "noindex,nofollow"', "", "cart", "indexable"),
        (r"indexable_query = .*", "", "category", "indexable"),
        (r'source = "brands"', 'source = "brands"\nrobots = "noindex"', "brand", "noindex"),
        (r"FROM brands", "FROM brands WHERE id > 1", "brand", "lost"),
        (r'trailing_slash = "never"\nredirect = .*', 'trailing_slash = "always"', "brand", "canonical"),
    ],
)
def test_a_change_that_loses_traffic_fails(shop, old, new, route, kind):
    comparison = sitecanon.compare(*shop(old, new))
    assert (route, kind) in {(change.route, change.kind) for change in comparison.changes if change.breaking}


def test_the_formats(shop):
    files = shop(r"noindex_if = .*", "")
    as_json, markdown, every = (
        running.sitecanon("compare", *files, flag) for flag in ("--json", "--markdown", "--all")
    )
    assert (as_json.returncode, markdown.returncode, every.returncode, as_json.json["breaking"]) == (1, 1, 1, True)
    change = as_json.json["changes"][0]
    assert f"- **Breaking:** {change['message']}\n  - `{change['examples'][0]['url']}`" in markdown.stdout
    assert f"product\tindexable\t{change['examples'][0]['url']}" in every.stdout.splitlines()
    assert len(every.stdout.splitlines()) == sum(change["count"] for change in as_json.json["changes"])


def compare_posts(folder, old, new, rows, **options):
    (folder / "old").mkdir(exist_ok=True)
    site = 'redirect = ["alias"]'
    files = write_rules(folder / "old", old, site), write_rules(folder, new, site)
    return sitecanon.compare(*files, sources={"posts": rows}, **options)


@pytest.mark.parametrize("on_difference", [None, lambda *_: None], ids=["grouped", "one by one"])
def test_one_lost_page_among_thousands_that_move_is_found(tmp_path, on_difference):
    rows = ({"id": n, "slug": f"post-{n}", "gone": n == 777} for n in range(1, 5001))
    new = POSTS % '"/b/{slug}/", "/a/{slug}/"' + 'gone_if = ["gone"]'
    comparison = compare_posts(tmp_path, POSTS % '"/a/{slug}/"', new, rows, on_difference=on_difference)
    assert counts(comparison) == {("post", "moved"): 4999, ("post", "lost"): 1}
    assert comparison.changes[0].examples == ((f"{ORIGIN}/a/post-777/", "200, index,follow, listed", "410"),)


def test_new_pages_and_unlisted_ones_pass(tmp_path):
    old = POSTS % '"/a/{slug}/"'
    comparison = compare_posts(tmp_path, old, f'{old}sitemap = false\n[routes.faq]\npaths = ["/faq/"]', [{"slug": "x"}])
    assert (counts(comparison), comparison.breaking) == ({("post", "unlisted"): 1, ("faq", "added"): 1}, False)


def test_a_rule_file_and_a_sitemap_are_refused(shop):
    done = running.sitecanon("compare", "https://me:secret@www.example.com/sitemap.xml", shop()[1])
    assert (done.returncode, "two rule files" in done.stderr, "secret" in done.stderr) == (2, True, False)


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("hreflang = .*", "hreflang = []", "were in ['head', 'sitemap'], and are now in []"),
        ("include = .*", "", f"no longer names {ORIGIN}/blog/sitemap.xml"),
        ("(?=include = )", 'index = "/index.xml"\n', "moves from /sitemap.xml to /index.xml"),
    ],
)
def test_a_setting_that_crawlers_notice_is_not_passed_in_silence(shop, old, new, warning):
    [given] = sitecanon.compare(*shop(old, new)).warnings
    assert warning in given


def test_an_example_always_shows_what_differs(shop):
    changes = sitecanon.compare(*shop("https://de.example.com", "https://www.example.de")).changes
    assert "changed" in {change.kind for change in changes}
    assert [example for change in changes for example in change.examples if example.old == example.new] == []
