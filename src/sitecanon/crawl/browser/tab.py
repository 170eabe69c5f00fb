"""One tab, which loads page after page. Opening a tab takes twice as long as loading a page in it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from importlib.resources import files
from typing import NamedTuple, Self

from multidict import CIMultiDictProxy
from playwright.async_api import Browser, CDPSession, Error, Page, Request, Route, ViewportSize

from sitecanon.crawl.browser.resources import LOADED_TYPES, Refused, Resources, Withheld
from sitecanon.net import NetError, Response, without_secrets
from sitecanon.urls.keys import page_key, root_of, valid_text

SCRIPT_SECONDS = 5
"""How far a page's clock runs, at least. It stands still while a request is open, and skips the time between timers."""
MAX_REQUESTS = 500

_VIRTUAL_TIME = {
    "policy": "pauseIfNetworkFetchesPending",
    "budget": SCRIPT_SECONDS * 1000 / 2,
    "maxVirtualTimeTaskStarvationCount": 1000,
}
_PHONE = ViewportSize(width=412, height=10_000)
"""Google indexes what its smartphone crawler sees. That does not scroll, but has a very tall screen."""
_SERIALIZE = files(__package__).joinpath("serialize.js").read_text("utf-8")
_BEFORE_EACH_PAGE = """
delete window.RTCPeerConnection;
delete window.webkitRTCPeerConnection;
window.open = () => null;
if (window === top) sessionStorage.clear();
"""
_FRAME_SECONDS = 0.5
_ONE_PIXEL = {"format": "jpeg", "clip": {"x": 0, "y": 0, "width": 1, "height": 1, "scale": 1}}
_ABOUT_THE_TRANSFER = ("content-encoding", "content-length", "transfer-encoding")


class Cause(IntEnum):
    """Why a page's scripts may not have done their work. An earlier cause can bring about a later one."""

    MISSING_RESOURCE = auto()
    WITHHELD_RESOURCE = auto()
    EXCEPTION = auto()


class Problem(NamedTuple):
    cause: Cause
    reason: str


class Rendering(NamedTuple):
    response: Response
    """The page's response, with the rendered HTML for its body."""
    redirect: str | None
    """Where a script sent the browser."""
    problem: Problem | None
    """The first problem of the earliest cause."""


@dataclass
class _Load:
    """What happens while one page loads."""

    response: Response
    deadline: asyncio.Timeout
    paused: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the page's clock has run for as long as it was told to."""
    has_started: bool = False
    has_ended: bool = False
    redirect: str | None = None
    problem: Problem | None = None
    failure: str | None = None
    requests: int = 0
    _open_requests: int = 0
    _seconds_left: float = 0

    def fail(self, reason: str) -> None:
        self.failure = self.failure or reason
        self.has_ended = True
        self.paused.set()

    def note_problem(self, cause: Cause, reason: str) -> None:
        if not self.problem or cause < self.problem.cause:
            self.problem = Problem(cause, reason)

    def note_missing(self, request: Request, cause: Cause, reason: str) -> None:
        if request.resource_type != "stylesheet":
            self.note_problem(cause, reason)

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """Keep a request's time off the deadline: it may wait for `--rate`, and has a timeout of its own."""
        clock = asyncio.get_running_loop()
        deadline = self.deadline.when()
        if deadline is not None and self._is_running:
            self._seconds_left = deadline - clock.time()
            self.deadline.reschedule(None)
        self._open_requests += 1
        try:
            yield
        finally:
            self._open_requests -= 1
            if not self._open_requests and self._is_running:
                self.deadline.reschedule(clock.time() + self._seconds_left)

    @property
    def _is_running(self) -> bool:
        return not self.has_ended and not self.deadline.expired()


