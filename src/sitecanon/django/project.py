"""The project's rule file, and the decision for one of its requests."""

from functools import cache
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest

from sitecanon.errors import RuleError
from sitecanon.policy.decision import Decision
from sitecanon.site.facade import Site, load
from sitecanon.web.exchange import decide, public_path, request_url


def rule_file() -> Path:
    """Find the project's rule file: the setting `SITECANON_RULES`, by default `site.toml`.

    A relative path starts at `BASE_DIR`, where there is one.
    """
    return Path(getattr(settings, "BASE_DIR", ""), getattr(settings, "SITECANON_RULES", "site.toml"))


def get_site() -> Site:
    """Return the project's `Site`. A process reads the rule file once."""
    return _load(rule_file())


def decide_request(request: HttpRequest) -> Decision:
    """Decide the URL that the visitor requested, under ASGI or WSGI."""
    scope = getattr(request, "scope", None)
    if scope:
        raw_path = scope.get("raw_path") or b""
        query = scope.get("query_string", b"")
    else:
        raw_path = _wsgi_bytes(request.META.get("RAW_URI") or request.META.get("REQUEST_URI"))
        query = _wsgi_bytes(request.META.get("QUERY_STRING"))
    path = public_path(raw_path, request.META.get("SCRIPT_NAME", "").encode(), request.path_info.encode())
    return decide(get_site(), request_url(request.scheme, request.get_host(), path, query))


def _wsgi_bytes(text: str | None) -> bytes:
    """Recover the bytes that a WSGI string holds as Latin-1 (PEP 3333)."""
    return (text or "").encode("latin-1", errors="replace")


@cache
def _load(path: Path) -> Site:
    try:
        return load(path)
    except RuleError as error:
        hint = "" if path.is_file() else " The setting SITECANON_RULES names the rule file."
        raise ImproperlyConfigured(f"{error}{hint}") from None
