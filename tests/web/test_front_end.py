"""What the service tells a front end that has routes and cached pages of its own."""

import pytest

import sitecanon
from tests.servers.service import serving
from tests.sites import ORIGIN, write_rules

RULES = """
[locales]
default = "en"
hreflang = ["head"]
list = ["en", { code = "de", origin = "https://de.example.com" }]
[routes.home]
paths = ["/"]
[routes.post]
paths = ["/{slug}", "/?p={slug}"]
source = "posts"
[routes.tag]
paths = ["/tag/{slug}"]
source = "posts"
pages = { total = "items", size = 1 }
[routes.search]
paths = ["/search"]
keep_query = ["q"]
[routes.moved]
paths = ["{old}"]
columns.old = "url"
source = "posts"
localized = false
redirect_to = { column = "target" }
[sources.posts]
file = "posts.csv"
order = "slug"
"""
TOKEN = "test-only"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "posts.csv").write_text("slug,items,old,target\ntea,2,/old/tea,/tea\n")
    rules = write_rules(folder, RULES, 'trailing_slash = "never"\ncase = "lower"\npage_suffix = "page/{n}"')
    with sitecanon.load(rules) as site:
        site.build()
    with serving(rules, token=TOKEN) as running:
        running.headers["Authorization"] = f"Bearer {TOKEN}"
        yield running


def resolve(service, url):
    return service.get("/resolve", params={"url": url}).json()


@pytest.mark.parametrize(
    ("url", "captured", "varies"),
    [
        ("/", [], True),
        ("/tea?utm_source=x", ["tea"], False),
        ("/Gr%C3%B6%C3%9Fe.txt", ["Größe.txt"], False),
        ("/tag/tea/page/9", ["tea", "9"], False),
        ("/search", [], True),
        ("/old/tea", [], False),
        ("/no//such/route/", ["no", "such", "route"], False),
        ("/%ff", [], False),
    ],
)
def test_a_decision_describes_its_path(service, url, captured, varies):
    decision = resolve(service, url)
    assert (decision["captured"], decision["varies_by_query"]) == (captured, varies)


def test_a_decision_names_the_sites_hosts(service):
    decisions = [resolve(service, f"https://{host}/tea") for host in ("DE.example.com:8443", "localhost")]
    assert [decision["host"] for decision in decisions] == ["de.example.com", "www.example.com"]
    assert decisions[0]["hosts"] == ["www.example.com", "de.example.com"]


def test_headers_alone_carry_the_heads_hreflang(service):
    decision = resolve(service, "/search?q=a")
    assert "hreflang" not in decision["headers"]["Link"]
    assert '<https://de.example.com/search?q=a>; rel="alternate"; hreflang="de"' in decision["headers_alone"]["Link"]


def test_pages_lists_the_live_release(service):
    assert sorted(service.get("/pages?section=post").json()["urls"]) == ["https://de.example.com/tea", f"{ORIGIN}/tea"]
    assert len(service.get("/pages?limit=3").json()["urls"]) == 3
    assert 'Did you mean "post"' in service.get("/pages?section=posts").json()["error"]
    assert {service.get(f"/pages?limit={limit}").status_code for limit in ("0", "x", "9" * 5000)} == {400}
    assert service.get("/pages", headers={"Authorization": ""}).status_code == 401
