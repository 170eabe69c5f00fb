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


@pytest.mark.heavy
def test_the_same_rules_differ_in_nothing(shop):
    done = running.sitecanon("compare", *shop())
    assert (done.returncode, done.stdout, done.stderr) == (0, "No address changes.\n", "")


@pytest.mark.parametrize(
    ("edit", "added"),
    [(NEW_PRODUCT, REDIRECT), ('paths = ["/shop/{slug}-{sku}", "/p/{slug}-{sku}.html"]', "")],
    ids=["redirect route", "alias"],
)
@pytest.mark.heavy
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
        (r"gone_if = .*", "", "product", "revived"),
        (r'route = "product" }', 'route = "product", status = 302 }', "old_product", "redirect_temporary"),
        (r'source = "brands"', 'source = "brands"\nsitemap = false', "brand", "unlisted"),
        (r'redirect_to = . route = "product" .', 'redirect_to = { url = "/" }', "old_product", "merged"),
        (
            r'redirect_to = . route = "product" .',
            'redirect_to = { url = "/no/such/page" }',
            "old_product",
            "moved_away",
        ),
        (r"disallow = \[", 'disallow = ["/brands/", ', "brand", "disallowed"),
        (r"disallow = \[", 'agents.Bingbot.disallow = ["/*.xml$"]\ndisallow = [', "sitemap.index", "disallowed"),
        (r"disallow = \[", 'disallow = ["/sitemap-", ', "sitemap.files", "disallowed"),
        (r"disallow = \[", 'disallow = ["/blog", ', "sitemap.include", "disallowed"),
        (r"closed = .*", "closed = true", "robots.closed", "closed"),
        (r"hreflang = .*", "hreflang = []", "locales.hreflang", "hreflang_off"),
        (r'source = "brands"', 'source = "brands"\nlocalized = false', "brand", "hreflang_lost"),
        (r"include = .*", "", "sitemap.include", "include_dropped"),
        (r"(?=include = )", 'index = "/index.xml"\n', "sitemap.index", "index_moved"),
    ],
)
@pytest.mark.heavy
def test_a_change_that_loses_traffic_fails(shop, old, new, route, kind):
    comparison = sitecanon.compare(*shop(old, new))
    assert (route, kind) in {(change.route, change.kind) for change in comparison.changes if change.breaking}
    assert f"--accept {kind}" in comparison.text()


@pytest.mark.parametrize(
    ("old", "new", "added"),
    [
        (r"disallow = \[", 'agents.GPTBot.disallow = ["/"]\ndisallow = ["/admin", ', ""),
        (r"hreflang = .*", 'hreflang = ["head"]', ""),
        (r'source = "brands"', 'source = "brands"\nsection = "makers"', '[routes.faq]\npaths = ["/faq"]'),
        (r'route = "product" }', 'route = "product", status = 308 }', ""),
    ],
)
@pytest.mark.heavy
def test_a_harmless_change_passes(shop, old, new, added):
    comparison = sitecanon.compare(*shop(old, new, added))
    assert not comparison.breaking, comparison.text()


def test_opening_a_closed_site_is_breaking_too(shop):
    open_site, closed = shop(r"closed = .*", "closed = true")
    reopened = closed.with_name("open.toml")
    reopened.write_text(open_site.read_text())
    assert [(change.kind, change.breaking) for change in sitecanon.compare(closed, reopened).changes] == [
        ("opened", True)
    ]


def test_an_accepted_kind_does_not_fail_and_the_others_still_do(shop):
    old, new = shop(r"closed = .*", "closed = true")
    new.write_text(new.read_text().replace('source = "brands"', 'source = "brands"\nsitemap = false'))
    one = running.sitecanon("compare", old, new, "--accept", "unlisted")
    assert (one.returncode, one.stdout.splitlines()[-1]) == (
        1,
        "1 breaking change. If that is intended, pass `--accept closed`.",
    )
    assert "accepted: 12 pages of `brand` leave the sitemap" in one.stdout
    both = running.sitecanon("compare", old, new, "--accept", "unlisted", "--accept", "closed", "--json")
    assert (both.returncode, both.json["breaking"], both.json["changes"][0]["accepted"]) == (0, False, True)
    unknown = running.sitecanon("compare", old, new, "--accept", "unlistd")
    assert (unknown.returncode, 'Did you mean "unlisted"' in unknown.stderr) == (2, True)


@pytest.mark.heavy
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


def test_new_pages_pass(tmp_path):
    old = POSTS % '"/a/{slug}/"'
    comparison = compare_posts(tmp_path, old, f'{old}[routes.faq]\npaths = ["/faq/"]', [{"slug": "x"}])
    assert (counts(comparison), comparison.breaking) == ({("faq", "added"): 1}, False)


