"""Why no whole response came."""

import re
import socket

import aiohttp
from aiohttp.http_exceptions import ContentEncodingError

from sitecanon.errors import SitecanonError

MAX_HEADER_BYTES = 256 * 1024
"""For one header. Chromium allows as much for all of a response's headers together."""
MAX_HEADERS = 1000


class NetError(SitecanonError):
    """No whole response came. The message holds no query string, userinfo or header value."""

    def __init__(self, url: str, reason: str) -> None:
        super().__init__(f"{without_secrets(url)}: {reason}")
        self.reason = reason


class TooLarge(NetError):
    """The body passed the client's `max_bytes`."""


class TimedOut(NetError):
    """The response took longer than the client's `timeout`."""


class Challenged(NetError):
    """A firewall answered in the site's place."""

    def __init__(self, url: str, firewall: str) -> None:
        super().__init__(url, f"the firewall of {firewall} answers in the site's place")
        self.firewall = firewall


def without_secrets(url: str) -> str:
    """Strip the userinfo, query and fragment from a URL, so that a message may show it."""
    return re.split(r"[?#]", re.sub(r"(^|//)[^/]*@", r"\1", url, count=1), maxsplit=1)[0]


def describe_fault(error: Exception) -> str:
    """Describe a network fault in our own words, because aiohttp's messages quote the whole URL."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered {error.status}. Check HTTPS_PROXY, or add the host to NO_PROXY"
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return f"could not connect to the proxy {error.host}:{error.port}"
    if isinstance(error, aiohttp.ClientSSLError):
        return f"the TLS handshake with {error.host} failed ({getattr(error.os_error, 'verify_message', 'not TLS')})"
    if isinstance(error, aiohttp.ClientConnectorError) and isinstance(error.os_error, socket.gaierror):
        return f"the name {error.host} could not be resolved"
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"could not connect to {error.host}:{error.port}"
    if isinstance(error.__cause__, ContentEncodingError):
        return "the body cannot be unpacked as its Content-Encoding says"
    if isinstance(error, aiohttp.ClientPayloadError | aiohttp.ClientConnectionError):
        return "the answer was cut short or damaged"
    if isinstance(error, aiohttp.ClientResponseError):
        return _describe_invalid_response(error.message)
    return "the request could not be sent"


def _describe_invalid_response(message: str) -> str:
    """Name the cause in one of the parser's errors, which differ only in their messages."""
    if message.startswith("Got more than"):
        return f"a header of the answer is longer than {MAX_HEADER_BYTES // 1024} KiB"
    if message.startswith("Too many headers"):
        return f"the answer has over {MAX_HEADERS:,} headers"
    if message.startswith("Can not decode content-encoding"):
        return "the body has a Content-Encoding that was not asked for"
    return "the answer is not valid HTTP"
