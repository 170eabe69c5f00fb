"""The commands that operate on what was published. None of them reads the site's sources."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sitecanon.cli.terminal import (
    ERRORS_FOUND,
    after_publishing,
    json_option,
    out_option,
    print_difference,
    print_json,
    progress_bar,
    rules_argument,
    warn,
)

if TYPE_CHECKING:
    from sitecanon.diff.sections import Diff
    from sitecanon.publish.releases import Releases
    from sitecanon.publish.result import KeptRelease

_MARKERS = {"added": "+", "removed": "-", "changed": "~"}
_RELEASE_NAME = re.compile(r"[0-9]{8}-[-0-9a-f]+")


def print_diff(diff: "Diff") -> None:
    """Print each section's counts, with a few of its URLs."""
    if not diff.sections:
        click.echo("No URL was added, removed or changed.")
    for name, section in diff.sections.items():
        click.echo(f"{name}: {section.added:,} added, {section.removed:,} removed, {section.changed:,} changed")
        for kind, marker in _MARKERS.items():
            urls = section.samples.get(kind, [])
            for url in urls:
                click.echo(f"  {marker} {url}")
            not_shown = getattr(section, kind) - len(urls)
            if urls and not_shown:
                click.echo(f"  {marker} and {not_shown:,} more")


def _print_release(kept: "KeptRelease") -> None:
    if kept.pinned:
        status = "live, pinned"
    elif kept.live:
        status = "live"
    else:
        status = ""
    facts = "damaged" if kept.damaged else f"{kept.urls:>11,} URLs  {kept.files:>5,} files  {kept.origin}"
    click.echo(f"{kept.release}  {facts}  {status}".rstrip())


# What was built from a list of URLs has no rule file.
_optional_rules_argument = click.argument("rules", type=click.Path(path_type=Path), required=False)


def _open_releases(rules: Path | None, out: str | None) -> "Releases":
    """Open the releases that the rule file or `--out` names. Raise UsageError if neither names any."""
    from sitecanon.site.facade import load_offline
    from sitecanon.site.releases import releases_without_rules

    if rules and rules.is_dir():
        raise click.UsageError(f"{rules} is a folder, not a rule file. Name a release folder with --out.")
    if rules:
        return load_offline(rules).releases(out)
    if not out:
        raise click.UsageError("Give the rule file, or --out with the release folder.")
    return releases_without_rules(out)


@click.command(epilog="\b\nsitecanon releases site.toml")
@_optional_rules_argument
@out_option
@json_option
def releases(rules: Path | None, out: str | None, as_json: bool) -> None:
    """List the kept releases, the newest first."""
    published = _open_releases(rules, out)
    kept = published.kept()
    if as_json:
        print_json({"releases": [release.as_dict() for release in kept]})
    elif not kept:
        click.echo(f"Nothing has been published to {published.location}.")
    else:
        for release in kept:
            _print_release(release)


@click.command(epilog="\b\nsitecanon diff site.toml --all")
@_optional_rules_argument
@click.argument("old", required=False)
@click.argument("new", required=False)
@out_option
@click.option("--all", "show_all", is_flag=True, help="Print every URL, one a line, with its section and change.")
@json_option
def diff(rules: Path | None, old: str | None, new: str | None, out: str | None, show_all: bool, as_json: bool) -> None:
    """Show the URLs added, removed and changed between two releases.

    NEW defaults to the live release, and OLD to the one that NEW replaced.
    """
    if rules and not new and _RELEASE_NAME.fullmatch(str(rules)):  # The rule file was left out.
        new = old
        old = str(rules)
        rules = None
    published = _open_releases(rules, out)
    if show_all:
        for section, change, url in published.changes(old, new):
            print_difference(section, change, url, as_json)
    elif as_json:
        print_json(published.diff(old, new).as_dict())
    else:
        print_diff(published.diff(old, new))


@click.command(epilog="\b\nsitecanon rollback site.toml")
@_optional_rules_argument
@out_option
@click.option("--to", metavar="RELEASE", help="The release to restore. Default: the one before the live one.")
@click.option("--into", metavar="DIR", help="The site's folder to restore too. Default: those that builds wrote into.")
@click.option("--no-into", is_flag=True, help="Leave those folders as they are.")
@json_option
def rollback(
    rules: Path | None, out: str | None, to: str | None, into: str | None, no_into: bool, as_json: bool
) -> None:
    """Restore an earlier release, and pin it.

    Builds are then held until one says --resume.
    """
    if no_into and into is not None:
        raise click.UsageError("--into names a folder to restore, and --no-into says that there is none. Give one.")
    folder_or_switch = into if into is not None else not no_into
    restored = _open_releases(rules, out).rollback(to, into=folder_or_switch)
    with after_publishing():
        if as_json:
            print_json(restored.as_dict())
        else:
            _print_release(restored)
            click.echo("Builds are held until one says --resume.")


@click.command(epilog="\b\nsitecanon notify site.toml")
@rules_argument
@out_option
@json_option
def notify(rules: Path, out: str | None, as_json: bool) -> None:
    """Send search engines the changes that they have not yet accepted.

    Only the engines set up under [notify] are contacted. Exit status 1 means that one refused or did not answer.
    """
    with progress_bar() as progress:
        results = _open_releases(rules, out).notify(progress=progress)
    if as_json:
        print_json({"engines": [result.as_dict() for result in results]})
    for result in results:
        if not as_json:
            click.echo(f"{result.engine}: {result.sent:,} sent, {result.pending:,} kept for the next time")
        for message in filter(None, (result.warning, result.error)):
            warn(message)
    sys.exit(ERRORS_FOUND if any(result.error for result in results) else 0)
