"""`sitecanon build`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from sitecanon.cli.releases import print_diff
from sitecanon.cli.terminal import (
    after_publishing,
    json_option,
    out_option,
    print_json,
    progress_bar,
    warn,
)
from sitecanon.plurals import counted

if TYPE_CHECKING:
    from sitecanon.publish.result import BuildResult

_LIST_OPTIONS = (
    "origin",
    "clean_urls",
    "lastmod",
    "exclude",
    "timezone",
    "x_default",
    "date_order",
    "encoding",
    "sheet",
)
_HEADLINES = {"published": "Published", "unchanged": "Unchanged:", "dry_run": "Dry run:", "held": "Held:"}


@click.command(epilog="\b\nsitecanon build urls.txt --origin https://www.example.com\nsitecanon build site.toml --gzip")
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@out_option
@click.option("--into", metavar="DIR", help="Write plain files into this site folder. Without --out, keep no releases.")
@click.option("--gzip", is_flag=True, help="Compress the shards.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and publish nothing.")
@click.option("--expect-previous", is_flag=True, help="Hold the build unless an earlier release is live.")
@click.option("--allow-shrink", is_flag=True, help="Publish even though many URLs are lost.")
@click.option(
    "--accept-origin", metavar="URL", multiple=True, help="Publish even though URL is a new origin. Repeat it for each."
)
@click.option("--resume", is_flag=True, help="Publish again after a rollback.")
@click.option("--excluded", metavar="FILE", help="List the excluded rows and their reasons in a CSV file.")
@click.option("--memory", metavar="SIZE", help="Memory for sorting and joining. Default: 400MiB.")
@click.option("--threads", type=int, metavar="N", help="Default: one for each core.")
@click.option("--temp", metavar="DIR", help="The folder for scratch files. Default: within the release folder.")
@json_option
@click.option(
    "--origin",
    metavar="URL",
    multiple=True,
    help="The site's address, where there is no rule file. Repeat it for each host.",
)
@click.option("--base-path", metavar="PATH", help="The folder that the site lives under, such as /docs/.")
@click.option("--clean-urls", is_flag=True, help="For a folder: leave .html out of its URLs.")
@click.option("--lastmod", type=click.Choice(["git"]), help="For a folder: date each file by its last commit.")
@click.option(
    "--exclude",
    metavar="PATTERN",
    multiple=True,
    help="For a list or a folder: paths to leave out, as in robots.txt. May be repeated.",
)
@click.option("--timezone", metavar="ZONE", help="For a list: the zone of times that carry none. Default: UTC.")
@click.option("--x-default", metavar="CODE", help="For a list: the locale that x-default points at.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="For a list or a folder: how to read 03/04/2025.")
@click.option("--encoding", metavar="NAME", help="For a list: its encoding, where that is not UTF-8.")
@click.option("--sheet", metavar="NAME", help="For a list in a workbook: its sheet.")
def build(file: str, as_json: bool, **options: Any) -> None:
    """Build the sitemaps and publish them. A failure leaves the live ones as they are.

    FILE is a rule file. With --origin it is a list of URLs or paths instead: text, CSV, TSV, JSON, JSON Lines,
    Parquet, xlsx, or - for standard input. A table has the column url, and may have lastmod, noindex, locale and group.
    It may also be an existing sitemap, or a folder of HTML files, whose own tags decide what is listed.
    """
    from sitecanon.publish.result import NotPublishedError

    list_options = _pop_list_options(options)
    base_path = options.pop("base_path")
    _check_usage(file, list_options)
    refusal = None
    with progress_bar() as progress:
        try:
            if list_options:
                from sitecanon.site.url_list import build_urls

                urls = sys.stdin.buffer if file == "-" else file
                result = build_urls(urls, base_path=base_path, progress=progress, **list_options, **options)
            else:
                from sitecanon.site.facade import load_offline

                result = load_offline(file, base_path=base_path).build(progress=progress, **options)
        except NotPublishedError as error:
            refusal = error
            result = error.result
    for warning in result.warnings:
        warn(warning)
    with after_publishing():
        if as_json:
            print_json(result.as_dict())
        elif result.outcome in _HEADLINES and result.origins:  # A build that was held at its start has no counts.
            _print_summary(result)
    if refusal:
        raise refusal


def _pop_list_options(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the options for a list of URLs from `options`, and return those that the user set."""
    values = {name: options.pop(name) for name in _LIST_OPTIONS}
    return {name: value for name, value in values.items() if value not in (None, (), False)}


def _check_usage(file: str, list_options: dict[str, str]) -> None:
    """Raise UsageError for a rule file that comes with a list's options, or for a list without `--origin`."""
    is_rule_file = file.lower().endswith(".toml")
    if is_rule_file and list_options:
        flag = next(iter(list_options)).replace("_", "-")
        instead = "use noindex_if or unlisted_if" if flag == "exclude" else "set it as a key"
        raise click.UsageError(f"--{flag} is for a list of URLs. In a rule file, {instead}.")
    if not is_rule_file and "origin" not in list_options:
        raise click.UsageError(
            f"{file} is not a .toml rule file. For a list of URLs, a sitemap or a folder, add"
            " --origin https://www.example.com with your site."
        )


def _print_summary(result: "BuildResult") -> None:
    urls = counted(result.urls, "URL")
    files = counted(result.files, "file")
    click.echo(f"{_HEADLINES[result.outcome]} {urls} in {files}")
    _print_counts(result.sections)
    if result.excluded:
        click.echo("Excluded (--excluded FILE lists them)")
        _print_counts(result.excluded)
    if result.outcome in ("dry_run", "held"):
        print_diff(result.diff)
        return
    click.echo(f"Changes: {result.added:,} added, {result.removed:,} removed, {result.changed:,} changed")
    if result.release:
        click.echo(f"Release: {result.release}")
    if len(result.origins) == 1:
        click.echo(f"Web root: {result.location}")
    else:
        for origin, host in result.origins.items():
            click.echo(f"Web root of {origin} ({host.urls:,} URLs): {host.location}")
    click.echo("For robots.txt:")
    for host in result.origins.values():
        if host.index_url:
            click.echo(f"Sitemap: {host.index_url}")


def _print_counts(counts: dict[str, int]) -> None:
    width = max(map(len, counts), default=0)
    for name, count in counts.items():
        click.echo(f"  {name:<{width}}  {count:>11,}")
