"""Debian's Chromium, with no network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.running import unavailable

OFFLINE = ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]


def find_chromium():
    return shutil.which("chromium") or unavailable("chromium is not installed")


@contextmanager
def opened(path, width=1280, height=900):
    """The page, with `requests` and `problems` (script errors, policy violations and dialogs) as lists."""
    program = find_chromium()
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=OFFLINE) as browser:
        page = browser.new_page(viewport={"width": width, "height": height})
        page.requests, page.problems = [], []
        page.on("request", lambda request: page.requests.append(request.url))
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda problem: page.problems.append(problem))
        page.goto(path.as_uri())
        yield page
