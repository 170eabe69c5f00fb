"""`sitecanon build FOLDER`, beside reading and parsing the same pages, and with dates from git."""

import json
import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.installing import current_command
from benchmarks.measuring import in_turns, measure
from tests.sites import ORIGIN

_PARSE = """
import sys
from pathlib import Path
from selectolax.lexbor import LexborHTMLParser
for file in Path(sys.argv[1]).rglob("*.html"):
    LexborHTMLParser(file.read_bytes())
"""
_HEAD = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><link rel="stylesheet" href="/a.css">'
_BODY = "<p>Some words, and <a href='/'>a link</a> among them, as on any page of a real site.</p>\n" * 228


def folder(pages=100_000):
    """A folder of 100,000 pages of 20 KB"""
    with tempfile.TemporaryDirectory(prefix="sitecanon-bench-") as root:
        _write_pages(root, pages)
        runs = {
            "selectolax on one thread": partial(measure, [sys.executable, "-c", _PARSE, root]),
            "sitecanon": partial(measure, _build_command(root)),
        }
        results = in_turns(runs)
    assert json.loads(results["sitecanon"].stdout)["urls"] == pages
    return results


def git_dates(pages=20_000, commits=5_000):
    """A folder of 20,000 pages with 5,000 commits"""
    with tempfile.TemporaryDirectory(prefix="sitecanon-bench-") as root:
        paths = _write_pages(root, pages)
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main"], cwd=root, check=True)
        subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=_history(paths, commits), check=True)
        runs = {
            "Without dates": partial(measure, _build_command(root)),
            "With `--lastmod git`": partial(measure, [*_build_command(root), "--lastmod", "git"]),
        }
        results = in_turns(runs)
        assert Path(root, "sitemap-pages-1.xml").read_text().count("<lastmod>") == pages
    return results


def _write_pages(root, count):
    paths = [f"part-{n // 1000}/page-{n}.html" for n in range(count)]
    for path in paths:
        Path(root, path).parent.mkdir(exist_ok=True)
        head = f'{_HEAD}<title>{path}</title><link rel="canonical" href="{ORIGIN}/{path}">'
        Path(root, path).write_text(f"<!doctype html><html><head>{head}</head><body>{_BODY}</body></html>")
    return paths


def _build_command(root):
    return [*current_command(), "build", root, "--origin", ORIGIN, "--into", root, "--json"]


def _history(paths, commits):
    """Commits for `git fast-import`. The first adds every file, and each of the others changes four."""
    chance = random.Random(1)
    lines = []
    for n in range(commits):
        lines += ["commit refs/heads/main", f"committer Bench <bench@example.com> {1_600_000_000 + n * 3600} +0000"]
        lines += ["data 0"]
        for path in chance.sample(paths, 4) if n else paths:
            lines += [f"M 100644 inline {path}", "data <<END", str(n), "END"]
    return "\n".join([*lines, ""]).encode()
