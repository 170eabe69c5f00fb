"""The HTTP service, for front ends in other languages."""

import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sitecanon.errors import RuleError

try:
    import uvicorn
    from starlette.applications import Starlette
    from starlette.requests import Request
    from starlette.responses import JSONResponse, Response
    from starlette.routing import Route
except ImportError:
    raise RuleError('The service is not installed. Run: pip install "sitecanon[serve]"') from None

from sitecanon.web.exchange import decide
from sitecanon.web.files import published_file

if TYPE_CHECKING:
    from sitecanon.site import Site

_FRESH = {"Cache-Control": "no-store"}
_SECONDS_TO_FINISH = 10


def run_service(site: "Site", out: str | None, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until a signal says to stop. `announce` is given the base URL once the port is open."""
    root = site.releases(out).location
    if "://" in root:
        raise RuleError("--out: only a folder can be served. Leave --out out, and let the bucket serve its files.")
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        app = _application(site, Path(root))
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=_SECONDS_TO_FINISH)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise RuleError(f"Cannot listen on {host}, port {port}: {error}. Give another --host or --port.") from None
    # Connections inherit this. Without it, each answer on a kept connection waits 40 ms between its head and body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _application(site: "Site", root: Path) -> Starlette:
    """Starlette runs these plain functions in threads, so that none of them blocks the event loop."""

    def resolve(request: Request) -> Response:
        if not (url := request.query_params.get("url")):
            return JSONResponse({"error": "Give the page's URL, percent-encoded: /resolve?url=%2Fabout%2F"}, 400)
        decision = decide(site, url)
        rendered = {"head": decision.head_tags(), "headers": dict(decision.headers())}
        return JSONResponse(decision.as_dict() | rendered, headers=_FRESH)

    def health(request: Request) -> Response:
        if faults := site._source_faults():
            return JSONResponse({"status": "failing", "reasons": faults}, 503, _FRESH)
        return JSONResponse({"status": "ok"}, headers=_FRESH)

    def file(request: Request) -> Response:
        return published_file(root, request.path_params["path"], request.headers)

    return Starlette(routes=[Route("/resolve", resolve), Route("/healthz", health), Route("/{path:path}", file)])
