"""The command that runs the HTTP service."""

from pathlib import Path

import click

from sitecanon.cli.terminal import reporting_errors, rules_argument


@click.command(epilog="\b\nsitecanon serve site.toml --port 8000")
@rules_argument
@click.option("--out", metavar="DIR", help="The release folder. Default: sitemaps/ beside the rule file.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
def serve(rules: Path, out: str | None, host: str, port: int) -> None:
    """Serve decisions and the published sitemaps over HTTP.

    GET /resolve?url=URL gives a decision as JSON, and GET /healthz is the health check.
    """
    with reporting_errors():
        from sitecanon.site import load_offline
        from sitecanon.web.service import run_service

        run_service(load_offline(rules), out, host, port, lambda url: click.echo(f"Serving on {url}", err=True))
