"""What the HTTP service answers: decisions, its health, and the published files."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from hmac import compare_digest
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sitecanon.site import Site
from sitecanon.web.decider import Decider
from sitecanon.web.decisions import Decisions
from sitecanon.web.files import PublishedFiles
from sitecanon.web.health import HealthCheck

_NO_STORE = {"Cache-Control": "no-store"}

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
    decisions = Decisions(site, decider.decide, files.service_url, settings.max_age)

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
            Route("/resolve", _with_token(decisions.resolve, settings.token)),
            Route("/healthz", _with_token(health, settings.token)),
            Route("/{path:path}", file),
        ]
    )


def _with_token(endpoint: _Endpoint, token: str) -> _Endpoint:
    """Make an endpoint require the bearer token, if there is one."""

    async def guarded(request: Request) -> Response:
        scheme, _, sent = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and compare_digest(sent.strip().encode("latin-1"), token.encode()):
            return await endpoint(request)
        error = {"error": "Send the service's SITECANON_TOKEN in the header Authorization: Bearer TOKEN"}
        return JSONResponse(error, 401, _NO_STORE | {"WWW-Authenticate": "Bearer"})

    return guarded if token else endpoint
