"""The middleware, around real Starlette and Django applications."""

import asyncio
import threading
from wsgiref.util import setup_testing_defaults

import httpx
import pytest

import sitecanon
from sitecanon.web import ASGIMiddleware, WSGIMiddleware
from tests.sites import ORIGIN, run_sql, write_rules
from tests.web.stacks import STACKS, client_of, starlette_app
from tests.web.user_agents import CRAWLERS, VISITORS

RULES = """
[database]
url = "sqlite:///site.db"
[routes.post]
paths = ["/p/{slug}/"]
source = "posts"
noindex_if = ["hidden"]
gone_if = ["removed"]
[sources.posts]
sql = "SELECT *, slug = 'old' AS removed FROM posts"
"""
SITE = 'trailing_slash = "always"\nredirect = ["trailing_slash"]'


@pytest.fixture
def rules(tmp_path):
    rows = "('a', 0), ('茶', 0), ('a/b', 0), ('100%', 0), ('secret', 1), ('old', 0)"
    run_sql(tmp_path / "site.db", f"CREATE TABLE posts (slug, hidden); INSERT INTO posts VALUES {rows}")
    return write_rules(tmp_path, RULES, SITE)


@pytest.fixture
def site(rules):
    with sitecanon.load(rules) as loaded:
        yield loaded


@pytest.fixture(params=STACKS)
def ask(request, rules):
    with client_of(request.param, rules) as send:
        yield send


@pytest.mark.parametrize("slug", ["a", "%E8%8C%B6", "a%2Fb", "100%25"])
def test_a_page_gets_its_canonical_in_the_header_and_in_the_view(ask, slug):
    answer = ask("GET", f"/p/{slug}/?utm_source=x")
    assert answer.headers["link"] == f'<{ORIGIN}/p/{slug}/>; rel="canonical"'
    assert answer.text == f'200 <link rel="canonical" href="{ORIGIN}/p/{slug}/" />'
    assert "x-robots-tag" not in answer.headers


def test_a_noindex_page(ask):
    answer = ask("GET", "/p/secret/")
    assert answer.headers["x-robots-tag"] == "noindex,follow" and "link" not in answer.headers


def test_only_get_and_head_are_redirected(ask):
    for method in ("GET", "HEAD"):
        answer = ask(method, "/p/a")
        assert (answer.status_code, answer.headers["location"], answer.text) == (301, f"{ORIGIN}/p/a/", "")
    posted = ask("POST", "/p/a")
    assert posted.status_code == 200 and "location" not in posted.headers


def test_a_removed_page_is_410_without_the_application(ask):
    answer, head = ask("GET", "/p/old/"), ask("HEAD", "/p/old/")
    assert (answer.status_code, answer.text) == (410, "This page has been removed.\n")
    assert (head.status_code, head.headers["content-length"]) == (410, answer.headers["content-length"])
    assert ask("POST", "/p/old/").text == "410 "


@pytest.mark.parametrize(("path", "decided"), [("/admin/", 404), ("/p/a/b/", 404), ("/p/%00/", 400)])
def test_a_url_without_a_page_is_left_to_the_application(ask, path, decided):
    answer = ask("GET", path)
    assert (answer.status_code, answer.text) == (200, f"{decided} ")
    assert not {"link", "x-robots-tag"} & set(answer.headers)


@pytest.mark.parametrize("status", [302, 403, 404, 503])
def test_the_applications_own_errors_and_redirects_get_no_canonical(ask, status):
    answer = ask("GET", f"/p/a/?status={status}")
    assert answer.status_code == status and "link" not in answer.headers


@pytest.mark.parametrize(
    ("header", "value", "links"),
    [("Link", "</a.css>; rel=preload", 2), ("Link", '</b>; rel="canonical"', 1), ("X-Robots-Tag", "noindex", 0)],
)
def test_the_applications_own_headers_stay_and_are_not_contradicted(ask, header, value, links):
    answer = ask("GET", "/p/a/", params={"header": header, "value": value})
    assert answer.headers.get_list(header, split_commas=True)[0] == value
    assert len(answer.headers.get_list("link", split_commas=True)) == links


def test_a_failing_source_does_not_take_the_page_down(ask, tmp_path, caplog):
    run_sql(tmp_path / "site.db", "DROP TABLE posts")
    answer = ask("GET", "/p/a/?token=private")
    assert (answer.status_code, answer.text) == (200, "500 ")
    assert not {"link", "x-robots-tag"} & set(answer.headers)
    [logged] = [record.getMessage() for record in caplog.records if record.name == "sitecanon"]
    assert "no such table" in logged and "private" not in logged


