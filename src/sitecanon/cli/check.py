"""`check` and `verify`."""

import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from sitecanon.cli import access, terminal

if TYPE_CHECKING:
    from sitecanon.audit import Report

_STYLES: dict[str, dict[str, Any]] = {
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "fix": {"dim": True},
    "total": {"bold": True},
}
_AT_LEAST_ONE = click.IntRange(min=1)


def _parse_codes(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [code for value in values for code in value.lower().replace(",", " ").split()]


_SHARED_OPTIONS = (
    click.option("--seed", type=int, help="Choose another sample."),
    access.via_option,
    access.via_host_option,
    access.allow_host_option,
    click.option(
        "--staging", is_flag=True, help="Set aside a robots.txt rule or a noindex that closes the whole site."
    ),
    click.option("--render", is_flag=True, help="Run each page's scripts in Chromium, and judge the result."),
    access.header_option,
    click.option(
        "--rate",
        type=click.FloatRange(min=0),
        metavar="N",
        help="Requests a second to a host; 0 for no limit. Default: 20.",
    ),
    click.option("--concurrency", type=_AT_LEAST_ONE, metavar="N", help="Open requests to a host. Default: 4."),
    click.option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        metavar="SECONDS",
        help="For one attempt at a request, with its body. Default: 15.",
    ),
    click.option(
        "--ignore", metavar="CODE", multiple=True, callback=_parse_codes, help="Leave out findings with this code."
    ),
    click.option(
        "--max-findings",
        type=click.IntRange(min=0),
        metavar="N",
        help="Findings to show: for each cause in the terminal (default: 3), and for each code in JSON (100).",
    ),
    click.option("--html", type=click.Path(path_type=Path), metavar="FILE", help="Also write a report page."),
    click.option("--csv", type=click.Path(path_type=Path), metavar="FILE", help="Also write every finding as CSV."),
    click.option(
        "--pages-csv", type=click.Path(path_type=Path), metavar="FILE", help="Also write each requested URL as CSV."
    ),
    click.option(
        "--baseline",
        type=click.Path(path_type=Path),
        metavar="REPORT.json",
        help="Fail only for errors that this earlier --json report lacks.",
    ),
    click.option("--memory", metavar="SIZE", help="Memory for tables, past which they spill to disk. Default: 400MiB."),
    click.option("--threads", type=_AT_LEAST_ONE, metavar="N", help="Threads for reading sitemaps, and for tables."),
    click.option("--temp", type=click.Path(path_type=Path), metavar="DIR", help="Where tables spill."),
    click.option("--markdown", is_flag=True, help="Print the causes as a comment for a pull request."),
    terminal.json_option,
)


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED_OPTIONS):
        command = option(command)
    return command


@click.command(epilog="\b\nsitecanon check https://www.example.com/ --crawl --html report.html")
@click.argument("targets", metavar="PATH_OR_URL...", nargs=-1, required=True)
@click.option("--live", is_flag=True, help="Also fetch the listed pages.")
@click.option("--crawl", is_flag=True, help="Also fetch the listed pages, and follow their links.")
@click.option(
    "--max-pages", type=_AT_LEAST_ONE, metavar="N", help="The most URLs that a crawl requests. Default: 10000."
)
@click.option("--moved", is_flag=True, help="Take the URLs for old ones, and follow each to its new page.")
@click.option(
    "--map",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="With --moved, a CSV of old and new URLs, or _redirects.",
)
@click.option("--sample", type=_AT_LEAST_ONE, metavar="N", help="Fetch only this many listed URLs. Default: all.")
@click.option(
    "--exclude",
    metavar="PATTERN",
    multiple=True,
    help="Leave out these paths, written as in robots.txt. May be repeated.",
)
@_shared_options
def check(targets: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Check anyone's sitemaps, pages, links and redirects.

    Name files, folders, a sitemap's URL, or a site's address, whose sitemaps are found through robots.txt. They are
    checked as one set. Requests go only to the hosts that you name.
    """
    from sitecanon.audit import check_sitemaps

    _check_and_exit(partial(check_sitemaps, *targets), as_json, options)


@click.command(epilog="\b\nsitecanon verify site.toml --via http://127.0.0.1:3000 --html report.html")
@terminal.rules_argument
@terminal.out_option
@click.option("--sample", type=_AT_LEAST_ONE, metavar="N", help="About how many listed URLs to fetch. Default: 1000.")
@click.option("--all", is_flag=True, help="Fetch every address and alias, not a sample.")
@_shared_options
def verify(rules: Path, as_json: bool, **options: Any) -> None:
    """Compare the running site with the rules.

    Fetches the published release's pages, and also what is not listed: aliases, old addresses, page 1, a page past the
    end, parameters, excluded rows and noindex paths. Each answer is compared with the decision for that URL.
    """
    from sitecanon.site.facade import load_offline

    with load_offline(rules) as site:
        _check_and_exit(site.verify, as_json, options)


def _check_and_exit(checker: Callable[..., "Report"], as_json: bool, options: dict[str, Any]) -> NoReturn:
    """Call `checker` with the options that were set, print its report even if it is interrupted, and exit."""
    from sitecanon.audit.report.report import Interrupted

    as_markdown = options.pop("markdown")
    if as_markdown and as_json:
        raise click.UsageError("--markdown is a format of its own. Leave out --json.")
    given = {name: value for name, value in options.items() if value is not None}
    try:
        with terminal.progress_bar() as progress:
            report = checker(progress=progress, **given)
        status = terminal.ERRORS_FOUND if report.new_errors else 0
    except Interrupted as stopped:
        report = stopped.report
        status = 128 + signal.SIGINT
    if as_json:
        terminal.print_json(report.as_dict())
    elif as_markdown:
        click.echo(report.markdown())
    else:
        _print_text(report, options["max_findings"])
    sys.exit(status)


def _print_text(report: "Report", shown: int | None) -> None:
    from sitecanon.audit.report.text import lines

    for role, text in lines(report, shown):
        click.secho(text, **_STYLES.get(role, {}))
