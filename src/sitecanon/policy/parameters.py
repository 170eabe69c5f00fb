"""What becomes of a request's query parameters in a canonical, a redirect and the robots value."""

from collections.abc import Collection, Iterable
from urllib.parse import unquote

from sitecanon.policy.page import Page
from sitecanon.policy.request import Request
from sitecanon.rules.model import Route
from sitecanon.urls.encoding import encode
from sitecanon.urls.template import Template


def with_query(url: str, query: str) -> str:
    if not query:
        return url
    url, mark, fragment = url.partition("#")
    return f"{url}{'&' if '?' in url else '?'}{query}{mark}{fragment}"


def own_parameters(page: Page, matched: Template | None = None) -> set[str]:
    """The parameters that name the page, in its own URL or in the template that was `matched`."""
    names = {unquote(pair.partition("=")[0]) for pair in page.first_path.partition("?")[2].split("&") if pair}
    names |= {name for template in (matched, page.template.later) if template for name, _ in template.query}
    suffix = page.route.suffix
    return names | {suffix.parameter} if suffix and not suffix.whole and (names or suffix.in_query) else names


def kept_query(request: Request, names: Iterable[str], page: Page) -> str:
    """Those parameters of the request, in the rules' order, so that one page has one canonical."""
    own = own_parameters(page)
    wanted = [name for name in dict.fromkeys(names) if name not in own]
    return "&".join(f"{encode(name)}={encode(value)}" for name in wanted for value in request.values(name) if value)


def query_without(request: Request, names: Collection[str]) -> str:
    return "&".join(pair for pair in request.query.split("&") if pair and unquote(pair.partition("=")[0]) not in names)


def judged_parameters(request: Request, route: Route) -> list[tuple[str, tuple[str, ...]]]:
    """The request's parameters that `indexable_query` speaks of, each with the values that it allows."""
    return [
        (name, allowed)
        for key, allowed in route.rule.indexable_query.items()
        for name in request.parameters
        if name == key or ("*" in key and name not in route.named_parameters and _fits_glob(name, key))
    ]


def noindex_reasons(request: Request, route: Route) -> list[str]:
    return [
        f'indexable_query: {name} is "{value}", not {" or ".join(allowed) or "absent"}'
        for name, allowed in judged_parameters(request, route)
        for value in request.values(name)
        if value not in allowed
    ]


def _fits_glob(name: str, glob: str) -> bool:
    start, *middle, end = glob.split("*")
    at = len(start)
    for text in middle:
        if (at := name.find(text, at)) < 0:
            return False
        at += len(text)
    return name.startswith(start) and name[at:].endswith(end)
