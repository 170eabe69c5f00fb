"""Sending requests to another server than the one that their URLs name."""

from dataclasses import dataclass, replace
from ipaddress import ip_address
from typing import Literal

from ada_url import URL
from multidict import CIMultiDictProxy

from sitecanon.net.response import Response

ViaHost = Literal["site", "own"]
"""Whose name the `Host` header gives: the requested URL's, or the other server's own."""


@dataclass(frozen=True, repr=False)
class Via:
    server: URL
    host: ViaHost

    def headers_for(self, target: URL) -> dict[str, str]:
        """Make a reverse proxy's headers. Without the port, some frameworks write the server's into redirects."""
        return {
            "Host": target.host if self.host == "site" else self.server.host,
            "X-Forwarded-Host": target.host,
            "X-Forwarded-Proto": target.protocol[:-1],
            "X-Forwarded-Port": target.port or ("443" if target.protocol == "https:" else "80"),
        }

    def as_from(self, target: URL, response: Response) -> Response:
        """Turn a redirect to the server's own name, if it was asked by that name, into one to the target's."""
        location = response.redirect
        if self.host == "site" or not location or location.split("/")[2:3] != [self.server.host]:
            return response
        headers = response.headers.copy()
        headers["Location"] = f"{target.origin}/{location.split('/', 3)[3]}"
        return replace(response, headers=CIMultiDictProxy(headers))


def usual_via_host(server: URL) -> ViaHost:
    """Choose "own" for a server with a domain name, whose ingress may route the site's `Host` to production."""
    try:
        ip_address(server.hostname.strip("[]"))
    except ValueError:
        return "own" if "." in server.hostname else "site"
    return "site"
