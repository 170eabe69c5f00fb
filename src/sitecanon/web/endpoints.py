"""What the HTTP service answers: decisions, its health and metrics, and the published files."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from hmac import compare_digest
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sitecanon.site.facade import Site
from sitecanon.web.decider import Decider
from sitecanon.web.decisions import Decisions
from sitecanon.web.exchange import RETRY_LATER
from sitecanon.web.files import PublishedFiles, service_url
from sitecanon.web.folder_files import FolderFiles
from sitecanon.web.health import HealthCheck
from sitecanon.web.listing import Listing
from sitecanon.web.metrics import CONTENT_TYPE, Metrics
from sitecanon.web.sitemap_paths import SitemapPaths

_NO_STORE = {"Cache-Control": "no-store"}

_Endpoint = Callable[[Request], Awaitable[Response]]


@dataclass(frozen=True)
class ServiceSettings:
    """All that a worker process needs to make the application."""

    rules: Path
    out: str
    """The release folder, or `s3://bucket/prefix`."""
    temp: Path | None
    """A folder that the workers share. One worker that serves a release folder has none."""
    max_age: int
    token: str = field(repr=False)
    """The bearer token, or empty where none is needed."""


def create_application(site: Site, health_check: HealthCheck, settings: ServiceSettings) -> Starlette:
    """Make the application. Decisions, the health check and files each have their own threads."""
    metrics = Metrics(settings.temp)
    files = _open_files(site, settings, metrics)
    decide = metrics.measuring(Decider(site).decide)
    decisions = Decisions(site, decide, partial(service_url, files), settings.max_age)

    async def health(request: Request) -> Response:
        faults = await health_check.faults()
        if faults:
            return JSONResponse({"status": "failing", "reasons": faults}, 503, _NO_STORE)
        return JSONResponse({"status": "ok"}, headers=_NO_STORE)

    async def readiness(request: Request) -> Response:
        if await files.is_live():
            return JSONResponse({"status": "ready"}, headers=_NO_STORE)
        return JSONResponse({"status": "no release"}, 503, RETRY_LATER)  # It needs no token, so it gives no cause.

    async def scrape(request: Request) -> Response:
        faults = await health_check.faults()
        created = await files.created()
        is_live = created is not None or await files.is_live()
        text = metrics.text(failing_sources=len(faults), is_live=is_live, created=created)
        return Response(text, headers=_NO_STORE, media_type=CONTENT_TYPE)

    async def file(request: Request) -> Response:
        host = request.query_params.get("host", request.headers.get("host", ""))
        return await files.response(host, request.path_params["path"], request)

    @asynccontextmanager
    async def lifespan(application: Starlette) -> AsyncIterator[None]:
        with site:
            async with files.following():
                yield

    return Starlette(
        routes=[
            Route("/resolve", _with_token(decisions.resolve, settings.token)),
            Route("/pages", _with_token(Listing(site, settings.out).pages, settings.token)),
            Route("/healthz", _with_token(health, settings.token)),
            Route("/metrics", _with_token(scrape, settings.token)),
            Route("/readyz", readiness),
            Route("/{path:path}", file),
        ],
        lifespan=lifespan,
    )


def _open_files(site: Site, settings: ServiceSettings, metrics: Metrics) -> PublishedFiles:
    sitemap_paths = SitemapPaths(site._rules, settings.out)
    if not settings.out.startswith("s3://"):
        return FolderFiles(site.releases(settings.out), sitemap_paths)
    from sitecanon.web.bucket_files import BucketFiles  # It needs the extra `s3`.

    assert settings.temp
    return BucketFiles(settings.out, sitemap_paths, settings.temp, metrics.count_bucket_fault)


def _with_token(endpoint: _Endpoint, token: str) -> _Endpoint:
    """Make an endpoint require the bearer token, if there is one."""

    async def guarded(request: Request) -> Response:
        scheme, _, sent = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and compare_digest(sent.strip().encode("latin-1"), token.encode()):
            return await endpoint(request)
        error = {"error": "Send the service's SITECANON_TOKEN in the header Authorization: Bearer TOKEN"}
        return JSONResponse(error, 401, _NO_STORE | {"WWW-Authenticate": "Bearer"})

    return guarded if token else endpoint
