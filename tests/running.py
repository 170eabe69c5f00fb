"""Running the installed command, and finding the data that is not part of the repository."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.forked import run_forked

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "sitecanon"]


class Run(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


def sitecanon(*args, env=None, cwd=None, stdin=None):
    """Run the command line. Whatever the input, it must not end in a traceback."""
    args = list(map(str, args))
    options = {"env": {**os.environ, **(env or {})}, "cwd": cwd or Path.cwd(), "timeout": 300}
    if env or stdin is not None:  # A fork has no standard input, and is too late for variables such as PYTHONPATH.
        started = subprocess.run([*COMMAND, *args], input=stdin, capture_output=True, text=True, **options)
        done = Run(args, started.returncode, started.stdout, started.stderr)
    else:
        done = Run(args, *run_forked(args, **options))
    assert "Traceback" not in done.stderr, done.stderr
    return done


def corpus(name):
    """A path in the folder of third-party sitemaps, schemas and data sets that SITECANON_CORPUS names."""
    folder = os.environ.get("SITECANON_CORPUS")
    if not folder or not (Path(folder) / name).exists():
        pytest.skip(f"SITECANON_CORPUS does not name a folder that holds {name}")
    return Path(folder) / name


def unavailable(reason):
    """Skip for want of a program on a user's machine. CI installs every one, so there it is a failure."""
    (pytest.fail if os.environ.get("SITECANON_REQUIRE_SERVERS") else pytest.skip)(reason)


def on_a_terminal(*args):
    """What the command writes to a terminal."""
    controller, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen([*COMMAND, *map(str, args)], stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        written = b""
        with suppress(OSError):  # Linux reports the end of a terminal's output as an error.
            while chunk := os.read(controller, 65536):
                written += chunk
    os.close(controller)
    return written.decode()
