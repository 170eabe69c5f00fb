"""`manage.py sitecanon`: the command line, with Django set up and the project's rule file filled in."""

import argparse
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from sitecanon.cli import main
from sitecanon.django.project import rule_file

_WITHOUT_RULES = ("init", "check", "compare")


class Command(BaseCommand):  # type: ignore[misc]
    help = "Run a sitecanon command, such as build, resolve or verify, on the project's rule file."
    requires_system_checks = ()

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("args", nargs=argparse.REMAINDER, metavar="COMMAND ...")

    def handle(self, *args: str, **options: Any) -> None:
        """Run the command line on Django's streams. Raise CommandError unless its exit status is 0."""
        stdout = options.get("stdout") or sys.stdout
        stderr = options.get("stderr") or sys.stderr
        with redirect_stdout(stdout), redirect_stderr(stderr):
            try:
                main(_with_rule_file(list(args)), prog_name="manage.py sitecanon")
            except SystemExit as end:  # `call_command` expects a return, or a CommandError.
                if end.code:
                    raise CommandError(f"sitecanon ended with status {end.code}.", returncode=end.code) from None


def _with_rule_file(args: list[str]) -> list[str]:
    """Put the rule file after the command's name, unless the arguments name a rule file or a URL list."""
    position = next((index for index, arg in enumerate(args) if not arg.startswith("-")), None)
    if position is None or args[position] in _WITHOUT_RULES:
        return args
    is_url_list = args[position] == "build" and any(arg.partition("=")[0] == "--origin" for arg in args)
    if is_url_list or any(arg.endswith(".toml") for arg in args):
        return args
    return [*args[: position + 1], str(rule_file()), *args[position + 1 :]]
