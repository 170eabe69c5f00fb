"""Runs builds that SIGKILL ends just before their nth change to the release folder or bucket."""

import itertools
import json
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
    """Yields a function of the step, which says whether the run got that far and was killed.

    With `into`, only the changes to that folder count.
    """
    command = [sys.executable, "-m", __name__, shop.rules]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:

        def build_until(step, command="build", **places):
            places = {option: str(place) for option, place in (places or {"out": shop.out}).items()}
            print(json.dumps([command, places, step]), file=parent.stdin, flush=True)
            status = int(parent.stdout.readline())
            assert status in (0, -signal.SIGKILL)
            return bool(status)

        yield build_until


def _run(rules, command, places, fatal_step):
    steps, watched = itertools.count(1), places.get("into") or places["out"]

    def step():
        if next(steps) == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, args):
        if event in CHANGES and str(args[0]).startswith(watched) and (event != "open" or args[2] & os.O_CREAT):
            step()

    def counted(method):
        return lambda *args, **options: (step(), method(*args, **options))[1]

    sys.addaudithook(audit)
    S3Store.put, S3Store.delete = counted(S3Store.put), counted(S3Store.delete)
    site = load(rules, clock=lambda: START)
    site.build(**places) if command == "build" else site.releases(places["out"]).rollback()


if __name__ == "__main__":
    # Imported once, so that each of many builds costs only a fork.
    for module in ("render.draft", "render.extensions", "pages.site", "publish.stores.s3", "publish.via"):
        import_module(f"sitecanon.{module}")
    with suppress(ImportError):
        import_module("pandas")  # Arrow imports it where it is installed.
    from obstore.store import S3Store

    from sitecanon import load

    for line in sys.stdin:
        if not (child := os.fork()):
            _run(sys.argv[1], *json.loads(line))
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
