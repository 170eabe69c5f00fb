"""What the HTTP service answers: decisions, its health, and the published files."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from hmac import compare_digest
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sitecanon.policy.decision import Decision
from sitecanon.site import Site
from sitecanon.urls.origin import host_of
from sitecanon.web.decider import Decider
from sitecanon.web.files import PublishedFiles
from sitecanon.web.health import HealthCheck

_NO_STORE = {"Cache-Control": "no-store"}
_STALE_IF_ERROR_SECONDS = 24 * 3600

_Endpoint = Callable[[Request], Awaitable[Response]]


@dataclass(frozen=True)
class ServiceSettings:
    """All that a worker process needs to make the application."""

    rules: Path
    public: Path
    """The web root of `site.origin`."""
    max_age: int
    token: str = field(repr=False)
    """The bearer token, or empty where none is needed."""


def create_application(site: Site, health_check: HealthCheck, settings: ServiceSettings) -> Starlette:
    """Make the application. Decisions, the health check and files each have their own threads."""
    decider = Decider(site)
    files = PublishedFiles(settings.public)
    locale_origins = {host_of(locale.origin): locale.origin for locale in site._rules.locales if locale.origin}

    async def resolve(request: Request) -> Response:
        url = request.query_params.get("url")
        if not url:
            return JSONResponse({"error": "Give the page's URL, percent-encoded: /resolve?url=%2Fabout%2F"}, 400)
        if locale_origins and url.startswith("/") and not url.startswith("//"):
            host = host_of(request.headers.get("host", ""))
            url = locale_origins.get(host, "") + url
        decision = await decider.decide(url)
        body = decision.as_dict() | _rendered(decision) | {"file": files.service_url(url)}
        return JSONResponse(body, headers={"Cache-Control": _cache_control(decision, settings.max_age)})

    async def health(request: Request) -> Response:
        faults = await health_check.faults()
        if faults:
            return JSONResponse({"status": "failing", "reasons": faults}, 503, _NO_STORE)
        return JSONResponse({"status": "ok"}, headers=_NO_STORE)

    def file(request: Request) -> Response:
        host = request.query_params.get("host", request.headers.get("host", ""))
        return files.response(host, request.path_params["path"], request.headers)

    return Starlette(
        routes=[
            Route("/resolve", _with_token(resolve, settings.token)),
            Route("/healthz", _with_token(health, settings.token)),
            Route("/{path:path}", file),
        ]
    )


def _rendered(decision: Decision) -> dict[str, object]:
    """Render a decision's head tags and headers, for a front end to copy."""
    tags = {
        "robots": decision._robots,
        "canonical": decision.canonical,
        "alternates": dict(decision._alternates_for("head")),
    }
    return {"head": decision.head_tags(), "tags": tags, "headers": dict(decision.headers())}


def _cache_control(decision: Decision, max_age: int) -> str:
    if decision.status >= 500:
        return "no-store"
    if decision.status == 404:  # The page may be made during an outage, and a fault must never be a 404.
        return f"max-age={max_age}"
    return f"max-age={max_age}, stale-if-error={_STALE_IF_ERROR_SECONDS}"  # RFC 5861, section 4.


def _with_token(endpoint: _Endpoint, token: str) -> _Endpoint:
    """Make an endpoint require the bearer token, if there is one."""

    async def guarded(request: Request) -> Response:
        scheme, _, sent = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and compare_digest(sent.strip().encode("latin-1"), token.encode()):
            return await endpoint(request)
        error = {"error": "Send the service's SITECANON_TOKEN in the header Authorization: Bearer TOKEN"}
        return JSONResponse(error, 401, _NO_STORE | {"WWW-Authenticate": "Bearer"})

    return guarded if token else endpoint
