"""What every command shares: common options, exit statuses, progress and JSON output."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import click

from sitecanon.errors import RuleError, SitecanonError
from sitecanon.progress import Progress, quiet

ERRORS_FOUND, BAD_USAGE, NOT_PUBLISHED = 1, 2, 3

rules_argument = click.argument("rules", type=click.Path(path_type=Path))
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
out_option = click.option(
    "--out", metavar="DIR", help="The release folder, or s3://bucket/prefix. Default: sitemaps/ beside the rule file."
)


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def warn(message: str) -> None:
    click.echo(f"warning: {message}", err=True)


def fail(message: str, status: int) -> NoReturn:
    click.echo(f"error: {message}", err=True)
    sys.exit(status)


@contextmanager
def reporting_errors(status: int = NOT_PUBLISHED) -> Iterator[None]:
    """Turn a fault into one message and an exit status: 2 for the rules or usage, else `status`."""
    try:
        yield
    except SitecanonError as error:
        fail(str(error), BAD_USAGE if isinstance(error, RuleError) else status)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, where that is a terminal."""
    if not sys.stderr.isatty():
        yield quiet
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        tasks: dict[str, bars.TaskID] = {}

        def show(stage: str, done: int, total: int | None) -> None:
            if stage not in tasks:
                for finished in tasks.values():
                    display.update(finished, visible=False)
                tasks[stage] = display.add_task(stage, total=total)
            display.update(tasks[stage], completed=done, total=total, visible=True)

        yield show
