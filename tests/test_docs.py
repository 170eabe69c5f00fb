"""The manual is true: its blocks run, its links lead somewhere, and it names the whole public API.

A page's blocks run in order in one empty folder. `title="NAME"` writes a block to that file, `sh` and `python` blocks
must succeed, and each line of a `text output` block must be in what the block before it printed.
"""

import mimetypes
import os
import pkgutil
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

import sitecanon
from sitecanon.cli import main
from tests import running
from tests.audit.browser import find_chromium
from tests.audit.writing import url, urlset
from tests.net.serving import serving
from tests.running import ROOT
from tests.sites import example

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
RUNNABLE = [page for page in PAGES if RUNNERS.keys() & dict(BLOCK.findall(page.read_text()))]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """The addresses that the guides leave to their reader: a sound site of two pages, and the shop's pages."""

    def small_site(request):
        home = f"{small.url}/"
        files = {
            "/robots.txt": f"Sitemap: {home}sitemap.xml",
            "/sitemap.xml": urlset(url(home), url(f"{home}about")),
            **{
                path: f'<link rel="canonical" href="{small.url}{path}"><a href="/about">Us</a>'
                for path in ("/", "/about")
            },
        }
        kind = mimetypes.guess_type(request.path)[0] or "text/html"
        return (200, {"Content-Type": kind}, files[request.path]) if request.path in files else (404, {}, "")

    def shop_page(request):
        decision = shop.resolve(f"https://{request.headers['Host']}{request.path}")
        return decision.status, {"Content-Type": "text/html", **dict(decision.headers())}, f"<p>{decision.route}"

    with (
        sitecanon.load(example("shop", tmp_path_factory.mktemp("shop"))) as shop,
        serving(small_site) as small,
        serving(shop_page) as staging,
    ):
        yield {"SITE": f"{small.url}/", "STAGING_URL": staging.url}


@pytest.mark.heavy
@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_a_pages_blocks_run(page, tmp_path, servers):
    environment = {**os.environ, **servers, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = []
    for fence, body in BLOCK.findall(page.read_text()):
        if title := re.search(r'title="(.+)"', fence):
            (tmp_path / title[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title[1]).write_text(body)
        elif fence in RUNNERS:
            if "--render" in body:
                find_chromium()
            done = subprocess.run(
                [*RUNNERS[fence], body], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, body + done.stdout + done.stderr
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


def test_commands_that_need_the_readers_own_site_are_valid():
    lines = [line for page in PAGES for line in re.findall(r"(?m)^ *\$ sitecanon (.*)", page.read_text())]
    assert len(lines) > 10
    for name, *arguments in (shlex.split(line, comments=True) for line in lines):
        main.get_command(click.Context(main), name).make_context(name, arguments)


def test_the_architecture_page_names_real_code_and_every_package():
    page = (ROOT / "docs/architecture.md").read_text()
    packages = {module.name for module in pkgutil.iter_modules(sitecanon.__path__)} - {"__main__"}
    table = "".join(re.findall(r"(?m)^\| (`.*?) \|", page))
    assert set(re.findall("`(.*?)`", table)) == packages
    for name in re.findall(r"`(\w+(?:\.\w+){2,})`", page):
        assert pkgutil.resolve_name(f"sitecanon.{name}")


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
