"""Rate limits that an API reports in a way of its own."""

import json
from contextlib import suppress

from sitecanon.net import Response, usual_retry_delay
from sitecanon.urls.cells import read_integer

_MIN_DELAY_SECONDS = 1.0


def retry_delay(response: Response) -> float | None:
    """Give the seconds to wait before the request is sent again, or None if the response is final."""
    if response.status == 200 and b"THROTTLED" in response.body:
        return _shopify_delay(response.body)
    reset = read_integer(response.headers.get("X-Contentful-RateLimit-Reset", ""))
    if response.status == 429 and reset is not None:
        return max(reset, _MIN_DELAY_SECONDS)
    return usual_retry_delay(response)


def _shopify_delay(body: bytes) -> float | None:
    """Give the time in which Shopify restores the points that a throttled query costs."""
    delay = None
    with suppress(ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
        document = json.loads(body)
        if document["errors"][0]["extensions"]["code"] == "THROTTLED":
            delay = _MIN_DELAY_SECONDS  # The cost may be left out.
            cost = document["extensions"]["cost"]
            missing = cost["requestedQueryCost"] - cost["throttleStatus"]["currentlyAvailable"]
            delay = max(delay, missing / cost["throttleStatus"]["restoreRate"])
    return delay
