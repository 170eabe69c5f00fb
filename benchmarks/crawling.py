"""`sitecanon check --crawl` beside Scrapy, against nginx on loopback."""

import json
import random
import sys
from contextlib import contextmanager
from pathlib import Path

from benchmarks.installing import BASELINE, baseline_command, current_command
from benchmarks.measuring import in_turns, measure
from tests.audit.writing import index, url, urlset, write
from tests.running import COMMAND
from tests.servers import open_folder
from tests.servers.nginx import nginx

SPIDER = Path(__file__).parent / "peers" / "spider.py"
BROWSING = SPIDER.with_name("browsing.py")
LINKS = 100
CONCURRENCY = 16
TABS = 4


def write_site(root, address, pages, has_one_text):
    """Each page links to the next and to 99 others at random, so no link is like a menu's. One link is broken."""
    chance = random.Random(1)
    paths = ["/", *(f"/section-{n // 1000}/page-{n}.html" for n in range(1, pages))]
    for number, path in enumerate(paths):
        targets = [paths[(number + 1) % pages], *chance.sample(paths, LINKS - 1)]
        if number == pages // 2:
            targets[-1] = "/missing.html"
        head = f'<meta charset="utf-8"><title>Page {number}</title><link rel="canonical" href="{address}{path}">'
        body = "" if has_one_text else f"<h1>Page {number}</h1>"
        body += "".join(f'<p>Some words, and <a href="{target}">a link</a> among them.</p>\n' for target in targets)
        write(root, {path[1:] or "index.html": f"<!doctype html><html><head>{head}</head><body>{body}</body></html>"})
    write_sitemaps(root, address, paths)


def write_sitemaps(root, address, paths):
    sitemaps = {
        f"sitemap-{start}.xml": urlset(*(url(address + path) for path in paths[start : start + 50_000]))
        for start in range(0, len(paths), 50_000)
    }
    write(root, sitemaps | {"sitemap.xml": index(*(f"{address}/{name}" for name in sitemaps))})
    write(root, {"robots.txt": f"User-agent: *\nDisallow: /private/\nSitemap: {address}/sitemap.xml\n"})


@contextmanager
def served_site(pages, has_one_text=False):
    with open_folder() as root, nginx(root) as address:
        write_site(root, address, pages, has_one_text)
        yield address


def our_crawl(address, pages, has_one_text=False, command=current_command):
    options = ("--rate", 0, "--concurrency", CONCURRENCY, "--max-pages", 2 * pages, "--json")
    run = measure([*command(), "check", address, "--crawl", *options], statuses=[1])
    report = json.loads(run.stdout)
    planted = {"link-broken": 1} | ({"duplicate-content": pages - 1} if has_one_text else {})
    assert (report["counts"], report["coverage"]["answered"]) == (planted, pages + 1)
    return run


def scrapy_crawl(address, pages):
    run = measure([sys.executable, SPIDER, address, CONCURRENCY])
    assert json.loads(run.stdout) == {"200": pages, "404": 1}
    return run


def crawl(pages=20_000, rounds=5):
    """Crawling 20,000 pages with 100 links each"""
    with served_site(pages) as address:
        runs = {
            "sitecanon check --crawl": lambda: our_crawl(address, pages),
            f"commit {BASELINE}": lambda: our_crawl(address, pages, command=baseline_command),
            "Scrapy, tuned": lambda: scrapy_crawl(address, pages),
        }
        return in_turns(runs, rounds)


def crawl_scale(small=20_000, large=200_000):
    """Crawling 20,000 and 200,000 pages"""
    results = {}
    for pages in (small, large):
        with served_site(pages) as address:
            results[f"{pages:,} pages"] = our_crawl(address, pages)
    with served_site(large, has_one_text=True) as address:
        results[f"{large:,} pages with one text"] = our_crawl(address, large, has_one_text=True)
    return results


_APP = """
const number = Number(document.body.dataset.page);
document.head.insertAdjacentHTML("beforeend", `<link rel="canonical" href="${location.href}">`);
for (let step = 1; step <= LINKS; step++) {
  const target = (number + step) % PAGES;
  document.body.insertAdjacentHTML("beforeend", `<p>Words on ${number}, and <a href="/${target || ""}">a link</a>.`);
}
"""


def render(pages=500, rounds=3):
    """Rendering 500 pages that a script builds, four at a time"""
    with (
        open_folder() as root,
        nginx(server=f"server {{ listen LISTEN; root {root}; default_type text/html; }}") as address,
    ):
        urls = [f"{address}/{number or ''}" for number in range(pages)]
        for number in range(pages):
            html = f'<!doctype html><title>{number}</title><body data-page="{number}"><script src="/app.js"></script>'
            write(root, {str(number or "index.html"): html})
        app = f"const LINKS = {LINKS}, PAGES = {pages};{_APP}"
        write(root, {"app.js": app, "urls.txt": "\n".join(urls), "robots.txt": f"Sitemap: {address}/urls.txt"})

        def bare():
            run = measure([sys.executable, BROWSING, root / "urls.txt", TABS])
            assert run.stdout.split() == [str(pages), str(LINKS)]
            return run

        def ours():
            options = ("--crawl", "--render", "--rate", 0, "--concurrency", TABS, "--json")
            run = measure([*COMMAND, "check", address, *options])  # Playwright is in the development environment.
            report = json.loads(run.stdout)
            assert (report["counts"], report["coverage"]["answered"]) == ({}, pages)
            return run

        return in_turns({"A bare Playwright script": bare, "sitecanon check --crawl --render": ours}, rounds)
