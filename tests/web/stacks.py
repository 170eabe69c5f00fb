"""One small application behind each kind of middleware."""

import asyncio
from contextlib import contextmanager

import django
import httpx
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.test import override_settings
from django.urls import re_path, set_script_prefix
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import Response
from starlette.routing import Route

import sitecanon
from sitecanon.web import ASGIMiddleware, WSGIMiddleware

STACKS = ["starlette", "wrapped-django-asgi", "wrapped-django-wsgi", "django-asgi", "django-wsgi"]


def page(decision, query):
    """What every view answers. The query may ask for a status, and for a header of the view's own."""
    headers = {query["header"]: query["value"]} if "header" in query else {}
    return f"{decision.status} {decision.head_tags()}", int(query.get("status", 200)), headers


def django_view(request):
    decision = getattr(request, "sitecanon", None) or getattr(request, "scope", request.META)["sitecanon.decision"]
    body, status, headers = page(decision, request.GET)
    return HttpResponse(body, status=status, headers=headers)


urlpatterns = [re_path("", django_view)]


def starlette_app(site, **options):
    async def view(request):
        return Response(*page(request.scope["sitecanon.decision"], request.query_params))

    routes = [Route("/{path:path}", view, methods=["GET", "POST"])]
    return Starlette(routes=routes, middleware=[Middleware(ASGIMiddleware, site=site, **options)])


@contextmanager
def django_settings(**values):
    if not settings.configured:
        settings.configure()
        django.setup()
    with override_settings(**{"ROOT_URLCONF": __name__, "ALLOWED_HOSTS": ["*"], "MIDDLEWARE": [], **values}):
        try:
            yield
        finally:
            set_script_prefix("/")


@contextmanager
def client_of(stack, rules, prefix="", fail_closed=False):
    """Yields a function like `httpx.request`. `prefix` is where the server says that the application is mounted."""
    listed = ["sitecanon.django.SitecanonMiddleware"] if stack.startswith("django") else []
    values = {"MIDDLEWARE": listed, "SITECANON_RULES": rules, "SITECANON_FAIL_CLOSED": fail_closed}
    with sitecanon.load(rules) as site, django_settings(**values):
        if stack.endswith("wsgi"):
            app = get_wsgi_application()
            yield _wsgi_client(app if listed else WSGIMiddleware(app, site, fail_closed=fail_closed), prefix)
        elif stack.endswith("asgi"):
            app = get_asgi_application()
            yield _asgi_client(app if listed else ASGIMiddleware(app, site, fail_closed=fail_closed), prefix)
        else:
            yield _asgi_client(starlette_app(site, fail_closed=fail_closed), prefix)


def _asgi_client(app, prefix):
    async def send(method, url, **options):
        transport = httpx.ASGITransport(app, root_path=prefix)
        async with httpx.AsyncClient(transport=transport, base_url="http://testserver") as client:
            return await client.request(method, url, **options)

    return lambda *args, **options: asyncio.run(send(*args, **options))


def _wsgi_client(app, prefix):
    def send(method, url, **options):
        def server(environ, start_response):
            path = environ["PATH_INFO"].removeprefix(prefix).encode().decode("latin-1")
            sent = {"RAW_URI": httpx.URL(url).raw_path.decode(), "SCRIPT_NAME": prefix, "PATH_INFO": path}
            return app(environ | sent, start_response)

        with httpx.Client(transport=httpx.WSGITransport(server), base_url="http://testserver") as client:
            return client.request(method, url, **options)

    return send
