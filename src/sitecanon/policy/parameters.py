"""What becomes of a request's query parameters in a canonical, a redirect and the robots value."""

from collections.abc import Collection, Iterable
from urllib.parse import unquote

from sitecanon.policy.page import Page
from sitecanon.policy.request import Request
from sitecanon.rules.model import Route
from sitecanon.urls.encoding import encode
from sitecanon.urls.template import Template


def with_query(url: str, query: str) -> str:
    """Add `query` to a URL, after its own parameters and before its fragment."""
    if not query:
        return url
    url, mark, fragment = url.partition("#")
    return f"{url}{'&' if '?' in url else '?'}{query}{mark}{fragment}"


def parameter_name(pair: str) -> str:
    """Decode the name in one `name=value` of a query."""
    return unquote(pair.partition("=")[0])


def own_parameters(page: Page, matched: Template | None = None) -> set[str]:
    """Collect the parameters that name the page, in its own URL or in the template that was `matched`."""
    query = page.first_path.partition("?")[2]
    names = {parameter_name(pair) for pair in query.split("&") if pair}
    for template in (matched, page.template.later):
        if template:
            names.update(name for name, _ in template.query)
    suffix = page.route.suffix
    if suffix and not suffix.whole and (names or suffix.in_query):
        names.add(suffix.parameter)
    return names


def kept_query(request: Request, names: Iterable[str], page: Page) -> str:
    """Build a query from the request's values of `names`, less the page's own parameters.

    The order is that of `names`, which is the rules', so that one page has one canonical.
    """
    page_parameters = own_parameters(page)
    wanted = [name for name in dict.fromkeys(names) if name not in page_parameters]
    return "&".join(f"{encode(name)}={encode(value)}" for name in wanted for value in request.values(name) if value)


def query_without(request: Request, names: Collection[str]) -> str:
    return "&".join(pair for pair in request.query.split("&") if pair and parameter_name(pair) not in names)


def judged_parameters(request: Request, route: Route) -> list[tuple[str, tuple[str, ...]]]:
    """List the request's parameters that `indexable_query` covers, each with the values that it allows."""
    return [
        (name, allowed)
        for key, allowed in route.rule.indexable_query.items()
        for name in request.parameters
        if name == key or ("*" in key and name not in route.named_parameters and _fits_glob(name, key))
    ]


def noindex_reasons(request: Request, route: Route) -> list[str]:
    """Give a reason for each value in the request that `indexable_query` does not allow."""
    return [
        f'indexable_query: {name} is "{value}", not {" or ".join(allowed) or "absent"}'
        for name, allowed in judged_parameters(request, route)
        for value in request.values(name)
        if value not in allowed
    ]


def _fits_glob(name: str, glob: str) -> bool:
    """Tell whether the whole of `name` matches `glob`, in which only `*` is special."""
    start, *middle, end = glob.split("*")
    position = len(start)
    for text in middle:
        position = name.find(text, position)
        if position < 0:
            return False
        position += len(text)
    return name.startswith(start) and name[position:].endswith(end)
