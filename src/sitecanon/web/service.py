"""Runs the HTTP service, for front ends in other languages: its socket and its processes."""

import logging
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from sitecanon.errors import RuleError, SitecanonError
from sitecanon.site import Site, load_offline

try:
    import uvicorn
    from starlette.applications import Starlette
    from uvicorn.config import STARTUP_FAILURE
    from uvicorn.supervisors import Multiprocess
except ImportError:
    raise RuleError('The service is not installed. Run: pip install "sitecanon[serve]"') from None

from sitecanon.web.connections import KEEP_ALIVE_SECONDS, BoundedProtocol, backlog
from sitecanon.web.endpoints import ServiceSettings, create_application
from sitecanon.web.health import HealthCheck

_log = logging.getLogger("sitecanon")

_SHUTDOWN_SECONDS = 10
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
    public = site.releases(out).location
    if "://" in public:
        raise RuleError("--out: only a folder can be served. Leave --out out, and let the bucket serve its files.")
    for warning in site._rules.warnings:
        _log.warning("warning: %s", warning)
    settings = ServiceSettings(rules=rules, public=Path(public), max_age=max_age, token=token)
    config = uvicorn.Config(
        _warm_application(site, settings) if workers == 1 else partial(_worker_application, settings),
        factory=workers > 1,
        workers=workers,
        log_level="warning",
        http=BoundedProtocol,
        ws="none",
        backlog=backlog(),
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=_WORKER_CHECK_SECONDS,
    )
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        url_host = f"[{host}]" if ":" in host else host
        bound_port = listener.getsockname()[1]
        announce(f"http://{url_host}:{bound_port}")
        if workers == 1:
            uvicorn.Server(config).run([listener])
            return
        supervisor = Multiprocess(config, [listener])
        supervisor.run()
        if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
            raise RuleError("A worker could not start, so the service has stopped. Fix the error above.")


def _warm_application(site: Site, settings: ServiceSettings) -> Starlette:
    """Make the application with its sources already open.

    Importing a driver or reading a file can take longer than a front end waits.
    """
    health_check = HealthCheck(site._source_faults)
    for fault in health_check.latest:
        _log.warning("warning: %s", fault)
    return create_application(site, health_check, settings)


def _worker_application(settings: ServiceSettings) -> Starlette:
    try:
        return _warm_application(load_offline(settings.rules), settings)
    except SitecanonError as error:
        _log.error("error: %s", error)
        sys.exit(STARTUP_FAILURE)  # After any other status, uvicorn would start the worker again without end.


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
