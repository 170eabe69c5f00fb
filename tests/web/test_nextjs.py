"""`clients/next` in the shop's front end, under the real `next build` and `next start`."""

import re
import shutil

import pytest

import sitecanon
from tests.running import ROOT
from tests.servers import nextjs
from tests.servers.nextjs import head_of
from tests.servers.service import serving
from tests.sites import ORIGIN, example, expected
from tests.web.user_agents import CRAWLERS, GOOGLEBOT, VISITORS

HOSTS = [ORIGIN, "https://de.example.com", "https://ch.example.com"]
PREVIEW = "https://pr-7.preview.example.com"
TOKEN = "test-only"


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    with sitecanon.load(file := example("shop", tmp_path_factory.mktemp("shop"))) as site:
        site.build()
    return file


@pytest.fixture(scope="module")
def service(rules):
    with serving(rules, "--workers", "2", token=TOKEN) as running:
        yield running


@pytest.fixture(scope="module")
def app(tmp_path_factory, service):
    folder = nextjs.install_shop(tmp_path_factory.mktemp("next"))
    nextjs.build(folder, service.url, TOKEN)
    return folder


@pytest.fixture(scope="module")
def shop(app, service):
    with nextjs.started(app, service.url, TOKEN) as request:
        yield request


def test_the_clients_own_tests():
    nextjs.need_node()
    files = (ROOT / "clients/next/test").glob("*.test.js")
    assert re.search(r"pass [1-9]", nextjs.run(ROOT / "clients/next", "node", "--test", *files))


def test_the_client_takes_the_same_agents_for_crawlers():
    nextjs.need_node()
    script = "const { CRAWLER } = await import('./src/crawlers.js');"
    script += "for (const agent of process.argv.slice(1)) if (CRAWLER.test(agent)) console.log(agent);"
    printed = nextjs.run(ROOT / "clients/next", "node", "--input-type=module", "-e", script, *CRAWLERS, *VISITORS)
    assert printed.splitlines() == CRAWLERS


@pytest.mark.heavy
def test_every_product_is_prerendered_with_its_tags(shop):
    products = [line["loc"] for line in expected("shop", "sitemap.jsonl") if "/p/" in line["loc"]]
    assert len(products) == 20
    for url in products:
        response = shop(url)
        assert (response.headers["x-nextjs-cache"], head_of(response)) == ("HIT", [url])


@pytest.mark.heavy
def test_verify_finds_nothing_on_any_host(shop, rules):
    with sitecanon.load(rules) as site:
        report = site.verify(all=True, via=shop.address, rate=0)
    assert (report.findings, report.coverage.sampled) == ((), len(expected("shop", "sitemap.jsonl")))


@pytest.mark.heavy
def test_a_crawl_of_the_three_hosts_finds_no_error(shop):
    report = sitecanon.check_sitemaps(*HOSTS, crawl=True, via=shop.address, rate=0)
    assert (report.errors, report.urls) == (0, len(expected("shop", "sitemap.jsonl")) + 1), report.findings


@pytest.mark.heavy
def test_a_visitor_cannot_forge_the_decision(shop):
    name = re.search('DECISION_HEADER = "(.*)"', (ROOT / "clients/next/src/header.js").read_text())[1]
    assert head_of(shop(f"{ORIGIN}/", **{name: "forged"})) == [f"{ORIGIN}/"]
    echoed = shop(f"{ORIGIN}/api/anything", **{name: "forged"})
    assert (echoed.status_code, "forged" in echoed.text, "link" in echoed.headers) == (200, False, False)


@pytest.mark.heavy
def test_tags_that_a_query_changes_are_in_headers_alone(shop):
    category = "https://de.example.com/c/kessel/line-3"
    first = shop(category)
    second = shop(f"{category}?page=2")
    filtered = shop(f"{category}?filter_size=xl")
    assert [head_of(response) for response in (first, second, filtered)] == [[], [], []]
    assert f'<{category}>; rel="canonical"' in first.headers["link"] and 'hreflang="de-CH"' in first.headers["link"]
    assert f'<{category}?page=2>; rel="canonical"' in second.headers["link"]
    assert (filtered.headers["x-robots-tag"], filtered.headers["x-nextjs-cache"]) == ("noindex,follow", "HIT")


@pytest.mark.heavy
def test_error_pages_have_their_status_and_are_not_kept(shop):
    gone = shop("https://de.example.com/p/größe-xl-SK000002.html")
    assert (gone.status_code, gone.headers["cache-control"]) == (410, "no-store")
    assert "We no longer sell this" in gone.text
    for path in ("/c/none", "/nothing", "/de.example.com/cart"):
        missing = shop(ORIGIN + path)
        assert (missing.status_code, missing.headers["cache-control"]) == (404, "no-store")
    assert [shop(ORIGIN + path).status_code for path in ("/logo.svg", "/blog/hello")] == [200, 200]


