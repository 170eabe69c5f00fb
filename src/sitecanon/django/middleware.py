"""The class for `MIDDLEWARE`, under WSGI and ASGI."""

from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template import TemplateDoesNotExist, loader
from django.utils.cache import patch_cache_control
from django.utils.deprecation import MiddlewareMixin

from sitecanon.django.project import decide_request, get_site
from sitecanon.web.exchange import direct_response, is_replaced, page_headers


class SitecanonMiddleware(MiddlewareMixin):  # type: ignore[misc]
    """Answers redirects and 410s, adds `Link` and `X-Robots-Tag`, and sets `request.sitecanon`."""

    def __init__(self, get_response: Callable[[HttpRequest], object]) -> None:
        super().__init__(get_response)
        get_site()  # A faulty rule file stops the server's start, not each request.

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """Set `request.sitecanon`, and return the redirect, the 410 or the 503 if the decision asks for one."""
        request.sitecanon = decide_request(request)
        fail_closed = getattr(settings, "SITECANON_FAIL_CLOSED", False)
        direct = direct_response(request.sitecanon, request.method, request.headers.get("User-Agent", ""), fail_closed)
        if not direct:
            return None
        if direct.status == 410:
            with suppress(TemplateDoesNotExist):
                return HttpResponse(loader.render_to_string("410.html", request=request), status=410)
        return HttpResponse(direct.body, status=direct.status, headers=dict(direct.headers))

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        for name in list(response.headers):
            if is_replaced(request.sitecanon, name):
                del response[name]
        for name, value in page_headers(request.sitecanon, response.status_code, response.items()):
            response[name] = f"{response[name]}, {value}" if name in response else value
        if request.sitecanon.status >= 500:
            patch_cache_control(response, private=True)  # Older releases of Django's cache middleware heed only this.
        return response