@pytest.mark.parametrize(("site", "keys"), [('case = "lower"', ""), ("", "ignore_suffix = true")])
def test_spellings_that_no_longer_answer_are_lost(tmp_path, site, keys):
    (tmp_path / "old").mkdir()
    rules = POSTS % '"/a/{slug}/"'
    files = write_rules(tmp_path / "old", rules + keys, site), write_rules(tmp_path, rules)
    comparison = sitecanon.compare(*files, sources={"posts": [{"slug": "x"}]})
    assert counts(comparison, sampled=True).keys() == {("post", "lost")}


def test_every_redirect_that_turns_temporary_is_counted(tmp_path):
    rows = [{"slug": f"post-{n}"} for n in range(300)]
    old = (
        POSTS % '"/a/{slug}/"' + '[routes.old]\npaths = ["/b/{slug}/"]\nsource = "posts"\nredirect_to.route = "post"\n'
    )
    comparison = compare_posts(tmp_path, old, f"{old}redirect_to.status = 302", rows)
    assert counts(comparison) == {("old", "redirect_temporary"): 300}
    back = compare_posts(tmp_path, f"{old}redirect_to.status = 302", old, rows)
    assert (counts(back), back.breaking) == ({("old", "redirect_changed"): 300}, False)


def test_a_page_that_several_engines_may_no_longer_fetch_is_counted_once(tmp_path):
    old = POSTS % '"/a/{slug}/"' + '[robots]\ndisallow = ["/a/x"]\n'
    new = old.replace('"/a/x"', '"/a/"') + 'agents.Bingbot.disallow = ["/a/y"]'
    comparison = compare_posts(tmp_path, old, new, [{"slug": slug} for slug in "xyz"])
    assert counts(comparison) == {("post", "disallowed"): 2}


def test_a_rule_file_and_a_sitemap_are_refused(shop):
    done = running.sitecanon("compare", "https://me:secret@www.example.com/sitemap.xml", shop()[1])
    assert (done.returncode, "two rule files" in done.stderr, "secret" in done.stderr) == (2, True, False)


def test_a_setting_that_crawlers_notice_is_not_passed_in_silence(shop):
    [warning] = sitecanon.compare(*shop("hreflang = .*", 'hreflang = ["head"]')).warnings
    assert "were in ['head', 'sitemap'], and are now in ['head']" in warning


def test_an_example_always_shows_what_differs(shop):
    changes = sitecanon.compare(*shop("https://de.example.com", "https://www.example.de")).changes
    assert "changed" in {change.kind for change in changes}
    assert [example for change in changes for example in change.examples if example.old == example.new] == []


@pytest.mark.parametrize("end", ["/p/{}/", "/p/{}"], ids=["the page's own URL", "an alias"])
def test_every_step_of_a_chain_is_lost_with_its_page(tmp_path, end):
    olds = "".join(f"/a/{n},/b/{n}\n/b/{n},{end.format(n)}\n" for n in range(300))
    (tmp_path / "olds.csv").write_text(f"old,new\n{olds}")
    for name, count in (("old", 300), ("new", 100)):
        (tmp_path / f"{name}.csv").write_text("slug\n" + "".join(f"{n}\n" for n in range(count)))
        rules = f"""
            [routes.post]
            paths = ["/p/{{slug}}/"]
            source = "posts"
            [routes.old]
            paths = ["{{old}}"]
            columns.old = "url"
            source = "olds"
            redirect_to = {{ column = "new" }}
            [sources]
            posts.file = "{name}.csv"
            olds.file = "olds.csv"
            """
        write_rules(tmp_path, rules).rename(tmp_path / f"{name}.toml")
    comparison = sitecanon.compare(tmp_path / "old.toml", tmp_path / "new.toml")
    assert counts(comparison) == {("post", "lost"): 200, ("old", "redirect_lost"): 400}


@pytest.mark.parametrize(("own_copy", "expected"), [(None, {}), ('["en", "de", "fr"]', {("home", "lost"): 1})])
def test_a_locales_file_is_olds_own_where_it_has_one_and_otherwise_news(tmp_path, own_copy, expected):
    files = []
    for side, locales in (("old", own_copy), ("new", '["en", "de"]')):
        (tmp_path / side).mkdir()
        files.append(write_rules(tmp_path / side, '[locales]\nfile = "locales.json"\n[routes.home]\npaths = ["/"]'))
        if locales:
            (tmp_path / side / "locales.json").write_text(locales)
    assert counts(sitecanon.compare(*files)) == expected


def test_no_progress_bar_is_drawn_among_the_differences(short_drama):
    new = short_drama.with_name("new.toml")
    new.write_text(short_drama.read_text() + '[routes.faq]\npaths = ["/faq/"]\n')
    shown = running.on_a_terminal("compare", short_drama, new, "--all")
    assert f"{ORIGIN}/faq/" in shown and "Comparing pages" not in shown