@pytest.mark.parametrize("header", ["Cache-Control", "CDN-Cache-Control", "Surrogate-Control", "Expires"])
def test_a_page_that_had_no_decision_is_not_cached(ask, tmp_path, header):
    page = f"/p/a/?header={header}&value=max-age%3D600"
    assert ask("GET", page).headers[header] == "max-age=600"
    run_sql(tmp_path / "site.db", "DROP TABLE posts")
    headers = ask("GET", page).headers
    assert "no-store" in headers["cache-control"] and "max-age=600" not in headers.values()


def test_a_crawler_is_told_to_come_back_while_a_source_fails(ask, tmp_path):
    run_sql(tmp_path / "site.db", "DROP TABLE posts")
    for agent in CRAWLERS:
        response = ask("GET", "/p/secret/", headers={"User-Agent": agent})
        assert (response.status_code, response.headers["retry-after"]) == (503, "60"), agent
    for agent in VISITORS:
        assert ask("GET", "/p/secret/", headers={"User-Agent": agent}).status_code == 200, agent


@pytest.mark.parametrize("stack", STACKS)
def test_fail_closed_gives_visitors_the_503_too(stack, rules, tmp_path):
    with client_of(stack, rules, fail_closed=True) as ask:
        assert ask("GET", "/p/a/").status_code == 200
        run_sql(tmp_path / "site.db", "DROP TABLE posts")
        assert [ask(method, "/p/a/").status_code for method in ("GET", "HEAD", "POST")] == [503, 503, 200]


def test_the_host_header_cannot_choose_the_page(ask):
    answer = ask("GET", "/other/", headers={"Host": "testserver/p/a/?"})
    assert answer.text == "404 " or answer.status_code == 400  # Django refuses such a host itself.


def wsgi_decision(site, **environ):
    setup_testing_defaults(environ)
    WSGIMiddleware(lambda *_: [], site)(environ, lambda *_: None)
    return environ["sitecanon.decision"]


@pytest.mark.parametrize(
    ("environ", "path"),
    [
        ({"PATH_INFO": "/茶/".encode().decode("latin-1")}, "/p/%E8%8C%B6/"),
        ({"PATH_INFO": "/100%/"}, "/p/100%25/"),
        ({"PATH_INFO": "/a/b/", "RAW_URI": "/p/a%2Fb/?x"}, "/p/a%2Fb/"),
        ({"PATH_INFO": "/a/b/", "RAW_URI": "/a%2Fb/?x"}, "/p/a%2Fb/"),
        ({"PATH_INFO": "/p/", "REQUEST_URI": "/p/"}, "/p/p/"),
        ({"PATH_INFO": "/pa/", "REQUEST_URI": "//pa/"}, "/p//pa/"),
        ({"PATH_INFO": "/a/", "REQUEST_URI": "/a/", "SCRIPT_URL": "/a/"}, "/a/"),
    ],
)
def test_script_name_counts_once_whether_or_not_a_proxy_strips_it(site, environ, path):
    assert wsgi_decision(site, SCRIPT_NAME="/p", **environ).url == f"http://127.0.0.1{path}"


@pytest.mark.parametrize("stack", STACKS)
@pytest.mark.parametrize("sent", ["/a%2Fb/", "/p/a%2Fb/"])
def test_the_prefix_of_a_mounted_application_counts(rules, stack, sent):
    with client_of(stack, rules, prefix="/p") as ask:
        assert ask("GET", sent).headers["link"] == f'<{ORIGIN}/p/a%2Fb/>; rel="canonical"'


@pytest.mark.parametrize("kind", ["lifespan", "websocket"])
def test_lifespan_and_websockets_pass_through(site, kind):
    async def app(*given):
        calls.append(given)

    calls, receive, send = [], object(), object()
    asyncio.run(ASGIMiddleware(app, site)({"type": kind, "path": "/p/a"}, receive, send))
    assert calls == [({"type": kind, "path": "/p/a"}, receive, send)]


def test_the_event_loop_runs_while_a_source_is_read(tmp_path):
    reading, released = threading.Event(), threading.Event()

    def rows():
        reading.set()
        if released.wait(30):
            yield {"slug": "a", "hidden": 0, "removed": 0}

    async def release():
        await asyncio.to_thread(reading.wait, 30)
        released.set()

    async def both():
        app = starlette_app(sitecanon.load(write_rules(tmp_path, RULES, SITE), sources={"posts": rows()}))
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://testserver") as client:
            return await asyncio.gather(client.get("/p/a/"), release())

    assert asyncio.run(both())[0].text.startswith("200 ")
