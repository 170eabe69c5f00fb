"""Runs builds that SIGKILL ends just before their nth change to the release folder or bucket."""

import itertools
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from importlib import import_module

from tests.publish.shop import START
from tests.running import ROOT

CHANGES = {"os.chmod", "os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink", "os.utime", "open"}


@contextmanager
def killed_builds(shop):
    """Yields a function of the step, which says whether the build got that far and was killed."""
    command = [sys.executable, "-m", __name__, shop.rules]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:

        def build_until(step, into=None):
            print(step, "into" if into else "out", into or shop.out, file=parent.stdin, flush=True)
            status = int(parent.stdout.readline())
            assert status in (0, -signal.SIGKILL)
            return bool(status)

        yield build_until


def _build(rules, option, out, fatal_step):
    steps = itertools.count(1)

    def step():
        if next(steps) == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, args):
        if event in CHANGES and str(args[0]).startswith(out) and (event != "open" or args[2] & os.O_CREAT):
            step()

    def counted(method):
        return lambda *args, **options: (step(), method(*args, **options))[1]

    sys.addaudithook(audit)
    S3Store.put, S3Store.delete = counted(S3Store.put), counted(S3Store.delete)
    load(rules, clock=lambda: START).build(**{option: out})


if __name__ == "__main__":
    # Imported once, so that each of many builds costs only a fork.
    for module in ("render.release", "render.extensions", "pages.site", "publish.disk", "publish.s3", "publish.via"):
        import_module(f"sitecanon.{module}")
    with suppress(ImportError):
        import_module("pandas")  # Arrow imports it where it is installed.
    from obstore.store import S3Store

    from sitecanon import load

    for line in sys.stdin:
        number, option, place = line.rstrip("\n").split(" ", 2)
        if not (child := os.fork()):
            _build(sys.argv[1], option, place, int(number))
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
