"""`sitecanon build FOLDER` beside reading and parsing the same pages."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import in_turns, measure
from tests.running import COMMAND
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
        for n in range(pages):
            (file := Path(root, path := f"part-{n // 1000}/page-{n}.html")).parent.mkdir(exist_ok=True)
            head = f'{_HEAD}<title>Page {n}</title><link rel="canonical" href="{ORIGIN}/{path}">'
            file.write_text(f"<!doctype html><html><head>{head}</head><body>{_BODY}</body></html>")
        runs = {
            "selectolax on one thread": partial(measure, [sys.executable, "-c", _PARSE, root]),
            "sitecanon": partial(measure, [*COMMAND, "build", root, "--origin", ORIGIN, "--into", root, "--json"]),
        }
        results = in_turns(runs)
    assert json.loads(results["sitecanon"].stdout)["urls"] == pages
    return results
