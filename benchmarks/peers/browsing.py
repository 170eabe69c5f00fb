"""A bare Playwright script: load each URL of a file in one of several tabs, and take its HTML."""

import asyncio
import shutil
import sys
from pathlib import Path

from playwright.async_api import async_playwright


async def main(urls, tabs):
    waiting = iter(urls)
    links = []

    async def work(browser):
        page = await browser.new_page()
        for url in waiting:
            await page.goto(url)
            links.append((await page.content()).count("<a "))

    async with async_playwright() as playwright:
        flags = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        await asyncio.gather(*(work(browser) for _ in range(tabs)))
        await browser.close()
    print(len(links), min(links))


asyncio.run(main(Path(sys.argv[1]).read_text().split(), int(sys.argv[2])))
