"""How every command ends when something goes wrong: one message, the right exit status, and JSON where asked for."""

import copy
import errno
import re
import sys
import traceback
from contextlib import suppress
from typing import Any

import click

from sitecanon.cli.terminal import BAD_USAGE, NOT_PUBLISHED, discard_output, print_json
from sitecanon.cli.termination import Stop, Terminated, stopping_on_sigterm
from sitecanon.errors import RuleError, describe, is_version_clash

# What a shell reports for a process that SIGINT or SIGPIPE ended.
_INTERRUPTED = 130
_PIPE_CLOSED = 141

_PASSWORD = re.compile(r"(?:^|(?<=/))[^/:@\s]+(:(?!/)\S+@)")

_DEBUG = click.Option(["--debug"], is_flag=True, help="Show the traceback of an error.")


def reporting_failures(command: click.Command, stop: Stop | None = None) -> click.Command:
    """Wrap a command so that any error ends in one message, and give it `--debug`.

    No failure then ends in a traceback, or in exit status 1, which means findings. `stop` is how SIGTERM ends it.
    """

    def run(debug: bool, **options: Any) -> None:
        try:
            try:
                with stopping_on_sigterm(stop):
                    click.get_current_context().invoke(command.callback or print, **options)
            finally:
                sys.stdout.flush()
        except (click.ClickException, click.exceptions.Exit):
            raise
        except BrokenPipeError:
            discard_output()
            sys.exit(_PIPE_CLOSED)
        except Terminated as termination:
            if termination.stop.error:
                sys.exit(_report_error(termination, debug, options))
        except (Exception, KeyboardInterrupt) as error:
            sys.exit(_report_error(error, debug, options))

    wrapped = copy.copy(command)
    wrapped.params = [*command.params, _DEBUG]
    wrapped.callback = run
    return wrapped


def _report_error(error: BaseException, debug: bool, options: dict[str, Any]) -> int:
    """Print an error, and return the exit status for it."""
    as_json = options.get("as_json", False)
    message = _without_passwords(describe(error), options)
    if isinstance(error, Terminated):
        message = error.stop.error
        status = error.stop.status
    elif isinstance(error, KeyboardInterrupt):
        message = "Interrupted."
        status = _INTERRUPTED
    elif _is_bad_usage(error):
        status = BAD_USAGE
    else:
        status = NOT_PUBLISHED
    try:
        if as_json and status != BAD_USAGE and not _has_printed_result(error):
            print_json({"outcome": "failed", "error": message})
        sys.stdout.flush()
    except OSError:
        discard_output()
    with suppress(OSError):
        if debug:
            trace = "".join(traceback.format_exception(error))
            click.echo(_without_passwords(trace, options), err=True, nl=False)
        click.echo(f"error: {message}", err=True)
    return status


def _has_printed_result(error: BaseException) -> bool:
    """Tell whether the error is that of a build, which has printed its result."""
    return hasattr(error.__cause__ if isinstance(error, Terminated) else error, "result")


def _is_bad_usage(error: BaseException) -> bool:
    """Tell whether trying again cannot help."""
    if isinstance(error, OSError):
        return error.errno == errno.ENAMETOOLONG
    return isinstance(error, RuleError) or is_version_clash(error) or is_version_clash(error.__cause__)


def _without_passwords(message: str, options: dict[str, Any]) -> str:
    """Hide the password of a URL that was given in place of a file, and so is quoted as a path."""
    for value in options.values():
        arguments = value if isinstance(value, tuple) else [value]
        for argument in arguments:
            for password in _PASSWORD.findall(str(argument)):
                message = message.replace(password, ":***@")
    return message
