"""One browser, whose tabs render pages side by side."""

import asyncio
from contextlib import suppress

from playwright.async_api import Browser, Error, Playwright, async_playwright

from sitecanon.crawl.browser.chromium import launch
from sitecanon.crawl.browser.resources import Resources
from sitecanon.crawl.browser.tab import Rendering, Tab
from sitecanon.crawl.server import Server
from sitecanon.errors import RuleError
from sitecanon.net import NetError, Response


class Renderer:
    """Its methods run on the client's thread, between `start` and `close`."""

    _playwright: Playwright
    _browser: Browser

    def __init__(self, server: Server) -> None:
        self._timeout = server.access.timeout
        self._resources = Resources(server)
        self._slots = asyncio.Semaphore(server.access.concurrency)
        self._idle_tabs: list[Tab] = []
        self._launching = asyncio.Lock()

    async def start(self) -> None:
        """Start the browser. Raises RuleError where there is none."""
        self._playwright = await async_playwright().start()
        try:
            self._browser = await launch(self._playwright)
        except RuleError:
            await self._playwright.stop()
            raise

    async def close(self) -> None:
        with suppress(Error):
            await self._browser.close()
        await self._playwright.stop()

    async def render(self, response: Response) -> Rendering:
        """Run a page's scripts. Raises NetError where that fails, which costs its tab and no other."""
        async with self._slots:
            tab = await self._take_tab(response.url)
            try:
                rendering = await tab.render(response, self._timeout)
            except NetError:
                await tab.close()
                raise
            self._idle_tabs.append(tab)
            return rendering

    async def _take_tab(self, url: str) -> Tab:
        """Give an idle tab or a new one, in a new browser if the last one has died."""
        try:
            async with self._launching:
                if not self._browser.is_connected():
                    self._idle_tabs.clear()
                    self._browser = await launch(self._playwright)
            return self._idle_tabs.pop() if self._idle_tabs else await Tab.open(self._browser, self._resources)
        except Error:
            raise NetError(url, "the page could not be rendered, because the browser opened no tab") from None
