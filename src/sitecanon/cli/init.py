"""`sitecanon init`."""

from pathlib import Path

import click

from sitecanon.cli.terminal import json_option, print_json, progress_bar
from sitecanon.errors import RuleError, SitecanonError


@click.command(epilog="\b\nsitecanon init --example short-drama && sitecanon build site.toml")
@click.option("--example", metavar="NAME", help="An example with its data: blog, multilingual, shop or short-drama.")
@click.option("--database", metavar="URL", help="Draft the rules from this database's tables.")
@click.option("--sitemap", metavar="PATH_OR_URL", help="With --database, learn the rules from the present sitemap.")
@click.option("--wordpress", metavar="URL", help="The rules for the WordPress site in this mysql:// database.")
@click.option("--table-prefix", metavar="PREFIX", help="Which site, where the database holds several WordPress sites.")
@click.option("--origin", metavar="URL", help="The site's address, such as https://www.example.com.")
@click.option("--schema", is_flag=True, help="Write nothing, and print the rule file's JSON Schema for an editor.")
@json_option
def init(
    example: str | None,
    database: str | None,
    sitemap: str | None,
    wordpress: str | None,
    table_prefix: str | None,
    origin: str | None,
    schema: bool,
    as_json: bool,
) -> None:
    """Write a first site.toml into the current folder. Nothing is overwritten."""
    modes = [example is not None, database is not None, wordpress is not None, schema]
    if modes.count(True) > 1:
        raise click.UsageError("Give only one of --example, --database, --wordpress and --schema.")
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
        elif database is not None and sitemap is not None:
            from sitecanon.crawl.access import Access

            with progress_bar() as progress:
                new_site = starter.draft_from_sitemap(database, sitemap, origin, Access(None, ()), Path.cwd(), progress)
        elif database is not None:
            new_site = starter.draft(database, origin, Path.cwd())
        elif wordpress is not None:
            new_site = starter.for_wordpress(wordpress, origin, table_prefix, Path.cwd())
        else:
            new_site = starter.first(origin)
        new_site.write(Path.cwd())
    except SitecanonError as error:  # Exit status 3 is about publishing, and here any fault is an argument's.
        raise RuleError(str(error)) from error
    if as_json:
        print_json({"files": list(new_site.files), "warnings": list(new_site.notes), **new_site.details})
    else:
        lines = [
            f"Wrote {', '.join(new_site.files)}.",
            *new_site.summary,
            *new_site.notes,
            "Next: sitecanon build site.toml",
        ]
        click.echo("\n".join(lines))
