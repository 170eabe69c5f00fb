"""The one HTTP client: timeouts, retries, size caps and allowed hosts."""

from sitecanon.net.client import LONGEST_RETRY_AFTER, Client, authority_of, checked_url, usual_retry_delay
from sitecanon.net.faults import Challenged, NetError, TimedOut, TooLarge, without_secrets
from sitecanon.net.response import Response

__all__ = [
    "LONGEST_RETRY_AFTER",
    "Challenged",
    "Client",
    "NetError",
    "Response",
    "TimedOut",
    "TooLarge",
    "authority_of",
    "checked_url",
    "usual_retry_delay",
    "without_secrets",
]