class Tab:
    def __init__(self, page: Page, session: CDPSession, resources: Resources) -> None:
        self._page = page
        self._session = session
        self._resources = resources
        self._load: _Load | None = None

    @classmethod
    async def open(cls, browser: Browser, resources: Resources) -> Self:
        """Open a tab in a context of its own, so that it shares no process and no storage with another."""
        context = await browser.new_context(viewport=_PHONE, service_workers="block", accept_downloads=False)
        await context.add_init_script(_BEFORE_EACH_PAGE)
        page = await context.new_page()
        tab = cls(page, await context.new_cdp_session(page), resources)
        await context.route("**/*", tab._answer)
        tab._session.on("Emulation.virtualTimeBudgetExpired", lambda _: tab._pause())
        page.on("pageerror", tab._note_exception)
        page.on("crash", lambda _: tab._fail("it crashed the browser's tab"))
        page.on("close", lambda _: tab._fail("the browser closed"))
        return tab

    async def close(self) -> None:
        with suppress(Error):
            await self._page.context.close()

    async def render(self, response: Response, timeout: float) -> Rendering:
        """Run a page's scripts. Raises NetError where that fails, after which the tab can only be closed."""
        try:
            async with asyncio.timeout(timeout) as deadline:
                load = _Load(response, deadline)
                self._load = load
                await self._run_scripts(load)
            async with asyncio.timeout(timeout):
                html = "" if load.failure or load.redirect else await self._page.evaluate(_SERIALIZE)
        except TimeoutError:
            self._fail(f"its scripts did not end within {timeout:g} s. For a slow page, raise --timeout")
        except Error:
            self._fail("the browser could not load it")
        finally:
            load.has_ended = True
        if load.failure:
            raise NetError(response.url, f"the page could not be rendered, because {load.failure}")
        return Rendering(_with_html(response, html), load.redirect, load.problem)

    async def _run_scripts(self, load: _Load) -> None:
        """Load the page with no state left from another, as Google does, and wait for its clock to run out."""
        origin = root_of(page_key(load.response.url)).removesuffix("/")
        await self._session.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
        await self._page.goto(load.response.url, wait_until="commit", timeout=0)
        await self._run_clock(load)
        await self._force_frame(load)
        await self._run_clock(load)
        load.has_ended = True

    async def _force_frame(self, load: _Load) -> None:
        """Make the browser draw a frame, by a screenshot. Lazy loading needs one, and the page's clock skips them."""
        screenshot = asyncio.create_task(self._take_screenshot())
        try:
            await asyncio.wait([screenshot], timeout=_FRAME_SECONDS)
            # On a busy machine, the frame may never come while the page's clock stands still.
            while not (screenshot.done() or load.failure):
                await self._run_clock(load)
                await asyncio.wait([screenshot], timeout=_FRAME_SECONDS)
        finally:
            screenshot.cancel()

    async def _take_screenshot(self) -> None:
        with suppress(Error):  # The tab may have crashed, which the load has noted.
            await self._session.send("Page.captureScreenshot", _ONE_PIXEL)

    async def _run_clock(self, load: _Load) -> None:
        """Run the page's clock for half of its time, unless the page has failed."""
        if not load.failure:
            load.paused.clear()
            await self._session.send("Emulation.setVirtualTimePolicy", _VIRTUAL_TIME)
            await load.paused.wait()

    def _pause(self) -> None:
        if self._load:
            self._load.paused.set()

    def _fail(self, reason: str) -> None:
        if self._load:
            self._load.fail(reason)

    def _note_exception(self, error: Error) -> None:
        """Note an uncaught exception. Its message is left out, because it may quote a token."""
        if self._load and self._load.has_started:
            self._load.note_problem(Cause.EXCEPTION, "a script throws an error. See the browser's console")

    async def _answer(self, route: Route) -> None:
        """Answer one of the browser's requests, or abort it."""
        load = self._load
        response = None
        if load and not load.has_ended:
            is_navigation = route.request.is_navigation_request()
            response = self._navigate(route, load) if is_navigation else await self._fetch(route, load)
        with suppress(Error):  # The page may be gone.
            if response:
                await route.fulfill(status=response.status, headers=_passed_on(response), body=response.body)
            else:
                await route.abort("aborted")

    def _navigate(self, route: Route, load: _Load) -> Response | None:
        """Give the page's own response for the first navigation. A later one to another URL is a redirect."""
        request = route.request
        if request.frame != self._page.main_frame:
            return None
        if not load.has_started:
            load.has_started = True
            return load.response
        if request.method == "GET" and page_key(request.url) != page_key(load.response.url):
            load.redirect = load.redirect or request.url
        return None

    async def _fetch(self, route: Route, load: _Load) -> Response | None:
        """Fetch a resource for the page, and note why if it is not to be had."""
        request = route.request
        if request.resource_type not in LOADED_TYPES or request.method not in ("GET", "POST") or not load.has_started:
            return None
        load.requests += 1
        if load.requests > MAX_REQUESTS:
            load.fail(f"it makes over {MAX_REQUESTS} requests")
            return None
        try:
            with load.clock_stopped():
                response = await self._resources.fetch(request, load.response.url)
        except Refused as refusal:
            cause = Cause.WITHHELD_RESOURCE if isinstance(refusal, Withheld) else Cause.MISSING_RESOURCE
            load.note_missing(request, cause, str(refusal))
            return None
        except NetError as error:
            load.fail(f"it needs {error}")
            return None
        if response.status >= 400:
            reason = f"{without_secrets(request.url)} answers {response.status}"
            load.note_missing(request, Cause.MISSING_RESOURCE, reason)
        return response


def _passed_on(response: Response) -> dict[str, str]:
    """Give the headers for the browser, which gets the body unpacked."""
    headers = response.headers
    return {
        name.lower(): valid_text(value) for name, value in headers.items() if name.lower() not in _ABOUT_THE_TRANSFER
    }


def _with_html(response: Response, html: str) -> Response:
    headers = response.headers.copy()
    headers["Content-Type"] = "text/html; charset=utf-8"
    return replace(response, headers=CIMultiDictProxy(headers), body=html.encode())
