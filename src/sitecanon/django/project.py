"""The project's rule file, and the decision for one of its requests."""

from functools import cache
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest

from sitecanon.errors import RuleError
from sitecanon.policy.decision import Decision
from sitecanon.site import Site, load
from sitecanon.web.exchange import decide, public_path, request_url


def rule_file() -> Path:
    """`SITECANON_RULES`, by default `site.toml`. A relative path starts at `BASE_DIR`, where there is one."""
    return Path(getattr(settings, "BASE_DIR", ""), getattr(settings, "SITECANON_RULES", "site.toml"))


def get_site() -> Site:
    """The project's `Site`. A process reads the rule file once."""
    return _load(rule_file())


def decide_request(request: HttpRequest) -> Decision:
    if scope := getattr(request, "scope", None):
        raw, query = scope.get("raw_path") or b"", scope.get("query_string", b"")
    else:  # PEP 3333: these strings hold bytes, as Latin-1.
        sent = (request.META.get("RAW_URI") or request.META.get("REQUEST_URI"), request.META.get("QUERY_STRING"))
        raw, query = ((text or "").encode("latin-1", errors="replace") for text in sent)
    path = public_path(raw, request.META.get("SCRIPT_NAME", "").encode(), request.path_info.encode())
    return decide(get_site(), request_url(request.scheme, request.get_host(), path, query))


@cache
def _load(path: Path) -> Site:
    try:
        return load(path)
    except RuleError as error:
        hint = "" if path.is_file() else " The setting SITECANON_RULES names the rule file."
        raise ImproperlyConfigured(f"{error}{hint}") from None
