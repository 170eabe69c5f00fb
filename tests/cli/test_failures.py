"""Whatever goes wrong, a command ends with one message and the right status."""

import json
import signal
import subprocess
import sys

import pytest

from tests.running import COMMAND, sitecanon
from tests.sites import ORIGIN, write_rules

FAILING = """
[routes.post]
paths = ["/{slug}/"]
source = "posts"
[sources.posts]
python = "rows:posts"
[publish]
metrics = "build.prom"
"""
BROKEN_RENDERING = """
from sitecanon.render import xml
xml.entries = lambda *_: {}["password=s3cret"]
posts = [{"slug": "a"}]
"""


def test_an_unexpected_exception(tmp_path):
    write_rules(tmp_path, FAILING)
    (tmp_path / "rows.py").write_text(BROKEN_RENDERING)
    done = sitecanon("build", "site.toml", "--json", cwd=tmp_path)
    assert (done.returncode, done.json["outcome"], done.stderr.count("\n")) == (3, "failed", 1)
    assert "--debug" in done.stderr and "s3cret" not in done.stderr + done.stdout
    assert "failed" in (tmp_path / "build.prom").read_text()
    debugged = subprocess.run([*COMMAND, "build", "site.toml", "--debug"], cwd=tmp_path, capture_output=True, text=True)
    assert (debugged.returncode, "Traceback" in debugged.stderr) == (3, True)


def test_ctrl_c(tmp_path):
    write_rules(tmp_path, FAILING)
    (tmp_path / "rows.py").write_text("import time\ndef posts():\n    print('reading', flush=True)\n    time.sleep(60)")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "build", "site.toml", "--json"], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        printed, errors = process.communicate()
    assert (process.returncode, json.loads(printed)["outcome"], errors) == (130, "failed", "error: Interrupted.\n")


@pytest.mark.parametrize(("command", "status"), [("build", 0), ("releases", 3)])
def test_standard_output_on_a_full_disk(short_drama, command, status):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run([*COMMAND, command, short_drama], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "No space left" in done.stderr, "Traceback" in done.stderr) == (status, True, False)


def test_too_little_address_space(short_drama):
    """A library cannot be mapped. With a little more room, DuckDB's own start-up may abort the process."""
    done = subprocess.run(
        ["bash", "-c", 'ulimit -v 250000; "$@"', "-", *COMMAND, "build", short_drama], capture_output=True
    )
    assert (done.returncode, b"Traceback" in done.stderr) == (3, False), done.stderr


@pytest.mark.parametrize(
    "text",
    [
        '[routes.a]\npaths = ["/"]\n[build]\ntemp = "a\\u0000b"',
        f'[routes.a]\npaths = ["/"]\n[build]\nthreads = {10**30}',
        f'[routes.a]\npaths = ["/"]\n[sitemap]\nmax_urls = {"9" * 5000}',
        f'[routes.a]\npaths = ["/{{b}}"]\ncolumns.b.pattern = "a{{{10**30}}}"',
        f'[routes.a]\npaths = ["/{{b}}"]\ncolumns.b.pattern = "{"(" * 5000}{")" * 5000}"',
        f'[routes.a]\npaths = ["/{{b}}"]\nsource = "s"\n[sources.s]\nfile = "{"a" * 5000}"',
        '[routes.a]\npaths = ["/{b}"]\nsource = "s"\n[sources.s]\nfile = "a\\u0000b"',
    ],
    ids=["NUL in temp", "threads", "digits", "repeat", "nesting", "long name", "NUL in file"],
)
def test_absurd_settings_are_named(tmp_path, text):
    done = sitecanon("build", write_rules(tmp_path, text))
    assert (done.returncode in (2, 3), "Unexpected" in done.stderr) == (True, False), done.stderr[-300:]


WITHOUT_POSIX = """
import os, sys, asyncio, subprocess, uuid, tempfile, shutil, aiohttp, duckdb, pyarrow.parquet, pyarrow.compute
for name in ("register_at_fork", "fork", "getuid", "geteuid", "symlink", "sched_getaffinity", "O_DIRECTORY", "chown"):
    delattr(os, name)
sys.modules.update(dict.fromkeys(("fcntl", "resource", "pwd", "grp", "termios")))
import sitecanon
site = sitecanon.load("site.toml")
site.build(into="site")
print(site.resolve("/").canonical, sitecanon.check_sitemaps("site").errors)
"""


def test_load_resolve_check_and_into_use_nothing_that_windows_lacks(tmp_path):
    write_rules(tmp_path, '[routes.home]\npaths = ["/"]')
    (tmp_path / "site").mkdir()
    done = subprocess.run([sys.executable, "-c", WITHOUT_POSIX], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == f"{ORIGIN}/ 0\n", done.stderr
