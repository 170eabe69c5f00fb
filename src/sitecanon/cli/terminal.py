"""What every command shares: common options, exit statuses, progress and JSON output."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock

import click

from sitecanon.progress import Progress, quiet

ERRORS_FOUND = 1
BAD_USAGE = 2
NOT_PUBLISHED = 3

rules_argument = click.argument("rules", type=click.Path(path_type=Path))
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
out_option = click.option(
    "--out", metavar="DIR", help="The release folder, or s3://bucket/prefix. Default: sitemaps/ beside the rule file."
)


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def print_difference(section: str, change: str, url: str, as_json: bool) -> None:
    if as_json:
        print_json({"section": section, "change": change, "url": url})
    else:
        sys.stdout.write(f"{section}\t{change}\t{url}\n")


def warn(message: str) -> None:
    with suppress(OSError):
        click.echo(f"warning: {message}", err=True)


@contextmanager
def after_publishing() -> Iterator[None]:
    """Turn a failure to print into a warning, since exit status 3 would say that nothing was published."""
    try:
        yield
    except OSError as error:
        discard_output()
        warn(f"The result could not be printed: {error.strerror}.")


def discard_output() -> None:
    """Send the rest of standard output to the null device.

    Python flushes standard output again at exit, and a failure then would change the exit status.
    """
    with suppress(OSError), Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


@contextmanager
def progress_bar(prints_meanwhile: bool = False) -> Iterator[Progress]:
    """Show a progress bar on standard error, if that is a terminal.

    `prints_meanwhile` says that the command prints results as it works. If those go to the terminal, no bar is shown.
    """
    if not sys.stderr.isatty() or (prints_meanwhile and sys.stdout.isatty()):
        yield quiet
        return
    from tqdm import tqdm

    tqdm.set_lock(RLock())  # tqdm's default lock is for several processes, and needs a system semaphore.
    size = shutil.get_terminal_size()  # tqdm itself would draw nothing on a terminal that reports no size.
    with tqdm(bar_format="{desc}", miniters=0, leave=False, ncols=size.columns - 1, nrows=size.lines) as bar:

        def show(stage: str, done: int, total: int | None) -> None:
            with bar.get_lock():  # Threads report at once.
                is_new = stage != bar.desc
                bar.desc = stage
                bar.total = total
                bar.bar_format = _bar_format(done, total)
                bar.update(done - bar.n)
                if is_new:
                    bar.refresh()

        yield show


def _bar_format(done: int, total: int | None) -> str:
    if total:
        return "{desc} {bar} {n:,}/{total:,} {elapsed}"
    return "{desc} {n:,} {elapsed}" if done else "{desc}"
