"""`sitecanon resolve`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sitecanon.cli.terminal import json_option, print_json, rules_argument, warn
from sitecanon.errors import RuleError

if TYPE_CHECKING:
    from sitecanon.policy.decision import Decision


@click.command(epilog="\b\nsitecanon resolve site.toml /theme/7/")
@rules_argument
@click.argument("urls", nargs=-1, required=True, metavar="URL...")
@click.option("--origin", metavar="URL", help="In place of site.origin.")
@click.option("--base-path", metavar="PATH", help="In place of site.base_path.")
@json_option
def resolve(rules: Path, urls: tuple[str, ...], origin: str | None, base_path: str | None, as_json: bool) -> None:
    """Show each URL's status, canonical and robots, and why.

    A URL of - reads URLs from standard input, one a line. The exit status is 0 whatever the decisions,
    and 2 where the rules are wrong, as when they name a column that the source lacks.
    """
    from sitecanon.site.facade import load_offline

    with load_offline(rules, origin=origin, base_path=base_path) as site:
        for warning in site.warnings:
            warn(warning)
        for url in _expand_stdin(urls):
            decision = site.resolve(url)
            if isinstance(decision._error, RuleError):
                raise decision._error
            if as_json:
                print_json(decision.as_dict())
            else:
                _print_decision(decision)


def _expand_stdin(urls: tuple[str, ...]) -> Iterator[str]:
    """Yield the URLs, with the lines of standard input in place of `-`."""
    for url in urls:
        if url == "-":
            lines = (line.decode("utf-8-sig", "surrogateescape").strip(" \t\r\n") for line in sys.stdin.buffer)
            yield from filter(None, lines)
        else:
            yield url


def _print_decision(decision: "Decision") -> None:
    from sitecanon.urls.cells import cell

    lines = [
        ("status", decision.status),
        ("route", decision.route),
        ("locale", decision.locale),
        ("row", ", ".join(f"{name}={cell(value)!r}" for name, value in (decision.row or {}).items())),
        ("redirect", decision.redirect),
        ("robots", decision.robots),
        ("canonical", decision.canonical or ("none" if decision.status == 200 else None)),
        *(("alternate", f"{code} {url}") for code, url in decision.alternates.items()),
        ("sitemap", "listed" if decision.in_sitemap else "not listed"),
        *(("because", reason) for reason in decision.reasons),
    ]
    click.echo(_printable(decision.url))
    for label, value in lines:
        if value:
            click.echo(_printable(f"  {label:<10} {value}"))
    click.echo("")


def _printable(text: str) -> str:
    """Replace the characters that cannot be printed with their escapes."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
