"""Runs the HTTP service, for front ends in other languages: its socket and its processes."""

import asyncio
import logging
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from sitecanon.errors import RuleError, SitecanonError
from sitecanon.publish.stores.access import open_store
from sitecanon.scratch import Scratch, ScratchError
from sitecanon.site.facade import Site, load_offline

try:
    import uvicorn
    from starlette.applications import Starlette
    from uvicorn.config import STARTUP_FAILURE
except ImportError:
    raise RuleError('The service is not installed. Run: pip install "sitecanon[serve]"') from None

from sitecanon.web.connections import KEEP_ALIVE_SECONDS, BoundedProtocol, backlog
from sitecanon.web.endpoints import ServiceSettings, create_application
from sitecanon.web.health import HealthCheck
from sitecanon.web.supervisor import run_workers

_log = logging.getLogger("sitecanon")

_SHUTDOWN_SECONDS = 10
"""How long the requests in flight may take after a signal."""
_WORKER_STOP_SECONDS = _SHUTDOWN_SECONDS + 2
# A new worker answers its supervisor only after its imports, which are slow on a busy machine.
_WORKER_CHECK_SECONDS = 30


def run_service(
    rules: Path,
    out: str | None,
    *,
    host: str,
    port: int,
    workers: int,
    max_age: int,
    token: str,
    announce: Callable[[str], None],
) -> None:
    """Serve until a signal says to stop. `announce` is given the base URL once the port is open."""
    site = load_offline(rules)  # With workers too, so that a faulty rule file is reported once.
    location = site.releases(out).location.removesuffix("/public")
    is_bucket = location.startswith("s3://")
    if is_bucket:
        open_store(location, Scratch())  # Likewise for a faulty name or a missing extra. It sends no request.
    for warning in site._rules.warnings:
        _log.warning("warning: %s", warning)
    with suppress(KeyboardInterrupt), ExitStack() as resources:
        temp = _temporary_folder(resources) if is_bucket or workers > 1 else None
        settings = ServiceSettings(rules=rules, out=location, temp=temp, max_age=max_age, token=token)
        config = _configure(site, settings, workers)
        listener = resources.enter_context(_listen(host, port))
        url_host = f"[{host}]" if ":" in host else host
        bound_port = listener.getsockname()[1]
        announce(f"http://{url_host}:{bound_port}")
        if workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            run_workers(config, listener, _WORKER_STOP_SECONDS)


def _temporary_folder(resources: ExitStack) -> Path:
    """Make a folder in the system's. `build.temp` is the build's, which may run as another user."""
    try:
        return resources.enter_context(Scratch().folder())
    except (ScratchError, OSError):
        raise RuleError(
            "With --workers or a bucket, the service needs a temporary folder. Set TMPDIR to one that it can write."
        ) from None


def _configure(site: Site, settings: ServiceSettings, workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        _warm_application(site, settings) if workers == 1 else partial(_worker_application, settings),
        factory=workers > 1,
        workers=workers,
        log_level="warning",
        access_log=False,
        proxy_headers=False,  # No response depends on the client's address or scheme.
        server_header=False,
        http=BoundedProtocol,
        ws="none",
        backlog=backlog(),
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=_WORKER_CHECK_SECONDS,
    )


def _warm_application(site: Site, settings: ServiceSettings) -> Starlette:
    """Make the application with its sources already open.

    Importing a driver or reading a file can take longer than a front end waits.
    """
    health_check = HealthCheck(site._source_faults)
    for fault in health_check.latest:
        _log.warning("warning: %s", fault)
    logging.getLogger("uvicorn.error").addFilter(_is_not_cancellation)
    return create_application(site, health_check, settings)


def _is_not_cancellation(record: logging.LogRecord) -> bool:
    """Drop the traceback of each request that outlasts a stop. uvicorn has logged their number."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _worker_application(settings: ServiceSettings) -> Starlette:
    """Make a worker's application. Until then SIGTERM ends it at once, because a first read has no time limit."""
    graceful_handler = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        return _warm_application(load_offline(settings.rules), settings)
    except SitecanonError as error:
        _log.error("error: %s", error)
        sys.exit(STARTUP_FAILURE)  # After any other status, uvicorn would start the worker again without end.
    finally:
        signal.signal(signal.SIGTERM, graceful_handler)


def _listen(host: str, port: int) -> socket.socket:
    """Open the listening TCP socket. Raise RuleError if the address cannot be bound."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise RuleError(f"Cannot listen on {host}, port {port}: {error}. Give another --host or --port.") from None
    # Connections inherit this. Without it, each response on a kept connection waits 40 ms between its head and body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
