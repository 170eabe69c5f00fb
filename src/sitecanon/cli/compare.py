"""`sitecanon compare`."""

import sys
from functools import partial
from typing import Any

import click

from sitecanon.cli.access import allow_host_option, via_host_option, via_option
from sitecanon.cli.terminal import ERRORS_FOUND, json_option, print_difference, print_json, progress_bar, warn


def _split_pairs(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    """Split each NAME=VALUE. An error gives only the pair's position, since any part of it may be a password."""
    variables: dict[str, str] = {}
    for position, pair in enumerate(pairs, 1):
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f'pair {position} has no "=". Write NAME=VALUE.')
        if name in variables:
            raise click.BadParameter(f"pair {position} repeats an earlier name. Give each name once.")
        variables[name] = value
    return variables


@click.command(epilog="\b\nsitecanon compare old.toml site.toml --markdown")
@click.argument("old")
@click.argument("new")
@click.option(
    "--old-env",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_split_pairs,
    help="A variable for OLD alone, such as the database before a migration. May be repeated.",
)
@click.option(
    "--accept",
    metavar="KIND",
    multiple=True,
    help="A kind of change that is intended. It is still shown, but does not fail. May be repeated.",
)
@click.option("--markdown", is_flag=True, help="Print a comment for a pull request.")
@click.option("--all", "show_all", is_flag=True, help="Print every difference, one a line, with its route and kind.")
@via_option
@via_host_option
@allow_host_option
@json_option
def compare(old: str, new: str, markdown: bool, show_all: bool, as_json: bool, **options: Any) -> None:
    """Show what changes between two rule files, or two sitemaps.

    For rule files, exit status 1 means a change that can lose search traffic, such as a page that now ends in an error,
    in noindex or outside the sitemap. Relative paths in both start at NEW's folder. Sitemaps are files, folders or
    URLs.
    """
    if markdown and (show_all or as_json):
        raise click.UsageError("--markdown is a format of its own. Leave out --all and --json.")
    from sitecanon.site import comparison

    on_difference = partial(print_difference, as_json=as_json) if show_all else None
    with progress_bar(prints_meanwhile=show_all) as progress:
        result = comparison.compare(old, new, on_difference=on_difference, progress=progress, **options)
    for warning in result.warnings:
        warn(warning)
    if as_json and not show_all:
        print_json(result.as_dict())
    elif not show_all:
        click.echo(result.markdown() if markdown else result.text())
    sys.exit(ERRORS_FOUND if result.breaking else 0)
