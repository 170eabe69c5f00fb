"""sitecanon as a user installs it: this checkout, and an earlier commit to measure it against.

The development environment would not do. It has pandas, which Arrow imports wherever it can.
"""

import os
import shutil
import subprocess
import sys
from functools import cache
from urllib.parse import quote

from benchmarks.data import WORK
from benchmarks.measuring import Measure
from tests.running import ROOT

BASELINE = os.environ.get("BASELINE", "1ee1694")
"""The commit to compare with."""
_EXTRAS = "postgresql,mysql,s3,serve"


@cache
def _environment(name, source):
    """Install from `source` into a new virtual environment, and give its folder."""
    folder = WORK / "environments" / name
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin/pip", "install", "--quiet", "--constraint", ROOT / "requirements-dev.txt"]
    subprocess.run([*pip, f"sitecanon[{_EXTRAS}] @ {source}"], check=True)
    return folder


def _current():
    return _environment("current", ROOT.as_uri())


def _baseline():
    return _environment("baseline", f"git+file://localhost{quote(str(ROOT))}@{BASELINE}")


def current_command():
    return [_current() / "bin/sitecanon"]


def baseline_command():
    return [_baseline() / "bin/sitecanon"]


def size():
    """A virtual environment with every extra but `render`"""
    folders = {"sitecanon": _current(), f"commit {BASELINE}": _baseline()}
    return {name: Measure(disk_mib=_disk_mib(folder)) for name, folder in folders.items()}


def _disk_mib(folder):
    return sum(file.lstat().st_blocks for file in folder.rglob("*")) * 512 / 2**20
