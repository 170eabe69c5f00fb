"""The HTML report of a large crawl: what it costs to write, its size, and how soon Chromium shows each view."""

import json
import random
import string
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.crawling import CONCURRENCY, LINKS, write_sitemaps
from benchmarks.installing import current_command
from benchmarks.measuring import Measure, in_turns, measure
from tests.audit.browser import chromium, count_of, settled, tab
from tests.audit.writing import write
from tests.servers import open_folder
from tests.servers.nginx import nginx

FOOTER = ["/missing.html", "/section-0", "/section-1"]
"""Every page has these links. The first is dead, and nginx redirects the others."""


def write_site(root, address, pages):
    """Paths and titles are random words, and a link's text is its target's title, so that little compresses away."""
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(20_000)]
    titles = {"/": "Home", "/section-0/": "First", "/section-1/": "Second"}
    for number in range(len(titles), pages):
        title = chance.sample(words, 6)
        titles[f"/section-{number // 1000}/{'-'.join(title)}-{number}.html"] = " ".join(title)
    paths = list(titles)
    for number, (path, title) in enumerate(titles.items()):
        targets = [paths[(number + 1) % pages], *chance.sample(paths, LINKS - 1 - len(FOOTER)), *FOOTER]
        links = "".join(f'<li><a href="{target}">{titles.get(target, "More")}</a>' for target in targets)
        head = f'<meta charset="utf-8"><title>{title}</title><link rel="canonical" href="{address}{path}">'
        name = path[1:] + "index.html" * path.endswith("/")
        write(root, {name: f"<!doctype html><html><head>{head}</head><body><h1>{title}</h1><ul>{links}</ul>"})
    write_sitemaps(root, address, paths)
    return paths


@contextmanager
def served_site(pages):
    with open_folder() as root, nginx(server=f"server {{ listen LISTEN; root {root}; }}") as address:
        yield address, write_site(root, address, pages)


def crawl(address, pages, *more):
    options = ("--crawl", "--rate", 0, "--concurrency", CONCURRENCY, "--max-pages", 2 * pages, "--json", *more)
    run = measure([*current_command(), "check", address, *options], statuses=[1])
    assert json.loads(run.stdout)["counts"] == {"link-broken": pages, "link-redirects": 2 * pages}
    return run


def report(pages=100_000):
    """The HTML report of 100,000 pages with 100 links each"""
    with served_site(pages) as (address, paths), tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.html")
        plain = crawl(address, pages)
        with_html = crawl(address, pages, "--html", file)
        cause = json.loads(with_html.stdout)["causes"][0]["id"]
        crawls = {
            "The crawl": plain,
            f"The crawl with `--html`, which writes {file.stat().st_size / 1e6:.1f} MB": with_html,
        }
        return crawls | use_report(file, pages, cause, address + paths[-1])


def use_report(file, pages, cause, url):
    """Open each view in a new tab, as from a link, so that it unpacks its own tables."""

    def opening(view, expected):
        started = time.perf_counter()
        with tab(browser, file, view) as page:
            seconds = time.perf_counter() - started
            assert expected in page.inner_text("main") and not page.problems
        return Measure(seconds)

    def searching():
        with tab(browser, file, "#pages") as page:
            started = time.perf_counter()
            page.fill("input", url)
            assert count_of(settled(page)) == 1
            return Measure(time.perf_counter() - started)

    with chromium() as browser:
        steps = {
            "Opening it": lambda: opening("", f"{pages:,} pages, probably in a shared template"),
            "Opening it at the list of pages": lambda: opening("#pages", f"of {pages + len(FOOTER):,} URLs"),
            "Opening it at a cause": lambda: opening(f"#cause?id={cause}", f"of {pages:,} findings"),
            "Opening it at a page": lambda: opening(f"#page?url={url}", "Links to it"),
            "Searching the pages": searching,
        }
        return in_turns(steps)
