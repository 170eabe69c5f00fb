"""The middleware for Starlette, FastAPI, Django under ASGI and the like."""

from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from typing import TYPE_CHECKING, Any

from sitecanon.web.decider import Decider
from sitecanon.web.exchange import DECISION_KEY, direct_response, is_replaced, page_headers, public_path, request_url

if TYPE_CHECKING:
    from sitecanon.site.facade import Site

_Message = MutableMapping[str, Any]
_Receive = Callable[[], Awaitable[_Message]]
_Send = Callable[[_Message], Awaitable[None]]
_Application = Callable[[_Message, _Receive, _Send], Awaitable[None]]


class ASGIMiddleware:
    """Answers redirects and 410s, adds `Link` and `X-Robots-Tag`, and sets `scope["sitecanon.decision"]`."""

    def __init__(self, app: _Application, site: "Site", *, fail_closed: bool = False) -> None:
        """With no decision, a crawler gets 503. With `fail_closed`, so does a visitor."""
        self._app = app
        self._fail_closed = fail_closed
        self._decider = Decider(site)

    async def __call__(self, scope: _Message, receive: _Receive, send: _Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        decision = await self._decider.decide(_requested_url(scope))
        direct = direct_response(decision, scope["method"], _header(scope, b"user-agent"), self._fail_closed)
        if direct:
            await send({"type": "http.response.start", "status": direct.status, "headers": _encoded(direct.headers)})
            await send({"type": "http.response.body", "body": direct.body})
            return

        async def send_with_headers(message: _Message) -> None:
            if message["type"] == "http.response.start":
                sent = message.get("headers", ())
                app_headers = [header for header in sent if not is_replaced(decision, header[0].decode("latin-1"))]
                added = page_headers(decision, message["status"], _decoded(app_headers))
                message = {**message, "headers": app_headers + _encoded(added)}
            await send(message)

        scope[DECISION_KEY] = decision
        await self._app(scope, receive, send_with_headers)


def _requested_url(scope: _Message) -> str:
    """Rebuild the absolute URL that the visitor requested, with any mount prefix."""
    host = _header(scope, b"host")
    prefix = scope.get("root_path", "").rstrip("/").encode()
    decoded = scope["path"].encode(errors="replace")
    # Servers differ in whether the path starts with `root_path`. Starlette tells by the same test.
    rest = decoded[len(prefix) :] if (decoded + b"/").startswith(prefix + b"/") else decoded
    path = public_path(scope.get("raw_path") or b"", prefix, rest)
    return request_url(scope.get("scheme", "http"), host, path, scope.get("query_string", b""))


def _header(scope: _Message, wanted: bytes) -> str:
    return next((value.decode("latin-1") for name, value in scope["headers"] if name == wanted), "")


def _decoded(headers: Iterable[tuple[bytes, bytes]]) -> Iterable[tuple[str, str]]:
    return ((name.decode("latin-1"), value.decode("latin-1")) for name, value in headers)


def _encoded(headers: Iterable[tuple[str, str]]) -> list[tuple[bytes, bytes]]:
    return [(name.lower().encode(), value.encode()) for name, value in headers]
