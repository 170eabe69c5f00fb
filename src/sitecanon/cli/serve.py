"""The command that runs the HTTP service."""

import os
from ipaddress import ip_address
from pathlib import Path

import click

from sitecanon.cli.terminal import out_option, rules_argument


@click.command(epilog="\b\nsitecanon serve site.toml --port 8000 --workers 2")
@rules_argument
@out_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
@click.option("--workers", type=click.IntRange(1, 256), metavar="N", default=1, show_default=True, help="Processes.")
@click.option(
    "--max-age",
    type=click.IntRange(0),
    metavar="SECONDS",
    default=5,
    show_default=True,
    help="How long a client may cache a decision.",
)
@click.option("--no-token", is_flag=True, help="Listen beyond loopback without SITECANON_TOKEN.")
def serve(rules: Path, out: str | None, host: str, no_token: bool, **options: int) -> None:
    """Serve decisions and the published sitemaps over HTTP.

    GET /resolve?url=URL gives a decision as JSON, /pages lists live URLs, /healthz checks the sources, and /metrics is
    for Prometheus. Where SITECANON_TOKEN is set, they need the header "Authorization: Bearer TOKEN". The files need
    no token, and nor does /readyz, which says whether a release is live.
    """
    token = os.environ.get("SITECANON_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise click.UsageError("SITECANON_TOKEN is sent in a header, so it must be printable ASCII.")
    if not (token or no_token or _is_loopback(host)):
        raise click.UsageError(
            f"Anyone who can reach {host} could read /resolve and /healthz. Set SITECANON_TOKEN or, on a"
            " network that only your own front end reaches, pass --no-token."
        )
    from sitecanon.web.service import run_service

    run_service(rules, out, host=host, token=token, announce=_announce, **options)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _announce(url: str) -> None:
    click.echo(f"Serving on {url}", err=True)
