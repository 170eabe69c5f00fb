"""The manual is true: its blocks run, its links lead somewhere, and it names the whole public API.

A page's blocks run in order in one empty folder. `title="NAME"` writes a block to that file, `sh` and `python` blocks
must succeed, and each line of a `text output` block must be in what the block before it printed.
"""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import sitecanon
from tests import running
from tests.running import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
RUNNABLE = [page for page in PAGES if RUNNERS.keys() & dict(BLOCK.findall(page.read_text()))]


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_a_pages_blocks_run(page, tmp_path):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = []
    for fence, body in BLOCK.findall(page.read_text()):
        if title := re.search(r'title="(.+)"', fence):
            (tmp_path / title[1]).write_text(body)
        elif fence in RUNNERS:
            done = subprocess.run(
                [*RUNNERS[fence], body], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, body + done.stderr
            printed = done.stdout.splitlines()
        elif fence == "text output":
            assert set(body.splitlines()) <= set(printed), "\n".join(printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "Run: make docs"


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs/python-api.md").read_text()
    methods = [name for name in vars(sitecanon.Site) if not name.startswith("_")]
    assert [name for name in [*sitecanon.__all__, *methods] if not re.search(f"`{name}[`(]", page)] == []
    assert all(getattr(sitecanon, name) for name in sitecanon.__all__)


def test_each_commands_help_ends_with_a_line_to_paste():
    commands = re.findall(r"^  ([a-z]+)  ", running.sitecanon("--help").stdout, re.MULTILINE)
    assert len(commands) == 11
    for command in commands:
        assert running.sitecanon(command, "--help").stdout.splitlines()[-1].strip().startswith(f"sitecanon {command}")
