"""From a response to its facts: parse its HTML, render it if that was asked for, and compare it with the error page."""

from dataclasses import replace
from typing import TYPE_CHECKING, Self

from sitecanon.crawl.alternate_sets import AlternateSets
from sitecanon.crawl.error_page import ErrorPage, fetch_error_page
from sitecanon.crawl.html_process import HtmlReader
from sitecanon.crawl.page_facts import PageFacts, ResponseRow, header_robots, is_html, read_page
from sitecanon.crawl.server import Server
from sitecanon.formats.html import PageTags
from sitecanon.formats.main_text import MainText
from sitecanon.net import NetError, Response
from sitecanon.urls.keys import page_key

if TYPE_CHECKING:
    from sitecanon.crawl.browser.renderer import Renderer


class PageReader:
    """Used in a `with` block, for the length of which it may hold a browser and a process that parses."""

    def __init__(self, server: Server, with_links: bool, with_link_texts: bool) -> None:
        self._server = server
        self._renderer: Renderer | None = None
        self._with_links = with_links
        self._with_link_texts = with_link_texts
        self._now = server.facts.now
        self._html = HtmlReader(self._now)
        self._alternate_sets = AlternateSets(server.facts, "page")

    def __enter__(self) -> Self:
        if self._server.access.render:
            from sitecanon.crawl.browser import start_renderer

            self._renderer = start_renderer(self._server)
        return self

    def __exit__(self, *_: object) -> None:
        self._html.close()
        if self._renderer:
            self._server.client.run(self._renderer.close())

    def fetch_error_page(self, folder: str) -> ErrorPage:
        return fetch_error_page(self._server, folder, self._fetch_as_shown)

    async def read(self, response: Response, error_page: ErrorPage) -> PageFacts:
        """Read the facts of one response. Raises NetError where the page could not be rendered."""
        tags = await self._read_tags(response)
        found = self._combine(response, tags, error_page)
        if self._renderer and _is_page(response) and not found.redirect:
            return await self._read_rendered(self._renderer, response, tags, error_page) or found
        return found

    async def _read_tags(self, response: Response) -> PageTags:
        if response.redirect or not is_html(response.content_type):
            return PageTags()
        with_links = self._with_links and response.status == 200
        with_link_texts = with_links and self._with_link_texts
        return await self._html.read(response.body, response.url, response.content_type, with_links, with_link_texts)

    def _combine(self, response: Response, tags: PageTags, error_page: ErrorPage) -> PageFacts:
        found = read_page(response, tags, self._alternate_sets, self._now)
        if _is_page(response) and not found.redirect and error_page.matches(response, tags.title):
            found.row["soft_404"] = "error_page"
        return found

    async def _read_rendered(
        self, renderer: "Renderer", response: Response, raw: PageTags, error_page: ErrorPage
    ) -> PageFacts | None:
        """Read a page as Google does once its scripts have run. None where Google would not run them."""
        is_staging = self._server.access.staging
        if "noindex" in header_robots(response, self._now) and not is_staging:
            return None
        rendering = await renderer.render(response)
        if rendering.redirect:
            row = ResponseRow(status=200, is_html=True, refresh="script", permanent=True)
            row["redirect"] = page_key(rendering.redirect)
            return PageFacts(row, rendering.redirect)
        rendered = await self._read_tags(rendering.response)
        if "noindex" in raw.robots and not is_staging:
            found = self._combine(response, raw, error_page)
        else:
            found = self._combine(rendering.response, _merged(raw, rendered, bool(rendering.problem)), error_page)
            if raw.canonicals and rendered.canonicals and _keys(raw.canonicals) != _keys(rendered.canonicals):
                found.row["raw_canonicals"] = _keys(raw.canonicals)
        found.row["is_rendered"] = True
        found.row["is_noindex_removed"] = "noindex" in raw.robots - rendered.robots
        found.row["is_noindex_added"] = "noindex" in rendered.robots - raw.robots
        if rendering.problem:
            found.row["script_problem"] = rendering.problem.reason
            found.row["script_problem_cause"] = rendering.problem.cause.name.lower()
        return found

    def _fetch_as_shown(self, url: str) -> Response | NetError:
        """Fetch a page and, if pages are rendered, put its rendered HTML in place of the raw."""
        response = self._server.fetch(url)
        if not (self._renderer and isinstance(response, Response) and _is_page(response)):
            return response
        try:
            return self._server.client.run(self._renderer.render(response)).response
        except NetError as error:
            return error


def _is_page(response: Response) -> bool:
    return response.status == 200 and is_html(response.content_type)


def _merged(raw: PageTags, rendered: PageTags, has_problem: bool) -> PageTags:
    """Give the rendered page's tags, with what Google has already taken from the raw HTML."""
    return replace(
        rendered,
        robots=raw.robots | rendered.robots,
        canonicals=rendered.canonicals or raw.canonicals,
        links=list(dict.fromkeys(raw.links + rendered.links)),
        link_texts=raw.link_texts | rendered.link_texts,
        excess=raw.excess or rendered.excess,
        empty=raw.empty,
        text=rendered.text._replace(is_shell=_is_still_shell(raw.text, rendered.text, has_problem)),
    )


def _is_still_shell(raw: MainText, rendered: MainText, has_problem: bool) -> bool:
    """Tell whether a shell's scripts left it blank or, after a problem, at a placeholder such as "Loading"."""
    is_placeholder = rendered.is_bare or rendered.digest == raw.digest
    return raw.is_shell and (rendered.is_blank or (has_problem and is_placeholder))


def _keys(urls: list[str]) -> list[str]:
    return list(map(page_key, urls))
