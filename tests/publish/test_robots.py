"""`[robots]` and `sitemap.include`."""

import pytest

import sitecanon
from sitecanon.formats.robots import RobotsTxt
from tests.publish.engines import turn_on
from tests.publish.shop import ORIGIN, files, locs


def test_robots_txt_has_the_rules_and_goes_with_its_table(shop):
    rules = (
        f'allow = ["/cart/help"]\ndisallow = ["/cart"]\nsitemaps = ["{ORIGIN}/x.xml"]\nagents.GPTBot.disallow = ["/"]'
    )
    shop.configure(more=f"[robots]\n{rules}")
    shop.build()
    assert shop.read("/robots.txt").decode().split("\n", 1)[1].split("\n\n") == [
        "User-agent: *\nAllow: /cart/help\nDisallow: /cart",
        "User-agent: GPTBot\nDisallow: /",
        f"Sitemap: {ORIGIN}/sitemap.xml\nSitemap: {ORIGIN}/x.xml\n",
    ]
    shop.configure(more="")
    assert shop.build().outcome == "published"
    assert "/robots.txt" not in files(shop.public)


def test_a_crawl_delay_and_clean_params_open_no_forbidden_path(shop):
    rules = """
        disallow = ["/cart"]
        crawl_delay = 0.5
        clean_param = ["utm_source&utm_medium", "ref /item/*.html"]
        agents.Bingbot.crawl_delay = 5
        agents.Mirror = { crawl_delay = 1, disallow = [] }
    """
    shop.configure(more=f"[robots]\n{rules}")
    shop.build()
    content = shop.read("/robots.txt")
    assert content.decode().split("\n", 1)[1].split("\n\n")[:-1] == [
        "User-agent: *\nDisallow: /cart\nCrawl-delay: 0.5",
        "User-agent: Bingbot\nDisallow: /cart\nCrawl-delay: 5",
        "User-agent: Mirror\nDisallow:\nCrawl-delay: 1",
        "Clean-param: utm_source&utm_medium\nClean-param: ref /item/*.html",
    ]
    assert RobotsTxt(content).warnings == []


@pytest.mark.parametrize(
    "rule",
    [
        'clean_param = ["a\\nDisallow: /"]',
        'clean_param = ["a, b"]',
        f'clean_param = ["{"a" * 500}"]',
        "crawl_delay = 0",
    ],
    ids=["two lines", "commas", "too long", "no delay"],
)
def test_a_value_that_no_crawler_reads_is_refused(shop, rule):
    with pytest.raises(sitecanon.RuleError, match=f"robots.{rule.split()[0]}"):
        shop.configure(more=f"[robots]\n{rule}")
        shop.build()


@pytest.mark.parametrize(
    ("rule", "named"),
    [('disallow = ["/item/7$"]', "/item/7 to every"), ('agents.Googlebot.disallow = ["/*.xml$"]', "the sitemap")],
)
def test_a_rule_that_forbids_what_is_listed_holds_the_release(shop, rule, named):
    shop.configure(more=f"[robots]\n{rule}")
    held = shop.refused(allow_shrink=True)
    assert held.outcome == "held" and named in held.error


def test_closing_an_open_site_is_held_and_a_closed_one_notifies_nobody(shop, engine, monkeypatch):
    turn_on(shop, "indexnow", engine.server_port, '[robots]\nclosed = "${STAGING:-false}"')
    shop.build()
    monkeypatch.setenv("STAGING", "true")
    assert "would close a site" in shop.refused(range(1, 102)).error
    shop.build(allow_shrink=True)
    assert shop.read("/robots.txt").endswith(b"User-agent: *\nDisallow: /\n")
    assert (shop.releases().notify()[0].sent, len(engine.calls)) == (0, 1)


def test_a_site_that_opens_is_new_to_search_engines(shop, engine, monkeypatch):
    turn_on(shop, "indexnow", engine.server_port, '[robots]\nclosed = "${STAGING:-false}"')
    monkeypatch.setenv("STAGING", "true")
    shop.build()
    monkeypatch.delenv("STAGING")
    shop.build()
    assert len(engine.taken) == 100


def test_every_page_of_a_closed_site_is_noindex(shop):
    shop.configure(more='[locales]\nlist = ["en", "de"]\n[robots]\nclosed = true')
    site = shop.site()
    for decision in (site.resolve("/item/7"), site.decide("item", {"id": 7, "updated": ""}, "/de/item/7?utm=x")):
        assert (decision.status, decision.indexable, decision.robots) == (200, False, "noindex,follow")
        assert decision.head_tags() == '<meta name="robots" content="noindex,follow" />'
    assert site.resolve("/item/999").status == 404
    assert site.check_canonical(f"{ORIGIN}/item/8", "/item/7") == []
    assert shop.build().urls == 200


def test_an_included_sitemap_that_no_index_could_name_holds_the_release(shop):
    include = 'sitemap = { include = ["https://example.com/blog/sitemap.xml"], '
    shop.rules.write_text(shop.rules.read_text().replace("sitemap = { ", include))
    assert "move it to robots.sitemaps" in shop.refused().error


def test_an_included_sitemap_is_named_and_never_written(shop):
    text = shop.rules.read_text().replace("sitemap = { ", f'sitemap = {{ include = ["{ORIGIN}/blog/map.xml?a&b"], ')
    shop.rules.write_text(text)
    assert shop.build().files == 3
    assert locs(shop.read("/sitemap.xml"))[-1] == f"{ORIGIN}/blog/map.xml?a&b"
    shop.rules.write_text(text.replace("blog/map.xml?a&b", "sitemap.xml"))
    assert "Take it out of sitemap.include" in shop.refused().error


def test_files_in_a_folder_are_said_once_to_need_search_console(shop):
    shop.configure(index="/seo/index.xml")
    assert ["Search Console" in warning for warning in shop.build().warnings] == [True]
    assert shop.build(range(2, 101)).warnings == []
