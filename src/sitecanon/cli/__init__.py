"""The command line. Commands import the library only when they run, which keeps `--help` quick."""

from importlib import import_module

import click

from sitecanon.cli.failures import reporting_failures
from sitecanon.cli.terminal import NOT_PUBLISHED
from sitecanon.cli.termination import Stop

_COMMAND_MODULES = {
    "init": "init",
    "build": "build",
    "resolve": "resolve",
    "check": "check",
    "verify": "check",
    "compare": "compare",
    "releases": "releases",
    "diff": "releases",
    "rollback": "releases",
    "notify": "releases",
    "serve": "serve",
}
# The signal may come during a build's switch, so its message does not say which release is live.
_STOPS = {
    "build": Stop(NOT_PUBLISHED, seconds=5, error="Stopped by SIGTERM. The live release is whole."),
    "serve": Stop(0, seconds=14),  # Longer than it waits for requests and workers.
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMAND_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMAND_MODULES:
            return None
        module = import_module(f"sitecanon.cli.{_COMMAND_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return reporting_failures(command, _STOPS.get(cmd_name))


@click.group(cls=_LazyGroup, epilog="\b\nsitecanon init --example short-drama && sitecanon build site.toml")
@click.version_option(package_name="sitecanon")
def main() -> None:
    """Decide canonicals, build and publish sitemaps, and check them against the running site.

    Exit status: 0 done, 1 errors found, 2 bad usage or rule file, 3 failed, or nothing published.
    """
