"""The service's endpoint for decisions, with what a front end needs to apply one."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from sitecanon.policy.decision import Decision
from sitecanon.policy.path_facts import PathReader
from sitecanon.site.facade import Site
from sitecanon.urls.origin import host_of

_STALE_IF_ERROR_SECONDS = 24 * 3600


class Decisions:
    """Answers `/resolve`. `file_of` gives the service's own path for a URL that names a published file."""

    def __init__(
        self,
        site: Site,
        decide: Callable[[str], Awaitable[Decision]],
        file_of: Callable[[str], str | None],
        max_age: int,
    ) -> None:
        self._site = site
        self._paths = PathReader(site._rules, site._policy.router)
        self._decide = decide
        self._file_of = file_of
        self._max_age = max_age
        self._locale_origins = {
            host_of(locale.origin): locale.origin for locale in site._rules.locales if locale.origin
        }

    async def resolve(self, request: Request) -> Response:
        url = request.query_params.get("url")
        if not url:
            return JSONResponse({"error": "Give the page's URL, percent-encoded: /resolve?url=%2Fabout%2F"}, 400)
        if self._locale_origins and url.startswith("/") and not url.startswith("//"):
            host = host_of(request.headers.get("host", ""))
            url = self._locale_origins.get(host, "") + url
        decision = await self._decide(url)
        body = decision.as_dict() | _rendered(decision) | self._path_facts(decision) | {"file": self._file_of(url)}
        return JSONResponse(body, headers={"Cache-Control": _cache_control(decision, self._max_age)})

    def _path_facts(self, decision: Decision) -> dict[str, object]:
        _, origin = self._site._origin
        hosts = dict.fromkeys([host_of(origin or ""), *self._locale_origins])
        return self._paths.facts(decision, origin)._asdict() | {"hosts": [host for host in hosts if host]}


def _rendered(decision: Decision) -> dict[str, object]:
    """Render a decision's head tags and headers, for a front end to copy."""
    tags = {
        "robots": decision._robots,
        "canonical": decision.canonical,
        "alternates": dict(decision._alternates_for("head")),
    }
    headless = replace(decision, _carriers=("header",)) if tags["alternates"] else decision
    return {
        "head": decision.head_tags(),
        "tags": tags,
        "headers": dict(decision.headers()),
        "headers_alone": dict(headless.headers()),
    }


def _cache_control(decision: Decision, max_age: int) -> str:
    if decision.status >= 500:
        return "no-store"
    if decision.status == 404:  # The page may be made during an outage, and a fault must never be a 404.
        return f"max-age={max_age}"
    return f"max-age={max_age}, stale-if-error={_STALE_IF_ERROR_SECONDS}"  # RFC 5861, section 4.
