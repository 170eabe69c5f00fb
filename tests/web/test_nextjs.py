"""`clients/next` in the shop's front end, under the real `next build` and `next start`."""

import re

import pytest

import sitecanon
from tests.running import ROOT
from tests.servers import free_port, nextjs
from tests.servers.service import serving
from tests.sites import ORIGIN, example, expected

HOSTS = [ORIGIN, "https://de.example.com", "https://ch.example.com"]
TOKEN = "test-only"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = nextjs.install_shop(tmp_path_factory.mktemp("next"))
    nextjs.run(folder, "npm", "run", "build")
    return folder


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    with sitecanon.load(file := example("shop", tmp_path_factory.mktemp("shop"))) as site:
        site.build()
    return file


@pytest.fixture(scope="module")
def shop(app, rules):
    with serving(rules, "--workers", "2", token=TOKEN) as service, nextjs.started(app, service.url, TOKEN) as request:
        yield request


def canonical(response):
    return re.findall('<link rel="canonical" href="(.*?)"', response.text.partition("</head>")[0])


def test_the_clients_own_tests():
    nextjs.need_node()
    assert re.search(r"pass [1-9]", nextjs.run(ROOT / "clients/next", "node", "--test", "test/service.test.js"))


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
    assert canonical(shop(f"{ORIGIN}/", **{name: "forged"})) == [f"{ORIGIN}/"]
    echoed = shop(f"{ORIGIN}/api/anything", **{name: "forged"})
    assert (echoed.status_code, "forged" in echoed.text, "link" in echoed.headers) == (200, False, False)


@pytest.mark.heavy
def test_the_site_outlives_the_service(app, rules):
    port, known = free_port(), expected("shop", "sitemap.jsonl")[-1]["loc"]
    with nextjs.started(app, f"http://127.0.0.1:{port}") as request:
        with serving(rules, port=port):
            assert (canonical(request(known)), request(f"{ORIGIN}/c/none").status_code) == ([known], 404)
        assert canonical(request(known)) == [known]
        unknown = request(f"{ORIGIN}/c/never-seen")
        assert (unknown.status_code, canonical(unknown), 'name="robots"' in unknown.text) == (200, [], False)
        assert request(f"{ORIGIN}/sitemap.xml").status_code == 503


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("manual", "name", "route"),
    [("guides/nextjs.md", "multilingual", "[locale]/[[...path]]"), ("quickstart.zh.md", "short-drama", "[[...path]]")],
)
def test_the_manuals_files_make_a_site_that_follows_the_rules(app, tmp_path, manual, name, route):
    guide = app.with_name(name)
    (guide / "app" / route).mkdir(parents=True)
    (guide / "app" / route / "page.js").write_text("export default () => <h1>Page</h1>;")
    (guide / "package.json").write_text((app / "package.json").read_text().replace('"type": "module",', ""))
    (guide / ".npmrc").write_text((app / ".npmrc").read_text())
    for file, text in re.findall(r'(?ms)^```js title="(.*?)"\n(.*?)^```', (ROOT / "docs" / manual).read_text()):
        (guide / file).write_text(text)
    nextjs.install(guide, "next-intl@4")
    nextjs.run(guide, "npm", "run", "build")
    rules = example(name, tmp_path)
    rules.write_text(f"{rules.read_text()}\n[robots]\n")
    with sitecanon.load(rules) as site:
        site.build()
        with serving(rules) as service, nextjs.started(guide, service.url) as request:
            report = site.verify(all=True, via=request.address, rate=0)
    assert (report.errors, report.coverage.sampled) == (0, len(expected(name, "sitemap.jsonl"))), report.findings
