"""Finding Chromium, and starting it without a network."""

import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from playwright.async_api import Browser, Error, Playwright

from sitecanon.errors import RuleError

_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_FLAGS = (
    # What Playwright cannot intercept, such as a preconnect or a WebSocket, reaches no host, not even by its address.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--blink-settings=imagesEnabled=false",
)


async def launch(playwright: Playwright) -> Browser:
    """Start Playwright's own Chromium, or else an installed one. Raises RuleError where none starts."""
    program = _find_program(playwright)
    start = partial(playwright.chromium.launch, executable_path=program, args=_FLAGS, handle_sigint=False)
    # The sandbox refuses to run as root, and fails in a container that has no user namespaces.
    if os.geteuid() != 0:
        with suppress(Error):
            return await start(chromium_sandbox=True)
    try:
        return await start()
    except Error as error:
        cause = error.message.splitlines()[0]
        raise RuleError(f"{program} does not start ({cause}). Run: playwright install --with-deps chromium") from None


def _find_program(playwright: Playwright) -> str:
    own = playwright.chromium.executable_path
    program = own if Path(own).exists() else next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if not program:
        raise RuleError("--render needs Chromium or Chrome, and found neither. Run: playwright install chromium")
    return program
