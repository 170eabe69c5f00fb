"""The options that say how a command may reach a site."""

import click


def _parse_headers(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if not all(":" in value for value in values):
        raise click.BadParameter('Write it as "Name: value".')
    return {name.strip(): value.strip() for name, _, value in (header.partition(":") for header in values)}


via_option = click.option("--via", metavar="URL", help="Send every request to this address, such as a staging server.")
via_host_option = click.option(
    "--via-host",
    type=click.Choice(["site", "own"]),
    help="Whose Host header goes to --via. Default: own where it has a domain name, else the site's.",
)
allow_host_option = click.option(
    "--allow-host",
    "allow_hosts",
    metavar="HOST",
    multiple=True,
    help="Another host to send requests to, with its port unless that is the usual one. May be repeated.",
)
header_option = click.option(
    "--header",
    "headers",
    metavar='"NAME: VALUE"',
    multiple=True,
    callback=_parse_headers,
    help="Add a request header, as a protected site may need.",
)
