"""The scheme and host that a site's URLs start with."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import unquote

from ada_url import URL

from sitecanon.urls.encoding import CONTROLS, trim

# RFC 6761, 6762 and 8375, and the names that private networks commonly use.
_LOCAL_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".home.arpa", ".lan")


@lru_cache(maxsize=1024)
def host_of(url: str) -> str:
    """Extract the host of an origin, a URL or a `Host` header: lower-case punycode with no port, or else empty."""
    try:
        return URL("https://" + re.sub(r"\A(?:[A-Za-z]+:)?//", "", url)).hostname.rstrip(".")
    except ValueError:
        return ""


def path_of(origin: str) -> str:
    """Extract the path that `clean_origin` cuts off, without its trailing slash."""
    match = re.match(r"(?:https?:)?//[^/?#]*([^?#]*)", trim(origin), re.IGNORECASE)
    return match[1].rstrip("/") if match else ""


def is_same_folder(path: str, other: str) -> bool:
    """Tell whether two paths name one folder, whatever their escapes and outer slashes."""
    return unquote(path).strip("/") == unquote(other).strip("/")


def is_local_host(host: str) -> bool:
    """Tell whether `host` is a loopback or private address, or a name that the public DNS cannot hold."""
    host = host.lower().rstrip(".")
    try:
        return not ip_address(host.strip("[]")).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_SUFFIXES)


def clean_origin(text: str, deny_hosts: Sequence[str] = ()) -> str:
    """Reduce `text` to a public origin: `https://host[:port]`, or `//host` where it has no scheme.

    Raises ValueError with the reason.
    """
    text = trim(text)
    if not text:
        raise ValueError("there is no value")
    relative = text.startswith("//")
    if not (relative or re.match("https?://", text, re.IGNORECASE)):
        raise ValueError("it does not start with http:// or https://")
    try:
        url = URL(f"https:{text}" if relative else text)
    except ValueError:
        url = None
    if url is None or CONTROLS.search(text) or not re.fullmatch(r"[a-z0-9_.-]+|\[[0-9a-f:.]+\]", url.hostname):
        raise ValueError("it is not a valid URL")
    if is_local_host(url.hostname):
        raise ValueError(f"{url.hostname} is a local or private address")
    for pattern in deny_hosts:
        if fnmatchcase(url.hostname.rstrip("."), pattern.lower()):
            raise ValueError(f'{url.hostname} matches "{pattern}" in deny_hosts')
    return f"//{url.host}" if relative else url.origin
