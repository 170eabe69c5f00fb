"""The middleware, around real Starlette and Django applications."""

import asyncio
import threading
from wsgiref.util import setup_testing_defaults

import django
import httpx
import pytest
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.test import override_settings
from django.urls import re_path
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import Response
from starlette.routing import Route

import sitecanon
from sitecanon.web import ASGIMiddleware, WSGIMiddleware
from tests.sites import ORIGIN, run_sql, write_rules

RULES = """
[database]
url = "sqlite:///site.db"
[routes.post]
paths = ["/p/{slug}/"]
source = "posts"
noindex_if = ["hidden"]
[sources.posts]
sql = "SELECT * FROM posts"
"""
SITE = 'trailing_slash = "always"\nredirect = ["trailing_slash"]'


def page(decision, query):
    """What every view answers. The query may ask for a status, and for a header of the view's own."""
    headers = {query["header"]: query["value"]} if "header" in query else {}
    return f"{decision.status} {decision.head_tags()}", int(query.get("status", 200)), headers


def django_view(request):
    decision = getattr(request, "scope", request.META)["sitecanon.decision"]
    body, status, headers = page(decision, request.GET)
    return HttpResponse(body, status=status, headers=headers)


class DjangoUrls:
    urlpatterns = (re_path("", django_view),)


def starlette_app(site):
    async def view(request):
        return Response(*page(request.scope["sitecanon.decision"], request.query_params))

    routes = [Route("/{path:path}", view, methods=["GET", "POST"])]
    return Starlette(routes=routes, middleware=[Middleware(ASGIMiddleware, site=site)])


def asking(app):
    async def ask(method, url, **options):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://testserver") as client:
            return await client.request(method, url, **options)

    return lambda *args, **options: asyncio.run(ask(*args, **options))


@pytest.fixture
def site(tmp_path):
    rows = "('a', 0), ('茶', 0), ('a/b', 0), ('100%', 0), ('secret', 1)"
    run_sql(tmp_path / "site.db", f"CREATE TABLE posts (slug, hidden); INSERT INTO posts VALUES {rows}")
    with sitecanon.load(write_rules(tmp_path, RULES, SITE)) as loaded:
        yield loaded


@pytest.fixture(params=["starlette", "django-asgi", "django-wsgi"])
def ask(request, site):
    if not settings.configured:
        settings.configure()
        django.setup()
    with override_settings(ROOT_URLCONF=DjangoUrls, ALLOWED_HOSTS=["*"], MIDDLEWARE=[]):
        if request.param == "starlette":
            yield asking(starlette_app(site))
        elif request.param == "django-asgi":
            yield asking(ASGIMiddleware(get_asgi_application(), site))
        else:
            app = WSGIMiddleware(get_wsgi_application(), site)

            def ask(method, url, **options):
                def server(environ, start_response):
                    path = environ["PATH_INFO"].encode().decode("latin-1")
                    return app(
                        {**environ, "RAW_URI": httpx.URL(url).raw_path.decode(), "PATH_INFO": path}, start_response
                    )

                with httpx.Client(transport=httpx.WSGITransport(server), base_url="http://testserver") as client:
                    return client.request(method, url, **options)

            yield ask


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
    assert answer.headers.get_list(header)[0] == value
    assert len(answer.headers.get_list("link")) == links


def test_a_failing_source_does_not_take_the_page_down(ask, tmp_path, caplog):
    run_sql(tmp_path / "site.db", "DROP TABLE posts")
    answer = ask("GET", "/p/a/?token=private")
    assert (answer.status_code, answer.text) == (200, "500 ")
    assert not {"link", "x-robots-tag"} & set(answer.headers)
    [logged] = [record.getMessage() for record in caplog.records if record.name == "sitecanon"]
    assert "no such table" in logged and "private" not in logged


def test_the_host_header_cannot_choose_the_page(ask):
    assert ask("GET", "/other/", headers={"Host": "testserver/p/a/?"}).text == "404 "


@pytest.mark.parametrize(
    ("path", "status"), [("/茶/", "200 OK"), ("/100%/", "200 OK"), ("/a", "301 Moved Permanently")]
)
def test_a_mounted_wsgi_application_on_a_server_that_gives_no_raw_path(site, path, status):
    def app(environ, start_response):
        assert environ["sitecanon.decision"].status == 200
        start_response("200 OK", [("Content-Type", "text/plain")])
        return [b""]

    environ = {"SCRIPT_NAME": "/p", "PATH_INFO": path.encode().decode("latin-1"), "QUERY_STRING": ""}
    setup_testing_defaults(environ)
    started = []
    list(WSGIMiddleware(app, site)(environ, lambda status, *_: started.append(status)))
    assert started == [status]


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
            yield {"slug": "a", "hidden": 0}

    async def release():
        await asyncio.to_thread(reading.wait, 30)
        released.set()

    async def both():
        app = starlette_app(sitecanon.load(write_rules(tmp_path, RULES, SITE), sources={"posts": rows()}))
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://testserver") as client:
            return await asyncio.gather(client.get("/p/a/"), release())

    assert asyncio.run(both())[0].text.startswith("200 ")
