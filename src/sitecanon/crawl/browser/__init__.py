"""`--render`: running a page's scripts in Chromium. The browser has no network: the crawl's client answers it."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from sitecanon.crawl.server import Server
from sitecanon.errors import RuleError

if TYPE_CHECKING:
    from sitecanon.crawl.browser.renderer import Renderer


def start_renderer(server: Server) -> "Renderer":
    """Start a browser on the client's thread. Raises RuleError, with the command to run, if none is installed."""
    if not find_spec("playwright"):
        raise RuleError(
            '--render needs Playwright. Run: pip install "sitecanon[render]" && playwright install chromium'
        )
    from sitecanon.crawl.browser.renderer import Renderer

    renderer = Renderer(server)
    server.client.run(renderer.start())
    return renderer
