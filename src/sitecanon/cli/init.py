"""`sitecanon init`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitecanon.cli.access import allow_host_option, header_option, via_host_option, via_option
from sitecanon.cli.terminal import json_option, print_json, progress_bar
from sitecanon.errors import RuleError, SitecanonError

if TYPE_CHECKING:
    from sitecanon.starter.files import Starter


@click.command(epilog="\b\nsitecanon init --database postgresql://localhost/shop --sitemap https://www.example.com/")
@click.option("--database", metavar="URL", help="Draft the rules from this database, or SQLite file.")
@click.option(
    "--sitemap",
    "sitemaps",
    metavar="PATH_OR_URL",
    multiple=True,
    help="With --database, the site's present sitemap, or its address, to learn the rules from.",
)
@click.option("--wordpress", metavar="URL", help="The rules for the WordPress site in this mysql:// database.")
@click.option("--table-prefix", metavar="PREFIX", help="Which site, where the database holds several WordPress sites.")
@click.option("--example", metavar="NAME", help="An example with its data: blog, multilingual, shop or short-drama.")
@click.option("--origin", metavar="URL", help="The site's address, such as https://www.example.com.")
@click.option("--schema", is_flag=True, help="Write nothing, and print the rule file's JSON Schema for an editor.")
@click.option(
    "--memory",
    metavar="SIZE",
    default="200MiB",  # Half of a build's, since the sitemap stays open while a draft is built.
    help="With --sitemap, memory for tables, past which they spill to disk. Default: 200MiB.",
)
@via_option
@via_host_option
@allow_host_option
@header_option
@json_option
def init(
    database: str | None,
    sitemaps: tuple[str, ...],
    wordpress: str | None,
    table_prefix: str | None,
    example: str | None,
    origin: str | None,
    schema: bool,
    memory: str,
    as_json: bool,
    **access: Any,
) -> None:
    """Write a first site.toml into the current folder. Nothing is overwritten."""
    modes = [example is not None, database is not None, wordpress is not None, schema]
    if modes.count(True) > 1:
        raise click.UsageError("Give only one of --example, --database, --wordpress and --schema.")
    if sitemaps and database is None:
        raise click.UsageError("--sitemap goes with --database, whose values it is matched with.")
    if any(access.values()) and not sitemaps:
        raise click.UsageError("--via, --via-host, --allow-host and --header go with --sitemap.")
    if table_prefix is not None and wordpress is None:
        raise click.UsageError("--table-prefix goes with --wordpress.")
    if origin is not None and example is not None:
        raise click.UsageError("An example has its own origin. Leave out --origin, and edit site.toml afterwards.")
    from sitecanon import starter

    if schema:
        click.echo(starter.schema_text(), nl=False)
        return
    try:
        if example is not None:
            new_site = starter.example(example)
        elif database is not None and sitemaps:
            new_site = _infer(database, sitemaps, origin, memory, access)
        elif database is not None:
            new_site = starter.guess(database, origin, Path.cwd())
        elif wordpress is not None:
            new_site = starter.for_wordpress(wordpress, origin, table_prefix, Path.cwd())
        else:
            new_site = starter.first(origin)
        new_site.write(Path.cwd())
    except SitecanonError as error:  # Exit status 3 is about publishing, and here any fault is an argument's.
        raise RuleError(str(error)) from error
    _print_result(new_site, as_json)


def _infer(
    database: str, sitemaps: Sequence[str], origin: str | None, memory: str, access: dict[str, Any]
) -> "Starter":
    from sitecanon.crawl.access import Access
    from sitecanon.scratch import Scratch
    from sitecanon.starter.inference.drafting import draft_from_sitemap

    scratch = Scratch(memory).checked()
    with progress_bar() as progress:
        return draft_from_sitemap(database, sitemaps, origin, Access(**access), scratch, Path.cwd(), progress)


def _print_result(new_site: "Starter", as_json: bool) -> None:
    if as_json:
        print_json({"files": list(new_site.files), "warnings": list(new_site.notes), **new_site.details})
        return
    click.echo(f"Wrote {', '.join(new_site.files)}.")
    for line in (*new_site.summary, *new_site.notes):
        click.echo(line)
    click.echo(f"Next: {new_site.next_step}")
