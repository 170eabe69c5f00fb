"""Building as a user who is not root, in a small container."""

import json
import os
import shutil
import subprocess
import sys

import duckdb
import pytest

from tests.running import unavailable
from tests.servers import open_folder
from tests.sites import ORIGIN

NOBODY = 65534

# Python itself may be where only root can read it, so it starts as root and keeps just the right to read.
AS_NOBODY = [
    *("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
]
# A folder stands in for the cgroup, which a test may not create.
IN_512_MIB = """
import pathlib, sys
from sitecanon import __main__, machine
machine._CGROUPS = pathlib.Path("cgroup")
sys.exit(__main__.run())
"""


@pytest.fixture
def folder():
    if os.geteuid():
        unavailable("only root can become another user")
    if not shutil.which("time"):
        unavailable("GNU time is not installed")
    with open_folder() as path:
        os.chown(path, NOBODY, NOBODY)
        (path / "cgroup").mkdir()
        (path / "cgroup/memory.max").write_text(str(512 * 2**20))
        yield path


def run(folder, *args):
    """Give what the command prints, and its peak memory in MiB."""
    command = [*AS_NOBODY, sys.executable, "-c", IN_512_MIB, *args, "--out", "out", "--json"]
    # GNU time stands between, because Linux counts a parent's peak into that of a child that it starts.
    timed = ["time", "--format=%M", "--output=peak", *command]
    done = subprocess.run(timed, cwd=folder, stdout=subprocess.PIPE, check=False)
    assert done.returncode == 0, done.stdout
    return json.loads(done.stdout), int((folder / "peak").read_text()) / 1024


def build(folder, urls, day):
    query = f"SELECT '/blog/article-' || n || '/' AS url, '2025-01-0{day}' AS lastmod FROM range({urls}) t(n)"
    duckdb.execute(f"COPY ({query}) TO '{folder}/urls.csv'")
    return run(folder, "build", "urls.csv", "--origin", ORIGIN)


@pytest.mark.heavy
def test_a_million_urls_are_built_and_rebuilt_in_512_mib(folder):
    for day in (1, 2):
        result, peak = build(folder, 1_000_000, day)
        assert (result["outcome"], result["added"] + result["changed"], peak < 512) == ("published", 1_000_000, True), (
            peak
        )


def test_a_key_file_that_root_owns_is_carried_along(folder):
    build(folder, 3, day=1)
    (folder / "out/public/key.txt").write_text("key")
    assert build(folder, 3, day=2)[0]["outcome"] == "published"
    run(folder, "rollback")
    assert (folder / "out/public/key.txt").read_text() == "key"