@pytest.mark.heavy
def test_the_page_after_a_server_actions_redirect_is_that_of_the_visitors_host(shop):
    sent = {"Host": shop.address.removeprefix("http://"), "x-forwarded-host": "de.example.com"}
    assert shop(f"{ORIGIN}/?_rsc", rsc="1", **sent).headers["link"].startswith("<https://de.example.com/>")
    assert shop(f"{ORIGIN}/", **sent).headers["link"].startswith(f"<{ORIGIN}/>")


@pytest.mark.heavy
def test_a_preview_reaches_a_locales_own_domain_and_is_noindex(shop):
    moved = shop(f"{PREVIEW}/product/old-1?sitecanon-host=de.example.com")
    assert (moved.status_code, moved.headers["location"]) == (301, "/p/kessel-SK000001.html")
    cookie = moved.headers["set-cookie"].partition(";")[0]
    page = shop(PREVIEW + moved.headers["location"], cookie=cookie)
    assert (page.status_code, page.headers["x-robots-tag"], '<html lang="de-DE"' in page.text) == (200, "noindex", True)
    for host in (ORIGIN, "https://app.internal"):
        live = shop(f"{host}/p/kettle-SK000001.html?sitecanon-host=de.example.com", cookie=cookie)
        assert (head_of(live), "x-robots-tag" in live.headers) == ([f"{ORIGIN}/p/kettle-SK000001.html"], False)


@pytest.mark.heavy
def test_a_promoted_preview_is_indexable_on_the_sites_own_hosts(app, service):
    proxy = app / "promoted.mjs"
    proxy.write_text("""
        import { NextRequest } from "next/server.js";
        import { createProxy } from "sitecanon-next";
        for (const host of ["www.example.com", "DE.example.com:443", "my-app.vercel.app"]) {
          const response = await createProxy()(new NextRequest("http://localhost/", { headers: { host } }));
          console.log(response.headers.get("x-robots-tag"));
        }
    """)
    printed = nextjs.run(app, "node", proxy, SITECANON_URL=service.url, SITECANON_TOKEN=TOKEN, VERCEL_ENV="preview")
    assert printed.split() == ["null", "null", "noindex"]


@pytest.mark.heavy
def test_a_cached_decision_outlives_the_service(app, rules):
    known = f"{ORIGIN}/brands/@acme"
    with serving(rules, "--max-age", "0") as service, nextjs.started(app, service.url) as request:
        assert head_of(request(known)) == [known]
        service.process.terminate()
        service.process.wait()
        assert head_of(request(known, user_agent=GOOGLEBOT)) == [known]
        assert request(f"{ORIGIN}/brands/b&b?new", user_agent=GOOGLEBOT).status_code == 503
        unseen = request("https://de.example.com/c/never-seen")
        assert (unseen.status_code, head_of(unseen), "c/never-seen</h1>" in unseen.text) == (200, [], True)


ON_DEMAND = {
    "next.config.js": """
        export default { htmlLimitedBots: /.*/, skipTrailingSlashRedirect: true, skipProxyUrlNormalize: true };
    """,
    "proxy.js": """
        import { createProxy } from "sitecanon-next";
        export default createProxy({ strictPaths: /^.(?!blog)/, gonePage: "/gone" });
        export const config = { matcher: "/((?!_next/).*)" };
    """,
    "app/layout.js": """
        import { getDecision, getMetadata } from "sitecanon-next";
        export const generateMetadata = () => getMetadata();
        export default async function Layout({ children }) {
          return <html lang={(await getDecision())?.locale ?? "en"}><body>{children}</body></html>;
        }
    """,
    "app/[[...path]]/page.js": "export default () => <h1>Page</h1>;",
}


@pytest.mark.heavy
def test_a_site_that_is_rendered_on_demand_needs_no_paths_and_no_wrapped_config(app, service, rules):
    folder = nextjs.copy_app(app, app.with_name("on-demand"))
    shutil.rmtree(folder / "app/[host]")
    (folder / "app/(own)/layout.js").unlink()
    for name, text in ON_DEMAND.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    nextjs.build(folder, service.url)
    with nextjs.started(folder, service.url, TOKEN) as request, sitecanon.load(rules) as site:
        assert site.verify(all=True, via=request.address, rate=0).findings == ()
        later_page = "https://de.example.com/c/kessel/line-3?page=2"
        assert head_of(request(later_page)) == [later_page]
