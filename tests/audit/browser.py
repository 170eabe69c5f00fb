"""Debian's Chromium, with no network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.running import unavailable

OFFLINE = ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]


def find_chromium():
    return shutil.which("chromium") or unavailable("chromium is not installed")


@contextmanager
def chromium():
    program = find_chromium()
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=OFFLINE) as browser:
        yield browser


@contextmanager
def tab(browser, path, view="", width=1280, height=900, **options):
    """A report's page, with `requests` and `problems` (script errors, policy violations and dialogs) as lists."""
    with browser.new_page(viewport={"width": width, "height": height}, **options) as page:
        page.requests, page.problems = [], []
        page.on("request", lambda request: page.requests.append(request.url))
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda problem: page.problems.append(problem))
        page.goto(path.as_uri() + view)
        yield settled(page) if options.get("java_script_enabled", True) else page


@contextmanager
def opened(path, **options):
    with chromium() as browser, tab(browser, path, **options) as page:
        yield page


def settled(page):
    """Wait until the view that the address names is on show."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    page.wait_for_selector("body[aria-busy=false]")
    return page


def go(page, view):
    page.evaluate("(view) => { location.hash = view }", view)
    return settled(page)


def rows(page):
    """The text of each cell of the list on show."""
    cells = "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.innerText.trim()))"
    return page.eval_on_selector_all("#built tbody tr", cells)


def count_of(page):
    """The number of rows that the list's filters let through."""
    return int(page.inner_text("output").split()[0].replace(",", ""))


def facts(page):
    return dict(zip(page.locator("dt").all_inner_texts(), page.locator("dd").all_inner_texts(), strict=True))
